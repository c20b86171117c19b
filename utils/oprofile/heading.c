#include "utils/oprofile/heading.h"

#include <inttypes.h>

#include "daemon/live/events.h"
#include "utils/text.h"

struct op_error *op_heading_write_cpu(FILE *out, const char *prefix,
				      const struct op_session *session)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const struct op_run *run = &session->runs.at[0];
	const char *name = *run->cpu_name ? run->cpu_name : run->machine;

	OP_TRY_ALLOC(name = op_text_escape(&pool, *name ? name : "unknown", ""));
	fprintf(out, "%sCPU: %s", prefix, name);
	if (run->cpu_khz)
		fprintf(out, ", speed %g MHz (estimated)", run->cpu_khz / 1e3);
	fputc('\n', out);
	return NULL;
}

struct op_error *op_heading_write_event(FILE *out, const char *prefix, struct op_event_setup setup)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const char *name = op_text_escape(&pool, setup.name, "");

	OP_TRY_ALLOC(name);
	if (!strcmp(name, "TIMER") && !setup.count) {
		fprintf(out, "%sProfiling through timer interrupt\n", prefix);
		return NULL;
	}
	fprintf(out,
		"%sCounted %s events (%s) with a unit mask of 0x%02" PRIx64 " (%s) count %" PRIu64
		"\n",
		prefix, name, op_event_description(setup.name) ?: "No description", setup.unit_mask,
		setup.unit_mask ? "No description" : "No unit mask", setup.count);
	return NULL;
}
