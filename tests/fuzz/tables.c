/*
 * perf's tables, from their JSON through the kept file to the plan of each metric. Form feeds part
 * the input into the mapfile, the standard records, and a model's records and groups. An input that
 * starts as a kept file does is read as one.
 */
#include "fuzz.h"

#include <zlib.h>

#include "../sim/sim.h"
#include "config/imported.h"
#include "config/planner.h"
#include "config/table_metrics.h"
#include "counter/table_file.h"
#include "tables/import.h"
#include "util/text.h"

#define MOST_PLANNED 16

static char *import(char *text, size_t *size)
{
	static const char *const paths[] = { "x86/mapfile.csv", "x86/standard.json",
					     "x86/model/all.json", "x86/model/metricgroups.json" };
	struct source source = { .root = xstrdup("x86/") };
	struct error error = { "" };
	struct import_part part;

	for (size_t i = 0; text && i < ARRAY_LEN(paths); i++) {
		char *file = xstrdup(strsep(&text, "\f"));

		source_add(&source, paths[i], file, strlen(file), &error);
	}
	require(import_read_part(&part, &source, "Maker-6-8F-8", "input", &error) || *error.text);
	source_done(&source);
	*size = part.size;
	return part.text;
}

static char *with_checksum(const char *text, size_t *size)
{
	char *whole = xasprintf("%send\t%08lx\n", text,
				crc32(0, (const Bytef *)text, (uInt)strlen(text)));

	*size = strlen(whole);
	return whole;
}

static void use(const struct tables *tables)
{
	static struct config *config;
	struct error error;
	struct event event;

	if (!config)
		config = config_from_text("none", "", &error);
	for (size_t i = 0; i < tables->events.len && i < MOST_PLANNED; i++)
		event_parse(&event, tables->events.items[i].name, &error);
	for (size_t i = 0; i < tables->metrics.len && i < MOST_PLANNED; i++) {
		const struct metric_def *def =
			config_table_metric(config, &tables->metrics.items[i]);
		struct plan_request request = { .extra_column = def->section->name,
						.scopes = ALL_SCOPES };

		plan_free(plan_new(config, &request, &error));
	}
	imported_free(config->imported);
	config->imported = xcalloc(1, sizeof(*config->imported));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct tables *tables;
	char *text = fuzz_text(data, size);
	bool imported = !text_after(text, "ptop tables");
	char *kept = imported ? import(text, &size) : with_checksum(text, &size);
	struct error error;

	if (!tables) {
		sim_start("root " FUZZ_MACHINE);
		tables = (struct tables *)tables_in_force();
	}
	if (kept && table_file_parse(tables, kept, size, "cpu", &error)) {
		tables->hybrid = tables->metrics.len % 2;
		use(tables);
	} else {
		require(!kept || !imported); /* What an import writes can always be read. */
		free(kept);
	}
	tables_done(tables);
	free(text);
	return 0;
}
