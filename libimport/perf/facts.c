#include "libimport/perf/facts.h"

#include <sys/param.h>

#include "daemon/pipeline/perf_record.h"
#include "libop/base/buffer.h"
#include "libop/base/shell.h"

enum {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_MACHINE = 6,
	FEATURE_CPU_NAME = 8,
	FEATURE_COMMAND = 11,
	FEATURE_EVENTS = 12,
	FEATURE_FOLDER = 24,
	FEATURE_CLOCKS = 29,

	BUILD_ID_ROOM = 20,
	BUILD_ID_HAS_SIZE = 1 << 15,
};

void op_perf_facts_free(struct op_perf_facts *facts)
{
	op_vec_free(&facts->event_names);
	op_perf_id_map_free(&facts->build_ids);
	op_pool_free(&facts->text);
}

static const char *next_string(struct op_cursor *in)
{
	struct op_cursor padded = op_cursor_slice(in, op_cursor_u32(in));

	return op_cursor_string(&padded);
}

static struct op_error *keep_string(struct op_perf_facts *facts, struct op_cursor *in,
				    const char **kept)
{
	const char *text = next_string(in);

	if (*text)
		OP_TRY_ALLOC(*kept = op_pool_string(&facts->text, text));
	return NULL;
}

static struct op_error *read_command(struct op_perf_facts *facts, struct op_cursor in)
{
	OP_AUTO_BUFFER struct op_buffer line = { 0 };

	for (uint32_t words = op_cursor_u32(&in); words && op_cursor_left(&in); words--) {
		const char *word = op_shell_quote(&facts->text, next_string(&in));

		OP_TRY_ALLOC(word);
		op_buffer_bytes(&line, " ", !!line.size);
		op_buffer_bytes(&line, word, strlen(word));
	}
	OP_TRY(op_buffer_check(&line));
	if (line.size)
		OP_TRY_ALLOC(facts->command = op_pool_copy(&facts->text, line.bytes, line.size));
	return NULL;
}

static struct op_error *read_event_names(struct op_perf_facts *facts, struct op_cursor in)
{
	uint32_t count = op_cursor_u32(&in), attr_size = op_cursor_u32(&in);

	for (facts->event_names.count = 0; count && op_cursor_left(&in); count--) {
		const char *name = NULL;

		op_cursor_bytes(&in, attr_size);
		uint64_t ids = op_cursor_u32(&in);
		OP_TRY(keep_string(facts, &in, &name));
		OP_TRY(op_vec_push(&facts->event_names, name));
		op_cursor_bytes(&in, ids * sizeof(uint64_t));
	}
	return NULL;
}

static void read_clocks(struct op_perf_facts *facts, struct op_cursor in)
{
	op_cursor_u64(&in); /* a version, and which clock it is */
	uint64_t since_1970 = op_cursor_u64(&in), time = op_cursor_u64(&in);

	facts->time_to_1970 = in.failed ? 0 : since_1970 - time;
}

struct op_error *op_perf_facts_read_ids(struct op_perf_facts *facts, struct op_cursor list)
{
	while (op_cursor_left(&list)) {
		struct perf_event_header header = op_perf_record_header(&list);
		struct op_cursor in =
			op_cursor_slice(&list, (uint64_t)header.size - sizeof(header));
		struct op_build_id *slot;

		op_cursor_u32(&in); /* the machine's pid */
		const uint8_t *id = op_cursor_bytes(&in, BUILD_ID_ROOM);
		size_t size = (uint8_t)op_cursor_u32(&in);
		const char *path = op_cursor_string(&in);
		if (in.failed)
			break;
		if (!(header.misc & BUILD_ID_HAS_SIZE) || size > BUILD_ID_ROOM)
			size = BUILD_ID_ROOM;
		OP_TRY_ALLOC(path = op_pool_string(&facts->text, path));
		OP_TRY(op_perf_id_map_slot(&facts->build_ids, path,
					   op_build_id_from_bytes(id, size), &slot));
	}
	return NULL;
}

bool op_perf_facts_want(uint64_t feature)
{
	return (feature >= FEATURE_BUILD_IDS && feature <= FEATURE_EVENTS) ||
	       feature == FEATURE_FOLDER || feature == FEATURE_CLOCKS;
}

struct op_error *op_perf_facts_read(struct op_perf_facts *facts, uint64_t feature,
				    struct op_cursor in)
{
	switch (feature) {
	case FEATURE_BUILD_IDS:
		return op_perf_facts_read_ids(facts, in);
	case FEATURE_HOST:
		return keep_string(facts, &in, &facts->host);
	case FEATURE_RELEASE:
		return keep_string(facts, &in, &facts->kernel_release);
	case FEATURE_MACHINE:
		return keep_string(facts, &in, &facts->machine);
	case FEATURE_CPU_NAME:
		return keep_string(facts, &in, &facts->cpu_name);
	case FEATURE_COMMAND:
		return read_command(facts, in);
	case FEATURE_EVENTS:
		return read_event_names(facts, in);
	case FEATURE_CLOCKS:
		read_clocks(facts, in);
		return NULL;
	default:
		facts->is_folder |= feature == FEATURE_FOLDER;
		return NULL;
	}
}

struct op_build_id op_perf_facts_build_id(struct op_perf_facts *facts, const char *path)
{
	const struct op_build_id *id =
		op_perf_id_map_find(&facts->build_ids, op_pool_string(&facts->text, path));

	return id ? *id : (struct op_build_id){ "" };
}

bool op_perf_id_matches(const struct op_build_id *listed, const struct op_build_id *found)
{
	size_t shared = MIN(strlen(listed->hex), strlen(found->hex));

	return shared && !strncmp(listed->hex, found->hex, shared);
}
