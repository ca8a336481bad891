#include "process/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

#define STALL_SECONDS 1

static volatile sig_atomic_t ending, from_kill, resized, suspend, child, ending_seen;
static void (*rescue_terminal)(void), (*restore_terminal_modes)(void);
static volatile sig_atomic_t outputs[] = { STDOUT_FILENO, STDERR_FILENO, -1 };

static bool is_stalled_terminal(int fd)
{
	struct pollfd output = { fd, POLLOUT, 0 };

	return isatty(fd) && !poll(&output, 1, STALL_SECONDS * 1000);
}

/* The screen retries an interrupted write, so a stalled terminal is replaced by /dev/null. */
static void drop_stalled_output(int number)
{
	int saved_errno = errno;

	(void)number;
	for (size_t i = 0; i < ARRAY_LEN(outputs); i++) {
		int fd = outputs[i];

		if (!is_stalled_terminal(fd))
			continue;
		if (restore_terminal_modes)
			restore_terminal_modes();
		int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

		/* If /dev/null cannot be opened, closing the terminal also ends the write. */
		close(dup2(nowhere, fd) < 0 ? fd : nowhere);
	}
	alarm(STALL_SECONDS);
	errno = saved_errno;
}

/* From now on, a terminal that takes no output cannot keep ptop from ending. */
static void watch_for_stalls(void)
{
	struct sigaction action = { .sa_handler = drop_stalled_output, .sa_flags = SA_RESTART };
	struct sigaction before;

	sigaction(SIGALRM, &action, &before);
	if (before.sa_handler != drop_stalled_output)
		alarm(STALL_SECONDS);
}

static void note(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (number == SIGCHLD) {
		child = 1;
	} else if (number == SIGWINCH || number == SIGCONT) {
		resized = 1;
	} else if (number == SIGTSTP) {
		suspend = 1;
	} else {
		ending = ending_seen = number;
		from_kill = info->si_code != SI_KERNEL || number == SIGHUP;
		if (from_kill)
			watch_for_stalls();
	}
}

static void unblock(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
}

static void catch (int number, int flags)
{
	struct sigaction action = { .sa_sigaction = note, .sa_flags = SA_SIGINFO | flags };

	sigaction(number, &action, NULL);
	unblock(number);
}

void signals_catch(void)
{
	/* These lack SA_RESTART, so that they interrupt a write to a stalled reader. */
	catch (SIGINT, 0);
	catch (SIGTERM, 0);
	catch (SIGQUIT, 0);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		catch (SIGHUP, 0);
	catch (SIGCHLD, SA_RESTART | SA_NOCLDSTOP);
	unblock(SIGALRM);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void signals_note_output(int fd)
{
	outputs[ARRAY_LEN(outputs) - 1] = fd;
}

static void die(int number)
{
	watch_for_stalls();
	unblock(SIGALRM);
	rescue_terminal();
	signal(number, SIG_DFL);
	raise(number);
}

void signals_catch_for_screen(void (*rescue)(void), void (*restore_modes)(void))
{
	static const int fatal[] = { SIGSEGV, SIGBUS,  SIGABRT, SIGFPE,  SIGILL,
				     SIGSYS,  SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2 };
	struct sigaction action = { .sa_handler = die, .sa_flags = (int)SA_RESETHAND };

	rescue_terminal = rescue;
	restore_terminal_modes = restore_modes;
	for (size_t i = 0; i < ARRAY_LEN(fatal); i++)
		sigaction(fatal[i], &action, NULL);
	catch (SIGWINCH, SA_RESTART);
	catch (SIGCONT, SA_RESTART);
	catch (SIGTSTP, SA_RESTART);
}

struct signals signals_wait(struct pollfd *fds, size_t count, uint64_t deadline)
{
	sigset_t all, usual;

	/* Signals are blocked outside ppoll, so none arrives between the check and the sleep. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	bool pending = ending || resized || suspend || child;
	struct timespec timeout = ns_to_timespec(pending ? 0 : excess(deadline, now_ns()));

	for (size_t i = 0; i < count; i++)
		fds[i].revents = 0;
	ppoll(fds, count, deadline == NEVER && !pending ? NULL : &timeout, &usual);
	struct signals taken = { ending, from_kill, resized, suspend, child };

	ending = resized = suspend = child = 0;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return taken;
}

int signals_ending_seen(void)
{
	return ending_seen;
}

void signals_suspend(void)
{
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	catch (SIGTSTP, SA_RESTART);
}

int start_thread(pthread_t *joinable, void *(*run)(void *), void *argument)
{
	sigset_t all, usual;
	pthread_t detached;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	int cause = pthread_create(joinable ? joinable : &detached, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (!cause && !joinable)
		pthread_detach(detached);
	return cause;
}
