/* The outputs of report and export. A new one is a file here, and a row in its command's list. */
#ifndef OP_FORMAT_FORMAT_H
#define OP_FORMAT_FORMAT_H

#include "utils/format/page.h"

struct op_format {
	const char *name;
	bool for_machines; /* then the quality line goes to stderr, and nothing is shortened */
	/* A failed write is left for the stream to tell. */
	struct op_error *(*write)(struct op_page *page);
};

extern const struct op_format op_text_format, op_csv_format, op_json_format, op_folded_format;
extern const struct op_format op_xml_format; /* takes OP_VIEW_GRID */

/* `formats` ends with NULL. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_format_find(const struct op_format *const *formats,
					      const char *name, const struct op_format **found);

/* Text, CSV and JSON, for op_format_find(). */
extern const struct op_format *const op_plain_formats[];

#endif
