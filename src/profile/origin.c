#include "profile/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "host/proc.h"
#include "process/privilege.h"
#include "profile/elf_symbols.h"
#include "profile/plain_file.h"
#include "profile/symbol_lists.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

#define LARGEST_JIT_MAP ((off_t)1 << 30)
#define CLOCK_SLACK_S 2

static bool are_different_files(const char *theirs, const char *ours)
{
	struct stat a, b;

	return !stat(theirs, &a) &&
	       (stat(ours, &b) || a.st_dev != b.st_dev || a.st_ino != b.st_ino);
}

/* Holds a thread's view of that directory, if it is in a container or a chroot. */
static void hold_if_foreign(struct origin *origin, pid_t tid, const char *directory)
{
	char path[64], mounts[64];

	snprintf(path, sizeof(path), "/proc/%d/root%s", tid, directory);
	snprintf(mounts, sizeof(mounts), "/proc/%d/ns/mnt", tid);
	if (are_different_files(mounts, "/proc/self/ns/mnt"))
		origin->mounts = open(mounts, O_RDONLY | O_CLOEXEC);
	if (origin->mounts >= 0 || are_different_files(path, directory))
		origin->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* These give stat another device than the one in a mapping. */
static bool hides_its_device(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && ((uint32_t)system.f_type == OVERLAYFS_SUPER_MAGIC ||
					 (uint32_t)system.f_type == BTRFS_SUPER_MAGIC);
}

struct build_id_check {
	int fd;
	const struct file_identity *file;
	bool matches;
};

static void check_build_id(void *context)
{
	struct build_id_check *check = context;

	check->matches =
		elf_has_build_id(check->fd, check->file->build_id, check->file->build_id_size);
}

static bool has_inode(int fd, const struct file_identity *file)
{
	struct stat status;

	/* An overlay may put its layer's number in the upper half. */
	return !fstat(fd, &status) && (uint32_t)status.st_ino == (uint32_t)file->inode &&
	       (status.st_dev == makedev(file->major, file->minor) || hides_its_device(fd));
}

/* Returns 0 if `fd` is the mapped file, ESTALE if it is another, or EAGAIN if that is unknown. */
static int compare_file(int fd, const struct file_identity *file)
{
	struct build_id_check check = { .fd = fd, .file = file };
	struct error error;

	if (!file->build_id_size)
		return has_inode(fd, file) ? 0 : ESTALE;
	if (!privilege_call_parser(check_build_id, &check, &error))
		return EAGAIN;
	return check.matches ? 0 : ESTALE;
}

static struct timespec modified_at(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return status.st_mtim;
}

/* 0 or an errno. */
static int try_file(struct origin *origin, const struct file_identity *file, const char *path)
{
	int fd = plain_file_open(AT_FDCWD, path, 0);

	if (fd < 0)
		return -fd;
	int cause = compare_file(fd, file);

	if (cause) {
		close(fd);
		return cause;
	}
	origin->fd = fd;
	origin->modified = modified_at(fd);
	return 0;
}

void origin_find_file(struct origin *origin, const char *path, const struct file_identity *file,
		      const struct sighting *sighting)
{
	char theirs[PATH_MAX + 32], program[32], mapped[96];

	snprintf(theirs, sizeof(theirs), "/proc/%d/root%s", sighting->tid, path);
	snprintf(program, sizeof(program), "/proc/%d/exe", sighting->tid);
	snprintf(mapped, sizeof(mapped), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, sighting->pid,
		 sighting->start, sighting->end);
	int cause = try_file(origin, file, path);

	if (cause && try_file(origin, file, theirs) && try_file(origin, file, program) &&
	    try_file(origin, file, mapped)) {
		origin->problem = cause == EACCES   ? "this user may not read it"
				  : cause == EMFILE ? "too many files are open (raise `ulimit -n`)"
				  : cause == EAGAIN
					  ? "it is busy, or no thread could be started to read it"
				  : cause == ESTALE ? "it has been replaced, or is damaged"
						    : "it has been deleted, or is out of reach";
		return;
	}
	origin->problem = NULL;
	hold_if_foreign(origin, sighting->tid, "/");
}

/* A JIT names its map by the id that it sees itself. */
static long innermost_pid(pid_t pid)
{
	char status[PROC_TEXT_SIZE];
	long inner = pid;

	file_read_text(status, sizeof(status), "/proc/%d/status", pid);
	const char *at = find_key(status, "NSpid");

	for (char *end; at && is_digit(*at); at = end + (*end == '\t'))
		inner = strtol(at, &end, 10);
	return inner;
}

void origin_find_jit(struct origin *origin, const struct sighting *sighting, time_t since)
{
	struct proc_stat stat;

	snprintf(origin->map_path, sizeof(origin->map_path), "/tmp/perf-%ld.map",
		 innermost_pid(sighting->pid));
	hold_if_foreign(origin, sighting->tid, "/tmp");
	if (!proc_read_owner(sighting->pid, &origin->owner))
		origin->owner = geteuid();
	origin->born = since;
	if (proc_read_stat(sighting->pid, sighting->pid, &stat))
		origin->born = time(NULL) -
			       (time_t)(excess(clock_ns(CLOCK_BOOTTIME), stat.start_ns) / NS_PER_S);
}

/* Anyone can write in /tmp, and nobody clears it. */
static const char *doubt_about_map(const struct origin *origin, const struct stat *status)
{
	if (status->st_uid && status->st_uid != origin->owner)
		return "its map file belongs to another user";
	if (status->st_mtime + CLOCK_SLACK_S < origin->born)
		return "its map file is left from an earlier process";
	return status->st_size > LARGEST_JIT_MAP ? "its map file is larger than 1 GiB" : NULL;
}

static bool read_jit_map(struct origin *origin, struct symtab *table)
{
	int fd = origin->directory < 0 ? plain_file_open(AT_FDCWD, origin->map_path, O_NOFOLLOW)
				       : plain_file_open(origin->directory,
							 basename(origin->map_path), O_NOFOLLOW);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct stat status = { 0 };

	if (file && !fstat(fd, &status))
		origin->problem = doubt_about_map(origin, &status);
	else if (!origin->size_read)
		origin->problem = "it has no readable /tmp/perf-PID.map (have the JIT write one)";
	bool changed = file && !origin->problem && status.st_size != origin->size_read;

	if (changed) {
		origin->size_read = status.st_size;
		jit_map_read(file, table);
	}
	if (file)
		fclose(file);
	return changed;
}

static const char *read_kernel(struct symtab *table)
{
	FILE *file = fopen("/proc/kallsyms", "re");

	if (file) {
		kallsyms_read(file, table);
		fclose(file);
	}
	return table->symbols.len ? NULL
				  : "/proc/kallsyms hides its addresses (see kernel.kptr_restrict)";
}

static const char *read_file(struct origin *origin, const char *path, struct symtab *table)
{
	int fd = origin->fd;

	if (timespec_to_ns(modified_at(fd)) != timespec_to_ns(origin->modified))
		return "it was overwritten while it was sampled";
	origin->fd = -1;
	return elf_symbols_read(fd, path, origin->directory, table);
}

bool origin_read(struct origin *origin, const char *path, struct symtab *table)
{
	if (origin->kind == OBJECT_JIT)
		return read_jit_map(origin, table);
	if (origin->kind == OBJECT_KERNEL)
		origin->problem = read_kernel(table);
	else if (origin->kind == OBJECT_VDSO)
		origin->problem = elf_symbols_read_vdso(table);
	else if (origin->fd >= 0)
		origin->problem = read_file(origin, path, table);
	origin_done(origin);
	return true;
}

void origin_done(struct origin *origin)
{
	if (origin->fd >= 0)
		close(origin->fd);
	if (origin->directory >= 0)
		close(origin->directory);
	if (origin->mounts >= 0)
		close(origin->mounts);
	origin_disown(origin);
}
