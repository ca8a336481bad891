#include "stat/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/message.h"
#include "util/text.h"

/* perf sends the final NUL too, and programs read five bytes. */
static const char acknowledgement[] = "ack\n";

static bool take_descriptor(const char *text, int wrong_mode, int *fd, struct error *error)
{
	long number;

	if (!text_to_long(text, 0, INT_MAX, &number))
		return fail(error, "--control fd: needs descriptors such as 3,4, not \"%s\"", text);
	*fd = (int)number;
	int flags = fcntl(*fd, F_GETFL);

	return (flags >= 0 && (flags & O_ACCMODE) != wrong_mode) ||
	       fail(error, "descriptor %d is not open for %s (open it, as with %d<>FIFO)", *fd,
		    wrong_mode == O_WRONLY ? "reading" : "writing", *fd);
}

bool control_parse(struct control *control, const char *text, struct error *error)
{
	*control = (struct control){ .fifos = text_after(text, "fifo:") };
	if (control->fifos)
		return true;
	if (!text_after(text, "fd:"))
		return fail(error,
			    "--control needs fifo:CONTROL[,ACK] or fd:CONTROL[,ACK], not \"%s\"",
			    text);
	char *first = xstrdup(text_after(text, "fd:")), *second = first;

	strsep(&second, ",");
	control->acknowledges = second;
	control->listening =
		take_descriptor(first, O_WRONLY, &control->commands, error) &&
		(!second || take_descriptor(second, O_RDONLY, &control->replies, error));
	free(first);
	return control->listening;
}

/* Open at both ends, a FIFO does not wait for the other program, and outlasts each of them. */
static bool open_fifo(const char *path, int *fd, struct error *error)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISFIFO(status.st_mode))
		return fail(error, "%s is not a FIFO (make one with mkfifo)", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd >= 0 ||
	       fail(error, "cannot open \"%s\": %s (make it with mkfifo)", path, strerror(errno));
}

bool control_open(struct control *control, struct error *error)
{
	if (!control->fifos)
		return true;
	char *first = xstrdup(control->fifos), *second = first;

	strsep(&second, ",");
	control->owns_descriptors = control->listening =
		open_fifo(first, &control->commands, error);
	control->acknowledges =
		control->listening && second && open_fifo(second, &control->replies, error);
	bool opened = control->listening && (!second || control->acknowledges);

	free(first);
	return opened;
}

void control_close(struct control *control)
{
	if (control->owns_descriptors)
		close(control->commands);
	if (control->owns_descriptors && control->acknowledges)
		close(control->replies);
}

/* A program that never reads the replies must not stop the counting. */
static void acknowledge(const struct control *control)
{
	struct pollfd ready = { .fd = control->replies, .events = POLLOUT };

	if (control->acknowledges && poll(&ready, 1, 0) > 0)
		while (write(control->replies, acknowledgement, sizeof(acknowledgement)) < 0 &&
		       errno == EINTR)
			;
}

void control_serve(struct control *control, void (*apply)(bool enable, void *context),
		   void *context)
{
	/* This holds all that a pipe does by default, so that no command is cut in two. */
	static char text[65536 + 1];
	ssize_t length = read(control->commands, text, sizeof(text) - 1);
	struct error error;

	if (length <= 0) {
		control->listening = length < 0 && (errno == EINTR || errno == EAGAIN);
		return;
	}
	text[length] = '\0';
	/* As in perf, a command ends at a newline, at a NUL, or with what has been written. */
	for (char *line = text, *next; line < text + length; line = next) {
		next = line + strcspn(line, "\n");
		*next++ = '\0';
		line = text_trim(line);
		if (!*line)
			continue;
		if (!strcmp(line, "enable") || !strcmp(line, "disable")) {
			apply(!strcmp(line, "enable"), context);
		} else if (strcmp(line, "ping") != 0) {
			error_set(&error,
				  "--control ignores \"%.40s\" (send enable, disable or ping)",
				  line);
			report(&error, 0);
		}
		acknowledge(control);
	}
}
