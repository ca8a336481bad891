#include "view/alert_log.h"

#include "model/rollup.h"
#include "profile/stored.h"
#include "store/recording.h"
#include "util/clock.h"

#define MOST_PROFILES_IN_MEMORY 16

/* The index after the last alert that is no later than the time. */
static size_t place_after(const struct alert_log *log, uint64_t time_ns)
{
	size_t low = 0, high = log->alerts.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (log->alerts.items[middle].kept.firing.time_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct logged_alert *alert_log_find(const struct alert_log *log, const struct firing *firing)
{
	for (size_t i = place_after(log, firing->time_ns);
	     i-- && log->alerts.items[i].kept.firing.time_ns == firing->time_ns;)
		if (firing_equal(&log->alerts.items[i].kept.firing, firing))
			return &log->alerts.items[i];
	return NULL;
}

static void drop_oldest(struct alert_log *log)
{
	size_t count = MOST_LOGGED_ALERTS / 10;

	for (size_t i = 0; i < count; i++)
		kept_profile_done(&log->alerts.items[i].kept);
	log->alerts.len -= count;
	log->dropped += count;
	memmove(log->alerts.items, log->alerts.items + count,
		log->alerts.len * sizeof(*log->alerts.items));
}

static struct logged_alert *find_or_add(struct alert_log *log, const struct firing *firing)
{
	const struct logged_alert *known = alert_log_find(log, firing);

	if (known)
		return &log->alerts.items[known - log->alerts.items];
	if (log->alerts.len == MOST_LOGGED_ALERTS)
		drop_oldest(log);
	size_t at = place_after(log, firing->time_ns);

	vec_push(&log->alerts);
	struct logged_alert *added = &log->alerts.items[at];

	memmove(added + 1, added, (log->alerts.len - 1 - at) * sizeof(*added));
	*added = (struct logged_alert){ .kept.firing = firing_copy(firing) };
	return added;
}

static void forget_old_profiles(struct alert_log *log)
{
	size_t count = 0;

	for (size_t i = log->alerts.len; i--;) {
		struct kept_profile *kept = &log->alerts.items[i].kept;

		if (kept->data && ++count > MOST_PROFILES_IN_MEMORY) {
			free(kept->data);
			kept->data = NULL;
			kept->size = 0;
		}
	}
}

void alert_log_add(struct alert_log *log, const struct fired *fired, uint64_t record_at)
{
	vec_each(firing, &fired->firings)
		find_or_add(log, firing);
	vec_each(profile, &fired->profiles) {
		struct logged_alert *alert = find_or_add(log, &profile->firing);

		if (alert->kept.summary && !record_at)
			continue;
		struct kept_profile copy = kept_profile_copy(profile);

		copy.firing.left_out = alert->kept.firing.left_out;
		kept_profile_done(&alert->kept);
		alert->kept = copy;
		if (record_at) {
			alert->record_at = record_at;
			free(alert->kept.data);
			alert->kept.data = NULL;
		}
		forget_old_profiles(log);
	}
}

void alert_log_clear(struct alert_log *log)
{
	vec_each(alert, &log->alerts)
		kept_profile_done(&alert->kept);
	vec_free(&log->alerts);
	log->dropped = 0;
}

static bool is_of_row(const struct firing *firing, const struct row *row)
{
	if (!row)
		return firing->scope == RULE_MACHINE;
	if (row->task)
		return firing->scope == RULE_TASK && firing->pid == row->task->info.pid &&
		       !strcmp(firing->name, row->task->process->info.name);
	if (row->kind == ROW_CPU)
		return firing->scope == RULE_CPU && firing->cpu == row->cpu;
	return row->kind == ROW_CGROUP && firing->scope == RULE_CGROUP &&
	       !strcmp(firing->name, row->sum->label);
}

const struct logged_alert *alert_log_nearest_profile(const struct alert_log *log,
						     const struct row *row, uint64_t time_ns)
{
	const struct logged_alert *nearest = NULL;
	uint64_t least = NEVER;

	vec_each(alert, &log->alerts) {
		const struct firing *firing = &alert->kept.firing;
		uint64_t distance =
			excess(firing->time_ns, time_ns) + excess(time_ns, firing->time_ns);

		if (logged_alert_has_profile(alert) && distance < least && is_of_row(firing, row)) {
			nearest = alert;
			least = distance;
		}
	}
	return nearest;
}

struct profile *alert_log_load(const struct alert_log *log, const struct logged_alert *alert)
{
	const struct kept_profile *kept = &alert->kept;
	struct fired read = { 0 };
	struct record_header record;

	if (alert->record_at &&
	    byte_store_find_record(log->store, alert->record_at, alert->record_at + 1, &record) &&
	    record.kind == RECORD_PROFILE && recording_read_alerts(log->recording, &record, &read))
		kept = read.profiles.items;
	struct profile *profile =
		kept->data ? profile_load((struct span){ kept->data, kept->size }) : NULL;

	fired_clear(&read);
	return profile;
}
