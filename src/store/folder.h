/* The files of a folder that `ptop record --keep` fills: their names, and reading them as one. */
#pragma once

#include "store/record.h"

#define FOLDER_NAME_SIZE 64

struct folder_file {
	uint64_t sequence; /* files are in this order, whatever the clock said */
	char name[FOLDER_NAME_SIZE];
};

typedef VEC(struct folder_file) folder_files;

struct folder_file folder_file_named(uint64_t sequence, uint64_t time_ns);

/* Lists what is named as ptop names its files, oldest first. On failure it sets errno. */
bool folder_list(int folder, folder_files *files);

/* The caller keeps the descriptor, and calls byte_store_done even after a failure. */
bool byte_store_init_folder(struct byte_store *store, int folder, struct error *error);

/* These do for a folder what byte_store_refresh and byte_store_read promise. */
bool folder_refresh(struct byte_store *store, struct error *error);
bool folder_read(struct byte_store *store, uint64_t offset, void *into, size_t size);
