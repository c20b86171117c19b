/* What perf says of a recording, beside its records. It calls these features. */
#ifndef OP_IMPORT_PERF_FACTS_H
#define OP_IMPORT_PERF_FACTS_H

#include "libop/base/cursor.h"
#include "libop/base/pool.h"
#include "libop/image/identity.h"

OP_MAP(op_perf_id_map, const char *, struct op_build_id);

/* A zeroed one knows nothing, as with a file that is cut short. What is not known is NULL. */
struct op_perf_facts {
	struct op_pool text;
	const char *host, *kernel_release, *machine, *cpu_name, *command;
	OP_VEC(const char *) event_names;
	struct op_perf_id_map build_ids; /* by interned path */
	uint64_t time_to_1970;		 /* 0 unless it was recorded with -k */
	bool is_folder;			 /* its records are in other files */
};

void op_perf_facts_free(struct op_perf_facts *facts);

/* Whether op_perf_facts_read() has a use for a feature. */
bool op_perf_facts_want(uint64_t feature);

/* Of one that is damaged, it takes what comes before the damage. */
OP_MUST_CHECK struct op_error *op_perf_facts_read(struct op_perf_facts *facts, uint64_t feature,
						  struct op_cursor in);

/* Records of build ids, with their headers. */
OP_MUST_CHECK struct op_error *op_perf_facts_read_ids(struct op_perf_facts *facts,
						      struct op_cursor list);

/* The id that perf found at `path` once the recording was over. It is empty if there is none. */
struct op_build_id op_perf_facts_build_id(struct op_perf_facts *facts, const char *path);

/* Whether `listed` is the id `found`. Older versions of perf pad a short id, or cut a long one. */
bool op_perf_id_matches(const struct op_build_id *listed, const struct op_build_id *found);

#endif
