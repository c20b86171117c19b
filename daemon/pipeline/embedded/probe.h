/* Working out, from one address that ran, which image a mapping really holds. */
#ifndef OP_EMBEDDED_PROBE_H
#define OP_EMBEDDED_PROBE_H

#include "daemon/pipeline/modules.h"

struct op_probe {
	struct op_modules *modules;
	const struct op_mapping *mapping; /* the kernel's */
	struct op_runtime_addr address;
	uint64_t time;
	uint32_t tid;
};

enum op_likeness {
	OP_CODE_SAME,
	OP_CODE_DIFFERENT,
	OP_CODE_UNREADABLE
};

/* How the process's code around the address compares with what `overlay` puts there. */
enum op_likeness op_probe_compare(const struct op_probe *probe, const struct op_mapping *overlay);

/* Each sets `overlay->module`, if it finds the image, and then the rest of `overlay` too. */

/* An image at an offset in the mapped file. */
OP_MUST_CHECK struct op_error *op_probe_container(const struct op_probe *probe,
						  struct op_mapping *overlay);
/* The text of a file that is mapped next to it, which was moved to huge pages, say. */
OP_MUST_CHECK struct op_error *op_probe_neighbours(const struct op_probe *probe,
						   struct op_mapping *overlay);
/* An image whose header is in memory below it. */
OP_MUST_CHECK struct op_error *op_probe_memory(const struct op_probe *probe,
					       struct op_mapping *overlay);

/* The deleted file of the probe's mapping, from where the collector has mapped all of it; or NULL.
 */
OP_MUST_CHECK struct op_error *op_probe_spare(const struct op_probe *probe, uint64_t inode,
					      struct op_module **module);

#endif
