/* From offsets in images to functions, lines and inlined calls. Each is looked up once. */
#ifndef OP_PP_PLACES_H
#define OP_PP_PLACES_H

#include "libop/image/lines.h"
#include "libop/session/reader.h"

#define OP_UNKNOWN "[unknown]"
#define OP_TRUNCATED "[truncated]"

struct op_function {
	uint32_t image;	    /* OP_NONE for OP_TRUNCATED */
	const char *symbol; /* mangled, or in square brackets if it has no name */
	bool named, inlined;
};

struct op_place {
	uint32_t function;
	uint32_t line;
	const char *file; /* interned; "" if unknown */
};

/* A function and the calls inlined in it, outermost first. It lasts until the next look-up. */
struct op_place_chain {
	const struct op_place *at;
	size_t count;
};

struct op_place_options {
	bool lines, inlines;
	/* Functions with one OP_NAME_PLAIN name are one, and `symbol` is that name. */
	bool merge_names;
};

struct op_image_places {
	uint32_t shown_as; /* generated code of one program is in many images, but reads as the
			      first */
	/* For code with no symbol, then by symbol: 1 more than its function, or 0. */
	OP_VEC(uint32_t) functions;
	bool tried;
	struct op_lines *lines;
	const char *problem; /* why there are none */
};

struct op_place_key {
	uint64_t image, at;
};
OP_MAP(op_place_map, struct op_place_key, uint32_t);

struct op_places {
	const struct op_session *session;
	struct op_place_options options;
	bool has_stacks; /* then a sample from a run without them must not pass for a root */
	struct op_pool text;
	OP_VEC(struct op_function) functions;
	OP_VEC(struct op_image_places) images;

	struct op_place_map by_start, by_name, chain_ids;
	OP_VEC(struct op_place) all;
	OP_VEC(struct op_range) chains; /* of `all` */
	op_source_frame_vec source_frames;
	struct op_place lone; /* the last chain, if it was in an image without lines */
};

/* `places` starts zeroed. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_places_init(struct op_places *places,
					      const struct op_session *session,
					      struct op_place_options options);
void op_places_free(struct op_places *places);

OP_MUST_CHECK struct op_error *op_places_find(struct op_places *places, struct op_frame frame,
					      struct op_place_chain *chain);

/* The function of an image that is known by a name alone, such as OP_UNKNOWN. */
OP_MUST_CHECK struct op_error *op_places_stand_in(struct op_places *places, uint32_t image,
						  const char *name, uint32_t *function);

/* `*function` is OP_TRUNCATED if stacks with that ending start with it, and else OP_NONE. */
OP_MUST_CHECK struct op_error *op_places_of_ending(struct op_places *places, enum op_ending ending,
						   uint32_t *function);

/* Its path, or with `brief` the last part; then "@0xOFFSET" if it is embedded. NULL: no memory. */
const char *op_image_label(const struct op_image_header *header, bool brief, struct op_pool *pool);

#endif
