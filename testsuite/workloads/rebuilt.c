/*
 * Two builds of one program. The one with -DLATER spends three times as long in `grows`, and its
 * symbols have the other hashes and suffixes that a compiler might have given them.
 */
#include "spin.h"

#ifdef LATER
#define NAMED(earlier, later) __asm__(later)
#define GROWS_MS 180
#else
#define NAMED(earlier, later) __asm__(earlier)
#define GROWS_MS 60
#endif

static void in_c(void) NAMED("steady.isra.0", "steady");
static void in_c_part(void) NAMED("steady.part.0", "steady.constprop.1.cold");
static void in_cxx(void) NAMED("_ZN2ns4workEi", "_ZN2ns4workEi.llvm.123");
static void in_overload(void) NAMED("_ZN2ns4workEd.lto_priv.0", "_ZN2ns4workEd");
static void in_rust(void)
	NAMED("_ZN4grid4step17h0123456789abcdefE", "_ZN4grid4step17hfedcba9876543210E");

FRAME static void in_c_part(void)
{
	SPIN(20);
}

FRAME static void in_c(void)
{
	SPIN(20);
	in_c_part();
}

FRAME static void in_cxx(void)
{
	SPIN(25);
}

FRAME static void in_overload(void)
{
	SPIN(2);
}

FRAME static void in_rust(void)
{
	SPIN(25);
}

FRAME static void grows(void)
{
	SPIN(GROWS_MS);
}

FRAME static void calls_grower(void)
{
	grows();
}

int main(void)
{
	in_c();
	in_cxx();
	in_overload();
	in_rust();
	calls_grower();
	return 0;
}
