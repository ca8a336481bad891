/* A list of events, as after -e. */
#include "fuzz.h"

#include "../sim/sim.h"
#include "config/planner.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct config *config;
	char *text = fuzz_text(data, size);
	struct plan_request request = { .events = text, .scopes = ALL_SCOPES };
	struct error error = { "" };

	if (!config) {
		sim_start("root " FUZZ_MACHINE);
		config = config_from_text("none", "", &error);
	}
	struct plan *plan = plan_new(config, &request, &error);

	require(plan || *error.text);
	plan_free(plan);
	free(text);
	return 0;
}
