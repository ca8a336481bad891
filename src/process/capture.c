#include "process/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "process/descriptors.h"

#define CHUNK 65536
#define CHUNKS_AT_ONCE 32 /* so that a flood cannot hold up the keys */

int capture_open_store(void)
{
	const char *directory = secure_getenv("TMPDIR");
	int fd = open(directory && *directory ? directory : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC,
		      0600);

	return fd >= 0 ? fd : memfd_create("ptop-output", MFD_CLOEXEC);
}

bool capture_open(struct capture *capture, struct error *error)
{
	int ends[2];

	*capture = (struct capture){ .from = -1, .into = -1, .store = capture_open_store() };
	if (capture->store < 0 || pipe2(ends, O_CLOEXEC))
		return fail(error, "cannot keep the command's output: %s (use -b)",
			    strerror(errno));
	capture->from = ends[0];
	capture->into = ends[1];
	fcntl(capture->from, F_SETFL, O_NONBLOCK);
	return true;
}

static void close_end(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void capture_seal(struct capture *capture)
{
	close_end(&capture->into);
}

void capture_drain(struct capture *capture)
{
	/* What splice cannot store stays in the pipe, so a full disk loses nothing. */
	for (int i = 0; i < CHUNKS_AT_ONCE && capture->from >= 0; i++) {
		ssize_t moved =
			splice(capture->from, NULL, capture->store, NULL, CHUNK, SPLICE_F_NONBLOCK);

		capture->stalled = moved < 0 && errno != EAGAIN && errno != EINTR;
		if (!moved)
			close_end(&capture->from);
		if (moved <= 0)
			break;
	}
}

struct page capture_page(const struct capture *capture)
{
	char *text = xcalloc(CHUNK + 1, 1);
	off_t start = MAX(lseek(capture->store, 0, SEEK_CUR) - CHUNK, 0);
	ssize_t length = pread(capture->store, text, CHUNK, start);
	struct page page = { 0 };

	for (ssize_t i = 0; i < length; i++)
		if (!text[i] || text[i] == '\t' || text[i] == '\r')
			text[i] = ' ';
	for (char *rest = text; rest && *rest;)
		page_add(&page, TONE_PLAIN, "%s", strsep(&rest, "\n"));
	if (!page.lines.len)
		page_add(&page, TONE_QUIET, "The command has printed nothing yet.");
	free(text);
	return page;
}

/* Copies to standard output. Returns the result of the last read, or 0 if a write failed. */
static ssize_t copy_out(int from, size_t most_chunks)
{
	static char buffer[CHUNK];
	ssize_t length = -1;

	while (most_chunks-- && (length = read(from, buffer, sizeof(buffer))) > 0) {
		for (ssize_t done = 0, written; done < length; done += MAX(written, 0))
			if ((written = write(STDOUT_FILENO, buffer + done,
					     (size_t)(length - done))) < 0 &&
			    errno != EINTR)
				return 0;
	}
	return length;
}

void capture_replay(struct capture *capture)
{
	if (capture->store >= 0 && !lseek(capture->store, 0, SEEK_SET))
		copy_out(capture->store, SIZE_MAX);
	close_end(&capture->store);
	if (capture->from >= 0 && !copy_out(capture->from, CHUNKS_AT_ONCE))
		close_end(&capture->from);
}

__attribute__((noreturn)) static void relay(int from)
{
	sigset_t none;

	for (int number = 1; number <= SIGSYS; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(from, STDIN_FILENO);
	descriptors_close_from(STDERR_FILENO);
	fcntl(STDIN_FILENO, F_SETFL, 0);
	copy_out(STDIN_FILENO, SIZE_MAX);
	_exit(EXIT_SUCCESS);
}

void capture_close(struct capture *capture)
{
	close_end(&capture->into);
	capture_replay(capture);
	/* Without a reader, a descendant that still writes to the pipe would die of SIGPIPE. */
	if (capture->from >= 0 && !fork())
		relay(capture->from);
	close_end(&capture->from);
}
