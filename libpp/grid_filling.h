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

struct op_posting_key {
	uint32_t entry, role;
	uint64_t part, column;
};
OP_MAP(op_posting_map, struct op_posting_key, uint32_t);

struct op_posting {
	struct op_posting_key key;
	uint64_t samples;
	struct op_place place;
};

struct op_postings {
	OP_VEC(struct op_posting) all;
	struct op_posting_map ids;
};

/* Add to the posting with that key. */
OP_MUST_CHECK struct op_error *op_postings_add(struct op_postings *postings,
					       struct op_posting posting);
/* Turn them into the counts and parts of the grid's entries, which must not move afterwards. */
OP_MUST_CHECK struct op_error *op_postings_file(struct op_postings *postings, struct op_grid *grid);
void op_postings_free(struct op_postings *postings);

struct op_grid_filling {
	struct op_profile *profile;
	const struct op_tally *tally;
	struct op_postings postings;
	OP_VEC(struct op_grid_file) files; /* the images by id, then programs that are none */
	op_id_vec program_of_group;	   /* in `files` */
	struct op_index_map entry_ids;	   /* by program and function */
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
