/* How two sessions were recorded, and whether they can be compared. Private to libpp. */
#ifndef OP_PP_DIFF_SETTING_H
#define OP_PP_DIFF_SETTING_H

#include "libpp/diff.h"

/* From the request and the query: choose the event, count and time its runs, and add the notes. */
OP_MUST_CHECK struct op_error *op_diff_read_setting(struct op_diff *diff);

#endif
