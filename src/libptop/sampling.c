/* libptop's public functions for sampling, on top of counter/sampler.h. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "counter/sampler.h"
#include "libptop/handle.h"
#include "util/text.h"

#define KNOWN_FLAGS (PTOP_USER | PTOP_KERNEL | PTOP_INHERIT | PTOP_ENABLE_ON_EXEC | PTOP_CALLERS)
#define FIRST_OPTIONS_SIZE (offsetof(struct ptop_sampler_options, ring_bytes) + sizeof(size_t))

struct ptop_sampler {
	struct sampler *sampler;
	struct ptop_sample sample;
	struct ptop_sampler_totals totals;
	uint64_t callers[RECORD_MAX_SIZE / sizeof(uint64_t)];
};

static int take_options(struct ptop_sampler_options *options,
			const struct ptop_sampler_options *given)
{
	if (!given)
		return 0;
	if (given->size < FIRST_OPTIONS_SIZE || given->size > MAX_STRUCT_SIZE)
		return refuse(EINVAL, "the options' size is wrong (set it to their sizeof)");
	if (!copy_sized(options, sizeof(*options), given, given->size))
		return refuse(E2BIG, "the options need a later libptop than " PTOP_VERSION);
	if (options->flags & ~(uint32_t)KNOWN_FLAGS)
		return refuse(EINVAL, "the options have a flag that a sampler does not take");
	if (options->id < 0 || options->id > INT_MAX)
		return refuse(EINVAL, "the options' id, %lld, is no thread's number",
			      (long long)options->id);
	if (options->frequency && options->period)
		return refuse(EINVAL, "the options have a frequency and a period (set only one)");
	if (options->period > INT64_MAX)
		return refuse(EINVAL, "the options' period is too long (keep it below 2^63)");
	return 0;
}

static int take_event(struct sampler_request *request, const char *name, uint32_t flags)
{
	struct event_list list = { .at = name };
	struct event_list_item item, another;
	int first = event_list_next(&list, &item, handle_error());
	int second = first > 0 ? event_list_next(&list, &another, handle_error()) : 0;

	if (first < 0 || second < 0)
		return -EINVAL;
	if (!first || second)
		return refuse(EINVAL, "a sampler takes one event (open one for each)");
	text_copy(request->name, sizeof(request->name), item.name);
	return parse_name(&request->event, &item, flags) ? 0 : -EINVAL;
}

static int start(struct sampler **sampler, const char *event,
		 const struct ptop_sampler_options *options)
{
	struct sampler_request request = {
		.frequency = options->frequency,
		.period = options->period,
		.ring_bytes = options->ring_bytes,
		.callers = options->flags & PTOP_CALLERS,
		.inherit = options->flags & PTOP_INHERIT,
		.enable_on_exec = options->flags & PTOP_ENABLE_ON_EXEC,
	};
	int result = take_event(&request, event, options->flags);

	if (!result)
		result = sampler_open(sampler, &request, handle_error());
	if (!result)
		result = sampler_attach(*sampler, (pid_t)options->id, true, handle_error());
	return result;
}

EXPORTED int ptop_sampler_open(struct ptop_sampler **sampler, const char *event,
			       const struct ptop_sampler_options *options)
{
	struct ptop_sampler_options taken = { 0 };

	if (sampler)
		*sampler = NULL;
	if (!sampler || !event)
		return refuse(EINVAL, "the place for the sampler, or its event, is NULL");
	struct ptop_sampler *handle = calloc(1, sizeof(*handle));
	int result = handle ? take_options(&taken, options) : refuse(ENOMEM, "out of memory");

	if (!result)
		result = start(&handle->sampler, event, &taken);
	if (result)
		ptop_sampler_close(handle);
	else
		*sampler = handle;
	return result;
}

static int refuse_null(void)
{
	return refuse(EINVAL, "the sampler, or the place for its answer, is NULL");
}

EXPORTED int ptop_sampler_fd(const struct ptop_sampler *sampler)
{
	return sampler ? sampler_fd(sampler->sampler) : refuse_null();
}

static void describe(struct ptop_sampler *handle, const struct ring_record *record)
{
	struct call_walk walk = call_walk_of(record);
	enum level level;
	uint32_t count = 0;

	while (call_walk_next(&walk, &handle->callers[count], &level))
		count++;
	level = ring_record_level(record);
	handle->sample = (struct ptop_sample){
		.time_ns = record->time,
		.address = record->sample.address,
		.period = record->sample.period,
		.pid = record->pid,
		.tid = record->tid,
		.level = level == LEVEL_USER     ? PTOP_USER
			 : level == LEVEL_KERNEL ? PTOP_KERNEL
						 : 0U,
		.caller_count = count,
		.callers = handle->callers,
	};
}

EXPORTED int ptop_sampler_next(struct ptop_sampler *sampler, const struct ptop_sample **sample)
{
	struct ring_record record;

	if (!sampler || !sample)
		return refuse_null();
	*sample = NULL;
	while (sampler_next(sampler->sampler, &record)) {
		if (record.kind != RECORD_SAMPLE)
			continue;
		describe(sampler, &record);
		*sample = &sampler->sample;
		return 1;
	}
	return 0;
}

EXPORTED int ptop_sampler_totals(struct ptop_sampler *sampler,
				 const struct ptop_sampler_totals **totals)
{
	if (!sampler || !totals)
		return refuse_null();
	sampler->totals = sampler_totals(sampler->sampler, NULL);
	*totals = &sampler->totals;
	return 0;
}

EXPORTED void ptop_sampler_close(struct ptop_sampler *sampler)
{
	if (sampler)
		sampler_close(sampler->sampler);
	free(sampler);
}
