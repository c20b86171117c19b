/* What other profilers write. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <zstd.h>

#include "libimport/csv/counts_reader.h"
#include "libimport/oprofile/sample_file.h"
#include "libimport/perf/samples.h"
#include "libimport/pt/perf_data.h"
#include "libimport/pt/raw.h"
#include "libimport/pt/session.h"
#include "libop/session/reader.h"
#include "testsuite/fuzz/elf_file.h"

/* The pipeline trusts a file with such a name, though it has no build id. */
#define PROGRAM "jitted-1-1.so"

/* The linker puts it in place of op_kallsyms_address(), which can take 0.1 s. */
// NOLINTBEGIN(bugprone-reserved-identifier)
uint64_t __wrap_op_kallsyms_address(const char *path, const char *name);
uint64_t __wrap_op_kallsyms_address(const char *path, const char *name)
{
	return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

/* The program that the inputs may name. It has both tables of the marker routines. */
static void write_program(void)
{
	static const char rules[] = "\x0c\x07\x08\x90\x01"; /* the return address is on top */
	struct fuzz_program program = { &op_arch_x86_64 };
	OP_AUTO_BUFFER struct op_buffer code = { 0 };

	op_buffer_bytes(&code, "\0\0\0\0\1\0\0\0\2\0\0\0\3\0\0\0\xde\xfa\xde\xfa", 20);
	for (uint64_t slot = 0; slot <= UINT8_MAX; slot++)
		op_buffer_uint(&code, 0xc2c3 | slot << 16, 4);
	op_buffer_bytes(&code, "\xaf\xde\xde\xfa", 4);
	for (int slot = 0; slot <= UINT8_MAX; slot++)
		op_buffer_uint(&code, 0xc3, 1);
	fuzz_program_add(&program, fuzz_bytes_of(&code), FUZZ_CALL_ENTRY,
			 (struct op_bytes){ rules, sizeof(rules) - 1 });
	fuzz_program_write(&program, PROGRAM);
}

/* Converting a file that parses must give one that parses to the same samples. */
static void check_conversion(struct op_bytes file)
{
	OP_AUTO_BUFFER struct op_buffer converted = { 0 };
	struct op_odb_node node, same;
	struct op_odb odb, native;

	if (!fuzz_accepted(op_odb_parse(file.at, file.size, "samples", &odb)))
		return;
	FUZZ_MUST(op_odb_write_native(odb, &converted));
	if (!fuzz_accepted(op_odb_parse(converted.bytes, converted.size, "converted", &native)))
		return;
	while (op_odb_next(&odb, &node))
		FUZZ_REQUIRE(op_odb_next(&native, &same) && same.key == node.key &&
			     same.samples == node.samples);
}

/* The input picks a command, and then has files: a path, and bytes with their size first. */
bool fuzz_oprofile(struct op_cursor in)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	unsigned choice = op_cursor_u8(&in);

	write_program();
	while (op_cursor_left(&in)) {
		const char *path =
			op_pool_printf(&pool, "samples/current/%s", op_cursor_string(&in));
		struct op_bytes file = fuzz_take_sized(&in);

		FUZZ_REQUIRE(path);
		check_conversion(file);
		fuzz_append(path, file);
	}
	return fuzz_report(choice, ".");
}

bool fuzz_csv(struct op_cursor in)
{
	OP_AUTO_CLEAR(op_counts_free) struct op_counts counts = { 0 };
	OP_AUTO_CLOSE int fd = -1;

	FUZZ_MUST(op_file_from_bytes(in.bytes, in.size, &fd));
	lseek(fd, 0, SEEK_SET);
	return fuzz_accepted(op_counts_read_csv(&counts, fd, "input")) && counts.samples;
}

typedef struct op_error *importer(void *context, struct op_writer *writer, uint64_t *count);

/* Whatever is imported must make a session that opens. */
static bool import(importer *run, void *context)
{
	OP_AUTO(op_store_close) struct op_store *store = NULL;
	OP_AUTO(op_writer_close) struct op_writer *writer = NULL;
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	uint64_t count = 0;

	write_program();
	FUZZ_MUST(op_store_open(OP_DEFAULT_STORE, &store));
	FUZZ_MUST(op_writer_open(store, false, &writer));
	if (!fuzz_accepted(run(context, writer, &count)))
		return false;
	FUZZ_MUST(op_session_open(op_store_current(store), OP_READ_REGIONS, &session));
	return count;
}

static struct op_error *import_samples(void *context, struct op_writer *writer, uint64_t *count)
{
	OP_AUTO_CLOSE int fd = open("input", O_RDONLY | O_CLOEXEC);

	return op_perf_samples_import(&(struct op_perf_import){ fd, "input", fuzz_folder() },
				      writer, count);
}

static void append_compressed(struct op_bytes records)
{
	enum {
		RECORD_COMPRESSED = 81
	};
	static struct {
		struct perf_event_header header;
		char bytes[UINT16_MAX / 2];
	} record = { { RECORD_COMPRESSED } };
	size_t size =
		ZSTD_compress(record.bytes, sizeof(record.bytes), records.at, records.size, 1);

	if (ZSTD_isError(size))
		return;
	record.header.size = (uint16_t)(sizeof(record.header) + size);
	FUZZ_REQUIRE(fuzz_append("input", (struct op_bytes){ &record, record.header.size }));
}

/* The input is a number, and the file. That many bytes at its end become one compressed record. */
bool fuzz_perf_data(struct op_cursor in)
{
	uint64_t compressed = op_cursor_varint(&in);

	FUZZ_REQUIRE(fuzz_append("input", fuzz_take(&in, op_cursor_left(&in) - compressed)));
	if (op_cursor_left(&in))
		append_compressed(fuzz_take(&in, SIZE_MAX));
	return import(import_samples, NULL);
}

static struct op_error *import_trace(void *raw, struct op_writer *writer, uint64_t *count)
{
	OP_AUTO_CLEAR(op_pt_trace_free) struct op_pt_trace trace = { "input" };

	trace.root = op_pt_perf_data_is_at(trace.path) ? fuzz_folder() : NULL;
	OP_TRY(trace.root ? op_pt_perf_data_read(&trace) : op_pt_raw_read(&trace, raw));
	return op_pt_session_store(&trace, writer, count);
}

/* The input has the clock's ratios, a byte each, and then packets or a perf.data that has some. */
bool fuzz_pt(struct op_cursor in)
{
	struct op_pt_raw raw = { PROGRAM, .load_address = 0x400000, .tsc_hz = 2000000000 };

	raw.ratios.tsc_ticks = op_cursor_u8(&in);
	raw.ratios.crystal_ticks = op_cursor_u8(&in);
	raw.ratios.mtc_period = op_cursor_u8(&in) & OP_PT_MAX_MTC_PERIOD;
	raw.ratios.nominal_ratio = op_cursor_u8(&in);
	FUZZ_REQUIRE(fuzz_append("input", fuzz_take(&in, SIZE_MAX)));
	return import(import_trace, &raw);
}
