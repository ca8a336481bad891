/* `ptop doctor --json`. */
#pragma once

#include "doctor/report.h"

/* With `found`, as for --watch, it adds the time and the changes since the last line. */
void print_examination(FILE *out, const struct examination *examination, const changes *found);
void print_verification(FILE *out, const struct verification *verification,
			const struct examination *examination);
