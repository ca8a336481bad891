/* Sums a frame's CPUs into a row for each socket. */
#pragma once

#include "model/frame.h"

typedef VEC(struct figures) socket_sums;

/*
 * Fills `frame->sockets`, whose rows point into `sums`. The frame must not list its tasks yet, and
 * its CPUs' figures must be unfinished.
 */
void sockets_sum(socket_sums *sums, struct frame *frame);
void socket_sums_done(socket_sums *sums);
