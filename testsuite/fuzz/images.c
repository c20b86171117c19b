/* ELF images, and files that hold some. */
#include "libop/image/cfi.h"
#include "libop/image/kept.h"
#include "pt/decode/tables.h"
#include "testsuite/fuzz/recording.h"

enum {
	MAPPED = 0x400000,
	IN_MEMORY = 0x500000,
	SAMPLES = 8,
};

/* Samples all through a mapping, which return to one another. */
static void sample_through(struct fuzz_recording *recording, const char *path, uint64_t start,
			   size_t size)
{
	uint64_t places[SAMPLES];

	for (size_t i = 0; i < SAMPLES; i++)
		places[i] = start + size * i / SAMPLES;
	fuzz_recording_map(recording, path, (struct op_range){ start, start + size + 1 });
	for (size_t i = 0; i < SAMPLES; i++)
		fuzz_recording_sample(recording, places[i],
				      (struct op_bytes){ places, sizeof(places) });
}

/* A process runs "file" where it has mapped it, and where it has a copy. */
static struct op_session *record(struct op_bytes file)
{
	struct fuzz_recording recording = { .memory = { { MAPPED, file }, { IN_MEMORY, file } } };

	fuzz_recording_start(&recording);
	sample_through(&recording, "/file", MAPPED, file.size);
	sample_through(&recording, "//anon", IN_MEMORY, file.size);
	return fuzz_recording_finish(&recording);
}

/* The input is the file, here and in the next. */
bool fuzz_scan(struct op_cursor in)
{
	struct op_bytes file = fuzz_take(&in, SIZE_MAX);
	OP_AUTO_FREE char *list = NULL;

	FUZZ_REQUIRE(fuzz_append("file", file));
	if (!fuzz_command("images file -o output"))
		return false;
	FUZZ_MUST(op_file_read_text(&list, "output"));
	if (*list)
		op_session_close(record(file));
	return *list;
}

/* What the recorder's main process reads of a program: above all, its unwind entries. */
bool fuzz_image(struct op_cursor in)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_bytes file = fuzz_take(&in, SIZE_MAX);
	OP_AUTO_VEC op_range_vec parts = { 0 };
	struct op_pt_tables tables;

	FUZZ_REQUIRE(fuzz_append("file", file));
	if (!fuzz_accepted(op_image_open_path("file", OP_IMAGE_COPY, &image)))
		return false;
	fuzz_accepted(op_image_kept_parts(image, &parts));
	fuzz_accepted(op_pt_tables_find(image, &tables));

	OP_AUTO(op_session_close) struct op_session *session = record(file);
	return fuzz_has_caller(session);
}

/* The input is an address, and an .eh_frame section. libdw reads those in the main process. */
bool fuzz_cfi(struct op_cursor in)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	struct op_image_addr address = { op_cursor_u8(&in) };
	const struct op_rule *rule;

	FUZZ_MUST(op_cfi_rule_in(fuzz_take(&in, SIZE_MAX), EM_X86_64, address,
				 op_arch_x86_64.register_count, &pool, &rule));
	return rule;
}
