#include "libop/image/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libop/image/dwarf_parts.h"
#include "libop/image/packed_sections.h"

/*
 * libdw's own searches will not do: dwarf_addrdie() needs .debug_aranges, which clang leaves out,
 * and dwarf_getscopes() walks a whole unit for each address. So units, functions and the scopes
 * inside them are indexed, each when it is first needed.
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

/* Most definitions are in namespaces, and a walk through those alone is several times faster. */
enum reach {
	REACH_NONE,
	REACH_NAMESPACES,
	REACH_ALL
};

struct unit {
	enum reach indexed;
	span_vec functions;
};

/* A line that belongs to no unit. */
struct bare_line {
	struct op_range addresses;
	struct op_source_frame source;
};

OP_MAP(scope_map, uintptr_t, span_vec);

struct op_lines {
	struct op_debug_files files; /* none if `dwarf` is borrowed */
	Dwarf *dwarf, *shared;
	span_vec unit_spans;
	OP_VEC(struct unit) units;
	struct scope_map inner_scopes; /* by where a scope is in memory */
	struct op_pool sections;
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

static struct op_error *begin_dwarf(struct op_lines *lines, struct op_image *image, Dwarf **dwarf)
{
	OP_TRY(op_image_unpack_line_sections(image, &lines->sections));
	*dwarf = dwarf_begin_elf(op_image_elf(image), DWARF_C_READ, NULL);
	return *dwarf ? NULL
		      : op_error_new(OP_EUNSUPPORTED, "libdw cannot read %s: %s",
				     op_image_info(image)->source.path, dwarf_errmsg(-1));
}

struct op_error *op_lines_open(struct op_debug_files *files, struct op_lines **out)
{
	OP_AUTO(op_lines_close) struct op_lines *lines = calloc(1, sizeof(*lines));

	OP_TRY_ALLOC(lines);
	lines->files = OP_EXCHANGE(*files, (struct op_debug_files){ 0 });
	OP_TRY(begin_dwarf(lines, lines->files.main, &lines->dwarf));
	/* libdw refuses a file of strings alone, and then looks for it in vain by itself. */
	if (lines->files.shared &&
	    op_succeeded(begin_dwarf(lines, lines->files.shared, &lines->shared)))
		dwarf_setalt(lines->dwarf, lines->shared);
	const char *path = op_image_info(lines->files.main)->source.path;
	if (!lines->shared && !op_dwarf_may_seek_shared_part(lines->dwarf, path))
		return op_error_new(OP_EREFUSED, "the link in %s leads to no regular file", path);
	OP_TRY(index_units(lines));
	*out = OP_TAKE(lines);
	return NULL;
}

void op_debug_files_close(struct op_debug_files *files)
{
	op_image_close(OP_TAKE(files->main));
	op_image_close(OP_TAKE(files->shared));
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
	op_map_each(at, &lines->inner_scopes)
		op_vec_free(&op_map_value(&lines->inner_scopes, at));
	scope_map_free(&lines->inner_scopes);
	op_vec_free(&lines->units);
	op_vec_free(&lines->unit_spans);
	op_vec_free(&lines->bare_lines);
	if (lines->files.main)
		dwarf_end(lines->dwarf);
	dwarf_end(lines->shared);
	op_debug_files_close(&lines->files);
	op_pool_free(&lines->sections);
	free(lines);
}

/* A definition may also sit in a class, or in another function. */
static bool may_hold_functions(Dwarf_Die *die, int tag, enum reach reach)
{
	if (reach == REACH_NAMESPACES)
		return tag == DW_TAG_namespace;
	return tag != DW_TAG_inlined_subroutine && dwarf_haschildren(die) > 0 &&
	       !dwarf_hasattr(die, DW_AT_declaration);
}

static struct op_error *index_functions(struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth > NESTING_MAX || dwarf_child(parent, &die))
		return NULL;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
			OP_TRY(add_spans(&unit->functions, &die, 0));
		if (may_hold_functions(&die, tag, unit->indexed))
			OP_TRY(index_functions(unit, &die, depth + 1));
	} while (!dwarf_siblingof(&die, &die));
	return NULL;
}

/* The unit itself, or its part in a .dwo file. */
static Dwarf_Die tree_of(const struct op_lines *lines, Dwarf_Die unit)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	if (lines->files.main &&
	    op_dwarf_may_seek_split_part(&unit, op_image_info(lines->files.main)->source.path))
		dwarf_cu_info(unit.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	return type == DW_UT_skeleton && split.addr ? split : unit;
}

static struct op_error *find_function(struct op_lines *lines, const struct span *unit_span,
				      struct op_image_addr address, const struct span **function)
{
	struct unit *unit = &lines->units.at[unit_span->unit];

	while (!(*function = op_ranges_find(&unit->functions, address.value)) &&
	       unit->indexed != REACH_ALL) {
		Dwarf_Die tree = tree_of(lines, unit_span->die);

		unit->indexed++;
		unit->functions.count = 0;
		OP_TRY(index_functions(unit, &tree, 0));
		OP_TRY(op_ranges_sort(&unit->functions));
	}
	return NULL;
}

static struct op_error *index_scopes(span_vec *scopes, Dwarf_Die *parent)
{
	Dwarf_Die die;

	if (dwarf_child(parent, &die))
		return NULL;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
			OP_TRY(add_spans(scopes, &die, 0));
	} while (!dwarf_siblingof(&die, &die));
	return op_ranges_sort(scopes);
}

/* Move `*scope` to its child that holds `address`, or to NULL. */
static struct op_error *descend(struct op_lines *lines, const struct span **scope,
				struct op_image_addr address)
{
	Dwarf_Die parent = (*scope)->die;
	span_vec *inner = scope_map_find(&lines->inner_scopes, (uintptr_t)parent.addr);

	if (!inner) {
		OP_TRY(scope_map_slot(&lines->inner_scopes, (uintptr_t)parent.addr, (span_vec){ 0 },
				      &inner));
		OP_TRY(index_scopes(inner, &parent));
	}
	*scope = op_ranges_find(inner, address.value);
	return NULL;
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
	const struct span *scope;

	frames->count = 0;
	if (!span) {
		const struct bare_line *bare = op_ranges_find(&lines->bare_lines, address.value);

		return op_vec_push(frames, bare ? bare->source : frame);
	}
	frame.folder = string_of(&span->die, DW_AT_comp_dir);
	OP_TRY(find_function(lines, span, address, &scope));
	while (scope) {
		Dwarf_Die die = scope->die;

		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
			set_call_site(&frame, &span->die, &die);
			OP_TRY(op_vec_push(frames, frame));
			frame = (struct op_source_frame){ function_name(&die), NULL, frame.folder };
		}
		OP_TRY(descend(lines, &scope, address));
	}

	Dwarf_Line *line = dwarf_getsrc_die(&span->die, address.value);
	int number;
	if (line && !dwarf_lineno(line, &number)) {
		frame.file = dwarf_linesrc(line, NULL, NULL);
		frame.line = (uint32_t)number;
	}
	return op_vec_push(frames, frame);
}

struct op_error *op_lines_find_offset(struct op_lines *lines, const op_segment_vec *segments,
				      struct op_file_offset offset, op_source_frame_vec *frames)
{
	struct op_image_addr address;

	if (lines && op_segments_address(segments, offset, &address) &&
	    op_segments_count_at(segments, address) == 1)
		return op_lines_find(lines, address, frames);
	frames->count = 0;
	return op_vec_push(frames, (struct op_source_frame){ 0 });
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
