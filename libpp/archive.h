/* What goes into an archive: a session, and the files that reading it elsewhere needs. */
#ifndef OP_PP_ARCHIVE_H
#define OP_PP_ARCHIVE_H

#include "libop/base/explainer.h"
#include "libop/session/member.h"
#include "libpp/selector.h"

struct op_archive_request {
	struct op_selector selector; /* of the samples; an image goes in if it keeps any */
	bool programs_only;	     /* leave out the samples in libraries and the kernel */
	bool with_sources;
	struct op_explainer warnings; /* hears what is missing, which is no error */
};

struct op_archive_summary {
	size_t images, debug_files, sources;
};

/*
 * Needs OP_READ_REGIONS. `summary` starts zeroed. Errors: OP_EUSAGE for a filter by time or region,
 * OP_ENOTFOUND if a filter keeps nothing, and those of `sink`.
 */
OP_MUST_CHECK struct op_error *op_archive_write(const struct op_session *session,
						const struct op_archive_request *request,
						const struct op_member_sink *sink,
						struct op_archive_summary *summary);

#endif
