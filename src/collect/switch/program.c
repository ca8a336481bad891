#include "collect/switch/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"

#define SLOTS_IN_ALL 32768U
#define LEAST_SLOTS 1024U
#define MOST_SLOTS 8192U
#define FLUSH_TRIES 8
#define RING_BYTES_FOR_A_CPU (64U << 10)
#define LEAST_RING_BYTES (128U << 10)
#define MOST_RING_BYTES (1U << 20)

/* on_switch.bpf.c, compiled; see scripts/embed. */
extern const unsigned char switch_object[];
extern const size_t switch_object_size;

struct program {
	struct bpf_object *object; /* only while it is being loaded */
	VEC(struct bpf_link *) links;
	struct bpf_link *survey;
	struct ring_buffer *execs;
	struct drained *into;
	struct switch_settings settings;
	unsigned cpus, drains;
	size_t slot_size, ring_size, ring_used;
	int flush, locate, slots, counters, ring;
};

static struct bpf_map *map_named(const struct program *program, const char *name)
{
	return bpf_object__find_map_by_name(program->object, name);
}

static struct bpf_program *entry_named(const struct program *program, const char *name)
{
	return bpf_object__find_program_by_name(program->object, name);
}

static int take_exec(void *context, void *record, size_t size)
{
	struct program *program = context;

	memcpy(vec_push(&program->into->execs), record, MIN(size, sizeof(struct switch_exec)));
	program->ring_used += size;
	return 0;
}

/* More CPUs start more programs. The size must be a power of two. */
static __u32 ring_size_for(unsigned cpus)
{
	__u32 size = LEAST_RING_BYTES;

	while (size < cpus * RING_BYTES_FOR_A_CPU && size < MOST_RING_BYTES)
		size *= 2;
	return size;
}

static bool size_maps(const struct program *program)
{
	const struct switch_settings *settings = &program->settings;
	unsigned cpus = program->cpus;

	return !bpf_map__set_initial_value(map_named(program, ".rodata"), settings,
					   sizeof(*settings)) &&
	       !bpf_map__set_max_entries(map_named(program, "states"), cpus) &&
	       !bpf_map__set_max_entries(map_named(program, "execs"), ring_size_for(cpus)) &&
	       !bpf_map__set_max_entries(map_named(program, "cache"), cpus * SWITCH_CACHE_SETS) &&
	       !bpf_map__set_max_entries(map_named(program, "slots"), cpus * 2 * settings->slots) &&
	       !bpf_map__set_value_size(map_named(program, "slots"), (__u32)program->slot_size) &&
	       !bpf_map__set_max_entries(map_named(program, "waits"),
					 settings->with_waits ? SWITCH_WAIT_ENTRIES : 1) &&
	       !bpf_map__set_max_entries(map_named(program, "counters"),
					 MAX(cpus * settings->counters, 1));
}

/* The kernel keeps what a descriptor or a link holds, so the object itself can be closed. */
static bool keep(int *kept, int fd)
{
	*kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return *kept >= 0;
}

static bool start(struct program *program)
{
	const struct switch_settings *settings = &program->settings;
	const struct {
		const char *name;
		bool wanted;
		bool optional; /* older kernels lack it, and the program does without */
	} hooks[] = {
		{ "ptop_switch", true },
		{ "ptop_exec", true },
		{ "ptop_arrival", true, true },
		{ "ptop_wakeup", settings->with_waits },
		{ "ptop_birth", settings->with_waits },
		{ "ptop_acquire", settings->with_causes, true },
		{ "ptop_contend", settings->with_causes, true },
		{ "ptop_survey", settings->with_waits },
	};
	LIBBPF_OPTS(bpf_test_run_opts, meeting);

	for (size_t i = 0; i < ARRAY_LEN(hooks); i++)
		bpf_program__set_autoload(entry_named(program, hooks[i].name), hooks[i].wanted);
	if (!size_maps(program) || bpf_object__load(program->object) ||
	    bpf_prog_test_run_opts(bpf_program__fd(entry_named(program, "ptop_meet")), &meeting))
		return false;
	/* A locked-down kernel lets the program load, and refuses its reads. */
	if (meeting.retval != (__u32)gettid()) {
		errno = EPERM;
		return false;
	}
	if (!keep(&program->flush, bpf_program__fd(entry_named(program, "ptop_flush"))) ||
	    !keep(&program->locate, bpf_program__fd(entry_named(program, "ptop_locate"))) ||
	    !keep(&program->slots, bpf_map__fd(map_named(program, "slots"))) ||
	    !keep(&program->counters, bpf_map__fd(map_named(program, "counters"))) ||
	    !keep(&program->ring, bpf_map__fd(map_named(program, "execs"))))
		return false;
	program->ring_size = bpf_map__max_entries(map_named(program, "execs"));
	program->execs = ring_buffer__new(program->ring, take_exec, program, NULL);
	for (size_t i = 0; program->execs && i < ARRAY_LEN(hooks); i++) {
		struct bpf_link *link =
			hooks[i].wanted ? bpf_program__attach(entry_named(program, hooks[i].name))
					: NULL;

		if (!link && hooks[i].wanted && !hooks[i].optional)
			return false;
		*vec_push(&program->links) = link;
		if (!strcmp(hooks[i].name, "ptop_survey"))
			program->survey = link;
	}
	return program->execs;
}

static bool lacks_helper(enum bpf_func_id helper)
{
	return !libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, helper, NULL);
}

static bool is_locked_down(void)
{
	char modes[128];

	return file_read_text(modes, sizeof(modes), "/sys/kernel/security/lockdown") &&
	       strstr(modes, "[confidentiality]");
}

static void explain_refusal(struct error *error, int cause)
{
	if (cause == EMFILE || cause == ENFILE)
		error_set(error, "too many files are open (raise `ulimit -n`)");
	else if (is_locked_down() || (cause != EPERM && lacks_helper(BPF_FUNC_probe_read_kernel) &&
				      !lacks_helper(BPF_FUNC_ringbuf_reserve)))
		error_set(error, "kernel lockdown forbids BPF to read the kernel's memory (boot "
				 "without lockdown=confidentiality)");
	else if (cause == EPERM)
		error_set(error,
			  "BPF is not permitted (it takes root, or CAP_BPF with CAP_PERFMON)");
	else if (lacks_helper(BPF_FUNC_perf_event_read_value))
		error_set(error, "this build of the kernel lacks the BPF helper "
				 "bpf_perf_event_read_value (boot another one)");
	else
		error_set(error,
			  "the kernel refused the BPF program: %s (%sPTOP_BPF_LOG=1 shows more)",
			  strerror(cause),
			  lacks_helper(BPF_FUNC_task_pt_regs) /* which came with that version */
				  ? "it needs Linux 5.15; "
				  : "");
}

/* libbpf has parsed megabytes of the kernel's types, and has copied what it needs of the object. */
static void close_object(struct program *program)
{
	size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)switch_object % page;

	bpf_object__close(program->object);
	program->object = NULL;
	alloc_trim();
	madvise((void *)(switch_object + skipped),
		excess(switch_object_size, skipped) / page * page, MADV_DONTNEED);
}

struct program *program_load(struct switch_settings settings, unsigned cpus, struct error *error)
{
	if (!file_exists("/sys/kernel/btf/vmlinux")) {
		error_set(error, "the kernel has no BTF (it needs CONFIG_DEBUG_INFO_BTF)");
		return NULL;
	}
	struct program *program = xcalloc(1, sizeof(*program));

	settings.slots = MIN(MAX(SLOTS_IN_ALL / cpus, LEAST_SLOTS), MOST_SLOTS);
	program->settings = settings;
	program->cpus = cpus;
	program->flush = program->locate = program->slots = program->counters = program->ring = -1;
	program->slot_size = sizeof(struct switch_slot) +
			     (size_t)settings.counters * sizeof(struct switch_count);
	if (!secure_getenv("PTOP_BPF_LOG"))
		libbpf_set_print(NULL);
	program->object = bpf_object__open_mem(switch_object, switch_object_size, NULL);
	bool started = program->object && start(program);
	int cause = errno;

	close_object(program);
	if (started)
		return program;
	program_free(program);
	explain_refusal(error, cause);
	return NULL;
}

void program_free(struct program *program)
{
	if (!program)
		return;
	vec_each(link, &program->links)
		bpf_link__destroy(*link);
	vec_free(&program->links);
	ring_buffer__free(program->execs);
	const int fds[] = { program->flush, program->locate, program->slots, program->counters,
			    program->ring };

	for (size_t i = 0; i < ARRAY_LEN(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(program);
}

static void locate(const struct program *program, struct switch_location location)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &location, .ctx_size_in = sizeof(location));

	bpf_prog_test_run_opts(program->locate, &run);
}

bool program_set_counter(struct program *program, unsigned cpu, unsigned counter, int fd,
			 bool updated_with_previous)
{
	__u32 key = cpu * program->settings.counters + counter;

	locate(program, (struct switch_location){ cpu, counter, -1 });
	if (fd < 0) {
		bpf_map_delete_elem(program->counters, &key);
		return true;
	}
	if (bpf_map_update_elem(program->counters, &key, &fd, BPF_ANY))
		return false;
	if (updated_with_previous || !(program->settings.multiplexed >> counter & 1))
		locate(program, (struct switch_location){ cpu, counter, fd });
	return true;
}

/* The closed half in the low bit, above it the slots used; or -1. */
static int flush(const struct program *program, unsigned cpu, bool time_every_switch)
{
	struct switch_flush arguments = { cpu, false, time_every_switch, program->drains };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &arguments, .ctx_size_in = sizeof(arguments),
		    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);
	int error = bpf_prog_test_run_opts(program->flush, &run);

	if (error == -ENXIO) {
		arguments.offline = true;
		run.flags = run.cpu = 0;
		error = bpf_prog_test_run_opts(program->flush, &run);
	}
	return error ? -1 : (int)run.retval;
}

static bool read_half(const struct program *program, unsigned cpu, unsigned closed,
		      struct drained *drained)
{
	__u32 used = closed >> 1, count = used;
	__u32 before = (2 * cpu + (closed & 1)) * program->settings.slots - 1, after;
	size_t length = drained->slots.len;

	if (!used)
		return true;
	__u32 *keys = xcalloc(used, sizeof(*keys));
	void *slots = vec_extend(&drained->slots, used * program->slot_size);
	const struct switch_slot *overflow = slots;

	bpf_map_lookup_batch(program->slots, before == UINT32_MAX ? NULL : &before, &after, keys,
			     slots, &count, NULL);
	free(keys);
	if (count != used) {
		drained->slots.len = length;
		return false;
	}
	drained->cost_ns += overflow->cost_ns;
	drained->switches += overflow->switches;
	drained->overflowed |= used == program->settings.slots;
	drained->fullness = fmax(drained->fullness, (double)used / program->settings.slots);
	return true;
}

static bool survey(const struct program *program, struct drained *drained)
{
	int fd = bpf_iter_create(bpf_link__fd(program->survey));
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct switch_slot slot;

	if (!file)
		return false;
	while (!feof(file)) {
		if (fread(&slot, sizeof(slot), 1, file))
			memcpy(vec_extend(&drained->slots, program->slot_size), &slot,
			       sizeof(slot));
		/* The kernel pauses after a million tasks that gave no output. */
		else if (ferror(file) && errno == EAGAIN)
			clearerr(file);
		else if (ferror(file))
			break;
	}
	bool whole = feof(file);

	fclose(file);
	return whole;
}

void program_drain(struct program *program, unsigned options, struct drained *drained)
{
	int *closed = xcalloc(program->cpus, sizeof(*closed));

	*drained = (struct drained){ .slot_size = program->slot_size };
	if (options & DRAIN_WITH_SURVEY && program->survey)
		drained->incomplete = !survey(program, drained);
	program->drains++;
	drained->began_ns = now_ns();
	for (unsigned cpu = 0; cpu < program->cpus; cpu++)
		for (int tries = 0; tries < FLUSH_TRIES && (!tries || closed[cpu] < 0); tries++)
			closed[cpu] = flush(program, cpu, options & DRAIN_THEN_TIME_ALL);
	drained->ended_ns = now_ns();
	/* Only now, so that no process ends in this drain and leaves its exec to the next. */
	program->into = drained;
	program->ring_used = 0;
	ring_buffer__consume(program->execs);
	drained->fullness = (double)program->ring_used / (double)program->ring_size;
	for (unsigned cpu = 0; cpu < program->cpus; cpu++)
		drained->incomplete |=
			closed[cpu] < 0 || !read_half(program, cpu, (unsigned)closed[cpu], drained);
	free(closed);
}
