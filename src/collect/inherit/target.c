#include "collect/inherit/target.h"

#include <errno.h>

#include "util/clock.h"

#define MARGIN_AFTER_CHANGE_OF_USER_NS (NS_PER_MS / 2)

struct counted_target *target_open(const struct inherit_setup *setup, struct group_target target)
{
	struct counted_target *self = xcalloc(1, sizeof(*self));

	target.stopped = true;
	*self = (struct counted_target){
		.setup = setup,
		.target = target,
		.groups = target_groups_open(&setup->set, target),
	};
	target_inputs_open(&self->inputs, setup, target_of_group(&setup->set, target, 0));
	return self;
}

static void close_groups(struct counted_target *self)
{
	target_groups_close(self->groups);
	self->groups = NULL;
}

void target_free(struct counted_target *self)
{
	close_groups(self);
	target_inputs_close(&self->inputs);
	free(self->latest);
	free(self->total);
	free(self);
}

int target_open_error(const struct counted_target *self, size_t *counter)
{
	const struct counter_set *set = &self->setup->set;

	for (size_t i = 0; i < set->plan->groups.len; i++) {
		const struct group *group = self->groups->items[i];
		int error = group ? group_open_error(group) : ENOMEM;
		enum ptop_status status = status_of_open_error(error);
		/* One core type may lack an event, and a thread may have ended. Neither is a
		 * failure. */
		bool unexplained = status == PTOP_NOT_SUPPORTED && set->cores->count < 2 &&
				   (error != ENODEV || self->target.cpu != ANY_CPU);

		*counter = set->plan->groups.items[i].first;
		if (error && (status == PTOP_DENIED || status == PTOP_UNMONITORED || unexplained))
			return error;
	}
	*counter = 0;
	return target_inputs_error(&self->inputs);
}

void target_start(struct counted_target *self, const struct load *load)
{
	pid_t tid = self->target.pid;
	uint64_t delay_ns;

	self->has_cpu_time = tid != ANY_TASK && self->groups->descriptors &&
			     proc_matches_namespace() &&
			     proc_read_schedstat(tid, tid, &self->cpu_ns, &delay_ns) &&
			     proc_read_owner(tid, &self->uid);
	self->first_cpu_ns = self->cpu_ns;
	target_inputs_start(&self->inputs, load, self->missed_ns);
	target_groups_start(self->groups);
	self->read_at = counter_clock_ns();
}

static void add_gap(const struct counted_target *self, uint64_t gap_ns, struct reading *readings)
{
	for (size_t i = 0; i < self->setup->set.plan->counters.len; i++)
		if (readings[i].status == PTOP_EXACT)
			readings[i].unwatched += gap_ns;
}

/*
 * When a task executes a set-user-id program, the kernel stops its counters and reports no error.
 * The only sign is CPU time that they did not see. Counters that work miss some time too, in each
 * context switch, exec and exit, so only a loss of over half is believed.
 */
static void mark_if_stopped(struct counted_target *self, uint64_t ran_ns, uint64_t margin_ns,
			    struct reading *readings)
{
	uint64_t missed_ns = excess(ran_ns, counter_set_time(&self->setup->set, readings));

	if (missed_ns <= margin_ns + ran_ns / 2)
		return;
	self->lost_counters = true;
	add_gap(self, missed_ns, readings);
}

static void check_thread_time(struct counted_target *self, struct reading *readings)
{
	pid_t tid = self->target.pid;
	uint64_t before_ns = self->cpu_ns, delay_ns;
	uid_t uid = self->uid;

	if (!self->has_cpu_time || !proc_read_schedstat(tid, tid, &self->cpu_ns, &delay_ns))
		return;
	proc_read_owner(tid, &uid);
	mark_if_stopped(self, excess(self->cpu_ns, before_ns),
			uid == self->uid ? CLOCK_LAG_NS : MARGIN_AFTER_CHANGE_OF_USER_NS, readings);
}

static void read_counters(struct counted_target *self, struct reading *readings)
{
	const struct counter_set *set = &self->setup->set;
	bool is_cpu = self->target.pid == ANY_TASK;

	if (!self->groups)
		counter_set_unknown(set, PTOP_UNMONITORED, counter_clock_ns() - self->read_at,
				    readings);
	else if (!target_groups_read(self->groups, readings) && is_cpu)
		close_groups(self);
	if (!self->groups)
		self->groups = target_groups_open_cpu(set, self->target.cpu);
	self->read_at = counter_clock_ns();
	check_thread_time(self, readings);
	add_gap(self, self->missed_ns, readings);
	self->missed_ns = 0;
}

static void extend(struct account **account, const struct counter_set *set,
		   const struct reading *rows)
{
	size_t count = set->core_types * plan_measures(set->plan);

	if (!*account)
		*account = xcalloc(1, sizeof(**account) + count * sizeof(*rows));
	(*account)->core_types = set->core_types;
	for (size_t i = 0; i < count; i++)
		reading_add(&(*account)->rows[i], &rows[i]);
}

void target_read(struct counted_target *self, const struct load *load)
{
	const struct counter_set *set = &self->setup->set;

	if (!self->groups && self->target.pid != ANY_TASK)
		return;
	struct reading *rows = xcalloc(set->core_types * plan_measures(set->plan), sizeof(*rows));

	read_counters(self, rows + INPUT_COUNT);
	target_inputs_read(&self->inputs, load, rows);
	extend(&self->latest, set, rows);
	extend(&self->total, set, rows);
	free(rows);
}

void target_retire(struct counted_target *self)
{
	target_read(self, NULL);
	close_groups(self);
	target_inputs_close(&self->inputs);
}

void target_take_usage(struct counted_target *self, const struct command_usage *usage,
		       bool all_ended)
{
	if (self->groups->descriptors && !self->lost_counters)
		mark_if_stopped(self, excess(usage->user_ns + usage->system_ns, self->first_cpu_ns),
				CLOCK_LAG_NS, self->total->rows + INPUT_COUNT);
	if (all_ended)
		target_inputs_take_usage(&self->inputs, usage, self->total->rows);
}
