#include "counter/refusal.h"

#include <errno.h>

#include "counter/kernel.h"
#include "util/file.h"
#include "util/text.h"

int refusal_errno(const struct member *member)
{
	if (member->error)
		return member->error;
	return member->event.encoded == PTOP_EXACT ? EINVAL : ENOENT;
}

static const char *general_reason(int cause)
{
	switch (cause) {
	case EPERM:
	case ENOSYS:
		return "the system call is refused, probably by a container's seccomp filter "
		       "(give the container the PERFMON capability)";
	case EMFILE:
	case ENFILE:
		return "too many files are open (raise `ulimit -n`, or count fewer events)";
	case EBUSY:
		return "another program holds the PMU for itself (try again when it has ended)";
	case ENOSPC:
		return "no breakpoint register is free (use fewer)";
	case EOPNOTSUPP:
		return "it cannot be counted in that mode (leave out its modifiers)";
	case EINVAL:
		return "the kernel rejects its settings (check its terms and modifiers)";
	default:
		return NULL;
	}
}

static void append_reason(struct error *error, const char *reason, int cause)
{
	reason = reason ? reason : general_reason(cause);
	errno = cause; /* %m, unlike strerror, is safe in threads */
	if (reason)
		text_append(error->text, sizeof(error->text), "%s", reason);
	else
		text_append(error->text, sizeof(error->text), "%m");
}

static void append_denial(struct error *error, const struct event *event, enum scope scope)
{
	bool in_kernel = event_needs_kernel(event) || event->class == EVENT_OTHER ||
			 (event->levels_chosen && !event->attr.exclude_kernel);
	long needed = scope == SCOPE_CPU ? 0 : in_kernel ? 1 : 2;
	long level;

	if (!file_read_long(&level, "%s/proc/sys/kernel/perf_event_paranoid", kernel_root()) ||
	    level <= needed) {
		append_reason(error, "permission denied (`ptop doctor` looks for the cause)", 0);
		return;
	}
	/* Above 2 is a distribution's patch, which CAP_PERFMON does not satisfy. */
	text_append(error->text, sizeof(error->text),
		    "kernel.perf_event_paranoid is %ld (run with %s, or as root: "
		    "sysctl kernel.perf_event_paranoid=%ld)",
		    level, level > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON", needed);
}

void refusal_explain(struct error *error, const char *name, const struct member *member,
		     enum scope scope)
{
	int cause = refusal_errno(member);
	const char *reason = NULL;

	if (member->event.class == EVENT_TOOL)
		reason = "it is a time that `ptop stat` measures, not a counter (read a clock)";
	else if (member->pmu.package && scope == SCOPE_TASK)
		reason = "it belongs to a whole package (count it on a CPU)";
	else if (cause == ENOENT || cause == ENODEV)
		reason = "this machine has no such counter (`ptop doctor` says why)";
	error_set(error, "cannot count %s: ", name);
	if (cause == EACCES)
		append_denial(error, &member->event, scope);
	else
		append_reason(error, reason, cause);
}

void refusal_explain_target(struct error *error, const char *target, int cause)
{
	const char *reason = NULL;

	if (cause == EACCES)
		reason = "permission denied (count your own tasks, or run as root)";
	else if (cause == ESRCH)
		reason = "it does not exist, or has ended (check the id)";
	else if (cause == ENODEV)
		reason = "it is not online (see /sys/devices/system/cpu/online)";
	else if (cause == ENOENT)
		reason = "the kernel has no such counter there (for a cgroup, enable a controller "
			 "in its parent's cgroup.subtree_control)";
	error_set(error, "cannot count %s: ", target);
	append_reason(error, reason, cause);
}
