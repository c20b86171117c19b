#include "libop/base/explainer.h"

#include "libop/base/cleanup.h"

void op_explain(const struct op_explainer *explainer, const char *format, ...)
{
	va_list arguments;

	if (!explainer->hear)
		return;
	va_start(arguments, format);
	OP_AUTO_FREE char *text = op_vformat(format, arguments);
	va_end(arguments);
	if (text)
		explainer->hear(explainer->context, text);
}
