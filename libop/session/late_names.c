#include "libop/session/late_names.h"

#include "libop/image/elf_symbols.h"
#include "libop/session/lookup.h"

struct naming {
	struct op_buffer bytes; /* of `table` */
	struct op_symtab table;
	bool *is_hit; /* for each of its pieces */
	bool has_unnamed;
	const struct op_symbol *last; /* hits come in runs, so this saves most searches */
};

struct namings {
	struct op_session *session;
	OP_VEC(struct naming) images;
};

static void namings_free(struct namings *namings)
{
	op_vec_each(naming, &namings->images) {
		op_buffer_free(&naming->bytes);
		free(naming->is_hit);
	}
	op_vec_free(&namings->images);
}

typedef void hit_visitor(struct naming *naming, const struct op_sample_file *file,
			 struct op_file_offset offset);

static void each_hit(struct namings *namings, hit_visitor *visit)
{
	const struct op_session *session = namings->session;
	const struct op_sample_file *files = session->images.at;
	struct naming *images = namings->images.at;

	for (size_t id = 0; id < session->images.count; id++)
		op_vec_each(count, &files[id].counts)
			visit(&images[id], &files[id], count->offset);
	op_vec_each(frame, &session->frames)
		visit(&images[frame->image], &files[frame->image], frame->offset);
	op_vec_each(arc, &session->arcs) {
		visit(&images[arc->caller.image], &files[arc->caller.image], arc->caller.offset);
		visit(&images[arc->callee.image], &files[arc->callee.image], arc->callee.offset);
	}
}

static void note_if_unnamed(struct naming *naming, const struct op_sample_file *file,
			    struct op_file_offset offset)
{
	const struct op_symbol *last = naming->last;

	if (naming->has_unnamed || file->header.kind != OP_IMAGE_FILE ||
	    (last && offset.value >= last->offsets.start && offset.value < last->offsets.end))
		return;
	naming->last = op_ranges_find(&file->symbols, offset.value);
	naming->has_unnamed = !naming->last || !*naming->last->name;
}

static void mark_piece(struct naming *naming, const struct op_sample_file *file,
		       struct op_file_offset offset)
{
	const struct op_symtab_piece *piece =
		naming->is_hit ? op_symtab_find(&naming->table, offset) : NULL;

	(void)file;
	if (piece)
		naming->is_hit[piece - naming->table.at] = true;
}

/* What only the image could tell, such as its PLT stubs and unwind entries, is in these. */
static struct op_error *add_stored(const struct op_sample_file *file,
				   struct op_symtab_builder *known)
{
	op_vec_each(symbol, &file->symbols) {
		struct op_range whole = { symbol->offsets.start - symbol->into_function,
					  symbol->offsets.end };

		if (*symbol->name)
			OP_TRY(op_vec_push(&known->candidates,
					   (struct op_symbol_candidate){ whole, symbol->name,
									 OP_RANK_LABEL, true }));
		else
			OP_TRY(op_vec_push(&known->unwind_entries, whole));
	}
	return NULL;
}

static struct op_error *keep_symbols(struct op_session *session, uint32_t id,
				     const struct op_symtab *table, const bool *wanted)
{
	struct op_sample_file *file = &session->images.at[id];

	file->symbols.count = 0;
	for (const struct op_symtab_piece *piece = table->at; piece < table->at + table->count;
	     piece++) {
		if (!wanted[piece - table->at])
			continue;
		const char *name =
			op_pool_string(op_session_text(session), op_symtab_name(table, piece));
		OP_TRY_ALLOC(name);
		OP_TRY(op_vec_push(
			&file->symbols,
			(struct op_symbol){ piece->offsets, piece->into_function, name }));
	}
	return NULL;
}

/* For an image that could not be read at the time. Only a build id proves that this is the one. */
static struct op_error *read_image(struct op_session *session, uint32_t id, struct op_buffer *table)
{
	struct op_sample_file *file = &session->images.at[id];
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	if (!*file->header.identity.build_id.hex ||
	    !op_succeeded(op_session_open_image(session, id, &image)))
		return NULL;
	op_vec_each(segment, &op_image_info(image)->segments)
		OP_TRY(op_vec_push(&file->segments, *segment));
	file->header.machine = op_image_info(image)->machine;
	file->header.problem = "";
	return op_elf_symbols_read(image, table);
}

/* The same as add_stored(), from the table that read_image() made. */
static struct op_error *store_whole_table(struct op_session *session, uint32_t id,
					  struct op_buffer *bytes)
{
	struct op_symtab table;

	OP_TRY(op_symtab_view(bytes->bytes, bytes->size, &table));
	OP_AUTO_FREE bool *all = malloc(table.count + 1);
	OP_TRY_ALLOC(all);
	memset(all, true, table.count);
	bytes->size = 0;
	return keep_symbols(session, id, &table, all);
}

static struct op_error *make_table(struct op_session *session, uint32_t id, struct naming *naming)
{
	OP_AUTO_CLEAR(op_symtab_builder_free) struct op_symtab_builder known = { 0 };
	OP_AUTO(op_image_close) struct op_image *debug = NULL;
	struct op_sample_file *file = &session->images.at[id];

	if (!file->segments.count)
		OP_TRY(read_image(session, id, &naming->bytes));
	if (naming->bytes.size)
		OP_TRY(store_whole_table(session, id, &naming->bytes));
	/* With overlays, a symbol's address does not tell its offset. */
	if (!file->segments.count || op_segments_overlap(&file->segments))
		return NULL;
	struct op_error *missing = op_session_open_symbols(session, id, &debug);
	if (missing) {
		file->why_unnamed = op_pool_string(op_session_text(session), missing->message);
		op_error_free(missing);
		return file->why_unnamed ? NULL : op_error_nomem();
	}
	if (!debug)
		return NULL;
	OP_TRY(add_stored(file, &known));
	OP_TRY(op_elf_symbols_merge(debug, &file->segments, &known, &naming->bytes));
	OP_TRY(op_symtab_view(naming->bytes.bytes, naming->bytes.size, &naming->table));
	OP_TRY_ALLOC(naming->is_hit = calloc(naming->table.count + 1, sizeof(bool)));
	return NULL;
}

struct op_error *op_session_name_late(struct op_session *session)
{
	OP_AUTO_CLEAR(namings_free) struct namings namings = { session };
	bool has_tables = false;

	OP_TRY(op_vec_extend(&namings.images, session->images.count));
	each_hit(&namings, note_if_unnamed);
	for (uint32_t id = 0; id < session->images.count; id++) {
		if (namings.images.at[id].has_unnamed && !session->images.at[id].why_unnamed)
			OP_TRY(make_table(session, id, &namings.images.at[id]));
		has_tables |= !!namings.images.at[id].is_hit;
	}
	if (has_tables)
		each_hit(&namings, mark_piece);
	for (uint32_t id = 0; id < session->images.count; id++) {
		struct naming *naming = &namings.images.at[id];
		const struct op_sample_file *file = &session->images.at[id];

		if (!naming->is_hit)
			continue;
		/* During a recording, a symbol may be stored before the frame that is in it. */
		op_vec_each(symbol, &file->symbols)
			mark_piece(naming, file, (struct op_file_offset){ symbol->offsets.start });
		OP_TRY(keep_symbols(session, id, &naming->table, naming->is_hit));
	}
	return NULL;
}
