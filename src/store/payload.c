#include "store/payload.h"

#include <sys/param.h>

#include "store/plan_codec.h"

/* The fields of keys and frames. */
enum {
	TAG_ABOUT = 1,
	TAG_ENGINE = 2,
	TAG_INPUT = 3,
	TAG_PLAN = 4,
	TAG_TASKS = 5,
	TAG_CGROUPS = 6,
	TAG_SUMMARY = 7,
	TAG_TASK_STATE = 8,
	TAG_CPU_STATE = 9,
	TAG_SAMPLES = 10,
	TAG_LOW_BITS = 11,
	TAG_QUOTA = 20,
	TAG_CGROUP_CHANGES = 70,
};

#define SHORT_CGROUP_LIST 512
#define CODE_BUFFER(codec, tag, array) code_buffer(codec, tag, array, sizeof(array))

static void code_view(struct codec *outer, unsigned tag, struct recorded_view *view)
{
	struct codec codec = codec_enter(outer, tag);

	CODE_WORD(&codec, 1, view->scope, &scope_words);
	view->scope = view->scope < SCOPE_COUNT ? view->scope : SCOPE_TASK;
	CODE_FLAG(&codec, 2, view->cgroups);
	CODE_FLAG(&codec, 3, view->threads);
	CODE_FLAG(&codec, 4, view->idle);
	CODE_WORD(&codec, 5, view->totals, &totals_words);
	CODE_FLAG(&codec, 6, view->one_user);
	CODE_NUMBER(&codec, 7, view->user);
	CODE_BUFFER(&codec, 8, view->sort);
	CODE_FLAG(&codec, 9, view->reversed);
	CODE_FLAG(&codec, 40, view->sockets);
	view->sockets &= view->scope == SCOPE_CPU;
	codec_leave(&codec);
}

static void code_about(struct codec *outer, struct about *about)
{
	struct codec codec = codec_enter(outer, TAG_ABOUT);

	CODE_BUFFER(&codec, 1, about->program);
	CODE_BUFFER(&codec, 2, about->host);
	CODE_BUFFER(&codec, 3, about->architecture);
	CODE_BUFFER(&codec, 4, about->kernel);
	CODE_BUFFER(&codec, 5, about->cpu_id);
	CODE_BUFFER(&codec, 6, about->cpu_name);
	CODE_BUFFER(&codec, 7, about->platform);
	CODE_BUFFER(&codec, 8, about->watching);
	CODE_BUFFER(&codec, 9, about->notice);
	CODE_NUMBER(&codec, 10, about->delay_ns);
	CODE_NUMBER(&codec, 11, about->plan_number);
	CODE_FLAG(&codec, 12, about->memory_unread);
	code_view(&codec, 13, &about->view);
	CODE_NUMBER(&codec, 70, about->started_ns);
	codec_leave(&codec);
}

static void code_engine(struct codec *outer, struct tick_summary *summary)
{
	struct codec codec = codec_enter(outer, TAG_ENGINE);

	code_name(&codec, 1, &summary->engine);
	code_name(&codec, 2, &summary->engine_reason);
	code_name(&codec, 3, &summary->engine_brief);
	CODE_NUMBER(&codec, 4, summary->boot_time_ns);
	codec_leave(&codec);
}

static void code_system(struct codec *outer, unsigned tag, struct system_state *system)
{
	struct codec codec = codec_enter(outer, tag);

	CODE_NUMBER(&codec, 1, system->memory_total);
	CODE_NUMBER(&codec, 2, system->memory_available);
	CODE_NUMBER(&codec, 3, system->memory_free);
	CODE_NUMBER(&codec, 4, system->swap_total);
	CODE_NUMBER(&codec, 5, system->swap_free);
	CODE_FLAG(&codec, 6, system->has_load);
	for (unsigned i = 0; i < LOAD_AVERAGES; i++)
		CODE_NUMBER(&codec, 7 + i, system->load[i]);
	CODE_NUMBER(&codec, 10, system->uptime_s);
	codec_leave(&codec);
}

static void code_summary(struct codec *outer, struct tick_summary *summary)
{
	struct codec codec = codec_enter(outer, TAG_SUMMARY);

	CODE_NUMBER(&codec, 1, summary->time_ns);
	CODE_NUMBER(&codec, 2, summary->interval_ns);
	CODE_NUMBER(&codec, 3, summary->own_cpu_ns);
	CODE_FLAG(&codec, 4, summary->overflowed);
	CODE_FLAG(&codec, 5, summary->some_unseen);
	CODE_FLAG(&codec, 6, summary->cgroups_hold_descendants);
	CODE_NUMBER(&codec, 7, summary->threads_watched);
	CODE_NUMBER(&codec, 8, summary->threads_waiting);
	CODE_FLAG(&codec, 9, summary->taking_turns);
	CODE_NUMBER(&codec, 10, summary->reopenings);
	code_set(&codec, 11, &summary->missing_inputs, &input_words);
	CODE_FLAG(&codec, 12, summary->waits_sampled);
	code_system(&codec, 40, &summary->system);
	codec_leave(&codec);
}

static void code_states(struct codec *outer, unsigned tag, struct counter_state *states,
			size_t count)
{
	struct repetition all = codec_repeat(outer, tag, count, count);

	if (all.count != count)
		decoding_fail(outer->decoding, "the counters are not the plan's");
	for (size_t i = 0; i < all.count; i++) {
		struct codec codec = codec_enter_next(&all);

		CODE_WORD(&codec, 1, states[i].status, &status_words);
		CODE_WORD(&codec, 2, states[i].mode, &mode_words);
		CODE_NUMBER(&codec, 3, states[i].part);
		codec_leave(&codec);
	}
}

static void code_quota(struct repetition *all, struct quota_note *note)
{
	struct codec codec = codec_enter_next(all);
	struct repetition pids = codec_repeat(&codec, 4, note->pids.len, MAX_RECORDED_TASKS);

	code_text(&codec, 1, &note->path, false);
	code_real(&codec, 2, &note->cpus);
	CODE_NUMBER(&codec, 3, note->held_ns);
	for (size_t i = 0; i < pids.count; i++) {
		struct codec process = codec_enter_next(&pids);
		pid_t *pid = codec.out ? &note->pids.items[i] : vec_push(&note->pids);

		CODE_NUMBER(&process, 1, *pid);
		codec_leave(&process);
	}
	codec_leave(&codec);
}

static void code_quotas(struct codec *codec, quota_notes *notes)
{
	struct repetition all = codec_repeat(codec, TAG_QUOTA, notes->len, MAX_RECORDED_CGROUPS);

	for (size_t i = 0; i < all.count; i++)
		code_quota(&all, codec->out ? &notes->items[i] : vec_push(notes));
}

void payload_put_key_start(bytes *out, const struct about *about, const struct frame *frame,
			   struct span plan)
{
	struct codec codec = { .out = out };
	struct about own_about = *about;
	struct tick_summary summary = frame->summary;

	code_about(&codec, &own_about);
	code_engine(&codec, &summary);
	for (unsigned input = 0; input < INPUT_COUNT; input++)
		if (tick_inputs(frame->plan) & INPUT_BIT(input))
			code_word(&codec, TAG_INPUT, input, &input_words);
	put_bytes_field(out, TAG_PLAN, plan);
}

void payload_put_tables(bytes *out, const struct frame *frame, struct span cgroups)
{
	tasks_encode(out, TAG_TASKS, frame, &(task_list){ 0 });
	put_bytes_field(out, TAG_CGROUPS, cgroups);
}

/* An empty list stands beside the changes, or a reader that knows none would take the key's. */
static size_t put_cgroups(bytes *out, struct span list, const struct cgroup_base *base)
{
	size_t start = out->len;

	if (!base->revision && span_equal(list, span_of(&base->list)))
		return 0;
	if (list.len <= SHORT_CGROUP_LIST) {
		put_bytes_field(out, TAG_CGROUPS, list);
		return 0;
	}
	put_bytes_field(out, TAG_CGROUPS, (struct span){ NULL, 0 });
	size_t opened = field_open(out, TAG_CGROUP_CHANGES);

	cgroups_encode_changes(out, list, base);
	field_close(out, opened);
	return span_equal(list, span_of(&base->list)) ? 0 : out->len - start;
}

struct frame_sizes payload_put_frame(bytes *out, const struct frame *frame, const struct tick *tick,
				     const task_list *base, struct span cgroups,
				     const struct cgroup_base *base_cgroups)
{
	struct codec codec = { .out = out };
	struct tick_summary summary = tick->summary;
	struct frame_sizes sizes = { .repeated_text = 0 };
	size_t counters = frame->plan->counters.len;
	quota_notes quotas = tick->quotas;
	bytes low_bits = { 0 };

	code_summary(&codec, &summary);
	code_quotas(&codec, &quotas);
	code_states(&codec, TAG_TASK_STATE, tick->counters[SCOPE_TASK].items, counters);
	code_states(&codec, TAG_CPU_STATE, tick->counters[SCOPE_CPU].items, counters);
	sizes.repeated_cgroups = put_cgroups(out, cgroups, base_cgroups);
	sizes.repeated_text += tasks_encode(out, TAG_TASKS, frame, base);
	size_t opened = field_open(out, TAG_SAMPLES);

	samples_encode(out, &low_bits, tick, tick_inputs(frame->plan));
	field_close(out, opened);
	sizes.incompressible_at = out->len;
	put_bytes_field(out, TAG_LOW_BITS, span_of(&low_bits));
	vec_free(&low_bits);
	return sizes;
}

static size_t max_rows(const struct plan *plan)
{
	size_t recorded_inputs = (size_t)__builtin_popcount(tick_inputs(plan));

	return MAX_RECORDED_FIGURES / (recorded_inputs + plan->counters.len + plan->metrics.len);
}

bool payload_within_limits(const struct frame *frame, const struct tick *tick, size_t base_tasks)
{
	return HASH_COUNT(frame->tasks) + base_tasks <= MAX_RECORDED_TASKS &&
	       frame->plan->metrics.len <= MAX_RECORDED_METRICS &&
	       tick->cgroups.len <= MAX_RECORDED_CGROUPS &&
	       tick->cgroups.len + tick->samples.len <= max_rows(frame->plan);
}

static void read_input_order(struct input_order *order, const struct codec *codec)
{
	struct repetition all = codec_repeat(codec, TAG_INPUT, 0, MAX_RECORDED_INPUTS);

	for (; order->count < all.count; order->count++)
		order->inputs[order->count] =
			vocabulary_find(&input_words, codec_enter_next(&all).in);
}

struct key_payload *payload_read_key(struct span message, struct decoding *decoding)
{
	struct key_payload *key = xcalloc(1, sizeof(*key));
	struct codec codec = { .in = message, .decoding = decoding };

	decoding->fault = NULL;
	codec_leave(&codec);
	code_about(&codec, &key->about);
	code_engine(&codec, &key->engine);
	read_input_order(&key->order, &codec);
	put_bytes(&key->plan_message, find_field(message, TAG_PLAN).span);
	put_bytes(&key->cgroups.list, find_field(message, TAG_CGROUPS).span);
	key->plan = plan_decode(span_of(&key->plan_message), decoding);
	if (tasks_decode(&key->tasks, find_field(message, TAG_TASKS).span, &(task_list){ 0 },
			 decoding))
		return key;
	key_payload_free(key);
	return NULL;
}

void key_payload_free(struct key_payload *key)
{
	if (!key)
		return;
	plan_free(key->plan);
	task_list_clear(&key->tasks);
	vec_free(&key->tasks);
	vec_free(&key->plan_message);
	vec_free(&key->cgroups.list);
	free(key);
}

/* If a revision was lost, the frame has no cgroups, and keeps all else. */
static void read_cgroups(struct tick *tick, struct span message, const struct cgroup_base *base,
			 size_t limit, struct decoding *decoding)
{
	struct span whole = find_field(message, TAG_CGROUPS).span;
	struct span changes = find_field(message, TAG_CGROUP_CHANGES).span;
	bytes changed = { 0 };

	if (!changes.at)
		cgroups_decode(tick, whole.at ? whole : span_of(&base->list), limit, decoding);
	else if (cgroups_apply_changes(&changed, changes, base))
		cgroups_decode(tick, span_of(&changed), limit, decoding);
	vec_free(&changed);
}

bool payload_read_frame(struct tick *tick, struct span message, const struct key_payload *key,
			struct decoding *decoding)
{
	struct codec codec = { .in = message, .decoding = decoding };
	size_t counters = key->plan->counters.len, rows = max_rows(key->plan);

	decoding->fault = NULL;
	codec_leave(&codec);
	tick_reset(tick, key->plan);
	tick->summary = key->engine;
	code_summary(&codec, &tick->summary);
	code_quotas(&codec, &tick->quotas);
	code_states(&codec, TAG_TASK_STATE, vec_extend(&tick->counters[SCOPE_TASK], counters),
		    counters);
	code_states(&codec, TAG_CPU_STATE, vec_extend(&tick->counters[SCOPE_CPU], counters),
		    counters);
	read_cgroups(tick, message, &key->cgroups, MIN(rows, MAX_RECORDED_CGROUPS), decoding);
	return tasks_decode(&tick->tasks, find_field(message, TAG_TASKS).span, &key->tasks,
			    decoding) &&
	       samples_decode(tick, find_field(message, TAG_SAMPLES).span,
			      find_field(message, TAG_LOW_BITS).span, &key->order,
			      rows - tick->cgroups.len, decoding);
}
