/* The metadata of a recording: the machine, the program and the options that made it. */
#pragma once

#include "model/model.h"

#define ABOUT_SIZE 96

/* The rows that the recorder was asked for, which a replay starts with. */
struct recorded_view {
	enum scope scope;
	bool cgroups, threads, idle;
	enum totals_kind totals;
	bool one_user;
	uid_t user;
	char sort[EVENT_NAME_SIZE];
	bool reversed;
	bool sockets;
};

struct about {
	char program[ABOUT_SIZE]; /* with its version */
	char host[ABOUT_SIZE], architecture[ABOUT_SIZE], kernel[ABOUT_SIZE];
	char cpu_id[ABOUT_SIZE]; /* as the built-in configuration's patterns match it */
	char cpu_name[ABOUT_SIZE];
	char platform[ABOUT_SIZE]; /* empty unless it is virtual */
	char watching[ABOUT_SIZE]; /* empty for all tasks */
	char notice[256];          /* why counters are missing; may be empty */
	uint64_t started_ns; /* since the epoch; it tells one run of the recorder from another */
	uint64_t delay_ns;
	uint64_t plan_number; /* totals start afresh when it changes */
	bool memory_unread;   /* so a task's resident size may be old, or missing */
	struct recorded_view view;
};
