#include "libpp/matching.h"

#include <inttypes.h>

#include "libop/image/demangle.h"

#define DIGITS "0123456789"

enum {
	ON_BOTH_SIDES = 1 << OP_BEFORE | 1 << OP_AFTER
};

/* Both are interned. */
struct image_keys {
	const char *name, *build;
	bool is_go;
};

struct matcher {
	struct op_matching *matching;
	const struct op_profile *profiles;
	OP_VEC(struct image_keys) images[OP_SIDES];
	struct op_index_map sides_with; /* a bit for each side, by either key of an image */
	struct op_place_map ids;	/* by the names of an image and a function */
};

static void matcher_free(struct matcher *matcher)
{
	for (enum op_side side = 0; side < OP_SIDES; side++)
		op_vec_free(&matcher->images[side]);
	op_index_map_free(&matcher->sides_with);
	op_place_map_free(&matcher->ids);
}

static bool is_suffix(const char *text)
{
	static const char *const words[] = { ".cold",	".constprop",	".isra",     ".part",
					     ".llvm",	".localalias",	".lto_priv", ".clone",
					     ".__uniq", ".specialized", ".__part" };

	for (size_t i = 0; i < OP_COUNT_OF(words); i++) {
		size_t length = strlen(words[i]);

		if (!strncmp(text, words[i], length) && (!text[length] || text[length] == '.'))
			return true;
	}
	return false;
}

/* Cut off what compilers add to a copy or a part of a function: ".isra.0", ".cold" and so on. */
static void cut_suffixes(char *symbol)
{
	for (char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));) {
		if (is_suffix(dot))
			*dot = '\0';
	}
}

/* A JVM names a lambda's class by a count and an address: App$$Lambda$14/0x00007f3a4c001000. */
static void cut_class_numbers(char *name)
{
	for (char *start; (start = strstr(name, "$$Lambda")); name = start) {
		start += strlen("$$Lambda");
		char *end = start + strspn(start, "$" DIGITS);

		if (*end && !strncmp(end + 1, "0x", 2))
			end += 3 + strspn(end + 3, DIGITS "abcdef");
		memmove(start, end, strlen(end) + 1);
	}
}

/* Neither its folder nor a library's version tells one image from another, nor an offset. */
static const char *image_name(const struct op_image_header *header, struct op_pool *pool)
{
	struct op_image_header unplaced = *header;

	unplaced.embedded_offset = *header->member ? 0 : header->embedded_offset;
	const char *label = op_image_label(&unplaced, true, pool);
	if (!label)
		return NULL;
	const char *version = strstr(label, ".so.");
	return op_pool_intern(pool, label, version ? (size_t)(version - label) + 3 : strlen(label));
}

/* Go's own names have dots: "main.cold" is a function. */
static bool is_go(const struct op_sample_file *image)
{
	op_vec_each(symbol, &image->symbols) {
		if (!strncmp(symbol->name, "runtime.", strlen("runtime.")))
			return true;
	}
	return false;
}

static struct op_error *mark(struct matcher *matcher, const char *key, enum op_side side)
{
	uint32_t *sides;

	OP_TRY_ALLOC(key);
	OP_TRY(op_index_map_slot(&matcher->sides_with, (uintptr_t)key, 0, &sides));
	*sides |= 1U << side;
	return NULL;
}

static bool is_on_both_sides(const struct matcher *matcher, const char *key)
{
	return *op_index_map_find(&matcher->sides_with, (uintptr_t)key) == ON_BOTH_SIDES;
}

static struct op_error *add_images(struct matcher *matcher, enum op_side side)
{
	struct op_pool *pool = &matcher->matching->text;

	op_vec_each(image, &matcher->profiles[side].session->images) {
		const struct op_identity *identity = &image->header.identity;
		struct image_keys keys = { image_name(&image->header, pool), NULL, is_go(image) };

		OP_TRY(mark(matcher, keys.name, side));
		keys.build = *identity->build_id.hex
				     ? op_pool_printf(pool, "/%s", identity->build_id.hex)
				     : op_pool_printf(pool, "/%s/%" PRIu64, keys.name,
						      identity->container_mtime_ns);
		OP_TRY(mark(matcher, keys.build, side));
		OP_TRY(op_vec_push(&matcher->images[side], keys));
	}
	return NULL;
}

static struct op_error *name_match(struct op_pool *pool, const struct op_function *function,
				   bool has_suffixes, struct op_match *match)
{
	OP_AUTO_FREE char *symbol = strdup(function->symbol);

	OP_TRY_ALLOC(symbol);
	if (has_suffixes)
		cut_suffixes(symbol);
	cut_class_numbers(symbol);
	OP_AUTO_FREE char *name = op_demangle(symbol, OP_NAME_STABLE);
	OP_TRY_ALLOC(name && (match->name = op_pool_string(pool, name)));
	OP_TRY_ALLOC(match->symbol = op_pool_string(pool, symbol));
	return NULL;
}

/* Images that only one side has are taken for one, since a program may have been renamed. */
static struct op_error *add_function(struct matcher *matcher, enum op_side side,
				     struct op_function function)
{
	struct op_matching *matching = matcher->matching;
	struct op_match match = { .side = side, .image = function.image };
	struct op_place_key key = { 0 };
	bool has_suffixes = false;
	uint32_t *id;

	if (function.image < matcher->images[side].count) {
		const struct image_keys *image = &matcher->images[side].at[function.image];
		const struct op_session *session = matcher->profiles[side].session;
		bool is_paired = is_on_both_sides(matcher, image->name);

		key.image = is_paired ? (uintptr_t)image->name : 0;
		/* An address is no name in another build. */
		if (!function.named && !(is_paired && is_on_both_sides(matcher, image->build)))
			function.symbol = OP_UNKNOWN;
		has_suffixes = function.named && !image->is_go &&
			       session->images.at[function.image].header.kind != OP_IMAGE_GENERATED;
	}
	OP_TRY(name_match(&matching->text, &function, has_suffixes, &match));
	key.at = (uintptr_t)match.name;
	OP_TRY(op_place_map_slot(&matcher->ids, key, (uint32_t)matching->all.count, &id));
	if (*id == matching->all.count)
		OP_TRY(op_vec_push(&matching->all, match));
	return op_vec_push(&matching->ids[side], *id);
}

struct op_error *op_matching_find(struct op_matching *matching,
				  const struct op_profile profiles[OP_SIDES])
{
	static const enum op_side later_first[] = { OP_AFTER, OP_BEFORE };
	OP_AUTO_CLEAR(matcher_free) struct matcher matcher = { matching, profiles };

	for (enum op_side side = 0; side < OP_SIDES; side++)
		OP_TRY(add_images(&matcher, side));
	for (size_t i = 0; i < OP_SIDES; i++)
		op_vec_each(function, &profiles[later_first[i]].places.functions)
			OP_TRY(add_function(&matcher, later_first[i], *function));
	return NULL;
}

void op_matching_free(struct op_matching *matching)
{
	op_vec_free(&matching->all);
	for (enum op_side side = 0; side < OP_SIDES; side++)
		op_vec_free(&matching->ids[side]);
	op_pool_free(&matching->text);
}
