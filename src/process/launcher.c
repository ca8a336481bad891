#include "process/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/privilege.h"
#include "util/text.h"

#define KIB UINT64_C(1024)
#define STACK_SIZE (256 * 1024) /* execvp copies the arguments of a script to the stack */
#define KERNEL_SIGSET_SIZE ((long)(_NSIG / 8))

/* What may be mapped after the launcher has told its size. The kernel counts pages in batches. */
#define GROWTH_IN_EXECVE (128 * KIB)
#define GROWTH_IN_EXECVP (1024 * KIB)

/*
 * Marks what runs in the launcher's memory. Each function of libc that it called would map more of
 * libc, so it calls only syscall() and clone(). Its stacks are used again with no return.
 */
#define IN_LAUNCHER __attribute__((no_sanitize("address", "thread", "undefined")))

struct request {
	char **command;
	char path[PATH_MAX]; /* empty if execvp must find it */
};

struct reply {
	long pid; /* or a negative errno */
	struct rusage usage;
};

struct descriptors {
	int gate, errno_pipe;
};

struct message {
	struct msghdr header;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct descriptors))];
};

struct launch {
	struct request request;
	struct descriptors descriptors;
	struct reply reply;
	sigset_t usual;
	_Alignas(16) char go_between_stack[16 * 1024];
	_Alignas(16) char command_stack[STACK_SIZE];
};

static pid_t launcher;
static int channel = -1;

/* A function whose address is taken is bound at the start, so no library's symbols are read. */
static int (*const volatile bound_clone)(int (*)(void *), void *, int, void *, ...) = clone;

IN_LAUNCHER static void message_init(struct message *message, struct request *request)
{
	message->data = (struct iovec){ request, sizeof(*request) };
	message->header = (struct msghdr){ .msg_iov = &message->data,
					   .msg_iovlen = 1,
					   .msg_control = message->control,
					   .msg_controllen = sizeof(message->control) };
}

IN_LAUNCHER static int become_command(void *argument)
{
	const struct launch *launch = argument;
	const struct request *request = &launch->request;
	long errno_pipe = launch->descriptors.errno_pipe;
	char go;

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &launch->usual, NULL, KERNEL_SIGSET_SIZE);
	if (syscall(SYS_write, errno_pipe, "", 1L) != 1 ||
	    syscall(SYS_read, launch->descriptors.gate, &go, 1L) != 1)
		return EXIT_FAILURE;
	if (*request->path)
		syscall(SYS_execve, request->path, request->command, environ);
	/* This also runs a script that has no #! line, and gives the usual errno. */
	execvp(request->command[0], request->command);
	syscall(SYS_write, errno_pipe, &errno, sizeof(errno));
	return EXIT_FAILURE;
}

/* It ends at once, and the kernel gives its orphan to ptop. */
IN_LAUNCHER static int go_between(void *argument)
{
	struct launch *launch = argument;
	int pid = bound_clone(become_command, launch->command_stack + sizeof(launch->command_stack),
			      CLONE_VM | SIGCHLD, launch);

	launch->reply.pid = pid < 0 ? -errno : pid;
	return EXIT_SUCCESS;
}

IN_LAUNCHER static void serve(int socket, struct launch *launch)
{
	struct message message;

	for (;;) {
		message_init(&message, &launch->request);
		if (syscall(SYS_recvmsg, socket, &message.header, MSG_CMSG_CLOEXEC) <= 0 ||
		    message.header.msg_flags & MSG_CTRUNC)
			return;
		__builtin_memcpy(&launch->descriptors, CMSG_DATA((struct cmsghdr *)message.control),
				 sizeof(launch->descriptors));
		launch->reply.pid = -EINTR;
		int pid = bound_clone(go_between,
				      launch->go_between_stack + sizeof(launch->go_between_stack),
				      CLONE_VM, launch);

		if (pid < 0)
			launch->reply.pid = -errno;
		else
			syscall(SYS_wait4, pid, NULL, __WALL, NULL);
		syscall(SYS_close, launch->descriptors.gate);
		syscall(SYS_close, launch->descriptors.errno_pipe);
		syscall(SYS_getrusage, RUSAGE_SELF, &launch->reply.usage);
		syscall(SYS_write, socket, &launch->reply, sizeof(launch->reply));
	}
}

IN_LAUNCHER __attribute__((noreturn)) static void become_launcher(int socket, int output,
								  const sigset_t *all)
{
	struct launch launch;

	/* Ctrl-C is for ptop and the command. The launcher ends when ptop closes the socket. */
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, all, &launch.usual, KERNEL_SIGSET_SIZE);
	syscall(SYS_dup3, syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY | O_CLOEXEC),
		STDIN_FILENO, 0);
	syscall(SYS_dup3, output, STDOUT_FILENO, 0);
	syscall(SYS_dup3, output, STDERR_FILENO, 0);
	privilege_restore_environment();
	serve(socket, &launch);
	_exit(EXIT_SUCCESS);
}

bool launcher_start(int output)
{
	sigset_t all;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	sigfillset(&all);
	/* With no signal for its end, it is hidden from the waits for a command's descendants. */
	launcher = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
	if (!launcher) {
		syscall(SYS_close, ends[0]);
		become_launcher(ends[1], output, &all);
	}
	close(ends[1]);
	channel = ends[0];
	return launcher > 0;
}

void launcher_stop(void)
{
	if (channel >= 0)
		close(channel);
	while (launcher > 0 && waitpid(launcher, NULL, __WALL) < 0 && errno == EINTR)
		;
	channel = -1;
	launcher = 0;
}

bool launcher_is_running(void)
{
	return launcher > 0;
}

/* Finds the file that execvp would run. It leaves `path` empty if it cannot tell. */
static void find_program(const char *name, char path[PATH_MAX])
{
	struct stat status;

	text_copy(path, PATH_MAX, name);
	if (strchr(name, '/'))
		return;
	for (const char *rest = getenv("PATH"); rest && *rest;) {
		int length = (int)strcspn(rest, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, rest, length ? "/" : "", name);
		if (!access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode))
			return;
		rest += length + (rest[length] == ':');
	}
	*path = '\0';
}

struct launched launcher_spawn(char **command, int gate, int errno_pipe)
{
	const struct descriptors descriptors = { gate, errno_pipe };
	struct request request = { .command = command };
	struct reply reply = { .pid = -EPIPE };
	struct message message = { .control = { 0 } };
	struct cmsghdr *control = (struct cmsghdr *)message.control;

	find_program(command[0], request.path);
	message_init(&message, &request);
	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(descriptors)),
				     .cmsg_level = SOL_SOCKET,
				     .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(control), &descriptors, sizeof(descriptors));
	if (sendmsg(channel, &message.header, MSG_NOSIGNAL) < 0)
		return (struct launched){ .pid = -1 };
	while (read(channel, &reply, sizeof(reply)) < 0 && errno == EINTR)
		;
	if (reply.pid < 0) {
		errno = (int)-reply.pid;
		return (struct launched){ .pid = -1 };
	}
	return (struct launched){ (pid_t)reply.pid,
				  (uint64_t)reply.usage.ru_maxrss * KIB +
					  (*request.path ? GROWTH_IN_EXECVE : GROWTH_IN_EXECVP) };
}
