#include "daemon/live/markers/search.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "daemon/live/markers/pt_pmu.h"
#include "daemon/pipeline/maps.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/journal/trace_format.h"

enum {
	OLD_SLOTS = 16,
	/* All the routines are this near to the mark table. */
	ROUTINES_REACH = 4096,
};

struct findings {
	OP_VEC(struct op_map_record) passed; /* the mappings of files so far, code or not */
	struct op_runtime_addr loader_hook;
	OP_VEC(struct op_marker_place) copies;
};

static bool names_interpreter(Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_INTERP)
			return true;
	return false;
}

/* glibc and musl both export it, for debuggers. */
static struct op_file_offset find_loader_hook(const struct op_image *image, const char *table)
{
	Elf *elf = op_image_elf(image);
	struct op_file_offset hook = { 0 };
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *section = op_image_section(image, table, &header);
	Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

		if (name && symbol.st_shndx != SHN_UNDEF && !strcmp(name, "_dl_debug_state") &&
		    op_segments_offset(&op_image_info(image)->segments,
				       (struct op_image_addr){ symbol.st_value }, &hook))
			break;
	}
	return hook;
}

static struct op_error *search_file(const char *link, struct op_searched_file *file)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_error *error = op_image_open_path(link, OP_IMAGE_COPY, &image);

	/* Runtimes map code from files that are not ELF. */
	if (error && error->code == OP_ECORRUPT) {
		op_error_free(error);
		return NULL;
	}
	OP_TRY(error);
	if (!names_interpreter(op_image_elf(image))) {
		file->loader_hook = find_loader_hook(image, ".dynsym");
		/* A static program has a loader of its own. */
		if (!file->loader_hook.value && !*op_image_soname(image))
			file->loader_hook = find_loader_hook(image, ".symtab");
	}
	return op_pt_tables_find(image, &file->tables);
}

/* Only the inode is compared: on overlayfs and btrfs, the maps show another device. */
OP_PRINTF(4, 5)
static bool leads_to(uint64_t inode, char **link, struct stat *status, const char *format, ...)
{
	va_list arguments;

	free(*link);
	va_start(arguments, format);
	*link = op_vformat(format, arguments);
	va_end(arguments);
	return *link && !stat(*link, status) && S_ISREG(status->st_mode) && status->st_ino == inode;
}

static struct op_error *look_up(struct op_marker_search *search, uint32_t tid,
				const struct op_record *mapping, struct op_searched_file *file)
{
	const struct op_map_record *map = &mapping->map;
	const char *path = mapping->text;
	OP_AUTO_FREE char *link = NULL;
	struct stat status;

	if (!leads_to(map->inode, &link, &status, "/proc/%u/root%s", tid, path) &&
	    !leads_to(map->inode, &link, &status, "%s", path) &&
	    !leads_to(map->inode, &link, &status, "/proc/%u/exe", tid) &&
	    !leads_to(map->inode, &link, &status, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid,
		      map->addresses.start, map->addresses.end)) {
		/* Shared memory looks like a deleted file, and is too common to tell of. */
		if (path[op_path_length_before_deleted(path)])
			return NULL;
		return op_error_new(OP_ENOTFOUND, "cannot open %s to search it", path);
	}

	struct op_file_version version = { status.st_dev, status.st_ino,
					   op_timespec_ns(status.st_ctim) };
	struct op_searched_file *known = op_searched_files_find(&search->files, version);
	struct op_error *error = NULL;
	if (!known) {
		OP_TRY_ALLOC(file->path = op_pool_printf(&search->paths, "%s", path));
		OP_TRY(op_searched_files_slot(&search->files, version, *file, &known));
		error = search_file(link, known);
	}
	*file = *known;
	return error;
}

static bool is_mapped(const struct op_map_record *map, struct op_file_offset offset,
		      struct op_runtime_addr *address)
{
	uint64_t distance = offset.value - map->file_offset;

	if (distance >= map->addresses.end - map->addresses.start)
		return false;
	address->value = map->addresses.start + distance;
	return true;
}

/* Our routines are silent in a process that did not inherit the recorder's environment. */
static bool reports_marks(uint32_t tid)
{
	static const char variable[] = OP_CAPTURE_VARIABLE "=";
	OP_AUTO_FREE char *environment = op_file_read_words("/proc/%u/environ", tid);

	if (!environment)
		return true;
	const char *entry = strstr(environment, variable);
	return entry && strtoul(entry + strlen(variable), NULL, 10) & OP_CAPTURE_MARKS;
}

static void locate_tables(const struct op_map_record *map, const struct op_pt_tables *tables,
			  struct op_marker_place *place)
{
	uint64_t table = tables->mark.start.value;
	uint64_t end = map->file_offset + (map->addresses.end - map->addresses.start);
	struct op_runtime_addr address;

	if (is_mapped(map, tables->mark.start, &address))
		place->marks = (struct op_pt_place){ address.value, tables->mark, OP_MARK_INDEX };
	if (is_mapped(map, tables->byte.start, &address))
		place->bytes = (struct op_pt_place){ address.value, tables->byte, OP_MARK_BYTE };
	place->routines = (struct op_range){ table - MIN(ROUTINES_REACH, table - map->file_offset),
					     MIN(table + ROUTINES_REACH, end) };
}

static struct op_error *add_mapping(struct op_marker_search *search, uint32_t tid,
				    const struct op_record *mapping, struct op_notifier *notifier,
				    struct findings *found)
{
	struct op_searched_file file = { 0 };
	const struct op_pt_table *table = &file.tables.mark;
	struct op_runtime_addr address;

	OP_TRY(look_up(search, tid, mapping, &file));
	if (file.loader_hook.value && !found->loader_hook.value &&
	    is_mapped(&mapping->map, file.loader_hook, &address))
		found->loader_hook = address;
	if (!table->slots || !is_mapped(&mapping->map, table->start, &address))
		return NULL;
	if (file.tables.is_ours && reports_marks(tid)) {
		op_notify(notifier, OP_MARKERS_BY_JOURNAL, file.path);
		return NULL;
	}
	if (!table->has_jump || !is_mapped(&mapping->map, table->jump, &address))
		return op_error_new(OP_EUNSUPPORTED, "the routines in %s are of an unknown form",
				    file.path);

	struct op_marker_place place = {
		{ address, table->jump_register, table->slots == OLD_SLOTS }, file.path
	};
	locate_tables(&mapping->map, &file.tables, &place);
	op_vec_each(lower, &found->passed)
		if (lower->inode == mapping->map.inode && lower->device == mapping->map.device)
			place.routines = op_pt_filter_past(place.routines, lower);
	return op_vec_push(&found->copies, place);
}

static void take_place(struct op_marker_places *places, const struct op_marker_place *place,
		       struct op_notifier *notifier)
{
	if (places->count < OP_MARK_JUMPS_MAX)
		places->at[places->count++] = *place;
	else
		op_notify_failure(notifier,
				  op_error_new(OP_EUNSUPPORTED,
					       "no debug register is left for %s: there are enough "
					       "for %d copies of the routines in a process",
					       place->path, OP_MARK_JUMPS_MAX));
}

struct op_error *op_marker_search(struct op_marker_search *search, uint32_t tid,
				  struct op_notifier *notifier, struct op_marker_places *places)
{
	const struct op_marker_places before = *places;
	OP_AUTO_FREE char *maps = NULL;
	struct findings found = { 0 };

	OP_TRY(op_file_read_text(&maps, "/proc/%u/maps", tid));
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		struct op_record mapping = { 0 };
		enum op_maps_line kind = op_maps_parse(line, &mapping);

		if (kind == OP_MAPS_INVALID || *mapping.text != '/')
			continue;
		if (kind == OP_MAPS_CODE)
			op_notify_failure(notifier,
					  add_mapping(search, tid, &mapping, notifier, &found));
		op_notify_failure(notifier, op_vec_push(&found.passed, mapping.map));
	}

	*places = (struct op_marker_places){ found.loader_hook };
	/* Those that have a register keep it, for a thread may be in one of their regions. */
	op_vec_each(copy, &found.copies)
		if (op_marker_places_have(&before, &copy->jump))
			take_place(places, copy, notifier);
	op_vec_each(copy, &found.copies)
		if (!op_marker_places_have(&before, &copy->jump))
			take_place(places, copy, notifier);
	op_vec_free(&found.copies);
	op_vec_free(&found.passed);
	return NULL;
}

bool op_marker_places_have(const struct op_marker_places *places, const struct op_mark_jump *jump)
{
	for (size_t i = 0; i < places->count; i++)
		if (op_mark_jump_equal(&places->at[i].jump, jump))
			return true;
	return false;
}

void op_marker_search_free(struct op_marker_search *search)
{
	op_searched_files_free(&search->files);
	op_pool_free(&search->paths);
}
