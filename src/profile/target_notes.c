#include "profile/target_notes.h"

#include <inttypes.h>

#include "counter/count.h"

#define SHARE_WORTH_A_NOTE 0.01

static const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

static void note_waits(struct profile *profile, const struct sample_source_facts *facts)
{
	if (facts->unread_sleepers)
		profile_note(
			profile,
			"[unknown] has %zu thread%s that slept from before the start, whose stack "
			"this user may not read (run as root)",
			facts->unread_sleepers, plural(facts->unread_sleepers, "s"));
	if (facts->sleepers > facts->unread_sleepers)
		profile_note(
			profile,
			"%zu wait%s began before the profile; such a wait counts from the start, "
			"and lacks the kernel's frames",
			facts->sleepers - facts->unread_sleepers,
			plural(facts->sleepers - facts->unread_sleepers, "s"));
}

void profile_note_target(struct profile *profile, const struct sample_source_facts *facts)
{
	if (facts->descendants_ns)
		profile_note(
			profile,
			"its descendants from before the start ran for %.2f s, which is more than "
			"it did, and are left out (add --descendants)",
			ns_to_seconds(facts->descendants_ns));
	if (facts->refused_processes) {
		profile_note(profile, "this user may not sample %zu of the processes (run as root)",
			     facts->refused_processes);
		profile->status = profile->samples ? status_weakest(profile->status, PTOP_PARTIAL)
						   : PTOP_DENIED;
	}
	if ((double)facts->foreign_samples > SHARE_WORTH_A_NOTE * (double)profile->samples)
		profile_note(profile,
			     "%" PRIu64 " sample%s outside this PID namespace %s left out "
			     "(run ptop on the host to see them)",
			     facts->foreign_samples, plural(facts->foreign_samples, "s"),
			     facts->foreign_samples == 1 ? "is" : "are");
	if (facts->foreign_samples && !profile->samples)
		profile->status = PTOP_PARTIAL;
	note_waits(profile, facts);
}
