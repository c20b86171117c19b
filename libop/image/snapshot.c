#include "libop/image/snapshot.h"

#include <dwarf.h>
#include <sys/param.h>

#include "libop/base/cursor.h"
#include "libop/image/identity.h"

/* The name of the table of section names, where we made the sections up. */
#define OWN_NAMES ".shstrtab.loaded"

enum {
	SIZE_LIMIT = 512 << 20,
	DYNAMIC_LIMIT = 64 << 10,
	GAP_LIMIT = 64 << 20, /* between the segments, in the file */
	ROOM_FOR_SECTIONS = 4 << 10,
};

struct snapshot {
	struct op_byte_source memory;
	struct op_elf_layout layout;
	struct op_buffer *file;
	uint64_t base; /* the address that the header was linked for */
	struct op_buffer sections, names;
	uint32_t section_count;
};

static void snapshot_free(struct snapshot *snapshot)
{
	op_elf_layout_free(&snapshot->layout);
	op_buffer_free(&snapshot->sections);
	op_buffer_free(&snapshot->names);
}

static bool is_code(const struct op_elf_part *part)
{
	return part->type == PT_LOAD && part->flags & PF_X;
}

static uint8_t *make_room(struct snapshot *snapshot, uint64_t size)
{
	if (size > SIZE_LIMIT)
		return NULL;
	uint8_t *room = op_buffer_room(snapshot->file, (size_t)size + ROOM_FOR_SECTIONS);

	return room ? memset(room, 0, (size_t)size) : NULL;
}

/* A header can claim any size, so look before making room. */
static bool is_there(const struct snapshot *snapshot, uint64_t start, uint64_t size)
{
	uint8_t last;

	return !size || op_bytes_read(snapshot->memory, start + size - 1, &last, 1);
}

static bool copy(struct snapshot *snapshot, uint64_t size)
{
	uint8_t *room = is_there(snapshot, 0, size) ? make_room(snapshot, size) : NULL;

	if (!room || !op_bytes_read(snapshot->memory, 0, room, (size_t)size))
		return false;
	snapshot->file->size = (size_t)size;
	return true;
}

static bool take_whole_file(struct snapshot *snapshot, uint64_t distance)
{
	struct op_elf_layout *layout = &snapshot->layout;
	bool holds_code = false;

	op_vec_each(part, &layout->programs)
		holds_code |= is_code(part) && distance - part->offset < part->size;
	if (!holds_code || !op_elf_layout_read_sections(layout, snapshot->memory) ||
	    !layout->section_names)
		return false;
	return copy(snapshot, op_elf_layout_size(layout));
}

static bool is_taken(const struct op_elf_part *part)
{
	return part->type == PT_LOAD && (part->flags & PF_X || !(part->flags & PF_W));
}

/* From `address` to the end of its segment, in the file. It is empty if that was not taken. */
static struct op_range rest_of_segment(const struct snapshot *snapshot, uint64_t address)
{
	op_vec_each(part, &snapshot->layout.programs) {
		if (is_taken(part) && address - part->address < part->size)
			return (struct op_range){ part->offset + address - part->address,
						  part->offset + part->size };
	}
	return (struct op_range){ 0 };
}

static struct op_cursor cursor_at(const struct snapshot *snapshot, uint64_t address)
{
	struct op_range rest = rest_of_segment(snapshot, address);

	return op_cursor_over(snapshot->file->bytes + rest.start, (size_t)(rest.end - rest.start),
			      "a segment");
}

/* It is cut to what its segment holds. Returns its index. */
static uint32_t add_section(struct snapshot *snapshot, const char *name, struct op_elf_part part,
			    uint32_t link, size_t entry_size)
{
	struct op_range rest = rest_of_segment(snapshot, part.address);
	struct op_buffer *out = &snapshot->sections;
	size_t word = snapshot->layout.word_size;

	if (part.flags & SHF_ALLOC) {
		part.offset = rest.start;
		part.size = MIN(part.size, rest.end - rest.start);
	}
	op_buffer_uint(out, snapshot->names.size, 4);
	op_buffer_bytes(&snapshot->names, name, strlen(name) + 1);
	op_buffer_uint(out, part.type, 4);
	op_buffer_uint(out, part.flags, word);
	op_buffer_uint(out, part.address, word);
	op_buffer_uint(out, part.offset, word);
	op_buffer_uint(out, part.size - (entry_size ? part.size % entry_size : 0), word);
	op_buffer_uint(out, link, 4);
	op_buffer_uint(out, part.type == SHT_DYNSYM, 4);
	op_buffer_uint(out, part.type == SHT_NOTE ? 4 : 0, word);
	op_buffer_uint(out, entry_size, word);
	return snapshot->section_count++;
}

static struct op_elf_part loaded(uint32_t type, uint64_t address, uint64_t size)
{
	return (struct op_elf_part){ type, SHF_ALLOC, 0, address, size };
}

/* Nothing states it, but the hash tables reach the last one. */
static uint64_t count_symbols(const struct snapshot *snapshot, uint64_t hash, uint64_t gnu_hash)
{
	struct op_cursor in = cursor_at(snapshot, hash ?: gnu_hash);
	uint64_t buckets = op_cursor_u32(&in), first = op_cursor_u32(&in), last = 0;

	if (hash)
		return first;
	uint64_t filter_words = op_cursor_u32(&in);
	op_cursor_bytes(&in, 4 + filter_words * snapshot->layout.word_size);
	for (; buckets && !in.failed; buckets--) {
		uint64_t start = op_cursor_u32(&in);

		last = MAX(last, start);
	}
	if (last < first)
		return first;
	op_cursor_bytes(&in, (last - first) * 4);
	while (!(op_cursor_u32(&in) & 1) && !in.failed)
		last++;
	return in.failed ? 0 : last + 1;
}

static void add_dynamic_symbols(struct snapshot *snapshot, const struct op_elf_part *dynamic)
{
	size_t word = snapshot->layout.word_size, size = (size_t)MIN(dynamic->size, DYNAMIC_LIMIT);
	size_t symbol_size = word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	OP_AUTO_FREE void *bytes = malloc(size + 1);
	struct op_cursor in = op_cursor_over(bytes, size, ".dynamic");
	uint64_t values[DT_STRSZ + 1] = { 0 }, gnu_hash = 0;

	in.failed = !bytes || !op_bytes_read(snapshot->memory, dynamic->address - snapshot->base,
					     bytes, size);
	for (uint64_t tag; (tag = op_cursor_uint(&in, word));) {
		uint64_t value = op_cursor_uint(&in, word);

		/* glibc's loader turns these into addresses in the process. */
		if (tag != DT_STRSZ && value >= snapshot->memory.start)
			value -= snapshot->memory.start - snapshot->base;
		if (tag == DT_GNU_HASH)
			gnu_hash = value;
		else if (tag < OP_COUNT_OF(values))
			values[tag] = value;
	}
	if (!values[DT_SYMTAB] || !values[DT_STRTAB] || (!values[DT_HASH] && !gnu_hash))
		return;
	uint32_t names = add_section(snapshot, ".dynstr",
				     loaded(SHT_STRTAB, values[DT_STRTAB], values[DT_STRSZ]), 0, 0);
	add_section(snapshot, ".dynsym",
		    loaded(SHT_DYNSYM, values[DT_SYMTAB],
			   count_symbols(snapshot, values[DT_HASH], gnu_hash) * symbol_size),
		    names, symbol_size);
}

static void add_unwind_entries(struct snapshot *snapshot, const struct op_elf_part *index)
{
	struct op_cursor in = cursor_at(snapshot, index->address);

	if ((op_cursor_u32(&in) >> 8 & 0xff) != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	uint64_t address = index->address + 4 + (uint64_t)op_sign_extend(op_cursor_u32(&in), 32);
	in = cursor_at(snapshot, address);
	for (uint32_t length; (length = op_cursor_u32(&in));)
		op_cursor_bytes(&in, length);
	add_section(snapshot, ".eh_frame_hdr", loaded(SHT_PROGBITS, index->address, index->size), 0,
		    0);
	add_section(snapshot, ".eh_frame", loaded(SHT_PROGBITS, address, in.position), 0, 0);
}

static void add_build_id(struct snapshot *snapshot, const struct op_elf_part *notes)
{
	struct op_range rest = rest_of_segment(snapshot, notes->address);
	struct op_build_id_note note;

	if (op_build_id_find_note(snapshot->file->bytes + rest.start,
				  (size_t)MIN(notes->size, rest.end - rest.start), &note))
		add_section(snapshot, ".note.gnu.build-id",
			    loaded(SHT_NOTE, notes->address + note.offsets.start,
				   note.offsets.end - note.offsets.start),
			    0, 0);
}

/* The readers of symbols and unwind entries go by sections, which are not loaded. */
static void add_sections(struct snapshot *snapshot)
{
	static const char own_name[] = OWN_NAMES;
	struct op_buffer *file = snapshot->file;
	size_t word = snapshot->layout.word_size;

	add_section(snapshot, "", (struct op_elf_part){ SHT_NULL }, 0, 0);
	op_vec_each(part, &snapshot->layout.programs) {
		if (is_code(part))
			add_section(
				snapshot, ".text",
				(struct op_elf_part){ SHT_PROGBITS,
						      SHF_ALLOC | SHF_EXECINSTR |
							      (part->flags & PF_W ? SHF_WRITE : 0),
						      0, part->address, part->size },
				0, 0);
		if (part->type == PT_NOTE)
			add_build_id(snapshot, part);
		if (part->type == PT_DYNAMIC)
			add_dynamic_symbols(snapshot, part);
		if (part->type == PT_GNU_EH_FRAME)
			add_unwind_entries(snapshot, part);
	}
	uint32_t names =
		add_section(snapshot, own_name,
			    (struct op_elf_part){ SHT_STRTAB, 0, file->size, 0,
						  snapshot->names.size + sizeof(own_name) },
			    0, 0);
	op_buffer_bytes(file, snapshot->names.bytes, snapshot->names.size);
	op_buffer_uint(file, 0, 8 - file->size % 8);
	uint64_t table = file->size;
	op_buffer_bytes(file, snapshot->sections.bytes, snapshot->sections.size);
	if ((file->failed |= snapshot->sections.failed || snapshot->names.failed))
		return;

	/* e_shoff follows two other words, and the last three fields are about sections. */
	uint16_t fields[] = { (uint16_t)(snapshot->sections.size / snapshot->section_count),
			      (uint16_t)snapshot->section_count, (uint16_t)names };
	memcpy(file->bytes + offsetof(Elf32_Ehdr, e_entry) + 2 * word, &table, word);
	memcpy(file->bytes + snapshot->layout.header.end - sizeof(fields), fields, sizeof(fields));
}

static bool take_segments(struct snapshot *snapshot, uint64_t distance, uint64_t *offset)
{
	struct op_elf_layout *layout = &snapshot->layout;
	bool has_base = false, holds_code = false;
	uint64_t size = layout->program_table.end, filled = 0;

	op_vec_each(part, &layout->programs) {
		if (part->type == PT_LOAD && !OP_EXCHANGE(has_base, true))
			snapshot->base = part->address - part->offset;
		if (is_taken(part))
			size = part->offset > SIZE_LIMIT || part->size > SIZE_LIMIT
				       ? UINT64_MAX
				       : MAX(size, part->offset + part->size);
		if (is_taken(part) && part->size <= SIZE_LIMIT &&
		    is_there(snapshot, part->address - snapshot->base, part->size))
			filled += part->size;
		if (is_code(part) && snapshot->base + distance - part->address < part->size) {
			*offset = snapshot->base + distance - part->address + part->offset;
			holds_code = true;
		}
	}
	uint8_t *room = holds_code && size <= filled + GAP_LIMIT ? make_room(snapshot, size) : NULL;
	if (!room || !op_bytes_read(snapshot->memory, 0, room,
				    (size_t)MAX(layout->program_table.end, layout->header.end)))
		return false;
	op_vec_each(part, &layout->programs) {
		if (is_taken(part) &&
		    !op_bytes_read(snapshot->memory, part->address - snapshot->base,
				   room + part->offset, (size_t)part->size))
			return false;
	}
	snapshot->file->size = (size_t)size;
	return true;
}

struct op_error *op_snapshot_take(struct op_byte_source memory, uint64_t distance,
				  struct op_buffer *file, uint64_t *offset)
{
	OP_AUTO_CLEAR(snapshot_free) struct snapshot snapshot = { memory, .file = file };
	uint8_t header[sizeof(Elf64_Ehdr)];

	if (!op_bytes_read(memory, 0, header, sizeof(header)) ||
	    !op_elf_layout_begin(&snapshot.layout, header, sizeof(header)) ||
	    snapshot.layout.big_endian ||
	    snapshot.layout.program_table.start < snapshot.layout.header.end ||
	    !op_elf_layout_read_programs(&snapshot.layout, memory))
		return NULL;
	*offset = distance;
	if (!take_whole_file(&snapshot, distance) && take_segments(&snapshot, distance, offset))
		add_sections(&snapshot);
	return op_buffer_check(file);
}

struct op_error *op_snapshot_take_file(struct op_byte_source memory, uint64_t size,
				       struct op_buffer *file)
{
	if (!op_elf_measure(memory, size, &size))
		copy(&(struct snapshot){ memory, .file = file }, size);
	return op_buffer_check(file);
}

bool op_snapshot_is_partial(const struct op_image *image)
{
	GElf_Shdr unused;

	return op_image_section(image, OWN_NAMES, &unused);
}
