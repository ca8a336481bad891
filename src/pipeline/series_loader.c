#include "pipeline/series_loader.h"

#include <sys/param.h>

#include "store/summary_codec.h"
#include "util/clock.h"

void series_loader_init(struct series_loader *loader, struct byte_store *store,
			const struct replan *replan, const struct tick_filter *filter)
{
	*loader = (struct series_loader){ .store = store };
	replay_source_init(&loader->source, store, replan, (struct model_options){ 0 });
	loader->source.filter = filter;
}

void series_loader_done(struct series_loader *loader)
{
	replay_source_done(&loader->source);
	time_series_clear(&loader->series);
	free(loader->name);
	free(loader->definition);
	*loader = (struct series_loader){ .store = NULL };
}

void series_loader_restart(struct series_loader *loader)
{
	time_series_clear(&loader->series);
	loader->next = loader->decode_until = 0;
	loader->source.sought = true;
}

void series_loader_choose(struct series_loader *loader, const struct plan *plan, struct ref column)
{
	char *definition = column_definition(plan, column);

	if (!loader->definition || strcmp(definition, loader->definition) != 0) {
		series_loader_restart(loader);
		replace_string(&loader->name, plan_name_of(plan, column));
	}
	loader->tries_rules = plan->rules.len > 0;
	free(loader->definition);
	loader->definition = definition;
}

static void add_summary(struct series_loader *loader, const struct span_summary *summary,
			const struct summary_column *column, uint64_t end, uint64_t last)
{
	const struct summary_firing *firings = summary->firings.items;
	size_t count = summary->frames.len, firing = 0;

	for (; loader->next < end && loader->next <= last; loader->next++) {
		size_t index = count - (size_t)(end - loader->next);

		time_series_add(&loader->series, loader->next, summary->frames.items[index],
				column->values.items[index]);
		for (; firing < summary->firings.len && firings[firing].frame <= index; firing++)
			if (firings[firing].frame == index)
				time_series_add_firing(
					&loader->series,
					(struct series_firing){ .alert = firings[firing].alert,
								.name = firings[firing].name,
								.pid = firings[firing].pid,
								.value = firings[firing].value,
								.status = firings[firing].status });
	}
}

/* A summary is of all processes, and has only the alerts that fired as it was recorded. */
static void try_summary(struct series_loader *loader, uint64_t last)
{
	struct span_summary summary = { .names = NULL };

	loader->decode_until = UINT64_MAX;
	if (tick_filter_chooses(loader->source.filter) || loader->tries_rules)
		return;
	if (summary_find(loader->store, loader->next, &summary, &loader->decode_until) &&
	    !summary.firings_left_out)
		vec_each(column, &summary.columns)
			if (!strcmp(column->definition, loader->definition))
				add_summary(loader, &summary, column, loader->decode_until, last);
	summary_clear(&summary);
}

struct value series_loader_value(const struct series_loader *loader)
{
	const struct pipeline *pipeline = &loader->source.pipeline;
	struct column_totals totals = { .frame = NULL };

	column_totals_take(&totals, pipeline->frame, pipeline->latest.about->memory_unread);
	struct value value =
		column_total(&totals, column_find(pipeline->frame->plan, loader->name));

	column_totals_done(&totals);
	return value;
}

static void decode_frame(struct series_loader *loader, uint64_t last)
{
	last = MIN(last, loader->decode_until - 1);
	const struct frame *frame = replay_source_read(&loader->source, loader->next, last);

	loader->next = MAX(frame ? frame->number : last, loader->next) + 1;
	if (!frame)
		return;
	time_series_add(&loader->series, frame->number,
			frame_span_of(frame, loader->source.recorded->time_ns),
			summary_value_of(series_loader_value(loader)));
	vec_each(firing, &frame->fired.firings)
		time_series_add_firing(
			&loader->series,
			(struct series_firing){ .alert = firing->alert,
						.name = firing->name,
						.pid = firing->pid,
						.value = firing->value.number,
						.status = (uint8_t)firing->value.status });
}

bool series_loader_step(struct series_loader *loader, uint64_t first, uint64_t last,
			uint64_t deadline)
{
	time_series_drop_before(&loader->series, first);
	loader->next = MAX(loader->next, first);
	while (loader->next <= last) {
		if (loader->next >= loader->decode_until)
			try_summary(loader, last);
		else
			decode_frame(loader, last);
		if (now_ns() > deadline)
			break;
	}
	return loader->next > last;
}
