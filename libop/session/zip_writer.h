/* An archive as one zip file. It is built in memory, so a failure leaves nothing anywhere. */
#ifndef OP_SESSION_ZIP_WRITER_H
#define OP_SESSION_ZIP_WRITER_H

#include "libop/session/member.h"

struct op_zip_writer;

OP_MUST_CHECK struct op_error *op_zip_writer_open(struct op_zip_writer **writer);
void op_zip_writer_close(struct op_zip_writer *writer);
OP_DEFINE_AUTO(struct op_zip_writer *, op_zip_writer_close);

/* The `put` of a sink whose context is the writer. */
OP_MUST_CHECK struct op_error *op_zip_writer_put(void *writer, const struct op_member *member);

/* The whole zip file, to read with op_member_read() while the writer lasts. */
OP_MUST_CHECK struct op_error *op_zip_writer_finish(struct op_zip_writer *writer,
						    struct op_member *whole);

#endif
