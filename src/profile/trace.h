/* The stack of one sample. */
#pragma once

#include "profile/spaces.h"

#define DEEPEST_STACK 512

enum stack_end {
	STACK_UNCHECKED, /* no callers were asked for, or only frame pointers were followed */
	STACK_WHOLE,     /* it reaches its thread's first function */
	STACK_CUT,
};

struct trace {
	enum stack_end end;
	size_t depth;
	struct location locations[DEEPEST_STACK]; /* innermost first */
};
