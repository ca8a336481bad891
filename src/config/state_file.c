#include "config/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/text_file.h"
#include "process/privilege.h"
#include "util/clock.h"
#include "util/hash.h"
#include "util/text.h"

/* Another ptop holds the lock for a moment, unless it has been stopped there. */
#define LOCK_TRIES 100
#define LOCK_PAUSE (5 * NS_PER_MS)

struct job {
	const char *path;
	state_editor *edit;
	void *context;
	char *text, *kept;
	bool damaged, done;
	struct error *error;
};

/*
 * With file capabilities the environment is hidden, and the list of users has to say. It is asked
 * only once, at the start, because getpwuid is not safe in the thread that writes.
 */
static const char *find_home(void)
{
	static char *listed;

	if (!listed && getauxval(AT_SECURE)) {
		const struct passwd *user = getpwuid(getuid());

		listed = xstrdup(user ? user->pw_dir : "");
	}
	const char *home = listed ? listed : secure_getenv("HOME");

	return home && *home == '/' ? home : NULL;
}

char *state_file_path(const char *config_path)
{
	const char *base = secure_getenv("XDG_STATE_HOME"), *home = find_home();
	char suffix[16] = "";

	if (config_path) {
		char *whole = realpath(config_path, NULL);

		snprintf(suffix, sizeof(suffix), "-%08x", hash_text(whole ? whole : config_path));
		free(whole);
	}
	if (base && *base == '/')
		return xasprintf("%s/ptop/state%s.ini", base, suffix);
	return home ? xasprintf("%s/.local/state/ptop/state%s.ini", home, suffix) : NULL;
}

/* Within the home it is the home's owner, and elsewhere that of the nearest folder there is. */
static bool call_as_owner(void (*work)(void *), struct job *job)
{
	const char *home = find_home();
	const char *rest = home ? text_after(job->path, home) : NULL;
	char *folder = xstrdup(job->path);
	struct stat owner = { .st_uid = 0 };

	if (rest && *rest == '/' && stat(home, &owner))
		owner.st_uid = 0;
	for (char *slash; !owner.st_uid && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		if (!stat(folder, &owner))
			break;
	}
	free(folder);
	return privilege_call_as(owner.st_uid ? owner.st_uid : geteuid(),
				 owner.st_uid ? owner.st_gid : getegid(), work, job, job->error);
}

static bool fail_with_errno(struct job *job)
{
	return fail(job->error, "%s", strerror(errno));
}

/* A file that is missing, or that is not text, leaves `text` NULL and is no failure. */
static bool load(struct job *job)
{
	struct error ignored;
	struct stat file;

	if (stat(job->path, &file))
		return errno == ENOENT || fail_with_errno(job);
	if (!S_ISREG(file.st_mode))
		return fail(job->error, "it is not a regular file");
	job->text = text_file_load(job->path, &ignored);
	job->damaged = !job->text && (errno == EILSEQ || errno == EFBIG);
	return job->text || job->damaged || fail_with_errno(job);
}

static void read_file(void *context)
{
	struct job *job = context;

	job->done = load(job);
}

char *state_file_read(const char *path, bool *damaged, struct error *error)
{
	struct job job = { path, .error = error };

	if (access(path, F_OK))
		return NULL;
	if (!call_as_owner(read_file, &job) || !job.done)
		error_prefix(error, "Cannot read the saved settings in %s: ", path);
	*damaged = job.damaged;
	return job.text;
}

/* Makes the file's folder if need be, and gives a descriptor that holds its lock, or -1. */
static int lock_folder(const char *path)
{
	char *folder = xstrdup(path);
	int cause = 0;

	for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(folder, 0700) && errno != EEXIST && !cause)
			cause = errno;
	}
	*strrchr(folder, '/') = '\0';
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	cause = cause ? cause : errno;
	free(folder);
	/* A file system that has no locks, as NFS has none for folders, is written without one. */
	for (int tries = 1; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
	     tries++) {
		if (tries == LOCK_TRIES) {
			close(fd);
			errno = EBUSY;
			return -1;
		}
		sleep_ns(LOCK_PAUSE);
	}
	errno = cause;
	return fd;
}

static bool keep_damaged(struct job *job, const char *path)
{
	char *name = xasprintf("%s.damaged", path);

	for (int number = 2; !access(name, F_OK); number++) {
		free(name);
		name = xasprintf("%s.damaged-%d", path, number);
	}
	if (rename(path, name)) {
		free(name);
		return false;
	}
	job->kept = name;
	return true;
}

/* A symbolic link stays, and the file that it leads to is replaced. */
static bool replace(struct job *job, const char *text)
{
	char *target = realpath(job->path, NULL);
	const char *path = target ? target : job->path;
	char *draft = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(draft, O_CLOEXEC);
	bool written = fd >= 0 && dprintf(fd, "%s", text) >= 0;

	written &= fd >= 0 && !close(fd);
	bool replaced =
		(written && (!job->damaged || keep_damaged(job, path)) && !rename(draft, path)) ||
		fail_with_errno(job);

	if (!replaced && fd >= 0)
		unlink(draft);
	free(draft);
	free(target);
	return replaced;
}

static void update_file(void *context)
{
	struct job *job = context;
	int lock = lock_folder(job->path);

	if (lock < 0) {
		fail_with_errno(job);
		return;
	}
	if (load(job)) {
		char *text = job->edit(job->text ? job->text : "", &job->damaged, job->context);

		job->done = text ? replace(job, text) : fail_with_errno(job);
		free(text);
	}
	free(job->text);
	close(lock);
}

bool state_file_update(const char *path, state_editor *edit, void *context, char **kept,
		       struct error *error)
{
	struct job job = { path, edit, context, .error = error };
	bool called = call_as_owner(update_file, &job);

	*kept = job.kept;
	return called && job.done;
}
