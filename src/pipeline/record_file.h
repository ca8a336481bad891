/* The sink that writes a recording to a file or a stream. */
#pragma once

#include "pipeline/pipeline.h"
#include "store/recorder.h"
#include "util/error.h"

struct record_file {
	struct sink sink;
	const char *path;
	int fd;
	int guarded_fd; /* the file that now has that path, which nothing else may write to */
	char *draft;    /* a file of ours, to be removed unless recording begins */
	struct recorder *recorder;
	bool begun, removed;
	uint64_t frames, size;
	int cause; /* the errno of a failed write */
};

/* With "-", it takes standard output, and leaves standard error in its place for a command. */
bool record_file_open(struct record_file *file, const char *path, bool replace,
		      struct error *error);

/* Only now is an old file replaced. */
bool record_file_begin(struct record_file *file, struct error *error);

/* Gives the status to exit with. */
int record_file_close(struct record_file *file, int status);
