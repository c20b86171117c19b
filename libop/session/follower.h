/* Keeping up with a session while it is recorded: each step reads only what was appended. */
#ifndef OP_SESSION_FOLLOWER_H
#define OP_SESSION_FOLLOWER_H

#include "libop/session/reader.h"

struct op_follower;

/*
 * Follow the session at `path`, even if it is renamed. The first step takes all that it holds.
 * Errors: those of op_session_open().
 */
OP_MUST_CHECK struct op_error *op_follower_open(const char *path, struct op_follower **follower);
void op_follower_close(struct op_follower *follower);

/*
 * The session as of the last step, with its stacks but with no counts or timeline. Its address and
 * its ids stay; what its vectors hold may move at each step.
 */
struct op_session *op_follower_session(const struct op_follower *follower);

/*
 * Take the epochs that have become whole, and name what debug files can. After an error it can only
 * be closed.
 */
OP_MUST_CHECK struct op_error *op_follower_step(struct op_follower *follower, bool *has_news);

/* Call `visit` with each sample that the steps have brought since the last call. */
OP_MUST_CHECK struct op_error *op_follower_take_samples(struct op_follower *follower,
							op_sample_visitor *visit, void *context);

/* Whether `path` now names another folder than the one that is followed. */
bool op_follower_is_replaced(const struct op_follower *follower, const char *path);

#endif
