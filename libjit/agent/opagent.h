/* SPDX-License-Identifier: MIT */
/* OProfile's interface for announcing generated code. Link with -lopagent. */
#ifndef OPSIS_OPAGENT_H
#define OPSIS_OPAGENT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void *op_agent_t;

/* The line's code starts at `vma`, and runs to the next entry or the method's end. */
struct debug_line_info {
	unsigned long vma;
	unsigned int lineno;
	char const *filename;
};

op_agent_t op_open_agent(void);

/* Those that take a handle return 0, or else -1 with errno set. Any thread may call them. */
int op_close_agent(op_agent_t agent);

/* The method runs at `vma`. `code` is its bytes, or NULL. */
int op_write_native_code(op_agent_t agent, char const *name, uint64_t vma, void const *code,
			 unsigned int size);

/* Call this after op_write_native_code() for the same code. */
int op_write_debug_line_info(op_agent_t agent, void const *code, size_t count,
			     struct debug_line_info const *lines);

int op_unload_native_code(op_agent_t agent, uint64_t vma);

int op_major_version(void);
int op_minor_version(void);

#ifdef __cplusplus
}
#endif

#endif
