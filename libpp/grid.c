#include "libop/base/file.h"
#include "libpp/grid_filling.h"

static void filling_free(struct op_grid_filling *filling)
{
	op_vec_free(&filling->postings);
	op_vec_free(&filling->detail_places);
	op_vec_free(&filling->files);
	op_vec_free(&filling->program_of_group);
	op_index_map_free(&filling->entry_ids);
}

static struct op_error *add_file(struct op_grid_filling *filling, struct op_image_header header)
{
	struct op_pool *text = &filling->profile->places.text;
	struct op_grid_file file = {
		.name = *header.member ? op_path_base(header.member)
				       : op_image_label(&header, true, text),
		.path = op_image_label(&header, false, text),
	};

	OP_TRY_ALLOC(file.name && file.path && (file.path = op_pool_string(text, file.path)));
	if (*header.found_at)
		header.path = header.found_at;
	OP_TRY_ALLOC(file.found_at = op_image_label(&header, false, text));
	return op_vec_push(&filling->files, file);
}

static struct op_error *add_files(struct op_grid_filling *filling)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map by_path = { 0 };
	const struct op_session *session = filling->profile->session;
	uint32_t *id;

	for (uint32_t image = 0; image < session->images.count; image++) {
		OP_TRY(add_file(filling, session->images.at[image].header));
		OP_TRY(op_index_map_slot(&by_path, (uintptr_t)op_vec_last(&filling->files)->path,
					 image, &id));
	}
	op_vec_each(group, &filling->tally->groups.all) {
		const struct op_process *process = &session->processes.at[group->key.process];
		const char *path = op_pool_string(&filling->profile->places.text, process->program);

		OP_TRY_ALLOC(path);
		OP_TRY(op_index_map_slot(&by_path, (uintptr_t)path, (uint32_t)filling->files.count,
					 &id));
		if (*id == filling->files.count)
			OP_TRY(op_vec_push(
				&filling->files,
				(struct op_grid_file){ op_path_base(path), path, path }));
		OP_TRY(op_vec_push(&filling->program_of_group, *id));
	}
	return NULL;
}

/* Without an address of its own, a place goes by its offset. */
static struct op_image_addr address_of(const struct op_session *session, struct op_frame frame)
{
	struct op_image_addr address = { frame.offset.value };

	op_segments_address(&session->images.at[frame.image].segments, frame.offset, &address);
	return address;
}

static struct op_error *locate(struct op_profile *profile, struct op_frame frame,
			       struct op_grid_entry *entry)
{
	const struct op_sample_file *image = &profile->session->images.at[frame.image];
	const struct op_symbol *symbol = op_ranges_find(&image->symbols, frame.offset.value);
	struct op_place_chain chain;

	if (!symbol) {
		if (image->header.kind == OP_IMAGE_ANONYMOUS)
			entry->name = entry->image.name;
		return NULL;
	}
	entry->start.offset.value = symbol->offsets.start - symbol->into_function;
	entry->size = symbol->offsets.end - entry->start.offset.value;
	entry->address = address_of(profile->session, entry->start);
	OP_TRY(op_places_find(&profile->places, entry->start, &chain));
	entry->place.file = chain.at[0].file;
	entry->place.line = chain.at[0].line;
	return NULL;
}

static struct op_error *add_entry(struct op_grid_filling *filling, uint32_t program,
				  uint32_t function, struct op_frame frame)
{
	struct op_profile *profile = filling->profile;
	const struct op_grid_request *request = &profile->query->grid;
	const char *mangled = op_profile_function(profile, function)->symbol;
	bool has_image = frame.image != OP_NONE;
	struct op_grid_entry entry = {
		.program = filling->files.at[program],
		.image = filling->files.at[has_image ? frame.image : program],
		.name = request->name
				? request->name(request->context, mangled, &profile->places.text)
				: mangled,
		.is_taken = !request->takes || request->takes(request->context, mangled),
		.start.image = frame.image,
		.place = { .function = function, .file = "" },
	};

	OP_TRY_ALLOC(entry.name);
	if (has_image && !request->images)
		OP_TRY(locate(profile, frame, &entry));
	return op_vec_push(&profile->grid.entries, entry);
}

static struct op_error *entry_of(struct op_grid_filling *filling, uint32_t group, uint32_t function,
				 struct op_frame frame, uint32_t *entry)
{
	const struct op_profile *profile = filling->profile;
	uint32_t program = filling->program_of_group.at[group], *id;

	/* Where no program is known, an image is its own. */
	if (frame.image != OP_NONE &&
	    (profile->query->grid.merged.programs || !*filling->files.at[program].path))
		program = profile->places.images.at[frame.image].shown_as;
	OP_TRY(op_index_map_slot(&filling->entry_ids, op_pair(program, function),
				 (uint32_t)profile->grid.entries.count, &id));
	*entry = *id;
	return *id == profile->grid.entries.count ? add_entry(filling, program, function, frame)
						  : NULL;
}

struct op_error *op_grid_entry_at(struct op_grid_filling *filling, uint32_t group,
				  struct op_frame frame, uint32_t *entry)
{
	struct op_places *places = &filling->profile->places;
	struct op_place_chain chain;
	uint32_t function;

	if (frame.image == OP_NONE) {
		OP_TRY(op_places_stand_in(places, OP_NONE, OP_TRUNCATED, &function));
	} else {
		OP_TRY(op_places_find(places, frame, &chain));
		function = chain.at[0].function;
	}
	return entry_of(filling, group, function, frame, entry);
}

static struct op_error *find_leaf(struct op_grid_filling *filling, struct op_tally_key leaf,
				  struct op_grid_finding *found)
{
	struct op_places *places = &filling->profile->places;
	uint32_t program = filling->program_of_group.at[leaf.group];
	struct op_place_chain chain;

	if (found->is_set && found->frame.image == leaf.image &&
	    found->frame.offset.value == leaf.at && found->program == program)
		return NULL;
	*found = (struct op_grid_finding){ { leaf.image, { leaf.at } }, program, .is_set = true };
	OP_TRY(op_places_find(places, found->frame, &chain));
	found->place = (uint32_t)filling->detail_places.count;
	if (filling->profile->query->grid.details)
		OP_TRY(op_vec_push(&filling->detail_places, *op_vec_last(&chain)));

	uint32_t function = found->function = chain.at[0].function;
	if (filling->profile->query->grid.images)
		OP_TRY(op_places_stand_in(places, leaf.image, OP_UNKNOWN, &function));
	return entry_of(filling, leaf.group, function, found->frame, &found->entry);
}

static struct op_error *post_leaf(struct op_grid_filling *filling,
				  const struct op_tally_entry *leaf)
{
	struct op_grid_finding *found =
		&filling->recent[op_hash_mix(0, leaf->key.at) % OP_COUNT_OF(filling->recent)];
	struct op_profile *profile = filling->profile;
	struct op_columns *columns = &profile->grid.columns;

	OP_TRY(find_leaf(filling, leaf->key, found));
	OP_TRY(op_profile_note_leaf(profile, leaf, found->function));
	if (!profile->grid.entries.at[found->entry].is_taken)
		return NULL;

	struct op_posting posting = { found->entry, columns->of_group.at[leaf->key.group],
				      OP_POST_OWN, found->place, .samples = leaf->cost.samples };
	columns->all.at[posting.column].samples += posting.samples;
	OP_TRY(op_vec_push(&filling->postings, posting));
	if (profile->query->grid.details) {
		posting.role = OP_POST_DETAIL;
		posting.part = address_of(profile->session, found->frame).value;
		OP_TRY(op_vec_push(&filling->postings, posting));
	}
	if (!profile->query->grid.arcs)
		return NULL;
	posting.role = OP_POST_CALLEE;
	posting.part = OP_NONE;
	return op_vec_push(&filling->postings, posting);
}

static struct op_error *find_mixed_programs(struct op_grid *grid)
{
	OP_AUTO_VEC OP_VEC(const char *) programs = { 0 }; /* by column */

	OP_TRY(op_vec_extend(&programs, grid->columns.all.count));
	op_vec_each(entry, &grid->entries) {
		op_vec_each(count, &entry->counts) {
			const char *other =
				OP_EXCHANGE(programs.at[count->column], entry->program.path);

			grid->mixes_programs |= other && other != entry->program.path;
		}
	}
	return NULL;
}

struct op_error *op_grid_populate(struct op_profile *profile, const struct op_tally *tally)
{
	OP_AUTO_CLEAR(filling_free)
	struct op_grid_filling filling = { profile, tally };
	const struct op_query *query = profile->query;
	struct op_merging merged = query->grid.merged;

	OP_TRY(op_columns_find(&profile->grid.columns, &tally->groups,
			       op_columns_grouping(profile->session, query->by, merged), merged));
	OP_TRY(add_files(&filling));
	OP_TRY(op_vec_reserve(&filling.postings, tally->leaves.entries.count));
	op_vec_each(leaf, &tally->leaves.entries)
		OP_TRY(post_leaf(&filling, leaf));
	if (query->grid.arcs)
		OP_TRY(op_grid_post_arcs(&filling));
	OP_TRY(op_postings_file(&filling.postings, filling.detail_places.at, &profile->grid));
	return find_mixed_programs(&profile->grid);
}

void op_grid_free(struct op_grid *grid)
{
	op_columns_free(&grid->columns);
	op_vec_free(&grid->entries);
	op_vec_free(&grid->counts);
	op_vec_free(&grid->parts);
}
