/* The table of regions, for people. */
#ifndef OP_FORMAT_TEXT_REGIONS_H
#define OP_FORMAT_TEXT_REGIONS_H

#include "utils/format/page.h"

OP_MUST_CHECK struct op_error *op_text_write_regions(struct op_page *page);

#endif
