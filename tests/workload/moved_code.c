/*
 * Moves `moved` onto anonymous memory, as servers do to get huge pages. It then prints its pid, and
 * spins there for so many seconds.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 65536
#define ON_ITS_OWN_PAGE static __attribute__((noinline, aligned(PAGE), section("pages")))

ON_ITS_OWN_PAGE void moved(void)
{
	for (volatile int turn = 0; turn < 100000; turn++)
		;
}

/* Whichever comes first, the two are a page apart, and one page can be replaced. */
ON_ITS_OWN_PAGE void neighbour(void)
{
	__asm__ volatile("");
}

int main(int count, char **words)
{
	char *page = (char *)moved;
	size_t size = (size_t)getpagesize();
	char *copy = memcpy(malloc(size), page, size);

	neighbour();
	if (count < 2 || mmap(page, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		exit(1);
	memcpy(page, copy, size);
	free(copy);
	__builtin___clear_cache(page, page + size);
	if (mprotect(page, size, PROT_READ | PROT_EXEC))
		exit(1);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	while ((double)clock() < strtod(words[1], NULL) * CLOCKS_PER_SEC)
		moved();
	return 0;
}
