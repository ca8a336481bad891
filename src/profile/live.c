#include "profile/live.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "process/privilege.h"
#include "process/signals.h"
#include "profile/off_cpu.h"
#include "profile/summary.h"
#include "profile/target.h"

#define SLICES 10
#define SLICE_LENGTH NS_PER_S
#define SHORTEST_REFRESH (250 * NS_PER_MS)
#define HEAD_START (30 * NS_PER_MS)
#define RING_WITHOUT_CALLERS (256 << 10)

struct live_profile {
	struct sample_source_request request;
	int update_fd, stop_fd;
	atomic_int users;
	pthread_mutex_t lock; /* for the rest */
	uint64_t due, refresh_ns;
	struct profile *newest;
	struct error error;
};

/* The samples of the last seconds, in slices of which the oldest is dropped. */
struct window {
	struct sample_source *source;
	struct spaces spaces;
	struct stack_histogram histograms[SLICES + 1]; /* the last is for waits that go on */
	bool off_cpu;
	struct waiters waiters;
	uint64_t drained_at;
	struct family_watch family;
	uint64_t started_at;
	struct {
		uint64_t time;
		struct sample_source_facts facts;
	} starts[SLICES];
	size_t current;
	uint64_t changed_at; /* when a process last forked or mapped code */
	struct profile *summary;
};

static void release(struct live_profile *live)
{
	if (--live->users)
		return;
	close(live->update_fd);
	close(live->stop_fd);
	pthread_mutex_destroy(&live->lock);
	profile_free(live->newest);
	free(live);
}

static void publish(struct live_profile *live, struct profile *profile, bool urgent,
		    const struct error *error)
{
	pthread_mutex_lock(&live->lock);
	struct profile *unread = live->newest;

	live->newest = profile;
	if (error)
		live->error = *error;
	if (urgent)
		eventfd_write(live->update_fd, 1);
	pthread_mutex_unlock(&live->lock);
	profile_free(unread);
}

/* Returns a time just before the screen's next refresh, skipping those that are too soon. */
static uint64_t next_due(struct live_profile *live)
{
	uint64_t earliest = now_ns() + SHORTEST_REFRESH;

	pthread_mutex_lock(&live->lock);
	uint64_t due = excess(live->due, HEAD_START), step = MAX(live->refresh_ns, 1);

	pthread_mutex_unlock(&live->lock);
	return due + (excess(earliest, due) + step - 1) / step * step;
}

static void take_record(const struct ring_record *record, void *context)
{
	struct window *window = context;
	struct stack_histogram *histogram = &window->histograms[window->current];

	if (record->kind != RECORD_SAMPLE && record->kind != RECORD_SWITCH)
		window->changed_at = now_ns();
	if (window->off_cpu)
		waiters_add(&window->waiters, histogram, &window->spaces, record);
	else
		stack_histogram_add(histogram, &window->spaces, record);
}

/* Gives the current slice its part of the waits that go on. */
static struct sample_source_facts settle(struct window *window)
{
	struct sample_source_facts facts = sample_source_facts(window->source);

	waiters_add_time(&window->waiters, &window->histograms[window->current],
			 window->drained_at);
	return facts;
}

static void summarize_window(void *context)
{
	struct window *window = context;
	size_t oldest = (window->current + 1) % SLICES;
	const struct sample_source_facts *start = &window->starts[oldest].facts;
	const struct ptop_sampler_totals *before = &start->totals;
	struct sample_source_facts facts = settle(window);

	stack_histogram_clear(&window->histograms[SLICES]);
	waiters_add_unfinished(&window->waiters, &window->histograms[SLICES]);
	facts.foreign_samples = excess(facts.foreign_samples, start->foreign_samples);
	facts.totals.lost = excess(facts.totals.lost, before->lost);
	facts.totals.throttles = excess(facts.totals.throttles, before->throttles);
	facts.totals.enabled_ns = excess(facts.totals.enabled_ns, before->enabled_ns);
	facts.totals.running_ns = excess(facts.totals.running_ns, before->running_ns);
	facts.sampled_events = excess(facts.sampled_events, start->sampled_events);
	facts.unsampled_events = excess(facts.unsampled_events, start->unsampled_events);
	window->summary = summarize(&window->spaces.objects, window->histograms, SLICES + 1, &facts,
				    now_ns() - window->starts[oldest].time);
	uint64_t elapsed = MAX(now_ns() - window->started_at, 1);

	window->summary->descendants_cpus =
		(double)family_watch_read(&window->family, elapsed) / (double)elapsed;
}

/*
 * This thread keeps CAP_PERFMON, since it may yet have to sample whole CPUs. So another one makes
 * the summary, and the threads that it starts to read symbols inherit its lack of capabilities.
 */
static bool publish_window(struct live_profile *live, struct window *window, bool urgent,
			   const struct error *end)
{
	struct error error;
	bool made = privilege_call_parser(summarize_window, window, &error);

	publish(live, made ? window->summary : NULL, urgent || !made, made ? end : &error);
	return made;
}

static void start_slice(struct window *window)
{
	struct sample_source_facts facts = settle(window);

	window->current = (window->current + 1) % SLICES;
	stack_histogram_clear(&window->histograms[window->current]);
	window->starts[window->current].time = now_ns();
	window->starts[window->current].facts = facts;
}

/*
 * A wake-up costs more than the samples do. So the thread sleeps until a ring fills, unless symbols
 * are loading or the mappings have just changed.
 */
static bool wait_for_work(struct live_profile *live, const struct window *window, uint64_t due)
{
	struct pollfd fds[] = { { live->stop_fd, POLLIN, 0 },
				{ sampler_fd(sample_source_sampler(window->source)), POLLIN, 0 } };
	bool busy = window->spaces.objects.loading || now_ns() < window->changed_at + SLICE_LENGTH;
	struct timespec timeout = ns_to_timespec(
		MIN(excess(due, now_ns()), busy ? SAMPLE_SOURCE_DRAIN_PERIOD : SLICE_LENGTH));

	ppoll(fds, ARRAY_LEN(fds), &timeout, NULL);
	return !fds[0].revents;
}

static void sample(struct live_profile *live, struct window *window)
{
	uint64_t first_due = now_ns() + SHORTEST_REFRESH, due = first_due;
	struct error ended;

	do {
		window->drained_at = now_ns();
		sample_source_drain(window->source, take_record, window);
		bool is_due = now_ns() >= due;
		bool has_names = objects_collect(&window->spaces.objects);

		if (is_due && sample_source_is_over(window->source)) {
			error_set(&ended, "It has ended; these are its last samples.");
			publish_window(live, window, true, &ended);
			return;
		}
		if ((is_due || has_names) &&
		    !publish_window(live, window, has_names || due == first_due, NULL))
			return;
		due = is_due ? next_due(live) : MIN(due, next_due(live));
		if (now_ns() + HEAD_START >= window->starts[window->current].time + SLICE_LENGTH)
			start_slice(window);
	} while (wait_for_work(live, window, due));
}

static void *run(void *argument)
{
	struct live_profile *live = argument;
	struct error error;
	struct window window = { sample_source_open(&live->request, &error) };

	window.off_cpu = live->request.off_cpu;
	family_watch_start(&window.family, &live->request);
	window.started_at = now_ns();
	for (size_t i = 0; i < SLICES; i++) {
		window.histograms[i] = (struct stack_histogram){ DEEPEST_STACK, .by_process = true,
								 .of_waits = window.off_cpu };
		window.starts[i].time = now_ns();
	}
	spaces_init(&window.spaces, true);
	window.spaces.objects.lines = LINES_WANTED;
	if (window.source)
		sample(live, &window);
	else
		publish(live, NULL, true, &error);
	sample_source_close(window.source);
	for (size_t i = 0; i < ARRAY_LEN(window.histograms); i++)
		stack_histogram_clear(&window.histograms[i]);
	waiters_done(&window.waiters);
	vec_free(&window.family.relatives);
	spaces_done(&window.spaces);
	release(live);
	alloc_trim(); /* the symbols were megabytes, and the monitor goes on */
	return NULL;
}

struct live_profile *live_profile_start(const struct sample_source_request *request,
					struct error *error)
{
	struct live_profile *live = xcalloc(1, sizeof(*live));

	live->request = *request;
	if (!request->sampling.callers)
		live->request.sampling.ring_bytes = RING_WITHOUT_CALLERS;
	live->update_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	live->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	live->users = 2;
	pthread_mutex_init(&live->lock, NULL);
	if (live->update_fd >= 0 && live->stop_fd >= 0 && !start_thread(NULL, run, live))
		return live;
	error_set(error, "cannot start sampling: too many files or threads (see `ulimit -a`)");
	live->users = 1;
	release(live);
	return NULL;
}

void live_profile_stop(struct live_profile *live)
{
	if (!live)
		return;
	eventfd_write(live->stop_fd, 1);
	release(live);
}

int live_profile_fd(const struct live_profile *live)
{
	return live->update_fd;
}

void live_profile_set_refresh(struct live_profile *live, uint64_t due, uint64_t refresh_ns)
{
	pthread_mutex_lock(&live->lock);
	live->due = due;
	live->refresh_ns = refresh_ns;
	pthread_mutex_unlock(&live->lock);
}

struct profile *live_profile_take(struct live_profile *live, struct error *error)
{
	eventfd_t count;

	pthread_mutex_lock(&live->lock);
	struct profile *profile = live->newest;

	eventfd_read(live->update_fd, &count);
	live->newest = NULL;
	*error = live->error;
	pthread_mutex_unlock(&live->lock);
	return profile;
}
