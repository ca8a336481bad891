#include "profile/symbol_file.h"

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
#include "profile/maps.h"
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
static void hold_if_foreign(struct symbol_file *symbol_file, pid_t tid, const char *directory)
{
	char path[64], mounts[64];

	snprintf(path, sizeof(path), "/proc/%d/root%s", tid, directory);
	snprintf(mounts, sizeof(mounts), "/proc/%d/ns/mnt", tid);
	if (are_different_files(mounts, "/proc/self/ns/mnt"))
		symbol_file->mounts = open(mounts, O_RDONLY | O_CLOEXEC);
	if (symbol_file->mounts >= 0 || are_different_files(path, directory))
		symbol_file->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* On these file systems, stat reports another device than the kernel's mapping records do. */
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
static int try_file(struct symbol_file *symbol_file, const struct file_identity *file,
		    const char *path)
{
	int fd = plain_file_open(AT_FDCWD, path, 0);

	if (fd < 0)
		return -fd;
	int cause = compare_file(fd, file);

	if (cause) {
		close(fd);
		return cause;
	}
	symbol_file->fd = fd;
	symbol_file->modified = modified_at(fd);
	return 0;
}

void symbol_file_find(struct symbol_file *symbol_file, const char *path,
		      const struct file_identity *file, const struct task_mapping *mapping)
{
	char theirs[PATH_MAX + 32], program[32], mapped[96];

	snprintf(theirs, sizeof(theirs), "/proc/%d/root%s", mapping->tid, path);
	snprintf(program, sizeof(program), "/proc/%d/exe", mapping->tid);
	snprintf(mapped, sizeof(mapped), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
		 mapping->start, mapping->end);
	int cause = try_file(symbol_file, file, path);

	if (cause && try_file(symbol_file, file, theirs) && try_file(symbol_file, file, program) &&
	    try_file(symbol_file, file, mapped)) {
		symbol_file->problem =
			cause == EACCES   ? "this user may not read it"
			: cause == EMFILE ? "too many files are open (raise `ulimit -n`)"
			: cause == EAGAIN ? "it is busy, or no thread could be started to read it"
			: cause == ESTALE ? "it has been replaced, or is damaged"
					  : "it has been deleted, or is out of reach";
		return;
	}
	symbol_file->problem = NULL;
	hold_if_foreign(symbol_file, mapping->tid, "/");
}

struct code_file *symbol_file_open_dump(const struct ring_record *mapping)
{
	struct symbol_file found = { .fd = -1, .directory = -1, .mounts = -1 };
	struct code_file *dump = NULL;

	symbol_file_find(
		&found, mapping->mapping.path, &mapping->mapping.file,
		&(struct task_mapping){ mapping->pid, mapping->tid, mapping->mapping.start,
					mapping->mapping.start + mapping->mapping.length });
	if (found.fd >= 0) {
		dump = symbol_file_code(&found, mapping->mapping.path);
		dump->format = CODE_JITDUMP;
	}
	symbol_file_done(&found);
	return dump;
}

struct code_file *symbol_file_code(const struct symbol_file *symbol_file, const char *path)
{
	return code_file_copy(&(struct code_file){
		.format = symbol_file->kind == OBJECT_VDSO ? CODE_VDSO : CODE_ELF,
		.path = (char *)path,
		.fd = symbol_file->fd,
		.root = symbol_file->directory,
		.mounts = symbol_file->mounts,
		.modified = symbol_file->modified,
	});
}

/* A Python program may hold another runtime, and it is that one which generates code. */
static void note_runtime(const struct ring_record *record, void *context)
{
	enum runtime *known = context, runtime = runtime_of_file(record->mapping.path);

	if (runtime > *known)
		*known = runtime;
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

void symbol_file_find_jit(struct symbol_file *symbol_file, const struct task_mapping *mapping,
			  time_t since)
{
	struct proc_stat stat;

	snprintf(symbol_file->map_path, sizeof(symbol_file->map_path), "/tmp/perf-%ld.map",
		 innermost_pid(mapping->pid));
	hold_if_foreign(symbol_file, mapping->tid, "/tmp");
	maps_each(mapping->pid, mapping->tid, note_runtime, &symbol_file->runtime);
	if (!proc_read_owner(mapping->pid, &symbol_file->owner))
		symbol_file->owner = geteuid();
	symbol_file->born = since;
	if (proc_read_stat(mapping->pid, mapping->pid, &stat))
		symbol_file->born =
			time(NULL) -
			(time_t)(excess(clock_ns(CLOCK_BOOTTIME), stat.start_ns) / NS_PER_S);
}

/* Anyone can write in /tmp, so a map may be another user's, or an earlier process's. */
static const char *doubt_about_map(const struct symbol_file *symbol_file, const struct stat *status)
{
	if (status->st_uid && status->st_uid != symbol_file->owner)
		return "its map file belongs to another user";
	if (status->st_mtime + CLOCK_SLACK_S < symbol_file->born)
		return "its map file is left from an earlier process";
	return status->st_size > LARGEST_JIT_MAP ? "its map file is larger than 1 GiB" : NULL;
}

static bool read_jit_map(struct symbol_file *symbol_file, struct symtab *table)
{
	int fd = symbol_file->directory < 0
			 ? plain_file_open(AT_FDCWD, symbol_file->map_path, O_NOFOLLOW)
			 : plain_file_open(symbol_file->directory, basename(symbol_file->map_path),
					   O_NOFOLLOW);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct stat status = { 0 };

	symbol_file->has_map = fd != -ENOENT;
	if (file && !fstat(fd, &status))
		symbol_file->problem = doubt_about_map(symbol_file, &status);
	else if (!symbol_file->size_read)
		symbol_file->problem =
			"it has no readable /tmp/perf-PID.map (have the JIT write one)";
	bool changed = file && !symbol_file->problem && status.st_size != symbol_file->size_read;

	if (changed) {
		symbol_file->size_read = status.st_size;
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

static const char *read_file(struct symbol_file *symbol_file, const char *path,
			     struct symtab *table)
{
	int fd = symbol_file->fd;

	if (timespec_to_ns(modified_at(fd)) != timespec_to_ns(symbol_file->modified))
		return "it was overwritten while it was sampled";
	symbol_file->fd = -1;
	return elf_symbols_read(fd, path, symbol_file->directory, table);
}

bool symbol_file_read(struct symbol_file *symbol_file, const char *path, struct symtab *table)
{
	if (symbol_file->kind == OBJECT_JIT)
		return read_jit_map(symbol_file, table);
	if (symbol_file->kind == OBJECT_KERNEL)
		symbol_file->problem = read_kernel(table);
	else if (symbol_file->kind == OBJECT_VDSO)
		symbol_file->problem = elf_symbols_read_vdso(table);
	else if (symbol_file->fd >= 0)
		symbol_file->problem = read_file(symbol_file, path, table);
	symbol_file_done(symbol_file);
	return true;
}

void symbol_file_done(struct symbol_file *symbol_file)
{
	if (symbol_file->fd >= 0)
		close(symbol_file->fd);
	if (symbol_file->directory >= 0)
		close(symbol_file->directory);
	if (symbol_file->mounts >= 0)
		close(symbol_file->mounts);
	symbol_file_disown(symbol_file);
}
