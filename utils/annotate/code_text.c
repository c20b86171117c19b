#include "utils/annotate/code_text.h"

#include <inttypes.h>

#include "utils/text.h"

const char *op_source_line_text(struct op_pool *pool, const char *raw, size_t tab_width)
{
	OP_AUTO_BUFFER struct op_buffer line = { 0 };
	OP_AUTO_FREE char *copy = strdup(raw);
	size_t column = 0;

	for (char *rest = copy; rest;) {
		const char *part = op_text_escape(pool, strsep(&rest, "\t"), "");

		if (!part)
			return NULL;
		op_buffer_bytes(&line, part, strlen(part));
		column += op_text_width(part);
		if (!rest)
			break;
		do
			op_buffer_bytes(&line, tab_width ? " " : "\t", 1);
		while (tab_width && ++column % tab_width);
	}
	if (!copy || line.failed)
		return NULL;
	return line.size ? op_pool_copy(pool, line.bytes, line.size) : "";
}

static const char *label_text(struct op_pool *pool, const char *symbol, int64_t distance)
{
	if (!symbol)
		return "";
	if (!(symbol = op_text_escape(pool, symbol, "")))
		return NULL;
	if (!distance)
		return op_pool_printf(pool, " <%s>", symbol);
	return op_pool_printf(pool, " <%s%c0x%" PRIx64 ">", symbol, distance < 0 ? '-' : '+',
			      distance < 0 ? -(uint64_t)distance : (uint64_t)distance);
}

const char *op_instruction_text(struct op_pool *pool, const struct op_instruction *instruction,
				const char *symbol)
{
	const char *text = instruction->text ?: "";

	if (instruction->target_column == OP_NONE)
		return text;
	const char *label = label_text(pool, symbol, instruction->label.distance);
	return label ? op_pool_printf(pool, "%.*s%" PRIx64 "%s%s", (int)instruction->target_column,
				      text, instruction->target.value, label,
				      text + instruction->target_column)
		     : NULL;
}
