#include "libop/session/pack.h"

#include "libop/base/clock.h"
#include "libop/session/block.h"

struct packing {
	const struct op_session *session;
	const struct op_pack_filter *filter;
	const struct op_member_sink *sink;
	ZSTD_CCtx *zstd;
	struct op_payload payload;
	struct op_buffer rows, file;
};

static void packing_free(struct packing *packing)
{
	ZSTD_freeCCtx(packing->zstd);
	op_payload_free(&packing->payload);
	op_buffer_free(&packing->rows);
	op_buffer_free(&packing->file);
}

static struct op_error *put_file(const struct packing *packing, uint32_t file,
				 const struct op_buffer *bytes, size_t size)
{
	struct op_file_name name = op_session_file_name(file);
	struct op_member member = { name.text, .mtime_ns = op_clock_read(CLOCK_REALTIME),
				    .is_compressed = true };

	return op_member_put_bytes(packing->sink, member, (struct op_bytes){ bytes->bytes, size });
}

static bool takes(const struct packing *packing, struct op_frame leaf, uint32_t thread,
		  uint32_t cpu, uint32_t event)
{
	const struct op_pack_filter *filter = packing->filter;

	return !filter || filter->takes(filter->context, leaf.image,
					&(struct op_count){ leaf.offset, thread, cpu, event });
}

/* Samples have not been checked by the reader. Its next walk will refuse a bad one. */
static bool takes_row(const struct packing *packing, enum op_table_type type, const void *row)
{
	const struct op_session *session = packing->session;
	const struct op_sample *sample = row;
	const struct op_arc *arc = row;

	if (type == OP_TABLE_ARC)
		return takes(packing, arc->callee, arc->thread, arc->cpu, arc->event);
	return type != OP_TABLE_SAMPLE || sample->thread >= session->threads.count ||
	       sample->event >= session->events.count || sample->stack < OP_FIRST_STACK ||
	       sample->stack >= session->stacks.count ||
	       takes(packing, session->frames.at[session->stacks.at[sample->stack].frame],
		     sample->thread, sample->cpu, sample->event);
}

static struct op_error *filter_table(void *context, uint32_t epoch, const struct op_table *table)
{
	struct packing *packing = context;

	(void)epoch;
	packing->rows.size = 0;
	for (size_t i = 0; i < table->count; i++)
		if (takes_row(packing, table->type, op_table_row(table, i)))
			op_buffer_bytes(&packing->rows, op_table_row(table, i), table->row_size);
	OP_TRY(op_buffer_check(&packing->rows));
	if (packing->rows.size)
		op_table_write(&packing->payload, table->type, packing->rows.bytes,
			       packing->rows.size / table->row_size);
	return NULL;
}

static struct op_error *filter_file(struct packing *packing, const struct op_block_file *stored)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	OP_AUTO_CLEAR(op_block_reader_free) struct op_block_reader reader = { &text };

	packing->file.size = 0;
	op_block_start_file(&packing->file);
	op_vec_each(block, &stored->blocks) {
		struct op_block_file one = { stored->name, .blocks = { block, 1 } };

		if (block->epoch > packing->session->epoch)
			break;
		OP_TRY(op_block_file_visit(&one, block->epoch, &reader, filter_table, packing));
		OP_TRY(op_block_write(packing->zstd, block->epoch, &packing->payload,
				      &packing->file));
	}
	return NULL;
}

static struct op_error *pack_fixed_file(struct packing *packing, uint32_t file)
{
	const struct op_block_file *stored = op_session_stored_file(packing->session, file);
	uint64_t size;

	op_session_whole_size(packing->session, file, &size);
	if (!size)
		return NULL;
	if (!packing->filter || (file != OP_FILE_STACKS && file != OP_FILE_TIMELINE))
		return put_file(packing, file, &stored->bytes, size);
	OP_TRY(filter_file(packing, stored));
	return put_file(packing, file, &packing->file, packing->file.size);
}

/* As one block, the way that compaction leaves a sample file. */
static struct op_error *pack_image(struct packing *packing, uint32_t image)
{
	const struct op_sample_file *stored = &packing->session->images.at[image];
	OP_AUTO_CLEAR(op_sample_file_free)
	struct op_sample_file copy = { stored->header, .contents = stored->contents };

	copy.header.found_at = "";
	op_vec_each(segment, &stored->segments)
		OP_TRY(op_vec_push(&copy.segments, *segment));
	op_vec_each(symbol, &stored->symbols)
		OP_TRY(op_vec_push(&copy.symbols, *symbol));
	op_vec_each(binding, &stored->bindings)
		OP_TRY(op_vec_push(&copy.bindings, *binding));
	op_vec_each(count, &stored->counts) {
		if (takes(packing, (struct op_frame){ image, count->offset }, count->thread,
			  count->cpu, count->event))
			OP_TRY(op_vec_push(&copy.counts, *count));
	}
	OP_TRY(op_sample_file_write(&copy, true, &packing->payload));
	packing->file.size = 0;
	op_block_start_file(&packing->file);
	OP_TRY(op_block_write(packing->zstd, packing->session->epoch, &packing->payload,
			      &packing->file));
	return put_file(packing, OP_FILE_IMAGES + image, &packing->file, packing->file.size);
}

struct op_error *op_session_pack(const struct op_session *session,
				 const struct op_pack_filter *filter,
				 const struct op_member_sink *sink)
{
	OP_AUTO_CLEAR(packing_free)
	struct packing packing = { session, filter, sink, ZSTD_createCCtx() };

	OP_TRY_ALLOC(packing.zstd);
	for (uint32_t file = 0; file < OP_FIXED_FILES; file++)
		OP_TRY(pack_fixed_file(&packing, file));
	for (uint32_t image = 0; image < session->images.count; image++)
		OP_TRY(pack_image(&packing, image));
	return NULL;
}
