/* A session's regions: how long they took, and which samples fell inside. */
#ifndef OP_PP_REGIONS_H
#define OP_PP_REGIONS_H

#include "libpp/selector.h"

struct op_region_row {
	enum op_region_kind kind;
	const char *name;
	uint64_t count, total_ns, median_ns, p99_ns, max_ns;
	uint64_t samples; /* each counts once, however many instances hold it */
	uint64_t unended, unbegun;
};

struct op_regions {
	OP_VEC(struct op_region_row) rows; /* the longest total first; only with `wants_rows` */
	/* By a sample's place in op_session_each_sample(): 0 unless a selected region holds it. */
	OP_VEC(uint32_t) holder;
};

/* `regions` starts zeroed. Free it even after a failure. Errors: OP_ENOTFOUND for a name. */
OP_MUST_CHECK struct op_error *op_regions_measure(struct op_regions *regions,
						  const struct op_session *session,
						  const struct op_selection *selection,
						  bool wants_rows);
void op_regions_free(struct op_regions *regions);

const char *op_region_kind_name(enum op_region_kind kind);

static inline uint64_t op_region_mean(const struct op_region_row *row)
{
	return row->count ? row->total_ns / row->count : 0;
}

static inline bool op_region_kind_is_instant(enum op_region_kind kind)
{
	return kind >= OP_REGION_MARKER;
}

#endif
