/* The payloads of a recording's alerts, and a stored profile, taken on to what shows them. */
#include "fuzz.h"

#include "output/fired_json.h"
#include "output/profile.h"
#include "profile/stored.h"
#include "store/alert_codec.h"
#include "view/alert_log.h"
#include "view/firing_text.h"
#include "view/profile_text.h"

static void put_line(const char *line, void *out)
{
	fputs(line, out);
}

static void show_profile(struct profile *profile)
{
	char headline[PROFILE_HEADLINE_SIZE];
	bytes stored = { 0 };

	if (!profile)
		return;
	profile_headline(profile, headline, sizeof(headline));
	free(profile_in_brief(profile));
	profile_print_svg(fuzz_nowhere(), profile, "");
	profile_store(&stored, profile);
	struct profile *again = profile_load(span_of(&stored));

	require(again && again->events == profile->events);
	profile_free(again);
	profile_free(profile);
	vec_free(&stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span message = { data, size };
	struct decoding decoding = { .fault = NULL };
	struct fired fired = { 0 };
	struct alert_log log = { 0 };

	firings_decode(&fired, message, &decoding);
	kept_profile_decode(&fired, message, &decoding);
	fired_each_line(&fired, put_line, fuzz_nowhere());
	json_fired(&(struct json){ .out = fuzz_nowhere() }, &fired);
	alert_log_add(&log, &fired, 0);
	vec_each(alert, &log.alerts)
		show_profile(alert_log_load(&log, alert));
	show_profile(profile_load(message));
	alert_log_clear(&log);
	fired_clear(&fired);
	decoding_done(&decoding);
	return 0;
}
