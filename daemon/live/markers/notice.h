/* What the user is told of how marks are captured, on its way from the tracer to the recorder. */
#ifndef OP_MARKERS_NOTICE_H
#define OP_MARKERS_NOTICE_H

#include <limits.h>

#include "libop/base/map.h"

enum op_marker_way {
	OP_MARKERS_BY_JOURNAL,	  /* the text is the file that holds the routines */
	OP_MARKERS_BY_BREAKPOINT, /* likewise */
	OP_MARKERS_BY_TRACE,	  /* likewise */
	OP_MARKERS_MISSED,	  /* the text says which, and why */
};

/* It is called on the thread that records. */
struct op_marker_listener {
	void *context;
	void (*hear)(void *context, enum op_marker_way way, const char *text);
};

/* One packet. A shorter one says that the tracer is ready. */
struct op_marker_notice {
	enum op_marker_way way;
	char text[PATH_MAX];
};

struct op_notifier {
	int socket;
	struct op_index_map sent; /* by hash */
};

/* Each of these sends nothing that was sent before. */
void op_notify(struct op_notifier *notifier, enum op_marker_way way, const char *text);
/* It takes `error`, which may be NULL. */
void op_notify_failure(struct op_notifier *notifier, struct op_error *error);

#endif
