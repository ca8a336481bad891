/* on-terminal COLUMNS LINES PROGRAM...: joins standard input and output to a new terminal. */
#include <poll.h>
#include <pty.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int relay(int from, int to)
{
	char buffer[4096];
	ssize_t length = read(from, buffer, sizeof(buffer));

	return length > 0 && write(to, buffer, (size_t)length) == length;
}

int main(int argc, char **argv)
{
	int terminal, status = 0;

	if (argc < 4)
		return 2;
	struct winsize size = { .ws_col = (unsigned short)strtol(argv[1], NULL, 10),
				.ws_row = (unsigned short)strtol(argv[2], NULL, 10) };
	/* ptop saves its settings there, so that no run sees those of another. */
	char state[] = "/tmp/ptop-state-XXXXXX";

	if (!mkdtemp(state) || setenv("XDG_STATE_HOME", state, 1))
		return 1;
	pid_t pid = forkpty(&terminal, NULL, NULL, &size);

	if (!pid)
		execvp(argv[3], argv + 3);
	if (pid <= 0)
		return 127;
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 }, { terminal, POLLIN, 0 } };

	while (poll(fds, 2, -1) > 0 && (!fds[1].revents || relay(terminal, STDOUT_FILENO)))
		if (fds[0].revents && !relay(STDIN_FILENO, terminal))
			fds[0].fd = -1;
	waitpid(pid, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
