/*
 * Hands pages to a process of its own, which serves them. It has no privileges, and shares neither
 * time nor descriptors with the counting, whatever its clients do.
 */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "util/error.h"

#define DEFAULT_PORT "9477"

struct publisher {
	char address[96]; /* as bound, for a URL */
	pid_t pid;
	int pipe;
	char *page; /* being sent, or NULL */
	size_t size, sent;
};

/* Takes "ADDRESS:PORT", "[ADDRESS]:PORT" or "PORT". Gives 0, or the status to exit with. */
int publisher_start(struct publisher *publisher, const char *address, struct error *error);
void publisher_stop(struct publisher *publisher);

/* Takes over the text, of that length. The previous page must have been sent in full. */
void publisher_give(struct publisher *publisher, char *page, size_t length);

/* What to wait for; POLLERR then means that the process has ended. Sending never blocks. */
struct pollfd publisher_poll(const struct publisher *publisher);
void publisher_send(struct publisher *publisher);
