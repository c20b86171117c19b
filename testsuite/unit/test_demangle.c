#include <string.h>

#include "libop/base/cleanup.h"
#include "libop/image/demangle.h"
#include "testsuite/unit/support.h"

static void expect(const char *symbol, enum op_name_style style, const char *expected)
{
	OP_AUTO_FREE char *name = op_demangle(symbol, style);

	assert_string_equal(name, expected);
}

static void has_several_lengths_for_cxx(void **state)
{
	static const char symbol[] = "_ZNSt6vectorIiSaIiEE9push_backERKi";

	expect(symbol, OP_NAME_FULL,
	       "std::vector<int, std::allocator<int> >::push_back(int const&)");
	expect(symbol, OP_NAME_PLAIN, "std::vector<int, std::allocator<int> >::push_back");
	expect(symbol, OP_NAME_SHORT, "std::vector<>::push_back");
	expect(symbol, OP_NAME_OVERLOAD, "std::vector<>::push_back(int const&)");
}

static void takes_names_of_thousands_of_bytes(void **state)
{
	char symbol[4000] = "_Z1fIJ3000";

	memset(strchr(symbol, 0), 'i', 3000);
	memcpy(strchr(symbol, 0), "EEvv", sizeof("EEvv"));
	expect(symbol, OP_NAME_SHORT, "f<>");
}

static void keeps_operators_whole(void **state)
{
	expect("_ZN1AIiElsIcEEvT_", OP_NAME_SHORT, "A<>::operator<< <>");
	expect("_ZN1AIiEptEv", OP_NAME_SHORT, "A<>::operator->");
	expect("_ZN1AIiEltERKS0_", OP_NAME_SHORT, "A<>::operator<");
}

static void reads_the_descriptors_of_java(void **state)
{
	static const char symbol[] = "a.B.<init>([[ILjava/lang/String;Z)V";
	static const char *const others[] = { "a.f(I)",	   "a.f(Q)V", "a.f(La)V", "a.f()VV",
					      "a.f(int)V", "a.f([",   "f()V" };

	expect(symbol, OP_NAME_FULL, "a.B.<init>(int[][], java.lang.String, boolean)");
	expect(symbol, OP_NAME_PLAIN, "a.B.<init>");
	expect(symbol, OP_NAME_SHORT, "a.B.<init>");
	expect("B.f()[La/C;", OP_NAME_OVERLOAD, "B.f()");
	for (size_t i = 0; i < OP_COUNT_OF(others); i++)
		expect(others[i], OP_NAME_FULL, others[i]);
}

static void drops_a_rust_hash_unless_full(void **state)
{
	static const char symbol[] = "_ZN4core3fmt5write17h0123456789abcdefE";

	expect(symbol, OP_NAME_FULL, "core::fmt::write::h0123456789abcdef");
	expect(symbol, OP_NAME_SHORT, "core::fmt::write");
	expect("_ZN40_$LT$app..Grid$LT$T$GT$$u20$as$u20$S$GT$4step17h0123456789abcdefE",
	       OP_NAME_SHORT, "<app::Grid<> as S>::step");
	expect("_RNvCs1234_3app4work", OP_NAME_SHORT, "app::work");
}

static void leaves_other_names_alone(void **state)
{
	expect("_Znwm@plt", OP_NAME_SHORT, "operator new@plt");
	expect("f", OP_NAME_FULL, "f");
	expect("i<j>", OP_NAME_SHORT, "i<j>");
	expect("_Z", OP_NAME_FULL, "_Z");
}

RUN_TESTS(cmocka_unit_test(has_several_lengths_for_cxx),
	  cmocka_unit_test(takes_names_of_thousands_of_bytes),
	  cmocka_unit_test(keeps_operators_whole), cmocka_unit_test(reads_the_descriptors_of_java),
	  cmocka_unit_test(drops_a_rust_hash_unless_full),
	  cmocka_unit_test(leaves_other_names_alone))
