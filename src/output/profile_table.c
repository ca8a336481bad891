#include <inttypes.h>
#include <sys/param.h>

#include "output/profile.h"
#include "util/clock.h"
#include "util/utf8.h"
#include "view/profile_text.h"

#define WIDEST_OBJECT 28

void profile_print_notes(FILE *out, const struct profile *profile, const char *prefix)
{
	vec_each(note, &profile->notes) {
		fputs(prefix, out);
		display_print(out, *note);
		fputc('\n', out);
	}
}

static void print_line_start(FILE *out, const struct profile *profile, const struct weight *weight,
			     const char *ipc, const char *object, int object_width)
{
	char share[PROFILE_CELL_SIZE];

	profile_share(profile, weight, share);
	fprintf(out, "%7s %9" PRIu64 "  ", share, weight->samples);
	if (profile->has_ipc)
		fprintf(out, "%5s  ", ipc);
	display_print(out, object);
	fprintf(out, "%*s", MAX(object_width - display_width(object), 0) + 2, "");
}

static void print_callers(FILE *out, const struct profile *profile, const struct function *function,
			  int object_width)
{
	struct call root = function_callers(function);
	call_lines lines = { 0 };

	profile_call_lines(&root, &lines);
	vec_each(line, &lines) {
		const struct call *call = line->first;

		print_line_start(out, profile, &call->weight, "", "", object_width);
		fprintf(out, "%*s", 2 * line->indent + 1, "");
		for (int i = 0; i < line->length; i++, call = call->callers.items) {
			fputs(" <- ", out);
			display_print(out, call->function->symbol);
		}
		fputc('\n', out);
	}
	vec_free(&lines);
	call_done(&root);
}

void profile_print_table(FILE *out, const struct profile *profile)
{
	char headline[EVENT_NAME_SIZE + 128], ipc[PROFILE_CELL_SIZE];
	int object_width = (int)strlen("OBJECT");

	profile_headline(profile, headline, sizeof(headline));
	display_print(out, headline);
	fprintf(out, ", in %.2f s\n", ns_to_seconds(profile->duration_ns));
	profile_print_notes(out, profile, "Note: ");
	if (!profile->samples) {
		fprintf(out, "%s\n", profile_why_empty(profile));
		return;
	}
	for (size_t i = 0; i < profile->sampled_functions; i++)
		object_width = MAX(object_width,
				   display_width(basename(profile->functions.items[i]->object)));
	object_width = MIN(object_width, WIDEST_OBJECT);
	fprintf(out, "\n%7s %9s  %s%-*s  SYMBOL\n", "SHARE", "SAMPLES",
		profile->has_ipc ? "  IPC  " : "", object_width, "OBJECT");
	for (size_t i = 0; i < profile->sampled_functions; i++) {
		const struct function *function = profile->functions.items[i];

		profile_ipc(&function->self, ipc);
		print_line_start(out, profile, &function->self, ipc, basename(function->object),
				 object_width);
		display_print(out, function->symbol);
		fputc('\n', out);
		print_callers(out, profile, function, object_width);
	}
}
