#include "libimport/csv/counts.h"

#include <inttypes.h>

#include "libimport/namer.h"
#include "libop/base/shell.h"
#include "libop/image/members.h"
#include "libop/session/copy.h"

/* Readers of JSON count exactly up to here. */
#define SAMPLE_LIMIT (UINT64_C(1) << 53)

struct import {
	struct op_counts *counts;
	struct op_session *session;
	const char *container; /* that `members` is of */
	struct op_members members;
};

static void import_free(struct import *import)
{
	op_session_close(import->session);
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

static struct op_file_offset offset_of(const op_segment_vec *segments, struct op_image_addr address)
{
	struct op_file_offset offset = OP_NOWHERE;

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

static struct op_error *read_image(struct import *import, const struct op_counted_image *counted,
				   struct op_import_namer *namer)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_sample_file *file = op_import_namer_file(namer);
	struct op_pool *text = op_session_text(import->session);
	const char *member = "";

	OP_TRY(op_import_open_elf(counted->path, counted->embedded_offset, &image));
	OP_TRY(op_import_namer_read_elf(namer, image));
	file->header.problem = fault_in_addresses(text, counted, &file->segments) ?: "";
	if (*file->header.problem)
		op_explain(&import->counts->warnings, "in %s at 0x%" PRIx64 ", %s", counted->path,
			   counted->embedded_offset, file->header.problem);
	if (OP_EXCHANGE(import->container, counted->path) != counted->path)
		op_members_free(&import->members);
	if (counted->embedded_offset)
		OP_TRY(op_members_name(&import->members, image, &member));
	OP_TRY_ALLOC(file->header.member = op_pool_string(text, member));
	return NULL;
}

static struct op_error *add_image(struct import *import, const struct op_counted_image *counted)
{
	OP_AUTO_CLEAR(op_import_namer_free) struct op_import_namer namer = { 0 };

	OP_TRY(op_import_namer_init(&namer, import->session, OP_IMAGE_FILE, counted->path));
	struct op_sample_file *file = op_import_namer_file(&namer);
	file->header.embedded_offset = counted->embedded_offset;

	struct op_error *reason = read_image(import, counted, &namer);
	if (reason)
		op_explain(&import->counts->warnings, "%s; its samples count as unknown",
			   reason->message);
	OP_TRY(op_import_namer_give_up(&namer, reason));
	op_map_each(at, &counted->samples) {
		struct op_file_offset offset =
			offset_of(&file->segments,
				  (struct op_image_addr){ op_map_key(&counted->samples, at) });
		uint64_t samples = op_map_value(&counted->samples, at);

		OP_TRY(op_import_namer_hit(&namer, offset));
		OP_TRY(op_vec_push(&file->counts, (struct op_count){ offset, .samples = samples,
								     .weight = samples }));
	}
	return NULL;
}

/* One event, process and thread, each with the id 0. */
static struct op_error *describe_run(struct op_session *session, uint64_t samples)
{
	session->qualities.at[0].endings[OP_END_NOT_RECORDED] = samples;
	OP_TRY(op_vec_push(&session->events, (struct op_event){ 0, "samples", "events" }));
	OP_TRY(op_vec_push(&session->samplings, (struct op_sampling){ .period = 1,
								      .user = true,
								      .samples = samples,
								      .weight = samples }));
	OP_TRY(op_vec_push(&session->processes,
			   (struct op_process){ .parent = OP_NONE, .name = "[imported]" }));
	return op_vec_push(&session->threads, (struct op_thread){ .name = "[imported]" });
}

static int compare_images(const void *left, const void *right)
{
	const struct op_counted_image *a = left, *b = right;

	return strcmp(a->path, b->path) ?: OP_COMPARE(a->embedded_offset, b->embedded_offset);
}

struct op_error *op_counts_store(struct op_counts *counts, struct op_writer *writer)
{
	OP_AUTO_CLEAR(import_free) struct import import = { counts };

	OP_TRY(op_session_new_import("", counts->inputs, &import.session));
	OP_TRY(describe_run(import.session, counts->samples));
	op_counted_map_free(&counts->ids);
	op_vec_sort(&counts->images, compare_images);
	op_vec_each(image, &counts->images)
		OP_TRY(add_image(&import, image));
	return op_session_copy(import.session, writer);
}
