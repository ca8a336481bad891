/* Finds the next frame in which a name starts to run, a step at a time. */
#pragma once

#include "pipeline/replay_source.h"

struct name_search {
	struct replay_source source;
	struct byte_store *store;
	char *text;            /* a part of the name, in any letter case */
	uint64_t next;         /* the first frame that has not been searched */
	uint64_t decode_until; /* no summary rules out the frames before this one */
	bool running;          /* the name ran in the frame before `next` */
	bool seen;             /* it ran in some frame that has been searched */
	/* The result. The number is 0 until there is one. */
	uint64_t found;
	uint64_t task_id;
	char name[TASK_NAME_SIZE];
};

/* If `running` is set, a run that frame `first` is part of does not count. */
void name_search_init(struct name_search *search, struct byte_store *store,
		      const struct tick_filter *filter, const char *text, uint64_t first,
		      bool running);
void name_search_done(struct name_search *search);

/* Searches up to frame `last`, but stops soon after the deadline. Returns whether it is over. */
bool name_search_step(struct name_search *search, uint64_t last, uint64_t deadline);
