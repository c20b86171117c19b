/* What a private loader does with an image that was built from payload.c. */
#ifndef WORKLOADS_PLACING_H
#define WORKLOADS_PLACING_H

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define PAGE 4096UL
#define ROOM (16UL << 20)
#define ANY_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

#define EACH_PART(part, image)                                                                     \
	for (const ElfW(Phdr) *part = (const void *)((image) + header_of(image)->e_phoff),         \
			      *part##_end = part + header_of(image)->e_phnum;                      \
	     part < part##_end; part++)

struct file {
	char *bytes;
	size_t size;
};

static inline const ElfW(Ehdr) * header_of(const char *image)
{
	return (const void *)image;
}

static inline size_t whole_pages(size_t size)
{
	return (size + PAGE - 1) / PAGE * PAGE;
}

static inline char *new_memory(char *where, size_t size, int access)
{
	char *memory = mmap(where, size, access,
			    MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

static inline struct file read_file(const char *path)
{
	struct file file = { new_memory(NULL, ROOM, PROT_READ | PROT_WRITE) };
	int fd = open(path, O_RDONLY);

	MUST(fd >= 0);
	file.size = (size_t)read(fd, file.bytes, ROOM);
	close(fd);
	return file;
}

static inline const ElfW(Phdr) * code_of(const char *image)
{
	EACH_PART(part, image)
	if (part->p_type == PT_LOAD && part->p_flags & PF_X)
		return part;
	abort();
}

/* Returns the size that they take. */
static inline size_t place_segments(const char *image, char *base)
{
	size_t size = 0;

	EACH_PART(part, image)
	if (part->p_type == PT_LOAD) {
		memcpy(base + part->p_vaddr, image + part->p_offset, part->p_filesz);
		size = whole_pages(part->p_vaddr + part->p_memsz);
	}
	return size;
}

static long read_clock(void)
{
	return cpu_microseconds();
}

FRAME static void call_into(char *entry)
{
	const char *milliseconds = getenv("PAYLOAD_MILLISECONDS");

	__builtin___clear_cache(entry - PAGE / 8, entry + PAGE / 8);
	((void (*)(long (*)(void), long))entry)(read_clock,
						strtol(milliseconds ?: "600", NULL, 10));
}

/* An image that lies in memory as it does in its file. */
static inline void run_flat(char *image)
{
	call_into(image + header_of(image)->e_entry - code_of(image)->p_vaddr +
		  code_of(image)->p_offset);
}

#endif
