/* Finds the separate file that holds a stripped one's symbols. Only local files are tried. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct debug_file_query {
	const char *path; /* of the stripped file */
	int root;         /* its process's root directory, or -1 if that is ptop's */
	const uint8_t *build_id;
	size_t build_id_size;
	const char *link; /* the name in .gnu_debuglink, or NULL */
	uint32_t link_checksum;
};

/* A descriptor, or -1. */
int debug_file_open(const struct debug_file_query *query);

/* The file that dwz made for several. `link` is its path, which may be relative to `debug_fd`. */
int debug_file_open_shared(const struct debug_file_query *query, int debug_fd);
