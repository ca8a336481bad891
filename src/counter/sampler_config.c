#include "counter/sampler_config.h"

#include <errno.h>

#include "counter/kernel.h"
#include "counter/refusal.h"
#include "util/file.h"
#include "util/text.h"

#define METER_FREQUENCY 1000

struct perf_event_attr sampler_dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = RECORD_FIELDS,
		.sample_id_all = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

void sampler_reword(struct error *error)
{
	struct error counting = *error;
	const char *rest = text_after(counting.text, "cannot count ");

	if (rest)
		error_set(error, "cannot sample %s", rest);
}

static void set_frequency(struct perf_event_attr *attr, uint32_t frequency)
{
	long limit;

	if (file_read_long(&limit, "%s/proc/sys/kernel/perf_event_max_sample_rate",
			   kernel_root()) &&
	    limit > 0 && frequency > (unsigned long)limit)
		frequency = (uint32_t)limit;
	attr->freq = 1;
	attr->sample_freq = frequency;
	/* With a fixed period, this flag would make a software event sample every time. */
	attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void set_callers(struct perf_event_attr *attr, const struct sampler_request *request)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Newer kernels want the permission for their own frames even if they are never sampled. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (!request->stack_bytes)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = RECORD_REGISTERS;
	attr->sample_stack_user = request->stack_bytes;
	attr->exclude_callchain_user = request->call_graph == CALL_GRAPH_DWARF;
}

static void set_tracking(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->build_id = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
}

/* Removes the attributes that newer kernels added, newest first, until the event opens. */
static bool prepare(struct member *member, struct event event, const struct core_pmus *cores)
{
	event.attr.sample_type |= RECORD_FIELDS;
	event.attr.sample_id_all = 1;
	event.attr.read_format = RECORD_READ_FORMAT | RECORD_READ_LOST;
	member_prepare(member, &event, SCOPE_TASK, cores);
	if (member->error == EINVAL) {
		event.attr.read_format = RECORD_READ_FORMAT;
		member_prepare(member, &event, SCOPE_TASK, cores);
	}
	if (member->error == EINVAL && event.attr.build_id) {
		event.attr.build_id = 0;
		member_prepare(member, &event, SCOPE_TASK, cores);
	}
	return member->status == PTOP_EXACT;
}

/* A generic event at the same levels, and on the same core type, as the sampled one. */
static struct event companion(const struct event *sampled, enum perf_hw_id id)
{
	struct event event = {
		.attr = { .size = sizeof(event.attr),
			  .type = PERF_TYPE_HARDWARE,
			  .config = id,
			  .exclude_user = sampled->attr.exclude_user,
			  .exclude_kernel = sampled->attr.exclude_kernel,
			  .exclude_hv = sampled->attr.exclude_hv,
			  .exclude_guest = sampled->attr.exclude_guest },
		.class = EVENT_CORE,
		.levels_chosen = true,
		.encoded = PTOP_EXACT,
	};

	if (sampled->class == EVENT_CORE)
		text_copy(event.pmu, sizeof(event.pmu), sampled->pmu);
	return event;
}

static bool prepare_reading(struct member *member, struct event event,
			    const struct core_pmus *cores)
{
	event.attr.sample_type |= PERF_SAMPLE_READ;
	return prepare(member, event, cores);
}

/*
 * Samples of cycles carry the counts themselves where they can. Other events get an IPC event
 * beside them; so do inherited ones before Linux 6.12, where an IPC event stays on its own thread.
 */
static void find_way_to_ipc(struct sampler_config *config, const struct core_pmus *cores)
{
	struct member *ipc_event = &config->roles[ROLE_IPC];
	const struct event *sampled = &config->roles[ROLE_SAMPLED].event;
	struct event cycles = companion(sampled, PERF_COUNT_HW_CPU_CYCLES);
	struct event instructions = companion(sampled, PERF_COUNT_HW_INSTRUCTIONS);

	member_prepare(&config->instructions, &instructions, SCOPE_TASK, cores);
	if (config->instructions.status != PTOP_EXACT)
		return;
	if (sampled->attr.type == cycles.attr.type && sampled->attr.config == cycles.attr.config &&
	    prepare_reading(ipc_event, *sampled, cores)) {
		config->roles[ROLE_SAMPLED] = *ipc_event;
		return;
	}
	set_frequency(&cycles.attr, METER_FREQUENCY);
	cycles.attr.enable_on_exec = sampled->attr.enable_on_exec;
	cycles.attr.inherit = sampled->attr.inherit;
	config->has_ipc_event = prepare_reading(ipc_event, cycles, cores);
	cycles.attr.inherit = 0;
	config->has_ipc_event = config->has_ipc_event || prepare_reading(ipc_event, cycles, cores);
}

static int refuse_event(const struct member *member, const char *name, struct error *error)
{
	refusal_explain(error, name, member, SCOPE_TASK);
	sampler_reword(error);
	return -refusal_errno(member);
}

static int refuse_sampling(const struct member *member, const char *name, struct error *error)
{
	if ((member->error != EOPNOTSUPP && member->error != EINVAL) ||
	    event_is_clock(&member->event))
		return refuse_event(member, name, error);
	error_set(
		error,
		"cannot sample %s: it counts here, but cannot interrupt the CPU (sample cpu-clock)",
		name);
	return -member->error;
}

int sampler_config_find(struct sampler_config *config, const struct sampler_request *request,
			const struct core_pmus *cores, struct error *error)
{
	struct member *sampled = &config->roles[ROLE_SAMPLED];
	struct event tracking = { .attr = sampler_dummy_attr(), .encoded = PTOP_EXACT };
	struct event event = request->event;

	config->monotonic = request->switches || request->tracks; /* as a jitdump's times are */
	/* x86 refuses precision to an event with no period, and core types differ in it. */
	config->precision = event.most_precise ? EVENT_MAX_PRECISION : event.attr.precise_ip;
	event.attr.precise_ip = 0;
	/* Counting it first settles the privilege levels, and tells the two refusals apart. */
	member_prepare(sampled, &event, SCOPE_TASK, cores);
	if (sampled->status != PTOP_EXACT)
		return refuse_event(sampled, request->name, error);
	event = sampled->event;
	event.attr.sample_period = request->period;
	if (!request->period)
		set_frequency(&event.attr,
			      request->frequency ? request->frequency : SAMPLER_FREQUENCY);
	if (request->callers)
		set_callers(&event.attr, request);
	event.attr.context_switch = request->switches;
	event.attr.inherit = request->inherit;
	event.attr.enable_on_exec = request->enable_on_exec;
	if (!prepare(sampled, event, cores))
		return refuse_sampling(sampled, request->name, error);
	config->roles[ROLE_CPU] = *sampled;
	if (request->ipc)
		find_way_to_ipc(config, cores);
	if (request->tracks) {
		set_tracking(&tracking.attr);
		tracking.attr.inherit = 1;
		tracking.attr.enable_on_exec = request->enable_on_exec;
		prepare(&config->roles[ROLE_TRACKING], tracking, cores);
	}
	return 0;
}
