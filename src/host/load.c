#include "host/load.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "host/proc.h"
#include "util/cpuset.h"
#include "util/file.h"
#include "util/text.h"

#define FIRST_SIZE 8192
#define MAX_SIZE (16U << 20)

enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	TIME_COUNT
};

static void parse_cpu(struct load *load, const char *line)
{
	char *at;
	unsigned long cpu = strtoul(line, &at, 10);
	uint64_t times[TIME_COUNT];

	if (cpu >= MAX_CPUS ||
	    (load->cpus.len && (int)cpu <= load->cpus.items[load->cpus.len - 1].cpu))
		return;
	for (int i = 0; i < TIME_COUNT; i++)
		times[i] = proc_ticks_to_ns(strtoull(at, &at, 10));
	*vec_push(&load->cpus) = (struct cpu_times){
		.cpu = (int)cpu,
		.user_ns = times[USER] + times[NICE],
		.system_ns = times[SYSTEM] + times[IRQ] + times[SOFTIRQ],
		.unused_ns = times[IDLE] + times[IOWAIT] + times[STEAL],
		.steal_ns = times[STEAL],
	};
}

static bool read_whole(struct load *load, const char *path)
{
	if (!load->text.len)
		vec_extend(&load->text, FIRST_SIZE);
	for (;;) {
		size_t size = load->text.len;
		ssize_t length = file_read_at(AT_FDCWD, path, load->text.items, size);

		if (length < (ssize_t)size - 1 || size >= MAX_SIZE)
			return length > 0;
		vec_extend(&load->text, size);
	}
}

bool load_read(struct load *load, const char *root)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/stat", root);
	load->cpus.len = 0;
	load->forks = 0;
	if (!read_whole(load, path))
		return false;
	for (char *rest = load->text.items; rest;) {
		const char *line = strsep(&rest, "\n");
		const char *cpu = text_after(line, "cpu");
		const char *forks = text_after(line, "processes ");

		if (cpu && is_digit(*cpu))
			parse_cpu(load, cpu);
		else if (forks)
			load->forks = strtoull(forks, NULL, 10);
	}
	return load->cpus.len;
}

void load_done(struct load *load)
{
	vec_free(&load->cpus);
	vec_free(&load->text);
}
