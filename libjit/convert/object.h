/* An ELF object whose sections a JIT has placed one by one, as LLVM announces it through ITT. */
#ifndef OP_CONVERT_OBJECT_H
#define OP_CONVERT_OBJECT_H

#include "libjit/convert/feed.h"

/* Give the feed's sink a load for each function of an OP_CODE_OBJECT, with its lines. */
OP_MUST_CHECK struct op_error *op_object_emit_methods(struct op_feed *feed,
						      const struct op_code_event *object);

#endif
