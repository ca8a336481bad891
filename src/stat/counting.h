/* One run: the sites that the request's targets come to. */
#pragma once

#include "stat/site.h"

struct counting {
	struct setup *setup;
	VEC(struct site *) sites;
	struct followed *followed; /* threads with open sites, by id */
	VEC(uint64_t) start_times; /* of the request's ids, to tell when one is reused */
	struct load load;
	uint64_t cpus_listed_at; /* 0 unless every CPU is to be counted */
	uint64_t next_look;      /* when counting_look is due */
};

/* `command` is the held command's pid, or 0. Call counting_close afterwards in either case. */
bool counting_open(struct counting *counting, struct setup *setup, pid_t command,
		   struct error *error);
void counting_close(struct counting *counting);

void counting_start(struct counting *counting);
void counting_read(struct counting *counting);
void counting_forget_latest(struct counting *counting);

/* Finds new CPUs, and with --per-thread new threads. False once all the tasks of -p or -t have
 * ended. */
bool counting_look(struct counting *counting);
