/*
 * An archive as OProfile lays one out: a folder that stands for "/", with each binary at its own
 * path. It is built in a draft folder, and moved into place once it is whole.
 */
#ifndef OP_SESSION_TREE_WRITER_H
#define OP_SESSION_TREE_WRITER_H

#include "libop/session/member.h"

struct op_tree_writer;

/*
 * `folder` may be absent, empty or an earlier archive. `session_name` is such as "current".
 * Errors: OP_EREFUSED, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_tree_writer_open(const char *folder, const char *session_name,
						   struct op_tree_writer **writer);

/* Removes what was not finished. */
void op_tree_writer_close(struct op_tree_writer *writer);
OP_DEFINE_AUTO(struct op_tree_writer *, op_tree_writer_close);

OP_MUST_CHECK struct op_error *op_tree_writer_put(struct op_tree_writer *writer,
						  const struct op_member *member);

/* In an earlier archive, this replaces the session of that name and the files at the same paths. */
OP_MUST_CHECK struct op_error *op_tree_writer_finish(struct op_tree_writer *writer);

#endif
