// SPDX-License-Identifier: MIT
#include "libop/journal/trace.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libop/base/clock.h"
#include "libop/journal/file.h"
#include "libop/journal/format.h"
#include "libop/journal/mark.h"

/* With no word from a recorder for this long, the file stops growing. */
#define PATIENCE (5 * OP_SECOND)
#define RETRY_INTERVAL OP_MILLISECOND
#define RARE __attribute__((noinline, cold))

enum {
	BLOCKS_AT_ONCE = 16,
	NAME_BUCKETS = 1 << 17,
};

struct trace {
	struct op_trace_front *front; /* set once, and last */
	bool has_tried;

	pthread_mutex_t lock; /* for all that follows */
	struct op_journal_file file;
	uint32_t lanes, blocks, name_count, names_size;
	uint8_t *segments[OP_TRACE_BLOCKS / BLOCKS_AT_ONCE];
	uint32_t names_by_hash[NAME_BUCKETS];
};

struct lane {
	uint64_t token; /* of the trace that the rest belongs to */
	struct op_trace_slot *slot;
	struct op_trace_entry *block;
	uint32_t count, room, number;
	uint64_t written, next_try;
	bool has_gap;
};

/* Set once. */
static struct trace *own;
static pthread_once_t own_is_set = PTHREAD_ONCE_INIT;

static __thread struct {
	volatile bool is_busy; /* so that a signal handler's call keeps out */
	struct lane lane;
} this_thread;

static void set_own(void)
{
	__atomic_store_n(&own, op_memory_for_this_process(sizeof(*own)), __ATOMIC_RELEASE);
}

struct visit {
	int saved_errno, cancelling;
};

static struct visit lock(void)
{
	struct visit visit = { errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancelling);
	pthread_mutex_lock(&own->lock);
	return visit;
}

static void unlock(struct visit visit)
{
	pthread_mutex_unlock(&own->lock);
	pthread_setcancelstate(visit.cancelling, NULL);
	errno = visit.saved_errno;
}

static void *keep_from_children(void *pages, size_t size)
{
	if (pages)
		madvise(pages, size, MADV_DONTFORK);
	return pages;
}

static bool grow(struct op_trace_front *front, int fd)
{
	const size_t size = (size_t)BLOCKS_AT_ONCE * OP_TRACE_BLOCK_SIZE;
	uint32_t index = own->blocks / BLOCKS_AT_ONCE;

	own->segments[index] = keep_from_children(
		op_journal_file_map(fd, sizeof(*front) + (uint64_t)index * size, size), size);
	if (own->segments[index])
		front->header.blocks = own->blocks += BLOCKS_AT_ONCE;
	return own->segments[index];
}

unsigned op_capture_asked(void)
{
	return (unsigned)strtoul(secure_getenv(OP_CAPTURE_VARIABLE) ?: "0", NULL, 10);
}

static void begin_trace(void)
{
	int fd = op_journal_file_create(&own->file);

	if (fd < 0)
		return;
	struct op_trace_front *front =
		keep_from_children(op_journal_file_map(fd, 0, sizeof(*front)), sizeof(*front));
	if (front) {
		front->header = (struct op_trace_header){ OP_JOURNAL_MAGIC, own->file.token,
							  (uint64_t)getpid(), op_now(),
							  op_capture_asked() };
		own->names_size = 1;
		grow(front, fd);
		__atomic_store_n(&own->front, front, __ATOMIC_RELEASE);
	} else {
		unlink(own->file.path);
	}
	close(fd);
	/* Also with no file, so that the recorder can tell of that. */
	keep_from_children(op_journal_file_raise_beacon(&own->file, OP_TRACE_BEACON, 0), 1);
}

RARE static struct op_trace_front *try_to_begin(void)
{
	int saved_errno = errno;

	pthread_once(&own_is_set, set_own);
	errno = saved_errno;
	if (!own || this_thread.is_busy)
		return NULL;
	if (!__atomic_load_n(&own->has_tried, __ATOMIC_ACQUIRE)) {
		this_thread.is_busy = true;
		struct visit visit = lock();
		if (!own->has_tried)
			begin_trace();
		__atomic_store_n(&own->has_tried, true, __ATOMIC_RELEASE);
		unlock(visit);
		this_thread.is_busy = false;
	}
	return own->front;
}

bool op_trace_is_on(enum op_capture capture)
{
	const struct trace *trace = __atomic_load_n(&own, __ATOMIC_ACQUIRE);
	const struct op_trace_front *front =
		(trace ? __atomic_load_n(&trace->front, __ATOMIC_ACQUIRE) : NULL) ?: try_to_begin();

	return front && __atomic_load_n(&front->header.wanted, __ATOMIC_RELAXED) & capture;
}

static uint32_t find_name(const char *text, size_t length)
{
	char *names = own->front->names;
	uint32_t bucket = (uint32_t)(XXH3_64bits(text, length) % NAME_BUCKETS), name;

	for (; (name = own->names_by_hash[bucket]); bucket = (bucket + 1) % NAME_BUCKETS)
		if (!strncmp(names + name, text, length) && !names[name + length])
			return name;
	if (own->name_count >= NAME_BUCKETS / 2 || length >= OP_TRACE_NAMES_SIZE - own->names_size)
		return 0;
	name = own->names_by_hash[bucket] = own->names_size;
	memcpy(names + name, text, length);
	own->names_size += (uint32_t)length + 1;
	own->name_count++;
	return name;
}

uint32_t op_trace_name(const char *text)
{
	if (!text || !*text || this_thread.is_busy)
		return 0;
	this_thread.is_busy = true;
	pthread_mutex_lock(&own->lock);
	uint32_t name = find_name(text, strnlen(text, OP_TRACE_NAME_LIMIT - 1));
	pthread_mutex_unlock(&own->lock);
	this_thread.is_busy = false;
	return name;
}

uint32_t op_trace_remembered_name(_Atomic uint64_t *memory, const char *text)
{
	uint64_t known = atomic_load_explicit(memory, memory_order_acquire);
	uint32_t stamp = (uint32_t)own->file.token | 1;

	if (known >> 32 == stamp)
		return (uint32_t)known;
	uint32_t name = op_trace_name(text);
	if (name)
		*memory = (uint64_t)stamp << 32 | name;
	return name;
}

/* The first that is free is the likeliest to be in the cache. OP_TRACE_BLOCKS if there is none. */
static uint32_t free_block(uint64_t now)
{
	struct op_trace_front *front = own->front;
	uint32_t index = 0;

	for (; index < own->blocks; index++)
		if (!__atomic_load_n(&front->slots[index].is_taken, __ATOMIC_ACQUIRE))
			return index;
	int fd = index < OP_TRACE_BLOCKS && now < front->header.read_at + PATIENCE
			 ? op_journal_file_reopen(&own->file)
			 : -1;
	if (fd < 0)
		return OP_TRACE_BLOCKS;
	bool has_grown = grow(front, fd);
	close(fd);
	return has_grown ? index : OP_TRACE_BLOCKS;
}

static inline void append(struct lane *lane, enum op_step step, unsigned kind, uint32_t name,
			  uint64_t value)
{
	lane->block[lane->count] =
		(struct op_trace_entry){ op_now(), value, name, (uint16_t)step, (uint16_t)kind };
	__atomic_store_n(&lane->slot->count, ++lane->count, __ATOMIC_RELEASE);
}

RARE static bool take_block(struct lane *lane)
{
	uint64_t now = op_now();

	if (now < lane->next_try)
		return false;
	struct visit visit = lock();
	/* The kernel's record of this gives the thread's id as the recorder knows it. */
	if (!lane->number) {
		lane->number = ++own->lanes;
		void *beacon = op_journal_file_raise_beacon(
			&own->file, OP_TRACE_BEACON, (uint64_t)lane->number * OP_TRACE_BLOCK_SIZE);
		if (beacon)
			munmap(beacon, 1);
	}
	uint32_t index = free_block(now);
	if (index < OP_TRACE_BLOCKS) {
		lane->written += lane->count;
		lane->count = 0;
		lane->room = OP_TRACE_BLOCK_ENTRIES;
		lane->block = (void *)(own->segments[index / BLOCKS_AT_ONCE] +
				       (size_t)(index % BLOCKS_AT_ONCE) * OP_TRACE_BLOCK_SIZE);
		lane->slot = &own->front->slots[index];
		*lane->slot = (struct op_trace_slot){ false, 0, lane->number, (uint32_t)gettid(),
						      lane->written };
		__atomic_store_n(&lane->slot->is_taken, true, __ATOMIC_RELEASE);
	} else {
		lane->next_try = now + RETRY_INTERVAL;
	}
	unlock(visit);
	return index < OP_TRACE_BLOCKS;
}

static bool has_room(struct lane *lane)
{
	return lane->count < lane->room || take_block(lane);
}

RARE static void drop(struct lane *lane)
{
	struct op_trace_header *header = &own->front->header;

	lane->has_gap = true;
	__atomic_store_n(&header->dropped_at, op_now(), __ATOMIC_RELAXED);
	__atomic_add_fetch(&header->dropped, 1, __ATOMIC_RELEASE);
}

void op_trace_write(enum op_step step, unsigned kind, uint32_t name, uint64_t value)
{
	__auto_type thread = &this_thread;

	/* Or the compiler would ask the C library for its address again. */
	__asm__("" : "+r"(thread));
	struct lane *lane = &thread->lane;
	if (thread->is_busy) {
		drop(lane);
		return;
	}
	thread->is_busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (lane->token != own->file.token)
		*lane = (struct lane){ own->file.token };
	/* The header has the count; this tells the recorder where the gap is. */
	if (lane->has_gap && has_room(lane)) {
		lane->has_gap = false;
		append(lane, OP_STEP_MARK, OP_MARK_LOST, 0, 0);
	}
	if (has_room(lane))
		append(lane, step, kind, name, value);
	else
		drop(lane);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread->is_busy = false;
}

static void detach(void *pages, size_t size)
{
	(void)!mmap(pages, size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

/* At the exit other threads may still write, so blank memory takes the file's place. */
void op_trace_close(void)
{
	if (!own || !own->front || this_thread.is_busy)
		return;
	struct visit visit = lock();
	detach(own->front, sizeof(*own->front));
	for (uint32_t i = 0; i < own->blocks / BLOCKS_AT_ONCE; i++)
		detach(own->segments[i], (size_t)BLOCKS_AT_ONCE * OP_TRACE_BLOCK_SIZE);
	unlock(visit);
}

bool op_trace_wants_marks(void)
{
	return op_capture_asked() & OP_CAPTURE_MARKS;
}

void op_trace_mark(enum op_mark_kind kind, uint64_t value)
{
	if (op_trace_is_on(OP_CAPTURE_MARKS))
		op_trace_write(OP_STEP_MARK, kind, 0, value);
}
