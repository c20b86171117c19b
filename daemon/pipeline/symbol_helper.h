/*
 * A child process that builds symbol tables. That keeps the work off the recorder's path, and a
 * crash in libbfd or libelf costs only the names of one image.
 */
#ifndef OP_PIPELINE_SYMBOL_HELPER_H
#define OP_PIPELINE_SYMBOL_HELPER_H

#include <limits.h>
#include <sys/types.h>

#include "libop/session/model.h"

struct op_symbol_job {
	enum op_image_kind kind;
	uint64_t embedded_offset, size;
	struct op_identity identity;
	struct op_range addresses; /* of a part of the kernel */
	uint32_t mapper;	   /* a process whose root may hold the debug file, or 0 */
	char path[PATH_MAX];
};

struct op_symbol_reply {
	int table; /* a file with the bytes that symtab.h describes, or -1 */
	char problem[256];
};

struct op_symbol_helper {
	pid_t pid; /* 0 if it is not running */
	int socket;
};

OP_MUST_CHECK struct op_error *op_symbol_helper_start(struct op_symbol_helper *helper,
						      const char *kallsyms_path);
/* End it and wait for it. Does nothing if it is not running. */
void op_symbol_helper_stop(struct op_symbol_helper *helper);

/* `fd` is the image's container, or -1. False if the helper cannot take a job now. */
bool op_symbol_helper_send(struct op_symbol_helper *helper, const struct op_symbol_job *job,
			   int fd);

enum op_helper_news {
	OP_HELPER_BUSY,
	OP_HELPER_REPLIED, /* to its oldest job; the caller closes `reply->table` */
	OP_HELPER_DIED,
};
enum op_helper_news op_symbol_helper_receive(struct op_symbol_helper *helper, bool wait,
					     struct op_symbol_reply *reply);

#endif
