/* The process's table of file descriptors. */
#pragma once

#include <stddef.h>

/* Opens /dev/null on any closed standard descriptor, so that no other file takes its number. */
void descriptors_fill_standard(void);

/* Raises the soft limit to the hard one, and returns the limit that is then in force. */
size_t descriptors_raise_limit(void);

/* Closes `first` and every descriptor above it. A signal handler may call it. */
void descriptors_close_from(int first);
