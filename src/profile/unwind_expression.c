#include "profile/unwind_expression.h"

#include <dwarf.h>

#define MOST_TERMS 8
#define NO_REGISTER UINT8_MAX

/* base + number; or with `loads`, the word at base + offset, plus number. */
struct term {
	uint8_t base;
	bool loads;
	uint64_t offset, number;
};

struct reduction {
	struct term terms[MOST_TERMS];
	size_t depth;
	uint64_t pc;
	bool is_location;
};

static bool push(struct reduction *reduction, uint8_t base, uint64_t number)
{
	if (reduction->depth == MOST_TERMS)
		return false;
	reduction->terms[reduction->depth++] = (struct term){ .base = base, .number = number };
	return true;
}

static bool push_register(struct reduction *reduction, uint64_t number, uint64_t offset)
{
	/* A PLT's expression looks at the low bits of the PC, which loading does not change. */
	if (number == REGISTER_PC)
		return push(reduction, NO_REGISTER, reduction->pc + offset);
	return number < REGISTER_COUNT && push(reduction, (uint8_t)number, offset);
}

static bool load(struct reduction *reduction)
{
	if (!reduction->depth)
		return false;
	struct term *top = &reduction->terms[reduction->depth - 1];

	if (top->loads)
		return false;
	*top = (struct term){ .base = top->base, .loads = true, .offset = top->number };
	return true;
}

static bool combine(struct reduction *reduction, uint8_t operation)
{
	if (reduction->depth < 2)
		return false;
	const struct term *right = &reduction->terms[--reduction->depth];
	struct term *left = &reduction->terms[reduction->depth - 1];

	if (right->base != NO_REGISTER || right->loads)
		return false;
	if (operation == DW_OP_plus || operation == DW_OP_minus) {
		left->number += operation == DW_OP_plus ? right->number : -right->number;
		return true;
	}
	if (operation == DW_OP_and)
		left->number &= right->number;
	else if (operation == DW_OP_ge)
		left->number = (int64_t)left->number >= (int64_t)right->number;
	else
		left->number = right->number < 64 ? left->number << right->number : 0;
	return left->base == NO_REGISTER && !left->loads;
}

static bool apply(struct reduction *reduction, const Dwarf_Op *op)
{
	uint8_t atom = op->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return push(reduction, NO_REGISTER, atom - (unsigned)DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return push(reduction, NO_REGISTER, op->number);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return push_register(reduction, atom - (unsigned)DW_OP_breg0, op->number);
	switch (atom) {
	case DW_OP_bregx:
		return push_register(reduction, op->number, op->number2);
	case DW_OP_regx:
		reduction->is_location = false;
		return push_register(reduction, op->number, 0);
	case DW_OP_stack_value:
		reduction->is_location = false;
		return true;
	case DW_OP_call_frame_cfa:
		return push(reduction, REGISTER_CFA, 0);
	case DW_OP_deref:
		return load(reduction);
	case DW_OP_plus_uconst:
		return push(reduction, NO_REGISTER, op->number) && combine(reduction, DW_OP_plus);
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
		return combine(reduction, atom);
	default:
		return false;
	}
}

static bool narrow(uint64_t number, int32_t *narrowed)
{
	*narrowed = (int32_t)number;
	return (uint64_t)*narrowed == number;
}

bool unwind_expression_reduce(const Dwarf_Op *ops, size_t count, bool is_location, uint64_t pc,
			      struct unwind_value *value)
{
	struct reduction reduction = { .pc = pc, .is_location = is_location };

	for (size_t i = 0; i < count; i++)
		if (!apply(&reduction, &ops[i]))
			return false;
	if (!reduction.depth || (reduction.is_location && !load(&reduction)))
		return false;
	const struct term *top = &reduction.terms[reduction.depth - 1];

	value->base = top->base;
	value->loads = top->loads;
	return top->base != NO_REGISTER &&
	       narrow(top->loads ? top->offset : top->number, &value->offset) &&
	       narrow(top->loads ? top->number : 0, &value->addend);
}
