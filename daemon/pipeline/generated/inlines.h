/* iJIT announces each inlined call by itself. This weaves them into their method's rows. */
#ifndef OP_GENERATED_INLINES_H
#define OP_GENERATED_INLINES_H

#include "daemon/pipeline/generated/code_map.h"

/* `listing` starts empty, and stays so if nothing is inlined in `method`. */
OP_MUST_CHECK struct op_error *op_inlines_list(const struct op_code_map *map,
					       const struct op_code_event *method,
					       struct op_listing *listing);

#endif
