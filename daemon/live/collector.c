#include "daemon/live/collector.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/timerfd.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"

/* Past this the rings are left to fill, and the kernel counts what is lost. */
enum {
	QUEUE_LIMIT = 256 << 20
};

#define SHORTEST_PATROL (500 * OP_MICROSECOND)
#define LONGEST_PATROL (50 * OP_MILLISECOND)
#define OTHER_SOURCE_PATROL (5 * OP_MILLISECOND)

struct op_collector {
	struct op_sampler *sampler;
	struct op_collector_source other;
	pthread_t guard;
	/* Wakes the guard. Each drain puts it off, so the guard sleeps while the recorder keeps up.
	 */
	int alarm;
	uint64_t patrol;
	pthread_mutex_t lock; /* for the rings and all that follows */
	bool stopping;
	uint64_t drained_at;
	struct op_queue queue;
	struct op_error *error; /* the guard's */
};

static void set_alarm(const struct op_collector *collector, uint64_t delay)
{
	struct itimerspec times = { op_ns_timespec(collector->patrol), op_ns_timespec(delay) };

	timerfd_settime(collector->alarm, 0, &times, NULL);
}

static struct op_error *drain(struct op_collector *collector)
{
	collector->drained_at = op_now();
	set_alarm(collector, collector->patrol);
	if (collector->other.drain)
		OP_TRY(collector->other.drain(collector->other.context, &collector->queue));
	return op_rings_drain(&collector->sampler->rings, &collector->sampler->layout,
			      &collector->queue);
}

static void *guard(void *context)
{
	struct op_collector *collector = context;
	bool goes_on = true;
	uint64_t expiries;

	while (goes_on &&
	       TEMP_FAILURE_RETRY(read(collector->alarm, &expiries, sizeof(expiries))) > 0) {
		pthread_mutex_lock(&collector->lock);
		if (!collector->stopping && collector->queue.bytes < QUEUE_LIMIT)
			collector->error = drain(collector);
		goes_on = !collector->stopping && !collector->error;
		pthread_mutex_unlock(&collector->lock);
	}
	return NULL;
}

struct op_error *op_collector_start(struct op_sampler *sampler, struct op_collector_source other,
				    struct op_collector **out)
{
	OP_AUTO_FREE struct op_collector *collector = malloc(sizeof(*collector));
	/* The recorder comes by the time a ring is a quarter full, so a third means it is late. */
	uint64_t patrol = MIN(MAX(sampler->ring_time / 3, SHORTEST_PATROL),
			      other.drain ? OTHER_SOURCE_PATROL : LONGEST_PATROL);

	OP_TRY_ALLOC(collector);
	*collector = (struct op_collector){ .sampler = sampler,
					    .other = other,
					    .alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
					    .patrol = patrol,
					    .lock = PTHREAD_MUTEX_INITIALIZER,
					    .drained_at = op_now() };
	if (collector->alarm < 0)
		return op_error_errno("cannot make a timer");
	set_alarm(collector, patrol);
	int cause = pthread_create(&collector->guard, NULL, guard, collector);
	if (cause) {
		op_close(&collector->alarm);
		errno = cause;
		return op_error_errno("cannot start a thread");
	}
	*out = OP_TAKE(collector);
	return NULL;
}

void op_collector_stop(struct op_collector *collector)
{
	if (!collector)
		return;
	pthread_mutex_lock(&collector->lock);
	collector->stopping = true;
	set_alarm(collector, 1);
	pthread_mutex_unlock(&collector->lock);
	pthread_join(collector->guard, NULL);
	op_close(&collector->alarm);
	op_queue_free(&collector->queue);
	op_error_free(collector->error);
	free(collector);
}

struct op_error *op_collector_push(struct op_collector *collector, const struct op_record *record)
{
	pthread_mutex_lock(&collector->lock);
	struct op_error *error = op_queue_push(&collector->queue, record);
	pthread_mutex_unlock(&collector->lock);
	return error;
}

/*
 * Nothing has to be held back for slower CPUs. A mapping's record is published before the mapping
 * can be used, so whatever a record from before the drain depends on is in some ring by then.
 */
struct op_error *op_collector_take(struct op_collector *collector, struct op_queue *due)
{
	pthread_mutex_lock(&collector->lock);
	struct op_error *error = collector->error ? OP_TAKE(collector->error) : drain(collector);
	if (!error)
		error = op_queue_take(&collector->queue, collector->drained_at, due);
	pthread_mutex_unlock(&collector->lock);
	return error;
}
