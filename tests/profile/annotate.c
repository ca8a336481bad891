/*
 * annotate source|instructions FUNCTION COMMAND...: profiles the command, and prints the function's
 * annotation as the screen gets it. A line has its kind, number, own and total percent, and text.
 */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "process/signals.h"
#include "profile/annotation.h"
#include "profile/run.h"
#include "util/text.h"

static void print(const struct profile *profile, const struct function *function,
		  enum annotation_kind kind)
{
	static const char *const kinds[] = { "heading", "source", "instruction" };
	struct annotation *annotation = annotation_start(profile, function, kind);

	poll(&(struct pollfd){ annotation_fd(annotation), POLLIN, 0 }, 1, -1);
	const struct annotated_text *text = annotation_weigh(annotation, profile);

	printf("%s\n", text->note ? text->note : "");
	vec_each(line, &text->lines)
		printf("%s\t%" PRIu64 "\t%f\t%f\t%s\n", kinds[line->kind], line->number,
		       profile_percent(profile, &line->self),
		       profile_percent(profile, &line->total), line->text);
	annotation_stop(annotation);
}

int main(int count, char **words)
{
	struct profile_run run = { .command = words + 3,
				   .command_output = STDERR_FILENO,
				   .lines = LINES_WANTED,
				   .request.sampling = { .name = "cpu-clock:u", .callers = true } };
	struct error error = { "too few arguments" };
	struct profile *profile = NULL;
	int status = EXIT_FAILURE;

	signals_catch();
	if (count > 3 &&
	    event_parse(&run.request.sampling.event, run.request.sampling.name, &error))
		profile = profile_run(&run, &error).profile;
	if (!profile) {
		fprintf(stderr, "annotate: %s\n", error.text);
		return status;
	}
	for (size_t i = 0; status && i < profile->functions.len; i++) {
		if (!text_after(profile->functions.items[i]->symbol, words[2]))
			continue;
		print(profile, profile->functions.items[i],
		      strcmp(words[1], "source") ? ANNOTATE_INSTRUCTIONS : ANNOTATE_SOURCE);
		status = EXIT_SUCCESS;
	}
	profile_free(profile);
	return status;
}
