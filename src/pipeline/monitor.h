/* The live source. It makes plans from the configuration, and takes the collector's ticks. */
#pragma once

#include "config/saved.h"
#include "pipeline/alert_actions.h"
#include "pipeline/findings.h"
#include "pipeline/options.h"
#include "pipeline/pipeline.h"
#include "process/child.h"
#include "store/about.h"

struct monitor {
	struct source source;
	struct pipeline pipeline; /* that this source feeds */
	struct options *options;
	struct config *config;
	struct saved saved; /* empty unless it is interactive */
	struct plan *plan;
	struct plan *old_plan;            /* the latest frame may still be of this one */
	const struct screen_def *topdown; /* if set, plans count these nodes in place of a screen */
	struct collector_wants wants;
	struct collector *collector;
	struct tick tick;
	struct child child;
	struct capture capture;
	struct findings findings;
	struct about about;
	struct alert_actions actions;
	bool interactive;
	bool automatic;      /* the user has chosen no screen, so it follows what counts */
	bool changes_plan;   /* by itself, between frames, when counters appear or vanish */
	bool stops_command;  /* the user quit, so ptop stops the command instead of waiting */
	bool new_plan;       /* no tick has been given for this plan yet */
	bool reviewed;       /* monitor_review has seen the latest tick */
	unsigned reopenings; /* the collector's count when the findings were made */
	size_t recent_peak;  /* of the samples in a tick */
};

/* Each of these gives 0, or the status to exit with after showing the error. */
int monitor_init(struct monitor *monitor, struct options *options, struct error *error);
int monitor_start(struct monitor *monitor, struct error *error);

/* Stops counting, waits for the command, and gives its status if there is one, else `status`. */
int monitor_finish(struct monitor *monitor, int status);

/* A NULL screen stands for the command line's list of events. */
struct plan *monitor_plan(const struct monitor *monitor, const struct config *config,
			  const char *screen, struct error *error);

/* Takes over the plan, and starts a fresh interval that counts by it. */
void monitor_set_plan(struct monitor *monitor, struct plan *plan);

/* Gives a plan that suits the counters that have appeared or vanished, or NULL if none have. */
struct plan *monitor_review(struct monitor *monitor);
void monitor_set_delay(struct monitor *monitor, double seconds);

/* Starts a fresh interval, dropping the counts since the last frame. */
void monitor_restart_interval(struct monitor *monitor);

/* Adds to the latest frame the descriptions of tasks that `wants` has come to need. */
void monitor_describe(struct monitor *monitor);

/* Lets a short time pass, while the collector does what is due. */
void monitor_idle(struct monitor *monitor, uint64_t ns);

/* Whether cgroups must be counted for a rule, whatever is shown. */
bool monitor_judges_cgroups(const struct monitor *monitor);

/* Whether tasks get counters only once a tick has seen them run. */
bool monitor_attaches_late(const struct monitor *monitor);

/* Drops the short first interval, which only found the tasks to attach to. */
void monitor_drop_first_interval(struct monitor *monitor);
