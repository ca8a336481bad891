/* Stores a command's output while the screen is up, and writes it to the terminal afterwards. */
#pragma once

#include "util/error.h"
#include "util/page.h"

struct capture {
	int from; /* the pipe's ends; -1 when closed */
	int into;
	int store;
	bool stalled; /* the store is full, so the command has to wait */
};

/* Opens an empty temporary file that has no name. Returns -1 if it cannot. */
int capture_open_store(void);

bool capture_open(struct capture *capture, struct error *error);

/* Call once the command has its own copy of `into`. */
void capture_seal(struct capture *capture);
void capture_drain(struct capture *capture);

/* The last of the output, as lines. */
struct page capture_page(const struct capture *capture);

/* Writes out what is stored, and then what waits in the pipe. */
void capture_replay(struct capture *capture);

/*
 * Replays the output, and leaves a process to relay what is written after ptop exits. A signal
 * handler may call it.
 */
void capture_close(struct capture *capture);
