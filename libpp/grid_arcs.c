#include "libpp/grid_filling.h"

/* An arc between two entries, within one group. */
struct link {
	uint32_t caller, callee, group;
	const struct op_tally_entry *last_stack; /* that was counted, so that none counts twice */
	uint64_t samples;
};

struct link_key {
	uint32_t caller, callee, group;
};
OP_MAP(link_map, struct link_key, uint32_t);

/* What is known of a stack's innermost call, while its group is the same. */
struct step {
	uint32_t group_plus_one, link;
};

struct linking {
	struct op_grid_filling *filling;
	OP_VEC(struct link) links;
	struct link_map ids;
	OP_VEC(struct step) steps; /* by stack */
};

static void linking_free(struct linking *linking)
{
	op_vec_free(&linking->links);
	link_map_free(&linking->ids);
	op_vec_free(&linking->steps);
}

static struct op_error *find_link(struct linking *linking, uint32_t group, struct op_frame caller,
				  struct op_frame callee, uint32_t *link)
{
	struct link_key key = { .group = group };
	uint32_t *id;

	OP_TRY(op_grid_entry_at(linking->filling, group, caller, &key.caller));
	OP_TRY(op_grid_entry_at(linking->filling, group, callee, &key.callee));
	OP_TRY(link_map_slot(&linking->ids, key, (uint32_t)linking->links.count, &id));
	*link = *id;
	return *id == linking->links.count
		       ? op_vec_push(&linking->links,
				     (struct link){ key.caller, key.callee, group })
		       : NULL;
}

static struct op_error *find_step(struct linking *linking, uint32_t group, uint32_t stack)
{
	const struct op_session *session = linking->filling->profile->session;
	const struct op_stack *callee = &session->stacks.at[stack];
	struct step *step = &linking->steps.at[stack];
	struct op_frame caller = { OP_NONE };

	*step = (struct step){ group + 1, OP_NONE };
	if (callee->parent >= OP_FIRST_STACK)
		caller = session->frames.at[session->stacks.at[callee->parent].frame];
	else if (!op_ending_is_truncated(callee->parent))
		return NULL;
	return find_link(linking, group, caller, session->frames.at[callee->frame], &step->link);
}

/* A sample counts once for an arc, however often recursion repeats it. */
static struct op_error *count_stack(struct linking *linking, const struct op_tally_entry *counted)
{
	const struct op_session *session = linking->filling->profile->session;

	for (uint32_t stack = (uint32_t)counted->key.at; stack >= OP_FIRST_STACK;
	     stack = session->stacks.at[stack].parent) {
		const struct step *step = &linking->steps.at[stack];

		if (step->group_plus_one != counted->key.group + 1)
			OP_TRY(find_step(linking, counted->key.group, stack));
		if (step->link == OP_NONE)
			continue;

		struct link *link = &linking->links.at[step->link];
		if (OP_EXCHANGE(link->last_stack, counted) != counted)
			link->samples += counted->cost.samples;
	}
	return NULL;
}

static int compare_groups(const void *left, const void *right)
{
	const struct op_tally_entry *const *a = left, *const *b = right;

	return OP_COMPARE((*a)->key.group, (*b)->key.group) ?: OP_COMPARE(*a, *b);
}

static struct op_error *count_stacks(struct linking *linking)
{
	OP_AUTO_VEC OP_VEC(const struct op_tally_entry *) by_group = { 0 };

	OP_TRY(op_vec_extend(&linking->steps, linking->filling->profile->session->stacks.count));
	op_vec_each(counted, &linking->filling->tally->stacks.entries)
		OP_TRY(op_vec_push(&by_group, counted));
	op_vec_sort(&by_group, compare_groups);
	op_vec_each(counted, &by_group)
		OP_TRY(count_stack(linking, *counted));
	return NULL;
}

static struct op_error *post(struct op_grid_filling *filling, const struct link *link,
			     enum op_posting_role role)
{
	bool to_callee = role == OP_POST_CALLER;
	struct op_posting posting = {
		.entry = to_callee ? link->callee : link->caller,
		.column = filling->profile->grid.columns.of_group.at[link->group],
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

	OP_TRY(count_stacks(&linking));
	op_vec_each(counted, &filling->tally->arcs) {
		uint32_t link;

		OP_TRY(find_link(&linking, counted->group, counted->arc->caller,
				 counted->arc->callee, &link));
		linking.links.at[link].samples += counted->arc->samples;
	}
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
