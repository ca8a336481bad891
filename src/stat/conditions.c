#include "stat/conditions.h"

#include <math.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "counter/kernel.h"
#include "host/load.h"
#include "util/clock.h"
#include "util/utf8.h"

#define MOST_RUN_DELAY 0.05                /* of the elapsed time */
#define LEAST_RUN_DELAY_NS (NS_PER_MS / 4) /* in a run; waking a CPU can take nearly this long */
#define MOST_PREEMPTIONS 25                /* for each second of CPU time */
#define MOST_OTHER_CPUS 0.25               /* that other programs keep busy */
#define MOST_STEAL 0.02                    /* of the time that the CPUs wanted to run */
#define LEAST_MACHINE_NS (30 * NS_PER_MS)  /* /proc/stat counts in ticks of 10 ms */
#define MOST_DRIFT 0.05                    /* from the first run to the last */
#define DRIFT_SIGNIFICANCE 0.005

void conditions_add_run(struct conditions *conditions, uint64_t elapsed_ns,
			const struct child_account *account)
{
	drift_add(&conditions->drift, log((double)MAX(elapsed_ns, 1)));
	conditions->elapsed_ns += elapsed_ns;
	if (!account)
		return;
	conditions->cpu_ns += account->user_ns + account->system_ns;
	conditions->thread_cpu_ns += account->thread_cpu_ns;
	conditions->run_delay_ns += account->run_delay_ns;
	conditions->forced_switches += account->forced_switches;
	conditions->left_running |= account->left_running;
}

void conditions_add_count(struct conditions *conditions, const char *name,
			  const struct count *count)
{
	double coverage = count_coverage(count);

	if (count->status != PTOP_SCALED && count->status != PTOP_NOT_COUNTED)
		return;
	if (conditions->multiplexed && conditions->coverage <= coverage)
		return;
	conditions->multiplexed = name;
	conditions->coverage = coverage;
}

bool conditions_know_run_delay(const struct conditions *conditions)
{
	return (double)conditions->thread_cpu_ns >= 0.98 * (double)conditions->cpu_ns;
}

static uint64_t cpu_time_of(int who)
{
	struct rusage usage = { 0 };

	getrusage(who, &usage);
	return timeval_to_ns(usage.ru_utime) + timeval_to_ns(usage.ru_stime);
}

struct machine_times machine_times_now(void)
{
	struct machine_times times = { .at_ns = now_ns() };
	struct load load = { 0 };

	load_read(&load, kernel_root());
	vec_each(cpu, &load.cpus) {
		times.busy_ns += cpu->user_ns + cpu->system_ns;
		times.steal_ns += cpu->steal_ns;
	}
	times.others_ns =
		excess(times.busy_ns, cpu_time_of(RUSAGE_SELF) + cpu_time_of(RUSAGE_CHILDREN));
	load_done(&load);
	return times;
}

/* Each of these gives how hard something hit a command, or 0 if it is not worth a warning. */
typedef double severity(const struct conditions *conditions);

static double run_delay_share(const struct conditions *conditions)
{
	double share = (double)conditions->run_delay_ns / (double)MAX(conditions->elapsed_ns, 1);
	bool brief = conditions->run_delay_ns < LEAST_RUN_DELAY_NS * conditions->drift.places.count;

	return share > MOST_RUN_DELAY && !brief ? share : 0;
}

/* Where the wait cannot be read, being taken off the CPU is the sign of it. */
static double preemption_rate(const struct conditions *conditions)
{
	if (conditions_know_run_delay(conditions))
		return 0;
	double rate = (double)conditions->forced_switches / ns_to_seconds(conditions->cpu_ns);

	return rate > MOST_PREEMPTIONS ? rate : 0;
}

static double drift_size(const struct conditions *conditions)
{
	double size = fabs(drift_rise(&conditions->drift));

	return size > MOST_DRIFT && drift_chance(&conditions->drift) < DRIFT_SIGNIFICANCE ? size
											  : 0;
}

static double share_uncounted(const struct conditions *conditions)
{
	return conditions->multiplexed ? 1 - conditions->coverage : 0;
}

static double processes_left(const struct conditions *conditions)
{
	return conditions->left_running;
}

static const struct conditions *hardest_hit(const struct conditions *commands, size_t count,
					    severity *measure)
{
	const struct conditions *worst = commands;

	for (size_t i = 1; i < count; i++)
		if (measure(&commands[i]) > measure(worst))
			worst = &commands[i];
	return measure(worst) > 0 ? worst : NULL;
}

static struct error *add_warning(warnings *found, const char *kind)
{
	struct warning *warning = vec_push(found);

	warning->kind = kind;
	return &warning->message;
}

static const char *name_of(const struct conditions *conditions)
{
	return conditions->name ? conditions->name : "the command";
}

static void warn_of_waiting(const struct conditions *commands, size_t count, double other_cpus,
			    warnings *found)
{
	const struct conditions *hit = hardest_hit(commands, count, run_delay_share);

	if (hit)
		error_set(add_warning(found, "run_queue"),
			  "%s spent %s%.0f%% of its time in the run queue, waiting for a CPU (stop "
			  "other work, or judge by CPU time)",
			  name_of(hit), conditions_know_run_delay(hit) ? "" : "at least ",
			  100 * run_delay_share(hit));
	else if (other_cpus > MOST_OTHER_CPUS &&
		 (hit = hardest_hit(commands, count, preemption_rate)))
		error_set(
			add_warning(found, "run_queue"),
			"%s was put back in the run queue, waiting for a CPU, %.0f times a second "
			"while other programs kept %.1f CPUs busy (stop other work, or judge by "
			"CPU time)",
			name_of(hit), preemption_rate(hit), other_cpus);
}

void conditions_warn(const struct conditions *commands, size_t count, struct machine_times start,
		     struct machine_times end, warnings *found)
{
	uint64_t others_ns = excess(excess(end.others_ns, start.others_ns), LEAST_MACHINE_NS);
	uint64_t steal_ns = excess(end.steal_ns, start.steal_ns);
	double steal = (double)steal_ns / (double)(excess(end.busy_ns, start.busy_ns) + steal_ns);
	const struct conditions *hit;

	warn_of_waiting(commands, count, (double)others_ns / (double)(end.at_ns - start.at_ns),
			found);
	if (steal_ns >= LEAST_MACHINE_NS && steal > MOST_STEAL)
		error_set(
			add_warning(found, "steal"),
			"steal time was %.0f%%: the hypervisor gave this machine's CPUs to others "
			"(try again later, or on dedicated CPUs)",
			100 * steal);
	if ((hit = hardest_hit(commands, count, drift_size)))
		error_set(add_warning(found, "drift"),
			  "the time of %s drifted by %+.0f%% from the first run to the last (warm "
			  "up for longer, or look for heat, other work or files that grow)",
			  name_of(hit), 100 * expm1(drift_rise(&hit->drift)));
	if ((hit = hardest_hit(commands, count, share_uncounted)))
		error_set(add_warning(found, "multiplexing"),
			  "counters were multiplexed: %s had one for only %.0f%% of the time, and "
			  "the rest is estimated (count fewer events)",
			  hit->multiplexed, floor(100 * hit->coverage));
	if (hardest_hit(commands, count, processes_left))
		error_set(add_warning(found, "left_running"),
			  "some processes were still running when a run ended, so their later work "
			  "is not counted (make the command wait for them)");
}

void warnings_print(FILE *out, const warnings *found)
{
	vec_each(warning, found) {
		fputs("ptop: warning: ", out);
		display_print(out, warning->message.text);
		fputc('\n', out);
	}
}
