#include "libop/session/sample_file.h"

#include "libop/session/table.h"

void op_sample_file_free(struct op_sample_file *file)
{
	op_vec_free(&file->segments);
	op_vec_free(&file->symbols);
	op_vec_free(&file->counts);
	op_vec_free(&file->bindings);
}

static struct op_symbol symbol_from_row(const struct op_symbol_row *row)
{
	return (struct op_symbol){ { row->start, row->start + row->size },
				   row->into_function,
				   row->name };
}

struct op_error *op_sample_file_add_table(void *context, uint32_t epoch,
					  const struct op_table *table)
{
	struct op_sample_file *file = context;

	(void)epoch;
	for (size_t i = 0; i < table->count; i++) {
		const void *row = op_table_row(table, i);

		switch (table->type) {
		case OP_TABLE_IMAGE_HEADER:
			file->header = *(const struct op_image_header *)row;
			file->segments.count = 0;
			break;
		case OP_TABLE_SEGMENT:
			OP_TRY(op_vec_push(&file->segments, *(const struct op_segment *)row));
			break;
		case OP_TABLE_CONTENTS:
			file->contents = ((const struct op_contents_row *)row)->bytes;
			break;
		case OP_TABLE_SYMBOL:
			OP_TRY(op_vec_push(&file->symbols, symbol_from_row(row)));
			break;
		case OP_TABLE_COUNT:
			OP_TRY(op_vec_push(&file->counts, *(const struct op_count *)row));
			break;
		case OP_TABLE_BINDING:
			OP_TRY(op_vec_push(&file->bindings, *(const struct op_binding *)row));
			break;
		default:
			return NULL;
		}
	}
	return NULL;
}

struct op_error *op_sample_file_sort_symbols(struct op_sample_file *file)
{
	size_t kept = 0;

	OP_TRY(op_ranges_sort(&file->symbols));
	op_vec_each(symbol, &file->symbols) {
		if (kept && file->symbols.at[kept - 1].offsets.start == symbol->offsets.start)
			kept--;
		file->symbols.at[kept++] = *symbol;
	}
	file->symbols.count = kept;
	return NULL;
}

static int compare_counts(const void *left, const void *right)
{
	const struct op_count *a = left, *b = right;
	int order = OP_COMPARE(a->offset.value, b->offset.value);

	if (!order)
		order = OP_COMPARE(a->thread, b->thread);
	if (!order)
		order = OP_COMPARE(a->cpu, b->cpu);
	return order ? order : OP_COMPARE(a->event, b->event);
}

static void merge_counts(struct op_sample_file *file)
{
	size_t kept = 0;

	op_vec_sort(&file->counts, compare_counts);
	op_vec_each(count, &file->counts) {
		if (kept && !compare_counts(&file->counts.at[kept - 1], count)) {
			file->counts.at[kept - 1].samples += count->samples;
			file->counts.at[kept - 1].weight += count->weight;
		} else {
			file->counts.at[kept++] = *count;
		}
	}
	file->counts.count = kept;
}

struct op_error *op_sample_file_write(struct op_sample_file *file, bool with_header,
				      struct op_payload *payload)
{
	OP_AUTO_VEC OP_VEC(struct op_symbol_row) symbols = { 0 };

	if (with_header) {
		op_table_write(payload, OP_TABLE_IMAGE_HEADER, &file->header, 1);
		op_table_write(payload, OP_TABLE_SEGMENT, file->segments.at, file->segments.count);
		op_table_write(payload, OP_TABLE_CONTENTS,
			       &(struct op_contents_row){ file->contents },
			       file->contents.size > 0);
	}

	OP_TRY(op_sample_file_sort_symbols(file));
	op_vec_each(symbol, &file->symbols) {
		struct op_symbol_row row = { symbol->offsets.start,
					     symbol->offsets.end - symbol->offsets.start,
					     symbol->into_function, symbol->name };

		OP_TRY(op_vec_push(&symbols, row));
	}
	op_table_write(payload, OP_TABLE_SYMBOL, symbols.at, symbols.count);

	merge_counts(file);
	op_table_write(payload, OP_TABLE_COUNT, file->counts.at, file->counts.count);
	op_table_write(payload, OP_TABLE_BINDING, file->bindings.at, file->bindings.count);
	return NULL;
}
