// SPDX-License-Identifier: MIT
/*
 * Processor Trace logs the target of each indirect jump, so a jump into a table of returns logs a
 * number. Decoders find each table by the signature before it, and breakpoints are set on the jump
 * before that: nothing may come between the three.
 */
#if defined(__x86_64__) || defined(__i386__)
#include <cet.h>

.macro routine name
	.balign 16
	.globl \name
	.hidden \name
	.type \name, @function
\name:
	.cfi_startproc
.endm

.macro end_routine name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro signature magic:vararg
	.long 0, 1, 2, 3
	.long \magic
.endm

/* The slots have no room for endbr, hence notrack. */
#ifdef __x86_64__
.macro jump_to_slot table, slot_size
	movzbl %dil, %edi
	lea \table(%rip), %rax
	lea (%rax, %rdi, \slot_size), %rdi
	notrack jmp *%rdi
.endm

.macro start_hops
	lea .Lhop1(%rip), %rax
.endm
#define HOP %rax
#else
.macro jump_to_slot table, slot_size
	call .Lown_address
1:	movzbl 4(%esp), %ecx
	lea \table - 1b(%eax, %ecx, \slot_size), %eax
	notrack jmp *%eax
.endm

.macro start_hops
	call .Lown_address
1:	add $.Lhop1 - 1b, %eax
.endm
#define HOP %eax
#endif

	.text
#ifdef __i386__
.Lown_address:
	.cfi_startproc
	mov (%esp), %eax
	ret
	.cfi_endproc
#endif

routine op_branch_mark
	jump_to_slot .Lmarks, 4
	signature 0xfadefade
.Lmarks:
	.set .Lindex, 0
	.rept 256
	ret
	ret $.Lindex
	.set .Lindex, .Lindex + 1
	.endr
	/* This copy reports by itself, so it needs no breakpoint. */
	.ascii "opsis-pt-journal"
end_routine op_branch_mark

routine op_branch_byte
	jump_to_slot .Lbytes, 1
	signature 0xfadedeaf
.Lbytes:
	.rept 256
	ret
	.endr
end_routine op_branch_byte

/* Three targets 17 bytes apart, at 1, 2 and 3 modulo 16. */
routine op_branch_flush
	start_hops
	notrack jmp *HOP
	.balign 16, 0xcc
	.skip 1, 0xcc
.Lhop1:
	add $17, HOP
	notrack jmp *HOP
	.org .Lhop1 + 17, 0xcc
	add $17, HOP
	notrack jmp *HOP
	.org .Lhop1 + 34, 0xcc
	ret
end_routine op_branch_flush

/* Decoders know these very bytes, which in 64 bits take the value from rcx. */
routine op_branch_write
#ifdef __x86_64__
	mov %rdi, %rcx
#endif
	jmp 1f
	signature
#ifdef __x86_64__
1:	ptwrite %rcx
#else
1:	ptwritel 4(%esp)
#endif
	ret
end_routine op_branch_write
#endif

	.section .note.GNU-stack, "", %progbits
