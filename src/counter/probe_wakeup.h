/* How this kernel treats wakeup_events=0, where the manual page and the kernel disagree. */
#pragma once

enum wakeup {
	WAKEUP_UNKNOWN, /* sampling is not possible here */
	WAKEUP_HALF_FULL,
	WAKEUP_EVERY_SAMPLE,
};

enum wakeup probe_wakeup(void);
