#include "profile/sleeper.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "util/file.h"
#include "util/text.h"

/* Where the two are among RECORD_REGISTERS. */
#ifdef __x86_64__
#define STACK_POINTER 7
#else
#define STACK_POINTER 31
#endif
#define PROGRAM_COUNTER (STACK_POINTER + 1)
#define LINE_SIZE 256

/* The bytes that start x86-64's instructions. Four bytes of distance follow each. */
#define CALL "\xe8"
#define CALL_BY_SLOT "\xff\x15"
#define JUMP_BY_SLOT "\xff\x25"
#define STUB_SIZE 11 /* endbr64, and a jump by a slot with a prefix */

static bool read_call(pid_t pid, pid_t tid, char line[LINE_SIZE])
{
	return file_read_text(line, LINE_SIZE, "/proc/%d/task/%d/syscall", pid, tid);
}

static bool take_last_word(char *line, uint64_t *number)
{
	char *space = strrchr(line, ' ');

	if (space)
		*space = '\0';
	return space && text_to_u64(space + 1, number);
}

/* The read stops short where the mapping ends. */
static size_t copy_memory(pid_t tid, uint64_t address, void *copy, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
	struct iovec to = { copy, size }, from = { (void *)(uintptr_t)address, size };
	ssize_t length = process_vm_readv(tid, &to, 1, &from, 1, 0);

	return length > 0 ? (size_t)length : 0;
}

bool sleeper_describe(pid_t pid, pid_t tid, uint64_t time, const struct perf_event_attr *attr,
		      ring_record_visitor *visit, void *context)
{
	uint64_t registers[PROGRAM_COUNTER + 16] = { 0 };
	char line[LINE_SIZE], again[LINE_SIZE];
	char *stack = xcalloc(1, attr->sample_stack_user + 1);
	struct ring_record record = { .kind = RECORD_SAMPLE,
				      .misc = PERF_RECORD_MISC_USER,
				      .pid = pid,
				      .tid = tid,
				      .time = time };
	bool allowed = read_call(pid, tid, line);

	text_copy(again, sizeof(again), line);
	if (take_last_word(again, &registers[PROGRAM_COUNTER]) &&
	    take_last_word(again, &registers[STACK_POINTER])) {
		record.sample.address = registers[PROGRAM_COUNTER];
		record.sample.user = (struct user_state){
			.wanted = attr->sample_stack_user,
			.tables_only = attr->exclude_callchain_user,
			.from_proc = true,
			.abi = PERF_SAMPLE_REGS_ABI_64,
			.registers = registers,
			.stack = stack,
			.stack_size = copy_memory(tid, registers[STACK_POINTER], stack,
						  attr->sample_stack_user),
		};
		/* The copy of a thread that has woken meanwhile may be of two different stacks. */
		if (!read_call(pid, tid, again) || strcmp(line, again) != 0)
			record.sample.user.stack_size = 0;
		visit(&record, context);
	}
	free(stack);
	record.kind = RECORD_SWITCH;
	record.misc = PERF_RECORD_MISC_SWITCH_OUT;
	visit(&record, context);
	return allowed;
}

/* The address that an instruction refers to, from its last four bytes and the address after them.
 */
static uint64_t referred_to(const char *bytes, uint64_t end)
{
	int32_t distance;

	memcpy(&distance, bytes, sizeof(distance));
	return end + (uint64_t)(int64_t)distance;
}

static bool slot_holds(pid_t tid, uint64_t slot, uint64_t function)
{
	uint64_t word = 0;

	copy_memory(tid, slot, &word, sizeof(word));
	return word == function;
}

bool sleeper_calls(pid_t tid, uint64_t return_address, uint64_t function)
{
	char call[2 + sizeof(int32_t)] = "", stub[STUB_SIZE] = "";

	copy_memory(tid, return_address - sizeof(call), call, sizeof(call));
	uint64_t target = referred_to(call + 2, return_address);

	if (!memcmp(call, CALL_BY_SLOT, 2))
		return slot_holds(tid, target, function);
	if (call[1] != *CALL || target == function)
		return call[1] == *CALL;
	/* A call into a library goes through a stub. */
	copy_memory(tid, target, stub, sizeof(stub));
	const char *jump = memmem(stub, sizeof(stub) - sizeof(int32_t), JUMP_BY_SLOT, 2);

	return jump &&
	       slot_holds(tid,
			  referred_to(jump + 2, target + (uint64_t)(jump - stub) + sizeof(call)),
			  function);
}
