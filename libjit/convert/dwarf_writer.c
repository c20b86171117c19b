#include "libjit/convert/dwarf_writer.h"

#include <dwarf.h>

#include "libop/base/vec.h"

enum {
	VERSION = 4,
	OFFSET_SIZE = 4,
	/* The line program's special opcodes: */
	OPCODE_BASE = 13,
	LINE_BASE = -5,
	LINE_RANGE = 14,
};

enum abbreviation {
	UNIT = 1,
	METHOD,
	INLINED_CALL
};

#define NAME_AND_RANGE                                                                             \
	DW_AT_name, DW_FORM_strp, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4

/* clang-format off */
static const uint8_t abbreviations[] = {
	UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes, NAME_AND_RANGE,
		DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_language, DW_FORM_data1, 0, 0,
	METHOD, DW_TAG_subprogram, DW_CHILDREN_yes, NAME_AND_RANGE, 0, 0,
	INLINED_CALL, DW_TAG_inlined_subroutine, DW_CHILDREN_yes, NAME_AND_RANGE,
		DW_AT_call_file, DW_FORM_udata, DW_AT_call_line, DW_FORM_udata, 0, 0,
	0,
};
/* clang-format on */

/* The method or an inlined call, while its entry is open. */
struct scope {
	struct op_code_row row; /* the latest */
	uint32_t start;
	size_t size_at; /* in .debug_info */
};

struct unit {
	struct op_dwarf_writer *dwarf;
	const struct op_code_event *method;
	uint64_t address;
	uint32_t row_count; /* those inside the code */
	struct op_index_map file_numbers;
	OP_VEC(struct scope) scopes;
};

static void unit_free(struct unit *unit)
{
	op_index_map_free(&unit->file_numbers);
	op_vec_free(&unit->scopes);
}

void op_dwarf_writer_free(struct op_dwarf_writer *dwarf)
{
	op_buffer_free(&dwarf->abbrev);
	op_buffer_free(&dwarf->aranges);
	op_buffer_free(&dwarf->info);
	op_buffer_free(&dwarf->line);
	op_buffer_free(&dwarf->str);
	op_pool_free(&dwarf->strings);
	op_index_map_free(&dwarf->string_offsets);
}

static void put_byte(struct op_buffer *out, uint8_t byte)
{
	op_buffer_uint(out, byte, 1);
}

static void put_signed(struct op_buffer *out, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		put_byte(out, (uint8_t)(value | 0x80));
	put_byte(out, value & 0x7f);
}

/* Leave room for a 32-bit size, and return where. */
static size_t put_blank(struct op_buffer *out)
{
	op_buffer_uint(out, 0, OFFSET_SIZE);
	return out->size - OFFSET_SIZE;
}

static void fill_blank(struct op_buffer *out, size_t at, uint64_t value)
{
	uint32_t bytes = htole32((uint32_t)value);

	if (!out->failed)
		memcpy(out->bytes + at, &bytes, sizeof(bytes));
}

static void fill_length(struct op_buffer *out, size_t at)
{
	fill_blank(out, at, out->size - at - OFFSET_SIZE);
}

/* An empty name would end the table of files. */
static const char *file_name(const struct unit *unit, const struct op_code_row *row)
{
	const char *name = unit->method->text + row->file;

	return row->file && *name ? name : "[unknown]";
}

/* 0 for a row with no line. */
static uint32_t file_number(const struct unit *unit, const struct op_code_row *row)
{
	return row->line ? *op_index_map_find(&unit->file_numbers, row->file) : 0;
}

static struct op_error *put_file_table(struct unit *unit)
{
	struct op_buffer *out = &unit->dwarf->line;
	uint32_t count = 0, *number;

	put_byte(out, 0); /* no folders */
	for (uint32_t i = 0; i < unit->row_count; i++) {
		const struct op_code_row *row = &unit->method->rows[i];

		if (!row->line)
			continue;
		OP_TRY(op_index_map_slot(&unit->file_numbers, row->file, 0, &number));
		if (*number)
			continue;
		*number = ++count;
		op_buffer_bytes(out, file_name(unit, row), strlen(file_name(unit, row)) + 1);
		op_buffer_uint(out, 0, 3); /* its folder, time and size */
	}
	put_byte(out, 0);
	return NULL;
}

static void put_line_row(struct op_buffer *out, uint32_t offset_step, int64_t line_step)
{
	if (line_step < LINE_BASE || line_step >= LINE_BASE + LINE_RANGE) {
		put_byte(out, DW_LNS_advance_line);
		put_signed(out, OP_EXCHANGE(line_step, 0));
	}
	if (offset_step >= (UINT8_MAX - OPCODE_BASE) / LINE_RANGE) {
		put_byte(out, DW_LNS_advance_pc);
		op_buffer_varint(out, OP_EXCHANGE(offset_step, 0));
	}
	put_byte(out, (uint8_t)(OPCODE_BASE + line_step - LINE_BASE +
				(int64_t)offset_step * LINE_RANGE));
}

static void put_line_program(struct unit *unit)
{
	struct op_buffer *out = &unit->dwarf->line;
	uint32_t offset = 0, line = 1, file = 1;
	uint8_t word_size = unit->dwarf->word_size;

	op_buffer_bytes(out, (uint8_t[]){ 0, (uint8_t)(1 + word_size), DW_LNE_set_address }, 3);
	op_buffer_uint(out, unit->address, word_size);
	for (uint32_t i = 0; i < unit->row_count; i++) {
		const struct op_code_row *row = &unit->method->rows[i];

		/* The last row at an offset is the innermost. */
		if (i + 1 < unit->row_count && row[1].offset == row->offset)
			continue;
		if (row->line && file != file_number(unit, row)) {
			put_byte(out, DW_LNS_set_file);
			op_buffer_varint(out, file = file_number(unit, row));
		}
		put_line_row(out, row->offset - offset, (int64_t)row->line - line);
		offset = row->offset;
		line = row->line;
	}
	put_byte(out, DW_LNS_advance_pc);
	op_buffer_varint(out, unit->method->size - offset);
	op_buffer_bytes(out, (uint8_t[]){ 0, 1, DW_LNE_end_sequence }, 3);
}

static struct op_error *put_lines(struct unit *unit)
{
	static const uint8_t parameters[] = { 1,	  1,	      true, (uint8_t)LINE_BASE,
					      LINE_RANGE, OPCODE_BASE };
	static const uint8_t operand_counts[OPCODE_BASE - 1] = {
		0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
	};
	struct op_buffer *out = &unit->dwarf->line;
	size_t length_at = put_blank(out);

	op_buffer_uint(out, VERSION, 2);
	size_t header_length_at = put_blank(out);
	op_buffer_bytes(out, parameters, sizeof(parameters));
	op_buffer_bytes(out, operand_counts, sizeof(operand_counts));
	OP_TRY(put_file_table(unit));
	fill_length(out, header_length_at);
	put_line_program(unit);
	fill_length(out, length_at);
	return op_buffer_check(out);
}

static struct op_error *put_string(struct op_dwarf_writer *dwarf, const char *string)
{
	const char *interned = op_pool_string(&dwarf->strings, string);
	uint32_t *offset;

	OP_TRY_ALLOC(interned);
	OP_TRY(op_index_map_slot(&dwarf->string_offsets, (uintptr_t)interned,
				 (uint32_t)dwarf->str.size, &offset));
	if (*offset == dwarf->str.size)
		op_buffer_bytes(&dwarf->str, string, strlen(string) + 1);
	op_buffer_uint(&dwarf->info, *offset, OFFSET_SIZE);
	return op_buffer_check(&dwarf->str);
}

static struct op_error *open_scope(struct unit *unit, enum abbreviation kind, const char *name,
				   struct op_code_row row)
{
	struct op_buffer *out = &unit->dwarf->info;

	put_byte(out, (uint8_t)kind);
	OP_TRY(put_string(unit->dwarf, name));
	op_buffer_uint(out, unit->address + row.offset, unit->dwarf->word_size);
	struct scope scope = { row, row.offset, put_blank(out) };
	return op_vec_push(&unit->scopes, scope);
}

static void close_scopes(struct unit *unit, size_t kept, uint32_t offset)
{
	for (; unit->scopes.count > kept; unit->scopes.count--) {
		const struct scope *scope = op_vec_last(&unit->scopes);

		fill_blank(&unit->dwarf->info, scope->size_at, offset - scope->start);
		put_byte(&unit->dwarf->info, 0);
	}
}

/* The first two scopes are the unit and the method. */
static struct op_error *follow_row(struct unit *unit, struct op_code_row row)
{
	size_t index = row.depth + 1;
	bool goes_on = index < unit->scopes.count &&
		       (!row.depth || unit->scopes.at[index].row.function == row.function);

	close_scopes(unit, index + goes_on, row.offset);
	struct op_code_row outer = OP_EXCHANGE(op_vec_last(&unit->scopes)->row, row);
	if (goes_on)
		return NULL;
	op_vec_last(&unit->scopes)->row = outer;
	OP_TRY(open_scope(unit, INLINED_CALL, unit->method->text + row.function, row));
	op_buffer_varint(&unit->dwarf->info, file_number(unit, &outer));
	op_buffer_varint(&unit->dwarf->info, outer.line);
	return NULL;
}

static struct op_error *put_info(struct unit *unit, size_t lines_at)
{
	const struct op_code_event *method = unit->method;
	struct op_buffer *out = &unit->dwarf->info;
	size_t length_at = put_blank(out);

	op_buffer_uint(out, VERSION, 2);
	op_buffer_uint(out, 0, OFFSET_SIZE); /* all units share the abbreviations */
	put_byte(out, unit->dwarf->word_size);
	OP_TRY(open_scope(unit, UNIT, file_name(unit, method->rows), (struct op_code_row){ 0 }));
	op_buffer_uint(out, lines_at, OFFSET_SIZE);
	put_byte(out, DW_LANG_C99); /* for any other, addr2line passes over inlined names */
	OP_TRY(open_scope(unit, METHOD, method->text, (struct op_code_row){ 0 }));
	for (uint32_t i = 0; i < unit->row_count; i++)
		OP_TRY(follow_row(unit, method->rows[i]));
	close_scopes(unit, 0, method->size);
	fill_length(out, length_at);
	return op_buffer_check(out);
}

/* libdw finds a unit by this alone. */
static struct op_error *put_range(const struct unit *unit)
{
	struct op_buffer *out = &unit->dwarf->aranges;
	uint8_t word_size = unit->dwarf->word_size;
	size_t length_at = put_blank(out);

	op_buffer_uint(out, 2, 2); /* its version */
	op_buffer_uint(out, unit->dwarf->info.size, OFFSET_SIZE);
	op_buffer_uint(out, word_size, 6); /* then no segments, and padding */
	for (size_t i = 0; i < 4; i++)
		op_buffer_uint(out, (uint64_t[4]){ unit->address, unit->method->size }[i],
			       word_size);
	fill_length(out, length_at);
	return op_buffer_check(out);
}

struct op_error *op_dwarf_add_method(struct op_dwarf_writer *dwarf,
				     const struct op_code_event *method, struct op_image_addr start)
{
	OP_AUTO_CLEAR(unit_free) struct unit unit = { dwarf, method, start.value };
	size_t lines_at = dwarf->line.size;
	bool says_anything = false;

	for (const struct op_code_row *row = method->rows;
	     unit.row_count < method->row_count && row->offset < method->size; row++) {
		says_anything |= row->line || row->depth;
		unit.row_count++;
	}
	if (!says_anything)
		return NULL;
	if (!dwarf->abbrev.size)
		op_buffer_bytes(&dwarf->abbrev, abbreviations, sizeof(abbreviations));
	OP_TRY(op_buffer_check(&dwarf->abbrev));
	OP_TRY(put_range(&unit));
	OP_TRY(put_lines(&unit));
	return put_info(&unit, lines_at);
}
