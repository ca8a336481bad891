#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter/event_kinds.h"
#include "sim.h"
#include "util/text.h"

#define MAX_WORDS 4

/* A core at 3 GHz with an IPC of 2, 2% of branches missed and 10% of cache references. */
static const char defaults[] =
	"counters 6\nparanoid -1\noffline -1\n"
	"rate * cycles 3\nrate * instructions 6\nrate * ref-cycles 3\n"
	"rate * branches 1\nrate * branch-misses 0.02\n"
	"rate * cache-references 0.05\nrate * cache-misses 0.005\n"
	"rate * task-clock 1\nrate * cpu-clock 1\nrate * page-faults 0.000001\n";

static int whole(const char *word)
{
	return (int)strtol(word, NULL, 10);
}

static struct sim_rule *add_rule(struct sim_scenario *scenario, const char *who, const char *name)
{
	struct event event = { .scale = 1 };

	if (scenario->rule_count == SIM_MAX_RULES || !generic_parse(&event, name)) {
		fprintf(stderr, "simulated PMU: cannot add a rule for \"%s\"\n", name);
		abort();
	}
	struct sim_rule *rule = &scenario->rules[scenario->rule_count++];

	*rule = (struct sim_rule){ .type = event.attr.type, .config = event.attr.config };
	text_copy(rule->who, sizeof(rule->who), who);
	return rule;
}

static bool parse_number_line(struct sim_scenario *scenario, const char *const *words)
{
	const struct {
		const char *name;
		int *number;
	} numbers[] = {
		{ "counters", &scenario->counters },
		{ "reserved", &scenario->reserved },
		{ "paranoid", &scenario->paranoid },
		{ "refuse", &scenario->refuse },
		{ "offline", &scenario->offline },
		{ "echild", &scenario->echild },
		{ "in-guest", &scenario->in_guest },
		{ "rival", &scenario->rival },
		{ "no-extended-type", &scenario->no_extended_type },
	};

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		if (!strcmp(words[0], numbers[i].name)) {
			*numbers[i].number = whole(words[1]);
			return true;
		}
	}
	return false;
}

static void parse_line(struct sim_scenario *scenario, const char *const *words)
{
	if (!strcmp(words[0], "rate")) {
		add_rule(scenario, words[1], words[2])->rate = strtod(words[3], NULL);
	} else if (!strcmp(words[0], "missing")) {
		struct sim_rule *rule = add_rule(scenario, "", words[1]);

		rule->missing = true;
		rule->core_type = (uint32_t)whole(words[2]);
	} else if (!strcmp(words[0], "core")) {
		struct sim_core *core = &scenario->cores[scenario->core_count++];

		*core = (struct sim_core){ (uint32_t)whole(words[1]), strtod(words[2], NULL), 1 };
		cpuset_parse(&core->cpus, words[3]);
	} else if (!strcmp(words[0], "speed")) {
		for (int i = 0; i < scenario->core_count; i++)
			if (scenario->cores[i].type == (uint32_t)whole(words[1]))
				scenario->cores[i].speed = strtod(words[2], NULL);
	} else if (!strcmp(words[0], "core-counters")) {
		for (int i = 0; i < scenario->core_count; i++)
			if (scenario->cores[i].type == (uint32_t)whole(words[1]))
				scenario->cores[i].counters = whole(words[2]);
	} else if (!strcmp(words[0], "root")) {
		text_copy(scenario->root, sizeof(scenario->root), words[1]);
	} else if (!parse_number_line(scenario, words)) {
		fprintf(stderr, "simulated PMU: unknown word \"%s\"\n", words[0]);
		abort();
	}
}

void sim_scenario_parse(struct sim_scenario *scenario, const char *text)
{
	char *copy = xasprintf("%s%s", defaults, text);

	*scenario = (struct sim_scenario){ .root = "" };
	for (char *rest = copy; rest;) {
		char *line = text_trim(strsep(&rest, "\n"));
		const char *words[MAX_WORDS];

		for (int i = 0; i < MAX_WORDS; i++)
			words[i] = line ? strsep(&line, " ") : "";
		if (*words[0])
			parse_line(scenario, words);
	}
	free(copy);
}
