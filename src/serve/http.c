#include "serve/http.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/vec.h"

#define READ_SIZE 65536
#define MAX_HEADERS_SIZE 8192
#define MAX_UNPARSED_SIZE 65536
#define IDLE_SECONDS 10
#define REQUEST_NS (3 * NS_PER_S) /* from its first byte to its last */
#define ACCEPT_RETRY_US 100000

const bool http_is_built = true;

/* A page of metrics. Replies share it by reference, and the last one to be sent frees it. */
struct page_text {
	unsigned references;
	VEC(char) text;
};

struct server {
	struct event_base *base;
	struct page_text *latest, *arriving;
	struct evconnlistener *listener;
};

/*
 * When each connection's current request must be whole; 0 before its first byte. libevent does not
 * tell when a connection ends, so an entry lasts until another takes its descriptor.
 */
static struct client {
	const struct bufferevent *connection;
	uint64_t deadline;
} clients[HTTP_MAX_DESCRIPTORS];

static struct client *client_of(struct bufferevent *connection)
{
	struct client *client =
		&clients[(size_t)bufferevent_getfd(connection) % ARRAY_LEN(clients)];

	if (client->connection != connection)
		*client = (struct client){ .connection = connection };
	return client;
}

static void limit_silence(struct bufferevent *connection, uint64_t ns)
{
	struct timeval reading = { .tv_sec = (time_t)(ns / NS_PER_S),
				   .tv_usec = (suseconds_t)(ns % NS_PER_S / 1000) };

	bufferevent_set_timeouts(connection, &reading, &(struct timeval){ .tv_sec = IDLE_SECONDS });
}

/* libevent limits only a silence, and buffers a line for as long as it has no end. */
static void watch_input(struct evbuffer *input, const struct evbuffer_cb_info *change,
			void *context)
{
	struct bufferevent *connection = context;

	if (!change->n_added)
		return;
	struct client *client = client_of(connection);
	uint64_t now = now_ns();

	if (!client->deadline)
		client->deadline = now + REQUEST_NS;
	if (now + NS_PER_MS < client->deadline && evbuffer_get_length(input) <= MAX_UNPARSED_SIZE)
		limit_silence(connection, client->deadline - now);
	else
		bufferevent_trigger_event(connection, BEV_EVENT_READING | BEV_EVENT_TIMEOUT,
					  BEV_TRIG_DEFER_CALLBACKS);
}

static struct bufferevent *new_connection(struct event_base *base, void *context)
{
	struct bufferevent *connection = bufferevent_socket_new(base, -1, 0);

	(void)context;
	for (size_t i = 0; i < ARRAY_LEN(clients); i++)
		if (clients[i].connection == connection)
			clients[i].connection = NULL;
	if (connection)
		evbuffer_add_cb(bufferevent_get_input(connection), watch_input, connection);
	return connection;
}

/*
 * libevent would go on reading during the reply. It would then buffer all that the client sends,
 * and take its silence, or the end of its sending, as a reason to drop the rest of the page. It
 * reads again by itself once the reply has gone.
 */
static void stop_reading(struct bufferevent *connection)
{
	client_of(connection)->deadline = 0;
	limit_silence(connection, IDLE_SECONDS * NS_PER_S);
	bufferevent_disable(connection, EV_READ);
}

static struct page_text *new_page(void)
{
	struct page_text *page = xcalloc(1, sizeof(*page));

	page->references = 1;
	return page;
}

static void release_page(const void *text, size_t size, void *context)
{
	struct page_text *page = context;

	(void)text;
	(void)size;
	if (!page || --page->references)
		return;
	vec_free(&page->text);
	free(page);
}

static void read_pages(evutil_socket_t pages, short what, void *context)
{
	struct server *server = context;
	char buffer[READ_SIZE];
	ssize_t got = read(pages, buffer, sizeof(buffer));

	(void)what;
	if (!got || (got < 0 && errno != EAGAIN && errno != EINTR))
		event_base_loopbreak(server->base);
	for (ssize_t at = 0; at < got; at++) {
		size_t length = strnlen(buffer + at, (size_t)(got - at));

		memcpy(vec_extend(&server->arriving->text, length), buffer + at, length);
		at += (ssize_t)length;
		if (at == got)
			break;
		/* Until the first page, clients wait in the kernel's queue. */
		if (!server->latest)
			evconnlistener_enable(server->listener);
		release_page(NULL, 0, server->latest);
		server->latest = server->arriving;
		server->arriving = new_page();
	}
}

static void handle_request(struct evhttp_request *request, void *context)
{
	const struct server *server = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	struct evhttp_connection *connection = evhttp_request_get_connection(request);
	struct page_text *page = server->latest;
	bool wants_metrics = path && !strcmp(path, "/metrics");
	bool found = wants_metrics || (path && !strcmp(path, "/"));
	bool with_body = evhttp_request_get_command(request) != EVHTTP_REQ_HEAD;

	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  wants_metrics ? "text/plain; version=0.0.4; charset=utf-8"
					: "text/plain");
	if (with_body && !wants_metrics)
		evbuffer_add_printf(body, "ptop's metrics are at /metrics\n");
	else if (with_body && !evbuffer_add_reference(body, page->text.items, page->text.len,
						      release_page, page))
		page->references++;
	evhttp_send_reply(request, found ? HTTP_OK : HTTP_NOTFOUND, found ? "OK" : "Not Found",
			  NULL);
	stop_reading(evhttp_connection_get_bufferevent(connection));
}

static void resume_accepting(evutil_socket_t unused, short what, void *listener)
{
	(void)unused;
	(void)what;
	evconnlistener_enable(listener);
}

/* When descriptors have run out, accept would fail again at once, so the server waits a little. */
static void pause_accepting(struct evconnlistener *listener, void *context)
{
	(void)context;
	evconnlistener_disable(listener);
	event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting,
			listener, &(struct timeval){ .tv_usec = ACCEPT_RETRY_US });
}

static void ignore_message(int severity, const char *message)
{
	(void)severity;
	(void)message;
}

static bool run(struct server *server, struct evhttp *http, int listener, int pages)
{
	struct evhttp_bound_socket *bound = evhttp_accept_socket_with_handle(http, listener);
	struct event *pipe_event =
		bound ? event_new(server->base, pages, EV_READ | EV_PERSIST, read_pages, server)
		      : NULL;

	if (!pipe_event)
		return false;
	server->listener = evhttp_bound_socket_get_listener(bound);
	evconnlistener_disable(server->listener);
	evconnlistener_set_error_cb(server->listener, pause_accepting);
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http, MAX_HEADERS_SIZE);
	evhttp_set_max_body_size(http, 0);
	evhttp_set_timeout(http, IDLE_SECONDS);
	evhttp_set_bevcb(http, new_connection, NULL);
	evhttp_set_gencb(http, handle_request, server);
	bool ran = !event_add(pipe_event, NULL) && event_base_dispatch(server->base) >= 0;

	event_free(pipe_event);
	return ran;
}

bool http_serve(int listener, int pages, struct error *error)
{
	/* Clients must not be able to fill the log. */
	event_set_log_callback(ignore_message);
	struct server server = { .base = event_base_new(), .arriving = new_page() };
	struct evhttp *http = server.base ? evhttp_new(server.base) : NULL;
	bool ran = (http && run(&server, http, listener, pages)) ||
		   fail(error, "cannot serve HTTP: %s", strerror(errno));

	if (http)
		evhttp_free(http);
	if (server.base)
		event_base_free(server.base);
	release_page(NULL, 0, server.latest);
	release_page(NULL, 0, server.arriving);
	return ran;
}
