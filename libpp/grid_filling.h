/* A grid while it is being filled. Private to libpp. */
#ifndef OP_PP_GRID_FILLING_H
#define OP_PP_GRID_FILLING_H

#include "libpp/tally.h"

enum op_posting_role {
	OP_POST_OWN,
	OP_POST_DETAIL, /* `part` is an address */
	OP_POST_CALLER, /* `part` is an entry */
	OP_POST_CALLEE, /* `part` is an entry, or OP_NONE for the entry's own samples */
};

/* Postings that differ only in `samples` add up. */
struct op_posting {
	uint32_t entry, column;
	uint32_t role;
	uint32_t place; /* of a detail: an index in `detail_places` */
	uint64_t part, samples;
};
typedef OP_VEC(struct op_posting) op_posting_vec;

/* Turn them into the counts and parts of the grid's entries, which must not move afterwards. */
OP_MUST_CHECK struct op_error *op_postings_file(const op_posting_vec *postings,
						const struct op_place *detail_places,
						struct op_grid *grid);

/* What a leaf was found to be. Each column tends to have the same addresses again. */
struct op_grid_finding {
	struct op_frame frame;
	uint32_t program, function, place, entry;
	bool is_set;
};

struct op_grid_filling {
	struct op_profile *profile;
	const struct op_tally *tally;
	op_posting_vec postings;
	OP_VEC(struct op_place) detail_places;
	OP_VEC(struct op_grid_file) files;   /* the images by id, then programs that are none */
	op_id_vec program_of_group;	     /* in `files` */
	struct op_index_map entry_ids;	     /* by program and function */
	struct op_grid_finding recent[1024]; /* by a hash of the offset */
};

/* The entry of the function at `frame`, in a group's program. No image means OP_TRUNCATED. */
OP_MUST_CHECK struct op_error *op_grid_entry_at(struct op_grid_filling *filling, uint32_t group,
						struct op_frame frame, uint32_t *entry);

/* Post the tally's arcs, and those that its stacks hold. */
OP_MUST_CHECK struct op_error *op_grid_post_arcs(struct op_grid_filling *filling);

/* Fill `profile->grid`, and what an assessment needs. */
OP_MUST_CHECK struct op_error *op_grid_populate(struct op_profile *profile,
						const struct op_tally *tally);

#endif
