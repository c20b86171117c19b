#include "utils/source.h"

#include <strings.h>

#include "libimport/oprofile/session.h"
#include "libimport/stored.h"
#include "libop/session/copy.h"
#include "libop/session/late_names.h"
#include "utils/downloads.h"
#include "utils/output.h"
#include "utils/progress.h"

enum {
	OPTION_STORE = 1,
	OPTION_ROOT,
	OPTION_IMAGE_PATH,
	OPTION_DEBUG_DIR,
	OPTION_SOURCE_MAP,
};

const struct poptOption op_debug_options[] = {
	{ "debug-dir", 0, POPT_ARG_STRING, NULL, OPTION_DEBUG_DIR,
	  "look for debug files and unstripped programs in DIR", "DIR" },
	{ "source-map", 0, POPT_ARG_STRING, NULL, OPTION_SOURCE_MAP,
	  "sources that were built in FROM are now in TO", "FROM=TO" },
	POPT_TABLEEND,
};

const struct poptOption op_source_options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_STORE,
	  "the folder that holds the session, or an archive", "PATH" },
	{ "root", 'R', POPT_ARG_STRING, NULL, OPTION_ROOT, "look for programs under DIR, not /",
	  "DIR" },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, OPTION_IMAGE_PATH,
	  "look for programs in these folders too", "DIRS" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)op_debug_options },
	POPT_TABLEEND,
};

void op_source_free(struct op_source *source)
{
	op_vec_free(&source->sessions);
	op_vec_free(&source->excluded_sessions);
	op_search_free(&source->search);
	op_store_close(source->merged);
	op_pool_free(&source->text);
}

/* A shell leaves the "~" in --debug-dir=~/debug and --source-map /build=~/src as it is. */
static const char *with_home(struct op_source *source, const char *text, const char *path)
{
	const char *home = getenv("HOME");

	if (!home || !*home || *path != '~' || (path[1] && path[1] != '/'))
		return op_pool_string(&source->text, text);
	return op_pool_printf(&source->text, "%.*s%s%s", (int)(path - text), text, home, path + 1);
}

static struct op_error *keep_path(struct op_source *source, const char **kept, const char *path)
{
	if (!*path)
		return op_error_new(OP_EUSAGE, "a path cannot be empty");
	OP_TRY_ALLOC(*kept = with_home(source, path, path));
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

static struct op_error *add_debug_folder(void *context, char *path)
{
	struct op_source *source = context;
	const char *kept;

	OP_TRY(keep_path(source, &kept, path));
	if (access(kept, R_OK))
		return op_error_errno("cannot look for debug files in %s", kept);
	return op_vec_push(&source->search.debug_folders, kept);
}

static struct op_error *add_source_rule(struct op_source *source, const char *rule)
{
	const char *equals = strchr(rule, '=');

	if (equals)
		OP_TRY_ALLOC(rule = with_home(source, rule, equals + 1));
	return op_source_map_add(&source->search.source_map, rule, &source->text);
}

struct op_error *op_source_take_option(struct op_source *source, int option, const char *value)
{
	switch (option) {
	case OPTION_STORE:
		return keep_path(source, &source->store, value);
	case OPTION_ROOT:
		return keep_path(source, &source->search.root, value);
	case OPTION_DEBUG_DIR:
		/* A folder may have a comma in its name. */
		if (!access(value, R_OK))
			return add_debug_folder(source, (char *)value);
		return op_parse_list(value, add_debug_folder, source);
	case OPTION_SOURCE_MAP:
		return add_source_rule(source, value);
	default:
		return keep_paths(source, &source->search.image_folders, value);
	}
}

/* What follows `tag` at the start of `word`, or NULL. */
static const char *value_of(const char *tag, const char *word)
{
	return strncasecmp(word, tag, strlen(tag)) ? NULL : word + strlen(tag);
}

bool op_source_names_session(const char *word)
{
	return value_of("archive:", word) || value_of("session:", word);
}

bool op_source_word_has_tag(const char *word)
{
	const char *colon = strchr(word, ':');

	return colon && colon[1] != ':' &&
	       (op_selector_knows_tag(word) || op_source_names_session(word) ||
		value_of("session-exclude:", word));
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

/* The first that exists, so that each name of a tool finds what the other recorded. */
static const char *default_store(const struct op_source *source)
{
	const char *const ours[] = { OP_DEFAULT_STORE, OP_OPROFILE_STORE, NULL };
	const char *const theirs[] = { OP_OPROFILE_STORE, OP_OPROFILE_SYSTEM_STORE "/samples",
				       OP_DEFAULT_STORE, NULL };
	const char *const *stores = source->for_oprofile_tool ? theirs : ours;

	for (const char *const *store = stores; *store; store++)
		if (!access(*store, F_OK))
			return *store;
	return *stores;
}

static bool is_excluded(const struct op_source *source, const char *name)
{
	op_vec_each(excluded, &source->excluded_sessions) {
		if (!strcmp(*excluded, name ?: OP_CURRENT_SESSION))
			return true;
	}
	return false;
}

/* Beside archive:, --session-dir is a folder inside it, and the programs are the archive's. */
static struct op_error *find_folder(struct op_source *source, const char **folder)
{
	*folder = source->archive ?: source->store ?: default_store(source);
	if (!source->archive)
		return NULL;

	OP_AUTO_FREE char *real = realpath(source->archive, NULL);
	if (!real)
		return NULL;
	OP_TRY_ALLOC(source->search.archive = op_pool_string(&source->text, real));
	const char *inner = op_pool_printf(&source->text, "%s/%s", real, source->store ?: "");
	OP_TRY_ALLOC(inner);
	/* Later releases of oparchive move it to the usual place. */
	if (source->store && !access(inner, F_OK))
		*folder = inner;
	return NULL;
}

static struct op_error *find_sessions(struct op_source *source, op_path_vec *paths)
{
	size_t count = source->sessions.count;
	const char *folder;

	OP_TRY(find_folder(source, &folder));
	for (size_t i = 0; i < (count ?: 1); i++) {
		const char *name = count ? source->sessions.at[i] : NULL, *path;
		bool is_new = true;

		if (is_excluded(source, name))
			continue;
		OP_TRY(op_stored_find(folder, name, &source->text, &path));
		op_vec_each(earlier, paths)
			is_new &= *earlier != path;
		if (is_new)
			OP_TRY(op_vec_push(paths, path));
	}
	return paths->count ? NULL
			    : op_error_new(OP_ENOTFOUND, "session-exclude: leaves no session");
}

static struct op_error *merge_sessions(struct op_source *source, const op_path_vec *paths)
{
	OP_AUTO(op_writer_close) struct op_writer *writer = NULL;

	op_closed_pipe_defer();
	OP_TRY(op_store_open_temporary(&source->merged));
	OP_TRY(op_writer_open(source->merged, false, &writer));
	op_vec_each(path, paths) {
		OP_AUTO(op_session_close) struct op_session *session = NULL;

		OP_TRY(op_stored_open(*path, &source->search, &source->text, OP_READ_REGIONS,
				      &session));
		OP_TRY(op_session_copy(session, writer));
	}
	return NULL;
}

static struct op_error *open_session(struct op_source *source, enum op_session_detail detail,
				     struct op_session **session)
{
	OP_AUTO_VEC op_path_vec paths = { 0 };

	OP_TRY(find_sessions(source, &paths));
	if (paths.count == 1 &&
	    !(source->wants_our_format && op_oprofile_session_is_at(paths.at[0])))
		return op_stored_open(paths.at[0], &source->search, &source->text, detail, session);
	if (!source->merged)
		OP_TRY(merge_sessions(source, &paths));
	return op_session_open(op_store_current(source->merged), detail, session);
}

struct op_error *op_source_open(struct op_source *source, enum op_session_detail detail,
				struct op_session **out)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;

	op_progress_step("reading the session");
	OP_TRY(open_session(source, detail, &session));
	op_downloads_allow(&source->search.servers);
	session->search = &source->search;
	op_progress_step("looking for debug files");
	OP_TRY(op_session_name_late(session));
	op_progress_step("going through the samples");
	*out = OP_TAKE(session);
	return NULL;
}
