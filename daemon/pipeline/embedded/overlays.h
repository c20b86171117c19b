/* The images that lie over a process's mappings: announced by its loader, or found by us. */
#ifndef OP_EMBEDDED_OVERLAYS_H
#define OP_EMBEDDED_OVERLAYS_H

#include "daemon/pipeline/embedded/probe.h"
#include "libop/journal/event.h"

/* A zeroed one is empty. */
struct op_overlays {
	struct op_space code;
	struct op_space enclaves; /* all that was announced, with its data */
};

void op_overlays_clear(struct op_overlays *overlays);
OP_MUST_CHECK struct op_error *op_overlays_copy(struct op_overlays *to,
						const struct op_overlays *from);

/*
 * Follow an OP_CODE_MODULE or OP_CODE_MODULE_END of process `pid`. `*fault` is set to the reason if
 * the range makes no sense.
 */
OP_MUST_CHECK struct op_error *op_overlays_announce(struct op_overlays *overlays,
						    struct op_modules *modules, uint32_t pid,
						    const struct op_code_event *event,
						    const char **fault);

/* The kernel has reported a mapping there, which may be new code or only a new protection. */
OP_MUST_CHECK struct op_error *op_overlays_remap(struct op_overlays *overlays,
						 struct op_modules *modules,
						 const struct op_mapping *mapping);

/* `*overlay` is the one at the probe's address, or NULL. It lasts until the next call here. */
OP_MUST_CHECK struct op_error *op_overlays_find(struct op_overlays *overlays,
						const struct op_probe *probe,
						const struct op_mapping **overlay);

/* The same where there was none, after looking for one. That is not repeated for a while. */
OP_MUST_CHECK struct op_error *op_overlays_seek(struct op_overlays *overlays,
						const struct op_probe *probe,
						const struct op_mapping **overlay);

#endif
