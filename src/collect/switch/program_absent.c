/* In place of program.c, in a build without libbpf. */
#include "collect/switch/program.h"

struct program *program_load(struct switch_settings settings, unsigned cpus, struct error *error)
{
	(void)settings, (void)cpus;
	error_set(error,
		  "this ptop was built without BPF (install libbpf and clang, and build it again)");
	return NULL;
}

/* With no program, nothing calls these. */

void program_free(struct program *program)
{
	(void)program;
}

bool program_set_counter(struct program *program, unsigned cpu, unsigned counter, int fd,
			 bool updated_with_previous)
{
	(void)program, (void)cpu, (void)counter, (void)fd, (void)updated_with_previous;
	return false;
}

void program_drain(struct program *program, unsigned options, struct drained *drained)
{
	(void)program, (void)options;
	drained->incomplete = true;
}
