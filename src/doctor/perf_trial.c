/* Runs a trial under `perf stat`. */
#include "doctor/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/text.h"

#define TIMEOUT_NS (3 * NS_PER_S)
#define STATUS_NOT_FOUND 127

enum {
	CSV_VALUE,
	CSV_UNIT,
	CSV_EVENT,
	CSV_RUNNING,
	CSV_PERCENT,
	CSV_FIELDS
};

struct perf {
	pid_t pid;
	int control; /* takes commands, and acknowledges them */
	int output;
};

__attribute__((noreturn)) static void exec_perf(const struct trial *trial, pid_t target,
						int control, int output)
{
	char events[128] = "", pid[16], descriptors[32];
	const char *path = getenv("PATH");
	/* A wrapper needs the path. With no HOME, the user's settings cannot change the output. */
	char *environment[] = { (char *)"LC_ALL=C",
				xasprintf("PATH=%s", path ? path : "/usr/bin:/bin"), NULL };
	const char *words[] = { "perf",      "stat", "-x;", "-D", "-1",   "--control",
				descriptors, "-p",   pid,   "-e", events, NULL };
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	/* There are no groups, which some versions of perf cannot open on a hybrid CPU. */
	for (enum quantity quantity = 0; quantity < QUANTITY_CPU_TIME; quantity++)
		if (trial->quantities & QUANTITY_BIT(quantity))
			text_append(events, sizeof(events), "%s%s:u", *events ? "," : "",
				    quantity_name(quantity));
	snprintf(pid, sizeof(pid), "%d", target);
	snprintf(descriptors, sizeof(descriptors), "fd:%d,%d", control, control);
	fcntl(control, F_SETFD, 0);
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	execvpe(words[0], (char **)words, environment);
	_exit(errno == ENOENT ? STATUS_NOT_FOUND : EXIT_FAILURE);
}

static bool start_perf(struct perf *perf, const struct trial *trial, pid_t target)
{
	int control[2] = { -1, -1 }, output[2] = { -1, -1 };

	perf->pid = -1;
	if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) &&
	    !pipe2(output, O_CLOEXEC))
		perf->pid = fork_dependent();
	if (!perf->pid)
		exec_perf(trial, target, control[1], output[1]);
	close(control[1]);
	close(output[1]);
	perf->control = control[0];
	perf->output = output[0];
	return perf->pid > 0;
}

/* Gives 0 at the end of the file, and -1 if nothing came in time. */
static ssize_t read_by(struct worker *worker, int fd, char *buffer, size_t size, uint64_t deadline)
{
	while (!worker_wait(worker, fd, deadline))
		if (worker->interrupted || now_ns() >= deadline)
			return -1;
	ssize_t length = read(fd, buffer, size);

	return length < 0 ? 0 : length;
}

static bool enable_counters(const struct perf *perf, struct worker *worker, struct error *error)
{
	static const char command[] = "enable\n";
	uint64_t deadline = now_ns() + TIMEOUT_NS;
	siginfo_t end = { 0 };
	char reply[16];

	send(perf->control, command, strlen(command), MSG_NOSIGNAL);
	ssize_t length = read_by(worker, perf->control, reply, sizeof(reply), deadline);

	if (length)
		return length > 0 || fail(error, "it did not start counting in time");
	while (!waitid(P_PID, (id_t)perf->pid, &end, WEXITED | WNOWAIT | WNOHANG) && !end.si_pid &&
	       !worker->interrupted && now_ns() < deadline)
		worker_wait(worker, -1, deadline);
	return fail(error, "%s",
		    end.si_status == STATUS_NOT_FOUND
			    ? "it is not installed"
			    : "it cannot run here, or is older than 5.10 (try `perf stat true`)");
}

/* On a hybrid CPU, perf writes cpu_core/cycles:u/, cpu_core/cycles/u or cpu_core/cycles/. */
static bool names_quantity(const char *event, enum quantity quantity)
{
	const char *slash = strchr(event, '/');
	const char *rest = text_after(slash ? slash + 1 : event, quantity_name(quantity));

	return rest && (!*rest || *rest == ':' || *rest == '/');
}

/* An event has a line for each core type, and the one that ran the longest is the work's. */
static bool parse_output(char *text, struct trial_result *result)
{
	double longest[QUANTITY_COUNT] = { 0 };
	bool any = false;

	while (text) {
		char *line = strsep(&text, "\n");
		const char *csv[CSV_FIELDS];
		double number, running, percent;

		for (int i = 0; i < CSV_FIELDS; i++)
			csv[i] = line ? strsep(&line, ";") : "";
		if (!text_to_double(csv[CSV_VALUE], &number) ||
		    !text_to_double(csv[CSV_RUNNING], &running) ||
		    !text_to_double(csv[CSV_PERCENT], &percent))
			continue;
		for (enum quantity quantity = 0; quantity < QUANTITY_CPU_TIME; quantity++) {
			if (!names_quantity(csv[CSV_EVENT], quantity) ||
			    running <= longest[quantity])
				continue;
			longest[quantity] = running;
			result->values[quantity][0] =
				(struct value){ number, percent / 100,
						percent < 100 ? PTOP_SCALED : PTOP_EXACT };
			any = true;
		}
	}
	return any;
}

static bool collect_counts(const struct perf *perf, struct worker *worker,
			   struct trial_result *result, struct error *error)
{
	uint64_t deadline = now_ns() + TIMEOUT_NS;
	char text[8192];
	size_t used = 0;
	ssize_t length;

	kill(-perf->pid, SIGINT);
	while ((length = read_by(worker, perf->output, text + used, sizeof(text) - 1 - used,
				 deadline)) > 0)
		used += (size_t)length;
	text[used] = '\0';
	return (!length && parse_output(text, result)) || fail(error, "it gave no counts");
}

bool perf_trial_run(const struct trial *trial, struct worker *worker, struct trial_result *result,
		    struct error *error)
{
	struct perf perf;

	for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
		result->values[quantity][0] = value_unknown(PTOP_NOT_COUNTED);
	bool counted =
		(start_perf(&perf, trial, worker->pid) || fail(error, "it cannot be started")) &&
		enable_counters(&perf, worker, error) &&
		worker_run(worker, &trial->order, NULL, &result->done, error) &&
		collect_counts(&perf, worker, result, error);

	if (perf.pid > 0)
		kill_dependent(perf.pid);
	close(perf.control);
	close(perf.output);
	return counted;
}
