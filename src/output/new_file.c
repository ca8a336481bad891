#include "output/new_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_SAVES_A_SECOND 1000

/* The mode "x" fails on any name that exists, even that of a link to nothing. */
static FILE *create(const struct new_file *new_file, char *name, size_t size)
{
	time_t now = time(NULL);
	struct tm local;
	char date[32];
	FILE *file = NULL;

	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	for (int number = 1; number <= MOST_SAVES_A_SECOND; number++) {
		if (number == 1)
			snprintf(name, size, "%s-%s.%s", new_file->stem, date, new_file->extension);
		else
			snprintf(name, size, "%s-%s-%d.%s", new_file->stem, date, number,
				 new_file->extension);
		file = fopen(name, "wxe");
		if (file || errno != EEXIST)
			break;
	}
	return file;
}

/* Under sudo, a file in a user's folder should be that user's. Some file systems have no owners. */
static bool give_to_folder_owner(FILE *file)
{
	struct stat folder;

	return geteuid() || stat(".", &folder) || !folder.st_uid ||
	       !fchown(fileno(file), folder.st_uid, folder.st_gid) || errno == EPERM ||
	       errno == EINVAL;
}

static bool fill_and_close(FILE *file, const struct new_file *new_file)
{
	new_file->write(file, new_file->context);
	bool failed = ferror(file) || !give_to_folder_owner(file);

	return !fclose(file) && !failed;
}

char *new_file_save(const struct new_file *new_file, struct error *error)
{
	char name[128], *folder = getcwd(NULL, 0), *path = NULL;
	const char *place = folder ? folder : ".";
	FILE *file = create(new_file, name, sizeof(name));

	if (file && fill_and_close(file, new_file)) {
		path = xasprintf("%s/%s", strcmp(place, "/") ? place : "", name);
	} else {
		error_set(error,
			  "Cannot save %s in %s: %s. Start ptop in a folder that it can write to.",
			  new_file->what, place, strerror(errno));
		if (file)
			unlink(name);
	}
	free(folder);
	return path;
}
