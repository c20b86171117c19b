#include "libop/session/bindings.h"

struct place {
	uint64_t image, offset;
};
OP_MAP(binding_map, struct place, struct op_frame);

struct moved_count {
	uint32_t image;
	struct op_count count;
};

static struct op_error *index_bindings(const struct op_session *session, struct binding_map *map)
{
	for (size_t image = 0; image < session->images.count; image++) {
		op_vec_each(binding, &session->images.at[image].bindings) {
			struct op_frame *frame;

			/* A compacted file can be ahead of the epochs that were taken. */
			if (binding->frame.image >= session->images.count)
				continue;
			OP_TRY(binding_map_slot(map, (struct place){ image, binding->offset.value },
						binding->frame, &frame));
			*frame = binding->frame;
		}
	}
	return NULL;
}

static struct op_error *move_counts(struct op_session *session, const struct binding_map *map)
{
	OP_AUTO_VEC OP_VEC(struct moved_count) moved = { 0 };

	for (size_t image = 0; image < session->images.count; image++) {
		struct op_sample_file *file = &session->images.at[image];
		size_t kept = 0;

		if (!file->bindings.count)
			continue;
		op_vec_each(count, &file->counts) {
			const struct op_frame *frame =
				binding_map_find(map, (struct place){ image, count->offset.value });

			if (!frame) {
				file->counts.at[kept++] = *count;
				continue;
			}
			count->offset = frame->offset;
			OP_TRY(op_vec_push(&moved, (struct moved_count){ frame->image, *count }));
		}
		file->counts.count = kept;
	}
	op_vec_each(each, &moved)
		OP_TRY(op_vec_push(&session->images.at[each->image].counts, each->count));
	return NULL;
}

struct op_error *op_bindings_apply(struct op_session *session)
{
	OP_AUTO_CLEAR(binding_map_free) struct binding_map map = { 0 };

	OP_TRY(index_bindings(session, &map));
	if (!op_map_count(&map))
		return NULL;
	op_vec_each(frame, &session->frames) {
		const struct op_frame *bound =
			binding_map_find(&map, (struct place){ frame->image, frame->offset.value });

		if (bound)
			*frame = *bound;
	}
	return move_counts(session, &map);
}
