/* Going through samples and regions, which are unpacked a table at a time and never kept. */
#include <sys/param.h>

#include "libop/session/reader_parts.h"

enum {
	PREFETCH_DISTANCE = 16
};

/* Visitors ask for a sample's last frame, which in a huge session is two cache misses away. */
static inline __attribute__((always_inline)) void prefetch_leaves(const struct op_session *session,
								  const struct op_sample *sample)
{
	uint32_t far = sample[PREFETCH_DISTANCE].stack, near = sample[PREFETCH_DISTANCE / 2].stack;

	if (MAX(far, near) >= session->stacks.count || near < OP_FIRST_STACK)
		return;
	__builtin_prefetch(&session->stacks.at[far]);
	__builtin_prefetch(&session->frames.at[session->stacks.at[near].frame]);
}

struct op_error *op_session_visit_samples(void *context, uint32_t epoch,
					  const struct op_table *table)
{
	const struct op_sample_walk *walk = context;
	const struct op_session *session = walk->session;
	const struct op_sample *samples = table->rows;

	(void)epoch;
	for (size_t i = 0; table->type == OP_TABLE_SAMPLE && i < table->count; i++) {
		const struct op_sample *sample = &samples[i];

		if (i + PREFETCH_DISTANCE < table->count)
			prefetch_leaves(session, sample);
		if (sample->thread >= session->threads.count ||
		    sample->event >= session->events.count || sample->stack < OP_FIRST_STACK ||
		    sample->stack >= session->stacks.count)
			return op_session_inconsistent("timeline");
		OP_TRY(walk->visit(walk->context, sample));
	}
	return NULL;
}

struct op_error *op_session_each_sample(const struct op_session *session, op_sample_visitor *visit,
					void *context)
{
	struct op_sample_walk walk = { session, visit, context };

	return op_session_name_in(op_session_visit_file(session, OP_FILE_TIMELINE, session->epoch,
							op_session_visit_samples, &walk),
				  session->path);
}

struct region_walk {
	const struct op_session *session;
	const struct op_region_visitor *visitor;
};

static struct op_error *check_region(const struct op_session *session, uint32_t thread,
				     uint32_t name)
{
	return thread < session->threads.count && name < session->region_names.count
		       ? NULL
		       : op_session_inconsistent("regions");
}

static struct op_error *visit_regions(void *context, uint32_t epoch, const struct op_table *table)
{
	const struct region_walk *walk = context;
	const struct op_region_visitor *visitor = walk->visitor;
	const struct op_region *regions = table->rows;
	const struct op_instant *instants = table->rows;

	(void)epoch;
	for (size_t i = 0; table->type == OP_TABLE_REGION && i < table->count; i++) {
		OP_TRY(check_region(walk->session, regions[i].thread, regions[i].name));
		OP_TRY(visitor->region(visitor->context, &regions[i]));
	}
	for (size_t i = 0; table->type == OP_TABLE_INSTANT && i < table->count; i++) {
		OP_TRY(check_region(walk->session, instants[i].thread, instants[i].name));
		OP_TRY(visitor->instant(visitor->context, &instants[i]));
	}
	return NULL;
}

struct op_error *op_session_each_region(const struct op_session *session,
					const struct op_region_visitor *visitor)
{
	struct region_walk walk = { session, visitor };

	return op_session_name_in(op_session_visit_file(session, OP_FILE_REGIONS, session->epoch,
							visit_regions, &walk),
				  session->path);
}
