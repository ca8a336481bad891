/* `ptop replay --peaks`: finds the peaks in the time series, and decodes only their frames. */
#include <sys/param.h>
#include <unistd.h>

#include "output/peaks.h"
#include "pipeline/printer.h"
#include "pipeline/replay.h"
#include "pipeline/series_loader.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"
#include "view/cell.h"
#include "view/peaks.h"

/* Of a longer peak, its highest frame is decoded, and a few more that are evenly spaced. */
#define MOST_FRAMES_DECODED_WHOLE 24
#define SPACED_FRAMES 8
#define MOST_ALERT_LINES 200
#define PROGRESS_INTERVAL NS_PER_S

struct peak_search {
	struct replay *replay;
	struct series_loader loader;
	struct peak_report report;
};

/* A title is looked for first among the tasks' columns, since -o takes titles too. */
static struct ref sort_column(const struct plan *plan, const char *sort)
{
	for (int list = 0; *sort && list < COLUMN_LISTS; list++)
		vec_each(column, &plan->columns[list])
			if (text_iequal(sort, plan_name_of(plan, *column)) ||
			    plan_column_has_title(plan, *column, sort))
				return *column;
	return column_find(plan, sort);
}

static bool choose_metric(struct peak_search *search, const struct plan *plan, struct error *error)
{
	const struct options *options = search->replay->options;
	struct ref column = sort_column(plan, options->view.sort);

	if (options->sort_chosen && !column_has_total(column))
		return fail(error, "-o %.60s has no peaks (choose a measured column, such as cpu)",
			    options->view.sort);
	if (options->sort_chosen && options->view.reversed)
		return fail(error, "--peaks lists the highest moments (leave out the - of -o)");
	column = column_or_cpu(plan, column);
	series_loader_choose(&search->loader, plan, column);
	search->report = (struct peak_report){ .metric = xstrdup(plan_name_of(plan, column)),
					       .title = xstrdup(plan_title_of(plan, column)),
					       .decimals = column_decimals(plan, column),
					       .is_bytes = column.kind == REF_FIELD };
	return true;
}

static void load(struct series_loader *loader, uint64_t first, uint64_t last)
{
	bool shown = false;

	while (!series_loader_step(loader, first, last, now_ns() + PROGRESS_INTERVAL)) {
		if (!isatty(STDERR_FILENO))
			continue;
		fprintf(stderr, "\rptop: reading the frames, %d%%",
			(int)(100 * (loader->next - first) / (last + 1 - first)));
		shown = true;
	}
	if (shown)
		fprintf(stderr, "\r%40s\r", "");
}

static void decode(struct peak_search *search, uint64_t number, struct name_shares *shares,
		   struct peak_line *line)
{
	const struct frame *frame = replay_source_read(&search->loader.source, number, number);

	if (!frame)
		return;
	struct value value = series_loader_value(&search->loader);

	name_shares_add(shares, frame, column_find(frame->plan, search->loader.name), value);
	if (line->highest_ns && value_known(line->value) &&
	    !(value_known(value) && value.number > line->value.number))
		return;
	line->value = value;
	line->highest_ns = search->loader.source.recorded->time_ns;
}

static void add_line(struct peak_search *search, const struct peak *peak)
{
	const struct time_series *series = &search->loader.series;
	const struct time_point *points = series->points.items;
	const struct time_point *first = &points[peak->first], *last = &points[peak->last];
	size_t count = peak->last - peak->first + 1;
	size_t stride = count <= MOST_FRAMES_DECODED_WHOLE ? 1 : count / SPACED_FRAMES;
	struct name_shares shares = { .names = NULL };
	struct peak_line line = {
		.first = first->number,
		.last = last->number,
		.time_ns = first->time_ms * NS_PER_MS,
		.duration_ns = (last->time_ms - point_start_ms(first)) * NS_PER_MS,
	};

	for (size_t i = peak->first + (peak->top - peak->first) % stride; i <= peak->last;
	     i += stride)
		decode(search, points[i].number, &shares, &line);
	name_shares_take(&shares, &line);
	/* Its frames are damaged, and only the summary's rounded number is left. */
	if (!line.highest_ns) {
		line.highest_ns = points[peak->top].time_ms * NS_PER_MS;
		line.value = point_known(&points[peak->top])
				     ? (struct value){ (double)peak->value, 1, PTOP_SCALED }
				     : value_unknown(PTOP_UNMONITORED);
	}
	vec_each(firing, &series->firings) {
		if (firing->number < line.first || firing->number > line.last)
			continue;
		line.firings = line.firings ? line.firings : firing;
		line.firing_count++;
	}
	*vec_push(&search->report.lines) = line;
}

static bool is_listed(const struct peak_report *report, uint64_t number)
{
	vec_each(line, &report->lines)
		if (number >= line->first && number <= line->last)
			return true;
	return false;
}

/* A moment at which an alert fired stands out too. Returns how many are left out. */
static size_t add_alerts(struct peak_search *search, size_t most)
{
	const struct time_series *series = &search->loader.series;
	size_t added = 0, left_out = 0;

	for (size_t i = series->points.len; i--;) {
		const struct time_point *point = &series->points.items[i];

		if (!point->fired || is_listed(&search->report, point->number))
			continue;
		if (added++ < most)
			add_line(search, &(struct peak){ i, i, i, level_to_number(point->level) });
		else
			left_out++;
	}
	return left_out;
}

static int highest_first(const void *left, const void *right)
{
	const struct peak_line *a = left, *b = right;

	if (value_known(a->value) != value_known(b->value))
		return value_known(a->value) ? -1 : 1;
	return value_known(a->value) && a->value.number != b->value.number
		       ? ORDER(b->value.number, a->value.number)
		       : ORDER(a->first, b->first);
}

static void list_peaks(struct peak_search *search)
{
	const struct time_series *series = &search->loader.series;
	struct peak_report *report = &search->report;
	size_t most = (size_t)search->replay->options->frames;
	peak_list peaks = peaks_find(series, 0, UINT64_MAX, most ? most : USUAL_PEAKS);
	struct error message;

	report->first_ns = series->points.items[0].time_ms * NS_PER_MS;
	report->last_ns = series->points.items[series->points.len - 1].time_ms * NS_PER_MS;
	vec_each(peak, &peaks)
		add_line(search, peak);
	size_t left_out = add_alerts(search, most ? most - peaks.len : MOST_ALERT_LINES);

	vec_free(&peaks);
	vec_sort(&report->lines, highest_first);
	if (!left_out && !series->firings_left_out)
		return;
	error_set(&message, "more alerts fired than are listed (raise -n, or use --from and --to)");
	replay_source_warn(&search->replay->source, &message);
}

static bool check_series(const struct peak_search *search, struct error *error)
{
	const struct series_loader *loader = &search->loader;
	const struct time_point *points = loader->series.points.items;

	if (!loader->series.points.len)
		return fail(error, "it has no frame at that time (see --info)");
	if (tick_filter_chooses(loader->source.filter) && !loader->source.filtered.matched)
		return fail(error, NO_SUCH_PROCESS);
	vec_each(point, &loader->series.points)
		if (point_known(point))
			return true;
	return fail(error, "%.60s is unknown in every frame: %s (choose another column with -o)",
		    loader->name, status_meaning((enum ptop_status)points->status));
}

static int search_and_print(struct peak_search *search, struct printer *printer)
{
	struct replay *replay = search->replay;
	struct byte_store *store = &replay->input.store;
	struct extent extent = byte_store_extent(store);
	uint64_t first =
		MAX(byte_store_frame_at(store, replay->source.from_ns), extent.first.number);
	struct replay_source *source = &search->loader.source;
	struct error error;

	/* The columns are those of the span's first frame. */
	const struct frame *frame =
		replay_source_read(source, MIN(first, extent.last.number), UINT64_MAX);

	if (frame && !choose_metric(search, frame->plan, &error))
		return report(&error, EXIT_USAGE);
	if (frame)
		load(&search->loader, first, extent.last.number);
	if (!check_series(search, &error)) {
		replay_source_warn(&replay->source, &error);
		return EXIT_FAILURE;
	}
	list_peaks(search);
	printer_begin(printer);
	print_peaks(printer->out, &search->report, printer->format);
	if (!*source->passed_damage.text)
		return EXIT_SUCCESS;
	replay_source_warn(&replay->source, &source->passed_damage);
	return EXIT_FAILURE;
}

/* The search goes back to the peaks that it has found, so it needs all of a stream at once. */
static bool read_whole_stream(struct recording_input *input, struct error *error)
{
	uint64_t begin = input->store.begin;

	while (input->store.begin == begin && recording_input_read(input, begin))
		continue;
	return input->store.begin == begin ||
	       fail(error,
		    "--peaks takes at most 64 MiB from a pipe (put the recording in a file)");
}

int replay_print_peaks(struct replay *replay)
{
	struct peak_search search = { .replay = replay };
	struct printer printer;
	struct error error;

	if (!read_whole_stream(&replay->input, &error) ||
	    !printer_open(&printer, replay->options, replay->input.fd, &error))
		return report(&error, EXIT_FAILURE);
	series_loader_init(&search.loader, &replay->input.store, &replay->replan, &replay->filter);
	int status = search_and_print(&search, &printer);

	series_loader_done(&search.loader);
	free(search.report.metric);
	free(search.report.title);
	vec_free(&search.report.lines);
	return printer_close(&printer, status);
}
