/* Counts a command (by default `true`) and its children, from its exec. */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ptop/ptop.h>

int main(int argc, char **argv)
{
	const char *event = "instructions";
	struct ptop_options options;
	struct ptop_group *group;
	struct ptop_count count;
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (!child) {
		raise(SIGSTOP); /* until the counter is ready */
		if (argc > 1)
			execvp(argv[1], argv + 1);
		else
			execlp("true", "true", (char *)NULL);
		err(127, "exec");
	}
	waitpid(child, NULL, WUNTRACED);

	memset(&options, 0, sizeof(options));
	options.size = sizeof(options);
	options.flags = PTOP_INHERIT | PTOP_ENABLE_ON_EXEC;
	options.id = child;
	if (ptop_open(&group, event, &options) < 0) {
		event = "page-faults";
		ptop_open(&group, event, &options);
	}
	kill(child, group ? SIGCONT : SIGKILL);
	waitpid(child, NULL, 0);
	if (!group || ptop_read(group, &count, 1) < 0)
		errx(1, "%s", ptop_error());

	if (count.status <= PTOP_PARTIAL)
		printf("%" PRIu64 " %s\n", count.value, event);
	else
		printf("%s never got a counter\n", event);
	ptop_close(group);
	return 0;
}
