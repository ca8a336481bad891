#include "profile/target.h"

#include <stdio.h>
#include <unistd.h>

#include "counter/cgroup_dir.h"
#include "counter/kernel.h"
#include "host/proc.h"
#include "util/text.h"

#define LEAST_BUSY_SHARE 0.02

struct process {
	pid_t pid, ppid;
	bool listed;
};

void target_name(const struct sample_source_request *request, char *text, size_t size)
{
	if (request->target == SAMPLE_MACHINE)
		snprintf(text, size, "the whole machine");
	else if (request->target == SAMPLE_CPU)
		snprintf(text, size, "CPU %d", request->cpu);
	else if (request->target == SAMPLE_CGROUP)
		snprintf(text, size, "cgroup %.200s", request->cgroup);
	else if (request->target == SAMPLE_USER)
		snprintf(text, size, "the processes of user %u", request->uid);
	else if (request->tid)
		snprintf(text, size, "thread %d", request->tid);
	else
		snprintf(text, size, "process %d", request->pid);
	if (request->target == SAMPLE_TASKS && request->other_pid_count)
		text_append(text, size, " and %zu more", request->other_pid_count);
}

/* Returns what is left of a path below a directory, or NULL if it is not there. */
static const char *path_below(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

/* The cgroup's path under the mount: "" for the top, else from "/" and with none at its end. */
static void find_cgroup(const char *name, struct cgroup_mount *mount, char below[PATH_MAX])
{
	cgroup_mount_find(mount, kernel_root());
	if (mount->kind == CGROUP_NONE)
		*mount->directory = *mount->top = '\0';
	const char *rest = path_below(name, mount->directory);

	rest = rest ? rest : path_below(name, mount->top);
	rest = rest ? rest : name;
	snprintf(below, PATH_MAX, "/%s", rest + strspn(rest, "/"));
	for (size_t end = strlen(below); end && below[end - 1] == '/';)
		below[--end] = '\0';
}

int target_open_cgroup(const struct sample_source_request *request, struct error *error)
{
	struct cgroup_mount mount;
	char below[PATH_MAX];

	find_cgroup(request->cgroup, &mount, below);
	return cgroup_dir_open(below, error);
}

static int compare_pids(const void *left, const void *right)
{
	return ORDER(((const struct process *)left)->pid, ((const struct process *)right)->pid);
}

static void list_named(const struct sample_source_request *request, pid_list *pids)
{
	*vec_push(pids) = request->pid;
	for (size_t i = 0; i < request->other_pid_count; i++)
		*vec_push(pids) = request->other_pids[i];
}

static void add_descendants(pid_list *pids)
{
	VEC(struct process) all = { 0 };
	proc_entries entries = { 0 };
	struct proc_stat stat;

	proc_list(0, &entries);
	vec_each(entry, &entries)
		if (entry->id != getpid() && proc_read_stat(entry->id, entry->id, &stat))
			*vec_push(&all) = (struct process){ entry->id, stat.ppid };
	vec_sort(&all, compare_pids);
	vec_each(process, &all)
		vec_each(pid, pids)
			process->listed |= process->pid == *pid;
	/* A child's id is mostly above its parent's, so one pass finds nearly all. */
	for (bool found = true; found;) {
		found = false;
		vec_each(process, &all) {
			const struct process *parent =
				bsearch(&(struct process){ process->ppid }, all.items, all.len,
					sizeof(*parent), compare_pids);

			if (process->listed || !parent || !parent->listed)
				continue;
			process->listed = found = true;
			*vec_push(pids) = process->pid;
		}
	}
	vec_free(&all);
	vec_free(&entries);
}

static bool is_in_target(const struct sample_source_request *request, const char *cgroup, pid_t pid)
{
	char path[PROC_TEXT_SIZE];
	uid_t uid;

	if (request->target == SAMPLE_USER)
		return proc_read_owner(pid, &uid) && uid == request->uid;
	return request->target != SAMPLE_CGROUP ||
	       (proc_read_cgroup(pid, path) && path_below(path, cgroup));
}

void target_list(const struct sample_source_request *request, pid_list *pids)
{
	char below[PATH_MAX], cgroup[2 * PATH_MAX] = "";
	proc_entries entries = { 0 };
	struct cgroup_mount mount;

	if (request->target == SAMPLE_TASKS) {
		list_named(request, pids);
		if (request->descendants)
			add_descendants(pids);
		return;
	}
	if (request->target == SAMPLE_CGROUP) {
		find_cgroup(request->cgroup, &mount, below);
		snprintf(cgroup, sizeof(cgroup), "%s%s", mount.top, below);
	}
	proc_list(0, &entries);
	vec_each(entry, &entries)
		if (entry->id != getpid() && is_in_target(request, cgroup, entry->id))
			*vec_push(pids) = entry->id;
	vec_free(&entries);
}

void family_watch_start(struct family_watch *watch, const struct sample_source_request *request)
{
	pid_list pids = { 0 };
	uint64_t cpu_ns;

	if (request->target != SAMPLE_TASKS || request->tid || request->descendants ||
	    request->sampling.enable_on_exec)
		return;
	list_named(request, &pids);
	size_t named = pids.len;

	add_descendants(&pids);
	for (size_t i = 0; i < pids.len; i++)
		if (proc_cpu_clock(pids.items[i], &cpu_ns))
			*vec_push(&watch->relatives) =
				(struct relative){ pids.items[i], i < named, cpu_ns };
	vec_free(&pids);
}

uint64_t family_watch_read(const struct family_watch *watch, uint64_t duration_ns)
{
	uint64_t named_ns = 0, others_ns = 0, cpu_ns;

	vec_each(relative, &watch->relatives)
		if (proc_cpu_clock(relative->pid, &cpu_ns))
			*(relative->is_named ? &named_ns : &others_ns) +=
				excess(cpu_ns, relative->cpu_ns);
	if (others_ns > named_ns && (double)others_ns > LEAST_BUSY_SHARE * (double)duration_ns)
		return others_ns;
	return 0;
}

void family_watch_end(struct family_watch *watch, uint64_t duration_ns,
		      struct sample_source_facts *facts)
{
	facts->descendants_ns = family_watch_read(watch, duration_ns);
	vec_free(&watch->relatives);
}
