#include "libimport/pt/places.h"

#include "libimport/perf/facts.h"

enum {
	BLOCK_BYTES = 64,
	MOST_WARNINGS = 5,
};

void op_pt_places_free(struct op_pt_places *places)
{
	op_map_each(at, &places->processes)
		op_vec_free(&op_map_value(&places->processes, at));
	op_pt_process_map_free(&places->processes);
	op_pt_file_map_free(&places->files);
	op_index_map_free(&places->blocks);
	op_pool_free(&places->paths);
}

static struct op_error *search_file(const char *path, const struct op_build_id *wanted,
				    struct op_pt_tables *tables)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	OP_TRY(op_image_open_path(path, OP_IMAGE_COPY, &image));
	if (*wanted->hex && !op_perf_id_matches(wanted, &op_image_info(image)->identity.build_id))
		return op_error_new(OP_EREFUSED, "%s is not the file that ran", path);
	return op_pt_tables_find(image, tables);
}

static struct op_error *tables_of(struct op_pt_places *places, const struct op_record *record,
				  struct op_pt_tables **tables)
{
	const struct op_pt_trace *trace = places->trace;
	const char *path = op_pool_string(&places->paths, record->text);

	OP_TRY_ALLOC(path);
	if ((*tables = op_pt_file_map_find(&places->files, path)))
		return NULL;
	OP_TRY(op_pt_file_map_slot(&places->files, path, (struct op_pt_tables){ 0 }, tables));
	/* Such as [vdso] and //anon. */
	if (path[0] != '/' || path[1] == '/')
		return NULL;
	OP_TRY_ALLOC(path = op_pool_printf(&places->paths, "%s%s", trace->root ?: "", path));

	struct op_error *error = search_file(path, &record->map.build_id, *tables);
	if (error && places->unread_files++ < MOST_WARNINGS)
		op_explain(&trace->warner, "%s; any markers in it are left out", error->message);
	op_error_free(error);
	return NULL;
}

static uint64_t size_of(const struct op_pt_table *table)
{
	return (uint64_t)table->slots * table->slot_size;
}

static struct op_error *add_place(op_pt_place_vec *list, const struct op_map_record *map,
				  struct op_pt_table table, enum op_mark_kind kind)
{
	uint64_t distance = table.start.value - map->file_offset;

	if (!table.slots || distance >= map->addresses.end - map->addresses.start)
		return NULL;
	return op_vec_push(list,
			   (struct op_pt_place){ map->addresses.start + distance, table, kind });
}

static struct op_error *add_places(struct op_pt_places *places, const struct op_record *record,
				   op_pt_place_vec *list)
{
	struct op_pt_tables *tables;

	OP_TRY(tables_of(places, record, &tables));
	OP_TRY(add_place(list, &record->map, tables->mark, OP_MARK_INDEX));
	return add_place(list, &record->map, tables->byte, OP_MARK_BYTE);
}

struct op_error *op_pt_places_survey(struct op_pt_places *places)
{
	OP_AUTO_VEC op_pt_place_vec all = { 0 };
	uint32_t *slot;

	op_vec_each(item, &places->trace->sideband.items)
		if (item->record->kind == OP_RECORD_MAP)
			OP_TRY(add_places(places, item->record, &all));
	op_vec_each(place, &all)
		for (uint64_t at = 0; at < size_of(&place->table) + BLOCK_BYTES; at += BLOCK_BYTES)
			OP_TRY(op_index_map_slot(&places->blocks,
						 (place->address + at) / BLOCK_BYTES, 0, &slot));
	if (places->unread_files > MOST_WARNINGS)
		op_explain(&places->trace->warner, "the same goes for %zu more files",
			   places->unread_files - MOST_WARNINGS);
	return NULL;
}

bool op_pt_places_may_hold(const struct op_pt_places *places, uint64_t address)
{
	return op_index_map_find(&places->blocks, address / BLOCK_BYTES);
}

static void remove_places(op_pt_place_vec *list, struct op_range addresses)
{
	size_t kept = 0;

	op_vec_each(place, list)
		if (place->address >= addresses.end ||
		    place->address + size_of(&place->table) <= addresses.start)
			list->at[kept++] = *place;
	list->count = kept;
}

struct op_error *op_pt_places_follow(struct op_pt_places *places, const struct op_record *record)
{
	op_pt_place_vec *list;

	OP_TRY(op_pt_process_map_slot(&places->processes, record->pid, (op_pt_place_vec){ 0 },
				      &list));
	if (record->kind == OP_RECORD_MAP) {
		remove_places(list, record->map.addresses);
		return add_places(places, record, list);
	}
	if (record->kind == OP_RECORD_EXEC)
		list->count = 0;
	if (record->kind != OP_RECORD_FORK || record->pid == record->parent.pid)
		return NULL;

	const op_pt_place_vec *parent =
		op_pt_process_map_find(&places->processes, record->parent.pid);
	list->count = 0;
	for (size_t i = 0; parent && i < parent->count; i++)
		OP_TRY(op_vec_push(list, parent->at[i]));
	return NULL;
}

const op_pt_place_vec *op_pt_places_of(const struct op_pt_places *places, uint32_t pid)
{
	const op_pt_place_vec *list = op_pt_process_map_find(&places->processes, pid);

	return list && list->count ? list : NULL;
}
