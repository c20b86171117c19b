#include "libpp/grid_filling.h"
#include "libpp/stack_batch.h"

/* An arc between two entries, in one column. Postings add up, so it may be there twice. */
struct link {
	uint32_t caller, callee, column;
	uint64_t samples;
};

/* The entry of a frame, in the program that last had it. */
struct frame_entry {
	uint32_t program_plus_one, entry;
};

struct linking {
	struct op_grid_filling *filling;
	uint32_t group; /* whose stacks are being counted */
	OP_VEC(struct link) links;
	struct op_index_map ids; /* by caller and callee: their latest link */
	OP_VEC(struct frame_entry) frames;
	struct op_stack_batch batch;
	struct op_survey survey;
};

static void linking_free(struct linking *linking)
{
	op_vec_free(&linking->links);
	op_index_map_free(&linking->ids);
	op_vec_free(&linking->frames);
	op_stack_batch_free(&linking->batch);
	op_survey_free(&linking->survey);
}

static uint32_t column_of(const struct linking *linking, uint32_t group)
{
	return linking->filling->profile->grid.columns.of_group.at[group];
}

static uint32_t program_of(const struct linking *linking, uint32_t group)
{
	return linking->filling->program_of_group.at[group];
}

static struct op_error *find_entry(struct linking *linking, uint32_t stack, uint32_t *entry)
{
	const struct op_session *session = linking->batch.session;
	uint32_t program = program_of(linking, linking->group);

	if (stack < OP_FIRST_STACK)
		return op_grid_entry_at(linking->filling, linking->group,
					(struct op_frame){ OP_NONE }, entry);
	uint32_t frame = session->stacks.at[stack].frame;
	struct frame_entry *known = &linking->frames.at[frame];
	if (OP_EXCHANGE(known->program_plus_one, program + 1) != program + 1)
		OP_TRY(op_grid_entry_at(linking->filling, linking->group, session->frames.at[frame],
					&known->entry));
	*entry = known->entry;
	return NULL;
}

static struct op_error *find_link(void *context, uint32_t stack, uint32_t *link)
{
	struct linking *linking = context;
	uint32_t parent = linking->batch.session->stacks.at[stack].parent, caller, callee, *id;

	*link = OP_NONE;
	if (stack < OP_FIRST_STACK || (parent < OP_FIRST_STACK && !op_ending_is_truncated(parent)))
		return NULL;
	OP_TRY(find_entry(linking, parent, &caller));
	OP_TRY(find_entry(linking, stack, &callee));
	OP_TRY(op_index_map_slot(&linking->ids, op_pair(caller, callee), OP_NONE, &id));
	uint32_t column = column_of(linking, linking->group);
	if (*id == OP_NONE || linking->links.at[*id].column != column) {
		*id = (uint32_t)linking->links.count;
		OP_TRY(op_vec_push(&linking->links, (struct link){ caller, callee, column }));
	}
	*link = *id;
	return NULL;
}

static struct op_error *add_batch(void *context, const struct op_call_tree *tree)
{
	struct linking *linking = context;

	OP_TRY(op_call_tree_survey(tree, 0, &linking->survey, 0, NULL));
	op_vec_each(total, &linking->survey.totals)
		linking->links.at[total->function].samples += total->cost.samples;
	return NULL;
}

static struct op_error *count_stacks(struct linking *linking)
{
	const struct op_tally_table *stacks = &linking->filling->tally->stacks;
	OP_AUTO_VEC op_range_vec by_group = { 0 }; /* each ends with its entry's place */

	OP_TRY(op_vec_extend(&linking->frames, linking->batch.session->frames.count));
	for (size_t i = 0; i < stacks->entries.count; i++)
		OP_TRY(op_vec_push(&by_group,
				   (struct op_range){ stacks->entries.at[i].key.group, i }));
	OP_TRY(op_ranges_sort(&by_group));
	op_vec_each(place, &by_group) {
		const struct op_tally_entry *counted = &stacks->entries.at[place->end];
		uint32_t group = counted->key.group;

		/* The processes of one program share their links, unless each has a column. */
		if (program_of(linking, group) != program_of(linking, linking->group) ||
		    column_of(linking, group) != column_of(linking, linking->group))
			OP_TRY(op_stack_batch_flush(&linking->batch));
		linking->group = group;
		OP_TRY(op_stack_batch_add(&linking->batch, (uint32_t)counted->key.at,
					  counted->cost));
	}
	return op_stack_batch_flush(&linking->batch);
}

static struct op_error *add_stored_arc(struct linking *linking, const struct op_tally_arc *counted)
{
	struct link link = { .column = column_of(linking, counted->group),
			     .samples = counted->arc->samples };

	OP_TRY(op_grid_entry_at(linking->filling, counted->group, counted->arc->caller,
				&link.caller));
	OP_TRY(op_grid_entry_at(linking->filling, counted->group, counted->arc->callee,
				&link.callee));
	return op_vec_push(&linking->links, link);
}

static struct op_error *post(struct op_grid_filling *filling, const struct link *link,
			     enum op_posting_role role)
{
	bool to_callee = role == OP_POST_CALLER;
	struct op_posting posting = {
		.entry = to_callee ? link->callee : link->caller,
		.column = link->column,
		.role = role,
		.part = to_callee ? link->caller : link->callee,
		.samples = link->samples,
	};

	return op_vec_push(&filling->postings, posting);
}

struct op_error *op_grid_post_arcs(struct op_grid_filling *filling)
{
	OP_AUTO_CLEAR(linking_free) struct linking linking = { filling };
	struct op_grid *grid = &filling->profile->grid;

	linking.batch = (struct op_stack_batch){ filling->profile->session, &linking, find_link,
						 add_batch };
	OP_TRY(count_stacks(&linking));
	op_vec_each(counted, &filling->tally->arcs)
		OP_TRY(add_stored_arc(&linking, counted));
	grid->has_arcs = linking.links.count > 0;
	op_vec_each(link, &linking.links) {
		OP_TRY(post(filling, link, OP_POST_CALLER));
		OP_TRY(post(filling, link, OP_POST_CALLEE));
	}
	/* An entry is among its own callees even with no samples. */
	for (uint32_t entry = 0; entry < grid->entries.count; entry++)
		OP_TRY(post(filling, &(struct link){ entry, OP_NONE }, OP_POST_CALLEE));
	return NULL;
}
