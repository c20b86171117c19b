#include "config.h" /* bfd.h insists on it */

#include "libjit/convert/synthetic.h"

#include <bfd.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/param.h>
#include <xxhash.h>

#include "libjit/convert/dwarf_writer.h"
#include "libjit/convert/eh_frame.h"

enum {
	TEXT_START = 0x1000,
	EH_FRAME_START = 0x40000000,
	METHOD_ALIGNMENT = 16,
	/* An image that grows is written again each second, so this bounds that work. */
	FULL_SIZE = 4 << 20,
};

const struct op_segment op_synthetic_segment = { { TEXT_START, EH_FRAME_START }, TEXT_START };

static const struct target {
	uint16_t machine;
	uint8_t word_size;
	const char *format, *architecture;
} targets[] = {
	{ EM_X86_64, 8, "elf64-x86-64", "i386:x86-64" },
	{ EM_386, 4, "elf32-i386", "i386" },
	{ EM_AARCH64, 8, "elf64-littleaarch64", "aarch64" },
};

struct symbol {
	struct op_range addresses;
	size_t name; /* in `names` */
};

struct op_synthetic {
	const struct target *target;
	XXH128_canonical_t build_id;
	struct op_buffer text, eh_frame, names;
	OP_VEC(struct symbol) symbols;
	struct op_dwarf_writer dwarf;
};

struct op_error *op_synthetic_open(uint16_t machine, const void *seed, size_t seed_size,
				   struct op_synthetic **out)
{
	for (size_t i = 0; i < OP_COUNT_OF(targets); i++) {
		if (targets[i].machine != machine)
			continue;
		OP_TRY_ALLOC(*out = calloc(1, sizeof(**out)));
		(*out)->target = &targets[i];
		(*out)->dwarf.word_size = targets[i].word_size;
		XXH128_canonicalFromHash(&(*out)->build_id, XXH3_128bits(seed, seed_size));
		return NULL;
	}
	return op_error_new(OP_EUNSUPPORTED, "cannot make images for ELF machine %u", machine);
}

void op_synthetic_close(struct op_synthetic *image)
{
	if (!image)
		return;
	op_buffer_free(&image->text);
	op_buffer_free(&image->eh_frame);
	op_buffer_free(&image->names);
	op_vec_free(&image->symbols);
	op_dwarf_writer_free(&image->dwarf);
	free(image);
}

struct op_build_id op_synthetic_build_id(const struct op_synthetic *image)
{
	return op_build_id_from_bytes(&image->build_id, sizeof(image->build_id));
}

struct op_error *op_synthetic_add(struct op_synthetic *image, const struct op_code_event *method,
				  struct op_file_offset *start)
{
	enum {
		X86_BREAKPOINT = 0xcc
	};
	struct op_image_addr address = { start->value = TEXT_START + image->text.size };
	size_t size = roundup((size_t)method->size, (size_t)METHOD_ALIGNMENT);
	uint8_t *code = op_buffer_room(&image->text, size);

	OP_TRY_ALLOC(code);
	memset(code, method->code && image->target->machine != EM_AARCH64 ? X86_BREAKPOINT : 0,
	       size);
	if (method->code)
		memcpy(code, method->code, method->size);
	image->text.size += size;

	struct symbol symbol = { { address.value, address.value + method->size },
				 image->names.size };
	OP_TRY(op_vec_push(&image->symbols, symbol));
	op_buffer_bytes(&image->names, method->text, strlen(method->text) + 1);
	OP_TRY(op_buffer_check(&image->names));
	op_eh_frame_append(method, address, (struct op_image_addr){ EH_FRAME_START },
			   &image->eh_frame);
	OP_TRY(op_buffer_check(&image->eh_frame));
	return op_dwarf_add_method(&image->dwarf, method, address);
}

bool op_synthetic_is_full(const struct op_synthetic *image)
{
	const struct op_dwarf_writer *dwarf = &image->dwarf;

	return image->text.size + image->eh_frame.size + image->names.size + dwarf->info.size +
		       dwarf->line.size + dwarf->str.size +
		       image->symbols.count * sizeof(Elf64_Sym) >=
	       FULL_SIZE;
}

struct section {
	const char *name;
	const struct op_buffer *contents;
	flagword flags;
	uint64_t address;
	unsigned alignment_power;
	size_t terminator; /* how many zero bytes follow the contents */
	asection *made;
};

static bool make_section(bfd *elf, struct section *section)
{
	if (!section->contents->size)
		return true;
	section->made = bfd_make_section_with_flags(
		elf, section->name, section->flags | SEC_HAS_CONTENTS | SEC_READONLY);
	return section->made && bfd_set_section_vma(section->made, section->address) &&
	       bfd_set_section_alignment(section->made, section->alignment_power) &&
	       bfd_set_section_size(section->made, section->contents->size + section->terminator);
}

static bool fill_section(bfd *elf, const struct section *section)
{
	const struct op_buffer *contents = section->contents;

	return !section->made ||
	       (bfd_set_section_contents(elf, section->made, contents->bytes, 0, contents->size) &&
		bfd_set_section_contents(elf, section->made, &(uint64_t){ 0 },
					 (file_ptr)contents->size, section->terminator));
}

static bool set_symbols(bfd *elf, const struct op_synthetic *image, asection *text)
{
	asymbol **table = bfd_alloc(elf, (image->symbols.count + 1) * sizeof(*table));

	for (size_t i = 0; table && i < image->symbols.count; i++) {
		if (!(table[i] = bfd_make_empty_symbol(elf)))
			return false;
		table[i]->name = (const char *)image->names.bytes + image->symbols.at[i].name;
		table[i]->value = image->symbols.at[i].addresses.start - TEXT_START;
		table[i]->section = text;
		table[i]->flags = BSF_GLOBAL | BSF_FUNCTION;
	}
	return table && bfd_set_symtab(elf, table, (unsigned)image->symbols.count);
}

static bool fill(bfd *elf, const struct op_synthetic *image, const struct op_buffer *note)
{
	struct section sections[] = {
		{ ".text", &image->text, SEC_ALLOC | SEC_LOAD | SEC_CODE, TEXT_START, 4 },
		{ ".eh_frame", &image->eh_frame, SEC_ALLOC | SEC_LOAD, EH_FRAME_START, 2, 4 },
		{ ".note.gnu.build-id", note, .alignment_power = 2 },
		{ ".debug_abbrev", &image->dwarf.abbrev, SEC_DEBUGGING },
		{ ".debug_aranges", &image->dwarf.aranges, SEC_DEBUGGING },
		{ ".debug_info", &image->dwarf.info, SEC_DEBUGGING },
		{ ".debug_line", &image->dwarf.line, SEC_DEBUGGING },
		{ ".debug_str", &image->dwarf.str, SEC_DEBUGGING },
	};
	const bfd_arch_info_type *architecture = bfd_scan_arch(image->target->architecture);
	bool done = architecture && bfd_set_format(elf, bfd_object) &&
		    bfd_set_arch_mach(elf, architecture->arch, architecture->mach) &&
		    bfd_set_file_flags(elf, EXEC_P | D_PAGED | HAS_SYMS);

	for (size_t i = 0; done && i < OP_COUNT_OF(sections); i++)
		done = make_section(elf, &sections[i]);
	done = done && set_symbols(elf, image, sections[0].made);
	for (size_t i = 0; done && i < OP_COUNT_OF(sections); i++)
		done = fill_section(elf, &sections[i]);
	return done && sections[0].made->filepos == TEXT_START;
}

/* libbfd's public interface has no symbol sizes. */
static bool set_symbol_sizes(const struct op_synthetic *image, int fd)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_RDWR, NULL);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
			const struct symbol *ours =
				op_ranges_find(&image->symbols, symbol.st_value);

			if (!ours || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
				continue;
			symbol.st_size = ours->addresses.end - ours->addresses.start;
			gelf_update_sym(data, i, &symbol);
		}
	}
	elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
	bool done = elf_update(elf, ELF_C_WRITE) > 0;
	elf_end(elf);
	return done;
}

struct op_error *op_synthetic_write(const struct op_synthetic *image, int fd)
{
	OP_AUTO_BUFFER struct op_buffer note = { 0 };

	op_buffer_uint(&note, sizeof(ELF_NOTE_GNU), 4);
	op_buffer_uint(&note, sizeof(image->build_id), 4);
	op_buffer_uint(&note, NT_GNU_BUILD_ID, 4);
	op_buffer_bytes(&note, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU));
	op_buffer_bytes(&note, &image->build_id, sizeof(image->build_id));
	OP_TRY(op_buffer_check(&note));

	bfd_init();
	errno = EINVAL;
	bfd *elf = bfd_fdopenw("", image->target->format, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	bool filled = elf && fill(elf, image, &note);
	if (elf && !filled)
		bfd_close_all_done(elf);
	if (!filled || !bfd_close(elf) || !set_symbol_sizes(image, fd))
		return op_error_errno("cannot make an image of generated code");
	return NULL;
}
