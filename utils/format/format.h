/* The outputs of report and export. A new one is a file here, and a row in its command's list. */
#ifndef OP_FORMAT_FORMAT_H
#define OP_FORMAT_FORMAT_H

#include "libpp/walk.h"
#include "utils/format/page.h"

struct op_format {
	const char *name;
	bool for_machines; /* then the quality line goes to stderr, and nothing is shortened */
	/* It has this or `write_walk`. A failed write is left for the stream to tell. */
	struct op_error *(*write)(struct op_page *page);

	/* The rest is for exports. `page->profile` is the walk's. */
	struct op_error *(*write_walk)(struct op_page *page, const struct op_walk *walk);
	const char *file_names[4]; /* patterns, such as "*.svg", for the files that choose it */
	enum op_grain grain;
	struct op_place_options places; /* what it gets without being asked */
	bool not_for_terminals;
	bool has_one_event; /* it has room for no more */
	bool needs_times;
};

extern const struct op_format op_text_format, op_csv_format, op_json_format, op_folded_format;
extern const struct op_format op_html_format;
extern const struct op_format op_svg_format, op_pprof_format, op_firefox_format,
	op_speedscope_format, op_trace_format, op_callgrind_format;
extern const struct op_format op_xml_format; /* takes OP_VIEW_GRID */

/* `formats` ends with NULL. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_format_find(const struct op_format *const *formats,
					      const char *name, const struct op_format **found);

/* The one that the name of the file at `path` asks for; NULL if none does. */
const struct op_format *op_format_for_file(const struct op_format *const *formats,
					   const char *path);

/* Text, CSV and JSON, for op_format_find(). */
extern const struct op_format *const op_plain_formats[];

#endif
