/* The order of a profile's sections and rows, and what the threshold hides. Private to libpp. */
#ifndef OP_PP_ARRANGE_H
#define OP_PP_ARRANGE_H

#include "libpp/profile.h"

OP_MUST_CHECK struct op_error *op_profile_arrange(struct op_profile *profile);

#endif
