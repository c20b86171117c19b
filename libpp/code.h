/* The file that holds the code of one of a session's images. */
#ifndef OP_PP_CODE_H
#define OP_PP_CODE_H

#include "libop/image/image.h"
#include "libop/session/reader.h"

/* Errors: OP_EREFUSED if it is no longer what was sampled; OP_EUNSUPPORTED if no file holds it. */
OP_MUST_CHECK struct op_error *op_code_open(const struct op_session *session, uint32_t id,
					    struct op_image **out);

#endif
