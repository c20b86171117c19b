/* Whole reads and writes. `name` is only for errors. */
#ifndef OP_BASE_FILE_H
#define OP_BASE_FILE_H

#include <dirent.h>
#include <stdio.h>

#include "libop/base/buffer.h"
#include "libop/base/cleanup.h"

OP_DEFINE_AUTO(DIR *, closedir);

/* Open a regular file for reading. A FIFO or device at `path` is refused without being opened. */
OP_MUST_CHECK struct op_error *op_file_open_regular(const char *path, int *fd);

/* Open the file behind an O_PATH `handle`. -1 on failure, with errno set. */
int op_file_reopen(int handle, int flags);

/* Append the rest of `fd` to `out`. A NUL, which is not counted, follows the bytes. */
OP_MUST_CHECK struct op_error *op_file_read_rest(int fd, const char *name, struct op_buffer *out);

/* The contents of a file in /proc or /sys, less a final newline. The caller frees `*text`. */
OP_MUST_CHECK OP_PRINTF(2, 3) struct op_error *op_file_read_text(char **text,
								 const char *path_format, ...);

/* The same for a list such as cmdline, with a space for each NUL. NULL on failure. */
OP_PRINTF(1, 2) char *op_file_read_words(const char *path_format, ...);

/* The number that such a file starts with, or `otherwise`. */
long op_file_read_number(const char *path, long otherwise);

/* Whether exactly `size` bytes were read. */
bool op_file_read_at(int fd, uint64_t offset, void *bytes, size_t size);

OP_MUST_CHECK struct op_error *op_file_write(int fd, const char *name, const void *bytes,
					     size_t size);

/* A file in memory that holds a copy of `bytes`. */
OP_MUST_CHECK struct op_error *op_file_from_bytes(const void *bytes, size_t size, int *fd);

enum op_walk_reach {
	OP_WALK_ALL,	  /* a folder that cannot be read is an error */
	OP_WALK_READABLE, /* it is passed over */
};

/* Call `visit` with the path of all but folders under `folder`, in order. No link is followed. */
OP_MUST_CHECK struct op_error *
op_file_walk(const char *folder, enum op_walk_reach reach,
	     struct op_error *(*visit)(void *context, const char *path), void *context);

/* Close every descriptor but `kept`, and stderr. For a helper process. */
void op_file_close_others(int kept);

/* What follows the last slash. */
const char *op_path_base(const char *path);

/*
 * `path` with a slash before each part, and no "." or "..". It never rises above its start. The
 * caller frees it; NULL when memory runs out.
 */
char *op_path_flatten(const char *path);

/* The kernel puts " (deleted)" after the path of a mapped file that has no name. */
size_t op_path_length_before_deleted(const char *path);

#endif
