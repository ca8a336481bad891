#include "output/fired_json.h"

static void write_subject(struct json *json, const struct firing *firing)
{
	json_string(json, "alert", firing->alert);
	if (firing->scope == RULE_TASK) {
		json_whole(json, "pid", (uint64_t)firing->pid);
		json_string(json, "command", firing->name);
	} else if (firing->scope == RULE_CPU) {
		json_whole(json, "cpu_id", (uint64_t)firing->cpu);
	} else if (firing->scope == RULE_CGROUP) {
		json_string(json, "cgroup", firing->name);
	}
}

static void write_firing(struct json *json, const struct firing *firing)
{
	json_open(json, NULL, '{');
	write_subject(json, firing);
	json_real(json, "value", firing->value.number);
	if (firing->value.status > PTOP_EXACT)
		json_string(json, "status", status_name(firing->value.status));
	if (firing->left_out)
		json_whole(json, "left_out", firing->left_out);
	json_close(json, '}');
}

static void write_profile(struct json *json, const struct kept_profile *profile)
{
	json_open(json, NULL, '{');
	write_subject(json, &profile->firing);
	json_seconds(json, "fired_at", profile->firing.time_ns, 3);
	json_string(json, profile->data ? "hottest" : "error", profile->summary);
	json_close(json, '}');
}

void json_fired(struct json *json, const struct fired *fired)
{
	if (fired->firings.len) {
		json_open(json, "fired", '[');
		vec_each(firing, &fired->firings)
			write_firing(json, firing);
		json_close(json, ']');
	}
	if (fired->profiles.len) {
		json_open(json, "profiles", '[');
		vec_each(profile, &fired->profiles)
			write_profile(json, profile);
		json_close(json, ']');
	}
}
