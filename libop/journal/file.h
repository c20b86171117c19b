// SPDX-License-Identifier: MIT
/* Making the files that agents write, and showing them to a recorder. */
#ifndef OP_JOURNAL_FILE_H
#define OP_JOURNAL_FILE_H

#include <stddef.h>
#include <stdint.h>

#include "libop/journal/folder.h"

struct op_journal_file {
	char path[sizeof(struct op_journal_folder) + 48];
	uint64_t token; /* the second word of its header */
};

/* These two return a descriptor, or -1. The file stays for as long as a part of it is mapped. */
int op_journal_file_create(struct op_journal_file *file);
int op_journal_file_reopen(const struct op_journal_file *file);

/* NULL unless there is room for it on the disk, and within the limit on file size. */
void *op_journal_file_map(int fd, uint64_t start, uint64_t size);

/* Map a page of an empty memfd, named `prefix` and the path, as code. NULL if that fails. */
void *op_journal_file_raise_beacon(const struct op_journal_file *file, const char *prefix,
				   uint64_t offset);

/* Zeroed memory that the kernel zeroes again in a forked child; or NULL. */
void *op_memory_for_this_process(size_t size);

#endif
