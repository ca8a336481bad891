#include "config/root_file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40

static bool check_entry(const char *path, struct stat *status, struct error *error)
{
	if (lstat(path, status))
		return fail(error, "%s cannot be examined: %s (use a plain file)", path,
			    strerror(errno));
	if (status->st_uid)
		return fail(error, "%s belongs to another user (move the rule to /etc/ptop.ini)",
			    path);
	/* In a sticky folder such as /tmp, others cannot replace what root owns. */
	if (S_ISLNK(status->st_mode) || (S_ISDIR(status->st_mode) && status->st_mode & S_ISVTX))
		return true;
	/* With an access list, the group's bits are the most that any listed user may do. */
	return !(status->st_mode & (S_IWGRP | S_IWOTH)) ||
	       fail(error, "others can write to %s (mend that with `chmod go-w`)", path);
}

/* Gives the path with the link that ends at `end` replaced by its target, or NULL. */
static char *follow_link(char *path, char *end)
{
	char target[PATH_MAX], separator = *end;

	*end = '\0';
	ssize_t length = readlink(path, target, sizeof(target) - 1);
	int folder = length > 0 && *target != '/' ? (int)(strrchr(path, '/') + 1 - path) : 0;

	*end = separator;
	return length > 0 ? xasprintf("%.*s%.*s%s", folder, path, (int)length, target, end) : NULL;
}

/* The path is absolute. Each of its beginnings is checked, up to the first that is a link. */
static bool check_path(char *path, int links, struct error *error)
{
	struct stat status;

	if (!check_entry("/", &status, error))
		return false;
	for (char *end = path; *end;) {
		end += 1 + strcspn(end + 1, "/");
		char separator = *end;

		*end = '\0';
		bool safe = check_entry(path, &status, error);

		*end = separator;
		if (!safe)
			return false;
		if (!S_ISLNK(status.st_mode))
			continue;
		char *next = links < MOST_LINKS ? follow_link(path, end) : NULL;

		safe = next ? check_path(next, links + 1, error)
			    : fail(error, "%s has a link that cannot be followed", path);
		free(next);
		return safe;
	}
	return S_ISREG(status.st_mode) || fail(error, "%s is not a plain file (use one)", path);
}

bool only_root_can_change(const char *path, struct error *error)
{
	char *folder = *path == '/' ? xstrdup("") : getcwd(NULL, 0);

	if (!folder)
		return fail(error, "the current folder is unknown (give the file's full path)");
	char *whole = xasprintf("%s%s%s", folder, *path == '/' ? "" : "/", path);
	bool safe = check_path(whole, 0, error);

	free(whole);
	free(folder);
	return safe;
}
