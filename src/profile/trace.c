#include "profile/trace.h"

#include <pthread.h>
#include <sys/param.h>

#include "counter/online.h"
#include "process/privilege.h"
#include "profile/elf_symbols.h"
#include "profile/sleeper.h"
#include "profile/unwind_cache.h"

#define WORD sizeof(uint64_t)
#define STACK_BYTES 32768
/* Each sample takes the whole size of the copy in its ring. */
#define USUAL_RING ((size_t)8 << 20)
#define SMALLEST_RING ((size_t)1 << 20)
#define ALL_RINGS ((size_t)64 << 20)
/* With a period below this, samples may come microseconds apart. */
#define SHORT_PERIOD 1000
#define BURST_STACK_BYTES 8192
#define BURST_RING ((size_t)32 << 20)

static void ask_for_stacks(struct sampler_request *request)
{
	bool has_bursts = request->period && request->period < SHORT_PERIOD;
	struct cpuset online;

	online_cpus(&online);
	size_t share = MAX(ALL_RINGS / MAX(cpuset_count(&online), 1), SMALLEST_RING);

	request->ring_bytes =
		MAX(request->ring_bytes, MIN(share, has_bursts ? BURST_RING : USUAL_RING));
	if (!request->stack_bytes)
		request->stack_bytes = has_bursts ? BURST_STACK_BYTES : STACK_BYTES;
	if (!request->frequency && !request->period)
		request->frequency = UNWINDING_FREQUENCY;
}

bool trace_prepare_request(struct sampler_request *request, struct error *error)
{
	if (!request->callers || request->call_graph == CALL_GRAPH_FP)
		return true;
	const char *missing = RECORD_REGISTERS ? elf_symbols_missing()
					       : "ptop reads their tables on x86-64 and arm64 only";

	if (!missing)
		ask_for_stacks(request);
	return !missing || request->call_graph == CALL_GRAPH_AUTO ||
	       fail(error, "cannot unwind stacks: %s; --call-graph fp needs no tables", missing);
}

struct walk {
	struct trace *trace;
	size_t most;
	struct spaces *spaces;
	const struct ring_record *sample;
	bool is_preview; /* It only reads rules, on the thread that parses. */
	bool may_seek;   /* for a frame pointer that is not known */
	struct unwind_state state;
	struct location here; /* of the state's PC */
};

static const struct unwind_rule no_rule = { RULE_NONE };

static void follow_sample(struct walk *walk);

static struct location locate(const struct walk *walk, struct trace_address at)
{
	/* A call may be a function's last instruction, so look just before its return. */
	uint64_t address = at.address - !at.interrupted;

	return walk->is_preview ? spaces_look_up(walk->spaces, walk->sample, address, at.level)
				: spaces_locate(walk->spaces, walk->sample, address, at.level);
}

/* False, with the trace's end set, if there is no room or no code at the address. */
static bool add_frame(struct walk *walk, struct trace_address at)
{
	struct trace *trace = walk->trace;

	walk->here = locate(walk, at);
	if (trace->depth && walk->here.object == walk->spaces->unknown) {
		trace->end = STACK_CUT;
		return false;
	}
	if (trace->depth == walk->most) {
		trace->end = STACK_TOO_DEEP;
		return false;
	}
	trace->addresses[trace->depth] = at;
	trace->locations[trace->depth++] = walk->here;
	return true;
}

struct reading {
	const struct walk *walk;
	pthread_t sampling_thread;
	const struct unwind_rule *rule;
};

static bool preview(const struct ring_record *sample, void *context)
{
	struct spaces *spaces = context;
	struct trace trace;
	struct walk walk = { &trace, DEEPEST_STACK, spaces, sample, .is_preview = true };

	follow_sample(&walk);
	spaces->previewed_until = MAX(spaces->previewed_until, sample->time);
	return true;
}

static void read_rules(void *context)
{
	struct reading *reading = context;
	const struct walk *walk = reading->walk;
	const struct ring_record *sample = walk->sample;
	bool is_new = sample->time > walk->spaces->previewed_until;

	reading->rule = unwind_cache_read(walk->spaces->rules, walk->here);
	if (pthread_equal(pthread_self(), reading->sampling_thread))
		return;
	/* A thread costs more than many rules, so it also reads those that will be wanted soon. */
	preview(sample, walk->spaces);
	if (is_new && sample->sampler)
		sampler_preview(sample->sampler, preview, walk->spaces);
}

static const struct unwind_rule *rule_here(const struct walk *walk)
{
	struct unwind_cache *cache = walk->spaces->rules;
	const struct unwind_rule *rule = unwind_cache_find(cache, walk->here);
	struct error error;

	if (rule || walk->here.object->symbol_file.kind == OBJECT_JIT)
		return rule ? rule : &no_rule;
	struct reading reading = { walk, pthread_self() };

	if (walk->is_preview)
		reading.rule = unwind_cache_read(cache, walk->here);
	else if (unwind_cache_hold(cache, walk->here.object))
		privilege_call_parser(read_rules, &reading, &error);
	return reading.rule ? reading.rule : &no_rule;
}

static const struct object *object_of_return(const struct walk *walk, uint64_t address)
{
	return spaces_look_up(walk->spaces, walk->sample, address - 1, LEVEL_USER).object;
}

static bool is_python(const struct object *object)
{
	return object->symbol_file.kind == OBJECT_FILE && strstr(basename(object->path), "python");
}

/*
 * Python's -X perf gives each function a trampoline between two functions of the interpreter. On
 * x86-64 it pushes one word, which in most versions is not the frame pointer.
 */
static bool leave_python_trampoline(struct walk *walk)
{
	struct unwind_state *state = &walk->state;
	uint64_t *registers = state->registers, sp = registers[REGISTER_SP], pc;
	const struct trace *trace = walk->trace;

	if (HAS_LINK_REGISTER || walk->here.object->symbol_file.kind != OBJECT_JIT ||
	    registers[REGISTER_FP] == sp ||
	    (!state->interrupted && !is_python(trace->locations[trace->depth - 2].object)))
		return false;
	/* Its first and last instructions run without that word. */
	for (uint64_t at = state->interrupted ? sp : sp + WORD; at - sp <= WORD; at += WORD) {
		/* A call leaves its return address 8 bytes below a multiple of 16. */
		if (at % (2 * WORD) && unwind_state_load(state, at, &pc) &&
		    is_python(object_of_return(walk, pc))) {
			registers[REGISTER_PC] = pc;
			registers[REGISTER_SP] = at + WORD;
			state->interrupted = false;
			return true;
		}
	}
	return false;
}

/*
 * A function that calls nothing leaves its return address in the link register, as those of Arm's
 * vDSO do. After any call of its own, that register would point into the function itself.
 */
static bool leave_by_link_register(struct walk *walk)
{
	struct unwind_state *state = &walk->state;

	if (!state->interrupted || !HAS_LINK_REGISTER)
		return false;
	uint64_t link = unwind_plain_address(state->registers[REGISTER_LINK]), saved;
	const struct object *caller = object_of_return(walk, link);

	if (caller == walk->here.object || caller == walk->spaces->unknown ||
	    (unwind_state_load(state, state->registers[REGISTER_FP] + WORD, &saved) &&
	     unwind_plain_address(saved) == link))
		return false;
	state->registers[REGISTER_PC] = link;
	state->interrupted = false;
	state->sp_is_a_bound = true;
	return true;
}

/* Moves past the entries of the kernel's chain that lead to the state's frame pointer. */
static bool join_chain(const struct walk *walk, struct call_walk *chain)
{
	struct unwind_state first;
	uint64_t address;
	enum level level;

	if (!unwind_state_init(&first, &walk->sample->sample.user))
		return false;
	while (first.registers[REGISTER_FP] != walk->state.registers[REGISTER_FP])
		if (!unwind_by_frame_pointer(&first) || !call_walk_next(chain, &address, &level) ||
		    address != first.registers[REGISTER_PC])
			return false;
	return true;
}

/* The kernel follows frame pointers beyond the copy. That is right while every frame keeps one. */
static void follow_chain_beyond_copy(struct walk *walk, const struct unwind_rule *rule,
				     struct call_walk chain)
{
	struct trace_address at = { 0 };

	if (!join_chain(walk, &chain))
		return;
	while ((rule->kind == RULE_NONE || unwind_rule_keeps_frame_pointer(rule)) &&
	       call_walk_next(&chain, &at.address, &at.level) && add_frame(walk, at))
		rule = rule_here(walk);
	walk->trace->end = rule->kind == RULE_FIRST ? STACK_WHOLE : STACK_TOO_DEEP;
}

/* Whether the frame that could not be left reaches beyond the copy. */
static bool lacks_stack(const struct unwind_state *state, const struct unwind_rule *rule)
{
	uint64_t top = state->registers[rule->count ? REGISTER_CFA : REGISTER_FP];
	uint64_t height = top + 2 * WORD - state->stack_start;

	/* A handler on an alternate stack has interrupted code whose stack was not copied. */
	if (state->registers[REGISTER_SP] - state->stack_start >= state->stack_size)
		return true;
	return height > state->stack_size && height < INT32_MAX;
}

static void unwind(struct walk *walk, struct call_walk chain);

struct start_search {
	const struct walk *walk;
	uint64_t distance;
	bool found;
};

static void find_start(void *context)
{
	struct start_search *search = context;

	search->found = unwind_cache_into_function(search->walk->spaces->rules, search->walk->here,
						   &search->distance);
}

/*
 * /proc does not tell a sleeping thread's frame pointer. It points just below the return address of
 * the call to this function. Earlier calls may have left such addresses too, so one is believed
 * only if it leads all the way to the thread's first function.
 */
static void seek_frame_pointer(const struct walk *walk, struct call_walk chain)
{
	const struct unwind_state *state = &walk->state;
	struct start_search search = { walk };
	size_t depth = walk->trace->depth;
	uint64_t address;
	struct error error;

	privilege_call_parser(find_start, &search, &error);
	uint64_t function = state->registers[REGISTER_PC] - !state->interrupted - search.distance;

	for (uint64_t at = state->registers[REGISTER_SP];
	     search.found && unwind_state_load(state, at + WORD, &address); at += WORD) {
		if (object_of_return(walk, address) == walk->spaces->unknown ||
		    !sleeper_calls(walk->sample->tid, address, function))
			continue;
		struct walk attempt = *walk;

		attempt.state.registers[REGISTER_FP] = at;
		attempt.may_seek = false;
		unwind(&attempt, chain);
		if (walk->trace->end == STACK_WHOLE)
			return;
		walk->trace->depth = depth;
	}
	walk->trace->end = STACK_CUT;
}

/* `chain` is at the first caller in user mode. */
static void unwind(struct walk *walk, struct call_walk chain)
{
	struct unwind_state *state = &walk->state;
	bool tables_only = walk->sample->sample.user.tables_only, by_pointer = false;
	const struct unwind_rule *rule;

	do {
		rule = rule_here(walk);
		/* The ABIs end a chain of frame pointers with 0. */
		if (rule->kind == RULE_FIRST ||
		    (rule->kind == RULE_NONE && by_pointer && !state->registers[REGISTER_FP])) {
			walk->trace->end = STACK_WHOLE;
			return;
		}
		if (walk->may_seek && !state->registers[REGISTER_FP] &&
		    unwind_rule_keeps_frame_pointer(rule)) {
			seek_frame_pointer(walk, chain);
			return;
		}
		/* Nothing called the code that ends a signal, so its own address names it. */
		if (rule->kind == RULE_SIGNAL && !state->interrupted)
			walk->trace->locations[walk->trace->depth - 1].offset++;
		bool left = rule->kind != RULE_NONE
				    ? unwind_by_rule(state, rule)
				    : !tables_only && (leave_python_trampoline(walk) ||
						       leave_by_link_register(walk));

		by_pointer = !left && rule->kind == RULE_NONE && !tables_only &&
			     unwind_by_frame_pointer(state);
		if (!left && !by_pointer) {
			walk->trace->end = lacks_stack(state, rule) ? STACK_TOO_DEEP : STACK_CUT;
			if (walk->trace->end == STACK_TOO_DEEP && !tables_only)
				follow_chain_beyond_copy(walk, rule, chain);
			return;
		}
	} while (add_frame(walk, (struct trace_address){ state->registers[REGISTER_PC], LEVEL_USER,
							 state->interrupted }));
}

static void follow_sample(struct walk *walk)
{
	const struct user_state *user = &walk->sample->sample.user;
	struct call_walk chain = call_walk_of(walk->sample);
	struct trace_address at = { walk->sample->sample.address, chain.level, true };
	bool in_user_mode = at.level == LEVEL_USER, has_room = true;
	bool unwinds = unwind_state_init(&walk->state, user);

	walk->may_seek = user->from_proc && !walk->is_preview && !HAS_LINK_REGISTER;
	walk->trace->depth = 0;
	add_frame(walk, at);
	/* Code without frame pointers makes the kernel's chain wrong, so it ends at a bad address.
	 */
	while (has_room && !(unwinds && in_user_mode) &&
	       call_walk_next(&chain, &at.address, &at.level)) {
		if (unwinds && at.level == LEVEL_USER)
			break;
		at.interrupted = chain.interrupted;
		has_room = add_frame(walk, at);
	}
	if (!user->wanted)
		walk->trace->end = STACK_UNCHECKED;
	if (!user->wanted || !has_room)
		return;
	/* A thread of the kernel's has no more than the chain. */
	walk->trace->end = user->abi == PERF_SAMPLE_REGS_ABI_NONE ? STACK_WHOLE : STACK_CUT;
	if (!unwinds)
		return;
	at = (struct trace_address){ walk->state.registers[REGISTER_PC], LEVEL_USER, true };
	/* A precise sample's own address may be that of an earlier instruction. */
	if (in_user_mode)
		walk->here = locate(walk, at);
	if (in_user_mode || add_frame(walk, at))
		unwind(walk, chain);
}

void trace_sample(struct trace *trace, size_t most, struct spaces *spaces,
		  const struct ring_record *sample)
{
	struct walk walk = { trace, most, spaces, sample };

	if (sample->sample.user.wanted && !spaces->rules)
		spaces->rules = unwind_cache_new();
	follow_sample(&walk);
}

/* The kernel puts a marker before the addresses of each level. */
static size_t write_chain(const struct trace *trace, uint64_t *chain)
{
	static const uint64_t markers[] = { [LEVEL_USER] = (uint64_t)PERF_CONTEXT_USER,
					    [LEVEL_KERNEL] = (uint64_t)PERF_CONTEXT_KERNEL,
					    [LEVEL_OTHER] = (uint64_t)PERF_CONTEXT_HV };
	size_t length = 0;

	for (size_t i = 0; i < trace->depth; i++) {
		const struct trace_address *at = &trace->addresses[i];

		if (!i || at->level != at[-1].level)
			chain[length++] = markers[at->level];
		chain[length++] = at->address;
	}
	return length;
}

void trace_pass_on(struct spaces *spaces, const struct ring_record *record,
		   ring_record_visitor *visit, void *context)
{
	struct ring_record passed = *record;
	struct trace trace;
	uint64_t chain[2 * DEEPEST_STACK];

	if (record->kind != RECORD_SAMPLE) {
		spaces_follow(spaces, record);
	} else if (record->sample.user.wanted) {
		trace_sample(&trace, DEEPEST_STACK, spaces, record);
		passed.sample.chain = chain;
		passed.sample.chain_length = write_chain(&trace, chain);
	}
	visit(&passed, context);
}
