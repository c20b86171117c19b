// SPDX-License-Identifier: MIT
#include "libitt/verify.h"

#include <link.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "libop/journal/writer.h"

enum {
	PAGE = 4096,
	PROGRAM_LIMIT = 64
};

struct file {
	int fd;
	ElfW(Phdr) programs[PROGRAM_LIMIT];
	size_t count;
	uintptr_t start, end; /* the announced range */
};

struct tally {
	uint64_t compared, different;
};

/* From outside, a hardware enclave reads as all ones. */
static bool shows_contents(const unsigned char *bytes, size_t size)
{
	if (!op_memory_is_readable(bytes, size))
		return false;
	while (size && bytes[size - 1] == 0xff)
		size--;
	return size;
}

static void compare(const struct file *file, const ElfW(Phdr) * part, uintptr_t bias,
		    struct tally *tally)
{
	unsigned char stored[PAGE];

	/* Loaders clear fields of the ELF header. */
	for (uint64_t done = part->p_offset ? 0 : sizeof(ElfW(Ehdr)), size; done < part->p_filesz;
	     done += size) {
		uintptr_t address = (uintptr_t)(bias + part->p_vaddr + done);
		const unsigned char *placed = (const unsigned char *)address;

		size = MIN(part->p_filesz - done, PAGE - address % PAGE);
		if (address < file->start || address + size > file->end)
			return;
		if (!shows_contents(placed, (size_t)size))
			continue;
		bool is_cut = pread(file->fd, stored, (size_t)size,
				    (off_t)(part->p_offset + done)) != (ssize_t)size;
		tally->compared += size;
		if (is_cut || memcmp(stored, placed, (size_t)size) != 0)
			for (size_t i = 0; i < size; i++)
				tally->different += is_cut || stored[i] != placed[i];
	}
}

static bool is_code(const ElfW(Phdr) * part)
{
	return part->p_type == PT_LOAD && part->p_flags & PF_X;
}

static bool holds_build_id(const struct file *file, const ElfW(Phdr) * part)
{
	ElfW(Nhdr) note;

	for (uint64_t at = 0;
	     at < part->p_filesz &&
	     pread(file->fd, &note, sizeof(note), (off_t)(part->p_offset + at)) == sizeof(note);
	     at += sizeof(note) + roundup((uint64_t)note.n_namesz, 4U) +
		   roundup((uint64_t)note.n_descsz, 4U))
		if (note.n_type == NT_GNU_BUILD_ID)
			return true;
	return false;
}

/* With the same build id, code may differ a little: loaders apply relocations to it. */
static bool differs(const struct file *file, uintptr_t bias)
{
	struct tally code = { 0 }, id = { 0 };

	for (const ElfW(Phdr) *part = file->programs; part < file->programs + file->count; part++) {
		if (is_code(part))
			compare(file, part, bias, &code);
		if (part->p_type == PT_NOTE && holds_build_id(file, part))
			compare(file, part, bias, &id);
	}
	return id.different || !op_code_is_alike(code.compared, code.different, id.compared);
}

static bool spans_range(const struct file *file, const ElfW(Phdr) * part)
{
	return roundup(part->p_vaddr % PAGE + part->p_filesz, (unsigned)PAGE) ==
	       file->end - file->start;
}

struct op_verdict op_itt_verify(int fd, uintptr_t start, uintptr_t end)
{
	struct file file = { fd, .start = start, .end = end };
	struct op_verdict verdict = { 0 };
	const ElfW(Phdr) *first = NULL;
	uint32_t segment = 0;
	ElfW(Ehdr) header;

	/* The recorder tells what is wrong with a file that is not ELF of our kind. */
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_phentsize != sizeof(*file.programs))
		return verdict;
	ssize_t got = pread(fd, file.programs,
			    MIN(header.e_phnum, PROGRAM_LIMIT) * sizeof(*file.programs),
			    (off_t)header.e_phoff);
	file.count = (size_t)MAX(got, 0) / sizeof(*file.programs);

	bool starts_with_header = op_memory_is_readable((const void *)start, SELFMAG) &&
				  !memcmp((const void *)start, ELFMAG, SELFMAG);
	for (const ElfW(Phdr) *part = file.programs; part < file.programs + file.count; part++) {
		first = first ?: part->p_type == PT_LOAD ? part : NULL;
		segment += is_code(part);
		if (!is_code(part) || starts_with_header || !spans_range(&file, part))
			continue;
		verdict = (struct op_verdict){ differs(&file, start - part->p_vaddr / PAGE * PAGE),
					       segment };
		if (!verdict.is_other_code)
			return verdict;
	}
	/* The range of a whole image reaches its code. */
	uintptr_t bias = first ? start - first->p_vaddr / PAGE * PAGE : start;
	bool is_reached = false;
	for (const ElfW(Phdr) *part = file.programs; part < file.programs + file.count; part++)
		is_reached |= is_code(part) && bias + part->p_vaddr + part->p_filesz <= end;
	return (struct op_verdict){ !is_reached || differs(&file, bias) };
}
