/* A place in a module that some stack has passed through, with all that is known about it. */
#ifndef OP_PIPELINE_SITE_H
#define OP_PIPELINE_SITE_H

#include "daemon/pipeline/modules.h"
#include "daemon/pipeline/unwinder/epilogue.h"

struct op_site {
	struct op_module *module;
	struct op_file_offset offset;
	const struct op_rule *rule; /* NULL if the caller has to be guessed */
	uint32_t frame;		    /* its id in the session, or OP_NONE */
	/* Read when first needed. The first three take the site as the last byte of a call. */
	bool knows_call;
	uint8_t call; /* enum op_call */
	int32_t call_distance;
	struct op_site_code *code;
	struct op_site *last_caller; /* a guess that spares most look-ups; may be NULL */
};

/* What the instructions say, for where there is no rule. */
struct op_site_code {
	bool readable;
	bool in_plt;
	bool at_function_edge;
	bool starts_coroutines;
	bool ends_goroutines; /* as a caller */
	bool target_has_rule; /* of a direct call; and is no PLT stub, which could lead anywhere */

	/* The last resort, as an interrupted place and as a caller; read when first needed. */
	struct op_epilogue *epilogues[2];

	/* Where its function's start is known: */
	bool function_sets_frame_pointer; /* false also until that is asked */
	bool owns_frame_pointer;	  /* following that is right only where a reading says so */
	const struct op_rule *readings[2]; /* from its code, the likelier first; each may be NULL */
	const char *method;		   /* the interned name of an announced one, or NULL */
};

/* Sites last as long as the pool of `modules`. With `arch` NULL, a new one gets no rule. */
OP_MUST_CHECK struct op_error *op_site_create(struct op_modules *modules, struct op_module *module,
					      struct op_file_offset offset,
					      const struct op_arch *arch, struct op_site **site);

static inline OP_MUST_CHECK struct op_error *
op_site_get(struct op_modules *modules, struct op_module *module, struct op_file_offset offset,
	    const struct op_arch *arch, struct op_site **site)
{
	struct op_site **known = op_site_map_find(&module->sites, offset.value);

	if (!known)
		return op_site_create(modules, module, offset, arch, site);
	*site = *known;
	return NULL;
}

/* The call that ends at the site. Code that cannot be read might hold any. */
enum op_call op_site_call(struct op_site *site, const struct op_arch *arch);

/* Where it goes, once it is known to be direct. */
static inline struct op_file_offset op_site_call_target(const struct op_site *site)
{
	return (struct op_file_offset){ site->offset.value + 1 +
					(uint64_t)(int64_t)site->call_distance };
}

/* Set the readings of `code`, which lies `offset` into the function of `prologue`. */
void op_site_take_readings(struct op_site_code *code, const struct op_prologue *prologue,
			   size_t offset, const struct op_arch *arch);

/* Whether its caller is found from its own code or tables, and not by trial. */
static inline bool op_site_has_rule(const struct op_site *site)
{
	return site->rule || (site->code && site->code->owns_frame_pointer);
}

/* Set `site->code`, unless that has been done. */
OP_MUST_CHECK struct op_error *op_site_read_code(struct op_modules *modules, struct op_site *site,
						 const struct op_arch *arch);

#endif
