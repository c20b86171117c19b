#include "libjit/convert/object.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>

#include "libop/base/file.h"
#include "libop/base/map.h"
#include "libop/image/lines.h"
#include "libop/journal/format.h"
#include "libop/journal/listing.h"

struct object {
	struct op_feed *feed;
	const struct op_code_event *event;
	struct op_image *image;
	/* libdwfl lays the sections out anew, and applies the relocations of the debug information.
	 */
	Dwfl *session;
	Elf *laid_out;
	struct op_lines *lines;
	struct op_index_map placed; /* their indexes, by place_key() and by name_key() */
};

static void object_free(struct object *object)
{
	op_index_map_free(&object->placed);
	op_lines_close(object->lines);
	dwfl_end(object->session);
	op_image_close(object->image);
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
		(void)found;
	return -1;
}

static struct op_error *open_lines(struct object *object)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debug_file,
						  .section_address = dwfl_offline_section_address };
	OP_AUTO_CLOSE int fd = -1;
	GElf_Shdr unused;
	Dwarf_Addr bias;

	/* libdw would open whatever path such a link names. */
	if (!op_image_section(object->image, ".debug_line", &unused) ||
	    op_image_section(object->image, ".gnu_debugaltlink", &unused))
		return NULL;
	OP_TRY_ALLOC(object->session = dwfl_begin(&callbacks));
	fd = fcntl(op_image_info(object->image)->source.fd, F_DUPFD_CLOEXEC, 0);
	Dwfl_Module *module = dwfl_report_offline(object->session, "", "", fd);
	if (!module)
		return NULL;
	(void)OP_TAKE_FD(fd);
	dwfl_report_end(object->session, NULL, NULL);
	Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
	object->laid_out = dwarf ? dwarf_getelf(dwarf) : NULL;
	return dwarf ? op_lines_open_dwarf(dwarf, &object->lines) : NULL;
}

static uint32_t add_file(struct op_listing *listing, const struct op_source_frame *frame)
{
	bool is_relative =
		frame->file && *frame->file != '/' && frame->folder && *frame->folder == '/';
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s%s", is_relative ? frame->folder : "",
		 is_relative ? "/" : "", frame->file ?: "");
	return op_listing_string(listing, path, strlen(path));
}

/* `*offset` is OP_NONE for a string that has not been added. */
static struct op_error *string_offset(struct op_index_map *known, const char *string,
				      uint32_t **offset)
{
	return op_index_map_slot(known, (uintptr_t)string, OP_NONE, offset);
}

static struct op_error *list_lines(struct object *object, struct op_range addresses,
				   struct op_listing *listing)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map known = { 0 };
	OP_AUTO_VEC op_source_frame_vec frames = { 0 };
	OP_AUTO_VEC op_range_vec changes = { 0 };
	uint32_t *offset;

	OP_TRY(op_lines_changes(object->lines, addresses, &changes));
	op_vec_each(change, &changes) {
		OP_TRY(op_lines_find(object->lines, (struct op_image_addr){ change->start },
				     &frames));
		for (uint32_t depth = 0; depth < frames.count; depth++) {
			const struct op_source_frame *frame = &frames.at[depth];
			struct op_code_row row = { (uint32_t)(change->start - addresses.start),
						   depth, frame->line };

			OP_TRY(string_offset(&known, frame->file, &offset));
			row.file = *offset =
				*offset == OP_NONE ? add_file(listing, frame) : *offset;
			OP_TRY(string_offset(&known, frame->function, &offset));
			if (frame->function)
				row.function = *offset =
					*offset == OP_NONE
						? op_listing_string(listing, frame->function,
								    strlen(frame->function))
						: *offset;
			op_listing_row(listing, row);
		}
	}
	return NULL;
}

static struct op_placed_section placed_section(const struct object *object, uint32_t index)
{
	struct op_placed_section placed;

	memcpy(&placed, object->event->code + index * sizeof(placed), sizeof(placed));
	return placed;
}

/* An empty section has the offset of the next. */
static uint64_t place_key(uint64_t offset, uint64_t size)
{
	return op_hash_mix(op_hash_mix(0, offset), size);
}

static uint64_t name_key(const char *name, uint64_t size)
{
	return op_hash_mix(
		op_hash_bytes(name,
			      strnlen(name, sizeof((struct op_placed_section){ 0 }.name) - 1)),
		size);
}

static struct op_error *index_placed(struct object *object)
{
	uint32_t *slot;

	for (uint32_t i = 0; i < object->event->other; i++) {
		struct op_placed_section each = placed_section(object, i);

		OP_TRY(op_index_map_slot(&object->placed, place_key(each.file_offset, each.size), i,
					 &slot));
		OP_TRY(op_index_map_slot(&object->placed, name_key(each.name, each.size), i,
					 &slot));
		if (*slot != i)
			*slot = OP_NONE;
	}
	return NULL;
}

/* By its place in the file, or else by its name if no other has that. */
static bool placed_as(const struct object *object, const GElf_Shdr *section,
		      struct op_placed_section *placed)
{
	Elf *elf = op_image_elf(object->image);
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	const char *name = elf_strptr(elf, names, section->sh_name) ?: "";
	const uint32_t *index =
		op_index_map_find(&object->placed, place_key(section->sh_offset, section->sh_size))
			?: op_index_map_find(&object->placed, name_key(name, section->sh_size));
	if (!index || *index == OP_NONE)
		return false;
	*placed = placed_section(object, *index);
	return true;
}

static struct op_error *emit_function(struct object *object, const GElf_Sym *symbol,
				      const char *name)
{
	OP_AUTO_CLEAR(op_listing_free) struct op_listing listing = { 0 };
	struct op_placed_section placed;
	GElf_Shdr section, laid_out;

	if (!gelf_getshdr(elf_getscn(op_image_elf(object->image), symbol->st_shndx), &section) ||
	    !placed_as(object, &section, &placed))
		return NULL;
	uint64_t into = symbol->st_value -
			(op_image_info(object->image)->is_relocatable ? 0 : section.sh_addr);
	if (into > section.sh_size || symbol->st_size > section.sh_size - into ||
	    symbol->st_size > UINT32_MAX)
		return NULL;

	/* It has no code, as the object's is not yet relocated. */
	struct op_code_event method = {
		OP_CODE_LOAD,	     OP_CODE_OWN_NAME,	    (uint32_t)symbol->st_size,
		object->event->time, placed.address + into, object->event->id
	};
	op_listing_string(&listing, name, strlen(name));
	if (object->lines &&
	    gelf_getshdr(elf_getscn(object->laid_out, symbol->st_shndx), &laid_out))
		OP_TRY(list_lines(object,
				  (struct op_range){ laid_out.sh_addr + into,
						     laid_out.sh_addr + into + method.size },
				  &listing));
	method.text = name;
	method.text_size = (uint32_t)strlen(name) + 1;
	op_listing_attach(&listing, &method);
	return op_feed_emit(object->feed, method);
}

struct op_error *op_object_emit_methods(struct op_feed *feed, const struct op_code_event *event)
{
	OP_AUTO_CLEAR(object_free) struct object object = { feed, event };
	struct op_image_source source = { .path = "an object" };
	size_t table_size = (size_t)event->other * sizeof(struct op_placed_section);
	GElf_Shdr table;
	GElf_Sym symbol;

	if (!event->code || event->other > event->size / sizeof(struct op_placed_section) ||
	    !op_succeeded(op_file_from_bytes(event->code + table_size, event->size - table_size,
					     &source.fd)) ||
	    !op_succeeded(op_image_open(source, OP_IMAGE_COPY, &object.image))) {
		op_feed_refuse(feed, 1, "an ITT object is not valid ELF");
		return NULL;
	}
	OP_TRY(index_placed(&object));
	OP_TRY(open_lines(&object));
	Elf_Data *data = elf_getdata(op_image_section(object.image, ".symtab", &table)
					     ?: op_image_section(object.image, ".dynsym", &table),
				     NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name =
			elf_strptr(op_image_elf(object.image), table.sh_link, symbol.st_name);

		if (name && *name && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			OP_TRY(emit_function(&object, &symbol, name));
	}
	return NULL;
}
