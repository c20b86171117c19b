/* A line for each distinct stack, as flame graph tools read them. */
#include "libpp/walk_order.h"
#include "utils/format/export_text.h"
#include "utils/format/format.h"
#include "utils/format/stack_line.h"
#include "utils/text.h"

struct folding {
	struct op_page *page;
	struct op_stack_line line;
	const char *process;
};

static void folding_free(struct folding *folding)
{
	op_stack_line_free(&folding->line);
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

static struct op_error *enter_call(void *context, const struct op_walk_path *path)
{
	struct folding *folding = context;
	const struct op_session *session = folding->page->profile->session;

	if (!op_walk_path_is_root(path))
		return op_stack_line_push(&folding->line, op_vec_last(&path->calls)->frame);
	OP_TRY_ALLOC(folding->process =
			     frame_name(&folding->page->pool,
					session->processes.at[path->group->key.process].name));
	return NULL;
}

static struct op_error *leave_call(void *context, const struct op_walk_path *path)
{
	const struct op_walk_call *call = op_vec_last(&path->calls);
	struct folding *folding = context;
	FILE *out = folding->page->out;

	if (call->self.samples) {
		op_put(out, folding->process);
		fwrite_unlocked(folding->line.text.bytes, 1, folding->line.text.size, out);
		op_put_number(out, " ", call->self.samples);
		putc_unlocked('\n', out);
	}
	if (!op_walk_path_is_root(path))
		op_stack_line_pop(&folding->line, call->frame);
	return NULL;
}

static struct op_error *write_folded(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(folding_free) struct folding folding = { page };

	op_vec_each(frame, &walk->frames) {
		const char *name = frame_name(
			&page->pool,
			op_profile_function(page->profile, frame->place.function)->symbol);

		OP_TRY_ALLOC(name);
		OP_TRY(op_stack_line_add_word(&folding.line,
					      op_pool_printf(&page->pool, ";%s", name)));
	}
	return op_walk_each_call(walk, (struct op_grouping){ .process_name = true },
				 &(struct op_walk_visitor){ &folding, enter_call, leave_call });
}

const struct op_format op_folded_format = {
	.name = "folded",
	.for_machines = true,
	.write_walk = write_folded,
	.file_names = { "*.folded", "*.collapsed" },
	.places.merge_names = true,
	.has_one_event = true,
};
