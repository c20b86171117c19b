/* Giving spots their sites, and methods their places in images. Private to this folder. */
#ifndef OP_GENERATED_NAMING_H
#define OP_GENERATED_NAMING_H

#include "daemon/pipeline/generated/process_code.h"

/* Set the site of a new spot in `method`, or else its fingerprint too. `method` may be NULL. */
OP_MUST_CHECK struct op_error *op_naming_give_site(struct op_process_code *code,
						   const struct op_mapping *mapping,
						   struct op_method *method, struct op_spot *spot);

/* The site for samples that either of two methods could own. */
OP_MUST_CHECK struct op_error *op_naming_nowhere(struct op_process_code *code,
						 struct op_site **site);

/* Tell the session of the spots that have changed. */
OP_MUST_CHECK struct op_error *op_naming_store_bindings(struct op_process_code *code);

#endif
