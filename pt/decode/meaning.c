#include "pt/decode/meaning.h"

static bool read_slot(const op_pt_place_vec *places, uint64_t target, struct op_pt_mark *mark)
{
	uint8_t value;

	for (size_t i = 0; places && i < places->count; i++) {
		const struct op_pt_place *place = &places->at[i];

		if (op_pt_table_value(&place->table, target - place->address, &value)) {
			mark->kind = place->kind;
			mark->value = value;
			return true;
		}
	}
	return false;
}

bool op_pt_event_meaning(const struct op_pt_event *event, const op_pt_place_vec *places,
			 struct op_pt_mark *mark)
{
	*mark = (struct op_pt_mark){ OP_MARK_WRITE, event->time, event->value };
	switch (event->kind) {
	case OP_PT_BRANCH:
		return read_slot(places, event->value, mark);
	case OP_PT_FLUSH:
		mark->kind = OP_MARK_SLOW;
		break;
	case OP_PT_WRITE:
		break;
	case OP_PT_GAP:
		mark->kind = OP_MARK_LOST;
		mark->value = 1;
		break;
	case OP_PT_RESUME:
		return false;
	}
	return true;
}
