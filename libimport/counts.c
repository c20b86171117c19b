#include "libimport/counts.h"

#include <inttypes.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/shell.h"
#include "libop/image/elf_symbols.h"
#include "libop/image/layout.h"
#include "libop/image/members.h"
#include "libop/image/symtab.h"

/* Readers of JSON count exactly up to here. */
#define SAMPLE_LIMIT (UINT64_C(1) << 53)

/* Past every image, so that no symbol holds it. */
static const struct op_file_offset nowhere = { UINT64_C(1) << 62 };

struct import {
	struct op_counts *counts;
	struct op_store *store;
	struct op_writer *writer;
	const char *container; /* that `members` is of */
	struct op_members members;
};

static void import_free(struct import *import)
{
	op_writer_close(import->writer);
	op_store_close(import->store);
	op_members_free(&import->members);
}

void op_counts_free(struct op_counts *counts)
{
	op_vec_each(image, &counts->images)
		op_address_counts_free(&image->samples);
	op_vec_free(&counts->images);
	op_counted_map_free(&counts->ids);
	op_pool_free(&counts->text);
}

struct op_error *op_counts_add_input(struct op_counts *counts, const char *path)
{
	OP_TRY_ALLOC(path = op_shell_quote(&counts->text, path));
	OP_TRY_ALLOC(counts->inputs = op_pool_printf(&counts->text, "%s%s%s", counts->inputs ?: "",
						     counts->inputs ? " " : "", path));
	return NULL;
}

struct op_error *op_counts_add(struct op_counts *counts, const char *path, uint64_t embedded_offset,
			       struct op_image_addr address, uint64_t samples)
{
	uint64_t *sum;
	uint32_t *id;

	if (samples > SAMPLE_LIMIT - counts->samples)
		return op_error_new(OP_EUNSUPPORTED, "the samples add up to more than 2^53");
	if (!samples)
		return NULL;
	OP_TRY(op_counted_map_slot(&counts->ids,
				   (struct op_counted_key){ (uintptr_t)path, embedded_offset },
				   (uint32_t)counts->images.count, &id));
	if (*id == counts->images.count)
		OP_TRY(op_vec_push(&counts->images,
				   (struct op_counted_image){ path, embedded_offset }));
	OP_TRY(op_address_counts_slot(&counts->images.at[*id].samples, address.value, 0, &sum));
	*sum += samples;
	counts->samples += samples;
	return NULL;
}

static struct op_error *open_image(const struct op_counted_image *counted, struct op_image **image,
				   struct op_buffer *table)
{
	struct op_image_source source = { -1, counted->embedded_offset, 0, counted->path };
	uint64_t size;

	OP_TRY(op_file_open_regular(counted->path, &source.fd));
	OP_TRY(op_image_open(source, OP_IMAGE_MAP, image));
	const struct op_image_info *info = op_image_info(*image);
	const char *problem =
		op_elf_measure(op_bytes_in_file(&info->source.fd, source.embedded_offset),
			       info->source.size, &size);
	if (problem)
		return op_error_new(OP_ECORRUPT, "%s %s", counted->path, problem);
	return op_elf_symbols_read(*image, table);
}

static struct op_file_offset offset_of(const op_segment_vec *segments, struct op_image_addr address)
{
	struct op_file_offset offset = nowhere;

	if (op_segments_count_at(segments, address) == 1)
		op_segments_offset(segments, address, &offset);
	return offset;
}

/* NULL if every address is in its code, and in one place there. */
static const char *fault_in_addresses(struct op_pool *text, const struct op_counted_image *counted,
				      const op_segment_vec *segments)
{
	uint64_t lowest = UINT64_MAX;
	bool has_fault = false;

	op_map_each(at, &counted->samples) {
		uint64_t address = op_map_key(&counted->samples, at);

		if (address <= lowest &&
		    op_segments_count_at(segments, (struct op_image_addr){ address }) != 1) {
			lowest = address;
			has_fault = true;
		}
	}
	if (!has_fault)
		return NULL;
	return op_pool_printf(
		text,
		op_segments_count_at(segments, (struct op_image_addr){ lowest })
			? "addresses such as 0x%" PRIx64
			  " are in several of its overlays or sections"
			: "addresses such as 0x%" PRIx64
			  " are outside its code; give them as its symbol table has them",
		lowest);
}

static struct op_error *store_samples(struct import *import, const struct op_counted_image *counted,
				      uint32_t id, const op_segment_vec *segments,
				      const struct op_symtab *table)
{
	OP_AUTO_FREE bool *stored = calloc(table->count + 1, sizeof(*stored));

	OP_TRY_ALLOC(stored);
	op_map_each(at, &counted->samples) {
		struct op_file_offset offset = offset_of(
			segments, (struct op_image_addr){ op_map_key(&counted->samples, at) });
		const struct op_symtab_piece *piece = op_symtab_find(table, offset);
		uint64_t samples = op_map_value(&counted->samples, at);

		OP_TRY(op_writer_add_count(
			import->writer, id,
			(struct op_count){ offset, .samples = samples, .weight = samples }));
		if (piece && !OP_EXCHANGE(stored[piece - table->at], true))
			OP_TRY(op_writer_add_symbol(
				import->writer, id,
				(struct op_symbol){ piece->offsets, piece->into_function,
						    op_symtab_name(table, piece) }));
	}
	return NULL;
}

static struct op_error *describe(struct import *import, const struct op_counted_image *counted,
				 const struct op_image *image, struct op_image_header *header)
{
	const struct op_image_info *info = op_image_info(image);

	header->size = info->source.size;
	header->identity = info->identity;
	header->machine = info->machine;
	header->problem = fault_in_addresses(&import->counts->text, counted, &info->segments);
	if (header->problem)
		op_explain(&import->counts->warnings, "in %s at 0x%" PRIx64 ", %s", counted->path,
			   counted->embedded_offset, header->problem);
	if (OP_EXCHANGE(import->container, counted->path) != counted->path)
		op_members_free(&import->members);
	return counted->embedded_offset ? op_members_name(&import->members, image, &header->member)
					: NULL;
}

static struct op_error *store_image(struct import *import, const struct op_counted_image *counted)
{
	struct op_image_header header = { OP_IMAGE_FILE, counted->path,
					  .embedded_offset = counted->embedded_offset };
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	OP_AUTO_BUFFER struct op_buffer table_bytes = { 0 };
	struct op_error *reason = open_image(counted, &image, &table_bytes);
	const op_segment_vec *segments = &(op_segment_vec){ 0 };
	struct op_symtab table = { 0 };
	uint32_t id;

	if (reason) {
		op_explain(&import->counts->warnings, "%s; its samples count as unknown",
			   reason->message);
		header.problem = op_pool_string(&import->counts->text, reason->message);
		op_error_free(reason);
	} else {
		segments = &op_image_info(image)->segments;
		OP_TRY(op_symtab_view(table_bytes.bytes, table_bytes.size, &table));
		OP_TRY(describe(import, counted, image, &header));
	}
	OP_TRY(op_writer_put_image(import->writer, &header, segments, (struct op_bytes){ "", 0 },
				   &id));
	return store_samples(import, counted, id, segments, &table);
}

/* One event, process and thread, each with the id 0. */
static struct op_error *store_run(struct import *import)
{
	const struct op_counts *counts = import->counts;
	struct op_run run = { OP_NONE, OP_SCOPE_IMPORT, counts->inputs,
			      .start_since_1970 = op_clock_read(CLOCK_REALTIME), .finished = true };
	struct op_quality quality = { .endings[OP_END_NOT_RECORDED] = counts->samples };

	OP_TRY(op_writer_put_run(import->writer, &run));
	OP_TRY(op_writer_put_event(import->writer,
				   &(struct op_event){ OP_NONE, "samples", "events" }));
	OP_TRY(op_writer_put_sampling(import->writer,
				      &(struct op_sampling){ OP_NONE, .period = 1, .user = true,
							     .samples = counts->samples,
							     .weight = counts->samples }));
	OP_TRY(op_writer_put_process(
		import->writer,
		&(struct op_process){ OP_NONE, .parent = OP_NONE, .name = "[imported]" }));
	OP_TRY(op_writer_put_thread(import->writer,
				    &(struct op_thread){ OP_NONE, .name = "[imported]" }));
	return op_writer_put_quality(import->writer, &quality);
}

static int compare_images(const void *left, const void *right)
{
	const struct op_counted_image *a = left, *b = right;

	return strcmp(a->path, b->path) ?: OP_COMPARE(a->embedded_offset, b->embedded_offset);
}

struct op_error *op_counts_store(struct op_counts *counts, const char *store)
{
	OP_AUTO_CLEAR(import_free) struct import import = { counts };

	OP_TRY(op_store_open(store, &import.store));
	OP_TRY(op_writer_open(import.store, false, &import.writer));
	OP_TRY(store_run(&import));
	op_counted_map_free(&counts->ids);
	op_vec_sort(&counts->images, compare_images);
	op_vec_each(image, &counts->images)
		OP_TRY(store_image(&import, image));
	return op_writer_flush(import.writer, (struct op_range){ 0 });
}
