#include "utils/format/format.h"

#include <strings.h>

const struct op_format *const op_plain_formats[] = { &op_text_format, &op_csv_format,
						     &op_json_format, NULL };

struct op_error *op_format_find(const struct op_format *const *formats, const char *name,
				const struct op_format **found)
{
	char choices[256] = "";

	for (; *formats; formats++) {
		size_t length = strlen(choices);

		if (!strcasecmp(name, (*formats)->name)) {
			*found = *formats;
			return NULL;
		}
		snprintf(choices + length, sizeof(choices) - length, "%s%s", length ? ", " : "",
			 (*formats)->name);
	}
	return op_error_remedy(op_error_new(OP_EUSAGE, "unknown format '%s'", name),
			       "choose from %s", choices);
}
