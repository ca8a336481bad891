/* Machine code as text, through capstone. In a build without it, nothing is decoded. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define INSTRUCTION_SIZE 256

struct disassembler;

/* `machine` is ELF's number for it. If this gives NULL, it sets `*why`. */
struct disassembler *disassembler_open(unsigned machine, const char **why);

/* These accept NULL. The second gives the instruction's length, or 0 if it cannot be decoded. */
void disassembler_close(struct disassembler *disassembler);
size_t disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		   uint64_t address, char text[INSTRUCTION_SIZE]);
