#include "config/constants.h"

#include <math.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "counter/cpu_id.h"
#include "counter/kernel.h"
#include "counter/online.h"
#include "util/file.h"
#include "util/text.h"

#define UNKNOWN ((double)NAN)
#define CPU_DIRECTORY "%s/sys/devices/system/cpu/"
#define CPUID_TSC_LEAF 0x15

struct question {
	const struct config *config;
	const char *core_pmu; /* or NULL */
	const char *argument; /* of a function */
};

static double smt_on(const struct question *question)
{
	long active = 0;

	(void)question;
	file_read_long(&active, CPU_DIRECTORY "smt/active", kernel_root());
	return active != 0;
}

static double core_wide(const struct question *question)
{
	return question->config->whole_cores;
}

static double count_cpus(void (*read)(struct cpuset *))
{
	struct cpuset cpus;

	read(&cpus);
	return cpuset_count(&cpus) ? (double)cpuset_count(&cpus) : UNKNOWN;
}

static double num_cpus(const struct question *question)
{
	(void)question;
	return count_cpus(present_cpus);
}

static double num_cpus_online(const struct question *question)
{
	(void)question;
	return count_cpus(online_cpus);
}

/* A die's number means something only within its package, and a core's within its die. */
static double count_places(size_t depth)
{
	static const char *const levels[] = { "physical_package", "die", "core" };
	VEC(struct { long ids[ARRAY_LEN(levels)]; }) places = { 0 };
	struct cpuset online;
	bool known = true;

	online_cpus(&online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!cpuset_has(&online, cpu))
			continue;
		long *ids = vec_push(&places)->ids;
		size_t first = 0;

		/* Only x86 has dies. */
		for (size_t i = 0; i < depth; i++)
			known &= file_read_long(&ids[i], CPU_DIRECTORY "cpu%d/topology/%s_id",
						kernel_root(), cpu, levels[i]) ||
				 i == 1;
		while (memcmp(places.items[first].ids, ids, sizeof(places.items->ids)) != 0)
			first++;
		places.len -= first < places.len - 1;
	}
	double count = known ? (double)places.len : UNKNOWN;

	vec_free(&places);
	return count;
}

static double num_packages(const struct question *question)
{
	(void)question;
	return count_places(1);
}

static double num_dies(const struct question *question)
{
	(void)question;
	return count_places(2);
}

static double num_cores(const struct question *question)
{
	(void)question;
	return count_places(3);
}

static struct cpu_id core_asked_about(const struct question *question)
{
	struct cpu_ids ids;

	cpu_ids_read(&ids);
	for (size_t i = 0; question->core_pmu && i < ids.count; i++)
		if (!strcmp(ids.ids[i].pmu, question->core_pmu))
			return ids.ids[i];
	return ids.ids[0];
}

/* An Arm core that does not say how wide it is gives 0. */
static double slots(const struct question *question)
{
	char text[32];
	uint64_t count;

	file_read_text(text, sizeof(text), "%s" PMU_DIRECTORY "/%s/caps/slots", kernel_root(),
		       core_asked_about(question).pmu);
	return text_to_u64(text, &count) && count ? (double)count : UNKNOWN;
}

static double has_pmem(const struct question *question)
{
	(void)question;
	return file_exists("%s/sys/firmware/acpi/tables/NFIT", kernel_root());
}

/* Intel's older CPUs give the rate only in their name, as "@ 2.10GHz". */
static double system_tsc_freq(const struct question *question)
{
	struct cpu_model model;

	(void)question;
#ifdef bit_SSE2
	unsigned divisor, factor, crystal, unused;

	if (!*kernel_root() && __get_cpuid(CPUID_TSC_LEAF, &divisor, &factor, &crystal, &unused) &&
	    divisor && factor && crystal)
		return (double)crystal * factor / divisor;
#endif
	cpu_model_read(&model, kernel_root());
	const char *rate = strstr(model.name, "@ ");

	return rate && strstr(rate, "GHz") ? 1e9 * strtod(rate + 1, NULL) : UNKNOWN;
}

static bool find_event(const struct question *question, struct event *event)
{
	struct error ignored;

	return config_event(question->config, question->argument, event, &ignored) &&
	       event->encoded == PTOP_EXACT;
}

static double has_event(const struct question *question)
{
	struct event event;

	return find_event(question, &event);
}

static double source_count(const struct question *question)
{
	struct event event;
	struct pmu pmu;

	if (!find_event(question, &event))
		return UNKNOWN;
	return pmu_read(&pmu, kernel_root(), event.pmu) && pmu.instances ? (double)pmu.instances
									 : 1;
}

static double strcmp_cpuid_str(const struct question *question)
{
	return cpu_id_arm_matches(core_asked_about(question).text, question->argument);
}

static const struct {
	const char *name; /* a function's ends with its opening bracket */
	double (*value)(const struct question *question);
} constants[] = {
	{ "#smt_on", smt_on },
	{ "#core_wide", core_wide },
	{ "#num_cpus", num_cpus },
	{ "#num_cpus_online", num_cpus_online },
	{ "#num_packages", num_packages },
	{ "#num_dies", num_dies },
	{ "#num_cores", num_cores },
	{ "#slots", slots },
	{ "#has_pmem", has_pmem },
	{ "#system_tsc_freq", system_tsc_freq },
	{ "#has_event(", has_event },
	{ "#source_count(", source_count },
	{ "#strcmp_cpuid_str(", strcmp_cpuid_str },
};

static bool replace_constant(const char *name, char **text, void *context, struct error *error)
{
	struct question question = *(const struct question *)context;
	struct suggestion suggestion = suggest_for(name);

	if (*name != '#')
		return true;
	for (size_t i = 0; i < ARRAY_LEN(constants); i++) {
		const char *rest = text_iafter(name, constants[i].name);

		if (!rest || (*rest && rest[-1] != '('))
			continue;
		char *argument = xstrndup(rest, strcspn(rest, ")"));

		question.argument = argument;
		/* This machine's facts say nothing of the one on which a recording was made. */
		*text = formula_quote_number(
			question.config->recorded ? UNKNOWN : constants[i].value(&question));
		free(argument);
		return true;
	}
	for (size_t i = 0; i < ARRAY_LEN(constants); i++)
		suggest_consider(&suggestion, constants[i].name);
	suggest_error(&suggestion, "constant",
		      "there are #smt_on, #num_cpus, #num_packages and more", error);
	return false;
}

char *constants_fold(const struct config *config, const char *text, const char *core_pmu,
		     struct error *error)
{
	return formula_rewrite(text, replace_constant, &(struct question){ config, core_pmu },
			       error);
}

bool constants_used_by(const struct formula *formula)
{
	vec_each(name, &formula->names)
		if (**name == '#')
			return true;
	return false;
}
