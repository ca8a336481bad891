#include "profile/unwind_rule.h"

#include <string.h>

#include "util/alloc.h"

#define WORD sizeof(uint64_t)
#define ARM_ADDRESS_BITS 48

bool unwind_state_init(struct unwind_state *state, const struct user_state *user)
{
	if (user->abi != PERF_SAMPLE_REGS_ABI_64 || !user->registers)
		return false;
	*state = (struct unwind_state){ .interrupted = true,
					.stack = user->stack,
					.stack_size = user->stack_size };
#ifdef __aarch64__
	memcpy(state->registers, user->registers, REGISTER_COUNT * WORD);
#else
	/* DWARF's number for each of RECORD_REGISTERS. */
	static const uint8_t numbers[] = {
		0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15
	};

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		state->registers[numbers[i]] = user->registers[i];
#endif
	state->stack_start = state->registers[REGISTER_SP];
	return true;
}

bool unwind_state_load(const struct unwind_state *state, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - state->stack_start;

	if (state->stack_size < WORD || offset > state->stack_size - WORD)
		return false;
	memcpy(word, state->stack + offset, WORD);
	return true;
}

uint64_t unwind_plain_address(uint64_t address)
{
	return HAS_LINK_REGISTER ? address & ((UINT64_C(1) << ARM_ADDRESS_BITS) - 1) : address;
}

static bool evaluate(const struct unwind_state *state, const struct unwind_value *value,
		     uint64_t *result)
{
	*result = state->registers[value->base] + (uint64_t)value->offset;
	if (value->loads && !unwind_state_load(state, *result, result))
		return false;
	*result += (uint64_t)value->addend;
	return true;
}

static bool is_saved_in_frame(const struct unwind_value *value)
{
	return value->base == REGISTER_CFA && value->loads;
}

/* The saved frame pointer, if it lies just below the return address, as in a chain of them. */
static const struct unwind_value *frame_record(const struct unwind_rule *rule)
{
	const struct unwind_value *pc = &rule->values[1];

	for (const struct unwind_value *value = pc + 1; value < rule->values + rule->count; value++)
		if (value->target == REGISTER_FP && is_saved_in_frame(value) &&
		    is_saved_in_frame(pc) && (int64_t)pc->offset - value->offset == (int64_t)WORD)
			return value;
	return NULL;
}

bool unwind_rule_keeps_frame_pointer(const struct unwind_rule *rule)
{
	/* On Arm, gcc describes a frame by the stack pointer even if it has a frame pointer. */
	return rule->kind == RULE_CALL && frame_record(rule) &&
	       (HAS_LINK_REGISTER || rule->values[0].base == REGISTER_FP);
}

static bool find_cfa(struct unwind_state *state, const struct unwind_rule *rule)
{
	const struct unwind_value *record = state->sp_is_a_bound ? frame_record(rule) : NULL;

	if (!record || rule->values[0].base != REGISTER_SP)
		return evaluate(state, &rule->values[0], &state->registers[REGISTER_CFA]);
	state->registers[REGISTER_CFA] = state->registers[REGISTER_FP] - (uint64_t)record->offset;
	return true;
}

bool unwind_by_rule(struct unwind_state *state, const struct unwind_rule *rule)
{
	uint64_t *registers = state->registers, results[ARRAY_LEN(rule->values)], pc;

	if (!find_cfa(state, rule) || !evaluate(state, &rule->values[1], &pc))
		return false;
	/* Only a function that has called nothing can do without a frame. */
	if (rule->kind == RULE_CALL &&
	    registers[REGISTER_CFA] < registers[REGISTER_SP] + !state->interrupted)
		return false;
	/* Tables go on pointing below the stack pointer after an epilogue has popped a register. */
	for (size_t i = 2; i < rule->count; i++)
		if (!evaluate(state, &rule->values[i], &results[i]))
			results[i] = registers[rule->values[i].target];
	registers[REGISTER_SP] = registers[REGISTER_CFA];
	registers[REGISTER_PC] = unwind_plain_address(pc);
	for (size_t i = 2; i < rule->count; i++)
		registers[rule->values[i].target] = results[i];
	state->interrupted = rule->kind == RULE_SIGNAL;
	state->sp_is_a_bound = false;
	return true;
}

bool unwind_by_frame_pointer(struct unwind_state *state)
{
	uint64_t *registers = state->registers, record = registers[REGISTER_FP], fp, pc;

	if (record < registers[REGISTER_SP] || record % WORD ||
	    !unwind_state_load(state, record, &fp) || !unwind_state_load(state, record + WORD, &pc))
		return false;
	registers[REGISTER_FP] = fp;
	registers[REGISTER_PC] = unwind_plain_address(pc);
	registers[REGISTER_SP] = record + 2 * WORD;
	state->interrupted = false;
	/* Arm lets a function put its locals above the two words. */
	state->sp_is_a_bound = HAS_LINK_REGISTER;
	return true;
}
