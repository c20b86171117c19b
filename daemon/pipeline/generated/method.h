/* An announcement that has been read. It does not change, so forked processes share it. */
#ifndef OP_GENERATED_METHOD_H
#define OP_GENERATED_METHOD_H

#include "daemon/pipeline/unwinder/prologue.h"
#include "libop/base/address.h"
#include "libop/journal/event.h"

/* Where a method lies in a synthetic image, from its first sample on. */
struct op_placement {
	uint64_t session; /* in a later one of a series, its pointers into the modules dangle */
	struct op_module *module;
	struct op_file_offset start;
	const char *name; /* interned among the modules */
	uint8_t *
		padded_code; /* with OP_CODE_BYTES of zeros on each side; NULL if it is not known */
	struct op_prologue prologue;
	bool knows_prologue;
};

struct op_method {
	struct op_code_event event;
	size_t references;
	size_t *code_held;	       /* the total for all methods */
	struct op_method *next_inline; /* a reference to one with the same parent */
	struct op_placement *placement;
	uint64_t sure_from; /* of a map's line: until then, unannounced code may have been there */
};

/*
 * Copy `event`, and add its code's size to `*code_held`. Past a limit on that, the code is left
 * out: it is needed only if the process cannot be read when the method is first sampled.
 */
OP_MUST_CHECK struct op_error *op_method_create(const struct op_code_event *event,
						size_t *code_held, struct op_method **method);

void op_method_forget_placement(struct op_method *method);

/* Both take NULL too. */
struct op_method *op_method_hold(struct op_method *method);
void op_method_release(struct op_method *method);
OP_DEFINE_AUTO(struct op_method *, op_method_release);

static inline struct op_range op_code_range(const struct op_code_event *event)
{
	return (struct op_range){ event->address, event->address + event->size };
}

#endif
