/* Turns an examination into a verdict and advice. It is a pure function. */
#pragma once

#include "doctor/examination.h"
#include "doctor/platform.h"

#define MAX_ADVICE 6

struct advice {
	const char *text;
	const char *command; /* may be NULL */
};

struct diagnosis {
	const struct platform *platform;
	const struct platform *container; /* may be NULL */
	bool healthy;                     /* cycles and instructions count */
	char verdict[256];
	char headline[128]; /* for the monitor; empty if there is nothing to say */
	struct advice advice[MAX_ADVICE];
	size_t advice_count;
	const char *task_reach; /* whose counters the tasks view can show */
};

void diagnose(struct diagnosis *diagnosis, const struct examination *examination);

/* A probe's finding, with a sandbox's refusals told from the kernel's. */
enum finding diagnose_finding(const struct examination *examination, const struct proof *proof);
void diagnose_reason(char *text, size_t size, const struct examination *examination,
		     const struct examined *event);
