/* Some servers copy their own code onto anonymous huge pages, and map those in its place. */
#pragma once

#include <limits.h>

#include "counter/ring_record.h"

/*
 * If an anonymous mapping of a live process lies where the kernel loaded its program's code, this
 * makes the record that of the program's file. Its path is then in `path`.
 */
void moved_code_restore(struct ring_record *record, char path[PATH_MAX]);
