#include "libpp/walk.h"

struct visiting {
	const struct op_walk *walk;
	op_walk_region_visitor *visit;
	void *context;
	struct op_selection selection;
	OP_VEC(bool) names_taken;
};

static void visiting_free(struct visiting *visiting)
{
	op_selection_free(&visiting->selection);
	op_vec_free(&visiting->names_taken);
}

/* `region` comes with its start on the clock of its run's host. */
static struct op_error *offer(const struct visiting *visiting, struct op_walk_region *region)
{
	const struct op_run *run =
		op_session_run_of(visiting->walk->profile.session, region->thread);
	uint64_t since_start = region->start > run->start ? region->start - run->start : 0;

	if (!visiting->names_taken.at[region->name->id] ||
	    region->duration < visiting->selection.selector->least_duration ||
	    !op_selection_takes_moment(&visiting->selection, region->thread, since_start))
		return NULL;
	region->start = visiting->walk->run_starts.at[run->id] + since_start;
	return visiting->visit(visiting->context, region);
}

static const struct op_region_name *name_of(const struct visiting *visiting, uint32_t name)
{
	return &visiting->walk->profile.session->region_names.at[name];
}

static struct op_error *offer_region(void *context, const struct op_region *stored)
{
	struct op_walk_region region = { name_of(context, stored->name), stored->thread,
					 stored->end - stored->duration, stored->duration,
					 .is_process_wide = stored->is_process_wide };

	return offer(context, &region);
}

static struct op_error *offer_instant(void *context, const struct op_instant *instant)
{
	struct op_walk_region region = { name_of(context, instant->name), instant->thread,
					 instant->time, .value = (double)instant->value };

	if (region.name->kind == OP_REGION_SIGNED_COUNTER)
		region.value = (double)(int64_t)instant->value;
	if (region.name->kind == OP_REGION_REAL_COUNTER)
		memcpy(&region.value, &instant->value, sizeof(region.value));
	return offer(context, &region);
}

struct op_error *op_walk_each_region(const struct op_walk *walk, op_walk_region_visitor *visit,
				     void *context)
{
	OP_AUTO_CLEAR(visiting_free) struct visiting visiting = { walk, visit, context };
	const struct op_selector *selector = &walk->profile.query->selector;
	const struct op_session *session = walk->profile.session;

	OP_TRY(op_selection_init(&visiting.selection, selector, session));
	op_vec_each(name, &session->region_names)
		OP_TRY(op_vec_push(&visiting.names_taken,
				   op_selector_takes_region(selector, name->name)));
	return op_session_each_region(
		session, &(struct op_region_visitor){ &visiting, offer_region, offer_instant });
}
