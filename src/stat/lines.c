#include "stat/lines.h"

#include <math.h>
#include <sys/param.h>

#include "stat/derived.h"
#include "util/text.h"

#define USUAL_DECIMALS 2
#define BYTES_PER_MB (1024.0 * 1024)

struct printing {
	const struct tally *tally;
	const struct stat_options *options;
	const struct perf_layout *layout;
};

const char *lines_unit_of(const struct event *event)
{
	return event_is_clock(event) ? "msec" : event->unit;
}

void lines_name_counter(const struct inherit_setup *setup, size_t counter,
			char name[LINE_NAME_SIZE])
{
	text_copy(name, EVENT_NAME_SIZE, setup->set.plan->counters.items[counter].name);
	char *repeat = strrchr(name, '#');

	if (repeat && is_digit(repeat[1]))
		*repeat = '\0';
	if (inherit_setup_narrowed(setup, counter))
		text_append(name, LINE_NAME_SIZE, "%s", strpbrk(name, ":/") ? "u" : ":u");
}

/* NULL without --for-each-cgroup. */
static const char *cgroup_of_row(const struct tally *tally, const struct tally_row *row)
{
	const struct inherit_plan *counted = tally->setup->counted;

	return counted->row_cgroups.len ? counted->row_cgroups.items[row->name.cgroup] : NULL;
}

static struct value value_of_metric(const struct tally *tally, const struct tally_row *row,
				    const struct shown_metric *shown)
{
	return figures_value(&row->figures, tally->setup->set.plan,
			     (struct ref){ REF_METRIC, shown->metric });
}

static struct perf_figure figure_of_metric(const struct tally *tally, const struct tally_row *row,
					   const struct shown_metric *shown)
{
	const struct plan_metric *metric = &tally->setup->set.plan->metrics.items[shown->metric];
	struct perf_figure figure =
		figure_of(value_of_metric(tally, row, shown), STYLE_METRIC, shown->label);

	figure.decimals = MAX(metric->decimals, USUAL_DECIMALS);
	return figure;
}

static void add_metrics(const struct tally *tally, const struct tally_row *row, size_t counter,
			perf_figures *figures)
{
	vec_each(shown, &tally->selection->metrics) {
		if (shown->counter != counter)
			continue;
		struct perf_figure *figure = vec_push(figures);

		*figure = figure_of_metric(tally, row, shown);
		/* Only its line's percentage can mark a metric as partial. */
		if (value_of_metric(tally, row, shown).status == PTOP_PARTIAL &&
		    figures_counter(&row->figures, counter)->count.status != PTOP_PARTIAL)
			figure->known = false;
	}
}

static bool is_left_out(const struct tally *tally, const struct tally_row *row, size_t counter)
{
	const struct inherit_setup *setup = tally->setup;
	const struct member *member = &setup->set.members[counter];
	const struct tally_cell *cell = &row->cells[INPUT_COUNT + counter];

	/* Most of a machine's threads do nothing. */
	if (setup->request->split == SPLIT_THREAD)
		return setup->request->all_cpus && !cell->sum.value &&
		       cell->sum.status <= PTOP_EXACT;
	if (setup->request->split != SPLIT_CPU)
		return false;
	if (member->event.class == EVENT_TOOL)
		return member->event.attr.config == TOOL_DURATION_TIME && row != tally->rows &&
		       !tally->selection->metrics.len;
	/* A package's event is read through one of its CPUs, and a core type's on its own. */
	return member->status == PTOP_EXACT && !cell->targets;
}

static void add_count(const struct printing *printing, const struct tally_row *row, size_t counter,
		      struct perf_line *line)
{
	const struct event *event =
		&printing->tally->setup->set.plan->counters.items[counter].event;
	const struct count *count = &figures_counter(&row->figures, counter)->count;
	double scale = event_is_clock(event) ? 1e-6 : event->scale;
	long double mean = printing->options->no_scale
				   ? (long double)count->raw
				   : row->cells[INPUT_COUNT + counter].spread.mean;

	count_add(&line->count, count);
	line->amount += mean * (long double)scale;
	line->fractional = floor(scale) != scale;
}

/* The row of a CPU, and the core that it belongs to. */
struct ranked_row {
	const struct tally_row *row;
	uint64_t rank;
	struct row_name core;
};

typedef VEC(struct ranked_row) ranked_rows;

/* Prints the sum of the rows from `first` to `end`. Only a single row has figures and a spread. */
static void print_counter(const struct printing *printing, const char *label,
			  const struct ranked_row *first, const struct ranked_row *end,
			  size_t counter)
{
	const struct tally *tally = printing->tally;
	const struct inherit_setup *setup = tally->setup;
	const struct tally_row *row = first->row;
	const struct tally_cell *cell = &row->cells[INPUT_COUNT + counter];
	const char *cgroup = cgroup_of_row(tally, row);
	char name[LINE_NAME_SIZE];

	lines_name_counter(setup, counter, name);
	struct perf_line line = {
		.label = label,
		.cpus = MAX(cell->targets, 1),
		.event = name,
		.unit = lines_unit_of(&setup->set.plan->counters.items[counter].event),
		.cgroup = cgroup ? cgroup : cgroup_of_counter(setup->counted, counter),
	};

	for (const struct ranked_row *each = first; each < end; each++)
		add_count(printing, each->row, counter, &line);
	if (end == first + 1) {
		line.spread_percent = spread_percent(&cell->spread);
		add_metrics(tally, row, counter, &line.figures);
		if (!line.figures.len && perf_line_has_number(&line))
			derive_figures(setup, row, counter, &line.figures);
	}
	perf_print_line(printing->layout, &line);
	vec_free(&line.figures);
}

static int highest_first(const void *a, const void *b)
{
	const struct ranked_row *first = a, *second = b;

	return first->rank != second->rank ? ORDER(second->rank, first->rank)
					   : ORDER(first->row->name.key, second->row->name.key);
}

static void print_by_core(const struct printing *printing, ranked_rows *rows, size_t counter)
{
	vec_each(ranked, rows) {
		row_name_cpu(&ranked->core, SPLIT_CORE, ranked->row->name.cpu);
		ranked->rank = UINT64_MAX - ranked->core.key;
	}
	vec_sort(rows, highest_first);
	for (size_t first = 0, end = 0; first < rows->len; first = end) {
		const struct ranked_row *items = rows->items;

		while (end < rows->len && items[end].rank == items[first].rank)
			end++;
		if (!printing->options->percore_show_thread)
			print_counter(printing, items[first].core.label, items + first, items + end,
				      counter);
		for (size_t i = first; printing->options->percore_show_thread && i < end; i++)
			print_counter(printing, items[i].row->name.label, items + first,
				      items + end, counter);
	}
}

/* CPUs keep their order, and threads are listed busiest first. */
static void print_across_rows(const struct printing *printing, size_t cgroup, size_t counter)
{
	const struct tally *tally = printing->tally;
	bool of_threads = printing->layout->split == SPLIT_THREAD;
	ranked_rows rows = { 0 };

	for (const struct tally_row *row = tally->rows; row; row = row->hh.next) {
		uint64_t count = figures_counter(&row->figures, counter)->count.value;

		if (row->name.cgroup == cgroup && !is_left_out(tally, row, counter))
			*vec_push(&rows) =
				(struct ranked_row){ .row = row, .rank = of_threads ? count : 0 };
	}
	vec_sort(&rows, highest_first);
	if (!of_threads && tally->setup->set.plan->counters.items[counter].event.per_core)
		print_by_core(printing, &rows, counter);
	else
		vec_each(ranked, &rows)
			print_counter(printing, ranked->row->name.label, ranked, ranked + 1,
				      counter);
	vec_free(&rows);
}

static void print_counts(const struct printing *printing)
{
	const struct tally *tally = printing->tally;
	size_t count = tally->setup->set.plan->counters.len;
	enum stat_split split = printing->layout->split;

	if (split == SPLIT_CPU || split == SPLIT_THREAD) {
		for (size_t cgroup = 0; cgroup < MAX(tally->setup->counted->row_cgroups.len, 1);
		     cgroup++)
			for (size_t i = 0; i < count; i++)
				print_across_rows(printing, cgroup, i);
		return;
	}
	for (const struct tally_row *row = tally->rows; row; row = row->hh.next) {
		struct ranked_row only = { .row = row };

		for (size_t i = 0; i < count; i++)
			print_counter(printing, row->name.label, &only, &only + 1, i);
	}
}

/* With no line of its own, a figure's title has to say which event and cgroup it is for. */
static void entitle(struct perf_figure *figure, const struct inherit_setup *setup, size_t counter)
{
	const char *cgroup = cgroup_of_counter(setup->counted, counter);
	bool of_core_type = setup->cores.count > 1 && *setup->set.members[counter].event.pmu;
	char name[LINE_NAME_SIZE];

	lines_name_counter(setup, counter, name);
	if (cgroup && *cgroup)
		text_append(figure->title, sizeof(figure->title), "%s ", cgroup);
	if (figure->style != STYLE_METRIC && (of_core_type || text_after(figure->unit, "of all")))
		text_append(figure->title, sizeof(figure->title), "%s ", name);
	text_append(figure->title, sizeof(figure->title), "%s", figure->unit);
}

static void add_columns(const struct tally *tally, const struct tally_row *row,
			perf_figures *figures)
{
	const struct inherit_setup *setup = tally->setup;
	const struct plan *plan = setup->set.plan;

	vec_each(shown, &tally->selection->metrics) {
		struct perf_figure *figure = vec_push(figures);

		*figure = figure_of_metric(tally, row, shown);
		entitle(figure, setup, shown->counter);
	}
	for (size_t counter = 0; counter < plan->counters.len; counter++) {
		size_t first = figures->len;

		if (plan->counters.items[counter].group >= setup->counted->metric_groups)
			derive_columns(setup, row, counter, figures);
		for (size_t i = first; i < figures->len; i++)
			entitle(&figures->items[i], setup, counter);
	}
}

static void print_figures(const struct printing *printing, struct perf_line *line,
			  bool *with_heading)
{
	if (*with_heading)
		perf_print_titles(printing->layout, line);
	*with_heading = false;
	perf_print_figures(printing->layout, line);
	vec_free(&line->figures);
}

static void print_only_figures(const struct printing *printing, bool with_heading)
{
	const struct tally *tally = printing->tally;

	for (const struct tally_row *row = tally->rows; row; row = row->hh.next) {
		struct perf_line line = { .label = row->name.label,
					  .cpus = 1,
					  .cgroup = cgroup_of_row(tally, row) };
		bool shown = printing->layout->split != SPLIT_THREAD;

		for (size_t i = 0; i < tally->setup->set.plan->counters.len; i++) {
			line.cpus = MAX(line.cpus, row->cells[INPUT_COUNT + i].targets);
			shown |= !is_left_out(tally, row, i);
		}
		if (!shown)
			continue;
		add_columns(tally, row, &line.figures);
		print_figures(printing, &line, &with_heading);
	}
}

static void print_ports(const struct printing *printing, bool with_heading)
{
	vec_each(port, &printing->tally->selection->ports) {
		const struct tally_row *row = printing->tally->rows;
		struct perf_line line = { .label = port->label };

		while (row && row->name.cpu != port->cpu)
			row = row->hh.next;
		for (size_t i = 0; row && i < IOSTAT_COLUMNS; i++) {
			const struct count *count =
				&figures_counter(&row->figures, port->first_counter + i)->count;
			struct perf_figure *figure = vec_push(&line.figures);

			*figure = figure_of(
				value_of_count(count, IOSTAT_BYTES_PER_COUNT / BYTES_PER_MB),
				STYLE_WHOLE, "MB");
			text_copy(figure->title, sizeof(figure->title), iostat_titles[i]);
		}
		if (row)
			print_figures(printing, &line, &with_heading);
	}
}

void lines_print(const struct tally *tally, const struct stat_options *options,
		 const struct perf_layout *layout, bool with_heading)
{
	struct printing printing = { tally, options, layout };

	if (options->iostat) {
		print_ports(&printing, with_heading);
	} else if (options->metric_only) {
		print_only_figures(&printing, with_heading);
	} else {
		if (with_heading && layout->stamp && layout->form == FORM_TABLE)
			perf_table_heading(layout);
		print_counts(&printing);
	}
}
