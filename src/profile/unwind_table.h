/*
 * The unwinding table of one ELF file: its .eh_frame, which even a stripped file keeps. These
 * functions parse untrusted data, so they are for a thread without capabilities.
 */
#pragma once

#include "profile/unwind_rule.h"

struct unwind_table;

/*
 * NULL if the file is damaged, or is for another machine. `fd` must outlive the table, or be -1 for
 * the vDSO.
 */
struct unwind_table *unwind_table_open(int fd);
void unwind_table_close(struct unwind_table *table);

/* `offset` is in the file. For a caller, it lies within the call. */
void unwind_table_rule(struct unwind_table *table, uint64_t offset, struct unwind_rule *rule);

/* How far the offset is from the start of its function, which must begin by pushing a word. */
bool unwind_table_into_function(struct unwind_table *table, uint64_t offset, uint64_t *distance);
