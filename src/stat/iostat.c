#include "stat/iostat.h"

#include <stdio.h>

#include "counter/kernel.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

const char *const iostat_titles[IOSTAT_COLUMNS] = { "Inbound Read(MB)", "Inbound Write(MB)",
						    "Outbound Read(MB)", "Outbound Write(MB)" };

/* Writes "0:17" as "0000:17". */
static bool normalise(const char *text, char label[sizeof((struct root_port){ 0 }.label)])
{
	char *colon, *end;
	unsigned long domain = strtoul(text, &colon, 16);

	if (colon == text || *colon != ':')
		return false;
	unsigned long bus = strtoul(colon + 1, &end, 16);

	if (end == colon + 1 || *end || domain > UINT32_MAX || bus > UINT8_MAX)
		return false;
	snprintf(label, sizeof((struct root_port){ 0 }.label), "%04lx:%02lx", domain, bus);
	return true;
}

/* The PMU's cpumask has one CPU of each die, and its file dieN names that die's port. */
static void add_ports(const struct pmu *pmu, void *context)
{
	root_ports *ports = context;
	struct root_port port = { .die = 0 };
	char text[32];

	text_copy(port.pmu, sizeof(port.pmu), pmu->name);
	for (port.cpu = 0; port.cpu < MAX_CPUS; port.cpu++) {
		if (!cpuset_has(&pmu->cpus, port.cpu))
			continue;
		if (file_read_text(text, sizeof(text), "%s" PMU_DIRECTORY "/%s/die%d",
				   kernel_root(), pmu->name, port.die) &&
		    normalise(text, port.label))
			*vec_push(ports) = port;
		port.die++;
	}
}

static bool choose_port(root_ports *ports, const root_ports *all, const char *text,
			struct error *error)
{
	struct root_port wanted;

	if (!normalise(text, wanted.label))
		return fail(error, "--iostat needs root ports such as 0000:17, not \"%s\"", text);
	vec_each(port, all) {
		if (!strcmp(port->label, wanted.label)) {
			*vec_push(ports) = *port;
			return true;
		}
	}
	return fail(error, "there is no root port %s (--iostat=list shows them)", wanted.label);
}

bool iostat_find_ports(root_ports *ports, const char *wanted, struct error *error)
{
	root_ports all = { 0 };

	pmu_each_instance(kernel_root(), "uncore_iio", add_ports, &all);
	if (!all.len)
		return fail(error,
			    "--iostat needs an Intel server whose uncore_iio PMUs name their "
			    "root ports (see " PMU_DIRECTORY ")");
	if (!wanted) {
		*ports = all;
		return true;
	}
	char *copy = xstrdup(wanted);
	bool found = true;

	for (char *rest = copy; found && rest;)
		found = choose_port(ports, &all, strsep(&rest, ","), error);
	free(copy);
	vec_free(&all);
	return found;
}

int iostat_list_ports(void)
{
	root_ports ports = { 0 };
	struct error error;

	if (!iostat_find_ports(&ports, NULL, &error))
		return report(&error, EXIT_FAILURE);
	vec_each(port, &ports)
		fprintf(stderr, "S%d-%s<%s>\n", port->die, port->pmu, port->label);
	vec_free(&ports);
	return EXIT_SUCCESS;
}

char *iostat_events(const char *pmu)
{
	/* Event 0x83 is what a device asks of memory, and 0xc0 what a CPU asks of a device. */
	return xasprintf("{%s/event=0x83,umask=0x04,ch_mask=0xf,fc_mask=0x07/,"
			 "%s/event=0x83,umask=0x01,ch_mask=0xf,fc_mask=0x07/,"
			 "%s/event=0xc0,umask=0x04,ch_mask=0xf,fc_mask=0x07/,"
			 "%s/event=0xc0,umask=0x01,ch_mask=0xf,fc_mask=0x07/}",
			 pmu, pmu, pmu, pmu);
}
