/* Linked in place of the symbol helper, which would cost a fork for each input. It has no names. */
#include "daemon/pipeline/symbol_helper.h"

struct op_error *op_symbol_helper_start(struct op_symbol_helper *helper, const char *kallsyms_path)
{
	return NULL;
}

void op_symbol_helper_stop(struct op_symbol_helper *helper)
{
}

bool op_symbol_helper_send(struct op_symbol_helper *helper, const struct op_symbol_job *job, int fd)
{
	return true;
}

enum op_helper_news op_symbol_helper_receive(struct op_symbol_helper *helper, bool wait,
					     struct op_symbol_reply *reply)
{
	*reply = (struct op_symbol_reply){ -1, "there is no helper" };
	return OP_HELPER_REPLIED;
}
