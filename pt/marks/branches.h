// SPDX-License-Identifier: MIT
/* The instructions that leave a marker in Processor Trace. Other processors have none. */
#ifndef OP_MARKS_BRANCHES_H
#define OP_MARKS_BRANCHES_H

#include <stdint.h>

#if defined(__x86_64__) || defined(__i386__)
#define OP_MARKS_X86 1

#pragma GCC visibility push(hidden)
void op_branch_mark(uint8_t index);
void op_branch_byte(uint8_t byte);
void op_branch_flush(void);
/* It raises SIGILL on a processor without PTWRITE. */
void op_branch_write(uint64_t value);
#pragma GCC visibility pop

#else
#define OP_MARKS_X86 0

#define op_branch_mark(index) ((void)(index))
#define op_branch_byte(byte) ((void)(byte))
#define op_branch_flush() ((void)0)
#define op_branch_write(value) ((void)(value))
#endif

#endif
