#include "collect/cgroups.h"

#include "collect/target_groups.h"
#include "counter/kernel.h"

#define ROOT_ID 1
#define REPORTS_FOR_A_BACKGROUND_WALK 10

void cgroups_init(struct cgroups *cgroups, const struct collector_wants *wants)
{
	*cgroups = (struct cgroups){ .wants = wants };
	cgroup_mount_find(&cgroups->mount, kernel_root());
}

enum switch_hierarchy cgroups_hierarchy(const struct cgroups *cgroups)
{
	if (cgroups->mount.kind == CGROUP_V1_PERF_EVENT)
		return HIERARCHY_PERF_EVENT;
	return cgroups->mount.kind == CGROUP_V1_CPUACCT ? HIERARCHY_CPUACCT : HIERARCHY_UNIFIED;
}

static struct cgroup *find(const struct cgroups *cgroups, uint64_t id)
{
	struct cgroup *cgroup;

	HASH_FIND(hh, cgroups->all, &id, sizeof(id), cgroup);
	return cgroup;
}

static struct cgroup *find_or_add(struct cgroups *cgroups, uint64_t id, uint64_t parent_id)
{
	struct cgroup *cgroup = find(cgroups, id);

	if (!cgroup) {
		cgroup = xcalloc(1, sizeof(*cgroup));
		cgroup->id = id;
		cgroup->parent_id = parent_id;
		HASH_ADD(hh, cgroups->all, id, sizeof(id), cgroup);
	}
	return cgroup;
}

static void forget_gone(struct cgroups *cgroups, bool all)
{
	struct cgroup *cgroup, *next;

	HASH_ITER(hh, cgroups->all, cgroup, next) {
		if (cgroup->exists && !all)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(cgroups->all, cgroup);
		free(cgroup->pending);
		free(cgroup->path);
		free(cgroup);
	}
}

void cgroups_done(struct cgroups *cgroups)
{
	forget_gone(cgroups, true);
}

void cgroups_walk(struct cgroups *cgroups)
{
	const char *top = cgroups->mount.top;
	cgroup_entries entries = { 0 };

	if (cgroups->walked)
		return;
	cgroups->walked = true;
	cgroup_walk(&cgroups->mount, &entries);
	for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next)
		cgroup->exists = false;
	vec_each(entry, &entries) {
		struct cgroup *cgroup = find_or_add(cgroups, entry->id, entry->parent_id);

		/* BPF may have reported it before its parent, so it moves to the end. */
		if (!cgroup->path) {
			HASH_DEL(cgroups->all, cgroup);
			HASH_ADD(hh, cgroups->all, id, sizeof(cgroup->id), cgroup);
		}
		free(cgroup->path);
		cgroup->path = xasprintf("%s%s", *top || *entry->below ? top : "/", entry->below);
		cgroup->below = cgroup->path + strlen(cgroup->path) - strlen(entry->below);
		cgroup->parent_id = entry->parent_id;
		cgroup->exists = true;
	}
	cgroup_entries_done(&entries);
}

const char *cgroups_path_of(struct cgroups *cgroups, uint64_t id)
{
	const struct cgroup *cgroup = find(cgroups, id);

	if (!cgroup || !cgroup->path)
		cgroups_walk(cgroups);
	cgroup = find(cgroups, id);
	return cgroup ? cgroup->path : NULL;
}

static bool are_wanted(const struct cgroups *cgroups)
{
	return cgroups->wants->cgroups || cgroups->wants->cgroups_in_passing;
}

void cgroups_report(struct cgroups *cgroups, struct tick *tick)
{
	for (const struct cgroup *cgroup = cgroups->all; are_wanted(cgroups) && cgroup;
	     cgroup = cgroup->hh.next)
		if (cgroup->path)
			*vec_push(&tick->cgroups) =
				(struct cgroup_note){ cgroup->id, cgroup->parent_id,
						      xstrdup(cgroup->path) };
	forget_gone(cgroups, false);
	cgroups->walked = false;
}

void cgroups_post(struct cgroups *cgroups, uint64_t id, uint64_t parent_id, size_t core_type,
		  const struct reading *readings, size_t measures)
{
	account_add(&find_or_add(cgroups, id, parent_id)->pending, core_type, readings, measures);
}

/* A cgroup that was removed before any walk saw it counts in its nearest known ancestor. */
static const struct cgroup *nearest_listed(const struct cgroups *cgroups,
					   const struct cgroup *cgroup)
{
	while (cgroup && !cgroup->path)
		cgroup = find(cgroups, cgroup->parent_id);
	/* In a container the top is not the root, and the unknown ones may be the host's. */
	cgroup = cgroup ? cgroup : find(cgroups, ROOT_ID);
	return cgroup && cgroup->path ? cgroup : NULL;
}

void cgroups_report_posted(struct cgroups *cgroups, struct tick *tick)
{
	if (cgroups->wants->cgroups ||
	    (are_wanted(cgroups) && cgroups->reports++ % REPORTS_FOR_A_BACKGROUND_WALK == 0))
		cgroups_walk(cgroups);
	for (const struct cgroup *cgroup = cgroups->all; are_wanted(cgroups) && cgroup;
	     cgroup = cgroup->hh.next) {
		const struct cgroup *listed =
			cgroup->pending ? nearest_listed(cgroups, cgroup) : NULL;

		if (listed)
			tick_add_samples(tick, (struct sample){ ROW_CGROUP, listed->id },
					 cgroup->pending->rows, cgroup->pending->core_types);
	}
	cgroups_forget_counts(cgroups);
	cgroups_report(cgroups, tick);
}

void cgroups_forget_counts(struct cgroups *cgroups)
{
	for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next) {
		free(cgroup->pending);
		cgroup->pending = NULL;
	}
}
