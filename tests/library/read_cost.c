/* For scripts/benchmark-stat: prints the nanoseconds of ptop_read and of a bare read, in pairs. */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include <ptop/ptop.h>

#include "util/clock.h"

#define ROUNDS 201
#define READS 2000
#define MAX_EVENTS 64

int main(int argc, char **argv)
{
	struct ptop_count counts[MAX_EVENTS];
	uint64_t reply[3 + MAX_EVENTS];
	struct ptop_group *group;
	/* The group's leader takes the lowest free descriptor, so both ways read the same group. */
	int leader = dup(STDOUT_FILENO);

	close(leader);
	if (argc != 2)
		errx(2, "usage: read-cost EVENTS");
	int events = ptop_open(&group, argv[1], NULL);

	if (events < 0 || ptop_enable(group) < 0)
		errx(1, "%s", ptop_error());
	size_t size = (3 + (size_t)events) * sizeof(reply[0]);

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = now_ns();

		for (int i = 0; i < READS; i++)
			if (ptop_read(group, counts, MAX_EVENTS) != events)
				errx(1, "%s", ptop_error());
		uint64_t middle = now_ns();

		for (int i = 0; i < READS; i++)
			if (read(leader, reply, size) != (ssize_t)size)
				errx(1, "these events are not one group of the kernel's");
		printf("%f %f\n", (double)(middle - start) / READS,
		       (double)(now_ns() - middle) / READS);
	}
	ptop_close(group);
	return 0;
}
