/* Counts the instructions of a block of code; without a PMU, its time on a CPU. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <ptop/ptop.h>

int main(void)
{
	const char *event = "instructions";
	struct ptop_group *group;
	struct ptop_count count;
	volatile uint64_t sum = 0;

	if (ptop_open(&group, event, NULL) < 0) {
		warnx("%s", ptop_error());
		event = "task-clock";
		if (ptop_open(&group, event, NULL) < 0)
			errx(1, "%s", ptop_error());
	}
	ptop_enable(group);
	for (uint64_t i = 0; i < 1000000; i++)
		sum = sum + i;
	if (ptop_read(group, &count, 1) < 0)
		errx(1, "%s", ptop_error());

	if (count.status <= PTOP_PARTIAL)
		printf("%" PRIu64 " %s\n", count.value, event);
	else
		printf("%s never got a counter\n", event);
	ptop_close(group);
	return 0;
}
