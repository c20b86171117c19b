/* A whole program without the C library, so that no part of it need have unwind tables. */

static volatile unsigned long sink;

__attribute__((noinline)) static void inner(void)
{
	for (unsigned long i = 0; i < 300000000; i++)
		sink += i;
}

__attribute__((noinline)) static void outer(void)
{
	volatile char frame[40] = { 0 };

	inner();
	sink += frame[0];
}

__attribute__((used)) static void run(void)
{
	volatile char frame[24] = { 0 };

	outer();
	sink += frame[0];
}

__asm__(".globl _start\n"
	"_start: xor %ebp, %ebp\n"
	"call run\n"
	"xor %edi, %edi\n"
	"mov $60, %eax\n" /* exit */
	"syscall\n"
	"hlt\n");
