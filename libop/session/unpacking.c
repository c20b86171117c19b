#include "libop/session/unpacking.h"

#include <pthread.h>

enum {
	SLOTS = 6,
	/* With less to do, a thread costs more than it saves. */
	LEAST_BLOCKS = 16,
	LEAST_UNPACKED = 1 << 20,
	/* Each slot may come to hold the rows of the largest block. */
	LARGEST_UNPACKED = 4 << 20,
	MOST_TABLES = 8,
};

struct ready_table {
	struct op_cursor start;
	struct op_table
		table; /* of no type if it has text, which only the caller's thread may keep */
	struct op_buffer rows;
};

/* Holds one block after another. */
struct slot {
	bool is_ready;
	struct op_error *error;
	struct op_buffer payload;
	struct ready_table tables[MOST_TABLES];
	size_t table_count;
	struct op_cursor rest; /* any more tables, or the one that is damaged */
};

struct unpacking {
	const struct op_block_file *file;
	enum op_table_type unwanted;
	size_t count; /* of the blocks that are wanted */

	/* These guard the rest. A slot is its claimer's until it is ready, then the caller's. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t claimed, visited;
	struct slot slots[SLOTS];
};

static void fill(const struct unpacking *unpacking, size_t block, ZSTD_DCtx **zstd,
		 struct slot *slot)
{
	slot->table_count = 0;
	slot->rest = (struct op_cursor){ .name = unpacking->file->name.text };
	slot->error = op_block_unpack(zstd, &unpacking->file->blocks.at[block], &slot->payload,
				      &slot->rest);
	while (!slot->error && op_cursor_left(&slot->rest) && slot->table_count < MOST_TABLES) {
		struct ready_table *next = &slot->tables[slot->table_count];

		next->start = slot->rest;
		if (!op_succeeded(op_table_read(&slot->rest, unpacking->unwanted, NULL, &next->rows,
						&next->table))) {
			slot->rest = next->start;
			return;
		}
		slot->table_count++;
	}
}

/* With the lock held: unpack the next block if there is room for it, or else wait for a change. */
static void work_or_wait(struct unpacking *unpacking, ZSTD_DCtx **zstd)
{
	size_t block = unpacking->claimed;

	if (block >= unpacking->count || block == unpacking->visited + SLOTS) {
		pthread_cond_wait(&unpacking->changed, &unpacking->lock);
		return;
	}
	unpacking->claimed++;
	pthread_mutex_unlock(&unpacking->lock);
	fill(unpacking, block, zstd, &unpacking->slots[block % SLOTS]);
	pthread_mutex_lock(&unpacking->lock);
	unpacking->slots[block % SLOTS].is_ready = true;
	pthread_cond_signal(&unpacking->changed);
}

static void *help(void *context)
{
	struct unpacking *unpacking = context;
	ZSTD_DCtx *zstd = NULL;

	pthread_mutex_lock(&unpacking->lock);
	while (unpacking->claimed < unpacking->count)
		work_or_wait(unpacking, &zstd);
	pthread_mutex_unlock(&unpacking->lock);
	ZSTD_freeDCtx(zstd);
	return NULL;
}

struct visiting {
	struct op_block_reader *reader;
	op_table_visitor *visit;
	void *context;
};

static struct op_error *visit_slot(struct slot *slot, uint32_t epoch, struct visiting to)
{
	OP_TRY(OP_TAKE(slot->error));
	for (struct ready_table *ready = slot->tables; ready < slot->tables + slot->table_count;
	     ready++) {
		if (!ready->table.type)
			OP_TRY(op_table_read(&ready->start, to.reader->unwanted, to.reader->pool,
					     &ready->rows, &ready->table));
		OP_TRY(to.visit(to.context, epoch, &ready->table));
	}
	return op_block_visit_tables(slot->rest, epoch, to.reader, to.visit, to.context);
}

/* The caller unpacks too when it would have to wait, so the two share the work evenly. */
static struct op_error *visit_slots(struct unpacking *unpacking, struct visiting to)
{
	struct op_error *error = NULL;

	pthread_mutex_lock(&unpacking->lock);
	for (; !error && unpacking->visited < unpacking->count; unpacking->visited++) {
		struct slot *slot = &unpacking->slots[unpacking->visited % SLOTS];

		/* Waking costs a system call, so the helper is left to sleep until there is plenty.
		 */
		if (unpacking->claimed <= unpacking->visited + SLOTS / 2)
			pthread_cond_signal(&unpacking->changed);
		while (!slot->is_ready)
			work_or_wait(unpacking, &to.reader->zstd);
		slot->is_ready = false;
		pthread_mutex_unlock(&unpacking->lock);
		error = visit_slot(slot, unpacking->file->blocks.at[unpacking->visited].epoch, to);
		pthread_mutex_lock(&unpacking->lock);
	}
	unpacking->count = 0;
	pthread_cond_signal(&unpacking->changed);
	pthread_mutex_unlock(&unpacking->lock);
	return error;
}

static void slot_free(struct slot *slot)
{
	op_error_free(slot->error);
	op_buffer_free(&slot->payload);
	for (size_t i = 0; i < MOST_TABLES; i++)
		op_buffer_free(&slot->tables[i].rows);
}

/* 0 if the file is better read by one thread. */
static size_t count_blocks(const struct op_block_file *file, uint32_t last_epoch)
{
	size_t count = 0, unpacked = 0;

	for (; count < file->blocks.count && file->blocks.at[count].epoch <= last_epoch; count++) {
		uint64_t size = op_block_unpacked_size(&file->blocks.at[count]);

		if (size > LARGEST_UNPACKED)
			return 0;
		unpacked += size;
	}
	return count >= LEAST_BLOCKS && unpacked >= LEAST_UNPACKED ? count : 0;
}

struct op_error *op_block_file_visit_quickly(const struct op_block_file *file, uint32_t last_epoch,
					     struct op_block_reader *reader,
					     op_table_visitor *visit, void *context)
{
	struct unpacking unpacking = { file, reader->unwanted, count_blocks(file, last_epoch),
				       PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
	pthread_t helper;

	if (!unpacking.count || pthread_create(&helper, NULL, help, &unpacking))
		return op_block_file_visit(file, last_epoch, reader, visit, context);
	struct op_error *error =
		visit_slots(&unpacking, (struct visiting){ reader, visit, context });
	pthread_join(helper, NULL);
	for (size_t i = 0; i < SLOTS; i++)
		slot_free(&unpacking.slots[i]);
	return error;
}
