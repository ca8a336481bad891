/*
 * The tests compile this themselves, and find its lines by the words in their comments. It spends
 * 60% of its time in an inlined function's inlined function, 25% on a line of `work`, and 15% in a
 * call. Each part runs until the thread's own clock has advanced by its share.
 */
#include <time.h>

#define SECONDS 0.2
#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))
#define SPIN(share)                                                          \
	for (double end = cpu_time() + SECONDS * (share); cpu_time() < end;) \
		for (volatile int turn = 0; turn < 100000; turn = turn + 1)

APART double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* clang-format off */
INLINE void innermost(void)
{
	SPIN(0.60) {} /* sixty */
}

INLINE void between(void)
{
	innermost(); /* inner call */
}

APART void called(void)
{
	SPIN(0.15) {}
}

APART void work(void)
{
	between(); /* outer call */
	SPIN(0.25) {} /* twenty-five */
	called(); /* real call */
	cpu_time();
}
/* clang-format on */

int main(void)
{
	work();
	return 0;
}
