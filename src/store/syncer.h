/* Sends what was written to the disk every few seconds, from a thread, so that no frame waits. */
#pragma once

struct syncer;

struct syncer *syncer_new(void);

/* Notes that a file or a folder has changed. This never waits for the disk. */
void syncer_add(struct syncer *syncer, const char *path);

/* Waits until all that was added is on the disk. */
void syncer_free(struct syncer *syncer);
