/* `opsis top` from its start to its end: a recording, followed on the screen. */
#ifndef OP_TOP_SHOW_H
#define OP_TOP_SHOW_H

#include "daemon/live/recorder.h"
#include "libpp/monitor.h"

struct op_show_request {
	const struct op_recorder_request
		*recording; /* to make; or NULL, to follow that in `store` */
	const char *store;
	const char *event; /* or NULL */
	struct op_search *search;
	enum op_span span;
	uint64_t recent;
};

/* Returns when the user quits, with the terminal as it was, and all that it started stopped. */
OP_MUST_CHECK struct op_error *op_show_run(const struct op_show_request *request);

#endif
