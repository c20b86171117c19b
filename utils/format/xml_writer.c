#include "utils/format/xml_writer.h"

#include <inttypes.h>

void op_xml_begin(struct op_page *page, const char *tag)
{
	fprintf(page->out, "<%s", tag);
}

void op_xml_text(struct op_page *page, const char *attribute, const char *value)
{
	static const char markup[] = "<>&\"";
	static const char *const entities[] = { "&lt;", "&gt;", "&amp;", "&quot;" };

	fprintf(page->out, " %s=\"", attribute);
	for (const char *at = op_page_text(page, value); *at; at++) {
		const char *special = strchr(markup, *at);

		if (special)
			fputs(entities[special - markup], page->out);
		else
			fputc(*at, page->out);
	}
	fputc('"', page->out);
}

void op_xml_number(struct op_page *page, const char *attribute, uint64_t value)
{
	fprintf(page->out, " %s=\"%" PRIu64 "\"", attribute, value);
}

void op_xml_enter(struct op_page *page)
{
	fputs(">\n", page->out);
}

void op_xml_end_empty(struct op_page *page)
{
	fputs("/>\n", page->out);
}

void op_xml_open(struct op_page *page, const char *tag)
{
	fprintf(page->out, "<%s>\n", tag);
}

void op_xml_close(struct op_page *page, const char *tag)
{
	fprintf(page->out, "</%s>\n", tag);
}
