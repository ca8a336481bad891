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

static bool is_cpu_of_a_socket(const struct row *row)
{
	return row->kind == ROW_CPU && row->socket != NO_SOCKET;
}

/* Returns whether every CPU has a socket. */
static bool list_sockets(struct frame *frame)
{
	bool all = true;

	frame->sockets.len = 0;
	vec_each(row, &frame->rows) {
		all &= row->kind != ROW_CPU || row->socket != NO_SOCKET;
		if (is_cpu_of_a_socket(row) && frame->sockets.len < MAX_SOCKETS &&
		    !find_socket(frame, row->socket))
			*vec_push(&frame->sockets) = (struct row){ .kind = ROW_SOCKET,
								   .cpu = row->socket,
								   .socket = row->socket };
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
	vec_each(cpu, &frame->rows) {
		const struct row *socket =
			is_cpu_of_a_socket(cpu) ? find_socket(frame, cpu->socket) : NULL;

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
