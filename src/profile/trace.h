/* Finds the stack of one sample. docs/stacks.md describes the method. */
#pragma once

#include "counter/sampler.h"
#include "profile/maps.h"
#include "profile/spaces.h"

#define DEEPEST_STACK 512
#define UNWINDING_FREQUENCY 1000

enum stack_end {
	STACK_UNCHECKED, /* no callers were asked for, or only frame pointers were followed */
	STACK_WHOLE,     /* it reaches its thread's first function */
	STACK_TOO_DEEP,  /* for the copy of the stack, or for a trace */
	STACK_CUT,       /* nothing tells who called its last function */
};

static inline bool stack_end_is_cut(enum stack_end end)
{
	return end == STACK_TOO_DEEP || end == STACK_CUT;
}

/* An address as the thread had it. */
struct trace_address {
	uint64_t address;
	enum level level;
	bool interrupted; /* It is where the thread stopped, and not a return address. */
};

struct trace {
	enum stack_end end;
	size_t depth;
	struct location locations[DEEPEST_STACK]; /* innermost first */
	struct trace_address addresses[DEEPEST_STACK];
};

/* Makes a request with callers ask for what its `call_graph` needs. Call it before sampler_open. */
bool trace_prepare_request(struct sampler_request *request, struct error *error);

/* Gives from 1 to `most` frames. */
void trace_sample(struct trace *trace, size_t most, struct spaces *spaces,
		  const struct ring_record *sample);

/* Passes any record on. A sample then has its unwound stack in place of the kernel's chain. */
void trace_pass_on(struct spaces *spaces, const struct ring_record *record,
		   ring_record_visitor *visit, void *context);
