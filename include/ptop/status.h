/* How far a count can be trusted. */
#ifndef PTOP_STATUS_H
#define PTOP_STATUS_H

/* Ordered from strongest to weakest: a result takes the greatest status of its inputs. */
enum ptop_status {
	/* These come with a number. */
	PTOP_IDLE,    /* the target did not run: a true zero */
	PTOP_EXACT,   /* counted for all the time that the target ran */
	PTOP_SCALED,  /* counted for part of that time, and extrapolated */
	PTOP_PARTIAL, /* some threads or time went unwatched, and are left out */
	/* These do not. */
	PTOP_UNDEFINED,     /* a formula divided by zero */
	PTOP_NOT_COUNTED,   /* the target ran, and never got a counter */
	PTOP_UNMONITORED,   /* no descriptor to spare, or not attached yet */
	PTOP_UNRELIABLE,    /* the counter failed its probe */
	PTOP_DENIED,        /* the kernel refused permission */
	PTOP_NOT_SUPPORTED, /* this machine or target has no such counter */
};

#endif
