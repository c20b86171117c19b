/* What `opsis import` shares with opimport. */
#ifndef OP_CMD_IMPORT_H
#define OP_CMD_IMPORT_H

#include "utils/source.h"

/* Make one session of the operands, in the store that `source` names. It takes `source`. */
OP_MUST_CHECK struct op_error *op_import_operands(struct op_source *source, poptContext words);

#endif
