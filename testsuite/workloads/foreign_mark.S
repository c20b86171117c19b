/* A mark routine that knows nothing of opsis. With -DOLD it has the form with 16 slots. */
	.text
	.globl __itt_pt_mark
	.type __itt_pt_mark, @function
__itt_pt_mark:
#ifdef __x86_64__
	movzbl %dil, %edi
	lea table(%rip), %rax
	lea (%rax,%rdi,4), %rdi
	jmp *%rdi
#else
	call 1f
1:	pop %ecx
	movzbl 4(%esp), %eax
	lea table-1b(%ecx,%eax,4), %eax
	jmp *%eax
#endif
	.fill 3, 1, 0x90
#ifdef OLD
#define SLOTS 16
#else
#define SLOTS 256
	.long 0, 1, 2, 3
#endif
	.long 0xfadefade
table:
	.set slot, 0
	.rept SLOTS
	.byte 0xc3, 0xc2, slot, 0
	.set slot, slot + 1
	.endr

	.section .note.GNU-stack, "", @progbits
