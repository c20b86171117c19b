#include "utils/format/export_text.h"

#include <jansson.h>

void op_put_decimal(FILE *out, const char *before, uint64_t number, int decimals)
{
	char text[sizeof("18446744073709551615.")], *end = text + sizeof(text), *at = end;

	for (; decimals && number % 10 == 0; decimals--)
		number /= 10;
	do {
		*--at = (char)('0' + number % 10);
		number /= 10;
		if (!--decimals)
			*--at = '.';
	} while (number || decimals >= 0);
	while (*before)
		putc_unlocked(*before++, out);
	while (at < end)
		putc_unlocked(*at++, out);
}

void op_put_number(FILE *out, const char *before, uint64_t number)
{
	op_put_decimal(out, before, number, 0);
}

void op_put_markup(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			putc_unlocked(*text, out);
	}
}

const char *op_page_quoted(struct op_page *page, const char *text)
{
	json_auto_t *string = json_string(text);
	OP_AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY);

	return op_page_text(page, quoted);
}

const char *op_page_json(struct op_page *page, const char *raw)
{
	return op_page_quoted(page, op_page_text(page, raw));
}

const char *op_page_function(struct op_page *page, uint32_t function, enum op_name_style style)
{
	OP_AUTO_FREE char *name =
		op_demangle(op_profile_function(page->profile, function)->symbol, style);

	return op_page_text(page, name);
}

const char *op_page_image_path(struct op_page *page, uint32_t image)
{
	if (image == OP_NONE)
		return "";
	return op_page_text(page, op_image_label(&page->profile->session->images.at[image].header,
						 false, &page->pool));
}

const struct op_event *op_walk_event(const struct op_walk *walk)
{
	static const struct op_event none = { .name = "samples", .unit = "events" };
	const struct op_session *session = walk->profile.session;

	if (!session->events.count)
		return &none;
	return &session->events.at[walk->samples.count ? walk->samples.at[0].event : 0];
}
