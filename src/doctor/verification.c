#include "doctor/verification.h"

#include <errno.h>
#include <sys/param.h>

#include "counter/kernel.h"
#include "counter/known_work.h"
#include "doctor/diagnosis.h"
#include "util/clock.h"
#include "util/text.h"

#define ALONE_NS (80 * NS_PER_MS)
#define MULTIPLEXED_NS (250 * NS_PER_MS) /* on each CPU; several rotations of all the groups */
#define MOST_ATTEMPTS 3
#define LAST_REPEAT_NS (8 * NS_PER_S)
#define LAST_START_NS (16 * NS_PER_S)

/* What one loop counts. Its status has no number until that has been measured. */
typedef struct value loop_rates[QUANTITY_COUNT];

struct core_type {
	const char *name; /* NULL unless the CPU is hybrid */
	int cpu;
	loop_rates alone, by_perf;
};

struct verifier {
	struct verification *verification;
	const struct examination *examination;
	struct worker worker;
	struct core_pmus cores;
	struct core_type types[MAX_CORE_PMUS];
	size_t type_count;
	int second_cpu; /* to hop to where there is only one core type; -1 if there is none */
	unsigned quantities;
	bool without_perf;
	uint64_t started;
};

static void omit(struct verifier *verifier, const char *what, const char *reason)
{
	vec_each(omission, &verifier->verification->omissions)
		if (!strcmp(omission->what, what))
			return;
	struct omission *omission = vec_push(&verifier->verification->omissions);

	omission->what = what;
	text_copy(omission->reason, sizeof(omission->reason), reason);
}

/* An event that opens and cannot be believed stays in, and so fails its checks. */
static void choose_quantities(struct verifier *verifier)
{
	const struct examination *examination = verifier->examination;

	verifier->quantities = QUANTITY_BIT(QUANTITY_CPU_TIME);
	for (enum quantity quantity = 0; quantity < QUANTITY_CPU_TIME; quantity++) {
		for (size_t i = 0; i < examination->count; i++) {
			const struct examined *event = &examination->events[i];
			char reason[256];

			if (strcmp(event->name, quantity_name(quantity)) != 0)
				continue;
			diagnose_reason(reason, sizeof(reason), examination, event);
			if (event->proof.finding == FOUND_OK || event->fails_in_monitor ||
			    finding_is_faulty(event->proof.finding))
				verifier->quantities |= QUANTITY_BIT(quantity);
			else
				omit(verifier, event->name, reason);
		}
	}
}

static bool find_core_types(struct verifier *verifier, struct error *error)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return fail(error, "cannot tell which CPUs ptop may use: %s", strerror(errno));
	core_pmus_read(&verifier->cores, kernel_root());
	verifier->second_cpu = -1;
	for (int cpu = 0; cpu < CPU_SETSIZE && verifier->type_count < MAX_CORE_PMUS; cpu++) {
		const char *name = core_pmus_type_of(&verifier->cores, cpu);
		bool known = false;

		if (!CPU_ISSET((size_t)cpu, &allowed))
			continue;
		for (size_t i = 0; i < verifier->type_count; i++)
			known |= verifier->types[i].name == name;
		if (known) {
			verifier->second_cpu = cpu;
			continue;
		}
		struct core_type *type = &verifier->types[verifier->type_count++];

		*type = (struct core_type){ .name = name, .cpu = cpu };
		for (int i = 0; i < QUANTITY_COUNT; i++)
			type->alone[i] = type->by_perf[i] = value_unknown(PTOP_NOT_COUNTED);
	}
	if (verifier->type_count < verifier->cores.count)
		omit(verifier, "a core type", "ptop may run on none of its CPUs");
	return true;
}

/* Page faults come with each order, however many loops it has. */
static void take_rates(loop_rates rates, const struct trial_result *result)
{
	for (int quantity = 0; quantity < QUANTITY_CPU_TIME; quantity++) {
		rates[quantity] = result->values[quantity][0];
		if (quantity != QUANTITY_FAULTS)
			rates[quantity].number /= (double)result->done.loops[0];
	}
}

/* A NULL type hops between all of them. */
static struct trial plan_trial(const struct verifier *verifier, const struct verified_run *run,
			       const struct core_type *type)
{
	struct trial trial = {
		.engine = run->engine,
		.quantities = verifier->quantities,
		.copies = 1,
		.order.faults = true,
	};
	struct work_order *order = &trial.order;

	for (size_t i = 0; i < verifier->type_count; i++)
		if (!type || type == &verifier->types[i])
			order->cpus[order->cpu_count++] = verifier->types[i].cpu;
	if (!type && order->cpu_count == 1)
		order->cpus[order->cpu_count++] = verifier->second_cpu;
	order->cpu_ns = run->multiplexed ? MULTIPLEXED_NS * order->cpu_count : ALONE_NS;
	if (run->multiplexed) {
		trial.quantities &= HARDWARE_QUANTITIES;
		unsigned events = (unsigned)__builtin_popcount(trial.quantities);

		/* The margin is for a core type with more counters than the one examined. */
		trial.copies = MIN(verifier->examination->counters_at_once / events + 2,
				   (unsigned)MOST_COPIES);
		order->faults = false;
	}
	return trial;
}

static void ask_perf(struct verifier *verifier, struct core_type *type)
{
	struct trial trial = plan_trial(verifier, &(struct verified_run){ .attempts = 0 }, type);
	struct trial_result result;
	struct error error;

	if (verifier->without_perf || trial.quantities == QUANTITY_BIT(QUANTITY_CPU_TIME))
		return;
	verifier->without_perf = !perf_trial_run(&trial, &verifier->worker, &result, &error);
	if (verifier->without_perf) {
		error_prefix(&error, "not compared, because ");
		omit(verifier, "perf", error.text);
	} else {
		take_rates(type->by_perf, &result);
	}
}

static bool expect_of_work(enum quantity quantity, const struct work_done *done,
			   struct expectation *expected)
{
	uint64_t number = quantity == QUANTITY_FAULTS     ? done->faults
			  : quantity == QUANTITY_CPU_TIME ? done->cpu_ns
							  : 0;

	for (size_t i = 0; quantity == QUANTITY_INSTRUCTIONS && i < MAX_CORE_PMUS; i++)
		number += done->loops[i] * WORK_STEADY_INSTRUCTIONS;
	*expected = (struct expectation){ .basis = BASIS_WORK, .number = (double)number };
	return number;
}

/* Each core type's loops are taken at that type's own rate. */
static bool expect_of_rates(const struct verifier *verifier, const struct core_type *pinned,
			    enum quantity quantity, const struct work_done *done,
			    struct expectation *expected)
{
	for (size_t i = 0; i < MAX_CORE_PMUS && done->loops[i]; i++) {
		const struct core_type *type =
			pinned ? pinned : &verifier->types[i % verifier->type_count];
		struct value rate =
			(expected->basis == BASIS_PERF ? type->by_perf : type->alone)[quantity];

		if (!value_known(rate))
			return false;
		expected->number +=
			rate.number * (quantity == QUANTITY_FAULTS ? 1 : (double)done->loops[i]);
		expected->estimated |= rate.status != PTOP_EXACT;
	}
	return true;
}

static void judge(const struct verifier *verifier, struct verified_run *run,
		  const struct core_type *type, const struct trial *trial,
		  const struct trial_result *result)
{
	struct check *next = run->checks;

	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
		struct expectation alone = { .basis = BASIS_ALONE }, known;
		struct expectation by_perf = { .basis = BASIS_PERF };
		const struct value *values = result->values[quantity];
		const struct check *first = next;

		if (!(trial->quantities & QUANTITY_BIT(quantity)))
			continue;
		if (expect_of_work(quantity, &result->done, &known))
			*next++ = check_values(quantity, known, values, trial->copies);
		else if (expect_of_rates(verifier, type, quantity, &result->done, &alone))
			*next++ = check_values(quantity, alone, values, trial->copies);
		if (type && !run->multiplexed &&
		    expect_of_rates(verifier, type, quantity, &result->done, &by_perf))
			*next++ = check_values(quantity, by_perf, values, 1);
		/* With nothing to compare it with, a count must still have a number. */
		if (next == first && !value_known(values[0]))
			*next++ = check_values(quantity, known, values, 1);
	}
	run->check_count = (size_t)(next - run->checks);
}

static bool is_worth_repeating(const struct verifier *verifier, const struct verified_run *run)
{
	bool noisy = false;

	for (size_t i = 0; i < run->check_count; i++) {
		if (check_may_be_noise(&run->checks[i]))
			noisy = true;
		else if (run->checks[i].outcome == OUTCOME_DIFFERS)
			return false;
	}
	return noisy && run->attempts < MOST_ATTEMPTS &&
	       now_ns() - verifier->started < LAST_REPEAT_NS;
}

static bool was_multiplexed(const struct verified_run *run)
{
	for (size_t i = 0; i < run->check_count; i++)
		if (run->checks[i].got.status != PTOP_EXACT)
			return true;
	return false;
}

static bool run_case(struct verifier *verifier, struct verified_run run, struct core_type *type,
		     struct error *error)
{
	struct trial trial = plan_trial(verifier, &run, type);
	bool is_plain = type && !run.multiplexed;
	bool is_reference = is_plain && run.engine == ENGINE_TASK;
	struct trial_result result;

	if (now_ns() - verifier->started > LAST_START_NS) {
		omit(verifier, "some runs", "the machine was too busy to finish them in time");
		return true;
	}
	run.hopping = !type;
	text_copy(run.core_type, sizeof(run.core_type), type && type->name ? type->name : "");
	do {
		/* The noise may have been in perf's run, so that is repeated too. */
		if (is_reference || (is_plain && run.attempts))
			ask_perf(verifier, type);
		if (!trial_run(&trial, &verifier->worker, &result, error))
			return false;
		judge(verifier, &run, type, &trial, &result);
		run.attempts++;
	} while (is_worth_repeating(verifier, &run));
	if (is_reference)
		take_rates(type->alone, &result);
	if (run.multiplexed && !was_multiplexed(&run))
		omit(verifier, "multiplexing",
		     "in at least one run, all the groups fitted at once");
	*vec_push(&verifier->verification->runs) = run;
	return true;
}

static bool run_engine(struct verifier *verifier, enum engine_kind engine, struct error *error)
{
	bool can_hop = verifier->type_count > 1 || verifier->second_cpu >= 0;
	int passes = verifier->quantities & HARDWARE_QUANTITIES ? 2 : 1;

	if (!can_hop)
		omit(verifier, "hopping", "ptop may run on only one CPU");
	for (int pass = 0; pass < passes; pass++) {
		struct verified_run run = { .engine = engine, .multiplexed = pass };

		for (size_t i = 0; i < verifier->type_count; i++)
			if (!run_case(verifier, run, &verifier->types[i], error))
				return false;
		if (can_hop && !run_case(verifier, run, NULL, error))
			return false;
	}
	return true;
}

bool verify(struct verification *verification, const struct examination *examination,
	    bool (*wait)(int fd, uint64_t deadline), struct error *error)
{
	struct verifier verifier = { verification, examination, .worker.wait = wait,
				     .started = now_ns() };

	*verification = (struct verification){ .runs.len = 0 };
	choose_quantities(&verifier);
	bool started = find_core_types(&verifier, error) && worker_start(&verifier.worker, error);
	bool finished = started && run_engine(&verifier, ENGINE_TASK, error);

	if (!examination->engines.switch_can_run) {
		omit(&verifier, "switch engine", examination->engines.reason);
	} else if (finished && !run_engine(&verifier, ENGINE_SWITCH, error)) {
		/* It was tried on another screen's events, and may still refuse these. */
		omit(&verifier, "switch engine", error->text);
		finished = !verifier.worker.interrupted;
	}
	if (started)
		worker_stop(&verifier.worker);
	return finished;
}

void verification_done(struct verification *verification)
{
	vec_free(&verification->runs);
	vec_free(&verification->omissions);
}

size_t verification_count(const struct verification *verification, unsigned quantities,
			  enum outcome outcome)
{
	size_t count = 0;

	vec_each(run, &verification->runs)
		for (size_t i = 0; i < run->check_count; i++)
			count += quantities & QUANTITY_BIT(run->checks[i].quantity) &&
				 run->checks[i].outcome == outcome;
	return count;
}

bool verification_passed(const struct verification *verification)
{
	return verification_count(verification, ~0U, OUTCOME_AGREES) &&
	       !verification_count(verification, ~0U, OUTCOME_DIFFERS);
}
