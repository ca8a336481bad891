#include "stat/site.h"

#include <errno.h>

#include "util/clock.h"

#define OPEN_TRIES 4

static size_t readings_in(const struct setup *setup)
{
	return setup->set.core_types * plan_measures(setup->plan);
}

static struct group_target target_of_group(const struct site *site, size_t group)
{
	struct group_target target = site->target;

	if (site->setup->cgroup_fds.len) {
		target.cgroup_fd = site->setup->cgroup_fds.items[group];
		target.in_cgroup = target.cgroup_fd >= 0;
	}
	return target;
}

static struct group *open_group(const struct site *site, size_t index)
{
	const struct setup *setup = site->setup;
	const struct plan_group *planned = &setup->plan->groups.items[index];
	bool may_fork = site->target.inherit && !site->target.enable_on_exec && planned->count > 1;
	struct reading readings[GROUP_MAX_MEMBERS];

	for (int tries = 1;; tries++) {
		struct group *group =
			group_open(&setup->set.members[planned->first], planned->count,
				   &setup->cores, target_of_group(site, index));

		/* A child born while the group was half built makes every read fail. */
		if (!group || !may_fork || tries == OPEN_TRIES || group_read(group, readings))
			return group;
		group_close(group);
	}
}

struct site *site_open(const struct setup *setup, struct group_target target)
{
	struct site *site = xcalloc(1, sizeof(*site));

	target.stopped = true;
	*site = (struct site){
		.setup = setup,
		.target = target,
		.groups = xcalloc(setup->plan->groups.len, sizeof(struct group *)),
		.latest = xcalloc(readings_in(setup), sizeof(*site->latest)),
		.total = xcalloc(readings_in(setup), sizeof(*site->total)),
	};
	if (setup->set.uses_core)
		site->residency = residency_open(&setup->cores, target);
	for (size_t i = 0; i < setup->plan->groups.len; i++)
		site->groups[i] = open_group(site, i);
	site_inputs_open(&site->inputs, setup, target_of_group(site, 0));
	return site;
}

static void close_groups(struct site *site)
{
	for (size_t i = 0; site->groups && i < site->setup->plan->groups.len; i++)
		group_close(site->groups[i]);
	free(site->groups);
	site->groups = NULL;
	residency_close(site->residency);
	site->residency = NULL;
	site_inputs_close(&site->inputs);
}

void site_free(struct site *site)
{
	close_groups(site);
	free(site->latest);
	free(site->total);
	free(site);
}

int site_open_error(const struct site *site, size_t *counter)
{
	const struct setup *setup = site->setup;

	for (size_t i = 0; i < setup->plan->groups.len; i++) {
		int error = site->groups[i] ? group_open_error(site->groups[i]) : ENOMEM;
		enum ptop_status status = status_of_open_error(error);
		/* A core type may lack an event, and a thread may end; else a sum would fall short.
		 */
		bool inexplicable = status == PTOP_NOT_SUPPORTED && setup->cores.count < 2 &&
				    (error != ENODEV || site->target.cpu >= 0);

		*counter = setup->plan->groups.items[i].first;
		if (error && (status == PTOP_DENIED || status == PTOP_UNMONITORED || inexplicable))
			return error;
	}
	*counter = 0;
	return site_inputs_error(&site->inputs);
}

void site_start(struct site *site, const struct load *load)
{
	if (site->target.cpu == ANY_CPU)
		stop_check_start(&site->stop_check, site->target.pid);
	site_inputs_start(&site->inputs, load, site->missed_ns);
	if (!site->target.enable_on_exec)
		residency_enable(site->residency, true);
	for (size_t i = 0; !site->target.enable_on_exec && i < site->setup->plan->groups.len; i++)
		if (site->groups[i])
			group_enable(site->groups[i], true);
	site->read_at = counter_clock_ns();
}

/* A CPU that goes offline freezes its groups for good. Mark the gap, and try new ones. */
static void mend_cpu_group(struct site *site, size_t index, bool sound, uint64_t span,
			   struct reading *readings)
{
	size_t count = site->setup->plan->groups.items[index].count;
	uint64_t timed = readings_time(readings, count);
	/* A cgroup's time passes only while it runs. The margin is for the two clocks' drift. */
	bool frozen = !target_of_group(site, index).in_cgroup &&
		      group_descriptors(site->groups[index]) &&
		      timed + span / 100 + NS_PER_MS < span;

	if (sound && !frozen)
		return;
	for (size_t i = 0; i < count; i++)
		if (readings[i].status < PTOP_DENIED)
			readings[i].unwatched = excess(span, timed);
	struct group *fresh = open_group(site, index);

	if (!fresh || group_descriptors(fresh) < group_descriptors(site->groups[index])) {
		group_close(fresh);
		return;
	}
	group_close(site->groups[index]);
	site->groups[index] = fresh;
	group_enable(fresh, true);
}

static bool has_counters(const struct site *site)
{
	for (size_t i = 0; i < site->setup->plan->groups.len; i++)
		if (site->groups[i] && group_descriptors(site->groups[i]))
			return true;
	return false;
}

static void add_gap(const struct site *site, uint64_t gap_ns, struct reading *readings)
{
	for (size_t i = 0; i < site->setup->plan->counters.len; i++)
		if (readings[i].status == PTOP_EXACT)
			readings[i].unwatched += gap_ns;
}

static void read_counters(struct site *site, struct reading *readings)
{
	const struct plan *plan = site->setup->plan;
	uint64_t span =
		counter_clock_ns() - site->read_at; /* at most what the counters have seen */
	struct core_shares shares = residency_read(site->residency);

	counter_set_unknown(&site->setup->set, PTOP_UNMONITORED, 0, readings);
	for (size_t i = 0; i < plan->groups.len; i++) {
		struct reading *first = &readings[plan->groups.items[i].first];

		if (!site->groups[i])
			continue;
		bool sound = group_read_by_core_type(site->groups[i], &shares, first,
						     plan_measures(plan));

		if (site->target.cpu >= 0)
			mend_cpu_group(site, i, sound, span, first);
	}
	if (site->target.cpu >= 0)
		counter_set_mark_unsupported(&site->setup->set,
					     site->setup->cgroup_fds.len
						     ? readings_time(readings, plan->counters.len)
						     : span,
					     readings);
	uint64_t stopped_ns =
		has_counters(site)
			? stop_check_thread(&site->stop_check,
					    counter_set_time(&site->setup->set, readings))
			: 0;

	site->was_stopped |= stopped_ns > 0;
	add_gap(site, site->missed_ns + stopped_ns, readings);
	site->missed_ns = 0;
	site->read_at = counter_clock_ns();
}

void site_read(struct site *site, const struct load *load)
{
	if (!site->groups)
		return;
	size_t count = readings_in(site->setup);
	struct reading *readings = xcalloc(count, sizeof(*readings));

	/* One that was never started did not miss anything. */
	if (!site->read_at)
		site->read_at = counter_clock_ns();
	read_counters(site, readings + INPUT_COUNT);
	site_inputs_read(&site->inputs, load, readings);
	for (size_t i = 0; i < count; i++) {
		reading_add(&site->latest[i], &readings[i]);
		reading_add(&site->total[i], &readings[i]);
	}
	site->has_latest = true;
	free(readings);
}

void site_check_command(struct site *site, uint64_t cpu_ns)
{
	struct reading *totals = site->total + INPUT_COUNT;

	if (site->was_stopped || !has_counters(site))
		return;
	uint64_t stopped_ns = stop_check_command(&site->stop_check, cpu_ns,
						 counter_set_time(&site->setup->set, totals));

	site->was_stopped = stopped_ns > 0;
	add_gap(site, stopped_ns, totals);
}

void site_forget_latest(struct site *site)
{
	memset(site->latest, 0, readings_in(site->setup) * sizeof(*site->latest));
	site->has_latest = false;
}

void site_retire(struct site *site)
{
	site_read(site, NULL);
	close_groups(site);
}
