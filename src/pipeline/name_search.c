#include "pipeline/name_search.h"

#include <sys/param.h>

#include "store/summary_codec.h"
#include "util/clock.h"
#include "util/text.h"

void name_search_init(struct name_search *search, struct byte_store *store,
		      const struct tick_filter *filter, const char *text, uint64_t first,
		      bool running)
{
	*search = (struct name_search){
		.store = store, .text = xstrdup(text), .next = first, .running = running
	};
	replay_source_init(&search->source, store, NULL, (struct model_options){ 0 });
	search->source.filter = filter;
}

void name_search_done(struct name_search *search)
{
	replay_source_done(&search->source);
	free(search->text);
	*search = (struct name_search){ .text = NULL };
}

/* Skips a summary's frames if the name ran in none of them, or went on running through all. */
static void try_summary(struct name_search *search)
{
	struct span_summary summary = { .names = NULL };
	bool found = summary_find(search->store, search->next, &summary, &search->decode_until);
	bool ever = summary.names_left_out, always = false;

	for (const struct summary_name *name = summary.names; name; name = name->hh.next) {
		if (text_icontains(name->name, search->text)) {
			ever = true;
			always |= name->frames == summary.frames.len;
		}
	}
	summary_clear(&summary);
	always &= search->running && !tick_filter_chooses(search->source.filter);
	if (found && (!ever || always)) {
		search->next = search->decode_until;
		search->running = always;
		search->seen |= always;
	}
}

static void decode_frame(struct name_search *search, uint64_t last)
{
	last = MIN(last, search->decode_until - 1);
	const struct frame *frame = replay_source_read(&search->source, search->next, last);
	const struct task *task = NULL;

	search->next = MAX(frame ? frame->number : last, search->next) + 1;
	if (!frame)
		return;
	vec_each(row, &frame->rows)
		if (row_is_running_process(row) && text_icontains(row_name(row), search->text))
			task = row->task;
	if (task && !search->running) {
		search->found = frame->number;
		search->task_id = task->info.id;
		text_copy(search->name, sizeof(search->name), task->info.name);
	}
	search->running = task;
	search->seen |= search->running;
}

bool name_search_step(struct name_search *search, uint64_t last, uint64_t deadline)
{
	while (!search->found && search->next <= last) {
		if (search->next >= search->decode_until)
			try_summary(search);
		else
			decode_frame(search, last);
		if (now_ns() > deadline)
			break;
	}
	return search->found || search->next > last;
}
