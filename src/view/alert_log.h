/* The latest alerts that fired, with their profiles, for the screen to list. */
#pragma once

#include "model/frame.h"
#include "profile/result.h"

#define MOST_LOGGED_ALERTS 10000

struct byte_store;
struct recording;

struct logged_alert {
	struct kept_profile kept; /* Its summary is NULL until a profile has come. */
	uint64_t record_at;       /* the offset of the record that has the profile's data, or 0 */
};

/* It is empty when zeroed. */
struct alert_log {
	VEC(struct logged_alert) alerts; /* oldest first */
	uint64_t dropped;                /* older ones, for want of room */
	struct recording *recording;     /* from which profiles are read; NULL on the live screen */
	struct byte_store *store;
	bool searching;       /* The recording may hold more. */
	size_t rules;         /* that are in force */
	struct error trouble; /* the latest with a rule, a program or a profile */
};

/*
 * Adds what the log does not have yet. The data of the latest few profiles is kept, unless
 * `record_at` says where it can be read again.
 */
void alert_log_add(struct alert_log *log, const struct fired *fired, uint64_t record_at);
void alert_log_clear(struct alert_log *log);

/* Returns NULL if the log does not have it. */
const struct logged_alert *alert_log_find(const struct alert_log *log, const struct firing *firing);

/* The alert with a profile of this row, or else of the machine, that is nearest in time; or NULL.
 */
const struct logged_alert *alert_log_nearest_profile(const struct alert_log *log,
						     const struct row *row, uint64_t time_ns);

static inline bool logged_alert_has_profile(const struct logged_alert *alert)
{
	return alert->kept.size;
}

/* Returns a profile to free, or NULL if it is gone or damaged. */
struct profile *alert_log_load(const struct alert_log *log, const struct logged_alert *alert);
