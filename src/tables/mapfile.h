/* mapfile.csv, which names the folder of tables for each CPU. */
#pragma once

#include "util/error.h"

struct mapfile_row {
	char version[32];
	char folder[128];
	bool by_stepping; /* another stepping of the model could have other tables */
};

/* Finds the first row that matches the CPU. */
bool mapfile_find(const char *text, const char *cpu_id, struct mapfile_row *row,
		  struct error *error);
