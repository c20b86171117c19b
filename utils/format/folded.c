#include <inttypes.h>

#include "libop/base/buffer.h"
#include "utils/format/format.h"
#include "utils/text.h"

struct folding {
	struct op_page *page;
	OP_VEC(const char *) names; /* by function */
	struct op_buffer line;
	OP_VEC(size_t) ends; /* in `line`, of the process's name and then of each frame */
};

static void folding_free(struct folding *folding)
{
	op_vec_free(&folding->names);
	op_buffer_free(&folding->line);
	op_vec_free(&folding->ends);
}

static const char *frame_name(struct op_pool *pool, const char *raw)
{
	char *name = (char *)op_text_escape(pool, *raw ? raw : OP_UNKNOWN, ";");
	char *space = name ? strrchr(name, ' ') : NULL;

	/* Readers would take the number at the end of "worker 2" for a count. */
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	return name;
}

static struct op_error *add_name(struct folding *folding, const char *name)
{
	OP_TRY_ALLOC(name);
	op_buffer_bytes(&folding->line, ";", folding->ends.count > 0);
	op_buffer_bytes(&folding->line, name, strlen(name));
	OP_TRY(op_buffer_check(&folding->line));
	return op_vec_push(&folding->ends, folding->line.size);
}

static struct op_error *write_section(struct folding *folding, const struct op_section *section)
{
	struct op_page *page = folding->page;
	const struct op_profile *profile = page->profile;
	const char *process = profile->session->processes.at[section->group.key.process].name;

	folding->line.size = folding->ends.count = 0;
	OP_TRY(add_name(folding, frame_name(&page->pool, process)));
	op_vec_each(call, &section->callees) {
		const char **name = &folding->names.at[call->function];

		if (!*name)
			*name = frame_name(&page->pool,
					   op_profile_function(profile, call->function)->symbol);
		folding->ends.count = (size_t)call->depth + 1;
		folding->line.size = *op_vec_last(&folding->ends);
		OP_TRY(add_name(folding, *name));
		if (!call->self.samples)
			continue;
		fwrite(folding->line.bytes, 1, folding->line.size, page->out);
		fprintf(page->out, " %" PRIu64 "\n", call->self.samples);
	}
	return NULL;
}

static struct op_error *write_folded(struct op_page *page)
{
	OP_AUTO_CLEAR(folding_free) struct folding folding = { .page = page };

	OP_TRY(op_vec_extend(&folding.names, page->profile->places.functions.count));
	op_vec_each(section, &page->profile->sections)
		OP_TRY(write_section(&folding, section));
	return NULL;
}

const struct op_format op_folded_format = {
	.name = "folded",
	.for_machines = true,
	.write = write_folded,
	.file_names = { "*.folded", "*.collapsed" },
	.places.merge_names = true,
	.has_one_event = true,
};
