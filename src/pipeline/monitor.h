/* The live pipeline, from configuration to frames, as the screen and the printer both drive it. */
#pragma once

#include "cli/options.h"
#include "config/config.h"
#include "doctor/findings.h"
#include "model/model.h"
#include "process/capture.h"
#include "process/child.h"
#include "process/signals.h"
#include "store/recorder.h"

struct monitor {
	struct options *options;
	bool interactive;
	struct config *config;
	struct plan *plan;
	struct collector_wants wants;
	struct source *source;
	struct model_options model_options;
	struct model *model;
	struct tick tick;
	struct child child;
	bool stops_command; /* The user quit, so ptop stops the command instead of waiting. */
	struct capture capture;
	struct findings findings;
	struct about about;
	bool automatic;      /* the screen follows what counts, as the user has chosen none */
	unsigned reopenings; /* as of the findings */
	uint64_t due;        /* the end of this interval */
	long frames;
	size_t recent_peak; /* of the samples in a tick */
};

/* Each of these gives 0, or the status to exit with after showing the error. */
int monitor_init(struct monitor *monitor, struct options *options, struct error *error);
int monitor_start(struct monitor *monitor, struct error *error);

/* A NULL screen is the command line's list of events. */
struct plan *monitor_plan(const struct monitor *monitor, const struct config *config,
			  const char *screen, struct error *error);

/* Counts by another plan. Gives the old one, to be freed once no frame needs it. */
struct plan *monitor_swap_plan(struct monitor *monitor, struct plan *plan);

/* Follows counters that have appeared or vanished. Gives a plan to change to, or NULL. */
struct plan *monitor_review(struct monitor *monitor, const struct frame *frame);

/* Ends the interval, and gives its frame. */
const struct frame *monitor_frame(struct monitor *monitor);

/* Starts a fresh interval, dropping the counts since the last frame. */
void monitor_restart_interval(struct monitor *monitor);

/* Lets a short time pass, with the source served. */
void monitor_idle(struct monitor *monitor, uint64_t ns);
void monitor_set_delay(struct monitor *monitor, double seconds);

/* Waits until `deadline` at the latest, serving the source and passing signals to the command. */
struct signals monitor_wait(struct monitor *monitor, struct pollfd *fds, size_t count,
			    uint64_t deadline);

/* Whether the last frame has been taken: of -n, or of the -p targets. */
bool monitor_is_over(const struct monitor *monitor);

/* Stops counting, waits for the command, and gives its status if there is one, else `status`. */
int monitor_finish(struct monitor *monitor, int status);

/* Whether tasks get counters only once a tick has seen them run. */
bool monitor_attaches_late(const struct monitor *monitor);

/* Drops the first look, which only found what to attach to. */
void monitor_settle(struct monitor *monitor);

/* The records for the latest frame. */
struct span monitor_record(struct monitor *monitor, struct recorder *recorder,
			   const struct frame *frame);

struct record_file;

/* With a file, frames are recorded there, and printed only if the options ask for that. */
int run_batch(struct monitor *monitor, struct record_file *file);
int run_interactive(struct monitor *monitor, int input);
