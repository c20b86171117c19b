/* The code of one process that its mappings do not name, generated or embedded: from an address and
 * a time to a site. */
#ifndef OP_GENERATED_PROCESS_CODE_H
#define OP_GENERATED_PROCESS_CODE_H

#include "daemon/pipeline/embedded/overlays.h"
#include "daemon/pipeline/generated/batch.h"
#include "daemon/pipeline/generated/code_map.h"
#include "daemon/pipeline/generated/sources.h"

/* What all processes share. Set `sources.host` and the next six members, and zero the rest. */
struct op_generated {
	struct op_source_context sources;
	struct op_modules *modules;
	struct op_namer *namer;
	struct op_writer *writer;
	const struct op_run *run;
	op_runtime_set settings; /* those that were made for the workload */
	bool call_graphs;

	uint64_t session; /* how many came before it in a series */
	struct op_module *unnamed[OP_RUNTIME_COUNT];
	uint64_t unnamed_sites;
	struct op_site *nowhere; /* for samples that either of two methods could own */
	uint64_t last_unsure_at; /* a sample that a more recent reading of a map could have named */
};

struct op_process_code {
	struct op_generated *generated;
	const struct op_process *row;
	const struct op_space *space;
	const struct op_runtime *runtime; /* or NULL */
	const struct op_arch *arch;	  /* from its first spot on */
	bool covers_files;		  /* some of what it announced lies in mapped ELF files */

	struct op_sources sources;
	struct op_code_map *map;
	struct op_spots spots;
	struct op_batches batches;
	struct op_overlays overlays;

	const struct op_rule *host_rule;
	bool knows_host_rule;
};

/* It borrows `row` and `space`. NULL when memory runs out. */
struct op_process_code *op_process_code_open(struct op_generated *generated,
					     const struct op_process *row,
					     const struct op_space *space);
void op_process_code_close(struct op_process_code *code);

/* Follow the announcements up to `time`. Call it before asking for a site at that time. */
OP_MUST_CHECK struct op_error *op_process_code_advance(struct op_process_code *code, uint64_t time);

/* The same, and look for a perf map from now on. */
OP_MUST_CHECK struct op_error *op_process_code_seek_map(struct op_process_code *code,
							uint64_t time);

/* Call it before `mapping` is added to the space. */
OP_MUST_CHECK struct op_error *op_process_code_remap(struct op_process_code *code,
						     const struct op_mapping *mapping);

/* Follow all that there is, and hand the writer the image. */
OP_MUST_CHECK struct op_error *op_process_code_end(struct op_process_code *code, bool has_exited);

/* Drop all that refers to the session which has ended. What was announced stays. */
void op_process_code_renew(struct op_process_code *code);

/* `code` may be NULL. */
static inline bool op_process_code_may_be_in(const struct op_process_code *code,
					     const struct op_mapping *mapping)
{
	return code && (code->covers_files || mapping->may_hold || !mapping->module->image);
}

/* `*site` is NULL if the code at `address` is the mapping's own. `tid` is any live thread. */
OP_MUST_CHECK struct op_error *op_process_code_site(struct op_process_code *code,
						    const struct op_mapping *mapping,
						    struct op_runtime_addr address, uint64_t time,
						    uint32_t tid, struct op_site **site);

#endif
