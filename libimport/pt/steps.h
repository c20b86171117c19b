/* All that matters in a trace, from its sideband and all its streams, in order of time. */
#ifndef OP_IMPORT_PT_STEPS_H
#define OP_IMPORT_PT_STEPS_H

#include "libimport/pt/places.h"
#include "pt/decode/packets.h"

enum op_pt_step_kind {
	OP_PT_STEP_RECORD,
	OP_PT_STEP_SWITCH,
	OP_PT_STEP_EVENT,
};

struct op_pt_step {
	struct op_range time; /* only its start is used, as the key of the sort */
	enum op_pt_step_kind kind;
	uint32_t stream;
	union {
		const struct op_record *record;
		const struct op_pt_switch *to;
		struct op_pt_event event;
	};
};
typedef OP_VEC(struct op_pt_step) op_pt_step_vec;

/* `places` has been surveyed. The steps point into `trace`. */
OP_MUST_CHECK struct op_error *op_pt_steps_decode(struct op_pt_trace *trace,
						  const struct op_pt_places *places,
						  op_pt_step_vec *steps);

#endif
