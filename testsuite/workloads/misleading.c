/* Hand-written x86-64 code whose stack misleads. Usage: misleading zero|pointer|frameless|red */
#include <string.h>

#include "spin.h"

#ifdef __x86_64__
/* The first has unwind rules that miss its push; the second has none, and no frame of its own. */
void pushes(void (*word)(void));
void frameless(void);
__asm__(".text\n"
	".type pushes, @function\n"
	"pushes: .cfi_startproc\n push %rdi\n mov $1000000, %ecx\n1: dec %ecx\n jnz 1b\n pop "
	"%rdi\n ret\n"
	".cfi_endproc\n.size pushes, . - pushes\n"
	".type frameless, @function\n"
	"frameless: push %rbx\n mov $1000000, %ecx\n1: dec %ecx\n jnz 1b\n pop %rbx\n ret\n"
	".size frameless, . - frameless\n");

/* It keeps its caller's frame pointer in the red zone, and meanwhile holds the next one up. */
void red_leaf(void);
__asm__(".type red_leaf, @function\n"
	"red_leaf: .cfi_startproc\n mov %rbp, -8(%rsp)\n .cfi_offset %rbp, -16\n"
	" mov (%rbp), %rbp\n mov $1000000, %ecx\n1: dec %ecx\n jnz 1b\n"
	" mov -8(%rsp), %rbp\n .cfi_restore %rbp\n ret\n"
	".cfi_endproc\n.size red_leaf, . - red_leaf\n");

FRAME static void red_caller(void)
{
	red_leaf();
}

FRAME static void innocent(void)
{
}

FRAME static void middle(void)
{
	frameless();
}

int main(int count, char **words)
{
	void (*volatile call_middle)(void) = middle;

	FOR_MILLISECONDS(count == 2 ? 200 : 0) {
		if (!strcmp(words[1], "frameless"))
			call_middle();
		else if (!strcmp(words[1], "red"))
			red_caller();
		else
			pushes(strcmp(words[1], "zero") ? innocent : NULL);
	}
	return 0;
}
#endif
