#include "daemon/pipeline/regions/pairing.h"

#include <stdio.h>
#include <sys/param.h>

enum {
	OPEN_LIMIT = 1 << 20,
	SEARCH_DEPTH = 256,
	NAME_LIMIT = 1 << 20,
};

void op_pairing_free(struct op_pairing *pairing)
{
	op_vec_free(&pairing->names);
	op_vec_free(&pairing->changed);
	op_index_map_free(&pairing->name_ids);
	op_pool_free(&pairing->text);
}

struct op_error *op_pairing_name(struct op_pairing *pairing, enum op_region_kind kind,
				 const char *text, uint32_t *name)
{
	uint32_t *id;

	if (!*text || pairing->names.count >= NAME_LIMIT)
		text = "[unnamed]";
	OP_TRY_ALLOC(text = op_pool_string(&pairing->text, text));
	OP_TRY(op_index_map_slot(&pairing->name_ids, (uint64_t)(uintptr_t)text << 4 | kind,
				 (uint32_t)pairing->names.count, &id));
	*name = *id;
	return *id < pairing->names.count
		       ? NULL
		       : op_vec_push(&pairing->names,
				     (struct op_region_name){ OP_NONE, kind, text });
}

struct op_error *op_pairing_mark_name(struct op_pairing *pairing, uint32_t number, uint32_t *name)
{
	char text[16];

	if (!pairing->mark_names[number]) {
		snprintf(text, sizeof(text), "%u", number);
		OP_TRY(op_pairing_name(pairing, OP_REGION_MARK, text, name));
		pairing->mark_names[number] = *name + 1;
	}
	*name = pairing->mark_names[number] - 1;
	return NULL;
}

/* Ends come with the empty name, which reaches the session only if one of them is unpaired. */
static struct op_error *stored_id(struct op_pairing *pairing, uint32_t name, uint32_t *id)
{
	struct op_region_name *row = &pairing->names.at[name];

	if (row->id == OP_NONE)
		OP_TRY(op_writer_put_region_name(pairing->writer, row));
	*id = row->id;
	return NULL;
}

static struct op_error *count_unpaired(struct op_pairing *pairing, uint32_t name, bool is_end)
{
	struct op_region_name *row = &pairing->names.at[name];

	++*(is_end ? &row->unbegun : &row->unended);
	return pairing->changed.count && *op_vec_last(&pairing->changed) == name
		       ? NULL
		       : op_vec_push(&pairing->changed, name);
}

static struct op_error *store(struct op_pairing *pairing, const struct op_open_region *open,
			      uint64_t end, bool is_process_wide)
{
	uint64_t start = MAX(open->start, pairing->run->start);
	struct op_region region = { MAX(end, start), MAX(end, start) - start, open->thread, 0,
				    is_process_wide };

	/* Its end was read only after the session had been cut. */
	if (open->is_split && end < open->start)
		return NULL;
	if (end < open->start || open->start < op_pairing_origin(pairing))
		return count_unpaired(pairing, open->name, true);
	OP_TRY(stored_id(pairing, open->name, &region.name));
	pairing->unflushed++;
	return op_writer_add_region(pairing->writer, &region);
}

static struct op_open_region opened_by(const struct op_region_step *step)
{
	return (struct op_open_region){ step->time.start, step->value, step->thread, step->name,
					step->kind };
}

/* NULL if none near the top has the step's kind and key. */
static struct op_open_region *find_open(const struct op_thread_regions *own,
					const struct op_region_step *step)
{
	for (size_t depth = 1; depth <= MIN(own->open.count, SEARCH_DEPTH); depth++) {
		struct op_open_region *open = &own->open.at[own->open.count - depth];

		if (open->kind == step->kind && open->key == step->value)
			return open;
	}
	return NULL;
}

/* Calls nest strictly, so those inside one that returns were left by an exception. */
static struct op_error *remove_open(struct op_pairing *pairing, struct op_thread_regions *own,
				    struct op_open_region *open)
{
	const struct op_open_region *end = own->open.at + own->open.count;
	bool is_call = open->kind == OP_REGION_CALL;

	for (const struct op_open_region *inner = open + 1; inner < end; inner++) {
		if (is_call && inner->kind == OP_REGION_CALL)
			OP_TRY(count_unpaired(pairing, inner->name, false));
		else
			*open++ = *inner;
	}
	own->open.count = (size_t)(open - own->open.at);
	return NULL;
}

static struct op_error *begin(struct op_pairing *pairing, struct op_thread_regions *own,
			      const struct op_region_step *step)
{
	/* An event need not be ended. */
	struct op_open_region *earlier =
		step->kind == OP_REGION_EVENT ? find_open(own, step) : NULL;

	if (earlier) {
		OP_TRY(count_unpaired(pairing, earlier->name, false));
		OP_TRY(remove_open(pairing, own, earlier));
	}
	if (own->open.count >= OPEN_LIMIT)
		OP_TRY(op_pairing_break(pairing, own));
	return op_vec_push(&own->open, opened_by(step));
}

static struct op_error *end(struct op_pairing *pairing, struct op_thread_regions *own,
			    const struct op_region_step *step)
{
	struct op_open_region *open = find_open(own, step);

	/* Its begin may lie deeper, and would then take the end of another. */
	if (!open && own->open.count > SEARCH_DEPTH)
		OP_TRY(op_pairing_break(pairing, own));
	if (!open)
		return count_unpaired(pairing, step->name, true);
	OP_TRY(store(pairing, open, step->time.start, false));
	return remove_open(pairing, own, open);
}

struct op_error *op_pairing_take(struct op_pairing *pairing, struct op_thread_regions *own,
				 const struct op_region_step *step)
{
	struct op_instant instant = { MAX(step->time.start, pairing->run->start), step->value,
				      step->thread };
	struct op_open_region span = opened_by(step);

	switch (step->step) {
	case OP_STEP_BEGIN:
		return begin(pairing, own, step);
	case OP_STEP_END:
		return end(pairing, own, step);
	case OP_STEP_SPAN_START:
		own->span_start = step->value;
		return NULL;
	case OP_STEP_SPAN_END:
		span.start = OP_EXCHANGE(own->span_start, 0);
		/* A time yet to come is from some other clock. */
		return !span.start || step->value > step->time.start
			       ? count_unpaired(pairing, step->name, true)
			       : store(pairing, &span, step->value, true);
	default:
		OP_TRY(stored_id(pairing, step->name, &instant.name));
		pairing->unflushed++;
		return op_writer_add_instant(pairing->writer, &instant);
	}
}

struct op_error *op_pairing_take_shared(struct op_pairing *pairing,
					struct op_shared_regions *shared,
					const struct op_region_step *step)
{
	uint64_t key = op_hash_mix(step->value, step->kind);

	if (op_map_count(&shared->open) >= OPEN_LIMIT)
		OP_TRY(op_pairing_break_shared(pairing, shared));
	struct op_open_region *open = op_open_region_map_find(&shared->open, key);
	if (step->step == OP_STEP_SHARED_END) {
		if (!open)
			return count_unpaired(pairing, step->name, true);
		bool is_process_wide =
			step->kind == OP_REGION_FRAME || open->thread != step->thread;

		if (open->thread == OP_NONE)
			open->thread = step->thread;
		OP_TRY(open->start <= shared->lost_at
			       ? count_unpaired(pairing, open->name, false)
			       : store(pairing, open, step->time.start, is_process_wide));
		op_open_region_map_remove(&shared->open, key);
		return NULL;
	}
	/* ITT has the second begin of a frame or region ignored. But another thread may have died.
	 */
	if (open && step->step == OP_STEP_SHARED_FIRST_BEGIN && open->thread == step->thread)
		return count_unpaired(pairing, step->name, false);
	if (open)
		OP_TRY(count_unpaired(pairing, open->name, false));
	OP_TRY(op_open_region_map_slot(&shared->open, key, opened_by(step), &open));
	*open = opened_by(step);
	return NULL;
}

struct op_error *op_pairing_break(struct op_pairing *pairing, struct op_thread_regions *own)
{
	op_vec_each(open, &own->open)
		OP_TRY(count_unpaired(pairing, open->name, false));
	op_vec_free(&own->open);
	own->span_start = 0;
	return NULL;
}

struct op_error *op_pairing_break_shared(struct op_pairing *pairing,
					 struct op_shared_regions *shared)
{
	op_map_each(at, &shared->open)
		OP_TRY(count_unpaired(pairing, op_map_value(&shared->open, at).name, false));
	op_open_region_map_free(&shared->open);
	return NULL;
}

struct op_error *op_pairing_split(struct op_pairing *pairing, struct op_open_region *open,
				  uint64_t time)
{
	/* An event may never end, and then has no duration. */
	if (open->kind == OP_REGION_EVENT || open->thread == OP_NONE || open->start >= time)
		return NULL;
	OP_TRY(store(pairing, open, time, open->kind == OP_REGION_FRAME));
	open->start = time;
	open->is_split = true;
	return NULL;
}

void op_pairing_renew(struct op_pairing *pairing, struct op_writer *writer)
{
	pairing->writer = writer;
	pairing->lost = 0;
	op_vec_each(name, &pairing->names)
		*name = (struct op_region_name){ OP_NONE, name->kind, name->name };
}

static int compare_ids(const void *a, const void *b)
{
	return OP_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct op_error *op_pairing_settle(struct op_pairing *pairing)
{
	uint32_t previous = OP_NONE;

	op_vec_sort(&pairing->changed, compare_ids);
	op_vec_each(name, &pairing->changed) {
		if (OP_EXCHANGE(previous, *name) != *name)
			OP_TRY(op_writer_put_region_name(pairing->writer,
							 &pairing->names.at[*name]));
	}
	pairing->changed.count = pairing->unflushed = 0;
	return NULL;
}
