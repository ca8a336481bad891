/* Exits with 0 if a BPF tracing program may read counters, with 1 if not, and with 2 if unsure. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	static char log[4096];
	const struct bpf_insn program[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read_value },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = 2;
	attr.license = (uintptr_t) "GPL";
	attr.log_buf = (uintptr_t)log;
	attr.log_size = sizeof(log);
	attr.log_level = 1;
	syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	/* A verifier that knows the helper goes on to refuse its first argument. */
	if (strstr(log, "expected=map_ptr"))
		return 0;
	if (strstr(log, "unknown func") || strstr(log, "cannot use helper"))
		return 1;
	fprintf(stderr, "has-helper: the verifier said: %s\n", log);
	return 2;
}
