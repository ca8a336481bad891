/* htop's keys for tagging tasks and acting on them, and for what ptop leaves to other tools. */
#pragma once

#include "tui/context.h"
#include "tui/widgets/table.h"

/* `targets` gets the tasks that a request or a dialog is for. `table` may be NULL. */
struct action task_key(struct tags *tags, task_refs *targets, const struct shared_state *shared,
		       struct table *table, int key);

/* Returns a page with the whole command line of a task's row. */
struct page task_command_page(const struct row *row);
