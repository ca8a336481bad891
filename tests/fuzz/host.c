/* The text of /proc and sysfs. Form feeds part the input into the files below. */
#include "fuzz.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "../sim/sim.h"
#include "doctor/report.h"
#include "host/load.h"
#include "host/proc.h"
#include "view/cgroup_name.h"

static const char *const files[] = {
	"proc/stat",
	"proc/cpuinfo",
	"proc/version",
	"proc/self/status",
	"proc/self/limits",
	"proc/self/mountinfo",
	"proc/sys/kernel/perf_event_paranoid",
	"etc/os-release",
	"sys/class/dmi/id/sys_vendor",
	"sys/bus/event_source/devices/cpu_x/type",
	"sys/bus/event_source/devices/cpu_x/cpus",
	"sys/bus/event_source/devices/cpu_x/format/event",
	"sys/bus/event_source/devices/cpu_x/events/e",
	"sys/bus/event_source/devices/cpu_x/events/e.scale",
};

static void write_file(const char *name, const char *text)
{
	char *path = xstrdup(name);

	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	require(write(fd, text, strlen(text)) >= 0 && !ftruncate(fd, (off_t)strlen(text)));
	close(fd);
	free(path);
}

static void read_machine(void)
{
	struct examination examination = { .count = 0 };
	struct page page = { 0 };
	struct load load = { 0 };
	struct core_pmus cores;
	struct event event;
	struct error error;

	load_read(&load, ".");
	load_done(&load);
	core_pmus_read(&cores, ".");
	core_pmus_type_of(&cores, 0);
	event_parse(&event, "cpu_x/e/", &error);
	facts_read(&examination.facts, ".");
	report_page(&page, &examination);
	page_print(&page, fuzz_nowhere(), 40);
	page_done(&page);
}

/* It writes its tree into the working directory. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	char *rest = text;
	struct proc_stat stat;
	char name[32];

	sim_start("root .");
	for (size_t i = 0; i < ARRAY_LEN(files); i++)
		write_file(files[i], rest ? strsep(&rest, "\f") : "");
	read_machine();
	if (rest)
		cgroup_short_name(name, sizeof(name), strsep(&rest, "\f"));
	if (rest)
		proc_parse_stat(rest, &stat);
	free(text);
	return 0;
}
