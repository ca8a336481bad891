#include "host/cpu_model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"
#include "util/text.h"

static void copy_value(char *out, size_t size, const char *text, const char *key)
{
	const char *value = find_key(text, key);

	snprintf(out, size, "%.*s", value ? (int)strcspn(value, "\n") : 0, value ? value : "");
}

static unsigned long number_at(const char *text, const char *key)
{
	const char *value = find_key(text, key);

	return value ? strtoul(value, NULL, text_after(value, "0x") ? 16 : 10) : 0;
}

void cpu_model_read(struct cpu_model *model, const char *root)
{
	char text[4096]; /* the first CPU's lines */
	char vendor[32];
	long smt = 0;

	*model = (struct cpu_model){ .id = "" };
	file_read_text(text, sizeof(text), "%s/proc/cpuinfo", root);
	file_read_long(&smt, "%s/sys/devices/system/cpu/smt/active", root);
	copy_value(vendor, sizeof(vendor), text, "vendor_id");
	copy_value(model->name, sizeof(model->name), text, "model name");
	model->smt = smt;
	model->hybrid = file_exists("%s/sys/bus/event_source/devices/cpu_atom/type", root);
	model->is_x86 = *vendor || find_key(text, "flags");
	model->hypervisor = strstr(text, " hypervisor");
	if (*vendor)
		snprintf(model->id, sizeof(model->id), "%s-%lu-%02lX", vendor,
			 number_at(text, "cpu family"), number_at(text, "model"));
	else if (find_key(text, "CPU implementer"))
		snprintf(model->id, sizeof(model->id), "Arm-%02lX-%03lX-r%lup%lu",
			 number_at(text, "CPU implementer"), number_at(text, "CPU part"),
			 number_at(text, "CPU variant"), number_at(text, "CPU revision"));
}
