#include "utils/format/diff_page.h"

#include "utils/text.h"

const char *op_side_name(enum op_side side)
{
	return side == OP_BEFORE ? "before" : "after";
}

const char *op_verdict_name(enum op_verdict verdict)
{
	return verdict == OP_SIGNIFICANT ? "yes" : verdict == OP_WITHIN_NOISE ? "no" : "unknown";
}

const char *op_diff_page_name(struct op_diff_page *page, uint32_t function)
{
	return op_page_text(page->sides, page->diff->matching.all.at[function].name);
}

const char *op_diff_page_image(struct op_diff_page *page, uint32_t function)
{
	const struct op_match *match = &page->diff->matching.all.at[function];

	return op_page_image(&page->sides[match->side], match->image);
}

static bool has_note(const struct op_page *side, const char *text)
{
	op_vec_each(note, &side->assessment->notes) {
		if (!strcmp(*note, text))
			return true;
	}
	return false;
}

/* Those that the other side has too, or those that it lacks. */
static void write_notes(struct op_diff_page *page, enum op_side side, bool shared, FILE *out)
{
	struct op_page *own = &page->sides[side];

	op_vec_each(note, &own->assessment->notes) {
		if (has_note(&page->sides[side == OP_BEFORE ? OP_AFTER : OP_BEFORE], *note) ==
		    shared)
			op_text_print_wrapped(
				out,
				op_page_printf(own, "note: %s%s", shared ? "in both, " : "", *note),
				op_text_columns(out));
	}
}

struct op_error *op_diff_page_write_quality(struct op_diff_page *page, FILE *out)
{
	size_t width = op_text_columns(out);

	for (enum op_side side = 0; side < OP_SIDES; side++) {
		struct op_page *own = &page->sides[side];
		const struct op_session *session = own->profile->session;

		op_text_print_wrapped(out,
				      op_page_printf(own, "%s: %s (%s)", op_side_name(side),
						     session->path,
						     op_page_subject(own, session->runs.at)),
				      width);
		op_text_print_wrapped(out, op_page_quality_line(own), width);
		write_notes(page, side, false, out);
	}
	write_notes(page, OP_BEFORE, true, out);
	op_vec_each(note, &page->diff->notes)
		op_text_print_wrapped(out, op_page_printf(page->sides, "note: %s", *note), width);
	return NULL;
}
