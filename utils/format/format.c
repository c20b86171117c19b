#include "utils/format/format.h"

#include <fnmatch.h>
#include <strings.h>

#include "libop/base/file.h"
#include "utils/suggestion.h"

const struct op_format *const op_plain_formats[] = { &op_text_format, &op_csv_format,
						     &op_json_format, NULL };

struct op_error *op_format_find(const struct op_format *const *formats, const char *name,
				const struct op_format **found)
{
	struct op_suggestion suggestion = { name };
	char choices[256] = "";

	for (; *formats; formats++) {
		size_t length = strlen(choices);

		if (!strcasecmp(name, (*formats)->name)) {
			*found = *formats;
			return NULL;
		}
		op_suggestion_consider(&suggestion, (*formats)->name);
		snprintf(choices + length, sizeof(choices) - length, "%s%s", length ? ", " : "",
			 (*formats)->name);
	}
	struct op_error *error = op_error_new(OP_EUSAGE, "unknown format '%s'", name);
	return suggestion.best ? op_error_remedy(error, "did you mean '%s'? Else choose from %s",
						 suggestion.best, choices)
			       : op_error_remedy(error, "choose from %s", choices);
}

const struct op_format *op_format_for_file(const struct op_format *const *formats, const char *path)
{
	for (; *formats; formats++) {
		const char *const *patterns = (*formats)->file_names;

		for (size_t i = 0; i < OP_COUNT_OF((*formats)->file_names) && patterns[i]; i++)
			if (!fnmatch(patterns[i], op_path_base(path), FNM_CASEFOLD))
				return *formats;
	}
	return NULL;
}
