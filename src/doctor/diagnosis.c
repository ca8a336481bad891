#include "doctor/diagnosis.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

#define SET_PARANOID "sudo sysctl kernel.perf_event_paranoid="
#define LOCKED_LEVEL 3

static bool software_works(const struct examination *examination)
{
	return examination->events[EXAMINED_SOFTWARE].proof.finding == FOUND_OK;
}

static bool is_gvisor(const struct examination *examination)
{
	return examination->events[EXAMINED_SOFTWARE].proof.error == ENODEV;
}

enum finding diagnose_finding(const struct examination *examination, const struct proof *proof)
{
	const struct facts *facts = &examination->facts;
	int software_error = examination->events[EXAMINED_SOFTWARE].proof.error;
	bool kernel_lacks_it =
		facts->paranoid == UNKNOWN_NUMBER && !facts->seccomp && !container_of(facts);

	/* A filter refuses the call itself, so it refuses software events in the same way. */
	if (proof->error && proof->error == software_error &&
	    (proof->error == EPERM || proof->error == ENODEV ||
	     (proof->error == ENOSYS && !kernel_lacks_it)))
		return FOUND_BLOCKED;
	return proof->finding;
}

static const char *open_failure(const struct examination *examination, const struct examined *event)
{
	switch (diagnose_finding(examination, &event->proof)) {
	case FOUND_BLOCKED:
		return "a sandbox refuses the call";
	case FOUND_DENIED:
		return software_works(examination) && !event->hardware
			       ? "needs kernel mode; for tasks, ptop takes it from /proc"
			       : "no permission";
	default:
		if (event->proof.error == ENOSYS)
			return "the kernel was built without perf events";
		return event->hardware && examination->events[EXAMINED_CYCLES].proof.finding ==
						  FOUND_NOT_SUPPORTED
			       ? "the kernel has no PMU"
			       : "this CPU or kernel does not have it";
	}
}

void diagnose_reason(char *text, size_t size, const struct examination *examination,
		     const struct examined *event)
{
	const struct proof *proof = &event->proof;
	const char *mode = proof->mode == MODE_USER ? ", in user mode only" : "";

	if (event->fails_in_monitor)
		snprintf(text, size,
			 "counts in a probe, and not on a task that the monitor follows");
	else if (proof->finding == FOUND_NEVER_SCHEDULED)
		snprintf(text, size, "%s",
			 proof->error ? strerror(proof->error) : "opens, and never gets a counter");
	else if (proof->finding == FOUND_READS_ZERO)
		snprintf(text, size, "opens, and stays at 0 through work that must count");
	else if (proof->finding == FOUND_IMPLAUSIBLE)
		snprintf(text, size, "counted %" PRIu64 " where the work causes about %" PRIu64,
			 proof->counted, proof->least);
	else if (proof->finding != FOUND_OK)
		snprintf(text, size, "%s", open_failure(examination, event));
	else if (proof->counted)
		snprintf(text, size, "counted %" PRIu64 " in known work%s", proof->counted, mode);
	else
		snprintf(text, size, "opens and runs%s; the probe cannot force it", mode);
}

static void advise(struct diagnosis *diagnosis, const char *text, const char *command)
{
	for (size_t i = 0; i < diagnosis->advice_count; i++)
		if (diagnosis->advice[i].text == text)
			return;
	if (diagnosis->advice_count < MAX_ADVICE)
		diagnosis->advice[diagnosis->advice_count++] = (struct advice){ text, command };
}

static void advise_as(struct diagnosis *diagnosis, const struct platform *platform)
{
	advise(diagnosis, platform->remedy, platform->command);
}

static void conclude(struct diagnosis *diagnosis, const char *cause, const char *detail)
{
	snprintf(diagnosis->verdict, sizeof(diagnosis->verdict), "No hardware counters: %s%s.",
		 cause, detail);
	snprintf(diagnosis->headline, sizeof(diagnosis->headline),
		 "No hardware counters: %s. See `ptop doctor`.", cause);
}

static bool is_privileged(const struct facts *facts)
{
	return facts_have_capability(facts, CAP_PERFMON) ||
	       facts_have_capability(facts, CAP_SYS_ADMIN);
}

/* If root would be privileged here, the container needs no further capability. */
static bool root_would_be_privileged(const struct facts *facts)
{
	struct facts root = *facts;

	root.capabilities |= facts->bounding_set;
	return is_privileged(&root);
}

static bool is_locked(const struct facts *facts)
{
	return facts->paranoid >= LOCKED_LEVEL && !facts_have_capability(facts, CAP_SYS_ADMIN);
}

static void advise_on_lock(struct diagnosis *diagnosis, const struct facts *facts)
{
	advise(diagnosis,
	       facts_have_capability(facts, CAP_PERFMON)
		       ? "CAP_PERFMON is not enough: at this perf_event_paranoid level, Debian's and Ubuntu's kernel patch "
			 "wants CAP_SYS_ADMIN. Give that, or lower the level:"
		       : "Let users count their own processes (or run ptop as root; at this level Debian's and Ubuntu's "
			 "kernels want CAP_SYS_ADMIN):",
	       SET_PARANOID "2");
}

static void diagnose_blocked(struct diagnosis *diagnosis, const struct examination *examination)
{
	if (is_gvisor(examination)) {
		conclude(diagnosis, "gVisor has no perf events", "");
		advise_as(diagnosis, diagnosis->platform);
	} else if (diagnosis->container) {
		conclude(diagnosis, "the container blocks them",
			 ". Its seccomp filter most likely refuses perf_event_open");
		advise_as(diagnosis, diagnosis->container);
	} else {
		conclude(diagnosis, "a sandbox blocks them",
			 ". A seccomp filter most likely refuses perf_event_open");
		advise(diagnosis,
		       "Allow perf_event_open in the seccomp filter of the container or service around ptop (for a "
		       "container, --cap-add PERFMON), or run ptop outside it.",
		       NULL);
	}
}

static void diagnose_denied(struct diagnosis *diagnosis, const struct facts *facts)
{
	char cause[64];

	snprintf(cause, sizeof(cause), "perf_event_paranoid is %ld", facts->paranoid);
	conclude(diagnosis, is_locked(facts) ? cause : "permission is denied",
		 is_locked(facts) ? ", which locks out this user" : "");
	if (is_locked(facts))
		advise_on_lock(diagnosis, facts);
	else if (!diagnosis->container || root_would_be_privileged(facts))
		advise(diagnosis,
		       "A security module such as SELinux or AppArmor most likely refuses. Its log says which rule:",
		       "sudo dmesg | grep -iE 'avc|apparmor'");
}

static void diagnose_missing(struct diagnosis *diagnosis, const struct examination *examination)
{
	char cause[96];

	if (examination->events[EXAMINED_SOFTWARE].proof.error == ENOSYS) {
		conclude(diagnosis, "the kernel has no perf events", "");
		advise(diagnosis,
		       "Boot a kernel built with CONFIG_PERF_EVENTS=y. WSL 1 has none; move to WSL2.",
		       NULL);
		return;
	}
	for (int i = EXAMINED_CYCLES; i <= EXAMINED_INSTRUCTIONS; i++) {
		if (examination->events[i].proof.finding != FOUND_OK)
			continue;
		snprintf(diagnosis->verdict, sizeof(diagnosis->verdict),
			 "No IPC: this PMU has no %s event.",
			 examination->events[EXAMINED_CYCLES + EXAMINED_INSTRUCTIONS - i].name);
		snprintf(diagnosis->headline, sizeof(diagnosis->headline), "%s See `ptop doctor`.",
			 diagnosis->verdict);
		advise_as(diagnosis, diagnosis->platform);
		return;
	}
	snprintf(cause, sizeof(cause), "%s offers no PMU", diagnosis->platform->name);
	conclude(diagnosis, diagnosis->platform->is_virtual ? cause : "the kernel found no PMU",
		 software_works(examination) ? ". Software events work" : "");
	advise_as(diagnosis, diagnosis->platform);
}

static void diagnose_faulty(struct diagnosis *diagnosis, enum finding finding)
{
	conclude(diagnosis,
		 finding == FOUND_READS_ZERO ? "they open, but read zero"
					     : "their counts are implausible",
		 ", so ptop will not show them");
	if (!diagnosis->platform->is_virtual) {
		advise(diagnosis,
		       "No fix is known. Firmware, or a driver that programs the PMU itself, may be using the counters.",
		       NULL);
		return;
	}
	advise(diagnosis, "The host may be using the PMU itself: stop any profiler there.", NULL);
	advise_as(diagnosis, diagnosis->platform);
}

static void name_faulty_events(struct diagnosis *diagnosis, const struct examination *examination)
{
	const struct examined *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < examination->count; i++) {
		const struct examined *event = &examination->events[i];

		if (event->hardware && finding_is_faulty(event->proof.finding))
			first = count++ ? first : event;
	}
	if (count > 1)
		text_append(diagnosis->verdict, sizeof(diagnosis->verdict),
			    " %s and %zu more open, but cannot be believed.", first->name,
			    count - 1);
	else if (count)
		text_append(diagnosis->verdict, sizeof(diagnosis->verdict),
			    " %s opens, but cannot be believed.", first->name);
}

static void diagnose_healthy(struct diagnosis *diagnosis, const struct examination *examination)
{
	bool user_only = examination->events[EXAMINED_CYCLES].proof.mode == MODE_USER;
	size_t hardware = 0, working = 0;

	for (size_t i = 0; i < examination->count; i++) {
		hardware += examination->events[i].hardware;
		working += examination->events[i].hardware &&
			   examination->events[i].proof.finding == FOUND_OK;
	}
	snprintf(diagnosis->verdict, sizeof(diagnosis->verdict),
		 "Hardware counters work: %zu of the %zu common events count%s%s.", working,
		 hardware, examination->counts_cpus ? "" : ", for your own tasks",
		 user_only ? ", in user mode" : "");
	name_faulty_events(diagnosis, examination);
	if (!examination->counts_cpus)
		snprintf(diagnosis->headline, sizeof(diagnosis->headline),
			 "Counting your own tasks%s; the header sums them.",
			 user_only ? ", in user mode only" : " only");
}

/* Adds advice on the obstacles that will remain after the first fix. */
static void advise_further(struct diagnosis *diagnosis, const struct examination *examination)
{
	const struct facts *facts = &examination->facts;

	if (is_gvisor(examination))
		return;
	if (is_locked(facts) && facts->capabilities_known && !diagnosis->healthy)
		advise_on_lock(diagnosis, facts);
	if (diagnosis->container && !root_would_be_privileged(facts) &&
	    !(diagnosis->healthy && examination->counts_cpus))
		advise_as(diagnosis, diagnosis->container);
	else if (!examination->counts_cpus && software_works(examination))
		advise(diagnosis, "To count whole CPUs and kernel mode too, run ptop as root, or:",
		       SET_PARANOID "0");
}

void diagnose(struct diagnosis *diagnosis, const struct examination *examination)
{
	const struct facts *facts = &examination->facts;
	enum finding cycles =
		diagnose_finding(examination, &examination->events[EXAMINED_CYCLES].proof);
	enum finding instructions =
		diagnose_finding(examination, &examination->events[EXAMINED_INSTRUCTIONS].proof);
	enum finding worst = cycles > instructions ? cycles : instructions;

	*diagnosis = (struct diagnosis){
		.platform = platform_of(facts, is_gvisor(examination)),
		.container = container_of(facts),
		.healthy = worst == FOUND_OK,
		.task_reach = !software_works(examination) ? "none"
			      : is_privileged(facts)       ? "all"
							   : "own",
	};
	if (worst == FOUND_OK) {
		diagnose_healthy(diagnosis, examination);
	} else if (examination->events[EXAMINED_CYCLES].fails_in_monitor ||
		   examination->events[EXAMINED_INSTRUCTIONS].fails_in_monitor) {
		conclude(diagnosis, "they work in a probe, but not in the monitor", "");
		advise(diagnosis,
		       "Unless another program has just taken the counters, this is a fault in ptop or in the kernel. "
		       "Please report it with the output of:",
		       "ptop doctor --verify");
	} else if (worst == FOUND_BLOCKED) {
		diagnose_blocked(diagnosis, examination);
	} else if (worst == FOUND_DENIED) {
		diagnose_denied(diagnosis, facts);
	} else if (worst == FOUND_NOT_SUPPORTED) {
		diagnose_missing(diagnosis, examination);
	} else if (worst == FOUND_NEVER_SCHEDULED) {
		conclude(diagnosis, "something else holds them all", "");
		advise(diagnosis,
		       "Stop whatever counts whole CPUs, such as `perf stat -a`, a monitoring agent or another ptop.",
		       NULL);
		if (facts->nmi_watchdog > 0)
			advise(diagnosis, "The NMI watchdog holds one counter. To free it:",
			       "sudo sysctl kernel.nmi_watchdog=0");
	} else {
		diagnose_faulty(diagnosis, worst);
	}
	advise_further(diagnosis, examination);
}
