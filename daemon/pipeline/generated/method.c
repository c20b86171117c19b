#include "daemon/pipeline/generated/method.h"

enum {
	CODE_HELD_LIMIT = 24 << 20
};

static const void *copy_to(char **room, const void *bytes, size_t size)
{
	return size ? memcpy(OP_EXCHANGE(*room, *room + size), bytes, size) : NULL;
}

struct op_error *op_method_create(const struct op_code_event *event, size_t *code_held,
				  struct op_method **out)
{
	size_t code_size =
		event->code && *code_held + event->size <= CODE_HELD_LIMIT ? event->size : 0;
	size_t rows_size = event->row_count * sizeof(*event->rows);
	struct op_method *method = malloc(sizeof(*method) + rows_size + event->text_size +
					  event->eh_frame_size + code_size);

	OP_TRY_ALLOC(method);
	*method = (struct op_method){ *event, 1, code_held };
	*code_held += code_size;

	char *room = (char *)(method + 1);
	method->event.rows = copy_to(&room, event->rows, rows_size);
	method->event.text = copy_to(&room, event->text, event->text_size);
	method->event.eh_frame = copy_to(&room, event->eh_frame, event->eh_frame_size);
	method->event.code = copy_to(&room, event->code, code_size);
	*out = method;
	return NULL;
}

struct op_method *op_method_hold(struct op_method *method)
{
	if (method)
		method->references++;
	return method;
}

void op_method_forget_placement(struct op_method *method)
{
	if (!method->placement)
		return;
	op_prologue_free(&method->placement->prologue);
	free(method->placement->padded_code);
	free(OP_TAKE(method->placement));
}

void op_method_release(struct op_method *method)
{
	while (method && !--method->references) {
		op_method_forget_placement(method);
		*method->code_held -= method->event.code ? method->event.size : 0;
		free(OP_EXCHANGE(method, method->next_inline));
	}
}
