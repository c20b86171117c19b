#include "daemon/pipeline/generated/batch.h"

#include "libop/base/file.h"

enum {
	OPEN_LIMIT = 64
};

static struct op_error *store(struct op_batches *batches, struct op_batch *batch)
{
	OP_AUTO_CLOSE int fd = -1;
	struct op_elf_copy elf = { 0 };
	uint32_t image;

	if (!OP_EXCHANGE(batch->has_changed, false))
		return NULL;
	OP_TRY(op_file_from_bytes("", 0, &fd));
	OP_TRY(op_synthetic_write(batch->image, fd));
	OP_TRY(op_namer_image(batches->namer, batch->module, &image));
	elf.size = (uint64_t)lseek(fd, 0, SEEK_END);
	OP_TRY(op_vec_push(&elf.parts, (struct op_range){ 0, elf.size }));
	elf.fd = OP_TAKE_FD(fd);
	op_writer_put_elf(batches->writer, image, elf);
	return NULL;
}

static struct op_error *retire(struct op_batches *batches, struct op_batch *batch)
{
	OP_TRY(store(batches, batch));
	op_synthetic_close(batch->image);
	batches->open.count--;
	memmove(batch, batch + 1,
		(size_t)(batches->open.at + batches->open.count - batch) * sizeof(*batch));
	return NULL;
}

static struct op_error *begin(struct op_batches *batches, struct op_batch_origin origin,
			      const char *label)
{
	uint64_t seeds[] = { origin.seed, batches->modules->all.count };
	struct op_batch batch = { label };

	if (batches->open.count == OPEN_LIMIT)
		OP_TRY(retire(batches, batches->open.at));
	OP_TRY(op_vec_reserve(&batches->open, batches->open.count + 1));
	OP_TRY(op_modules_add(batches->modules, OP_IMAGE_GENERATED, label, NULL, &batch.module));
	OP_TRY(op_synthetic_open(origin.machine, seeds, sizeof(seeds), &batch.image));
	batch.module->header.identity.build_id = op_synthetic_build_id(batch.image);
	batch.module->header.machine = origin.machine;
	batches->open.at[batches->open.count++] = batch;
	return NULL;
}

static struct op_error *find(struct op_batches *batches, struct op_batch_origin origin,
			     struct op_batch **out)
{
	/* A label is taken for a path, and would be cut at a slash. */
	const char *label = op_pool_printf(&batches->modules->pool, "[jit:%s%s%s]",
					   op_path_base(origin.program), origin.engine ? ":" : "",
					   op_path_base(origin.engine ?: ""));

	OP_TRY_ALLOC(label);
	op_vec_each(batch, &batches->open) {
		*out = batch;
		if (batch->label == label)
			return NULL;
	}
	OP_TRY(begin(batches, origin, label));
	*out = op_vec_last(&batches->open);
	return NULL;
}

struct op_error *op_batches_add(struct op_batches *batches, struct op_batch_origin origin,
				const struct op_code_event *method, struct op_placement *placement)
{
	struct op_batch *batch;
	uint32_t image;

	OP_TRY(find(batches, origin, &batch));
	OP_TRY(op_synthetic_add(batch->image, method, &placement->start));
	placement->module = batch->module;
	batch->has_changed = true;

	struct op_range offsets = { placement->start.value, placement->start.value + method->size };
	OP_TRY(op_namer_image(batches->namer, batch->module, &image));
	OP_TRY(op_writer_add_symbol(batches->writer, image,
				    (struct op_symbol){ offsets, 0, method->text }));
	return op_synthetic_is_full(batch->image) ? retire(batches, batch) : NULL;
}

struct op_error *op_batches_store(struct op_batches *batches)
{
	op_vec_each(batch, &batches->open)
		OP_TRY(store(batches, batch));
	return NULL;
}

void op_batches_end(struct op_batches *batches)
{
	op_vec_each(batch, &batches->open)
		op_synthetic_close(batch->image);
	op_vec_free(&batches->open);
}
