#include "libop/session/block.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "libop/base/file.h"
#include "libop/base/guard.h"

static const char magic[6] = { 'o', 'p', 's', 'i', 's', '\n' };

enum {
	BLOCK_HEADER_SIZE = 16,
	PAYLOAD_LIMIT = 1 << 30,
};

struct op_file_name op_session_file_name(uint32_t file)
{
	static const char *const fixed[OP_FIXED_FILES] = { "manifest", "tasks", "stacks",
							   "timeline", "regions" };
	struct op_file_name name;

	if (file < OP_FIXED_FILES)
		snprintf(name.text, sizeof(name.text), "%s", fixed[file]);
	else
		snprintf(name.text, sizeof(name.text), OP_IMAGES_FOLDER "/%u",
			 file - OP_FILE_IMAGES);
	return name;
}

struct op_file_name op_session_elf_name(uint32_t image, enum op_image_kind kind)
{
	struct op_file_name name;

	snprintf(name.text, sizeof(name.text), "%s/%u" OP_ELF_SUFFIX,
		 kind == OP_IMAGE_GENERATED ? OP_JIT_FOLDER : OP_IMAGES_FOLDER, image);
	return name;
}

bool op_block_file_is_ours(int fd)
{
	char start[sizeof(magic)];
	ssize_t got = pread(fd, start, sizeof(start), 0);

	return got >= 0 && !memcmp(start, magic, (size_t)got);
}

void op_block_start_file(struct op_buffer *out)
{
	op_buffer_bytes(out, magic, sizeof(magic));
	op_buffer_uint(out, OP_SESSION_VERSION, sizeof(uint16_t));
}

static uint64_t checksum(uint32_t epoch, struct op_bytes packed)
{
	return XXH3_64bits_withSeed(packed.at, packed.size, epoch);
}

static struct op_error *compress(ZSTD_CCtx *zstd, const struct op_payload *payload,
				 struct op_buffer *packed)
{
	ZSTD_inBuffer in = { payload->bytes.bytes, 0, 0 };

	ZSTD_CCtx_reset(zstd, ZSTD_reset_session_only);
	ZSTD_CCtx_setPledgedSrcSize(zstd, payload->bytes.size);
	for (size_t cut = 0; cut <= payload->cuts.count; cut++) {
		bool last = cut == payload->cuts.count;
		size_t pending;

		in.size = last ? payload->bytes.size : payload->cuts.at[cut];
		do {
			size_t room = ZSTD_compressBound(in.size - in.pos);
			ZSTD_outBuffer out = { op_buffer_room(packed, room), room, 0 };

			OP_TRY_ALLOC(out.dst);
			pending = ZSTD_compressStream2(zstd, &out, &in,
						       last ? ZSTD_e_end : ZSTD_e_flush);
			if (ZSTD_isError(pending))
				return op_error_new(OP_ENOMEM, "cannot compress: %s",
						    ZSTD_getErrorName(pending));
			packed->size += out.pos;
		} while (pending);
	}
	return NULL;
}

struct op_error *op_block_write(ZSTD_CCtx *zstd, uint32_t epoch, struct op_payload *payload,
				struct op_buffer *out)
{
	OP_AUTO_BUFFER struct op_buffer packed = { 0 };

	OP_TRY(op_buffer_check(&payload->bytes));
	if (payload->bytes.size > PAYLOAD_LIMIT)
		return op_error_new(OP_EUNSUPPORTED, "a block of the session would exceed 1 GiB");
	OP_TRY(compress(zstd, payload, &packed));
	payload->bytes.size = payload->cuts.count = 0;

	op_buffer_uint(out, epoch, sizeof(uint32_t));
	op_buffer_uint(out, packed.size, sizeof(uint32_t));
	op_buffer_uint(out, checksum(epoch, (struct op_bytes){ packed.bytes, packed.size }),
		       sizeof(uint64_t));
	op_buffer_bytes(out, packed.bytes, packed.size);
	return op_buffer_check(out);
}

static struct op_error *list_blocks(struct op_block_file *file, struct op_cursor in)
{
	while (op_cursor_left(&in) > BLOCK_HEADER_SIZE) {
		struct op_block block = { .epoch = op_cursor_u32(&in) };

		block.packed.size = op_cursor_u32(&in);
		uint64_t expected = op_cursor_u64(&in);
		block.packed.at = op_cursor_bytes(&in, block.packed.size);
		block.end = in.position;
		if (in.failed || block.epoch <= op_block_file_last_epoch(file) ||
		    checksum(block.epoch, block.packed) != expected)
			break;
		OP_TRY(op_vec_push(&file->blocks, block));
	}
	return NULL;
}

static struct op_error *find_blocks(struct op_block_file *file)
{
	struct op_cursor in = op_cursor_over(file->bytes.bytes, file->bytes.size, file->name.text);
	const uint8_t *start = op_cursor_bytes(&in, sizeof(magic));
	unsigned version = op_cursor_u16(&in);

	if (in.failed || memcmp(start, magic, sizeof(magic)) != 0)
		return NULL;
	if (version > OP_SESSION_VERSION)
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED,
				     "it has format version %u, and this opsis reads up to %d",
				     version, OP_SESSION_VERSION),
			"use a newer opsis");

	return list_blocks(file, in);
}

struct op_error *op_folder_open_file(int folder, const char *name, int *fd)
{
	*fd = -1;
	struct op_error *error = op_guard_open(folder, name, OP_OWN_CHOICE, fd);

	if (!error || error->system_errno != ENOENT)
		return error;
	op_error_free(error);
	return NULL;
}

struct op_error *op_block_file_read_from(int fd, uint32_t file, struct op_block_file *out)
{
	out->name = op_session_file_name(file);
	if (fd < 0)
		return NULL;
	/* Read, not mapped: a file that shrank would raise SIGBUS. */
	OP_TRY(op_file_read_rest(fd, out->name.text, &out->bytes));
	return find_blocks(out);
}

struct op_error *op_block_file_read(int folder, uint32_t file, struct op_block_file *out)
{
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_folder_open_file(folder, op_session_file_name(file).text, &fd));
	return op_block_file_read_from(fd, file, out);
}

/* `out` gets no blocks unless the marked one is still in its place. */
static struct op_error *read_from_mark(int fd, struct op_block_mark mark, struct op_block_file *out)
{
	if (fd < 0 || !mark.epoch || lseek(fd, (off_t)mark.start, SEEK_SET) < 0)
		return NULL;
	OP_TRY(op_file_read_rest(fd, out->name.text, &out->bytes));
	OP_TRY(list_blocks(out, op_cursor_over(out->bytes.bytes, out->bytes.size, out->name.text)));
	if (!out->blocks.count || out->blocks.at[0].epoch != mark.epoch) {
		out->blocks.count = out->bytes.size = 0;
		lseek(fd, 0, SEEK_SET);
	}
	return NULL;
}

struct op_error *op_block_file_read_after(int fd, uint32_t file, uint32_t last_epoch,
					  struct op_block_mark *mark, struct op_block_file *out)
{
	size_t kept = 0;

	out->name = op_session_file_name(file);
	OP_TRY(read_from_mark(fd, *mark, out));
	uint64_t base = out->blocks.count ? mark->start : 0;
	if (!out->blocks.count)
		OP_TRY(op_block_file_read_from(fd, file, out));

	op_vec_each(block, &out->blocks) {
		if (block->epoch <= mark->epoch || block->epoch > last_epoch)
			continue;
		*mark = (struct op_block_mark){
			base + block->end - block->packed.size - BLOCK_HEADER_SIZE, block->epoch
		};
		out->blocks.at[kept++] = *block;
	}
	out->blocks.count = kept;
	return NULL;
}

void op_block_file_free(struct op_block_file *file)
{
	op_buffer_free(&file->bytes);
	op_vec_free(&file->blocks);
}

uint32_t op_block_file_last_epoch(const struct op_block_file *file)
{
	return file->blocks.count ? op_vec_last(&file->blocks)->epoch : 0;
}

void op_block_reader_free(struct op_block_reader *reader)
{
	ZSTD_freeDCtx(OP_TAKE(reader->zstd));
	op_buffer_free(&reader->payload);
	op_buffer_free(&reader->rows);
}

uint64_t op_block_unpacked_size(const struct op_block *block)
{
	return ZSTD_getFrameContentSize(block->packed.at, block->packed.size);
}

struct op_error *op_block_unpack(ZSTD_DCtx **zstd, const struct op_block *block,
				 struct op_buffer *storage, struct op_cursor *payload)
{
	uint64_t size = op_block_unpacked_size(block);

	if (!*zstd)
		OP_TRY_ALLOC(*zstd = ZSTD_createDCtx());
	if (size <= PAYLOAD_LIMIT) {
		uint8_t *room = op_buffer_room(storage, size);

		OP_TRY_ALLOC(room);
		*payload = op_cursor_over(room, size, payload->name);
		if (ZSTD_decompressDCtx(*zstd, room, size, block->packed.at, block->packed.size) ==
		    size)
			return NULL;
	}
	return op_error_new(OP_ECORRUPT, "%s has a block that does not unpack", payload->name);
}

struct op_error *op_block_visit_tables(struct op_cursor in, uint32_t epoch,
				       struct op_block_reader *reader, op_table_visitor *visit,
				       void *context)
{
	while (op_cursor_left(&in)) {
		struct op_table table;

		OP_TRY(op_table_read(&in, reader->unwanted, reader->pool, &reader->rows, &table));
		OP_TRY(visit(context, epoch, &table));
	}
	return NULL;
}

struct op_error *op_block_file_visit(const struct op_block_file *file, uint32_t last_epoch,
				     struct op_block_reader *reader, op_table_visitor *visit,
				     void *context)
{
	op_vec_each(block, &file->blocks) {
		struct op_cursor in = { .name = file->name.text };

		if (block->epoch > last_epoch)
			break;
		OP_TRY(op_block_unpack(&reader->zstd, block, &reader->payload, &in));
		OP_TRY(op_block_visit_tables(in, block->epoch, reader, visit, context));
	}
	return NULL;
}
