#include "process/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/proc.h"
#include "process/privilege.h"

enum {
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128
};

/* What ptop itself was started with. It changes these, and a later command must not see that. */
static struct {
	bool noted;
	sigset_t ignored, blocked;
	struct rlimit descriptors;
} original;

static void note_original(void)
{
	struct sigaction action;

	if (original.noted)
		return;
	original.noted = true;
	sigemptyset(&original.ignored);
	for (int number = 1; number <= SIGSYS; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
			sigaddset(&original.ignored, number);
	sigprocmask(SIG_BLOCK, NULL, &original.blocked);
	getrlimit(RLIMIT_NOFILE, &original.descriptors);
}

static void restore_original(void)
{
	for (int number = 1; number <= SIGSYS; number++)
		signal(number, sigismember(&original.ignored, number) ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &original.blocked, NULL);
	setrlimit(RLIMIT_NOFILE, &original.descriptors);
}

static void keep_off_terminal(int output)
{
	int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

	/* It loses /dev/tty, but stays in the process group that Ctrl-C and Ctrl-Z reach. */
	if (terminal >= 0)
		ioctl(terminal, TIOCNOTTY);
	if (isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(output, fd);
}

__attribute__((noreturn)) static void wait_and_exec(char **command, int gate, int fate)
{
	char go;

	if (read(gate, &go, 1) == 1) {
		execvp(command[0], command);
		int error = errno;

		if (write(fate, &error, sizeof(error)) < 0)
			_exit(STATUS_NOT_EXECUTABLE);
	}
	_exit(STATUS_NOT_FOUND);
}

bool child_make(struct child *child, char **command, int output, struct error *error)
{
	int gate[2], fate[2];
	pid_t pid = -1;

	note_original();
	/* Orphans then come to ptop, and so stay recognisable as descendants. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (pipe2(gate, O_CLOEXEC) || pipe2(fate, O_CLOEXEC) || (pid = fork()) < 0)
		return fail(error, "cannot start %s: %s", command[0], strerror(errno));
	if (!pid) {
		close(gate[1]);
		if (output >= 0)
			keep_off_terminal(output);
		restore_original();
		privilege_restore_environment();
		wait_and_exec(command, gate[0], fate[1]);
	}
	close(gate[0]);
	close(fate[1]);
	*child = (struct child){ pid, command[0], gate[1], fate[0] };
	return true;
}

static void close_pipes(struct child *child)
{
	if (child->gate < 0)
		return;
	close(child->gate);
	close(child->fate);
	child->gate = child->fate = -1;
}

int child_release(struct child *child, struct error *error)
{
	int cause = 0;

	if (!child->pid)
		return 0;
	if (write(child->gate, "", 1) == 1)
		while (read(child->fate, &cause, sizeof(cause)) < 0 && errno == EINTR)
			;
	close_pipes(child);
	if (!cause)
		return 0;
	error_set(error, "cannot run \"%s\": %s", child->name, strerror(cause));
	return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

/* The pid of a child that has ended, or 0. */
static pid_t peek(idtype_t kind, pid_t pid)
{
	siginfo_t info = { 0 };

	waitid(kind, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT);
	return info.si_pid;
}

bool child_has_ended(const struct child *child)
{
	return child->pid && peek(P_PID, child->pid);
}

void child_reap_orphans(const struct child *child)
{
	for (pid_t pid; child->pid && (pid = peek(P_ALL, 0)) && pid != child->pid;)
		waitpid(pid, NULL, 0);
}

bool child_none_left(void)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
		;
	return pid < 0;
}

void child_signal(const struct child *child, int signal)
{
	if (child->pid)
		kill(child->pid, signal);
}

void child_signal_all(const struct child *child, int signal)
{
	proc_entries entries = { 0 };
	VEC(struct descendant {
		pid_t pid;
		uint64_t start_ns;
	}) descendants = { 0 };
	struct proc_stat stat;

	if (child->pid)
		proc_list(0, &entries);
	/* All are found before any is told, while their parents are still there. */
	vec_each(entry, &entries)
		if (proc_descends_from(entry->id, getpid()) && proc_read_stat(entry->id, 0, &stat))
			*vec_push(&descendants) = (struct descendant){ entry->id, stat.start_ns };
	vec_each(descendant, &descendants) {
		proc_signal(descendant->pid, descendant->start_ns, signal);
		proc_signal(descendant->pid, descendant->start_ns, SIGCONT);
	}
	vec_free(&descendants);
	vec_free(&entries);
}

int child_reap(struct child *child)
{
	int status = 0;

	close_pipes(child);
	while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
		;
	child->pid = 0;
	return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
