/* ocount's layouts. */
#ifndef OP_OPROFILE_COUNT_LAYOUTS_H
#define OP_OPROFILE_COUNT_LAYOUTS_H

#include "utils/format/counts.h"

extern const struct op_count_layout op_ocount_long_layout, op_ocount_brief_layout;

#endif
