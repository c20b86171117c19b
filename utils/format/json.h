/* What the JSON of reports and of diffs has in common. */
#ifndef OP_FORMAT_JSON_H
#define OP_FORMAT_JSON_H

#include <jansson.h>

#include "utils/format/page.h"

/* Write `before`, then `value`, which it takes over. NULL stands for an allocation that failed. */
OP_MUST_CHECK struct op_error *op_json_write_value(FILE *out, const char *before, json_t *value);

/* The figures and notes of the quality line; NULL when memory runs out. */
json_t *op_json_quality(struct op_page *page);

#endif
