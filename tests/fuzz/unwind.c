/*
 * An ELF file's unwinding table, and stacks that are walked by it. The file is mapped at address 0,
 * and its last bytes also serve as the registers, the stack and the kernel's chain.
 */
#include "fuzz.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "process/privilege.h"
#include "profile/trace.h"
#include "profile/unwind_rule.h"

#define CODE_SIZE 2048
#define STACK_WORDS 64
#define CHAIN_WORDS 8
#define WORDS (REGISTER_COUNT + STACK_WORDS + CHAIN_WORDS)
#define MOST_FRAMES 16
#ifdef __aarch64__
#define SAMPLED_PC 32
#else
#define SAMPLED_PC 8
#endif

const char *__lsan_default_suppressions(void);

/* With libdw 0.188, libelf leaks the names of sections if damage has hidden .eh_frame's. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so";
}

static void map(struct spaces *spaces, uint64_t start, const char *path)
{
	struct ring_record record = { RECORD_MAPPING, .pid = getpid(), .tid = getpid() };
	struct stat status = { 0 };

	stat(path, &status);
	record.mapping.start = start;
	record.mapping.length = CODE_SIZE;
	record.mapping.path = path;
	record.mapping.file =
		(struct file_identity){ major(status.st_dev), minor(status.st_dev), status.st_ino };
	spaces_follow(spaces, &record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ring_record sample = { RECORD_SAMPLE, PERF_RECORD_MISC_USER, getpid(), getpid() };
	struct spaces spaces;
	struct trace trace;
	struct error error;

	if (size < WORDS)
		return 0;
	/* With capabilities, each new rule would start a thread. */
	require(privilege_keep(NEEDS_SYMBOLS, &error));
	uint64_t *words = xcalloc(WORDS, sizeof(*words)), *stack = words + WORDS - STACK_WORDS;

	/* Small multiples of 8, so that many point into the stack and into the code. */
	for (size_t i = 0; i < WORDS; i++)
		words[i] = (uint64_t)data[size - 1 - i] << (i % 4 ? 3 : 4);
	spaces_init(&spaces, false);
	map(&spaces, 0, fuzz_file(data, size));
	map(&spaces, CODE_SIZE, "//anon");
	sample.sample.chain = words + REGISTER_COUNT;
	sample.sample.chain_length = CHAIN_WORDS;
	sample.sample.user = (struct user_state){ .wanted = true,
						  .abi = PERF_SAMPLE_REGS_ABI_64,
						  .registers = words,
						  .stack = (const char *)stack,
						  .stack_size = STACK_WORDS * sizeof(*stack) };
	for (uint64_t pc = 0; pc < MIN(size, CODE_SIZE); pc += 5) {
		sample.sample.address = words[SAMPLED_PC] = pc;
		trace_sample(&trace, MOST_FRAMES, &spaces, &sample);
		/* Whatever the table says, the sample keeps its own frame. */
		require(trace.depth >= 1 && trace.depth <= MOST_FRAMES &&
			trace.locations[0].offset == pc && trace.end != STACK_UNCHECKED);
	}
	spaces_done(&spaces);
	free(words);
	return 0;
}
