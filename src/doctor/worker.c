#include "doctor/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/collector.h"
#include "counter/known_work.h"
#include "util/clock.h"

/* So many that reading the clocks between rounds adds under 0.1% to the instructions. */
#define LOOPS_IN_A_ROUND 40000
/* A prime number, so that hops do not keep step with the kernel's rotation of groups. */
#define STAY_NS (37 * NS_PER_MS)
#define TIMEOUT_NS (10 * NS_PER_S)

pid_t fork_dependent(void)
{
	pid_t parent = getpid(), pid = fork();

	if (pid >= 0)
		setpgid(pid, 0);
	if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(EXIT_FAILURE);
	return pid;
}

void kill_dependent(pid_t pid)
{
	kill(-pid, SIGKILL);
	kill(pid, SIGKILL);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		;
}

/* A pid of 0 is the caller. */
static bool move_to(pid_t pid, int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	return !sched_setaffinity(pid, sizeof(only), &only);
}

/* The sanitizer's own memory would add faults. */
__attribute__((no_sanitize("address"))) static uint64_t take_faults(volatile char *pages)
{
	size_t page = (size_t)getpagesize();

	for (size_t i = 0; i < WORKER_FAULTS; i++)
		pages[i * page] = 1;
	madvise((void *)pages, WORKER_FAULTS * page, MADV_DONTNEED);
	return WORKER_FAULTS;
}

static struct work_done do_work(const struct work_order *order, char *pages)
{
	uint64_t started = clock_ns(CLOCK_THREAD_CPUTIME_ID), end = now_ns() + 2 * order->cpu_ns;
	struct work_done done = { .faults = order->faults ? take_faults(pages) : 0 };
	uint64_t stay_ns = MIN(STAY_NS, order->cpu_ns / (2 * order->cpu_count)), hop_at = stay_ns;
	size_t at = 0;

	do {
		if (order->cpu_count > 1 && done.cpu_ns >= hop_at) {
			at = (at + 1) % order->cpu_count;
			if (!move_to(0, order->cpus[at]))
				_exit(EXIT_FAILURE);
			hop_at = done.cpu_ns + stay_ns;
		}
		work_steady(LOOPS_IN_A_ROUND);
		done.loops[at] += LOOPS_IN_A_ROUND;
		done.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - started;
	} while (done.cpu_ns < (now_ns() < end ? order->cpu_ns : order->cpu_ns / 4));
	return done;
}

__attribute__((noreturn)) static void take_orders(int socket)
{
	size_t size = WORKER_FAULTS * (size_t)getpagesize();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct work_order order;

	if (pages == MAP_FAILED)
		_exit(EXIT_FAILURE);
	madvise(pages, size, MADV_NOHUGEPAGE);
	while (recv(socket, &order, sizeof(order), 0) == sizeof(order)) {
		struct work_done done = do_work(&order, pages);

		send(socket, &done, sizeof(done), MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

bool worker_start(struct worker *worker, struct error *error)
{
	struct work_order warm_up = { .cpu_count = 1, .faults = true };
	struct work_done done;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail(error, "cannot make a socket pair: %s", strerror(errno));
	worker->pid = fork_dependent();
	if (!worker->pid) {
		close(ends[0]);
		take_orders(ends[1]);
	}
	error_set(error, "cannot start a process: %s", strerror(errno));
	close(ends[1]);
	worker->socket = ends[0];
	/* The first run takes the faults that map the child's code and stack. */
	warm_up.cpus[0] = MAX(sched_getcpu(), 0);
	if (worker->pid > 0 && worker_run(worker, &warm_up, NULL, &done, error))
		return true;
	worker_stop(worker);
	return false;
}

void worker_stop(struct worker *worker)
{
	close(worker->socket);
	if (worker->pid > 0)
		kill_dependent(worker->pid);
}

bool worker_wait(struct worker *worker, int fd, uint64_t deadline)
{
	worker->interrupted = worker->interrupted || !worker->wait(fd, deadline);
	return !worker->interrupted && poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) > 0;
}

bool worker_run(struct worker *worker, const struct work_order *order, struct collector *collector,
		struct work_done *done, struct error *error)
{
	uint64_t deadline = now_ns() + TIMEOUT_NS;

	/* It is moved while it sleeps, so that nothing is counted on the CPU of the last order. */
	if (!move_to(worker->pid, order->cpus[0]))
		return fail(error, "cannot move the work to CPU %d: %s", order->cpus[0],
			    strerror(errno));
	send(worker->socket, order, sizeof(*order), MSG_NOSIGNAL);
	for (;;) {
		uint64_t due = collector ? collector_service(collector) : NEVER;

		if (worker_wait(worker, worker->socket, MIN(due, deadline)))
			break;
		if (worker->interrupted)
			return fail(error, "interrupted");
		if (now_ns() >= deadline)
			return fail(error, "the process that does the known work got no CPU time "
					   "(try again when the machine is less busy)");
	}
	return recv(worker->socket, done, sizeof(*done), 0) == sizeof(*done) ||
	       fail(error, "the process that does the known work has ended (try again)");
}
