#include "collect/cgroup_inputs.h"

#include <sys/param.h>

#include "counter/kernel.h"
#include "model/rollup.h"
#include "util/clock.h"

/* The kernel's ids are inode numbers, which stay far below this. */
#define UNLISTED_ID_BIT (UINT64_C(1) << 55)

struct stalls {
	uint64_t id;
	uint64_t total_ns[PRESSURE_KINDS];
	bool known[PRESSURE_KINDS], still[PRESSURE_KINDS];
	bool listed;
	UT_hash_handle hh;
};

static struct stalls *find(const struct cgroup_pressure *pressure, uint64_t id)
{
	struct stalls *stalls;

	HASH_FIND(hh, pressure->all, &id, sizeof(id), stalls);
	return stalls;
}

static void read_pressure(struct cgroup_pressure *pressure, const struct cgroup_note *note,
			  uint64_t interval_ns, struct reading *readings)
{
	const struct stalls *parent = find(pressure, note->parent_id);
	struct stalls *stalls = find(pressure, note->id);

	if (!stalls) {
		stalls = xcalloc(1, sizeof(*stalls));
		stalls->id = note->id;
		HASH_ADD(hh, pressure->all, id, sizeof(stalls->id), stalls);
	}
	stalls->listed = true;
	for (enum pressure_kind kind = 0; kind < PRESSURE_KINDS; kind++) {
		struct reading *reading = &readings[INPUT_CPU_STALL_TIME + kind];
		uint64_t *total = &stalls->total_ns[kind], before = *total;
		bool was_known = stalls->known[kind];

		/* A stall counts in every ancestor too, so most of the tree needs no reading. */
		if (!was_known || !parent || !parent->still[kind])
			stalls->known[kind] =
				cgroup_read_pressure(&pressure->unified, note->path, kind, total);
		stalls->still[kind] = was_known && stalls->known[kind] && *total == before;
		if (was_known && stalls->known[kind])
			*reading = reading_whole(MIN(excess(*total, before), interval_ns),
						 interval_ns);
		else
			*reading = reading_unknown(
				stalls->known[kind] ? PTOP_UNMONITORED : PTOP_NOT_SUPPORTED, 0);
	}
}

static void forget_unlisted(struct cgroup_pressure *pressure)
{
	struct stalls *stalls, *next;

	HASH_ITER(hh, pressure->all, stalls, next) {
		if (stalls->listed) {
			stalls->listed = false;
			continue;
		}
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(pressure->all, stalls);
		free(stalls);
	}
}

static void read_quota(struct quotas *quotas, const char *path, uint64_t interval_ns,
		       struct reading *readings)
{
	const struct quota *quota = quotas_read(quotas, path);

	if (quotas->mount.kind == CGROUP_NONE) {
		readings[INPUT_QUOTA_TIME] = readings[INPUT_LIMITED_TIME] =
			reading_unknown(PTOP_NOT_SUPPORTED, 0);
		return;
	}
	readings[INPUT_QUOTA_TIME] = reading_whole(
		(uint64_t)(quota_cpus(quota) * (double)interval_ns + 0.5), interval_ns);
	readings[INPUT_LIMITED_TIME] =
		quota->stale ? reading_unknown(PTOP_UNMONITORED, 0)
			     : reading_whole(MIN(quota->held_ns, interval_ns), interval_ns);
}

/* In v1 the cpu controller has cgroups of its own. One that has a quota deserves a row. */
static void list_unlisted_quotas(struct quotas *quotas, struct tick *tick)
{
	size_t listed = tick->cgroups.len;

	quotas_read_all(quotas);
	for (size_t i = 0; i < listed; i++)
		quotas_read(quotas, tick->cgroups.items[i].path)->listed_in = quotas->interval;
	for (const struct quota *quota = quotas->all; quota; quota = quota->hh.next) {
		if (quota->read_in != quotas->interval || quota->listed_in == quotas->interval ||
		    !quota->now.quota_ns)
			continue;
		/* It has no parent, or its unknown counts would be added to that one's. */
		*vec_push(&tick->cgroups) =
			(struct cgroup_note){ rollup_id(0, quota->path) | UNLISTED_ID_BIT, 0,
					      xstrdup(quota->path) };
	}
}

void cgroup_inputs_tick(struct cgroup_pressure *pressure, struct quotas *quotas,
			const struct cgroup_mount *listed, struct tick *tick)
{
	uint64_t interval_ns = tick->summary.interval_ns;
	size_t counted = tick->cgroups.len;

	/* Only v2 has a controller called io. */
	if (!pressure->started)
		cgroup_mount_find_for(&pressure->unified, kernel_root(), "io");
	pressure->started = true;
	if (counted && quotas->mount.kind == CGROUP_V1_NAMED &&
	    strcmp(quotas->mount.directory, listed->directory) != 0)
		list_unlisted_quotas(quotas, tick);
	for (size_t i = 0; i < tick->cgroups.len; i++) {
		const struct cgroup_note *note = &tick->cgroups.items[i];
		struct reading *readings =
			tick_add_sample(tick, (struct sample){ ROW_CGROUP, note->id });

		for (size_t measure = INPUT_CPU_TIME; i >= counted && measure < tick->measures;
		     measure++)
			readings[measure] = reading_unknown(PTOP_NOT_SUPPORTED, 0);
		read_quota(quotas, note->path, interval_ns, readings);
		read_pressure(pressure, note, interval_ns, readings);
	}
	forget_unlisted(pressure);
}

void cgroup_pressure_done(struct cgroup_pressure *pressure)
{
	forget_unlisted(pressure);
}
