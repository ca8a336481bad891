/* The records of a ring, as a sampler asks for them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define RECORD_MAX_SIZE 65536
#define BUILD_ID_SIZE 20

/* Every event has these, so a record's id and time are found before its layout is known. */
#define RECORD_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define RECORD_READ_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define RECORD_READ_LOST (1U << 4) /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */

/* The registers that unwinding needs, as a mask of the kernel's numbers for them. */
#if defined(__x86_64__)
#define RECORD_REGISTERS UINT64_C(0xff01ff) /* AX BX CX DX SI DI BP SP IP, and R8 to R15 */
#elif defined(__aarch64__)
#define RECORD_REGISTERS UINT64_C(0x1ffffffff) /* x0 to x30, SP and PC */
#else
#define RECORD_REGISTERS UINT64_C(0)
#endif

enum ring_record_kind {
	RECORD_OTHER,
	RECORD_SAMPLE,
	RECORD_MAPPING, /* of executable memory */
	RECORD_NAME,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_LOST,
	RECORD_THROTTLE,
	RECORD_SWITCH, /* of its thread, onto a CPU or off it, as `misc` says */
};

enum level {
	LEVEL_USER,
	LEVEL_KERNEL,
	LEVEL_OTHER, /* a guest or a hypervisor */
};

/* A file is known by its build id where the kernel gives one, and otherwise by its inode. */
struct file_identity {
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t build_id_size;
	uint8_t build_id[BUILD_ID_SIZE];
};

/* What follows each record but a sample. */
struct ring_record_trailer {
	int32_t pid, tid;
	uint64_t time, id;
};

/* A thread's state in user mode, when it was sampled or when it last entered the kernel. */
struct user_state {
	bool wanted;      /* The event asks for it. */
	bool tables_only; /* The event asks that no frame pointer be followed. */
	bool from_proc;   /* The thread sleeps, and only its SP and PC are known. The rest are 0. */
	uint64_t abi;     /* PERF_SAMPLE_REGS_ABI_NONE for a thread that has no user mode */
	const uint64_t *registers;
	const char *stack; /* a copy, from the stack pointer upward */
	size_t stack_size;
};

struct sampler;

/* Its pointers are into the bytes that it was parsed from. */
struct ring_record {
	enum ring_record_kind kind;
	uint16_t misc;
	pid_t pid, tid;
	uint64_t time, id;
	const struct sampler *sampler; /* that gave it, or NULL */
	size_t ring;                   /* the index of its CPU's ring */
	bool for_ipc; /* from the IPC event: it has counts, and is no sample of the event */
	bool of_cpu;  /* a sample of a whole CPU, which may be any task's */
	bool may_run; /* a switch made from /proc, which does not tell ready from running */
	union {
		struct {
			uint64_t address, period;
			bool has_counts;
			uint64_t cycles, instructions;
			size_t chain_length;
			const uint64_t *chain;
			struct user_state user;
		} sample;
		struct {
			uint64_t start, length, offset;
			uint32_t protection, flags;
			struct file_identity file;
			const char *path;
		} mapping;
		const char *name;
		struct {
			pid_t pid, tid;
		} parent;
		uint64_t lost;
	};
};

/* Where in a record its time and its event's id are. False if it is too short to have them. */
bool ring_record_locate(struct perf_event_header header, size_t *time_at, size_t *id_at);

/* False for a damaged record. `attr` is that of the event that wrote it. */
bool ring_record_parse(struct ring_record *record, const uint64_t *words, size_t size,
		       const struct perf_event_attr *attr);
enum level ring_record_level(const struct ring_record *record);

/* Steps through a sample's callers, past the markers in its chain and its own address. */
struct call_walk {
	const uint64_t *at;
	size_t left;
	enum level level;
	bool past_own;
	bool interrupted; /* The latest address is where user mode stopped, not a return address. */
};

struct call_walk call_walk_of(const struct ring_record *sample);
bool call_walk_next(struct call_walk *walk, uint64_t *address, enum level *level);
