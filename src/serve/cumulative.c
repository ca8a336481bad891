#include "serve/cumulative.h"

#include <math.h>
#include <stdio.h>

#include "util/clock.h"
#include "util/utf8.h"

#define LABEL_SIZE 4096
/* A name keeps its place this long, which bounds how many series come and go. */
#define TENURE_NS (600 * NS_PER_S)
#define HEAT_HALF_LIFE_S 60
#define REMEMBERED_FOR_EACH_NAMED 10

/* A row that ran under a name that has no place. */
struct candidate {
	const struct row *row;
	size_t depth;
	uint64_t cpu_ns;
};

struct adding {
	struct odometer *odometer;
	const struct frame *frame;
	enum dial_kind kind;
};

/* Names that differ only in what a label cannot hold share a dial. */
static void clean_label(char label[LABEL_SIZE], const char *name)
{
	size_t length = 0;

	while (*name && length < LABEL_SIZE - 5) {
		const char *start = name;
		uint32_t character = utf8_next(&name);

		if (character == UTF8_REPLACEMENT || utf8_is_control(character))
			label[length++] = '?';
		else
			while (start < name)
				label[length++] = *start++;
	}
	label[length] = '\0';
}

static void label_of(char label[LABEL_SIZE], const struct row *row)
{
	if (row->kind == ROW_CPU)
		snprintf(label, LABEL_SIZE, "%d", row->cpu);
	else
		clean_label(label, row_name(row));
	/* As in "kworker/3:1-events", where the rest changes all the time. */
	if (row->task && row->task->info.kernel_thread)
		label[strcspn(label, "/")] = '\0';
}

static bool is_for_dials(const struct adding *adding, const struct row *row)
{
	const struct odometer *odometer = adding->odometer;

	if (adding->kind != DIAL_COMMAND)
		return row->kind == (adding->kind == DIAL_CPU ? ROW_CPU : ROW_CGROUP);
	if (row->kind == ROW_PROCESS)
		return !odometer->one_user || row->task->info.uid == odometer->user;
	return !odometer->one_user && (row->kind == ROW_OUTSIDE || row->kind == ROW_UNATTRIBUTED);
}

static struct dial *find(const struct adding *adding, const char *label)
{
	struct dial *dial;

	/* NOLINTNEXTLINE(clang-analyzer-core.*): it loses track of the label's length */
	HASH_FIND_STR(adding->odometer->dials[adding->kind], label, dial);
	return dial;
}

static struct dial *find_or_add(const struct adding *adding, const char *label)
{
	const struct plan *plan = adding->frame->plan;
	struct dial *dial = find(adding, label);

	if (dial)
		return dial;
	dial = xcalloc(1, sizeof(*dial) + plan_measures(plan) * sizeof(*dial->measures));
	dial->label = xstrdup(label);
	figures_init(&dial->figures, plan, adding->kind == DIAL_CPU ? SCOPE_CPU : SCOPE_TASK);
	HASH_ADD_KEYPTR(hh, adding->odometer->dials[adding->kind], dial->label, strlen(label),
			dial);
	return dial;
}

static void remove_dial(struct odometer *odometer, enum dial_kind kind, struct dial *dial)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
	HASH_DEL(odometer->dials[kind], dial);
	figures_done(&dial->figures);
	free(dial->label);
	free(dial);
}

static bool is_named(const struct adding *adding, const char *label)
{
	const struct dial *dial = find(adding, label);

	return dial && dial->named;
}

static bool has_named_ancestors(const struct adding *adding, const struct row *row)
{
	char label[LABEL_SIZE];

	for (const struct rollup_node *above = row->sum ? row->sum->parent : NULL; above;
	     above = above->parent) {
		clean_label(label, above->label);
		if (!is_named(adding, label))
			return false;
	}
	return true;
}

static struct dial *coldest(const struct adding *adding, bool named)
{
	const struct odometer *odometer = adding->odometer;
	struct dial *found = NULL;

	for (struct dial *dial = odometer->dials[adding->kind]; dial; dial = dial->hh.next)
		if (dial->named == named && strcmp(dial->label, ODOMETER_OTHER) != 0 &&
		    (!named || odometer->elapsed_ns - dial->named_at_ns >= TENURE_NS) &&
		    (!found || dial->heat < found->heat))
			found = dial;
	return found;
}

/* Gives whether a place is free, or has been freed for something that used this much CPU time. */
static bool make_place(const struct adding *adding, uint64_t cpu_ns)
{
	struct odometer *odometer = adding->odometer;

	if (odometer->named[adding->kind] < odometer->most_named)
		return true;
	struct dial *loser = coldest(adding, true);

	if (!loser || 2 * loser->heat >= (double)cpu_ns)
		return false;
	if (HASH_COUNT(odometer->dials[adding->kind]) >
	    (REMEMBERED_FOR_EACH_NAMED + 1) * odometer->most_named)
		remove_dial(odometer, adding->kind, coldest(adding, false));
	loser->named = false;
	odometer->named[adding->kind]--;
	return true;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->depth != b->depth ? ORDER(a->depth, b->depth) : ORDER(b->cpu_ns, a->cpu_ns);
}

/* The upper levels of cgroups come first, and within a level the busiest. */
static void give_names(const struct adding *adding)
{
	VEC(struct candidate) candidates = { 0 };
	char label[LABEL_SIZE];

	vec_each(row, &adding->frame->rows) {
		if (!row->figures->ran || !is_for_dials(adding, row))
			continue;
		struct candidate *candidate = vec_push(&candidates);

		candidate->row = row;
		candidate->cpu_ns = row->figures->measures[INPUT_CPU_TIME].count.value;
		for (const struct rollup_node *node = row->sum; node; node = node->parent)
			candidate->depth++;
	}
	vec_sort(&candidates, compare_candidates);
	vec_each(candidate, &candidates) {
		label_of(label, candidate->row);
		if (is_named(adding, label) || !strcmp(label, ODOMETER_OTHER) ||
		    !has_named_ancestors(adding, candidate->row))
			continue;
		if (adding->kind != DIAL_CPU && !make_place(adding, candidate->cpu_ns)) {
			if (adding->kind == DIAL_COMMAND)
				break;
			continue;
		}
		struct dial *dial = find_or_add(adding, label);

		dial->named = true;
		dial->named_at_ns = adding->odometer->elapsed_ns;
		adding->odometer->named[adding->kind]++;
	}
	vec_free(&candidates);
}

/* A cgroup holds its descendants, so only the uppermost of those without a name are summed. */
static void gather_rows(const struct adding *adding)
{
	char label[LABEL_SIZE];

	vec_each(row, &adding->frame->rows) {
		if (!is_for_dials(adding, row))
			continue;
		label_of(label, row);
		struct dial *dial = find(adding, label);

		if (!dial || !dial->named)
			dial = row->figures->ran && has_named_ancestors(adding, row)
				       ? find_or_add(adding, ODOMETER_OTHER)
				       : NULL;
		if (!dial)
			continue;
		dial->present = true;
		figures_add(&dial->figures, row->figures, adding->frame->plan, 0);
	}
}

static void advance(struct dial *dial, const struct frame *frame)
{
	frame_finish_figures(frame, &dial->figures, false, frame->summary.interval_ns);
	for (size_t i = 0; i < plan_measures(frame->plan); i++) {
		const struct count *count = &dial->figures.measures[i].count;
		struct mileage *mileage = &dial->measures[i];
		bool known = status_has_number(count->status);

		mileage->latest = *count;
		mileage->value += known ? count->value : 0;
		mileage->missed_ns += excess(count->total_ns, known ? count->counted_ns : 0);
		mileage->was_counted |= known && count->status != PTOP_IDLE;
		mileage->was_unknown |= !known;
	}
}

static void add_kind(const struct adding *adding)
{
	const struct frame *frame = adding->frame;
	struct dial *const *dials = &adding->odometer->dials[adding->kind];
	double kept = exp2(-ns_to_seconds(frame->summary.interval_ns) / HEAT_HALF_LIFE_S);

	give_names(adding);
	for (struct dial *dial = *dials; dial; dial = dial->hh.next) {
		figures_clear(&dial->figures, frame->plan);
		/* A command that is not running has a true zero. A CPU or a cgroup is gone. */
		dial->present = (adding->kind == DIAL_COMMAND && dial->named) ||
				!strcmp(dial->label, ODOMETER_OTHER);
	}
	gather_rows(adding);
	for (struct dial *dial = *dials; dial; dial = dial->hh.next) {
		uint64_t cpu_ns = dial->figures.measures[INPUT_CPU_TIME].count.value;

		dial->heat = kept * dial->heat + (1 - kept) * (double)cpu_ns;
		if (dial->present)
			advance(dial, frame);
	}
}

void odometer_add(struct odometer *odometer, const struct frame *frame)
{
	odometer->elapsed_ns += frame->summary.interval_ns;
	odometer->frames++;
	odometer->tasks_missed += frame->summary.tasks_missed;
	odometer->overflowed_frames += frame->summary.overflowed;
	for (enum dial_kind kind = DIAL_CPU; kind < DIAL_KINDS; kind++)
		add_kind(&(struct adding){ odometer, frame, kind });
}

void odometer_done(struct odometer *odometer)
{
	for (enum dial_kind kind = DIAL_CPU; kind < DIAL_KINDS; kind++)
		while (odometer->dials[kind])
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): as in remove_dial */
			remove_dial(odometer, kind, odometer->dials[kind]);
}
