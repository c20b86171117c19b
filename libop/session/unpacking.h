/* Going through the tables of a long file on two cores. Private to libop/session. */
#ifndef OP_SESSION_UNPACKING_H
#define OP_SESSION_UNPACKING_H

#include "libop/session/block.h"

/*
 * The same as op_block_file_visit(). If the file has many blocks, a second thread unpacks those
 * that come next. `visit` is called on the caller's thread alone, and the other has ended on
 * return.
 */
OP_MUST_CHECK struct op_error *op_block_file_visit_quickly(const struct op_block_file *file,
							   uint32_t last_epoch,
							   struct op_block_reader *reader,
							   op_table_visitor *visit, void *context);

#endif
