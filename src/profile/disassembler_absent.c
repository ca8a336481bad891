/* In place of disassembler.c, in a build without capstone. */
#include "profile/disassembler.h"

struct disassembler *disassembler_open(unsigned machine, const char **why)
{
	(void)machine;
	*why = "this ptop was built without capstone (rebuild with -Dcapstone=enabled to decode "
	       "instructions)";
	return NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
	(void)disassembler;
}

/* NOLINTBEGIN(readability-non-const-parameter): the real one writes the text */
size_t disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		   uint64_t address, char text[INSTRUCTION_SIZE])
{
	(void)disassembler, (void)bytes, (void)size, (void)address, (void)text;
	return 0;
}
/* NOLINTEND(readability-non-const-parameter) */
