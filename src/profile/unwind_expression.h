/*
 * Reduces a DWARF expression to an unwind_value. That form holds what compilers, linkers and nearly
 * all assembly write, so no expression is interpreted while a stack is walked.
 */
#pragma once

#include <elfutils/libdw.h>

#include "profile/unwind_rule.h"

/*
 * `is_location` tells that the expression gives the place of a value, as a register's does. `pc` is
 * the address that it is for. False if the result does not have that form.
 */
bool unwind_expression_reduce(const Dwarf_Op *ops, size_t count, bool is_location, uint64_t pc,
			      struct unwind_value *value);
