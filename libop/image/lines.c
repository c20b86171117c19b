#include "libop/image/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libop/base/file.h"
#include "libop/image/debug_file.h"

/*
 * libdw's own searches will not do: dwarf_addrdie() needs .debug_aranges, which clang leaves out,
 * and dwarf_getscopes() walks a whole unit for each address. So units and functions are indexed.
 */

enum {
	NESTING_MAX = 256
};

struct span {
	struct op_range addresses;
	Dwarf_Die die;
	size_t unit;
};
typedef OP_VEC(struct span) span_vec;

struct unit {
	bool indexed;
	Dwarf_Die tree; /* the unit itself, or its part in a .dwo file */
	span_vec functions;
};

/* A line that belongs to no unit. */
struct bare_line {
	struct op_range addresses;
	struct op_source_frame source;
};

struct op_lines {
	struct op_image *image; /* NULL if `dwarf` is borrowed */
	Dwarf *dwarf;
	span_vec unit_spans;
	OP_VEC(struct unit) units;
	OP_VEC(struct bare_line) bare_lines;
};

static struct op_error *add_spans(span_vec *spans, Dwarf_Die *die, size_t unit)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker dropped is left at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			OP_TRY(op_vec_push(spans, (struct span){ { start, end }, *die, unit }));
	return NULL;
}

/* OProfile's .jo files have sound tables of lines, but libdw cannot read their units. */
static struct op_error *index_bare_lines(struct op_lines *lines)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Lines *rows;
	size_t count;

	for (Dwarf_Off at = 0;
	     !dwarf_next_lines(lines->dwarf, at, &at, &cu, NULL, NULL, &rows, &count);) {
		for (size_t i = 0; i + 1 < count; i++) {
			Dwarf_Line *row = dwarf_onesrcline(rows, i);
			struct bare_line line = { .source.file = dwarf_linesrc(row, NULL, NULL) };
			struct op_range *range = &line.addresses;
			bool ends;
			int number;

			if (dwarf_lineendsequence(row, &ends) || ends ||
			    dwarf_lineno(row, &number) || dwarf_lineaddr(row, &range->start) ||
			    dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &range->end) ||
			    !range->start || range->start >= range->end)
				continue;
			line.source.line = (uint32_t)number;
			OP_TRY(op_vec_push(&lines->bare_lines, line));
		}
	}
	return op_ranges_sort(&lines->bare_lines);
}

static struct op_error *index_units(struct op_lines *lines)
{
	Dwarf_Die die;

	for (Dwarf_CU *cu = NULL;
	     !dwarf_get_units(lines->dwarf, cu, &cu, NULL, NULL, &die, NULL);) {
		OP_TRY(add_spans(&lines->unit_spans, &die, lines->units.count));
		OP_TRY(op_vec_extend(&lines->units, lines->units.count + 1));
	}
	return lines->unit_spans.count ? op_ranges_sort(&lines->unit_spans)
				       : index_bare_lines(lines);
}

static bool has_debug_info(const struct op_image *image)
{
	GElf_Shdr header;

	return image && (op_image_section(image, ".debug_info", &header) ||
			 op_image_section(image, ".zdebug_info", &header));
}

static struct op_error *find_holder(struct op_image_file file, const struct op_identity *identity,
				    struct op_image **holder)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_image_source source = { -1, file.embedded_offset, 0, file.path };

	*holder = op_debug_file_by_id(&identity->build_id, OP_IMAGE_MAP);
	if (has_debug_info(*holder))
		return NULL;
	op_image_close(OP_TAKE(*holder));

	OP_TRY(op_file_open_regular(source.path, &source.fd));
	OP_TRY(op_image_open(source, OP_IMAGE_MAP, &image));
	if (!file.is_copy && !op_identity_equal(identity, &op_image_info(image)->identity))
		return op_error_new(OP_EREFUSED, "%s has changed since it was recorded",
				    source.path);
	*holder = has_debug_info(image) ? OP_TAKE(image) : op_debug_file_find(image, OP_IMAGE_MAP);
	if (has_debug_info(*holder))
		return NULL;
	return op_error_new(OP_ENOTFOUND,
			    "it has no debug information, in itself, beside it or in " OP_DEBUG_ROOT
			    "; build it with -g, or install its debug package");
}

struct op_error *op_lines_open(struct op_image_file file, const struct op_identity *identity,
			       struct op_lines **out)
{
	OP_AUTO(op_lines_close) struct op_lines *lines = calloc(1, sizeof(*lines));

	OP_TRY_ALLOC(lines);
	OP_TRY(find_holder(file, identity, &lines->image));
	lines->dwarf = dwarf_begin_elf(op_image_elf(lines->image), DWARF_C_READ, NULL);
	if (!lines->dwarf)
		return op_error_new(OP_EUNSUPPORTED, "libdw cannot read %s: %s",
				    op_image_info(lines->image)->source.path, dwarf_errmsg(-1));
	OP_TRY(index_units(lines));
	*out = OP_TAKE(lines);
	return NULL;
}

struct op_error *op_lines_open_dwarf(Dwarf *dwarf, struct op_lines **out)
{
	OP_AUTO(op_lines_close) struct op_lines *lines = calloc(1, sizeof(*lines));

	OP_TRY_ALLOC(lines);
	lines->dwarf = dwarf;
	OP_TRY(index_units(lines));
	*out = OP_TAKE(lines);
	return NULL;
}

void op_lines_close(struct op_lines *lines)
{
	if (!lines)
		return;
	op_vec_each(unit, &lines->units)
		op_vec_free(&unit->functions);
	op_vec_free(&lines->units);
	op_vec_free(&lines->unit_spans);
	op_vec_free(&lines->bare_lines);
	if (lines->image)
		dwarf_end(lines->dwarf);
	op_image_close(lines->image);
	free(lines);
}

/* A definition may sit in a namespace, a class or another function. */
static struct op_error *index_functions(span_vec *functions, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth > NESTING_MAX || dwarf_child(parent, &die))
		return NULL;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine || dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		if (tag == DW_TAG_subprogram)
			OP_TRY(add_spans(functions, &die, 0));
		OP_TRY(index_functions(functions, &die, depth + 1));
	} while (!dwarf_siblingof(&die, &die));
	return NULL;
}

static struct op_error *index_unit(struct unit *unit, const Dwarf_Die *die)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	if (OP_EXCHANGE(unit->indexed, true))
		return NULL;
	dwarf_cu_info(die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	unit->tree = type == DW_UT_skeleton && split.addr ? split : *die;
	OP_TRY(index_functions(&unit->functions, &unit->tree, 0));
	return op_ranges_sort(&unit->functions);
}

/* Move `scope` to its child that holds `address`, if it has one. */
static bool descend(Dwarf_Die *scope, struct op_image_addr address)
{
	Dwarf_Die die;

	if (dwarf_child(scope, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&die, address.value) > 0) {
			*scope = die;
			return true;
		}
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *function_name(Dwarf_Die *die)
{
	static const unsigned forms[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };

	for (size_t i = 0; i < OP_COUNT_OF(forms); i++) {
		const char *name = string_of(die, forms[i]);

		if (name)
			return name;
	}
	return "[inlined]";
}

static void set_call_site(struct op_source_frame *caller, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		caller->file = dwarf_filesrc(files, number, NULL, NULL);
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number))
		caller->line = (uint32_t)number;
}

struct op_error *op_lines_find(struct op_lines *lines, struct op_image_addr address,
			       op_source_frame_vec *frames)
{
	struct span *span = op_ranges_find(&lines->unit_spans, address.value);
	struct op_source_frame frame = { 0 };

	frames->count = 0;
	if (!span) {
		const struct bare_line *bare = op_ranges_find(&lines->bare_lines, address.value);

		return op_vec_push(frames, bare ? bare->source : frame);
	}
	struct unit *unit = &lines->units.at[span->unit];
	OP_TRY(index_unit(unit, &span->die));
	frame.folder = string_of(&span->die, DW_AT_comp_dir);

	const struct span *function = op_ranges_find(&unit->functions, address.value);
	for (Dwarf_Die scope = function ? function->die : span->die;
	     function && descend(&scope, address);) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		set_call_site(&frame, &span->die, &scope);
		OP_TRY(op_vec_push(frames, frame));
		frame = (struct op_source_frame){ function_name(&scope), NULL, frame.folder, 0 };
	}

	Dwarf_Line *line = dwarf_getsrc_die(&span->die, address.value);
	int number;
	if (line && !dwarf_lineno(line, &number)) {
		frame.file = dwarf_linesrc(line, NULL, NULL);
		frame.line = (uint32_t)number;
	}
	return op_vec_push(frames, frame);
}

struct op_error *op_lines_changes(struct op_lines *lines, struct op_range addresses,
				  op_range_vec *changes)
{
	struct span *span = op_ranges_find(&lines->unit_spans, addresses.start);
	size_t low = 0, count = 0;
	Dwarf_Lines *table;
	Dwarf_Addr address;

	if (!span || dwarf_getsrclines(&span->die, &table, &count))
		return NULL;
	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (!dwarf_lineaddr(dwarf_onesrcline(table, middle), &address) &&
		    address < addresses.start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && !dwarf_lineaddr(dwarf_onesrcline(table, low), &address) &&
	       address < addresses.end;
	     low++)
		if (!changes->count || op_vec_last(changes)->start != address)
			OP_TRY(op_vec_push(changes, (struct op_range){ address }));
	return NULL;
}
