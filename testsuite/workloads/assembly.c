/* Hand-written x86-64 code with no sizes or unwind rules. All the time is in `inner`. */
void outer(long rounds);

#ifdef __x86_64__
__asm__(".text\n"
	".globl exported\n"
	"exported: ret\n"
	"inner:	push %rbp; sub $24, %rsp; mov %rdi, %rbp\n"
	"1:	dec %rbp; jnz 1b\n"
	"	add $24, %rsp; pop %rbp; ret\n"
	"outer:	push %rbx; mov %rsp, %rax; sub $100, %rsp; and $-64, %rsp; mov %rax, 8(%rsp)\n"
	"	xor %ebx, %ebx; call inner\n"
	"	mov 8(%rsp), %rsp; pop %rbx; ret\n");
#endif

int main(void)
{
	outer(400000000);
	return 0;
}
