#include "model/sockets.h"

/* A damaged recording could name a socket for each of its CPUs. */
#define MAX_SOCKETS 1024

static struct row *find_socket(const struct frame *frame, int socket)
{
	vec_each(row, &frame->sockets)
		if (row->socket == socket)
			return row;
	return NULL;
}

/* Returns whether every CPU has a socket. */
static bool list_sockets(struct frame *frame)
{
	bool all = true;

	frame->sockets.len = 0;
	for (size_t i = 0; i < frame->cpus; i++) {
		int socket = frame->rows.items[i].socket;

		all &= socket != NO_SOCKET;
		if (socket != NO_SOCKET && frame->sockets.len < MAX_SOCKETS &&
		    !find_socket(frame, socket))
			*vec_push(&frame->sockets) =
				(struct row){ .kind = ROW_SOCKET, .cpu = socket, .socket = socket };
	}
	return all;
}

void sockets_sum(socket_sums *sums, struct frame *frame)
{
	socket_sums_done(sums);
	if (list_sockets(frame) && frame->sockets.len == 1) {
		frame->sockets.items[0].figures = frame->totals[SCOPE_CPU];
		return;
	}
	for (size_t i = 0; i < frame->sockets.len; i++)
		figures_init(vec_push(sums), frame->plan, SCOPE_CPU);
	for (size_t i = 0; i < frame->cpus; i++) {
		const struct row *cpu = &frame->rows.items[i];
		const struct row *socket = find_socket(frame, cpu->socket);

		if (socket)
			figures_add(&sums->items[socket - frame->sockets.items], cpu->figures,
				    frame->plan, 0);
	}
	for (size_t i = 0; i < sums->len; i++) {
		frame_finish_figures(frame, &sums->items[i], false, frame->summary.interval_ns);
		frame->sockets.items[i].figures = &sums->items[i];
	}
}

void socket_sums_done(socket_sums *sums)
{
	vec_each(figures, sums)
		figures_done(figures);
	vec_free(sums);
}
