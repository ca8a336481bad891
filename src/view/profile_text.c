#include "view/profile_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "util/clock.h"
#include "util/text.h"
#include "view/cell.h"

#define SMALLEST_PART 20

void profile_headline(const struct profile *profile, char *text, size_t size)
{
	char samples[CELL_SIZE], lost[CELL_SIZE];

	format_grouped(samples, profile->samples);
	format_grouped(lost, profile->lost);
	if (profile->off_cpu) {
		snprintf(text, size, "%s wait%s, together %.3f s off the CPU, %s lost", samples,
			 profile->samples == 1 ? "" : "s", ns_to_seconds(profile->events), lost);
		return;
	}
	snprintf(text, size, "%s sample%s of %s%s, %s lost", samples,
		 profile->samples == 1 ? "" : "s", profile->event,
		 profile->mode == MODE_USER     ? ", user mode"
		 : profile->mode == MODE_KERNEL ? ", kernel mode"
						: "",
		 lost);
}

void profile_long_headline(const struct profile *profile, bool with_callers, char *text,
			   size_t size)
{
	profile_headline(profile, text, size);
	text_append(text, size, ", in %.2f s", ns_to_seconds(profile->duration_ns));
	if (!with_callers || !profile->events)
		return;
	if (isnan(profile->whole_stacks))
		text_append(text, size, "; " UNCHECKED_STACKS);
	else
		text_append(text, size, "; %.1f%% whole stacks",
			    floor(1000 * profile->whole_stacks) / 10);
}

void profile_share(const struct profile *profile, const struct weight *weight,
		   char text[PROFILE_CELL_SIZE])
{
	double percent = profile_percent(profile, weight);
	const char *mark = status_mark(profile->status);

	if (percent < 0.05)
		snprintf(text, PROFILE_CELL_SIZE, "<0.1%%");
	else
		snprintf(text, PROFILE_CELL_SIZE, "%s%.1f%%", mark, percent);
}

void profile_ipc(const struct weight *weight, char text[PROFILE_CELL_SIZE])
{
	double ipc;

	if (weight_ipc(weight, &ipc))
		snprintf(text, PROFILE_CELL_SIZE, "~%.2f", ipc);
	else
		text_copy(text, PROFILE_CELL_SIZE, "-");
}

const char *profile_why_empty(const struct profile *profile)
{
	if (profile->off_cpu && profile->status <= PTOP_SCALED)
		return "No waits: no thread left its CPU.";
	if (profile->status == PTOP_IDLE)
		return "No samples: it did not run.";
	return profile->status <= PTOP_SCALED ? "No samples: it ran, but too few events came."
					      : "No samples.";
}

static bool has_one_caller(const struct call *call)
{
	return call->callers.len == 1 &&
	       call->callers.items[0].weight.samples == call->weight.samples;
}

static void add_callers(const struct call *call, int indent, uint64_t least, call_lines *lines)
{
	vec_each(caller, &call->callers) {
		struct call_line line = { .first = caller, .length = 1, .indent = indent };
		const struct call *last = caller;

		if (caller->weight.events < least)
			return;
		for (; has_one_caller(last); line.length++)
			last = &last->callers.items[0];
		*vec_push(lines) = line;
		add_callers(last, indent + 1, least, lines);
	}
}

void profile_call_lines(const struct call *root, call_lines *lines)
{
	add_callers(root, 0, root->weight.events / SMALLEST_PART, lines);
}
