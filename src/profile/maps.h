/* The code that a process had mapped before it was sampled, from /proc/PID/maps. */
#pragma once

#include "counter/ring_record.h"

typedef void ring_record_visitor(const struct ring_record *record, void *context);

/* False unless the line is well formed and maps code. The record's path is then in `line`. */
bool maps_parse_line(char *line, struct ring_record *record);

/* Whether a mapping with that path has no file behind it. */
bool maps_is_anonymous(const char *path);

/* Gives each mapping as the kernel would have recorded it. */
void maps_each(pid_t pid, pid_t tid, ring_record_visitor *visit, void *context);
