/* Samples its own two loops, and prints how many samples fell in each. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <ptop/ptop.h>

static void loop(uint64_t turns)
{
	volatile uint64_t sum = 0;

	for (uint64_t i = 0; i < turns; i++)
		sum = sum + i;
}

/* A program that samples another would call this whenever poll on ptop_sampler_fd returns. */
static void show_samples(struct ptop_sampler *sampler, const char *phase, const char *event)
{
	const struct ptop_sample *sample;
	uint64_t count = 0, latest = 0;

	for (; ptop_sampler_next(sampler, &sample) > 0; count++)
		latest = sample->address;
	printf("%s: %" PRIu64 " %s samples, the last at %#" PRIx64 "\n", phase, count, event,
	       latest);
}

int main(void)
{
	const char *event = "cycles";
	const struct ptop_sampler_totals *totals;
	struct ptop_sampler *sampler;

	if (ptop_sampler_open(&sampler, event, NULL) < 0) {
		warnx("%s", ptop_error());
		event = "task-clock";
		if (ptop_sampler_open(&sampler, event, NULL) < 0)
			errx(1, "%s", ptop_error());
	}
	loop(140000000);
	show_samples(sampler, "long loop", event);
	loop(60000000);
	show_samples(sampler, "short loop", event);

	if (ptop_sampler_totals(sampler, &totals) < 0)
		errx(1, "%s", ptop_error());
	printf("%" PRIu64 " lost, %" PRIu64 " throttles\n", totals->lost, totals->throttles);
	ptop_sampler_close(sampler);
	return 0;
}
