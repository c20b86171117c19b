#include <sys/stat.h>

#include "libop/session/lookup.h"
#include "libop/session/tree_writer.h"
#include "testsuite/unit/support.h"

#define SESSION "deep/tree/var/lib/oprofile/current/"

static struct op_error *put(void *writer, const struct op_member *member)
{
	return op_tree_writer_put(writer, member);
}

static struct op_error *write_tree(const char *name, const char *system_path)
{
	OP_AUTO(op_tree_writer_close) struct op_tree_writer *writer = NULL;

	OP_TRY(op_tree_writer_open("deep/tree", "current", &writer));
	OP_TRY(op_member_put_bytes(&(struct op_member_sink){ writer, put },
				   (struct op_member){ name, name, system_path },
				   (struct op_bytes){ "code", 4 }));
	return op_tree_writer_finish(writer);
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static void keeps_odd_paths_in_the_session(void **state)
{
	static const char *const paths[] = { "/../../../escaped", "../escaped", "/var/lib",
					     "/var/lib/oprofile/current/manifest", "/a/.." };

	for (size_t i = 0; i < OP_COUNT_OF(paths); i++) {
		assert_ok(write_tree("copy", paths[i]));
		assert_false(unlink(SESSION "copy"));
		assert_false(exists("deep/escaped") || exists("escaped") ||
			     exists(SESSION "manifest"));
	}
}

static void follows_no_link_in_an_earlier_archive(void **state)
{
	assert_ok(write_tree("old", NULL));
	write_text("outside/kept", "");
	assert_false(symlink("../../outside", "deep/tree/bin"));
	assert_fails(write_tree("new", "/bin/app"), OP_ESYSTEM, "deep/tree/bin");
	assert_false(exists("outside/app"));
}

static void replaces_an_earlier_session_whole(void **state)
{
	assert_ok(write_tree("old", NULL));
	write_text("deep/tree/notes", "");
	assert_ok(write_tree("new", NULL));
	assert_true(exists(SESSION "new") && exists("deep/tree/notes"));
	assert_false(exists(SESSION "old"));
}

static void is_given_source_names_that_stay_inside(void **state)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };

	assert_string_equal(op_session_source_name(3, "/a/./b/../../../../c//d.c", &text),
			    "sources/root/c/d.c");
	assert_string_equal(op_session_source_name(3, "../../e.h", &text), "sources/3/e.h");
	assert_string_equal(op_session_debug_name(3, &(struct op_build_id){ "../x" }, &text),
			    "debug/image-3.debug");
}

RUN_TESTS(test_in_scratch(keeps_odd_paths_in_the_session),
	  test_in_scratch(follows_no_link_in_an_earlier_archive),
	  test_in_scratch(replaces_an_earlier_session_whole),
	  cmocka_unit_test(is_given_source_names_that_stay_inside))
