#include "utils/format/html/stacks.h"

#include "libop/image/demangle.h"
#include "utils/format/html/rows.h"

/* The page's node for one of the walk's stacks, below the node `process`. 0 is none yet. */
struct placed {
	uint32_t process, node;
};

struct adding {
	struct op_html_columns *columns;
	struct op_page *page;
	const struct op_walk *walk;

	struct op_index_map process_named;
	op_id_vec function_of_frame, node_of_process, event_ids;
	OP_VEC(struct placed) placed;	  /* by stack: below the first process that had it */
	struct op_index_map placed_again; /* by process and stack: below the others */
	op_id_vec unplaced;
};

static void adding_free(struct adding *adding)
{
	op_index_map_free(&adding->placed_again);
	op_index_map_free(&adding->process_named);
	op_vec_free(&adding->function_of_frame);
	op_vec_free(&adding->node_of_process);
	op_vec_free(&adding->event_ids);
	op_vec_free(&adding->placed);
	op_vec_free(&adding->unplaced);
}

static struct op_error *add_frames(struct adding *adding)
{
	struct op_page *page = adding->page;

	op_vec_each(frame, &adding->walk->frames) {
		const struct op_function *source =
			op_profile_function(page->profile, frame->place.function);
		OP_AUTO_FREE char *full_name = op_demangle(source->symbol, OP_NAME_FULL);
		struct op_html_function function = { op_page_symbol(page, frame->place.function),
						     op_page_text(page, full_name),
						     op_page_image(page, source->image),
						     frame->kind };

		OP_TRY(op_vec_push(&adding->function_of_frame,
				   op_html_add_function(adding->columns, &function)));
	}
	return NULL;
}

/* Processes of one name share a node. A session's text is interned, so that is one pointer. */
static struct op_error *add_process(struct adding *adding, const char *raw_name, uint32_t *node)
{
	uint32_t *named;

	OP_TRY(op_index_map_slot(&adding->process_named, (uintptr_t)raw_name, 0, &named));
	if (!*named) {
		const char *name = op_page_text(adding->page, *raw_name ? raw_name : OP_UNKNOWN);
		struct op_html_function process = { name, name, "process", OP_HTML_PROCESS };

		*named = op_html_add_node(adding->columns, 0,
					  op_html_add_function(adding->columns, &process));
	}
	*node = *named;
	return NULL;
}

static struct op_error *find_process(struct adding *adding, uint32_t thread, uint32_t *node)
{
	const struct op_session *session = adding->page->profile->session;
	uint32_t process = session->threads.at[thread].process;
	uint32_t *known = &adding->node_of_process.at[process];

	if (!*known)
		OP_TRY(add_process(adding, session->processes.at[process].name, known));
	*node = *known;
	return NULL;
}

/* Where the node for `stack` is kept. Most stacks belong to one process, and need no hashing. */
static struct op_error *slot_of(struct adding *adding, uint32_t process, uint32_t stack,
				uint32_t **slot)
{
	struct placed *first = &adding->placed.at[stack];

	if (first->process && first->process != process)
		return op_index_map_slot(&adding->placed_again, op_pair(process, stack), 0, slot);
	first->process = process;
	*slot = &first->node;
	return NULL;
}

static struct op_error *find_node(struct adding *adding, const struct op_walk_sample *sample,
				  uint32_t *node)
{
	const struct op_trie_node *stacks = adding->walk->stacks.nodes.at;
	uint32_t process, *slot;

	OP_TRY(find_process(adding, sample->thread, &process));
	*node = process;
	for (uint32_t at = sample->stack; at != OP_EMPTY_STACK; at = stacks[at].parent) {
		OP_TRY(slot_of(adding, process, at, &slot));
		if (*slot) {
			*node = *slot;
			break;
		}
		OP_TRY(op_vec_push(&adding->unplaced, at));
	}
	while (adding->unplaced.count) {
		uint32_t at = adding->unplaced.at[--adding->unplaced.count];

		OP_TRY(slot_of(adding, process, at, &slot));
		*node = *slot = op_html_add_node(adding->columns, *node,
						 adding->function_of_frame.at[stacks[at].label]);
	}
	return NULL;
}

static struct op_error *prepare(struct adding *adding)
{
	const struct op_profile *profile = adding->page->profile;

	op_html_add_root(adding->columns);

	OP_TRY(op_vec_extend(&adding->event_ids, profile->session->events.count));
	op_vec_each(section, &profile->sections) {
		uint32_t event = section->group.key.event;

		adding->event_ids.at[event] = op_html_add_event(
			adding->columns, adding->page, &profile->session->events.at[event]);
	}
	OP_TRY(op_vec_extend(&adding->node_of_process, profile->session->processes.count));
	OP_TRY(op_vec_extend(&adding->placed, adding->walk->stacks.nodes.count));
	return add_frames(adding);
}

struct op_error *op_html_add_stacks(struct op_html_columns *columns, struct op_page *page,
				    const struct op_walk *walk)
{
	OP_AUTO_CLEAR(adding_free) struct adding adding = { columns, page, walk };

	OP_TRY(prepare(&adding));
	op_vec_each(sample, &walk->samples) {
		uint32_t node;

		OP_TRY(find_node(&adding, sample, &node));
		op_html_add_sample(columns, node, adding.event_ids.at[sample->event], sample->cost);
	}

	return NULL;
}
