#include "libjit/convert/jitdump_lines.h"

#include <ctype.h>

#include "libop/base/pool.h"

enum {
	/* V8 and LLVM add the size of the ELF header that perf once put before the code. */
	HEADER_BIAS = 0x40,
	PADDING_LIMIT = 8,
};

/* From "JS:*name /path/app.js:12:3". The name may be empty, and either part may hold spaces. */
static struct op_bytes script_in(const char *name)
{
	const char *end = name + strlen(name);
	const char *start = strstr(name, " /") ?: strstr(name, " file:") ?: strrchr(name, ' ');

	for (int numbers = 0; numbers < 2; numbers++) {
		while (end > name && isdigit((unsigned char)end[-1]))
			end--;
		if (end == name || *--end != ':')
			return (struct op_bytes){ 0 };
	}
	return start && start < end ? (struct op_bytes){ start + 1, (size_t)(end - start - 1) }
				    : (struct op_bytes){ 0 };
}

static bool is_printable(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isprint((unsigned char)*at))
			return false;
	return *text;
}

/* Node 20 writes garbage, with NULs in it, for a script's path. Only the length is right. */
static struct op_bytes take_file(struct op_cursor *in, struct op_bytes script)
{
	struct op_cursor as_script = *in;
	const char *written = op_cursor_string(in);
	bool is_sound = !strcmp(written, "\xff") ||
			(is_printable(written) && (*written == '/' || strchr(written, ':')));

	op_cursor_bytes(&as_script, script.size);
	if (!script.at || is_sound || op_cursor_u8(&as_script) || as_script.failed)
		return (struct op_bytes){ written, strlen(written) };
	*in = as_script;
	return script;
}

/* Without a mark of the writer: all lines are past the bias, and some past the end or at it. */
static bool looks_biased(const struct op_listing *listing, uint32_t size, uint32_t origin)
{
	uint32_t first = listing->rows[0].offset - origin;
	uint32_t last = listing->rows[listing->row_count - 1].offset - origin;

	return first >= HEADER_BIAS && first <= last && (first == HEADER_BIAS || last > size);
}

bool op_jitdump_list_lines(struct op_cursor in, const struct op_code_event *load, bool is_v8,
			   struct op_listing *listing)
{
	/* Erlang's first line starts before the code, so offsets count from a little earlier. */
	const uint32_t origin = 4096;
	struct op_bytes script = is_v8 ? script_in(load->text) : (struct op_bytes){ 0 };
	uint32_t file = 0;

	op_listing_string(listing, load->text, strlen(load->text));
	for (uint64_t count = op_cursor_u64(&in); count && !in.failed; count--) {
		uint64_t offset = op_cursor_u64(&in) - load->address + origin;
		uint32_t line = op_cursor_u32(&in);

		op_cursor_u32(&in); /* a column or discriminator */
		struct op_bytes name = take_file(&in, script);
		/* This stands for "as before". */
		if (name.size != 1 || *(const char *)name.at != '\xff')
			file = op_listing_string(listing, name.at, name.size);
		if (offset <= UINT32_MAX)
			op_listing_row(listing,
				       (struct op_code_row){ (uint32_t)offset, 0, line, file });
	}
	if (in.failed || op_cursor_left(&in) >= PADDING_LIMIT)
		return false;
	if (!listing->row_count)
		return true;

	op_listing_sort(listing);
	uint32_t start =
		origin + (is_v8 || looks_biased(listing, load->size, origin) ? HEADER_BIAS : 0U);
	for (uint32_t i = 0; i < listing->row_count; i++) {
		uint32_t *offset = &listing->rows[i].offset;

		*offset = *offset > start ? *offset - start : 0;
	}
	return true;
}
