#include "process/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/proc.h"
#include "process/descriptors.h"
#include "process/launcher.h"
#include "process/privilege.h"
#include "process/signals.h"
#include "util/clock.h"

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127
#define GRACE_SECONDS 5 /* from SIGTERM to SIGKILL */
#define KIB UINT64_C(1024)
#define SETTLING_NS (50 * NS_PER_MS)

/* ptop changes these settings for itself, and restores them for each command that it starts. */
static struct {
	bool noted;
	sigset_t ignored, blocked;
	struct rlimit descriptors;
} original;

static void note_original(void)
{
	struct sigaction action;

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

	/* The command loses /dev/tty, but stays in the process group that gets Ctrl-C. */
	if (terminal >= 0)
		ioctl(terminal, TIOCNOTTY);
	if (isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(output, fd);
}

__attribute__((noreturn)) static void wait_and_exec(char **command, int gate, int errno_pipe)
{
	char go;

	if (write(errno_pipe, "", 1) == 1 && read(gate, &go, 1) == 1) {
		execvp(command[0], command);
		int error = errno;

		if (write(errno_pipe, &error, sizeof(error)) < 0)
			_exit(STATUS_NOT_EXECUTABLE);
	}
	_exit(STATUS_NOT_FOUND);
}

/* A child that was preempted on its way to the gate would add that wait to the command's. */
static void wait_until_asleep(pid_t pid)
{
	uint64_t deadline = now_ns() + SETTLING_NS;
	struct proc_stat stat;

	while (proc_read_stat(pid, pid, &stat) && stat.state == 'R' && now_ns() < deadline)
		sched_yield();
}

static int shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? STATUS_SIGNALLED + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}

/* Passes signals on to `successor`, and stops and exits when it does. All signals are blocked. */
__attribute__((noreturn)) static void wait_for_successor(pid_t successor, const sigset_t *all)
{
	siginfo_t info;
	int status;

	descriptors_close_from(STDIN_FILENO);
	for (;;) {
		int number = sigwaitinfo(all, &info);

		/* The terminal signals the whole process group, but a hang-up only its leader. */
		if (number > 0 && number != SIGCHLD &&
		    (info.si_code != SI_KERNEL || number == SIGHUP))
			kill(successor, number);
		if (waitpid(successor, &status, WNOHANG | WUNTRACED) <= 0)
			continue;
		if (!WIFSTOPPED(status))
			_exit(shell_status(status));
		raise(SIGSTOP);
	}
}

/*
 * After `sh -c 'backup & exec ptop -- command'`, backup is ptop's child. ptop could not tell its
 * orphans from the command's, so it continues in a new process, which has no children.
 */
static bool leave_inherited_children(void)
{
	siginfo_t info;
	sigset_t all;

	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		return true;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	signal(SIGCHLD, SIG_DFL);
	pid_t successor = fork();

	if (successor > 0)
		wait_for_successor(successor, &all);
	sigprocmask(SIG_SETMASK, &original.blocked, NULL);
	return !successor && !prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void read_first_thread(pid_t pid, struct child_account *totals)
{
	totals->has_run_delay =
		proc_matches_namespace() &&
		proc_read_schedstat(pid, pid, &totals->thread_cpu_ns, &totals->run_delay_ns) &&
		totals->thread_cpu_ns;
}

static void read_reaped(struct child_account *totals)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	totals->user_ns = timeval_to_ns(usage.ru_utime);
	totals->system_ns = timeval_to_ns(usage.ru_stime);
	totals->forced_switches = (uint64_t)usage.ru_nivcsw;
}

static bool become_parent(void)
{
	if (!original.noted) {
		note_original();
		if (!leave_inherited_children())
			return false;
	}
	/* The kernel then gives the command's orphans to ptop, so they remain its descendants. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return true;
}

bool child_use_launcher(int output, struct error *error)
{
	return (become_parent() && launcher_start(output)) ||
	       fail(error, "cannot start a process: %s", strerror(errno));
}

static struct launched spawn(char **command, int output, const int gate[2], int errno_pipe)
{
	if (launcher_is_running())
		return launcher_spawn(command, gate[0], errno_pipe);
	pid_t pid = fork();

	if (pid)
		return (struct launched){ pid, .largest_bytes = UINT64_MAX };
	close(gate[1]);
	if (output >= 0)
		keep_off_terminal(output);
	restore_original();
	privilege_restore_environment();
	wait_and_exec(command, gate[0], errno_pipe);
}

bool child_make(struct child *child, char **command, int output, struct error *error)
{
	int gate[2], errno_pipe[2];
	struct launched made;
	char ready;

	if (!become_parent() || pipe2(gate, O_CLOEXEC) || pipe2(errno_pipe, O_CLOEXEC) ||
	    (made = spawn(command, output, gate, errno_pipe[1])).pid < 0)
		return fail(error, "cannot start %s: %s", command[0], strerror(errno));
	close(gate[0]);
	close(errno_pipe[1]);
	/* The child's set-up must end before any counter opens, or it counts as the command's. */
	while (read(errno_pipe[0], &ready, 1) < 0 && errno == EINTR)
		;
	*child = (struct child){ .pid = made.pid,
				 .name = command[0],
				 .gate = gate[1],
				 .errno_pipe = errno_pipe[0],
				 .at_exec.max_rss_bytes = made.largest_bytes };
	if (launcher_is_running())
		wait_until_asleep(made.pid);
	read_first_thread(made.pid, &child->at_exec);
	read_reaped(&child->at_exec);
	return true;
}

static void close_pipes(struct child *child)
{
	if (child->gate < 0)
		return;
	close(child->gate);
	close(child->errno_pipe);
	child->gate = child->errno_pipe = -1;
}

int child_release(struct child *child, struct error *error)
{
	int cause = 0;

	if (!child->pid)
		return 0;
	if (write(child->gate, "", 1) == 1)
		while (read(child->errno_pipe, &cause, sizeof(cause)) < 0 && errno == EINTR)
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

	if (!child->name)
		return;
	if (proc_matches_namespace())
		proc_list(0, &entries);
	/* All are listed first, because a parent that exits would break the chain to ptop. */
	vec_each(entry, &entries)
		if (entry->id != child->pid && proc_descends_from(entry->id, getpid()) &&
		    proc_read_stat(entry->id, 0, &stat))
			*vec_push(&descendants) = (struct descendant){ entry->id, stat.start_ns };
	child_signal(child, signal);
	child_signal(child, SIGCONT);
	vec_each(descendant, &descendants) {
		proc_signal(descendant->pid, descendant->start_ns, signal);
		proc_signal(descendant->pid, descendant->start_ns, SIGCONT);
	}
	vec_free(&descendants);
	vec_free(&entries);
}

int child_reap(struct child *child)
{
	struct rusage usage = { 0 };
	siginfo_t info;
	int status = 0;

	close_pipes(child);
	while (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT) && errno == EINTR)
		;
	read_first_thread(child->pid, &child->at_end);
	wait4(child->pid, &status, 0, &usage);
	child->at_end.max_rss_bytes = (uint64_t)usage.ru_maxrss * KIB;
	child->pid = 0;
	return shell_status(status);
}

struct child_account child_account(const struct child *child)
{
	const struct child_account *start = &child->at_exec;
	struct child_account account = child->at_end;

	account.left_running = !child_none_left();
	read_reaped(&account);
	account.user_ns -= start->user_ns;
	account.system_ns -= start->system_ns;
	account.forced_switches -= start->forced_switches;
	/* The set-up before the exec is ptop's work, and nearly all of it is the kernel's. */
	uint64_t of_system_ns = MIN(start->thread_cpu_ns, account.system_ns);

	account.system_ns -= of_system_ns;
	account.user_ns = excess(account.user_ns, start->thread_cpu_ns - of_system_ns);
	account.thread_cpu_ns = excess(account.thread_cpu_ns, start->thread_cpu_ns);
	account.run_delay_ns = excess(account.run_delay_ns, start->run_delay_ns);
	if (account.max_rss_bytes <= start->max_rss_bytes)
		account.max_rss_bytes = 0;
	return account;
}

/* Reaps the command and its descendants as they exit. Returns false if time runs out first. */
static bool reap_all_within(unsigned seconds, struct child *child, struct capture *capture,
			    struct child_stop *stop)
{
	uint64_t deadline = now_ns() + seconds * NS_PER_S;

	for (;;) {
		int status;
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid < 0)
			return true;
		if (pid && pid == child->pid) {
			stop->status = shell_status(status);
			child->pid = 0;
		}
		if (now_ns() >= deadline && !pid)
			return false;
		if (pid)
			continue;
		if (capture)
			capture_replay(capture);
		struct pollfd output = { .fd = capture ? capture->from : -1, .events = POLLIN };
		struct signals signals = signals_wait(&output, 1, deadline);

		if (signals.ending)
			stop->signal = signals.ending;
		if (signals.suspend)
			signals_suspend();
	}
}

struct child_stop child_stop(struct child *child, struct capture *capture)
{
	struct child_stop stop = { .status = EXIT_FAILURE };
	pid_t pid = child->pid;

	close_pipes(child);
	child_signal_all(child, SIGTERM);
	if (reap_all_within(1, child, capture, &stop))
		return stop;
	fprintf(stderr, "ptop: waiting for the command (pid %d) and its descendants to end\n", pid);
	if (reap_all_within(GRACE_SECONDS - 1, child, capture, &stop))
		return stop;
	fprintf(stderr, "ptop: still running %d seconds after SIGTERM; sending SIGKILL\n",
		GRACE_SECONDS);
	/* A process that is forked during one round is caught by the next. */
	for (int round = 0; round < 3; round++) {
		child_signal_all(child, SIGKILL);
		if (reap_all_within(1, child, capture, &stop))
			return stop;
	}
	fputs("ptop: leaving a process that is another user's, or is blocked in the kernel\n",
	      stderr);
	return stop;
}

struct child_stop child_run(char **command, struct error *error)
{
	struct child_stop end = { .status = EXIT_FAILURE, .never_ran = true };
	struct child child;

	if (!child_make(&child, command, -1, error))
		return end;
	/* What it leaves running, such as a server, must not pass for a part of the next command.
	 */
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	signals_catch();
	end.status = child_release(&child, error);
	if (end.status) {
		child_reap(&child);
		return end;
	}
	end.never_ran = false;
	while (!end.signal && !child_has_ended(&child))
		end.signal = signals_wait(NULL, 0, NEVER).ending;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	end.status = end.signal ? child_stop(&child, NULL).status : child_reap(&child);
	if (end.status)
		error_set(error, "\"%s\" failed with status %d", command[0], end.status);
	return end;
}
