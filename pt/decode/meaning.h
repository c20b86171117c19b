/* What an event in a thread's trace stands for, given where its process has the marker tables. */
#ifndef OP_DECODE_MEANING_H
#define OP_DECODE_MEANING_H

#include "pt/decode/packets.h"
#include "pt/decode/sequence.h"
#include "pt/decode/tables.h"

struct op_pt_place {
	uint64_t address;
	struct op_pt_table table;
	enum op_mark_kind kind; /* of what its slots stand for */
};
typedef OP_VEC(struct op_pt_place) op_pt_place_vec;

/* False if it stands for no marker. `places` may be NULL. */
bool op_pt_event_meaning(const struct op_pt_event *event, const op_pt_place_vec *places,
			 struct op_pt_mark *mark);

#endif
