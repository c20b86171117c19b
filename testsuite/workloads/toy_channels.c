#include <dlfcn.h>
#include <fcntl.h>
#include <jitprofiling.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "toy_jit.h"

#define FILL(load, method, lines)                                                                  \
	(load).method_id = (method)->id, (load).method_name = (char *)(method)->name,              \
	(load).method_load_address = (method)->code, (load).method_size = (method)->size,          \
	(load).line_number_size = (method)->line ? 2 : 0, (load).line_number_table = (lines),      \
	(load).class_file_name = "ToyClass",                                                       \
	(load).source_file_name = getenv("TOY_HAS_NO_SOURCE") ? NULL : "script.toy"

#define IJIT_LOAD(function, type, event)                                                           \
	static void function(const struct method *method)                                          \
	{                                                                                          \
		LineNumberInfo lines[] = { { 5, method->line },                                    \
					   { method->size, method->line + 1 } };                   \
		type load = { 0 };                                                                 \
		FILL(load, method, lines);                                                         \
		iJIT_NotifyEvent(event, &load);                                                    \
	}

IJIT_LOAD(ijit_load, iJIT_Method_Load, iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED)
IJIT_LOAD(ijit_load_2, iJIT_Method_Load_V2, iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2)
IJIT_LOAD(ijit_load_3, iJIT_Method_Load_V3, iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3)

/* Every method has one name, and its module tells which it is. */
static void ijit_load_in_module(const struct method *method)
{
	LineNumberInfo lines[] = { { method->size, method->line }, { 0 } };
	iJIT_Method_Load_V2 load = { .module_name = (char *)method->name };

	FILL(load, method, strcmp(method->name, "sixty") ? NULL : lines);
	load.method_name = "method";
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &load);
}

static void ijit_unload_id(const struct method *method)
{
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &(unsigned){ method->id });
}

static void ijit_unload_range(const struct method *method)
{
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START,
			 &(iJIT_Method_Load){ .method_load_address = method->code,
					      .method_size = method->size });
}

static void *oprofile(const char *function)
{
	void *found = dlvsym(dlopen("libopagent.so.1", RTLD_NOW), function, "OPAGENT_1.0");

	if (!found)
		abort();
	return found;
}

static void *oprofile_handle(void)
{
	return ((void *(*)(void))oprofile("op_open_agent"))();
}

static void oprofile_load(const struct method *method)
{
	int (*write_code)(void *, const char *, uint64_t, const void *, unsigned) =
		oprofile("op_write_native_code");
	int (*write_lines)(void *, const void *, size_t, const void *) =
		oprofile("op_write_debug_line_info");
	uintptr_t start = (uintptr_t)method->code;
	struct {
		unsigned long address;
		unsigned line;
		const char *file;
	} lines[] = { { start + 5, method->line + 1, "script.toy" },
		      { start, method->line, "script.toy" } };

	if (write_code(oprofile_handle(), method->name, start, method->code, method->size) ||
	    write_lines(oprofile_handle(), method->code, method->line ? 2 : 0, lines))
		abort();
}

static void oprofile_unload(const struct method *method)
{
	int (*unload)(void *, uint64_t) = oprofile("op_unload_native_code");

	unload(oprofile_handle(), (uintptr_t)method->code);
}

static FILE *out;
static pid_t writer;

/* A forked child gets a file of its own. */
static int needs_file(const char *prefix, const char *suffix, const char *mode)
{
	static char buffer[1 << 20];
	char path[64];

	if (writer == getpid())
		return 0;
	writer = getpid();
	snprintf(path, sizeof(path), "%s-%d.%s", prefix, writer, suffix);
	if (!(out = fopen(path, mode)))
		abort();
	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	return 1;
}

static void map_load(const struct method *method)
{
	needs_file("/tmp/perf", "map", "a");
	fprintf(out, "%lx %x %s\n", (unsigned long)method->code, method->size, method->name);
	fflush(out);
}

static void put_32(uint64_t number)
{
	fwrite(&(uint32_t){ (uint32_t)number }, 4, 1, out);
}

static void put_64(uint64_t number)
{
	fwrite(&number, 8, 1, out);
}

static void put_head(unsigned type, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	put_32(type);
	put_32(16 + size);
	put_64((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}

/* All of it reaches the file only at the exit. */
static void buffered_dump_load(const struct method *method)
{
	static const char file[] = "script.toy";
	uintptr_t start = (uintptr_t)method->code;

	if (needs_file("jit", "dump", "w+")) {
		fwrite((uint32_t[10]){ 0x4a695444, 1, 40, 0, 0, (uint32_t)writer }, 40, 1, out);
		(void)!mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0);
	}
	if (method->line) {
		put_head(2, 16 + 2 * (16 + sizeof(file)));
		put_64(start);
		put_64(2);
	}
	for (unsigned i = 0; method->line && i < 2; i++) {
		put_64(start + 5UL * i);
		put_64(method->line + i);
		fwrite(file, sizeof(file), 1, out);
	}
	if (method->eh_frame) {
		put_head(4, 24 + method->eh_frame_size);
		fwrite((uint64_t[3]){ method->eh_frame_size }, 24, 1, out);
		fwrite(method->eh_frame, method->eh_frame_size, 1, out);
	}
	put_head(0, 40 + strlen(method->name) + 1 + method->size);
	fwrite((uint64_t[]){ (uint64_t)writer, start, start, method->size, method->id }, 40, 1,
	       out);
	fwrite(method->name, strlen(method->name) + 1, 1, out);
	fwrite(method->code, method->size, 1, out);
}

static void dump_load(const struct method *method)
{
	buffered_dump_load(method);
	fflush(out);
}

const struct channel *open_channel(const char *name)
{
	static const struct channel channels[] = {
		{ "ijit", ijit_load, ijit_unload_id },
		{ "ijit2", ijit_load_2, ijit_unload_range },
		{ "ijit3", ijit_load_3, ijit_unload_id },
		{ "modules", ijit_load_in_module, ijit_unload_id },
		{ "oprofile", oprofile_load, oprofile_unload },
		{ "map", map_load },
		{ "dump", dump_load },
		{ "buffered-dump", buffered_dump_load },
	};

	for (size_t i = 0; i < sizeof(channels) / sizeof(*channels); i++)
		if (!strcmp(name, channels[i].name))
			return &channels[i];
	exit(2);
}
