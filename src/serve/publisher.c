#include "serve/publisher.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/privilege.h"
#include "serve/http.h"
#include "util/message.h"
#include "util/text.h"

#define LOOPBACK "127.0.0.1"

/* It accepts only numeric addresses, so that no name server is ever asked. */
static struct addrinfo *parse_address(const char *text)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
				  .ai_socktype = SOCK_STREAM };
	struct addrinfo *found = NULL;
	char *copy = xstrdup(text), *colon = strrchr(copy, ':');
	const char *host = colon ? copy : "", *port = colon ? colon + 1 : copy;
	long number;

	if (colon)
		*colon = '\0';
	if (*host == '[' && colon[-1] == ']') {
		host++;
		colon[-1] = '\0';
	} else if (strchr(host, ':')) {
		port = "";
	}
	if (!text_to_long(port, 0, UINT16_MAX, &number) ||
	    getaddrinfo(*host && strcmp(host, "localhost") != 0 ? host : LOOPBACK, port, &hints,
			&found))
		found = NULL;
	free(copy);
	return found;
}

static void name_address(struct publisher *publisher, int listener)
{
	struct sockaddr_storage bound = { 0 };
	socklen_t size = sizeof(bound);
	char host[64] = "", port[8] = "";

	if (!getsockname(listener, (struct sockaddr *)&bound, &size))
		getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
			    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(publisher->address, sizeof(publisher->address),
		 strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

/* -1 with errno set. */
static int open_listener(const struct addrinfo *address)
{
	int listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (listener < 0 ||
	    (!setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	     !bind(listener, address->ai_addr, address->ai_addrlen) &&
	     !listen(listener, SOMAXCONN)))
		return listener;
	int cause = errno;

	close(listener);
	errno = cause;
	return -1;
}

static void limit_clients(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, HTTP_MAX_DESCRIPTORS);
	setrlimit(RLIMIT_NOFILE, &limit);
}

__attribute__((noreturn)) static void serve(int listener, int pages)
{
	static const int ignored[] = { SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGPIPE };
	struct error error;

	/* This process ends when the pipe closes, so a signal to both never looks like a crash. */
	for (size_t i = 0; i < ARRAY_LEN(ignored); i++)
		signal(ignored[i], SIG_IGN);
	prctl(PR_SET_NAME, "ptop-http");
	limit_clients();
	bool served = privilege_drop_all(&error) && http_serve(listener, pages, &error);

	_exit(served ? EXIT_SUCCESS : report(&error, EXIT_FAILURE));
}

static bool start_process(struct publisher *publisher, int listener, struct error *error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return fail(error, "cannot make a pipe: %s", strerror(errno));
	publisher->pid = fork();
	if (!publisher->pid) {
		close(ends[1]);
		serve(listener, ends[0]);
	}
	error_set(error, "cannot start a process: %s", strerror(errno));
	close(ends[0]);
	publisher->pipe = ends[1];
	return publisher->pid > 0;
}

int publisher_start(struct publisher *publisher, const char *address, struct error *error)
{
	struct addrinfo *parsed = parse_address(address);

	*publisher = (struct publisher){ .pipe = -1 };
	if (!parsed) {
		error_set(
			error,
			"--listen takes a numeric address and a port, such as 0.0.0.0:" DEFAULT_PORT
			" or [::1]:" DEFAULT_PORT ", not \"%.60s\"",
			address);
		return EXIT_USAGE;
	}
	int listener = open_listener(parsed);

	error_set(error, "cannot listen on %s: %s (choose another with --listen)", address,
		  strerror(errno));
	freeaddrinfo(parsed);
	if (listener < 0)
		return EXIT_FAILURE;
	name_address(publisher, listener);
	bool started = start_process(publisher, listener, error);

	close(listener);
	return started ? 0 : EXIT_FAILURE;
}

void publisher_stop(struct publisher *publisher)
{
	if (publisher->pipe >= 0)
		close(publisher->pipe);
	if (publisher->pid > 0)
		waitpid(publisher->pid, NULL, 0);
	free(publisher->page);
}

void publisher_give(struct publisher *publisher, char *page, size_t length)
{
	publisher->page = page;
	publisher->size = length + 1;
	publisher->sent = 0;
	publisher_send(publisher);
}

struct pollfd publisher_poll(const struct publisher *publisher)
{
	return (struct pollfd){ publisher->pipe, publisher->page ? POLLOUT : 0, 0 };
}

void publisher_send(struct publisher *publisher)
{
	if (!publisher->page)
		return;
	ssize_t written = write(publisher->pipe, publisher->page + publisher->sent,
				publisher->size - publisher->sent);

	publisher->sent += (size_t)MAX(written, 0);
	if (publisher->sent < publisher->size)
		return;
	free(publisher->page);
	publisher->page = NULL;
}
