#include "daemon/pipeline/queue.h"

static const void *copy_to(char **room, const void *bytes, size_t size)
{
	char *copy = OP_EXCHANGE(*room, *room + size);

	return size ? memcpy(copy, bytes, size) : NULL;
}

struct op_error *op_queue_push(struct op_queue *queue, const struct op_record *record)
{
	bool is_sample = record->kind == OP_RECORD_SAMPLE;
	size_t text_size = record->text ? strlen(record->text) + 1 : 0;
	size_t size = sizeof(*record) + text_size;

	if (is_sample)
		size += record->sample.kernel_chain.size + record->sample.user_chain.size +
			record->sample.stack.size;
	OP_TRY(op_vec_reserve(&queue->items, queue->items.count + 1));
	struct op_record *copy = malloc(size);
	OP_TRY_ALLOC(copy);

	char *room = (char *)(copy + 1);
	*copy = *record;
	if (is_sample) {
		struct op_bytes *parts[] = { &copy->sample.kernel_chain, &copy->sample.user_chain,
					     &copy->sample.stack };

		for (size_t i = 0; i < OP_COUNT_OF(parts); i++)
			parts[i]->at = copy_to(&room, parts[i]->at, parts[i]->size);
	}
	copy->text = copy_to(&room, record->text, text_size);

	queue->items.at[queue->items.count++] =
		(struct op_queued){ { record->time, 0 }, copy, size };
	queue->bytes += size;
	return NULL;
}

struct op_error *op_queue_take(struct op_queue *queue, uint64_t until, struct op_queue *due)
{
	OP_TRY(op_ranges_sort(&queue->items));
	size_t count = op_ranges_rank(queue->items.at, queue->items.count, sizeof(*queue->items.at),
				      until);

	OP_TRY(op_vec_reserve(&due->items, due->items.count + count));
	for (size_t i = 0; i < count; i++) {
		due->items.at[due->items.count++] = queue->items.at[i];
		due->bytes += queue->items.at[i].size;
		queue->bytes -= queue->items.at[i].size;
	}
	op_vec_drop_front(&queue->items, count);
	return NULL;
}

void op_queue_free(struct op_queue *queue)
{
	op_vec_each(item, &queue->items)
		free(item->record);
	op_vec_free(&queue->items);
	queue->bytes = 0;
}
