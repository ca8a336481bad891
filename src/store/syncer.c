#include "store/syncer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "process/signals.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/vec.h"

/* A power cut loses this much, and the time of two syncs. */
#define REST_NS (10 * NS_PER_S)

/* Paths, since a descriptor would keep a deleted file's room from a disk that needs it. */
typedef VEC(char *) path_list;

struct syncer {
	pthread_t thread;
	bool started;
	int cause; /* of the latest failure, which is reported once; only the thread uses it */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	path_list paths;
	bool idle, stopping;
};

struct syncer *syncer_new(void)
{
	struct syncer *syncer = xcalloc(1, sizeof(*syncer));
	pthread_condattr_t steady;

	pthread_mutex_init(&syncer->lock, NULL);
	pthread_condattr_init(&steady);
	pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
	pthread_cond_init(&syncer->changed, &steady);
	pthread_condattr_destroy(&steady);
	return syncer;
}

static void sync_paths(struct syncer *syncer, path_list paths)
{
	struct error message;

	vec_each(path, &paths) {
		int fd = open(*path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		if (fd >= 0 && fdatasync(fd) && errno != EINVAL && errno != syncer->cause) {
			syncer->cause = errno;
			error_set(&message, "%s may not be on the disk: %s", *path,
				  strerror(syncer->cause));
			report(&message, 0);
		}
		if (fd >= 0)
			close(fd);
		free(*path);
	}
	vec_free(&paths);
}

static void *run(void *argument)
{
	struct syncer *syncer = argument;

	pthread_mutex_lock(&syncer->lock);
	while (!syncer->stopping) {
		struct timespec rested = ns_to_timespec(now_ns() + REST_NS);
		path_list paths = syncer->paths;

		syncer->idle = !paths.len;
		if (syncer->idle) {
			pthread_cond_wait(&syncer->changed, &syncer->lock);
			continue;
		}
		syncer->paths = (path_list){ 0 };
		pthread_mutex_unlock(&syncer->lock);
		sync_paths(syncer, paths);
		pthread_mutex_lock(&syncer->lock);
		while (!syncer->stopping &&
		       !pthread_cond_timedwait(&syncer->changed, &syncer->lock, &rested))
			continue;
	}
	pthread_mutex_unlock(&syncer->lock);
	return NULL;
}

void syncer_add(struct syncer *syncer, const char *path)
{
	bool known = false;

	pthread_mutex_lock(&syncer->lock);
	vec_each(other, &syncer->paths)
		known |= !strcmp(*other, path);
	if (!known)
		*vec_push(&syncer->paths) = xstrdup(path);
	if (syncer->idle)
		pthread_cond_signal(&syncer->changed);
	pthread_mutex_unlock(&syncer->lock);
	syncer->started = syncer->started || !start_thread(&syncer->thread, run, syncer);
}

void syncer_free(struct syncer *syncer)
{
	pthread_mutex_lock(&syncer->lock);
	syncer->stopping = true;
	pthread_cond_signal(&syncer->changed);
	pthread_mutex_unlock(&syncer->lock);
	if (syncer->started)
		pthread_join(syncer->thread, NULL);
	sync_paths(syncer, syncer->paths);
	pthread_cond_destroy(&syncer->changed);
	pthread_mutex_destroy(&syncer->lock);
	free(syncer);
}
