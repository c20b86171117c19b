#include "utils/format/html/stacks.h"

#include "libop/image/demangle.h"
#include "utils/format/html/rows.h"

/* Where one of the walk's stacks is in the tree, when it is below `process`. */
struct placed {
	uint32_t process, node;
};

struct adding {
	struct op_html_columns *columns;
	struct op_page *page;
	const struct op_walk *walk;
	struct op_trie tree; /* labelled with the page's functions; processes come first */
	struct op_index_map process_named;
	op_id_vec function_of_frame, node_of_process, event_ids;
	OP_VEC(struct placed) placed;
	op_id_vec unplaced;
};

static void adding_free(struct adding *adding)
{
	op_trie_free(&adding->tree);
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
	uint32_t *function;

	OP_TRY(op_index_map_slot(&adding->process_named, (uintptr_t)raw_name, OP_NONE, &function));
	if (*function == OP_NONE) {
		const char *name = op_page_text(adding->page, *raw_name ? raw_name : OP_UNKNOWN);

		*function = op_html_add_function(
			adding->columns,
			&(struct op_html_function){ name, name, "process", OP_HTML_PROCESS });
	}
	return op_trie_descend(&adding->tree, *function, node);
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

static struct op_error *find_node(struct adding *adding, const struct op_walk_sample *sample,
				  uint32_t *node)
{
	const struct op_trie_node *stacks = adding->walk->stacks.nodes.at;
	struct placed *placed = adding->placed.at;
	uint32_t process, at = sample->stack;

	OP_TRY(find_process(adding, sample->thread, &process));
	placed[OP_EMPTY_STACK] = (struct placed){ process, process };
	for (; placed[at].process != process; at = stacks[at].parent)
		OP_TRY(op_vec_push(&adding->unplaced, at));
	for (*node = placed[at].node; adding->unplaced.count;) {
		at = adding->unplaced.at[--adding->unplaced.count];
		OP_TRY(op_trie_descend(&adding->tree,
				       adding->function_of_frame.at[stacks[at].label], node));
		placed[at] = (struct placed){ process, *node };
	}
	return NULL;
}

static struct op_error *prepare(struct adding *adding)
{
	const struct op_profile *profile = adding->page->profile;

	op_html_add_root(adding->columns);
	OP_TRY(op_trie_init(&adding->tree, 1));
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
	for (size_t i = 1; i < adding.tree.nodes.count; i++)
		op_html_add_node(columns, adding.tree.nodes.at[i].parent,
				 adding.tree.nodes.at[i].label);
	return NULL;
}
