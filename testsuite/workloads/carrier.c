/* Carries a.so among its constants and b.so among its code, and runs both where they lie. */
#include "placing.h"

__asm__(".pushsection .rodata\n"
	".balign 4096\n"
	"first_image: .incbin \"a.so\"\n"
	"first_end: .balign 4096\n"
	".section .carried, \"ax\"\n"
	".balign 128\n"
	"second_image: .incbin \"b.so\"\n"
	".popsection");

extern char first_image[], first_end[], second_image[];

int main(void)
{
	MUST(!mprotect(first_image, (size_t)(first_end - first_image), PROT_READ | PROT_EXEC));
	run_flat(first_image);
	run_flat(second_image);
	return 0;
}
