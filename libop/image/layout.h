/* Where the parts of an ELF image lie. libelf cannot tell, as it must first be given the image's
 * size. */
#ifndef OP_IMAGE_LAYOUT_H
#define OP_IMAGE_LAYOUT_H

#include <elf.h>
#include <stdbool.h>

#include "libop/base/vec.h"

/* The bytes from an image's start on, in a file or in a process. */
struct op_byte_source {
	void *context;
	uint64_t start;
	bool (*read)(void *context, uint64_t position, void *to, size_t size);
};

/* `*fd` must outlive it. */
struct op_byte_source op_bytes_in_file(const int *fd, uint64_t start);

static inline bool op_bytes_read(struct op_byte_source source, uint64_t offset, void *to,
				 size_t size)
{
	return offset <= UINT64_MAX - source.start &&
	       source.read(source.context, source.start + offset, to, size);
}

/* A program header, or a section's. */
struct op_elf_part {
	uint32_t type;
	uint64_t flags, offset, address;
	uint64_t size; /* in the file */
};
typedef OP_VEC(struct op_elf_part) op_elf_part_vec;

struct op_elf_layout {
	uint8_t word_size;
	bool big_endian;
	uint16_t type, machine, section_names;
	struct op_range header, program_table, section_table;
	op_elf_part_vec programs, sections;
};

/* From the first `size` bytes, of which 64 will do. False if they are no sound ELF header. */
bool op_elf_layout_begin(struct op_elf_layout *layout, const void *bytes, size_t size);
void op_elf_layout_free(struct op_elf_layout *layout);

/* Each is false if the table cannot be read, or makes no sense. */
bool op_elf_layout_read_programs(struct op_elf_layout *layout, struct op_byte_source source);
bool op_elf_layout_read_sections(struct op_elf_layout *layout, struct op_byte_source source);

/* Where the last of the parts that are known ends. */
uint64_t op_elf_layout_size(const struct op_elf_layout *layout);

/*
 * The size of the image that `source` starts with, of whose bytes `available` are there. Returns
 * NULL, or else what is wrong with it, in words that follow "it".
 */
const char *op_elf_measure(struct op_byte_source source, uint64_t available, uint64_t *size);

#endif
