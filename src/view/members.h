/* The members of a row: the threads that ran on a CPU, or the processes that a sum holds. */
#pragma once

#include "model/frame.h"

/* Appends them. They last until the next frame. */
void members_list(const struct frame *frame, const struct row *parent, row_list *rows);

/* Whether a CPU's members hold just what they did there, rather than on all CPUs. */
static inline bool members_are_exact(const struct frame *frame, const struct row *cpu)
{
	return frame->on_cpu.known && frame->on_cpu.cpu == cpu->cpu;
}

/* Returns the frame's row for the process of a member, or NULL if that has ended. */
const struct row *members_process(const struct frame *frame, const struct row *member);
