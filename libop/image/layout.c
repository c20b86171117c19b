#include "libop/image/layout.h"

#include <sys/param.h>

#include "libop/base/cursor.h"
#include "libop/base/file.h"

enum {
	SECTION_LIMIT = 1 << 20
};

static bool read_file(void *fd, uint64_t position, void *to, size_t size)
{
	return position <= INT64_MAX && op_file_read_at(*(const int *)fd, position, to, size);
}

struct op_byte_source op_bytes_in_file(const int *fd, uint64_t start)
{
	return (struct op_byte_source){ (void *)fd, start, read_file };
}

static size_t program_size(const struct op_elf_layout *layout)
{
	return layout->word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
}

static size_t section_size(const struct op_elf_layout *layout)
{
	return layout->word_size == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
}

static uint64_t end_of(uint64_t start, uint64_t size)
{
	return start + MIN(size, UINT64_MAX - start);
}

bool op_elf_layout_begin(struct op_elf_layout *layout, const void *bytes, size_t size)
{
	struct op_cursor in = op_cursor_over(bytes, size, "an ELF header");
	const uint8_t *ident = op_cursor_bytes(&in, EI_NIDENT);

	if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0 || ident[EI_VERSION] != EV_CURRENT ||
	    (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64) ||
	    (ident[EI_DATA] != ELFDATA2LSB && ident[EI_DATA] != ELFDATA2MSB))
		return false;
	size_t word = layout->word_size = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	in.big_endian = layout->big_endian = ident[EI_DATA] == ELFDATA2MSB;
	layout->type = op_cursor_u16(&in);
	layout->machine = op_cursor_u16(&in);
	op_cursor_bytes(&in, 4 + word); /* NVIDIA keeps a number of its own in the version */
	uint64_t programs = op_cursor_uint(&in, word), sections = op_cursor_uint(&in, word);
	op_cursor_u32(&in);
	uint16_t header_size = op_cursor_u16(&in);
	uint64_t program_entry = op_cursor_u16(&in), program_count = op_cursor_u16(&in);
	uint64_t section_entry = op_cursor_u16(&in), section_count = op_cursor_u16(&in);
	layout->section_names = op_cursor_u16(&in);

	layout->header = (struct op_range){ 0, in.position };
	layout->program_table = layout->section_table = (struct op_range){ 0 };
	if (program_count)
		layout->program_table =
			(struct op_range){ programs,
					   end_of(programs, program_count * program_entry) };
	/* With very many sections, the count is in the first one. */
	if (sections)
		layout->section_table = (struct op_range){
			sections, end_of(sections, MAX(section_count, 1) * section_entry)
		};
	return !in.failed && layout->type && header_size == in.position &&
	       (program_count || sections) &&
	       (!program_count || program_entry == program_size(layout)) &&
	       (!sections || section_entry == section_size(layout));
}

void op_elf_layout_free(struct op_elf_layout *layout)
{
	op_vec_free(&layout->programs);
	op_vec_free(&layout->sections);
}

static struct op_elf_part read_program(struct op_cursor *in, size_t word)
{
	struct op_elf_part part = { op_cursor_u32(in) };

	part.flags = word == 8 ? op_cursor_u32(in) : 0;
	part.offset = op_cursor_uint(in, word);
	part.address = op_cursor_uint(in, word);
	op_cursor_uint(in, word);
	part.size = op_cursor_uint(in, word);
	op_cursor_uint(in, word);
	part.flags |= word == 4 ? op_cursor_u32(in) : 0;
	op_cursor_uint(in, word);
	return part;
}

static struct op_elf_part read_section(struct op_cursor *in, size_t word)
{
	struct op_elf_part part;

	op_cursor_u32(in);
	part.type = op_cursor_u32(in);
	part.flags = op_cursor_uint(in, word);
	part.address = op_cursor_uint(in, word);
	part.offset = op_cursor_uint(in, word);
	part.size = op_cursor_uint(in, word);
	op_cursor_bytes(in, 8 + 2 * word);
	if (part.type == SHT_NOBITS)
		part.size = 0;
	return part;
}

static bool read_table(const struct op_elf_layout *layout, struct op_byte_source source,
		       struct op_range table,
		       struct op_elf_part (*read)(struct op_cursor *, size_t),
		       op_elf_part_vec *parts)
{
	size_t size = (size_t)(table.end - table.start);
	OP_AUTO_FREE void *bytes = malloc(size + 1);
	struct op_cursor in = op_cursor_over(bytes, size, "an ELF table");
	bool is_read = bytes && op_bytes_read(source, table.start, bytes, size);

	in.big_endian = layout->big_endian;
	for (parts->count = 0; is_read && op_cursor_left(&in);)
		is_read = op_succeeded(op_vec_push(parts, read(&in, layout->word_size)));
	if (!is_read)
		parts->count = 0;
	return is_read;
}

bool op_elf_layout_read_programs(struct op_elf_layout *layout, struct op_byte_source source)
{
	return read_table(layout, source, layout->program_table, read_program, &layout->programs);
}

bool op_elf_layout_read_sections(struct op_elf_layout *layout, struct op_byte_source source)
{
	struct op_range *table = &layout->section_table;
	op_elf_part_vec *sections = &layout->sections;

	if (!read_table(layout, source, *table, read_section, sections))
		return false;
	if (sections->count == 1 && sections->at[0].size > 1 &&
	    sections->at[0].size <= SECTION_LIMIT) {
		table->end = end_of(table->start, sections->at[0].size * section_size(layout));
		if (!read_table(layout, source, *table, read_section, sections))
			return false;
	}
	if (!sections->count)
		return true;
	sections->at[0].size = 0;
	return sections->at[0].type == SHT_NULL &&
	       (!layout->section_names || layout->section_names == SHN_XINDEX ||
		(layout->section_names < sections->count &&
		 sections->at[layout->section_names].type == SHT_STRTAB));
}

uint64_t op_elf_layout_size(const struct op_elf_layout *layout)
{
	uint64_t size =
		MAX(layout->header.end, MAX(layout->program_table.end, layout->section_table.end));

	op_vec_each(part, &layout->programs)
		size = MAX(size, part->size ? end_of(part->offset, part->size) : 0);
	op_vec_each(part, &layout->sections)
		size = MAX(size, part->size ? end_of(part->offset, part->size) : 0);
	return size;
}

const char *op_elf_measure(struct op_byte_source source, uint64_t available, uint64_t *size)
{
	OP_AUTO_CLEAR(op_elf_layout_free) struct op_elf_layout layout = { 0 };
	uint8_t header[sizeof(Elf64_Ehdr)];
	size_t header_size = (size_t)MIN(sizeof(header), available);

	*size = 0;
	if (!op_bytes_read(source, 0, header, header_size) ||
	    !op_elf_layout_begin(&layout, header, header_size))
		return "has no valid ELF header";
	bool has_tables = op_elf_layout_size(&layout) <= available &&
			  op_elf_layout_read_programs(&layout, source) &&
			  op_elf_layout_read_sections(&layout, source);
	*size = op_elf_layout_size(&layout);
	if (*size == UINT64_MAX)
		return "has a part whose range wraps around";
	if (*size > available)
		return "is cut short";
	return has_tables ? NULL : "has a damaged table of sections";
}
