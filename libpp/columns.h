/* The columns of a grid: its groups, less what is merged, by the numbers that users know. */
#ifndef OP_PP_COLUMNS_H
#define OP_PP_COLUMNS_H

#include "libop/session/event_name.h"
#include "libpp/groups.h"

/* An event as OProfile sets one up. */
struct op_event_setup {
	char name[OP_EVENT_NAME_SIZE];
	uint64_t count; /* events between samples; their mean, if it was sampled by frequency */
	uint64_t unit_mask;
};

struct op_column {
	uint32_t pid, tid, cpu; /* OP_NONE where they are not kept apart */
	uint32_t event;		/* an index in `events` */
	uint64_t samples;
};

struct op_columns {
	OP_VEC(struct op_event_setup) events; /* of the groups, by unit mask and then name */
	OP_VEC(struct op_column) all;	      /* by pid, tid, event and CPU */
	op_id_vec of_group;
};

/* What the columns differ in. Thread ids tell processes apart too. */
enum op_axis {
	OP_AXIS_EVENT = 1,
	OP_AXIS_PROCESS = 2,
	OP_AXIS_THREAD = 4,
	OP_AXIS_CPU = 8,
};

/* `asked`, and what the session was recorded to keep apart, less what is `merged`. */
struct op_grouping op_columns_grouping(const struct op_session *session, struct op_grouping asked,
				       struct op_merging merged);

/*
 * `groups` are by process and by `split`. `columns` starts zeroed, and gets no samples. Free it
 * even after a failure.
 */
OP_MUST_CHECK struct op_error *op_columns_find(struct op_columns *columns,
					       const struct op_groups *groups,
					       struct op_grouping split, struct op_merging merged);
void op_columns_free(struct op_columns *columns);

/* A set of enum op_axis. A single column has none. */
unsigned op_columns_axes(const struct op_columns *columns);

#endif
