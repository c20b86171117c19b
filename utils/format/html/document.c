#include "utils/format/html/document.h"

#include "utils/format/export_text.h"
#include "utils/format/html/assets.h"

void op_html_write_element(FILE *out, const char *tag, const char *class_name, const char *text)
{
	fprintf(out, *class_name ? "<%s class=\"%s\">" : "<%s%s>", tag, class_name);
	op_put_markup(out, text);
	fprintf(out, "</%s>", tag);
}

void op_html_begin_header(FILE *out, const char *title)
{
	fprintf(out,
		"<!DOCTYPE html>\n"
		"<html lang=\"en\">\n"
		"<head>\n"
		"<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'sha256-%s'; style-src 'unsafe-inline'; base-uri 'none'; "
		"form-action 'none'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta name=\"generator\" content=\"opsis\">\n",
		op_html_script_hash);
	op_html_write_element(out, "title", "", title);
	fprintf(out, "\n<style>\n%s</style>\n</head>\n<body>\n<header>\n", op_html_style);
	op_html_write_element(out, "h1", "", title);
	fputs("\n<button class=\"scripted\" id=\"theme\" title=\"Light or dark\" "
	      "aria-label=\"Light or dark\">&#x25d0;</button>\n",
	      out);
}

void op_html_write_note(FILE *out, const char *text)
{
	op_html_write_element(out, "p", "note", text);
	putc('\n', out);
}

void op_html_write_quality(FILE *out, struct op_page *page, const char *label)
{
	fputs("<p class=\"quality\">", out);
	op_html_write_element(out, "b", "", label);
	putc(' ', out);
	op_put_markup(out, op_page_quality_line(page));
	fputs("</p>\n", out);
	op_vec_each(note, &page->assessment->notes)
		op_html_write_note(out, op_page_text(page, *note));
}

void op_html_begin_table(FILE *out, const char *heading)
{
	fprintf(out,
		"</header>\n%s"
		/* Coming first, it can hide the rows before they are laid out. */
		"<script type=\"module\" async>%s</script>\n"
		"<section class=\"panel\">\n"
		"<div class=\"bar\"><h2>%s</h2><span class=\"hint scripted\">"
		"Click a name to put it at the root of the flame graph</span></div>\n"
		"<table id=\"functions\">\n",
		op_html_panels, op_html_script, heading);
}

void op_html_end_row(FILE *out, const char *function, const char *image)
{
	op_html_write_element(out, "td", "", function);
	op_html_write_element(out, "td", "image", image);
	fputs("</tr>\n", out);
}

struct op_error *op_html_end(FILE *out, struct op_html_columns *columns)
{
	fputs("</table>\n"
	      "<div class=\"bar foot scripted\"><output class=\"muted\" id=\"row-count\"></output>"
	      "<button id=\"more\">Show more</button></div>\n"
	      "</section>\n",
	      out);
	OP_TRY(op_html_columns_write(columns, out));
	fputs("</body>\n</html>\n", out);
	return NULL;
}
