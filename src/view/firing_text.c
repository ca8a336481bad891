#include "view/firing_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/clock.h"
#include "util/text.h"
#include "view/moment.h"
#include "view/profile_text.h"
#include "view/short_name.h"

#define LONGEST_PATH 120
#define WIDEST_FUNCTION 40
#define FUNCTIONS_IN_BRIEF 3

void firing_subject(const struct firing *firing, char text[FIRING_SUBJECT_SIZE])
{
	const char *name = firing->name + excess(strlen(firing->name), LONGEST_PATH);

	if (firing->scope == RULE_TASK)
		snprintf(text, FIRING_SUBJECT_SIZE, "%d %s", firing->pid, name);
	else if (firing->scope == RULE_CPU)
		snprintf(text, FIRING_SUBJECT_SIZE, "CPU %d", firing->cpu);
	else if (firing->scope == RULE_CGROUP)
		snprintf(text, FIRING_SUBJECT_SIZE, "cgroup %s%s", name > firing->name ? "..." : "",
			 name);
	else
		text_copy(text, FIRING_SUBJECT_SIZE, "the machine");
}

/* A recorded firing has only its rule's text to say that the value is a size. */
struct cell firing_value(const struct firing *firing, int width)
{
	const char *rest = text_iafter(firing->when, "rss");

	return rest && strspn(rest, " \t<>") ? cell_of_bytes(firing->value)
					     : cell_of_value(firing->value, -1, width);
}

void firing_describe(const struct firing *firing, char text[FIRING_TEXT_SIZE])
{
	struct cell value = firing_value(firing, UNLIMITED_WIDTH);
	char subject[FIRING_SUBJECT_SIZE], held[MOMENT_SIZE];

	firing_subject(firing, subject);
	format_duration(held, firing->held_ns);
	snprintf(text, FIRING_TEXT_SIZE, "%.64s: %s has had %.64s for %s (now %s)", firing->alert,
		 subject, firing->when, held, cell_text(&value));
}

void fired_each_line(const struct fired *fired, void (*put)(const char *line, void *context),
		     void *context)
{
	char text[FIRING_TEXT_SIZE];
	uint64_t more = 0;
	size_t of_rule = 0;

	vec_each(firing, &fired->firings) {
		bool is_last = firing == &fired->firings.items[fired->firings.len - 1] ||
			       strcmp(firing->alert, firing[1].alert) != 0;

		if (of_rule++ < MOST_FIRING_LINES) {
			firing_describe(firing, text);
			put(text, context);
		} else {
			more++;
		}
		more += firing->left_out;
		if (is_last && more) {
			snprintf(text, sizeof(text), "%.64s: it fired for %" PRIu64 " more",
				 firing->alert, more);
			put(text, context);
		}
		if (is_last)
			of_rule = more = 0;
	}
	vec_each(profile, &fired->profiles) {
		char subject[FIRING_SUBJECT_SIZE];

		firing_subject(&profile->firing, subject);
		char *line = xasprintf("%s: %s of %s: %s", profile->firing.alert,
				       profile->data ? "profile" : "no profile", subject,
				       profile->summary);

		put(line, context);
		free(line);
	}
}

bool rule_explain_lack(const struct frame *frame, size_t rule, struct error *message)
{
	const struct plan_rule *planned = &frame->plan->rules.items[rule];
	enum ptop_status lack = frame->fired.tallies.items[rule].lack;

	if (lack != PTOP_IDLE)
		error_set(message, "%s: it cannot fire, because \"%s\" has had no value (%s)",
			  planned->name, planned->when,
			  planned->scope == RULE_CGROUP && !frame->cgroups
				  ? "no cgroups are counted"
				  : status_meaning(lack));
	return lack != PTOP_IDLE;
}

char *profile_in_brief(const struct profile *profile)
{
	char text[FIRING_TEXT_SIZE] = "", share[PROFILE_CELL_SIZE], name[FUNCTION_NAME_SIZE];

	if (!profile->sampled_functions)
		return xstrdup(profile_why_empty(profile));
	if (profile->off_cpu)
		text_copy(text, sizeof(text), "waits in ");
	for (size_t i = 0; i < profile->sampled_functions && i < FUNCTIONS_IN_BRIEF; i++) {
		const struct function *function = profile->functions.items[i];

		profile_share(profile, &function->self, share);
		function_short_name(name, function, WIDEST_FUNCTION);
		text_append(text, sizeof(text), "%s%s %s", i ? ", " : "", name, share);
	}
	return xstrdup(text);
}
