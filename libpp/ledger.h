/* The samples of a growing session, summed by function and by call. Private to libpp. */
#ifndef OP_PP_LEDGER_H
#define OP_PP_LEDGER_H

#include "libpp/live_names.h"
#include "libpp/monitor.h"
#include "libpp/stack_batch.h"

struct op_function_sums {
	struct op_cost self, total;
};

/* A zeroed one is empty. Its ids are the bookkeeper's, and its vectors may be short. */
struct op_ledger {
	struct op_monitor_sums sums;
	OP_VEC(struct op_function_sums) functions;
	OP_VEC(struct op_cost) calls;
};

/* `ledger` starts zeroed. */
OP_MUST_CHECK struct op_error *op_ledger_copy(struct op_ledger *ledger,
					      const struct op_ledger *from);
void op_ledger_free(struct op_ledger *ledger);

struct op_call {
	uint32_t caller; /* OP_NONE for the outermost frame of a whole stack */
	uint32_t callee;
};

/* Fills ledgers. It starts zeroed, and its `names` are renewed before it is used. */
struct op_bookkeeper {
	struct op_live_names names;
	OP_VEC(struct op_call) calls; /* the first OP_FIRST_STACK stand for endings */
	op_id_vec callees_plus_one;   /* by call; 0 for an ending that shows as no function */
	struct op_index_map call_ids;
	struct op_stack_batch batch;
	struct op_survey by_call, by_function;
	struct op_ledger *ledger;
};

/* The ledger is complete only after op_bookkeeper_end(). */
void op_bookkeeper_begin(struct op_bookkeeper *keeper, struct op_ledger *ledger);
OP_MUST_CHECK struct op_error *op_bookkeeper_add(struct op_bookkeeper *keeper, uint32_t stack,
						 struct op_cost cost);
OP_MUST_CHECK struct op_error *op_bookkeeper_end(struct op_bookkeeper *keeper);
void op_bookkeeper_free(struct op_bookkeeper *keeper);

#endif
