/* The code that a process had mapped before it was sampled, from /proc/PID/maps. */
#pragma once

#include "counter/record.h"

typedef void record_visitor(const struct record *record, void *context);

/* False unless the line is well formed and maps code. The record's path is then in `line`. */
bool maps_parse_line(char *line, struct record *record);

/* Gives each mapping as the kernel would have recorded it. */
void maps_each(pid_t pid, pid_t tid, record_visitor *visit, void *context);
