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
	symbol_file_done(&loader->symbol_file);
	symtab_done(&loader->table);
	free(loader->path);
	free(loader);
}

static void load(struct loader *loader)
{
	uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	loader->changed = symbol_file_read(&loader->symbol_file, loader->path, &loader->table);
	loader->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
	loader->done = true;
}

static void *run(void *loader)
{
	load(loader);
	loader_release(loader);
	return NULL;
}

struct loader *loader_start(const struct symbol_file *symbol_file, const char *path)
{
	struct loader *loader = xcalloc(1, sizeof(*loader));

	loader->symbol_file = *symbol_file;
	loader->path = xstrdup(path);
	loader->users = 2;
	if (!run_detached(run, loader)) {
		load(loader);
		loader->users = 1;
	}
	return loader;
}
