#include "view/datum.h"

#include "util/clock.h"

static struct datum text(const char *content)
{
	return (struct datum){ content ? DATUM_TEXT : DATUM_NONE, .text = content };
}

static struct datum whole(uint64_t number)
{
	return (struct datum){
		DATUM_WHOLE, .whole = number,
		.value = { .number = (double)number, .coverage = 1, .status = PTOP_EXACT }
	};
}

/* An ended task has nothing left to read, and any other was not read when the frame was made. */
static struct datum real(const struct task *task, bool known, double number)
{
	struct value value = { .number = number, .coverage = 1, .status = PTOP_EXACT };

	if (!known && task->info.exited)
		return text(NULL);
	return (struct datum){ DATUM_REAL,
			       .value = known ? value : value_unknown(PTOP_UNMONITORED) };
}

/* It is cut to the hundredths that a recording keeps, so that a replay gives the same number. */
static double total_seconds(const struct task *task)
{
	uint64_t hundredths = task->info.total_ns / (10 * NS_PER_MS);

	return (double)hundredths / 100;
}

static const char *state_text(char state)
{
	static const char *const states[] = { "R", "S", "D", "T", "t", "Z", "X", "I", "P" };

	for (size_t i = 0; i < ARRAY_LEN(states); i++)
		if (*states[i] == state)
			return states[i];
	return "?";
}

static struct datum task_field(const struct task *task, enum field field)
{
	const struct task_info *process = &task->process->info;

	switch (field) {
	case FIELD_PID:
		return whole((uint64_t)task->info.pid);
	case FIELD_TID:
		return whole((uint64_t)task->info.tid);
	case FIELD_PPID:
		return whole((uint64_t)process->ppid);
	case FIELD_USER:
		return text(process->user);
	case FIELD_STATE:
		return text(state_text(task->info.state));
	case FIELD_THREADS:
		return whole(process->threads);
	case FIELD_PROCESSES:
		return whole(1);
	case FIELD_RSS:
		return whole(process->rss_bytes);
	case FIELD_NICE:
		return real(task, task->info.has_nice, task->info.nice);
	case FIELD_TOTAL_TIME:
		return real(task, task->info.has_total, total_seconds(task));
	case FIELD_CPU_ID:
		return whole((uint64_t)task->info.cpu);
	case FIELD_CGROUP:
		return text(process->cgroup);
	case FIELD_CMDLINE:
		return text(process->cmdline && *process->cmdline ? process->cmdline
								  : task->info.name);
	case FIELD_COMMAND:
		return text(task->info.name);
	default:
		return text(NULL);
	}
}

static struct datum field_of(const struct row *row, enum field field)
{
	if (field == FIELD_COVERAGE)
		return (struct datum){ DATUM_REAL, .value = row->figures->coverage };
	if (row->task)
		return task_field(row->task, field);
	if (field == FIELD_CPU_ID && row->kind == ROW_CPU)
		return whole((uint64_t)row->cpu);
	if (field == FIELD_USER && row->sum)
		return text(row->sum->user);
	if (field == FIELD_CGROUP && row->sum && row->kind == ROW_CGROUP)
		return text(row->sum->label);
	if (field == FIELD_SOCKET_ID && row_is_of_cpus(row) && row->socket != NO_SOCKET)
		return whole((uint64_t)row->socket);
	if (field == FIELD_CORE_TYPE)
		return text(row->core_type);
	return text(column_is_command(field_ref(field)) ? row_name(row) : NULL);
}

static struct datum processes_of(const struct frame *frame, const struct row *row)
{
	struct datum datum = whole(row->sum->members);

	if (row->kind == ROW_CGROUP || !row->sum->members)
		return text(NULL);
	/* Only the switch engine sees every short-lived process. */
	if (strcmp(frame->summary.engine, "switch") != 0)
		datum.value.status = PTOP_PARTIAL;
	return datum;
}

static struct datum memory_share(const struct frame *frame, const struct task *task)
{
	double total = (double)frame->summary.system.memory_total * 1024;

	return real(task, total > 0,
		    total > 0 ? 100 * (double)task->process->info.rss_bytes / total : 0);
}

struct datum datum_of(const struct frame *frame, const struct row *row, struct ref column)
{
	if (row->sum && ref_equal(column, field_ref(FIELD_PROCESSES)))
		return processes_of(frame, row);
	if (row->task && ref_equal(column, field_ref(FIELD_MEMORY_SHARE)))
		return memory_share(frame, row->task);
	if (column.kind == REF_FIELD)
		return field_of(row, (enum field)column.index);
	struct datum datum = { DATUM_REAL,
			       .value = figures_value(row->figures, frame->plan, column) };

	if (column.kind == REF_COUNTER &&
	    frame->plan->counters.items[column.index].event.scale == 1) {
		datum.type = DATUM_WHOLE;
		datum.whole = figures_counter(row->figures, column.index)->count.value;
	}
	return datum;
}
