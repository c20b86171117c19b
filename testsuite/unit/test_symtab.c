#include "libop/image/symtab.h"
#include "testsuite/unit/support.h"

struct built {
	struct op_symtab_builder builder;
	struct op_buffer bytes;
	struct op_symtab table;
};

static void built_free(struct built *built)
{
	op_symtab_builder_free(&built->builder);
	op_buffer_free(&built->bytes);
}

static void add(struct built *built, uint64_t start, uint64_t end, const char *name,
		enum op_symbol_rank rank)
{
	struct op_symbol_candidate candidate = {
		{ start, end }, name, rank, rank != OP_RANK_LABEL
	};

	assert_ok(op_vec_push(&built->builder.candidates, candidate));
}

static void add_entry(struct built *built, uint64_t start, uint64_t end)
{
	assert_ok(op_vec_push(&built->builder.unwind_entries, (struct op_range){ start, end }));
}

static void build(struct built *built)
{
	assert_ok(op_symtab_build(&built->builder, &built->bytes));
	assert_ok(op_symtab_view(built->bytes.bytes, built->bytes.size, &built->table));
}

/* `name` is NULL where nothing should be found. */
static void expect(const struct built *built, uint64_t offset, const char *name, uint64_t start)
{
	const struct op_symtab_piece *piece =
		op_symtab_find(&built->table, (struct op_file_offset){ offset });

	assert_int_equal(piece != NULL, name != NULL);
	if (!piece)
		return;
	assert_string_equal(op_symtab_name(&built->table, piece), name);
	assert_int_equal(piece->offsets.start - piece->into_function, start);
}

static void never_charges_a_gap_to_a_neighbour(void **state)
{
	OP_AUTO_CLEAR(built_free) struct built built = { 0 };

	add(&built, 300, 310, "last", OP_RANK_GLOBAL);
	add(&built, 100, 110, "first@@VERSION", OP_RANK_GLOBAL);
	add_entry(&built, 100, 110);
	add_entry(&built, 200, 250);
	build(&built);
	expect(&built, 109, "first", 100);
	expect(&built, 110, NULL, 0);
	expect(&built, 249, "", 200);
	expect(&built, 250, NULL, 0);
	expect(&built, 310, NULL, 0);
}

static void prefers_the_public_alias_in_any_order(void **state)
{
	static const struct op_symbol_candidate aliases[] = {
		{ .name = "__GI___write", .rank = OP_RANK_LOCAL },
		{ .name = "__write", .rank = OP_RANK_GLOBAL },
		{ .name = "write", .rank = OP_RANK_WEAK },
		{ .name = "w", .rank = OP_RANK_LABEL },
		{ .name = "r@ifunc", .rank = OP_RANK_RESOLVER },
	};

	for (size_t first = 0; first < OP_COUNT_OF(aliases); first++) {
		OP_AUTO_CLEAR(built_free) struct built built = { 0 };

		for (size_t i = 0; i < OP_COUNT_OF(aliases); i++) {
			const struct op_symbol_candidate *alias =
				&aliases[(first + i) % OP_COUNT_OF(aliases)];

			add(&built, 10, 20, alias->name, alias->rank);
		}
		build(&built);
		expect(&built, 15, "write", 10);
	}
}

static void ends_a_label_at_the_next_function(void **state)
{
	OP_AUTO_CLEAR(built_free) struct built built = { 0 };

	add(&built, 10, 1000, "before_symbol", OP_RANK_LABEL);
	add(&built, 20, 30, "function", OP_RANK_GLOBAL);
	add(&built, 25, 1000, "inside_function", OP_RANK_LABEL);
	add(&built, 40, 1000, "before_stripped", OP_RANK_LABEL);
	add_entry(&built, 50, 60);
	add(&built, 900, 1000, "last_in_section", OP_RANK_LABEL);
	build(&built);
	expect(&built, 19, "before_symbol", 10);
	expect(&built, 26, "function", 20);
	expect(&built, 35, NULL, 0);
	expect(&built, 49, "before_stripped", 40);
	expect(&built, 50, "", 50);
	expect(&built, 999, "last_in_section", 900);
	expect(&built, 1000, NULL, 0);
}

static void gives_each_byte_to_the_innermost_symbol(void **state)
{
	enum {
		SPAN = 300
	};

	for (int round = 0; round < 200; round++) {
		OP_AUTO_CLEAR(built_free) struct built built = { 0 };
		uint64_t owner[SPAN + 40] = { 0 };

		for (uint64_t start = 1 + random_below(20); start < SPAN;
		     start += 1 + random_below(20)) {
			uint64_t end = start + 1 + random_below(40);

			add(&built, start, end, "f", OP_RANK_GLOBAL);
			for (uint64_t at = start; at < end; at++)
				owner[at] = start;
		}
		build(&built);
		for (uint64_t at = 0; at < OP_COUNT_OF(owner); at++)
			expect(&built, at, owner[at] ? "f" : NULL, owner[at]);
	}
}

static void refuses_a_table_shorter_than_it_claims(void **state)
{
	OP_AUTO_CLEAR(built_free) struct built built = { 0 };

	add(&built, 10, 20, "function", OP_RANK_GLOBAL);
	build(&built);
	assert_fails(op_symtab_view(built.bytes.bytes, 7, &built.table), OP_ECORRUPT,
		     "symbol table");
	built.bytes.bytes[built.bytes.size - sizeof(uint64_t)] = 2;
	assert_fails(op_symtab_view(built.bytes.bytes, built.bytes.size, &built.table), OP_ECORRUPT,
		     "symbol table");
}

RUN_TESTS(cmocka_unit_test(never_charges_a_gap_to_a_neighbour),
	  cmocka_unit_test(prefers_the_public_alias_in_any_order),
	  cmocka_unit_test(ends_a_label_at_the_next_function),
	  cmocka_unit_test(gives_each_byte_to_the_innermost_symbol),
	  cmocka_unit_test(refuses_a_table_shorter_than_it_claims))
