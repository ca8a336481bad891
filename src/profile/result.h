/* Samples by stack and by function. A profile outlives the sampling that made it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "counter/event.h"
#include "profile/code_file.h"
#include "util/vec.h"

struct weight {
	uint64_t samples;
	uint64_t events; /* that the samples stand for; shares are of these */
	uint64_t readings, cycles, instructions;
};

struct profile_stack;

struct function {
	char *symbol; /* untrusted; "file+0x1130" or a word in brackets unless it is `named` */
	char *object;
	bool named, has_offset;
	bool kernel;
	bool inlined; /* It stands for all the copies that were inlined in this object. */
	uint64_t offset;
	const char *file; /* where its source is, or NULL; untrusted */
	unsigned line;
	size_t index; /* in the profile's functions */
	/* The samples in its machine code. Inlined code counts for the function that holds it. */
	struct weight self;
	struct weight total;                 /* of the stacks that it is in, each counted once */
	struct profile_stack *const *stacks; /* those that make up `self` */
	size_t stack_count;
};

/* The machine code of a function that is not inlined. */
struct code_range {
	struct code_file *file; /* or NULL; the frame is one of its users */
	uint64_t start, size;   /* both 0 if unknown */
};

/*
 * An address in a function. Inlined code has several frames at one address: those of the inlined
 * functions, innermost first, and then that of the function that holds them.
 */
struct stack_frame {
	struct function *function;
	uint64_t address;       /* in a file, its offset; in a caller, it lies within the call */
	const char *file;       /* or NULL; untrusted */
	unsigned line;          /* or 0 */
	size_t index;           /* in the profile's frames */
	struct code_range code; /* that holds the address */
};

struct profile_stack {
	struct weight weight;
	const char *process; /* its name, or NULL; untrusted */
	pid_t pid;           /* or 0 */
	bool cut;            /* It does not reach its thread's first function. */
	bool waits;          /* It is of a profile that is `off_cpu`. */
	size_t depth;
	const struct stack_frame *frames[]; /* innermost first; at least one */
};

struct profile {
	char event[EVENT_NAME_SIZE];
	enum event_mode mode;
	uint32_t frequency; /* 0 with a period */
	uint64_t period;
	uint64_t duration_ns;
	uint64_t samples, events, lost, throttles;
	double coverage; /* the share of the target's time in which the event had a counter */
	enum ptop_status status;
	bool has_ipc;
	double descendants_cpus; /* Live only: the CPUs that left-out descendants use, if that is
				    much. */
	bool off_cpu;            /* A sample is a wait, and its events are its nanoseconds. */
	bool in_nanoseconds;     /* so are the events of a clock */
	double whole_stacks;     /* the share of the events whose stack is not cut */
	VEC(struct function *) functions; /* by `self` and then by `total`, hottest first */
	size_t sampled_functions;         /* the first so many have samples of their own */
	VEC(struct stack_frame *) frames;
	/* All differ. Those that differ only in addresses or pids are next to each other. */
	VEC(struct profile_stack *) stacks;
	VEC(char *) notes; /* on what is missing, and why; they may quote untrusted text */
	VEC(char *) texts; /* the names of files and processes */
};

void profile_free(struct profile *profile);

/* Takes over the text, and drops it if the profile has that note already. */
void profile_keep_note(struct profile *profile, char *text);
#define profile_note(profile, ...) profile_keep_note(profile, xasprintf(__VA_ARGS__))

/* Adds up the stacks, and puts them and the functions in order. */
void profile_total(struct profile *profile);

void weight_add(struct weight *sum, const struct weight *more);
double profile_percent(const struct profile *profile, const struct weight *weight);

/* False if too few samples read the counters. */
bool weight_ipc(const struct weight *weight, double *ipc);

/*
 * The index of the first frame that is not inlined: its function has the stack in `self`. Every
 * wait ends in the scheduler, so for a wait the kernel's frames are skipped too, if there are
 * others.
 */
size_t stack_first_outlined(const struct profile_stack *stack);

/* Is 0 if the two have the same functions and the same name of a process. */
int stack_compare_names(const struct profile_stack *a, const struct profile_stack *b);

/* A function's own samples that had these callers. A root stands for the function itself. */
struct call {
	const struct function *function;
	struct weight weight;
	VEC(struct call) callers; /* hottest first */
};

struct call function_callers(const struct function *function);
void call_done(struct call *root);
