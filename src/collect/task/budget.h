/* Gives the descriptors to the busiest threads. */
#pragma once

#include "collect/task/process.h"

struct budget {
	size_t limit;
	size_t counted, waiting; /* threads with and without groups, after budget_distribute */
};

/* Attaches the threads that want it, taking descriptors from much quieter ones if need be. */
void budget_distribute(struct budget *budget, struct process *processes, struct tracking *tracking);

/* Attaches one thread if there is room. False if there is none. */
bool budget_attach(struct budget *budget, struct process *process, struct thread *thread,
		   struct tracking *tracking, bool at_exec);
