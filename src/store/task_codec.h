/* The table of tasks in a recording, as its differences from an earlier table. */
#pragma once

#include "model/frame.h"
#include "store/codec.h"

/* A table owns its command lines and cgroups. */
void task_list_copy(task_list *table, const struct frame *frame);
void task_list_clear(task_list *table);

/* Returns how many bytes of text later frames must repeat while they have the same base. */
size_t tasks_encode(bytes *out, unsigned tag, const struct frame *frame, const task_list *base);

/* Fills an empty table. */
bool tasks_decode(task_list *table, struct span message, const task_list *base,
		  struct decoding *decoding);
