#include "libop/image/kallsyms.h"

#include <fcntl.h>
#include <sys/param.h>

#include "libop/base/file.h"
#include "libop/image/symtab.h"

/* Split one line in place. False if it has another form. */
static bool parse_line(char *line, struct op_kallsym *symbol)
{
	char *rest;

	symbol->address.value = strtoull(line, &rest, 16);
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	symbol->type = rest[1];
	rest += 3;
	symbol->name = strsep(&rest, "\t\n");
	symbol->module = "";
	if (rest && *rest++ == '[')
		symbol->module = strsep(&rest, "]");
	return true;
}

OP_DEFINE_AUTO(FILE *, fclose);

/* The kernel makes its list only as far as it is read. */
uint64_t op_kallsyms_address(const char *path, const char *name)
{
	OP_AUTO(fclose) FILE *list = fopen(path, "re");
	struct op_kallsym symbol;
	char line[1024];

	while (list && fgets(line, sizeof(line), list))
		if (parse_line(line, &symbol) && !strcmp(symbol.name, name))
			return symbol.address.value;
	return 0;
}

struct op_error *op_kallsyms_read(const char *path, struct op_kallsyms *kallsyms)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return op_error_errno("cannot open %s", path);
	kallsyms->text.size = kallsyms->symbols.count = 0;
	OP_TRY(op_file_read_rest(fd, path, &kallsyms->text));
	for (char *rest = (char *)kallsyms->text.bytes; rest;) {
		struct op_kallsym symbol;

		if (parse_line(strsep(&rest, "\n"), &symbol))
			OP_TRY(op_vec_push(&kallsyms->symbols, symbol));
	}
	return NULL;
}

static bool is_code_of(const struct op_kallsym *symbol, const char *module)
{
	return strchr("TtWw", symbol->type) && !strcmp(symbol->module, module);
}

/*
 * Symbols have no sizes, so the last needs a bound. Past the kernel's text lies code that is freed
 * after boot; past a module's, from the next page on, may lie anyone's.
 */
static uint64_t text_size(const struct op_kallsyms *kallsyms, const char *module,
			  struct op_range addresses)
{
	const uint64_t smallest_page = 4096;
	uint64_t size = addresses.end - addresses.start, last = 0;

	op_vec_each(symbol, &kallsyms->symbols) {
		uint64_t offset = symbol->address.value - addresses.start;

		if (*module ? strcmp(symbol->module, module) != 0 : !strcmp(symbol->name, "_etext"))
			size = MIN(size, offset);
	}
	op_vec_each(symbol, &kallsyms->symbols) {
		uint64_t offset = symbol->address.value - addresses.start;

		if (offset < size && is_code_of(symbol, module))
			last = MAX(last, offset);
	}
	return MIN(size, roundup(last + 1, smallest_page));
}

struct op_error *op_kallsyms_table(const struct op_kallsyms *kallsyms, const char *module,
				   struct op_range addresses, struct op_buffer *out)
{
	OP_AUTO_CLEAR(op_symtab_builder_free) struct op_symtab_builder builder = { 0 };
	uint64_t size = text_size(kallsyms, module, addresses);

	op_vec_each(symbol, &kallsyms->symbols) {
		struct op_symbol_candidate candidate = {
			.offsets = { symbol->address.value - addresses.start, size },
			.name = symbol->name,
			.rank = symbol->type == 'T' ? OP_RANK_GLOBAL : OP_RANK_LOCAL,
		};

		if (candidate.offsets.start < size && is_code_of(symbol, module))
			OP_TRY(op_vec_push(&builder.candidates, candidate));
	}
	return op_symtab_build(&builder, out);
}
