/* A configuration file, through to the plans of its screens. */
#include "fuzz.h"

#include "config/planner.h"
#include "config/text_file.h"

static void plan_screen(const struct config *config, const char *screen)
{
	struct plan_request request = { screen, .scopes = ALL_SCOPES, .headlines = true };
	struct error error;

	plan_free(plan_new(config, &request, &error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error = { "" };
	char *text = text_file_load(fuzz_file(data, size), &error);
	struct config *config = text ? config_from_text("input", text, &error) : NULL;

	require(config || *error.text);
	if (config) {
		plan_screen(config, "overview");
		plan_screen(config, config->screens.items[config->screens.len - 1].section->name);
	}
	config_free(config);
	free(text);
	return 0;
}
