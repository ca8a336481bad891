/*
 * An unwinding rule says how to get a caller's registers from those of the function that it called,
 * at one address in that function.
 */
#pragma once

#include "counter/ring_record.h"

/* Registers go by DWARF's numbers. */
enum {
#ifdef __aarch64__
	REGISTER_FP = 29,
	REGISTER_LINK = 30, /* holds the return address just after a call */
	REGISTER_SP = 31,
	REGISTER_PC = 32,
#else
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_PC = 16,
	REGISTER_LINK = REGISTER_PC, /* there is none */
#endif
	REGISTER_COUNT,
	/* The canonical frame address: the stack pointer as it was before the call. */
	REGISTER_CFA = REGISTER_COUNT,
};

#define HAS_LINK_REGISTER (REGISTER_LINK != REGISTER_PC)

/* target = base + offset; or with `loads`, the word at that address, plus `addend`. */
struct unwind_value {
	uint8_t target, base;
	uint16_t loads; /* of this width so that a rule has no padding, and can be hashed */
	int32_t offset, addend;
};

enum unwind_rule_kind {
	RULE_NONE, /* no table covers the address, or its entry is damaged */
	RULE_CALL,
	RULE_SIGNAL, /* the caller was interrupted, and made no call */
	RULE_FIRST,  /* the thread's first function */
};

struct unwind_rule {
	enum unwind_rule_kind kind;
	uint32_t count;
	/* The CFA comes first, and the PC second. The registers that are left out are unchanged. */
	struct unwind_value values[REGISTER_COUNT + 1];
};

struct unwind_state {
	uint64_t registers[REGISTER_COUNT + 1];
	bool interrupted;   /* The PC is where the thread stopped, and not a return address. */
	bool sp_is_a_bound; /* The stack pointer is not known, but is at least this. */
	uint64_t stack_start;
	const char *stack;
	size_t stack_size;
};

/* False unless the sample has the registers of a 64-bit thread. */
bool unwind_state_init(struct unwind_state *state, const struct user_state *user);

/* False if the word is not in the copy of the stack. */
bool unwind_state_load(const struct unwind_state *state, uint64_t address, uint64_t *word);

/* A return address without the signature that Arm's pointer authentication puts in its top. */
uint64_t unwind_plain_address(uint64_t address);

/* Each of these makes the state the caller's, or returns false and changes nothing. */
bool unwind_by_rule(struct unwind_state *state, const struct unwind_rule *rule);
bool unwind_by_frame_pointer(struct unwind_state *state);

/* Whether the frame is a link in the chain of frame pointers. */
bool unwind_rule_keeps_frame_pointer(const struct unwind_rule *rule);
