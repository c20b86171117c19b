/* A session that op_session_open() read, as the files of a session's folder. */
#ifndef OP_SESSION_PACK_H
#define OP_SESSION_PACK_H

#include "libop/session/member.h"
#include "libop/session/reader.h"

/* Which samples to keep. `count` has only the thread, the CPU, the event and the offset. */
struct op_pack_filter {
	const void *context;
	bool (*takes)(const void *context, uint32_t image, const struct op_count *count);
};

/*
 * Put the whole epochs in `sink`, with the symbols that the session has now, and without its ELF
 * files. `filter` may be NULL. Needs OP_READ_REGIONS.
 */
OP_MUST_CHECK struct op_error *op_session_pack(const struct op_session *session,
					       const struct op_pack_filter *filter,
					       const struct op_member_sink *sink);

#endif
