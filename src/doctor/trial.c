#include "doctor/trial.h"

#include "config/planner.h"
#include "model/model.h"
#include "util/clock.h"
#include "util/text.h"

#define EVENTS_SIZE 2048

const char *quantity_name(enum quantity quantity)
{
	static const char *const names[QUANTITY_COUNT] = { "cycles",      "instructions",
							   "branches",    "branch-misses",
							   "page-faults", "cpu_time" };

	return names[quantity];
}

/* The hardware events go in pairs, as on the overview screen. */
static void list_events(char events[EVENTS_SIZE], const struct trial *trial)
{
	*events = '\0';
	for (unsigned i = 0; i < 2 * trial->copies; i++) {
		unsigned first = i % 2 ? QUANTITY_BRANCHES : QUANTITY_CYCLES;
		char pair[64] = "";

		for (unsigned quantity = first; quantity < first + 2; quantity++)
			if (trial->quantities & QUANTITY_BIT(quantity))
				text_append(pair, sizeof(pair), "%s%s:u", *pair ? "," : "",
					    quantity_name((enum quantity)quantity));
		if (*pair)
			text_append(events, EVENTS_SIZE, "{%s},", pair);
	}
	text_append(events, EVENTS_SIZE, "page-faults:u");
}

static void read_row(const struct frame *frame, const struct row *row, struct trial_result *result)
{
	const struct plan *plan = frame->plan;
	unsigned copies[QUANTITY_COUNT] = { 0 };

	result->values[QUANTITY_CPU_TIME][0] =
		value_of_count(&row->figures->measures[INPUT_CPU_TIME].count, 1);
	for (size_t i = 0; i < plan->counters.len; i++) {
		for (enum quantity quantity = 0; quantity < QUANTITY_CPU_TIME; quantity++) {
			const char *rest =
				text_after(plan->counters.items[i].name, quantity_name(quantity));

			if (rest && *rest == ':')
				result->values[quantity][copies[quantity]++] = figures_value(
					row->figures, plan, (struct ref){ REF_COUNTER, i });
		}
	}
}

static bool count_work(const struct trial *trial, struct worker *worker, const struct plan *plan,
		       struct collector *collector, struct trial_result *result,
		       struct error *error)
{
	struct model_options options = { .totals = TOTALS_NONE };
	struct model *model = model_new(&options);
	struct tick tick = { 0 };

	collector_tick(collector, &tick);
	model_describe(model, &tick);
	bool worked = worker_run(worker, &trial->order, collector, &result->done, error);

	if (worked) {
		collector_tick(collector, &tick);
		const struct frame *frame = model_apply(model, plan, &tick);

		vec_each(row, &frame->rows)
			if (row->kind == ROW_PROCESS && row->task->info.pid == worker->pid)
				read_row(frame, row, result);
	}
	tick_done(&tick);
	model_free(model);
	return worked;
}

bool trial_run(const struct trial *trial, struct worker *worker, struct trial_result *result,
	       struct error *error)
{
	struct collector_wants wants = { .view = SCOPE_TASK, .interval_ns = NS_PER_S };
	struct targets targets = { .command = 0 };
	char events[EVENTS_SIZE];

	for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
		for (int copy = 0; copy < MOST_COPIES; copy++)
			result->values[quantity][copy] = value_unknown(PTOP_UNMONITORED);
	list_events(events, trial);
	*vec_push(&targets.pids) = worker->pid;
	/* The user's files are left out: they may give an event's name another meaning. */
	struct config *config = config_from_text("", "", error);
	struct plan_request request = { .events = events, .scopes = SCOPE_BIT(SCOPE_TASK) };
	struct plan *plan = config ? plan_new(config, &request, error) : NULL;
	struct collector *collector =
		plan ? collector_new(trial->engine, &targets, &wants, plan, error) : NULL;
	bool counted = collector && count_work(trial, worker, plan, collector, result, error);

	if (collector)
		collector_free(collector);
	plan_free(plan);
	config_free(config);
	vec_free(&targets.pids);
	return counted;
}
