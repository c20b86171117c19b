#include "utils/source.h"

#include <strings.h>

#include "libop/session/store.h"

enum {
	OPTION_STORE = 1,
	OPTION_ROOT,
	OPTION_IMAGE_PATH,
};

const struct poptOption op_source_options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_STORE, "read the session in DIR", "DIR" },
	{ "root", 'R', POPT_ARG_STRING, NULL, OPTION_ROOT, "look for programs under DIR, not /",
	  "DIR" },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, OPTION_IMAGE_PATH,
	  "look for programs in these folders too", "LIST" },
	POPT_TABLEEND,
};

void op_source_free(struct op_source *source)
{
	op_vec_free(&source->sessions);
	op_vec_free(&source->excluded_sessions);
	op_vec_free(&source->search.image_folders);
	op_pool_free(&source->text);
}

static struct op_error *keep_path(struct op_source *source, const char **kept, const char *path)
{
	if (!*path)
		return op_error_new(OP_EUSAGE, "a path cannot be empty");
	OP_TRY_ALLOC(*kept = op_pool_string(&source->text, path));
	return NULL;
}

struct listing {
	struct op_source *source;
	op_path_vec *paths;
};

static struct op_error *add_path(void *context, char *path)
{
	const struct listing *listing = context;
	const char *kept;

	OP_TRY(keep_path(listing->source, &kept, path));
	return op_vec_push(listing->paths, kept);
}

static struct op_error *keep_paths(struct op_source *source, op_path_vec *paths, const char *list)
{
	return op_parse_list(list, add_path, &(struct listing){ source, paths });
}

struct op_error *op_source_take_option(struct op_source *source, int option, const char *value)
{
	switch (option) {
	case OPTION_STORE:
		return keep_path(source, &source->store, value);
	case OPTION_ROOT:
		return keep_path(source, &source->search.root, value);
	default:
		return keep_paths(source, &source->search.image_folders, value);
	}
}

/* What follows `tag` at the start of `word`, or NULL. */
static const char *value_of(const char *tag, const char *word)
{
	return strncasecmp(word, tag, strlen(tag)) ? NULL : word + strlen(tag);
}

bool op_source_word_has_tag(const char *word)
{
	const char *colon = strchr(word, ':');

	return colon && colon[1] != ':' &&
	       (op_selector_knows_tag(word) || value_of("archive:", word) ||
		value_of("session:", word) || value_of("session-exclude:", word));
}

struct op_error *op_source_take_word(struct op_source *source, struct op_selector *selector,
				     const char *word)
{
	const char *value;

	if ((value = value_of("archive:", word)))
		return keep_path(source, &source->archive, value);
	if ((value = value_of("session:", word)))
		return keep_paths(source, &source->sessions, value);
	if ((value = value_of("session-exclude:", word)))
		return keep_paths(source, &source->excluded_sessions, value);
	return op_selector_add_word(selector, word);
}

struct op_error *op_source_open(struct op_source *source, enum op_session_detail detail,
				struct op_session **session)
{
	OP_AUTO_FREE char *path = NULL;

	OP_TRY(op_store_find_session(source->store
					     ?: source->for_oprofile_tool ? OP_OPROFILE_STORE
									  : OP_DEFAULT_STORE,
				     &path));
	return op_session_open(path, detail, session);
}
