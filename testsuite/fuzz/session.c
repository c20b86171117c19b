/*
 * A session. The input picks a command, and then has steps. Each names a file, and is a row of a
 * table, its cells one after the other, or one of `enum step`. Sizes and checksums are added here.
 */
#include "libop/session/block.h"
#include "libop/session/schema.h"
#include "testsuite/fuzz/fuzz.h"

enum {
	IMAGES = 4,
	FILES = OP_FIXED_FILES + IMAGES,
};

/* Those with bytes have their size first. */
enum step {
	END_EPOCH = 0,
	TABLE_BYTES = 64, /* into the file's next block */
	FILE_BYTES,	  /* after its last block */
	KEPT_ELF_BYTES,
	GENERATED_ELF_BYTES,
};

struct builder {
	uint32_t epoch;
	struct op_payload payloads[FILES];
	struct op_buffer files[FILES];
};

static void add_row(struct op_cursor *in, enum op_table_type type, struct op_buffer *out)
{
	const struct op_schema *schema = &op_schemas[type];

	op_buffer_varint(out, type);
	op_buffer_varint(out, 1);
	op_buffer_varint(out, schema->column_count);
	for (size_t i = 0; i < schema->column_count; i++) {
		enum op_column_kind kind = schema->columns[i].kind;
		size_t start = in->position;

		if (kind == OP_COLUMN_TEXT || kind == OP_COLUMN_RARE_TEXT ||
		    kind == OP_COLUMN_CHARS)
			op_cursor_string(in);
		else if (kind == OP_COLUMN_BYTES)
			fuzz_take_sized(in);
		else
			op_cursor_varint(in);
		op_buffer_varint(out, in->position - start);
		op_buffer_bytes(out, in->bytes + start, in->position - start);
	}
}

static void end_epoch(struct builder *builder)
{
	static ZSTD_CCtx *zstd;

	FUZZ_REQUIRE(zstd || (zstd = ZSTD_createCCtx()));
	builder->epoch++;
	for (size_t i = 0; i < FILES; i++)
		if (builder->payloads[i].bytes.size)
			FUZZ_MUST(op_block_write(zstd, builder->epoch, &builder->payloads[i],
						 &builder->files[i]));
}

static void put_file(struct op_file_name name, struct op_bytes bytes)
{
	char path[64];

	snprintf(path, sizeof(path), "session/%s", name.text);
	FUZZ_REQUIRE(fuzz_append(path, bytes));
}

static void take_step(struct builder *builder, struct op_cursor *in)
{
	unsigned step = op_cursor_u8(in), file = op_cursor_u8(in) % FILES;
	struct op_buffer *payload = &builder->payloads[file].bytes;

	if (step == END_EPOCH) {
		end_epoch(builder);
	} else if (step < OP_TABLE_TYPES) {
		add_row(in, step, payload);
	} else if (step == TABLE_BYTES || step == FILE_BYTES) {
		struct op_bytes bytes = fuzz_take_sized(in);

		op_buffer_bytes(step == TABLE_BYTES ? payload : &builder->files[file], bytes.at,
				bytes.size);
	} else if (step == KEPT_ELF_BYTES || step == GENERATED_ELF_BYTES) {
		put_file(op_session_elf_name(file, step == KEPT_ELF_BYTES ? OP_IMAGE_FILE
									  : OP_IMAGE_GENERATED),
			 fuzz_take_sized(in));
	}
}

bool fuzz_session(struct op_cursor in)
{
	struct builder builder = { 0 };
	unsigned choice = op_cursor_u8(&in);

	for (size_t i = 0; i < FILES; i++)
		op_block_start_file(&builder.files[i]);
	size_t empty = builder.files[0].size;
	while (op_cursor_left(&in))
		take_step(&builder, &in);
	end_epoch(&builder);

	for (uint32_t i = 0; i < FILES; i++) {
		uint32_t file = i < OP_FIXED_FILES ? i : i - OP_FIXED_FILES + OP_FILE_IMAGES;

		if (builder.files[i].size > empty)
			put_file(op_session_file_name(file), fuzz_bytes_of(&builder.files[i]));
		op_buffer_free(&builder.files[i]);
		op_payload_free(&builder.payloads[i]);
	}
	return fuzz_report(choice, "session");
}

/* The zip file of a session, as it is. What its members hold is the other target's job. */
bool fuzz_archive(struct op_cursor in)
{
	FUZZ_REQUIRE(fuzz_append("archive", fuzz_take(&in, SIZE_MAX)));
	return fuzz_command("report --callgraph -o output --root=. --session-dir=archive");
}
