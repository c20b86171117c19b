#include "daemon/pipeline/generated/batch.h"

#include "libop/base/file.h"

struct op_error *op_batch_begin(struct op_batch *batch, const char *program, uint16_t machine,
				uint64_t seed)
{
	uint64_t seeds[] = { seed, batch->modules->all.count };
	const char *label =
		op_pool_printf(&batch->modules->pool, "[jit:%s]", op_path_base(program));

	OP_TRY_ALLOC(label);
	OP_TRY(op_synthetic_open(machine, seeds, sizeof(seeds), &batch->image));
	OP_TRY(op_modules_add(batch->modules, OP_IMAGE_GENERATED, label, NULL, &batch->module));
	batch->module->header.identity.build_id = op_synthetic_build_id(batch->image);
	batch->module->header.machine = machine;
	return NULL;
}

struct op_error *op_batch_add(struct op_batch *batch, const struct op_code_event *method,
			      struct op_placement *placement)
{
	uint32_t image;

	OP_TRY(op_synthetic_add(batch->image, method, &placement->start));
	placement->module = batch->module;
	batch->has_changed = true;

	struct op_range offsets = { placement->start.value, placement->start.value + method->size };
	OP_TRY(op_namer_image(batch->namer, batch->module, &image));
	OP_TRY(op_writer_add_symbol(batch->writer, image,
				    (struct op_symbol){ offsets, 0, method->text }));
	if (!op_synthetic_is_full(batch->image))
		return NULL;
	OP_TRY(op_batch_store(batch));
	op_batch_end(batch);
	return NULL;
}

struct op_error *op_batch_store(struct op_batch *batch)
{
	OP_AUTO_CLOSE int fd = -1;
	struct op_elf_copy elf = { 0 };
	uint32_t image;

	if (!OP_EXCHANGE(batch->has_changed, false))
		return NULL;
	OP_TRY(op_file_from_bytes("", 0, &fd));
	OP_TRY(op_synthetic_write(batch->image, fd));
	OP_TRY(op_namer_image(batch->namer, batch->module, &image));
	elf.size = (uint64_t)lseek(fd, 0, SEEK_END);
	OP_TRY(op_vec_push(&elf.parts, (struct op_range){ 0, elf.size }));
	elf.fd = OP_TAKE_FD(fd);
	op_writer_put_elf(batch->writer, image, elf);
	return NULL;
}

void op_batch_end(struct op_batch *batch)
{
	op_synthetic_close(OP_TAKE(batch->image));
}
