#include "libimport/oprofile/file_name.h"

#include "libop/base/parse.h"

#define DEPENDENT "/{dep}/"
#define CALLEE "/{cg}/"

struct parsing {
	struct op_pool *pool;
	const char *program_part;
	bool out_of_memory;
};

static const char *checked(struct parsing *parsing, const char *text)
{
	parsing->out_of_memory |= !text;
	return text;
}

/* End `text` at `separator`, and return what follows that. */
static char *split(char *text, const char *separator)
{
	char *at = strstr(text, separator);

	if (!at)
		return NULL;
	*at = '\0';
	return at + strlen(separator);
}

static char *split_last(char *text, char separator)
{
	char *at = strrchr(text, separator);

	if (!at)
		return NULL;
	*at = '\0';
	return at + 1;
}

/* {anon:LABEL}/TGID.0xSTART.0xEND, or with {anon} alone. A label may hold slashes. */
static bool parse_range(struct parsing *parsing, char *text, struct op_odb_image_name *image)
{
	char *tgid = split_last(text, '/');
	char *start = tgid ? split(tgid, ".") : NULL;
	char *end = start ? split(start, ".") : NULL;
	size_t length = strlen(text), label_at = strlen("{anon:");

	if (!end || text[length - 1] != '}')
		return false;
	bool has_label = length > label_at + 1;
	image->path = checked(
		parsing, op_pool_printf(parsing->pool, "%.*s (tgid:%s range:%s-%s)",
					(int)(has_label ? length - label_at - 1 : strlen("anon")),
					has_label ? text + label_at : "anon", tgid, start, end));
	image->jit_file = checked(parsing, op_pool_printf(parsing->pool, "%s" DEPENDENT "%s/%s.jo",
							  parsing->program_part, text, tgid));
	return true;
}

static bool parse_file(struct parsing *parsing, const char *text, const char **path)
{
	const size_t mark_length = strlen("{root}");

	if (strncmp(text, "{root}/", mark_length + 1) != 0 &&
	    strncmp(text, "{kern}/", mark_length + 1) != 0)
		return false;
	*path = checked(parsing, op_pool_string(parsing->pool, text + mark_length));
	return true;
}

static bool parse_image(struct parsing *parsing, char *text, struct op_odb_image_name *image)
{
	return strncmp(text, "{anon", strlen("{anon")) ? parse_file(parsing, text, &image->path)
						       : parse_range(parsing, text, image);
}

/* EVENT.COUNT.UNITMASK.TGID.TID.CPU, from its end, since an event's name may hold dots. */
static bool parse_fields(struct parsing *parsing, char *text, struct op_odb_name *name)
{
	const size_t may_be_all = 3;
	uint32_t *fields[] = { &name->cpu, &name->tid, &name->pid, &name->unit_mask, &name->count };

	for (size_t i = 0; i < OP_COUNT_OF(fields); i++) {
		const char *value = split_last(text, '.');
		uint64_t number = OP_NONE;

		if (!value)
			return false;
		/* They were printed as signed. */
		bool is_negative = *value == '-';
		if ((i >= may_be_all || strcmp(value, "all") != 0) &&
		    (!op_parse_number(value + is_negative, &number) || number > UINT32_MAX))
			return false;
		*fields[i] = (uint32_t)(is_negative ? -number : number);
	}
	name->event = checked(parsing, op_pool_string(parsing->pool, text));
	return *text;
}

struct op_error *op_odb_name_parse(const char *path, const char *shown, struct op_pool *pool,
				   struct op_odb_name *name)
{
	OP_AUTO_FREE char *program = strdup(path);
	struct parsing parsing = { pool, program };

	OP_TRY_ALLOC(program);
	*name = (struct op_odb_name){ 0 };
	char *fields = split_last(program, '/');
	char *image = split(program, DEPENDENT);
	char *callee = image ? split(image, CALLEE) : NULL;

	if (!fields || !parse_fields(&parsing, fields, name))
		return op_error_new(OP_ECORRUPT,
				    "%s is not named as a sample file is: "
				    "EVENT.COUNT.UNITMASK.TGID.TID.CPU",
				    shown);
	if (!image || !parse_file(&parsing, program, &name->program) ||
	    !parse_image(&parsing, image, &name->image) ||
	    (callee && !parse_image(&parsing, callee, &name->callee)))
		return op_error_new(OP_ECORRUPT,
				    "%s is not where a sample file belongs: PROGRAM/{dep}/IMAGE",
				    shown);
	return parsing.out_of_memory ? op_error_nomem() : NULL;
}
