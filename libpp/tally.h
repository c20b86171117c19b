/* A session's selected samples, added up by group and place. Private to libpp. */
#ifndef OP_PP_TALLY_H
#define OP_PP_TALLY_H

#include "libpp/profile.h"

/* `at` is an offset in `image`, or the id of a stack. */
struct op_tally_key {
	uint32_t group, image;
	uint64_t at;
};
OP_MAP(op_tally_map, struct op_tally_key, uint32_t);

struct op_tally_entry {
	struct op_tally_key key;
	struct op_cost cost;
};

/* Entries are in the order that they first appeared. Several may have one key, and add up. */
struct op_tally_table {
	OP_VEC(struct op_tally_entry) entries;
	op_id_vec newest_by_id;	 /* 1 more than an entry's place, or 0 */
	struct op_tally_map ids; /* of the older groups */
};

struct op_tally_arc {
	uint32_t group;
	const struct op_arc *arc;
};

struct op_tally {
	struct op_groups groups;
	struct op_tally_table leaves; /* by image and offset */
	/* Only for views with trees or arcs: */
	struct op_tally_table stacks;	 /* by stack id */
	struct op_tally_table stackless; /* the leaves that were imported with no stack */
	OP_VEC(struct op_tally_arc) arcs;
	struct op_regions regions;
	uint64_t unselected_samples;
};

/* `tally` starts zeroed. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_tally_count(struct op_tally *tally,
					      const struct op_session *session,
					      const struct op_query *query);
void op_tally_free(struct op_tally *tally);

/* Count one of the leaves, which is in `function`, for the profile's assessment. */
OP_MUST_CHECK struct op_error *op_profile_note_leaf(struct op_profile *profile,
						    const struct op_tally_entry *leaf,
						    uint32_t function);

#endif
