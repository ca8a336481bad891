/* Whether any event counts here, with each probed once. */
#pragma once

#include "doctor/diagnosis.h"
#include "util/vec.h"

struct known_event {
	struct event event;
	enum finding finding;
};

struct availability {
	struct examination examination;
	struct core_pmus cores;
	VEC(struct known_event) known;
};

void availability_init(struct availability *availability);
void availability_done(struct availability *availability);
enum finding availability_of(struct availability *availability, const struct event *event);
