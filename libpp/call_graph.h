/* The parts of a profile that come from stacks. Private to libpp. */
#ifndef OP_PP_CALL_GRAPH_H
#define OP_PP_CALL_GRAPH_H

#include "libpp/tally.h"

/*
 * Fill `calls`; for a call graph, turn it into the sections' trees and the rows' totals. The
 * sections are still in the order of their groups. `tally` is emptied, to make room.
 */
OP_MUST_CHECK struct op_error *op_call_graph_populate(struct op_profile *profile,
						      struct op_tally *tally);

#endif
