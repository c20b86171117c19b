/* The parts that a profile is split into. Events always are, since their weights do not add up. */
#ifndef OP_PP_GROUPS_H
#define OP_PP_GROUPS_H

#include "libpp/cost.h"
#include "libpp/selector.h"

/* A zeroed one splits by event alone. */
struct op_grouping {
	bool process, thread, cpu, image;
	bool process_name; /* all processes of one name together */
	bool run;
	bool line; /* splits rows, not groups */
	uint64_t time_slice;
};

/* What OProfile's layouts add up, even where a session keeps it apart. */
struct op_merging {
	bool cpus, threads, processes, unit_masks;
	bool programs; /* a library is then one entry, whoever used it */
};

/* Whether there can be several groups of one event. */
static inline bool op_grouping_splits(const struct op_grouping *by)
{
	return by->process || by->process_name || by->thread || by->cpu || by->image ||
	       by->time_slice;
}

/* Add a list such as "thread,time=100ms". Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_grouping_parse(struct op_grouping *grouping, const char *list);

/* What the grouping does not split by is 0. */
struct op_group_key {
	uint32_t event, process, thread, cpu, image, run;
	uint64_t time; /* where its slice starts */
};
OP_MAP(op_group_map, struct op_group_key, uint32_t);

struct op_group {
	struct op_group_key key;
	struct op_cost cost;
};

/* Set `session` and `by`, and zero the rest. */
struct op_groups {
	const struct op_session *session;
	struct op_grouping by;
	OP_VEC(struct op_group) all;
	struct op_group_map ids;
	struct op_index_map first_with_name;
	op_id_vec latest; /* by thread: 1 more than its last group, which saves most look-ups */
};

/* The id of the hit's group. */
OP_MUST_CHECK struct op_error *op_groups_find(struct op_groups *groups, const struct op_hit *hit,
					      uint32_t *id);
void op_groups_free(struct op_groups *groups);

#endif
