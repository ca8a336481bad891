/* Prints the peaks of a recording as a table, as CSV or as JSON. */
#pragma once

#include "output/frames.h"
#include "view/peak_report.h"

void print_peaks(FILE *out, const struct peak_report *report, enum frame_format format);
