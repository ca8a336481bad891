/* Records without end into a folder. Each file is a whole recording, and the oldest are deleted. */
#pragma once

#include "store/keep.h"
#include "store/recorder.h"

struct folder_writer;

/* Makes the folder if need be, and locks it. Returns NULL on failure. */
struct folder_writer *folder_writer_open(const char *path, struct keep keep,
					 struct recorder_options options, struct error *error);

/* False if the frame is lost. It says on standard error when losses start, and when they end. */
bool folder_writer_add(struct folder_writer *writer, const struct about *about,
		       const struct frame *frame, const struct tick *tick);

/* Returns false if the last frames were lost. */
bool folder_writer_close(struct folder_writer *writer);
