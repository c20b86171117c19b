/* The page of one profile. */
#include <inttypes.h>

#include "utils/format/format.h"
#include "utils/format/html/document.h"
#include "utils/format/html/stacks.h"
#include "utils/format/html/timeline.h"

static void write_row(struct op_page *page, const struct op_section *section, struct op_cost cost,
		      const char *name, const char *image)
{
	double percent = op_percent(cost.weight, section->event_weight);

	fprintf(page->out,
		"<tr><td class=\"share\" style=\"--share:%.2f%%\">%.2f%%</td>"
		"<td class=\"number\">%" PRIu64 "</td>",
		percent, percent, cost.samples);
	op_html_end_row(page->out, name, image);
}

static void write_section(struct op_page *page, const struct op_section *section)
{
	const struct op_profile *profile = page->profile;
	const char *event = profile->session->events.at[section->group.key.event].name;
	struct op_cost rest = { 0 };

	fputs("<tbody>\n<tr><th class=\"share\">Self</th><th class=\"number\">Samples</th>",
	      page->out);
	op_html_write_element(page->out, "th", "", op_page_printf(page, "Function (%s)", event));
	fputs("<th class=\"image\">Image</th></tr>\n", page->out);
	op_vec_each(row, &section->rows) {
		uint32_t function = row->place.function;

		if (row - section->rows.at >= OP_HTML_MOST_ROWS)
			op_cost_add(&rest, row->self);
		else
			write_row(
				page, section, row->self, op_page_symbol(page, function),
				op_page_image(page, op_profile_function(profile, function)->image));
	}
	if (rest.samples)
		write_row(page, section, rest,
			  op_page_printf(page, "[%zu more functions]",
					 section->rows.count - OP_HTML_MOST_ROWS),
			  "");
	fputs("</tbody>\n", page->out);
}

static const char *title_of(struct op_page *page)
{
	const struct op_session *session = page->profile->session;

	return session->runs.count ? op_page_subject(page, session->runs.at) : "opsis";
}

static const char *event_names(struct op_page *page)
{
	const struct op_profile *profile = page->profile;
	const char *names = "";

	op_vec_each(section, &profile->sections)
		names = op_page_printf(page, "%s%s%s", names, *names ? ", " : "",
				       profile->session->events.at[section->group.key.event].name);
	return names;
}

static struct op_error *write_html(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(op_html_columns_free) struct op_html_columns columns = { 0 };
	const char *note;

	OP_TRY(op_page_tell_overloads_apart(page));
	OP_TRY(op_html_add_stacks(&columns, page, walk));
	OP_TRY(op_html_add_timeline(&columns, page, walk, &note));

	op_html_begin_header(page->out, title_of(page));
	op_html_write_quality(page->out, page, event_names(page));
	if (note)
		op_html_write_note(page->out, note);
	op_html_begin_table(page->out, "Functions");
	op_vec_each(section, &page->profile->sections)
		write_section(page, section);
	return op_html_end(page->out, &columns);
}

const struct op_format op_html_format = {
	.name = "html",
	.for_machines = true,
	.write_walk = write_html,
	.file_names = { "*.html", "*.htm" },
	.not_for_terminals = true,
};
