// SPDX-License-Identifier: MIT
#include "libop/journal/writer.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libop/base/clock.h"
#include "libop/journal/file.h"
#include "libop/journal/format.h"

enum {
	/* A multiple of every page size. */
	SMALLEST_CHUNK = 64 << 10,
	LARGEST_CHUNK = 2 << 20,
	COPY_BURST = 1 << 20,
	NS_PER_COPIED_BYTE = 100,
	BYTES_PER_PROBE = 1024, /* what it costs to learn that the code can be read */
	SMALLEST_PAGE = 4096,
};

struct journal {
	pthread_mutex_t lock; /* for all that follows */
	struct op_journal_header *header;
	struct op_journal_file file;
	uint64_t end, dropped;
	uint8_t *chunk;
	uint64_t chunk_start, chunk_end; /* in the file */
	uint64_t next_try;		 /* after a failure to get room */
	uint64_t copied_until;		 /* the time by which the copies so far are paid for */
};

/* Set once. The kernel zeroes its page in a forked child, which so has no journal and no lock. */
static struct journal *own;
static pthread_once_t own_is_set = PTHREAD_ONCE_INIT;

static void set_own(void)
{
	own = op_memory_for_this_process(sizeof(*own));
}

/* An earlier journal's header stays mapped, so that the file is kept for a later recording. */
static int begin_journal(void)
{
	struct op_journal_file file;
	int fd = op_journal_file_create(&file);

	if (fd < 0)
		return -1;
	struct op_journal_header *header = op_journal_file_map(fd, 0, OP_JOURNAL_FIRST_RECORD);
	if (!header) {
		unlink(file.path);
		close(fd);
		return -1;
	}
	*header = (struct op_journal_header){ OP_JOURNAL_MAGIC, file.token, (uint64_t)getpid(),
					      OP_JOURNAL_FIRST_RECORD,
					      own->header ? 0 : own->dropped };
	own->header = header;
	own->end = header->end;
	own->chunk_end = 0;
	own->file = file;
	op_journal_file_raise_beacon(&file, OP_JOURNAL_BEACON, 0);
	return fd;
}

static bool map_next_chunk(uint64_t record_size)
{
	uint64_t old_size = own->chunk_end - own->chunk_start;
	uint8_t *chunk = NULL;

	if (own->header &&
	    own->end - __atomic_load_n(&own->header->freed, __ATOMIC_RELAXED) > OP_JOURNAL_CAP)
		return false;
	if (own->chunk)
		munmap(own->chunk, (size_t)old_size);
	own->chunk_start = own->chunk_end = 0;

	int fd = own->header ? op_journal_file_reopen(&own->file) : -1;
	if (fd < 0)
		fd = begin_journal();
	uint64_t start = own->end / SMALLEST_CHUNK * SMALLEST_CHUNK;
	uint64_t size = MAX(roundup(own->end + record_size - start, (uint64_t)SMALLEST_CHUNK),
			    MIN(start, LARGEST_CHUNK));
	if (fd >= 0) {
		chunk = op_journal_file_map(fd, start, size);
		close(fd);
	}
	own->chunk = chunk;
	own->chunk_start = start;
	own->chunk_end = chunk ? start + size : 0;
	return chunk;
}

static bool find_room(uint64_t record_size, uint64_t now)
{
	int cancelling;

	if (own->end + record_size <= own->chunk_end)
		return true;
	if (now < own->next_try || record_size > OP_JOURNAL_RECORD_LIMIT)
		return false;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
	bool found = map_next_chunk(record_size);
	pthread_setcancelstate(cancelling, NULL);
	own->next_try = found ? 0 : now + OP_SECOND / 10;
	return found;
}

/* The kernel reads the signal set before it finds the request invalid. */
bool op_memory_is_readable(const void *bytes, size_t size)
{
	uintptr_t start = (uintptr_t)bytes;

	if (start + size < start)
		return false;
	for (uintptr_t page = start / SMALLEST_PAGE; page <= (start + size - 1) / SMALLEST_PAGE;
	     page++) {
		if (!page || (syscall(SYS_rt_sigprocmask, -1, page * SMALLEST_PAGE, NULL, 8) &&
			      errno == EFAULT))
			return false;
	}
	return true;
}

/*
 * The recorder reads code from the process if it can, so a copy is only a spare. Copies are made
 * for as long as they take a small share of the time.
 */
static bool can_afford_copy(uint32_t size, uint64_t now)
{
	uint64_t paid_by = MAX(own->copied_until, now) +
			   (uint64_t)MAX(size, BYTES_PER_PROBE) * NS_PER_COPIED_BYTE;

	if (paid_by > now + (uint64_t)COPY_BURST * NS_PER_COPIED_BYTE)
		return false;
	own->copied_until = paid_by;
	return true;
}

static uint8_t *put(uint8_t *at, const void *bytes, size_t size)
{
	return size ? mempcpy(at, bytes, size) : at;
}

static bool append(struct op_journal_record record, const struct op_code_event *event)
{
	record.time = op_now();
	if (event->kind == OP_CODE_OBJECT ||
	    (event->code && event->size && can_afford_copy(event->size, record.time) &&
	     op_memory_is_readable(event->code, event->size)))
		record.code_size = event->size;
	uint64_t size = op_journal_record_size(&record);
	if (!find_room(size, record.time))
		return false;

	uint8_t *start = own->chunk + (own->end - own->chunk_start);
	record.record_size = (uint32_t)size;
	uint8_t *at = put(start, &record, sizeof(record));
	at = put(at, event->rows, event->row_count * sizeof(*event->rows));
	at = put(at, event->text, record.text_size);
	put(at, event->code, record.code_size);
	record.checksum = XXH3_64bits(start + sizeof(record.checksum),
				      record.record_size - sizeof(record.checksum));
	put(start, &record.checksum, sizeof(record.checksum));
	own->end += size;
	__atomic_store_n(&own->header->end, own->end, __ATOMIC_RELEASE);
	return true;
}

bool op_journal_write(const struct op_code_event *event)
{
	struct op_journal_record record = { .size = event->size,
					    .address = event->address,
					    .id = event->id,
					    .other = event->other,
					    .row_count = event->row_count,
					    .text_size = event->text_size,
					    .kind = event->kind,
					    .flags = event->flags };
	int saved_errno = errno;
	bool written = false;

	if (event->text && !event->text_size)
		record.text_size = (uint32_t)strlen(event->text) + 1;
	pthread_once(&own_is_set, set_own);
	if (own) {
		pthread_mutex_lock(&own->lock);
		written = append(record, event);
		if (!written)
			++*(own->header ? &own->header->dropped : &own->dropped);
		pthread_mutex_unlock(&own->lock);
	}
	errno = saved_errno;
	return written;
}

void op_journal_refuse(const char *reason)
{
	op_journal_write(&(struct op_code_event){ .kind = OP_CODE_REFUSED, .text = reason });
}
