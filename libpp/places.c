#include "libpp/places.h"

#include <inttypes.h>

#include "libop/base/file.h"
#include "libop/image/demangle.h"
#include "libop/session/lookup.h"

const char *op_image_label(const struct op_image_header *header, bool brief, struct op_pool *pool)
{
	const char *path = brief ? op_path_base(header->path) : header->path;

	if (header->kind == OP_IMAGE_KERNEL_MODULE)
		return op_pool_printf(pool, "[%s]", path);
	if (!header->embedded_offset)
		return *header->member ? op_pool_printf(pool, "%s %s", path, header->member) : path;
	return op_pool_printf(pool, "%s@0x%" PRIx64 "%s%s", path, header->embedded_offset,
			      *header->member ? " " : "", header->member);
}

struct op_error *op_places_init(struct op_places *places, const struct op_session *session,
				struct op_place_options options)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map first_with_path = { 0 };

	places->session = session;
	places->options = options;
	op_vec_each(quality, &session->qualities)
		places->has_stacks |= op_quality_stacks(quality) > 0;
	OP_TRY(op_vec_extend(&places->images, session->images.count));
	for (uint32_t image = 0; image < session->images.count; image++) {
		const struct op_image_header *header = &session->images.at[image].header;
		uint32_t *first = &image;

		if (header->kind == OP_IMAGE_GENERATED) {
			const char *path = op_pool_string(&places->text, header->path);

			OP_TRY_ALLOC(path);
			OP_TRY(op_index_map_slot(&first_with_path, (uintptr_t)path, image, &first));
		}
		places->images.at[image].shown_as = *first;
	}
	return NULL;
}

void op_places_free(struct op_places *places)
{
	op_vec_each(image, &places->images) {
		op_lines_close(image->lines);
		op_vec_free(&image->functions);
	}
	op_vec_free(&places->images);
	op_vec_free(&places->functions);
	op_vec_free(&places->all);
	op_vec_free(&places->chains);
	op_vec_free(&places->source_frames);
	op_place_map_free(&places->by_start);
	op_place_map_free(&places->by_name);
	op_place_map_free(&places->chain_ids);
	op_pool_free(&places->text);
}

static struct op_error *add_function(struct op_places *places, struct op_function function,
				     uint32_t *id)
{
	*id = (uint32_t)places->functions.count;
	return op_vec_push(&places->functions, function);
}

static struct op_error *function_by_name(struct op_places *places, struct op_function function,
					 uint32_t *id)
{
	OP_AUTO_FREE char *plain = NULL;
	bool merge = places->options.merge_names;
	uint32_t *known;

	if (function.image != OP_NONE)
		function.image = places->images.at[function.image].shown_as;
	if (merge)
		OP_TRY_ALLOC(function.symbol = plain = op_demangle(function.symbol, OP_NAME_PLAIN));
	OP_TRY_ALLOC(function.symbol = op_pool_string(&places->text, function.symbol));
	struct op_place_key key = { merge ? 0 : function.image, (uintptr_t)function.symbol };
	OP_TRY(op_place_map_slot(&places->by_name, key, OP_NONE, &known));
	if (*known == OP_NONE)
		OP_TRY(add_function(places, function, known));
	*id = *known;
	return NULL;
}

struct op_error *op_places_stand_in(struct op_places *places, uint32_t image, const char *name,
				    uint32_t *function)
{
	return function_by_name(places, (struct op_function){ image, name }, function);
}

struct op_error *op_places_of_ending(struct op_places *places, enum op_ending ending,
				     uint32_t *function)
{
	*function = OP_NONE;
	if (ending == OP_END_NOT_RECORDED ? !places->has_stacks : !op_ending_is_truncated(ending))
		return NULL;
	return op_places_stand_in(places, OP_NONE, OP_TRUNCATED, function);
}

/* The address is the one that objdump shows. */
static const char *name_unwind_entry(struct op_places *places, const struct op_sample_file *image,
				     struct op_file_offset start)
{
	const char *label = op_image_label(&image->header, true, &places->text);
	struct op_image_addr address = { start.value };

	if (!label)
		return NULL;
	op_segments_address(&image->segments, start, &address);
	bool bracketed = *label == '[' && label[strlen(label) - 1] == ']';
	return op_pool_printf(&places->text, "[%.*s+0x%" PRIx64 "]",
			      (int)strlen(label) - 2 * bracketed, label + bracketed, address.value);
}

static struct op_error *function_of(struct op_places *places, uint32_t image_id,
				    const struct op_symbol *symbol, uint32_t *id)
{
	const struct op_sample_file *image = &places->session->images.at[image_id];
	uint32_t *known;

	struct op_file_offset start = { symbol->offsets.start - symbol->into_function };
	OP_TRY(op_place_map_slot(&places->by_start, (struct op_place_key){ image_id, start.value },
				 OP_NONE, &known));
	if (*known == OP_NONE) {
		struct op_function function = { image_id, symbol->name, *symbol->name };

		if (!function.named)
			OP_TRY_ALLOC(function.symbol = name_unwind_entry(places, image, start));
		/* A method may be compiled many times, and in many parts. */
		OP_TRY(places->options.merge_names || image->header.kind == OP_IMAGE_GENERATED
			       ? function_by_name(places, function, known)
			       : add_function(places, function, known));
	}
	*id = *known;
	return NULL;
}

static struct op_error *function_at(struct op_places *places, struct op_frame frame, uint32_t *id)
{
	const struct op_sample_file *file = &places->session->images.at[frame.image];
	struct op_image_places *image = &places->images.at[frame.image];
	const struct op_symbol *symbol = op_ranges_find(&file->symbols, frame.offset.value);
	size_t slot = symbol ? (size_t)(symbol - file->symbols.at) + 1 : 0;

	OP_TRY(op_vec_extend(&image->functions, file->symbols.count + 1));
	if (!image->functions.at[slot]) {
		OP_TRY(symbol ? function_of(places, frame.image, symbol, id)
			      : op_places_stand_in(places, frame.image, OP_UNKNOWN, id));
		image->functions.at[slot] = *id + 1;
	}
	*id = image->functions.at[slot] - 1;
	return NULL;
}

static struct op_error *open_lines(struct op_places *places, uint32_t image)
{
	const struct op_image_header *header = &places->session->images.at[image].header;
	struct op_image_places *state = &places->images.at[image];

	bool is_generated = header->kind == OP_IMAGE_GENERATED;

	if (OP_EXCHANGE(state->tried, true) || (header->kind != OP_IMAGE_FILE && !is_generated) ||
	    !places->session->images.at[image].segments.count)
		return NULL;
	struct op_error *error = op_session_open_lines(places->session, image, &state->lines);
	if (!error)
		return NULL;
	state->problem = op_pool_string(&places->text, error->message);
	op_error_free(error);
	OP_TRY_ALLOC(state->problem);
	return NULL;
}

static const char *path_of(struct op_places *places, const struct op_source_frame *source)
{
	if (!source->file || !places->options.lines)
		return "";
	const char *path = op_source_path(source->folder, source->file, &places->text);

	return path ? op_source_map_apply(&places->session->search->source_map, path, &places->text)
		    : NULL;
}

static struct op_error *add_chain(struct op_places *places, struct op_frame frame, uint32_t *id)
{
	struct op_range chain = { .start = places->all.count };

	OP_TRY(op_lines_find_offset(places->images.at[frame.image].lines,
				    &places->session->images.at[frame.image].segments, frame.offset,
				    &places->source_frames));
	op_vec_each(source, &places->source_frames) {
		struct op_place place = { .line = places->options.lines ? source->line : 0 };
		struct op_function inlined = { frame.image, source->function, true, true };

		if (source->function && !places->options.inlines)
			break;
		OP_TRY(source->function ? function_by_name(places, inlined, &place.function)
					: function_at(places, frame, &place.function));
		OP_TRY_ALLOC(place.file = path_of(places, source));
		OP_TRY(op_vec_push(&places->all, place));
	}
	chain.end = places->all.count;
	*id = (uint32_t)places->chains.count;
	return op_vec_push(&places->chains, chain);
}

struct op_error *op_places_find(struct op_places *places, struct op_frame frame,
				struct op_place_chain *chain)
{
	struct op_place_key key = { frame.image, frame.offset.value };
	uint32_t *id;

	if (places->options.lines || places->options.inlines)
		OP_TRY(open_lines(places, frame.image));
	/* Finding the function alone is quicker than remembering it. */
	if (!places->images.at[frame.image].lines) {
		places->lone = (struct op_place){ .file = "" };
		*chain = (struct op_place_chain){ &places->lone, 1 };
		return function_at(places, frame, &places->lone.function);
	}
	OP_TRY(op_place_map_slot(&places->chain_ids, key, OP_NONE, &id));
	if (*id == OP_NONE)
		OP_TRY(add_chain(places, frame, id));

	struct op_range range = places->chains.at[*id];
	*chain = (struct op_place_chain){ places->all.at + range.start, range.end - range.start };
	return NULL;
}
