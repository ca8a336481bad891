#include "profile/loader.h"

#include <pthread.h>
#include <signal.h>

#include "util/clock.h"

bool run_detached(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	sigset_t all, usual;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	bool made = !pthread_create(&thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (made)
		pthread_detach(thread);
	return made;
}

void loader_release(struct loader *loader)
{
	if (!loader || --loader->users)
		return;
	origin_done(&loader->origin);
	symtab_done(&loader->table);
	free(loader->path);
	free(loader);
}

static void load(struct loader *loader)
{
	uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	loader->changed = origin_read(&loader->origin, loader->path, &loader->table);
	loader->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
	loader->done = true;
}

static void *run(void *loader)
{
	load(loader);
	loader_release(loader);
	return NULL;
}

struct loader *loader_start(const struct origin *origin, const char *path)
{
	struct loader *loader = xcalloc(1, sizeof(*loader));

	loader->origin = *origin;
	loader->path = xstrdup(path);
	loader->users = 2;
	if (!run_detached(run, loader)) {
		load(loader);
		loader->users = 1;
	}
	return loader;
}
