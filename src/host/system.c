#include "host/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

/* The lines that are needed are among the first twenty of /proc/meminfo. */
#define TEXT_SIZE 2048

static int open_file(const char *root, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/%s", root, name);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void read_again(int fd, char text[TEXT_SIZE])
{
	ssize_t length = fd < 0 ? 0 : pread(fd, text, TEXT_SIZE - 1, 0);

	text[length > 0 ? length : 0] = '\0';
}

static bool find_size(const char *text, const char *key, uint64_t *size)
{
	const char *value = find_key(text, key);

	*size = value ? strtoull(value, NULL, 10) : 0;
	return value;
}

static void parse_memory(struct system_state *state, const char *text)
{
	if (!find_size(text, "MemTotal", &state->memory_total) ||
	    !find_size(text, "MemFree", &state->memory_free) ||
	    !find_size(text, "MemAvailable", &state->memory_available) ||
	    !find_size(text, "SwapTotal", &state->swap_total) ||
	    !find_size(text, "SwapFree", &state->swap_free))
		state->memory_total = 0;
}

/* The kernel always writes two decimals. */
static void parse_load(struct system_state *state, char *text)
{
	for (int i = 0; i < LOAD_AVERAGES; i++) {
		uint64_t whole = strtoull(text, &text, 10);

		if (*text != '.')
			return;
		state->load[i] = 100 * whole + strtoull(text + 1, &text, 10);
	}
	state->has_load = true;
}

struct system_state system_read(struct system_files *files, const char *root)
{
	struct system_state state = { .uptime_s = clock_ns(CLOCK_BOOTTIME) / NS_PER_S };
	char text[TEXT_SIZE];

	if (!files->opened)
		*files = (struct system_files){ true, open_file(root, "meminfo"),
						open_file(root, "loadavg") };
	read_again(files->meminfo, text);
	parse_memory(&state, text);
	read_again(files->loadavg, text);
	parse_load(&state, text);
	return state;
}

void system_close(struct system_files *files)
{
	if (files->opened && files->meminfo >= 0)
		close(files->meminfo);
	if (files->opened && files->loadavg >= 0)
		close(files->loadavg);
	files->opened = false;
}
