/* The sink that writes a recording to a file, a stream or a folder. */
#pragma once

#include "pipeline/pipeline.h"
#include "store/folder_writer.h"
#include "util/error.h"

struct record_file {
	struct sink sink;
	const char *path;
	int fd;
	int guarded_fd; /* the file that now has that path, which nothing else may write to */
	char *draft;    /* a file of ours, to be removed unless recording begins */
	struct recorder *recorder;
	struct folder_writer *folder; /* if it is set, there is no descriptor or recorder here */
	bool begun, removed;
	uint64_t frames, size;
	int cause; /* the errno of a failed write */
};

/* With "-", it takes standard output, and leaves standard error in its place for a command. */
bool record_file_open(struct record_file *file, const char *path, bool replace,
		      struct error *error);

bool record_file_open_folder(struct record_file *file, const char *path, struct keep keep,
			     struct error *error);

/* Only now is an old file replaced. */
bool record_file_begin(struct record_file *file, struct error *error);

/* Gives the status to exit with. */
int record_file_close(struct record_file *file, int status);
