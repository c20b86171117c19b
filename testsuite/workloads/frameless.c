/* To be built with frame pointers. `frameless` leaves that register as `outer` set it. */
#define NOINLINE __attribute__((noinline))

static NOINLINE void leaf(void)
{
	for (volatile long i = 0; i < 400000000; i++)
		continue;
}

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes) */
static NOINLINE __attribute__((optimize("omit-frame-pointer"))) void frameless(void)
{
	leaf();
	__asm__ volatile("nop");
}

static NOINLINE void outer(void)
{
	frameless();
}

int main(void)
{
	outer();
	return 0;
}
