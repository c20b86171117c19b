#include "utils/text.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <wchar.h>

#include "libop/base/buffer.h"
#include "libop/base/parse.h"

#define ELLIPSIS "..."
#define INDENT "  "

struct character {
	size_t bytes;
	int width; /* negative if it does not print */
};

static bool reorders_text(wchar_t wide)
{
	return (wide >= 0x202a && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069);
}

static struct character character_at(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t wide;

	if (*text >= ' ' && *text <= '~')
		return (struct character){ 1, 1 };
	size_t bytes = mbrtowc(&wide, text, strnlen(text, MB_LEN_MAX), &state);
	if (!bytes || bytes > MB_LEN_MAX)
		return (struct character){ 1, -1 };
	return (struct character){ bytes, reorders_text(wide) ? -1 : wcwidth(wide) };
}

const char *op_text_escape(struct op_pool *pool, const char *text, const char *also)
{
	OP_AUTO_FREE char *escaped = reallocarray(NULL, strlen(text) + 1, strlen("\\xNN"));
	size_t length = 0;

	if (!escaped)
		return NULL;
	while (*text) {
		struct character next = character_at(text);

		if (next.width < 0 || (*also && strchr(also, *text)))
			length += (size_t)sprintf(escaped + length, "\\x%02x",
						  (unsigned char)*text++);
		else
			while (next.bytes--)
				escaped[length++] = *text++;
	}
	return op_pool_copy(pool, escaped, length);
}

/* How many bytes of `text` fit in `*width`, which is lowered by what they take. */
static size_t take_fitting(const char *text, size_t *width)
{
	size_t bytes = 0;

	while (text[bytes]) {
		struct character next = character_at(text + bytes);
		size_t needed = (size_t)MAX(next.width, 0);

		if (needed > *width)
			break;
		*width -= needed;
		bytes += next.bytes;
	}
	return bytes;
}

size_t op_text_width(const char *text)
{
	size_t left = SIZE_MAX;

	take_fitting(text, &left);
	return SIZE_MAX - left;
}

size_t op_text_fitting_size(const char *text, size_t width)
{
	return take_fitting(text, &width);
}

size_t op_text_print_fitted(FILE *out, const char *text, size_t width)
{
	size_t whole = op_text_width(text);

	if (!width || whole <= width) {
		fputs(text, out);
		return whole;
	}
	/* The end of a name says more than its namespaces do. */
	size_t kept = width - MIN(width, strlen(ELLIPSIS));
	size_t head = kept / 3, head_left = head;
	size_t skipped = whole - (kept - head), skipped_left = skipped;
	const char *tail = text + take_fitting(text, &skipped_left);

	if (skipped_left && *tail)
		tail += character_at(tail).bytes;
	fprintf(out, "%.*s" ELLIPSIS "%s", (int)take_fitting(text, &head_left), text, tail);
	return head - head_left + strlen(ELLIPSIS) + op_text_width(tail);
}

void op_text_print_wrapped(FILE *out, const char *text, size_t width)
{
	for (const char *indent = ""; *text; indent = INDENT) {
		size_t room = width ? width - strlen(indent) : SIZE_MAX;
		size_t length = take_fitting(text, &room);
		const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

		if (space)
			length = (size_t)(space - text);
		fprintf(out, "%s%.*s\n", indent, (int)length, text);
		text += length + (space != NULL);
	}
}

size_t op_text_columns(FILE *stream)
{
	enum {
		NARROWEST = 40
	};
	const char *setting = getenv("COLUMNS");
	struct winsize size;
	uint64_t columns;

	if (!ioctl(fileno(stream), TIOCGWINSZ, &size) && size.ws_col)
		return MAX(size.ws_col, NARROWEST);
	return setting && op_parse_number(setting, &columns) && columns ? MAX(columns, NARROWEST)
									: 0;
}

struct op_share_text op_text_share(uint64_t part, uint64_t whole)
{
	unsigned tenths = part >= whole ? 1000 : (unsigned)(1000.0 * (double)part / (double)whole);
	struct op_share_text share;

	snprintf(share.text, sizeof(share.text), "%u.%u%%", tenths / 10, tenths % 10);
	return share;
}
