/* Counts a group over two phases of a program. Events that this machine lacks are marked. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <ptop/ptop.h>

#define EVENTS 3
#define SIZE (16 << 20)

static void count_writes(struct ptop_group *group, volatile char *memory, const char *phase)
{
	static const char *const names[EVENTS] = { "cycles", "instructions", "page-faults" };
	struct ptop_count counts[EVENTS];

	ptop_reset(group);
	for (size_t i = 0; i < SIZE; i += 64)
		memory[i] = 1;
	if (ptop_read(group, counts, EVENTS) < 0)
		errx(1, "%s", ptop_error());

	for (int i = 0; i < EVENTS; i++) {
		if (counts[i].status > PTOP_PARTIAL)
			printf("%s: no count of %s\n", phase, names[i]);
		else
			printf("%s: %s%" PRIu64 " %s\n", phase,
			       counts[i].status > PTOP_EXACT ? "about " : "", counts[i].value,
			       names[i]);
	}
}

int main(void)
{
	struct ptop_group *group;
	char *memory = (char *)malloc(SIZE);

	if (!memory)
		err(1, "malloc");
	if (ptop_open(&group, "cycles,instructions,page-faults", NULL) < 0)
		errx(1, "%s", ptop_error());
	ptop_enable(group);
	count_writes(group, memory, "cold");
	count_writes(group, memory, "warm");
	ptop_close(group);
	free(memory);
	return 0;
}
