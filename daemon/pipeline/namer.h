/* Stores the images that stacks pass through, and the symbols that were hit in them. */
#ifndef OP_PIPELINE_NAMER_H
#define OP_PIPELINE_NAMER_H

#include "daemon/pipeline/site.h"
#include "libop/session/writer.h"

struct op_namer;

/* Starts the helper process. */
OP_MUST_CHECK struct op_error *op_namer_open(struct op_writer *writer, const char *kallsyms_path,
					     struct op_namer **namer);
void op_namer_close(struct op_namer *namer);

/* Go on in another session, with the tables of the modules that do. All must have been collected.
 */
void op_namer_renew(struct op_namer *namer, struct op_writer *writer);

/* The id of a module's image, which is stored if need be. */
OP_MUST_CHECK struct op_error *op_namer_image(struct op_namer *namer, struct op_module *module,
					      uint32_t *image);

/* Give `site` its frame id. Its symbol follows once the helper has read the image. */
OP_MUST_CHECK struct op_error *op_namer_add(struct op_namer *namer, struct op_site *site);

/* The frame of a site that was added. */
struct op_frame op_namer_frame(const struct op_site *site);

/* The offsets of the named function that holds `site`. False if it is not known, or not yet. */
bool op_namer_function(const struct op_site *site, struct op_range *offsets);

/* Whether the module's symbols have been read, or have turned out not to be readable. */
bool op_namer_has_read(const struct op_module *module);
/* Wait until that is so. */
OP_MUST_CHECK struct op_error *op_namer_read(struct op_namer *namer, struct op_module *module);

/* Have the session keep a copy of each image whose file has been deleted. */
OP_MUST_CHECK struct op_error *op_namer_keep_deleted(struct op_namer *namer);

/* True once after the writer was given a file to copy, which would keep its mount busy. */
bool op_namer_wants_flush(struct op_namer *namer);

/* Take the tables that are ready, or with `wait` all, and store the symbols that were waiting. */
OP_MUST_CHECK struct op_error *op_namer_collect(struct op_namer *namer, bool wait);

#endif
