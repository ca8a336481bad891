#include "model/firing.h"

const char *const rule_scope_names[RULE_SCOPES + 1] = { "task", "cpu", "cgroup", "machine", NULL };

struct firing firing_copy(const struct firing *firing)
{
	struct firing copy = *firing;

	copy.alert = xstrdup(firing->alert);
	copy.when = xstrdup(firing->when);
	copy.name = xstrdup(firing->name);
	return copy;
}

void firing_done(struct firing *firing)
{
	free(firing->alert);
	free(firing->when);
	free(firing->name);
}

bool firing_equal(const struct firing *a, const struct firing *b)
{
	return a->time_ns == b->time_ns && a->pid == b->pid && a->cpu == b->cpu &&
	       !strcmp(a->alert, b->alert) && !strcmp(a->name, b->name);
}

struct kept_profile kept_profile_copy(const struct kept_profile *profile)
{
	struct kept_profile copy = { .firing = firing_copy(&profile->firing),
				     .summary = xstrdup(profile->summary),
				     .size = profile->size };

	if (profile->size)
		copy.data = memcpy(xcalloc(profile->size, 1), profile->data, profile->size);
	return copy;
}

void kept_profile_done(struct kept_profile *profile)
{
	firing_done(&profile->firing);
	free(profile->summary);
	free(profile->data);
}

void fired_add(struct fired *fired, const struct fired *more)
{
	vec_each(firing, &more->firings)
		*vec_push(&fired->firings) = firing_copy(firing);
	vec_each(profile, &more->profiles)
		*vec_push(&fired->profiles) = kept_profile_copy(profile);
}

void fired_clear(struct fired *fired)
{
	vec_each(firing, &fired->firings)
		firing_done(firing);
	vec_each(profile, &fired->profiles)
		kept_profile_done(profile);
	vec_free(&fired->firings);
	vec_free(&fired->profiles);
	vec_free(&fired->tallies);
}
