/* The files that a process writes only because it is recorded, which are ours to remove. */
#ifndef OP_GENERATED_CAUSED_FILES_H
#define OP_GENERATED_CAUSED_FILES_H

#include "daemon/pipeline/generated/sources.h"

/* Note which files the process will write only because of our setting for `runtime`. */
void op_caused_files_claim(struct op_sources *sources, const struct op_runtime *runtime,
			   const char *recorded_command);

/* Have those and its journals removed. With `pid_lives_on`, the map may still be written to. */
OP_MUST_CHECK struct op_error *op_caused_files_retire(struct op_sources *sources,
						      bool pid_lives_on);

#endif
