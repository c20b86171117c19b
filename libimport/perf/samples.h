/* The samples of a perf.data, through the pipeline into a session. */
#ifndef OP_IMPORT_PERF_SAMPLES_H
#define OP_IMPORT_PERF_SAMPLES_H

#include "libop/base/explainer.h"
#include "libop/session/writer.h"

struct op_perf_import {
	int fd; /* a file or a pipe, at its start */
	const char *name;
	const char *root; /* put before the paths of programs; may be NULL */
	struct op_explainer warner;
};

/*
 * Add one run to `writer` and flush it, and add its samples to `*samples`. A file that is cut short
 * is read as far as it goes, with a warning. Memory does not grow with the file's size.
 * Errors: those of op_perf_file_open() and of the writer; OP_ENOTFOUND if there are no samples.
 */
OP_MUST_CHECK struct op_error *op_perf_samples_import(const struct op_perf_import *import,
						      struct op_writer *writer, uint64_t *samples);

#endif
