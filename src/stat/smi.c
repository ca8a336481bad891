#include "stat/smi.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "counter/pmu.h"
#include "util/file.h"
#include "util/message.h"

#define SETTING PMU_DIRECTORY "/cpu/freeze_on_smi"

static bool write_setting(const char *digit, struct error *error)
{
	char *path = xasprintf("%s" SETTING, kernel_root());
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, digit, 1) == 1;

	if (!written)
		error_set(error, "--smi-cost cannot write %s to " SETTING ": %s (run as root)",
			  digit, strerror(errno));
	if (fd >= 0)
		close(fd);
	free(path);
	return written;
}

bool smi_check_supported(struct error *error)
{
	return file_exists("%s" SETTING, kernel_root()) ||
	       fail(error, "--smi-cost needs an Intel CPU that has " SETTING " (leave it out)");
}

bool smi_freeze(bool *changed, struct error *error)
{
	long frozen = 0;

	file_read_long(&frozen, "%s" SETTING, kernel_root());
	*changed = !frozen && write_setting("1", error);
	return frozen || *changed;
}

void smi_unfreeze(void)
{
	struct error error;

	if (!write_setting("0", &error))
		report(&error, 0);
}
