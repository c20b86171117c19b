/* The parts of a profile that come from stacks. Private to libpp. */
#ifndef OP_PP_CALL_GRAPH_H
#define OP_PP_CALL_GRAPH_H

#include "libpp/tally.h"

/* Add the trees, and the rows' totals, to sections that are still in the order of their groups. */
OP_MUST_CHECK struct op_error *op_call_graph_populate(struct op_profile *profile,
						      const struct op_tally *tally);

#endif
