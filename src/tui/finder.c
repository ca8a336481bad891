#include "tui/finder.h"

#include <sys/param.h>

#include "util/clock.h"
#include "util/text.h"
#include "view/moment.h"
#include "view/peaks.h"

void finder_init(struct finder *finder, struct byte_store *store, const struct replan *replan,
		 const struct tick_filter *filter)
{
	*finder = (struct finder){ .loaded = false };
	series_loader_init(&finder->loader, store, replan, filter);
}

void finder_cancel(struct finder *finder)
{
	finder->waiting = false;
	name_search_done(&finder->search);
}

void finder_done(struct finder *finder)
{
	finder_cancel(finder);
	series_loader_done(&finder->loader);
}

static void start_search(struct finder *finder, uint64_t first, bool running)
{
	name_search_done(&finder->search);
	name_search_init(&finder->search, finder->loader.store, finder->loader.source.filter,
			 finder->name, first, running);
}

void finder_ask(struct finder *finder, const struct request *request, uint64_t from)
{
	finder_cancel(finder);
	finder->wanted = request->travel.how;
	finder->direction = request->travel.amount < 0 ? -1 : 1;
	finder->from = from;
	finder->wrapped = false;
	if (finder->wanted == TRAVEL_NAME && *request->travel.name)
		text_copy(finder->name, sizeof(finder->name), request->travel.name);
	finder->waiting = finder->wanted != TRAVEL_NAME || *finder->name;
	if (finder->waiting && finder->wanted == TRAVEL_NAME)
		start_search(finder, from, true);
}

/* Returns the nearest of a span's peaks in the direction of the key, or 0. */
static uint64_t nearest_peak(struct finder *finder, uint64_t from_ms, uint64_t to_ms, size_t most,
			     size_t *count)
{
	const struct time_point *points = finder->loader.series.points.items;
	peak_list peaks = peaks_find(&finder->loader.series, from_ms, to_ms, most);
	const struct peak *nearest = NULL;
	char duration[MOMENT_SIZE];
	uint64_t number = 0;

	vec_each(peak, &peaks)
		if (ORDER(points[peak->top].number, finder->from) == finder->direction &&
		    (!nearest || ORDER(nearest->top, peak->top) == finder->direction))
			nearest = peak;
	if (nearest) {
		number = points[nearest->top].number;
		format_duration(duration, (points[nearest->last].time_ms -
					   point_start_ms(&points[nearest->first])) *
						  NS_PER_MS);
		error_set(&finder->answer, "This peak lasted %s. By height it is %zu of %zu%s.",
			  duration, (size_t)(nearest - peaks.items) + 1, peaks.len,
			  from_ms ? " in the span on show" : "");
	}
	*count = peaks.len;
	vec_free(&peaks);
	return number;
}

/*
 * A zoomed graph has peaks of its own, which may be too low to count in the whole. Past the
 * last of the highest peaks come the lower ones.
 */
static uint64_t find_peak(struct finder *finder, const struct timeline *timeline)
{
	uint64_t number = 0;
	size_t count = 0;

	if (timeline->zoom_ns)
		number = nearest_peak(finder, timeline->from_ns / NS_PER_MS,
				      timeline->to_ns / NS_PER_MS, USUAL_PEAKS, &count);
	if (!number)
		number = nearest_peak(finder, 0, UINT64_MAX, USUAL_PEAKS, &count);
	if (!number && count == USUAL_PEAKS)
		number = nearest_peak(finder, 0, UINT64_MAX, SIZE_MAX, &count);
	if (!number && !count)
		error_set(&finder->answer, "No moment stands out in %s. F6 chooses the column.",
			  finder->loader.name);
	else if (!number)
		error_set(&finder->answer, "There is no %s peak. %c goes the other way.",
			  finder->direction > 0 ? "later" : "earlier",
			  finder->direction > 0 ? 'J' : 'j');
	finder->waiting = false;
	return number;
}

static uint64_t find_alert(struct finder *finder)
{
	const struct time_series *series = &finder->loader.series;
	const struct time_point *point = time_series_next_fired(series, finder->from);

	finder->waiting = !point && !finder->loaded;
	if (point || finder->waiting)
		return point ? point->number : 0;
	point = time_series_next_fired(series, 0);
	if (!point)
		error_set(&finder->answer, "No alert has fired.");
	return point ? point->number : 0;
}

static uint64_t find_name(struct finder *finder, const struct extent *extent, uint64_t deadline)
{
	struct name_search *search = &finder->search;

	search->next = MAX(search->next, extent->first.number);
	if (!name_search_step(search, finder->wrapped ? finder->from : extent->last.number,
			      deadline))
		return 0;
	uint64_t found = search->found;

	if (!found && !finder->wrapped) {
		finder->wrapped = true;
		start_search(finder, extent->first.number, false);
		return 0;
	}
	if (!found)
		error_set(&finder->answer, "No process with \"%s\" in its name ran.", finder->name);
	else
		error_set(&finder->answer, "%s starts to run here%s.", search->name,
			  finder->wrapped ? ". The search went on from the start" : "");
	finder_cancel(finder);
	return found;
}

uint64_t finder_step(struct finder *finder, const struct extent *extent,
		     const struct timeline *timeline, uint64_t deadline)
{
	if (finder->waiting && finder->wanted == TRAVEL_NAME)
		return find_name(finder, extent, deadline);
	finder->loaded = series_loader_step(&finder->loader, extent->first.number,
					    extent->last.number, deadline);
	if (finder->waiting && finder->wanted == TRAVEL_ALERT)
		return find_alert(finder);
	return finder->waiting && finder->loaded ? find_peak(finder, timeline) : 0;
}

void finder_describe(const struct finder *finder, const struct extent *extent,
		     struct timeline *timeline)
{
	uint64_t frames = extent->last.number + 1 - extent->first.number;
	uint64_t done = excess(finder->loader.next, extent->first.number);

	timeline->series = &finder->loader.series;
	timeline->series_is_whole = finder->loaded;
	timeline->work = finder->waiting ? "searching" : !finder->loaded ? "reading" : NULL;
	if (finder->search.text)
		done = excess(finder->search.next + (finder->wrapped ? frames : 0), finder->from);
	timeline->progress = (double)MIN(done, frames) / (double)frames;
}
