/* A profile specification. Each line of the input is a word, or with "--" the value of a filter. */
#include "libpp/profile.h"
#include "testsuite/fuzz/recording.h"
#include "utils/source.h"

static const struct op_session *small_session(void)
{
	static struct op_session *session;
	struct fuzz_recording recording = { 0 };

	if (session)
		return session;
	fuzz_recording_start(&recording);
	fuzz_recording_map(&recording, "/bin/app", (struct op_range){ 0x1000, 0x2000 });
	fuzz_recording_map(&recording, "/lib/libc.so.6", (struct op_range){ 0x2000, 0x3000 });
	for (uint64_t pc = 0x1000; pc < 0x4000; pc += 0x800)
		fuzz_recording_sample(&recording, pc, (struct op_bytes){ 0 });
	return session = fuzz_recording_finish(&recording);
}

static struct op_error *take_line(struct op_source *source, struct op_query *query,
				  const char *line)
{
	if (!strncmp(line, "--", 2) && line[2])
		return op_selector_add(&query->selector, (unsigned char)line[2] % OP_TAGS,
				       line + 3);
	op_source_word_has_tag(line);
	return op_source_take_word(source, &query->selector, line);
}

static void query_free(struct op_query *query)
{
	op_selector_free(&query->selector);
}

bool fuzz_spec(struct op_cursor in)
{
	struct op_bytes bytes = fuzz_take(&in, SIZE_MAX);
	OP_AUTO_FREE char *text = strndup(bytes.at, bytes.size);
	OP_AUTO_CLEAR(op_source_free) struct op_source source = { 0 };
	OP_AUTO_CLEAR(query_free) struct op_query query = { 0 };
	OP_AUTO_CLEAR(op_profile_free) struct op_profile profile = { 0 };

	for (char *rest = text; rest;)
		if (!fuzz_accepted(take_line(&source, &query, strsep(&rest, "\n"))))
			return false;
	return fuzz_accepted(op_profile_populate(&profile, small_session(), &query)) &&
	       profile.samples;
}
