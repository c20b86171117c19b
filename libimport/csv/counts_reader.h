/* Rows of image, embedded_offset, address and samples. doc/embedded-images.md has the rules. */
#ifndef OP_IMPORT_CSV_COUNTS_READER_H
#define OP_IMPORT_CSV_COUNTS_READER_H

#include "libimport/csv/counts.h"

/* An error names the line. `fd` is the file or pipe at `path`. */
OP_MUST_CHECK struct op_error *op_counts_read_csv(struct op_counts *counts, int fd,
						  const char *path);

#endif
