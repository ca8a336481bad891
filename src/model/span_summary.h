/*
 * A summary of some minutes of frames: each column's total in each frame, the names that ran, and
 * the alerts that fired. It lets a reader search a long recording without decoding the frames.
 */
#pragma once

#include "model/column_total.h"

#define SUMMARY_FRAMES 600
#define MAX_SUMMARY_COLUMNS 32
#define MAX_SUMMARY_NAMES 1024
#define MAX_SUMMARY_FIRINGS 1024

/* The part of the time axis that a frame covers. Its interval ends at `time_ms`. */
struct frame_span {
	uint64_t time_ms;
	uint32_t interval_ms;
};

/* A level is a float's sign, its exponent and six bits of its fraction, so it is right to 0.8%. */
struct summary_value {
	uint16_t level;
	uint8_t status;
};

struct summary_column {
	char *definition;
	struct ref ref; /* only while the summary is being made */
	VEC(struct summary_value) values;
};

struct summary_name {
	unsigned frames; /* in how many of them a process of this name ran */
	size_t counted;  /* the summary's length when `frames` last rose */
	UT_hash_handle hh;
	char name[];
};

struct summary_firing {
	size_t frame; /* its index in the summary */
	char *alert, *name;
	pid_t pid;
	double value;
	uint8_t status;
};

/* A zeroed summary is empty. */
struct span_summary {
	VEC(struct frame_span) frames;
	VEC(struct summary_column) columns;
	struct summary_name *names;
	VEC(struct summary_firing) firings;
	bool names_left_out, firings_left_out; /* there were more than the limit */
};

/* `time_ns` is the time in the frame's record. An empty summary takes the columns of this plan. */
void summary_add_frame(struct span_summary *summary, const struct frame *frame, uint64_t time_ns,
		       bool memory_unread);
struct summary_name *summary_add_name(struct span_summary *summary, const char *name);
void summary_clear(struct span_summary *summary);

struct frame_span frame_span_of(const struct frame *frame, uint64_t time_ns);
struct summary_value summary_value_of(struct value value);

static inline float level_to_number(uint16_t level)
{
	uint32_t bits = (uint32_t)level << 17;
	float number;

	memcpy(&number, &bits, sizeof(number));
	return number;
}
