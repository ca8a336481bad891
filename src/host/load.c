#include "host/load.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "host/proc.h"
#include "util/cpuset.h"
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

static bool read_whole(struct load *load)
{
	if (!load->text.len)
		vec_extend(&load->text, FIRST_SIZE);
	for (;;) {
		size_t size = load->text.len;
		ssize_t length = pread(load->fd, load->text.items, size - 1, 0);

		load->text.items[MAX(length, 0)] = '\0';
		if (length < (ssize_t)size - 1 || size >= MAX_SIZE)
			return length > 0;
		vec_extend(&load->text, size);
	}
}

static void close_file(struct load *load)
{
	if (load->is_open)
		close(load->fd);
	load->is_open = false;
}

bool load_read(struct load *load, const char *root)
{
	char path[PATH_MAX];

	/* Under another root it is an ordinary file, which may have been replaced. */
	if (*root || !load->is_open) {
		close_file(load);
		snprintf(path, sizeof(path), "%s/proc/stat", root);
		load->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		load->is_open = load->fd >= 0;
	}
	load->cpus.len = 0;
	load->forks = 0;
	if (!load->is_open || !read_whole(load))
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
	close_file(load);
	vec_free(&load->cpus);
	vec_free(&load->text);
}
