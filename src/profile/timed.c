#include "profile/timed.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "process/privilege.h"
#include "process/signals.h"
#include "profile/off_cpu.h"
#include "profile/stored.h"
#include "profile/summary.h"

struct timed_profile {
	struct sample_source_request request;
	uint64_t duration_ns;
	int stop_fd, ready_fd;
	atomic_int users;
	atomic_bool ready; /* This hands the result from the thread to the caller. */
	atomic_bool unwanted;
	struct timed_result result;
};

struct sampling {
	struct timed_profile *timed;
	struct spaces spaces;
	struct stack_histogram histogram;
	struct waiters waiters;
	struct sample_source_facts facts;
	uint64_t elapsed_ns;
};

static void release(struct timed_profile *timed)
{
	if (--timed->users)
		return;
	close(timed->stop_fd);
	close(timed->ready_fd);
	profile_free(timed->result.profile);
	vec_free(&timed->result.stored);
	free(timed);
}

static void take_record(const struct ring_record *record, void *context)
{
	struct sampling *sampling = context;

	if (sampling->timed->request.off_cpu)
		waiters_add(&sampling->waiters, &sampling->histogram, &sampling->spaces, record);
	else
		stack_histogram_add(&sampling->histogram, &sampling->spaces, record);
}

static void sample(struct sampling *sampling, struct sample_source *source)
{
	struct pollfd fds[] = { { sampling->timed->stop_fd, POLLIN, 0 },
				{ sampler_fd(sample_source_sampler(source)), POLLIN, 0 } };
	uint64_t began = now_ns(), now = began, end = began + sampling->timed->duration_ns;

	sample_source_drain(source, take_record, sampling);
	for (bool over = false; !over && now < end;) {
		uint64_t due = MIN(end, sample_source_next_drain(source));
		struct timespec timeout = ns_to_timespec(excess(due, now_ns()));

		ppoll(fds, ARRAY_LEN(fds), &timeout, NULL);
		over = fds[0].revents || sample_source_is_over(source);
		now = now_ns();
		sample_source_drain(source, take_record, sampling);
	}
	waiters_add_time(&sampling->waiters, &sampling->histogram, now);
	waiters_add_unfinished(&sampling->waiters, &sampling->histogram);
	sampling->elapsed_ns = now - began;
	sampling->facts = sample_source_facts(source);
}

static void make_result(void *context)
{
	struct sampling *sampling = context;
	struct timed_result *result = &sampling->timed->result;

	result->profile = summarize(&sampling->spaces.objects, &sampling->histogram, 1,
				    &sampling->facts, sampling->elapsed_ns);
	profile_store(&result->stored, result->profile);
}

static void *run(void *argument)
{
	struct timed_profile *timed = argument;
	struct sampling sampling = { .timed = timed,
				     .histogram = { DEEPEST_STACK, .by_process = true,
						    .of_waits = timed->request.off_cpu } };
	struct sample_source *source = sample_source_open(&timed->request, &timed->result.error);

	spaces_init(&sampling.spaces, false);
	sampling.spaces.objects.lines = LINES_WANTED;
	if (source) {
		sample(&sampling, source);
		sample_source_close(source);
		if (!timed->unwanted)
			privilege_call_parser(make_result, &sampling, &timed->result.error);
	}
	stack_histogram_clear(&sampling.histogram);
	waiters_done(&sampling.waiters);
	spaces_done(&sampling.spaces);
	timed->ready = true;
	eventfd_write(timed->ready_fd, 1);
	release(timed);
	alloc_trim(); /* the symbols were megabytes, and the monitor goes on */
	return NULL;
}

struct timed_profile *timed_profile_start(const struct sample_source_request *request,
					  uint64_t duration_ns, struct error *error)
{
	struct timed_profile *timed = xcalloc(1, sizeof(*timed));

	timed->request = *request;
	timed->duration_ns = duration_ns;
	timed->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	timed->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	timed->users = 2;
	if (timed->stop_fd >= 0 && timed->ready_fd >= 0 && !start_thread(NULL, run, timed))
		return timed;
	error_set(error, "cannot start sampling: too many files or threads (see `ulimit -a`)");
	timed->users = 1;
	release(timed);
	return NULL;
}

void timed_profile_hurry(struct timed_profile *timed)
{
	eventfd_write(timed->stop_fd, 1);
}

bool timed_profile_take(struct timed_profile *timed, uint64_t deadline, struct timed_result *result)
{
	while (!timed->ready && now_ns() < deadline) {
		struct timespec timeout = ns_to_timespec(excess(deadline, now_ns()));

		ppoll(&(struct pollfd){ timed->ready_fd, POLLIN, 0 }, 1, &timeout, NULL);
	}
	if (!timed->ready)
		return false;
	*result = timed->result;
	timed->result = (struct timed_result){ .profile = NULL };
	return true;
}

void timed_profile_free(struct timed_profile *timed)
{
	timed->unwanted = true;
	timed_profile_hurry(timed);
	release(timed);
}
