#include "libop/session/totals.h"

#include <sys/param.h>

enum {
	BATCH = 128
};

/* A session's text is interned, so equal names are one pointer. */
struct program_key {
	uint64_t run, name, program;
};
OP_MAP(program_map, struct program_key, uint32_t);

struct op_error *op_totals_init(struct op_totals *totals, const struct op_session *session,
				enum op_session_detail detail)
{
	OP_AUTO_CLEAR(program_map_free) struct program_map first_threads = { 0 };
	bool by_thread = detail == OP_READ_THREAD_TOTALS, by_cpu = detail == OP_READ_CPU_TOTALS;

	op_vec_each(run, &session->runs) {
		by_thread |= run->separates_threads;
		by_cpu |= run->separates_cpus;
	}
	totals->cpu_mask = by_cpu ? UINT32_MAX : 0;
	op_vec_each(thread, &session->threads) {
		const struct op_process *process = &session->processes.at[thread->process];
		struct program_key key = { process->run, (uintptr_t)process->name,
					   (uintptr_t)process->program };
		uint32_t *kind = &(uint32_t){ thread->id };

		if (!by_thread)
			OP_TRY(program_map_slot(&first_threads, key, thread->id, &kind));
		OP_TRY(op_vec_push(&totals->kinds, *kind));
	}
	return NULL;
}

void op_totals_free(struct op_totals *totals)
{
	op_vec_free(&totals->kinds);
	op_vec_free(&totals->slots);
}

static inline size_t hash_of(const struct op_totals *totals, const struct op_count *count)
{
	uint64_t rest = op_pair(totals->kinds.at[count->thread],
				(count->cpu & totals->cpu_mask) << 8 ^ count->event);

	return op_hash_mix(op_hash_mix(0, rest), count->offset.value) & (totals->slots.count - 1);
}

/* The slot of the total that `count` belongs to, or the empty one where that goes. */
static inline uint32_t *find_slot(const struct op_totals *totals, const struct op_count *sums,
				  const struct op_count *count, size_t hash)
{
	const uint32_t *kinds = totals->kinds.at;

	for (;; hash++) {
		uint32_t *slot = &totals->slots.at[hash & (totals->slots.count - 1)];

		if (!*slot)
			return slot;
		const struct op_count *sum = &sums[*slot - 1];
		if (sum->offset.value == count->offset.value && sum->event == count->event &&
		    kinds[sum->thread] == kinds[count->thread] &&
		    !((sum->cpu ^ count->cpu) & totals->cpu_mask))
			return slot;
	}
}

/* At most half of the slots are used, even if `more` counts are all new. */
static struct op_error *make_room(struct op_totals *totals, struct op_sample_file *file,
				  size_t more)
{
	size_t most = file->counts.count + more, slots = 2;

	OP_TRY(most < OP_NONE ? op_vec_reserve(&file->counts, most) : op_error_nomem());
	if (file->counts.count && 2 * most <= totals->slots.count)
		return NULL;
	while (slots < 4 * most)
		slots *= 2;
	totals->slots.count = 0;
	OP_TRY(op_vec_extend(&totals->slots, slots));
	op_vec_each(sum, &file->counts)
		*find_slot(totals, file->counts.at, sum, hash_of(totals, sum)) =
			(uint32_t)(sum - file->counts.at) + 1;
	return NULL;
}

/* Slots and totals are all over memory, so those of a batch are fetched together. */
static void add_batch(const struct op_totals *totals, struct op_sample_file *file,
		      const struct op_count *counts, size_t count)
{
	struct op_count *sums = file->counts.at;
	size_t hashes[BATCH];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(totals, &counts[i]);
		__builtin_prefetch(&totals->slots.at[hashes[i]]);
	}
	for (size_t i = 0; i < count; i++) {
		const struct op_count *sum = &sums[MAX(totals->slots.at[hashes[i]], 1) - 1];

		__builtin_prefetch(sum);
		__builtin_prefetch(&sum->weight);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t *slot = find_slot(totals, sums, &counts[i], hashes[i]);

		if (*slot) {
			sums[*slot - 1].samples += counts[i].samples;
			sums[*slot - 1].weight += counts[i].weight;
		} else {
			sums[file->counts.count++] = counts[i];
			*slot = (uint32_t)file->counts.count;
		}
	}
}

struct op_error *op_totals_add(struct op_totals *totals, struct op_sample_file *file,
			       const struct op_count *counts, size_t count)
{
	for (size_t done = 0; done < count; done += BATCH) {
		size_t size = MIN(count - done, BATCH);

		OP_TRY(make_room(totals, file, size));
		add_batch(totals, file, counts + done, size);
	}
	return NULL;
}
