/* In place of the journal writer, this makes our JVMTI agent write a jitdump for perf. */
#include <elf.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "libop/journal/writer.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *out;

static void put(const void *bytes, size_t size)
{
	fwrite(bytes, size, 1, out);
}

static void put_head(uint32_t type, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	put((uint32_t[]){ type, (uint32_t)(16 + size) }, 8);
	put(&(uint64_t){ (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec }, 8);
}

__attribute__((constructor)) static void begin_dump(void)
{
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	out = fopen(path, "w+");
	put((uint32_t[10]){ 0x4a695444, 1, 40, EM_X86_64, 0, (uint32_t)getpid() }, 40);
	(void)!mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0);
}

/* The format has no inlined calls. */
static void put_lines(const struct op_code_event *event)
{
	const struct op_code_row *end = event->rows + event->row_count;
	uint64_t count = 0, size = 16;

	for (const struct op_code_row *row = event->rows; row < end; row++) {
		count += !row->depth;
		size += row->depth ? 0 : 16 + strlen(event->text + row->file) + 1;
	}
	put_head(2, size);
	put((uint64_t[]){ event->address, count }, 16);
	for (const struct op_code_row *row = event->rows; row < end; row++) {
		if (row->depth)
			continue;
		put((uint64_t[]){ event->address + row->offset, row->line }, 16);
		put(event->text + row->file, strlen(event->text + row->file) + 1);
	}
}

bool op_journal_write(const struct op_code_event *event)
{
	static uint64_t index;

	if (event->kind != OP_CODE_LOAD)
		return true;
	pthread_mutex_lock(&lock);
	if (event->row_count)
		put_lines(event);
	put_head(0, 40 + strlen(event->text) + 1 + event->size);
	put((uint32_t[]){ (uint32_t)getpid(), (uint32_t)gettid() }, 8);
	put((uint64_t[]){ event->address, event->address, event->size, index++ }, 32);
	put(event->text, strlen(event->text) + 1);
	put(event->code, event->size);
	pthread_mutex_unlock(&lock);
	return true;
}

void op_journal_refuse(const char *reason)
{
	(void)reason;
}
