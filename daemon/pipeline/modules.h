/* The images that processes have mapped: each once, however many processes map it. */
#ifndef OP_PIPELINE_MODULES_H
#define OP_PIPELINE_MODULES_H

#include "daemon/pipeline/record.h"
#include "daemon/pipeline/space.h"
#include "daemon/pipeline/unwinder/prologue.h"
#include "libjit/convert/runtimes.h"
#include "libop/base/buffer.h"
#include "libop/base/parse.h"
#include "libop/image/cfi.h"
#include "libop/session/model.h"

OP_MAP(op_site_map, uint64_t, struct op_site *);
OP_MAP(op_prologue_map, uint64_t, struct op_prologue);

struct op_module {
	struct op_image_header header;
	size_t users;		/* mappings, and a job for the symbol helper */
	struct op_image *image; /* NULL if it has none, or that was not found, or has been let go */
	struct op_image *container; /* in place of that, a file that is not ELF */
	struct op_contents *inner;  /* see containers.h */
	struct op_module *carrier;  /* whose file it lies in; it stays open while that is used */
	const char *shortfall;	    /* why only some of its functions have names, or NULL */
	bool is_removable;	    /* its file is not on the root file system */
	uint32_t mapper;	    /* the last live process to map it, or 0 */
	uint32_t namesake;	    /* its place among the memfds of its name, from 1; or 0 */
	struct op_bytes contents;   /* of the vDSO */
	struct op_range addresses;  /* of a part of the kernel */

	const struct op_runtime *runtime; /* that its name shows it to be part of, or NULL */

	uint64_t checked_at; /* when its file was last seen to be unchanged */

	/* See parking.h. */
	bool is_parked;
	uint64_t used_at, inode;

	bool goes_on; /* into the next session; see renewal.h */

	/* From its first hit on: */
	struct op_cfi *cfi; /* while it has its image */
	struct op_site_map sites;
	op_range_vec functions; /* their addresses, by the unwind entries; read when first needed */
	bool knows_functions;
	struct op_prologue_map prologues; /* of functions with no unwind entry, by where they end */
	struct op_naming *naming;	  /* see namer.h */
};

#define OP_ENCLAVE_PROBLEM                                                                         \
	"it is an enclave on SGX hardware, which hides where its code was interrupted; build it "  \
	"in simulation mode to see its functions"

/* NULL if it holds none open. */
static inline const struct op_image *op_module_file(const struct op_module *module)
{
	return module->image ?: module->container;
}

/* Whether its code was made at run time, announced or not. */
static inline bool op_module_is_generated(const struct op_module *module)
{
	return module->header.kind == OP_IMAGE_GENERATED ||
	       module->header.kind == OP_IMAGE_ANONYMOUS;
}

/* False unless the module has its image, with code at `offset`. */
static inline bool op_module_address(const struct op_module *module, struct op_file_offset offset,
				     struct op_image_addr *address)
{
	return module->image &&
	       op_segments_address(&op_image_info(module->image)->segments, offset, address);
}

OP_MAP(op_module_map, uint64_t, struct op_module *);

struct op_modules {
	const struct op_host *host;
	struct op_pool pool; /* text, sites and rules; it lasts for a session */
	OP_VEC(struct op_module *) all, open;
	struct op_module_map by_claim, by_hash;
	struct op_buffer claim; /* room to build a key in */
	size_t open_removable, open_after_parking;
	struct op_module *anonymous, *unmapped, *skipped, *unknown_kernel;
};

/* `modules` starts zeroed. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_modules_init(struct op_modules *modules,
					       const struct op_host *host);
void op_modules_free(struct op_modules *modules);

/* For renewal.c, which sees to it that nothing refers to what these free. */
void op_module_forget_sites(struct op_module *module);
void op_modules_free_one(struct op_modules *modules, struct op_module *module);

/* For parking.c. A closed module stays among the `open` until the next release. */
void op_modules_close_image(struct op_modules *modules, struct op_module *module);
bool op_module_is_file(const struct op_module *module, const struct op_identity *file);

/* A module with no image. `problem` is borrowed, and may be NULL. */
OP_MUST_CHECK struct op_error *op_modules_add(struct op_modules *modules, enum op_image_kind kind,
					      const char *path, const char *problem,
					      struct op_module **module);

/* The same for a file whose samples have no names, and only once for each path and problem. */
OP_MUST_CHECK struct op_error *op_modules_stand_in(struct op_modules *modules, const char *path,
						   const char *problem, struct op_module **module);

/* The module for an image that was copied from memory at `mapped`. It takes `image`. NULL if there
 * are too many. */
OP_MUST_CHECK struct op_error *op_modules_from_memory(struct op_modules *modules,
						      struct op_image *image, uint64_t hash,
						      const struct op_module *mapped,
						      struct op_module **module);

/* These take their last argument. */
OP_MUST_CHECK struct op_error *
op_modules_set_image(struct op_modules *modules, struct op_module *module, struct op_image *image);
OP_MUST_CHECK struct op_error *op_modules_set_problem(struct op_modules *modules,
						      struct op_module *module,
						      struct op_error *reason);

/*
 * Turn a map record into a mapping. Its file is opened at once, since it may not be there later.
 * One that cannot be found is no error: its module has a `problem`.
 */
OP_MUST_CHECK struct op_error *op_modules_mapping(struct op_modules *modules,
						  const struct op_record *record,
						  struct op_mapping *mapping);

/* Read the module's unwind tables, unless that has been done. */
OP_MUST_CHECK struct op_error *op_modules_load(struct op_modules *modules,
					       struct op_module *module);

/*
 * Close the files that nothing uses any more, or only the removable ones. A file that we held open
 * would keep its space when deleted, and its file system from being unmounted.
 */
void op_modules_release(struct op_modules *modules, bool only_removable);

#endif
