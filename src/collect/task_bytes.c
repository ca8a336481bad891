#include "collect/task_bytes.h"

#include <errno.h>

#include "util/clock.h"

struct bytes_seen {
	uint64_t id;
	pid_t pid, tid;
	pid_t last_tid;         /* whose file gave the totals; 0 for the whole process's */
	uint64_t read, written; /* since the task began */
	bool has_totals, is_new, wanted;
	UT_hash_handle hh;
};

static struct bytes_seen *find(const struct task_bytes *bytes, uint64_t id)
{
	struct bytes_seen *seen;

	HASH_FIND(hh, bytes->all, &id, sizeof(id), seen);
	return seen;
}

static void want(struct task_bytes *bytes, const struct task_info *info, bool all,
		 const struct collector_wants *wants)
{
	uint64_t process = info->process_id ? info->process_id : info->id;

	if (process != wants->inspected && !(all && (!info->process_id || wants->all_threads)))
		return;
	struct bytes_seen *seen = find(bytes, info->id);
	bool is_new = !seen;

	if (is_new) {
		seen = xcalloc(1, sizeof(*seen));
		seen->id = info->id;
		HASH_ADD(hh, bytes->all, id, sizeof(seen->id), seen);
	}
	seen->wanted = true;
	seen->pid = info->pid;
	/* A process's own file also holds the children that it has reaped, so it is the last
	 * choice. */
	seen->tid = info->process_id ? info->tid : info->threads > 1 ? 0 : info->pid;
	if (is_new) {
		seen->is_new = true;
		seen->last_tid = seen->tid;
		seen->has_totals = bytes->all_are_new ||
				   (bytes->ticked_at && info->start_ns >= bytes->ticked_at);
	}
}

static void read_change(struct bytes_seen *seen, uint64_t interval_ns, struct reading *readings)
{
	uint64_t read = 0, written = 0;
	int error = proc_read_storage_bytes(seen->pid, seen->tid, &read, &written);

	if (!error && seen->has_totals && seen->tid == seen->last_tid) {
		readings[INPUT_BYTES_READ] = reading_whole(excess(read, seen->read), interval_ns);
		readings[INPUT_BYTES_WRITTEN] =
			reading_whole(excess(written, seen->written), interval_ns);
	} else {
		readings[INPUT_BYTES_READ] = readings[INPUT_BYTES_WRITTEN] = reading_unknown(
			error == EACCES ? PTOP_DENIED : PTOP_UNMONITORED, interval_ns);
	}
	seen->read = read;
	seen->written = written;
	seen->last_tid = seen->tid;
	seen->has_totals = !error;
	seen->is_new = false;
}

static void fill_samples(const struct task_bytes *bytes, struct tick *tick)
{
	uint64_t interval_ns = tick->summary.interval_ns;

	for (size_t i = 0; i < tick->samples.len; i++) {
		const struct sample *sample = &tick->samples.items[i];
		struct reading *readings = tick_readings(tick, i);
		bool is_task = sample->kind == ROW_PROCESS || sample->kind == ROW_THREAD;
		struct bytes_seen *seen = is_task ? find(bytes, sample->id) : NULL;

		if (i && sample[-1].kind == sample->kind && sample[-1].id == sample->id)
			readings[INPUT_BYTES_READ] = readings[INPUT_BYTES_WRITTEN] =
				(struct reading){ 0 };
		else if (seen && seen->wanted)
			read_change(seen, interval_ns, readings);
		else
			readings[INPUT_BYTES_READ] = readings[INPUT_BYTES_WRITTEN] =
				reading_unknown(is_task ? PTOP_UNMONITORED : PTOP_NOT_SUPPORTED,
						interval_ns);
	}
}

/* A task that sleeps now needs its totals read, so that they have a start when it wakes. */
static void finish_tick(struct task_bytes *bytes)
{
	struct bytes_seen *seen, *next;
	struct reading unused[INPUT_COUNT];

	HASH_ITER(hh, bytes->all, seen, next) {
		if (seen->wanted) {
			if (seen->is_new)
				read_change(seen, 0, unused);
			seen->wanted = false;
			continue;
		}
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(bytes->all, seen);
		free(seen);
	}
}

void task_bytes_tick(struct task_bytes *bytes, const struct plan *plan,
		     const struct collector_wants *wants, const struct task *known,
		     struct tick *tick)
{
	bool all = plan->inputs & ~plan->drill_down_inputs & BYTE_INPUTS;
	bool any = all || (plan->inputs & BYTE_INPUTS && wants->inspected);

	for (const struct task *task = known; any && task; task = task->hh.next)
		want(bytes, &task->info, all, wants);
	for (size_t i = 0; any && i < tick->tasks.len; i++)
		want(bytes, &tick->tasks.items[i], all, wants);
	if (plan->inputs & BYTE_INPUTS)
		fill_samples(bytes, tick);
	finish_tick(bytes);
	bytes->all_are_new = false;
	bytes->ticked_at = any ? clock_ns(CLOCK_BOOTTIME) : 0;
}

void task_bytes_done(struct task_bytes *bytes)
{
	finish_tick(bytes);
}
