// SPDX-License-Identifier: MIT
#include "libitt/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libitt/verify.h"
#include "libop/journal/format.h"
#include "libop/journal/writer.h"

enum {
	PAGE = 4096,
	SECTION_LIMIT = 1 << 16,
	SPARES = 8,
	SPARE_SIZE_LIMIT = sizeof(void *) == 8 ? 512 << 20 : 16 << 20,
};

/* -1 unless it is a regular file. */
static int open_file(const char *path, struct stat *status)
{
	if (!path || stat(path, status) || !S_ISREG(status->st_mode))
		return -1;
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* The loader may delete its own file at once. The recorder then reads it from this mapping. */
static void keep_spare(int fd, const struct stat *status)
{
	static struct {
		_Atomic bool is_busy;
		void *pages;
		size_t size;
	} spares[SPARES];
	static _Atomic unsigned next;
	__auto_type spare = &spares[next++ % SPARES];

	if (status->st_uid != geteuid() || status->st_size > SPARE_SIZE_LIMIT ||
	    atomic_exchange(&spare->is_busy, true))
		return;
	if (spare->size)
		munmap(spare->pages, spare->size);
	spare->pages = mmap(NULL, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	spare->size = spare->pages == MAP_FAILED ? 0 : (size_t)status->st_size;
	spare->is_busy = false;
}

void op_itt_module_load(void *start, void *last, const char *path)
{
	/* Old SGX runtimes pass the end, and not the last byte. */
	struct op_code_event event = { .kind = OP_CODE_MODULE,
				       .address = (uintptr_t)start,
				       .other = (uint64_t)(uintptr_t)last +
						!!((uintptr_t)last % PAGE),
				       .text = path };
	char link[32], whole_path[PATH_MAX] = "";
	int saved_errno = errno;
	struct stat status;
	int fd = open_file(path, &status);

	if (fd >= 0 && !fstat(fd, &status) && event.address < event.other) {
		struct op_verdict verdict =
			op_itt_verify(fd, (uintptr_t)event.address, (uintptr_t)event.other);

		/* Unlike realpath(), this also names a memfd or a deleted file. */
		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		if (readlink(link, whole_path, sizeof(whole_path) - 1) > 0 ||
		    realpath(path, whole_path))
			event.text = whole_path;
		keep_spare(fd, &status);
		event.id = status.st_ino;
		event.size = verdict.segment;
		event.flags = verdict.is_other_code ? OP_CODE_OTHER_FILE : 0;
	}
	if (fd >= 0)
		close(fd);
	if (path && *path)
		op_journal_write(&event);
	else
		op_journal_refuse("an ITT module has no path");
	errno = saved_errno;
}

void op_itt_module_unload(void *start)
{
	op_journal_write(
		&(struct op_code_event){ .kind = OP_CODE_MODULE_END, .address = (uintptr_t)start });
}

static uint64_t id_of(const __itt_module_object *module)
{
	const __itt_id *id = &module->module_id;
	const char *name = module->module_name ?: "";

	return (id->d1 || id->d2 || id->d3 ? XXH3_64bits(id, sizeof(*id))
					   : XXH3_64bits(name, strlen(name))) |
	       1;
}

static size_t count_code_sections(const __itt_module_object *module)
{
	size_t count = 0;

	for (size_t i = 0; module->section_array && i < module->section_number; i++)
		count += module->section_array[i].type == itt_section_type_text;
	return count;
}

static void list_sections(const __itt_module_object *module, struct op_placed_section *out)
{
	for (const __itt_section_info *section = module->section_array;
	     section < module->section_array + module->section_number; section++) {
		if (section->type != itt_section_type_text)
			continue;
		*out = (struct op_placed_section){ (uintptr_t)section->start_addr, section->size,
						   section->file_offset };
		snprintf(out->name, sizeof(out->name), "%s", section->name ?: "");
		out++;
	}
}

static const char *announce_object(const __itt_module_object *module, size_t sections, int fd,
				   uint64_t size)
{
	size_t table_size = sections * sizeof(struct op_placed_section);

	if (sections > SECTION_LIMIT || size > OP_JOURNAL_RECORD_LIMIT / 2)
		return "an ITT object is larger than 16 MiB";
	uint8_t *bytes = malloc(table_size + (size_t)size);
	if (!bytes)
		return "there is no memory to copy an ITT object";
	list_sections(module, (struct op_placed_section *)bytes);
	if (module->module_buffer)
		memcpy(bytes + table_size, module->module_buffer, (size_t)size);
	bool is_read = module->module_buffer ||
		       (fd >= 0 && pread(fd, bytes + table_size, (size_t)size, 0) == (ssize_t)size);
	if (is_read)
		op_journal_write(&(struct op_code_event){ .kind = OP_CODE_OBJECT,
							  .size = (uint32_t)(table_size + size),
							  .id = id_of(module),
							  .other = sections,
							  .text = module->module_name,
							  .code = bytes });
	free(bytes);
	return is_read ? NULL : "an ITT object has no buffer, and its file cannot be read";
}

void op_itt_object_load(const __itt_module_object *module)
{
	size_t sections = module ? count_code_sections(module) : 0;
	struct stat status = { 0 };
	int saved_errno = errno;

	if (!sections)
		return;
	int fd = module->module_buffer ? -1 : open_file(module->module_name, &status);
	const char *fault = announce_object(module, sections, fd,
					    module->module_buffer ? module->module_size
								  : (uint64_t)status.st_size);
	if (fault)
		op_journal_refuse(fault);
	if (fd >= 0)
		close(fd);
	errno = saved_errno;
}

void op_itt_object_unload(const __itt_module_object *module)
{
	if (module)
		op_journal_write(
			&(struct op_code_event){ .kind = OP_CODE_UNLOAD, .id = id_of(module) });
}
