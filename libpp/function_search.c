#include "libpp/function_search.h"

#include <fnmatch.h>
#include <strings.h>
#include <sys/param.h>

#include "libop/image/demangle.h"

enum likeness {
	UNLIKE,
	HOLDS_IT,
	LOOSE,
	EXACT
};

struct search {
	const char *name;
	bool may_be_long_form;
	struct op_index_map likenesses; /* by the address of a symbol */
};

static void search_free(struct search *search)
{
	op_index_map_free(&search->likenesses);
}

static void drop_empty_arguments(char *name)
{
	for (char *at = name; (at = strstr(at, "<>"));)
		memmove(at, at + 2, strlen(at + 2) + 1);
}

/* Whether `typed` is `name`, or its end from just after a "::" or a dot. */
static bool ends_scope(const char *name, const char *typed)
{
	size_t length = strlen(name), typed_length = strlen(typed);

	if (typed_length > length)
		return false;
	const char *end = name + length - typed_length;
	return !strcasecmp(end, typed) && (end == name || end[-1] == ':' || end[-1] == '.');
}

/* `name` is a short name, which this changes. */
static enum likeness loose_likeness(char *name, const char *typed)
{
	size_t length = strlen(typed);

	if (!fnmatch(typed, name, FNM_CASEFOLD) || ends_scope(name, typed))
		return LOOSE;
	drop_empty_arguments(name);
	/* Such as "sort.constprop.0", or a runtime's "sort app.js:12". */
	if (ends_scope(name, typed) ||
	    (!strncasecmp(name, typed, length) && strchr(". (@", name[length])))
		return LOOSE;
	return strcasestr(name, typed) ? HOLDS_IT : UNLIKE;
}

static struct op_error *compare(const struct search *search, const char *symbol, uint32_t *likeness)
{
	static const enum op_name_style long_forms[] = { OP_NAME_PLAIN, OP_NAME_OVERLOAD,
							 OP_NAME_FULL };
	OP_AUTO_FREE char *name = op_demangle(symbol, OP_NAME_SHORT);

	OP_TRY_ALLOC(name);
	*likeness = !strcmp(symbol, search->name) || !strcmp(name, search->name)
			    ? EXACT
			    : loose_likeness(name, search->name);
	for (size_t i = 0; search->may_be_long_form && i < OP_COUNT_OF(long_forms); i++) {
		OP_AUTO_FREE char *form = op_demangle(symbol, long_forms[i]);

		OP_TRY_ALLOC(form);
		if (!strcmp(form, search->name))
			*likeness = EXACT;
	}
	return NULL;
}

static struct op_error *find_likeness(struct search *search, const char *symbol,
				      enum likeness *likeness)
{
	uint32_t *known;

	OP_TRY(op_index_map_slot(&search->likenesses, (uintptr_t)symbol, OP_NONE, &known));
	if (*known == OP_NONE)
		OP_TRY(compare(search, symbol, known));
	*likeness = *known;
	return NULL;
}

static struct op_error *is_in_call(struct search *search, struct op_annotator *annotator,
				   const struct op_spot *spot, bool *found)
{
	enum likeness likeness;

	*found = false;
	OP_TRY(op_annotator_find_frames(annotator, spot->frame));
	op_vec_each(frame, &annotator->frames) {
		if (!frame->function)
			continue;
		OP_TRY(find_likeness(search, frame->function, &likeness));
		*found |= likeness >= LOOSE;
	}
	return NULL;
}

static struct op_error *keep_inlined_calls(struct search *search, struct op_annotator *annotator,
					   struct op_hot_function *function)
{
	size_t kept = 0;
	bool found;

	*function->costs = (struct op_cost){ 0 };
	op_vec_each(spot, &function->spots) {
		OP_TRY(is_in_call(search, annotator, spot, &found));
		if (!found)
			continue;
		op_cost_add(function->costs, spot->cost);
		function->spots.at[kept++] = *spot;
	}
	function->spots.count = kept;
	return NULL;
}

static struct op_error *not_found(const char *name, const char *similar)
{
	struct op_error *error =
		op_error_new(OP_ENOTFOUND, "no function named '%s' has samples of its own", name);
	OP_AUTO_FREE char *shown = similar ? op_demangle(similar, OP_NAME_SHORT) : NULL;

	return shown ? op_error_remedy(error, "try '%s', or the pattern '*%s*'", shown, name)
		     : op_error_remedy(error, "'opsis report' lists those that have");
}

struct op_error *op_hot_functions_narrow(struct op_hot_functions *hot,
					 struct op_annotator *annotator, const char *name,
					 bool *is_inlined)
{
	/* Parameters, template arguments, an ABI tag or Rust's hash. */
	OP_AUTO_CLEAR(search_free)
	struct search search = { name, strpbrk(name, "(<[") || strstr(name, "::h") };
	enum likeness best = UNLIKE, likeness;
	const char *likest = NULL;

	op_hot_functions_arrange(hot);
	op_vec_each(function, &hot->all) {
		OP_TRY(find_likeness(&search, function->function.symbol, &likeness));
		if (likeness > best)
			likest = function->function.symbol;
		best = MAX(best, likeness);
	}
	*is_inlined = best < LOOSE;
	op_vec_each(function, &hot->all) {
		OP_TRY(find_likeness(&search, function->function.symbol, &likeness));
		if (*is_inlined)
			OP_TRY(keep_inlined_calls(&search, annotator, function));
		else if (likeness < best)
			function->spots.count = 0;
	}
	op_hot_functions_arrange(hot);
	return hot->all.count ? NULL : not_found(name, likest);
}
