#include "process/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/descriptors.h"
#include "process/privilege.h"
#include "util/clock.h"
#include "util/vec.h"

#define REPORT_FD 3
#define REMEMBERED_SUPERVISORS 64

struct ending {
	int cause;  /* the errno if it could not start */
	int status; /* as waitpid gives it */
	bool late;
};

/* An engine may ask about a supervisor after it has ended, when its pid may be another's. */
static struct {
	pid_t pid;
	uint64_t started_by; /* since boot */
} supervisors[REMEMBERED_SUPERVISORS];
static size_t supervisor_count;

/* From here to is_replaced, the code runs after a fork among threads, and must not allocate. */
static _Noreturn void report_ending(struct ending ending)
{
	bool reported = write(REPORT_FD, &ending, sizeof(ending)) == sizeof(ending);

	if (ending.late)
		kill(0, SIGKILL);
	_exit(reported ? EXIT_SUCCESS : EXIT_FAILURE);
}

static _Noreturn void execute(char **words, char **environment)
{
	struct rlimit limit;
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* ptop raises this limit for its counters, and programs that use select() fail above it. */
	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = MIN(limit.rlim_cur, FD_SETSIZE);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	execve(words[0], words, environment);
	report_ending((struct ending){ .cause = errno });
}

/* What the program leaves running in the background has the same deadline. */
static struct ending wait_for_all(pid_t program, uint64_t deadline)
{
	struct ending ending = { .late = false };
	sigset_t children;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	for (pid_t pid = 0; pid >= 0 && !ending.late;) {
		struct timespec left = ns_to_timespec(excess(deadline, now_ns()));
		int status;

		pid = waitpid(-1, &status, WNOHANG);
		if (pid == program)
			ending.status = status;
		else if (!pid)
			sigtimedwait(&children, NULL, &left);
		ending.late = !pid && !left.tv_sec && !left.tv_nsec;
	}
	return ending;
}

static _Noreturn void supervise(int report, char **words, char **environment, uint64_t deadline)
{
	if (report != REPORT_FD && dup3(report, REPORT_FD, O_CLOEXEC) < 0)
		_exit(EXIT_FAILURE);
	descriptors_close_from(REPORT_FD + 1);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		close(fd);
		if (open("/dev/null", O_RDWR) != fd)
			report_ending((struct ending){ .cause = errno });
	}
	if (setsid() < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) || !privilege_drop_for_program())
		report_ending((struct ending){ .cause = errno });
	prctl(PR_SET_NAME, "ptop-alert");
	pid_t program = fork();

	if (!program)
		execute(words, environment);
	report_ending(program < 0 ? (struct ending){ .cause = errno }
				  : wait_for_all(program, deadline));
}

static bool is_replaced(const char *entry, char **variables)
{
	for (; *variables; variables++)
		if (!strncmp(entry, *variables, strcspn(*variables, "=") + 1))
			return true;
	return false;
}

/* Signals are blocked first, so that none of ptop's handlers ever runs in the child. */
static pid_t fork_supervisor(int report, char **words, char **variables, uint64_t timeout_ns)
{
	VEC(char *) environment = { 0 };
	sigset_t all, before;

	for (char **entry = privilege_whole_environment(); entry && *entry; entry++)
		if (!is_replaced(*entry, variables))
			*vec_push(&environment) = *entry;
	for (char **entry = variables; *entry; entry++)
		*vec_push(&environment) = *entry;
	vec_push(&environment);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork();
	int cause = errno;

	if (!pid)
		supervise(report, words, environment.items, now_ns() + timeout_ns);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	vec_free(&environment);
	errno = cause;
	return pid;
}

bool program_start(struct program *program, char **words, char **variables, uint64_t timeout_ns,
		   struct error *error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return fail(error, "could not start: %s", strerror(errno));
	*program =
		(struct program){ fork_supervisor(ends[1], words, variables, timeout_ns), ends[0] };
	if (program->supervisor < 0) {
		error_set(error, "could not start: %s", strerror(errno));
		close(ends[0]);
	}
	close(ends[1]);
	size_t place = supervisor_count++ % REMEMBERED_SUPERVISORS;

	supervisors[place].pid = program->supervisor;
	supervisors[place].started_by = clock_ns(CLOCK_BOOTTIME);
	return program->supervisor > 0;
}

bool program_is_supervisor(pid_t pid, uint64_t start_ns)
{
	for (size_t i = 0; i < MIN(supervisor_count, REMEMBERED_SUPERVISORS); i++)
		if (supervisors[i].pid == pid && start_ns <= supervisors[i].started_by)
			return true;
	return false;
}

bool program_has_ended(struct program *program, struct error *failure)
{
	struct ending ending;

	/* If a command is being watched, the supervisor may have been reaped with its orphans. */
	if (!waitpid(program->supervisor, NULL, WNOHANG))
		return false;
	*failure->text = '\0';
	if (read(program->report, &ending, sizeof(ending)) != sizeof(ending))
		error_set(failure, "lost the process that kept its deadline");
	else if (ending.cause)
		error_set(failure, "could not start: %s%s", strerror(ending.cause),
			  ending.cause == ENOEXEC
				  ? " (a script needs a first line such as #!/bin/sh)"
				  : "");
	else if (ending.late)
		error_set(failure, "was killed at its deadline (`timeout` gives it longer)");
	else if (WIFSIGNALED(ending.status))
		error_set(failure, "was ended by signal %d", WTERMSIG(ending.status));
	else if (WEXITSTATUS(ending.status))
		error_set(failure, "exited with status %d", WEXITSTATUS(ending.status));
	program_leave(program);
	return true;
}

void program_leave(struct program *program)
{
	close(program->report);
}
