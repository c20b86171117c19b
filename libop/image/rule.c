#include "libop/image/rule.h"

struct op_error *op_rule_intern(struct op_pool *pool, struct op_rule rule, size_t operation_count,
				const struct op_rule **interned)
{
	OP_TRY_ALLOC(rule.saved = op_pool_intern(pool, rule.saved,
						 rule.saved_count * sizeof(*rule.saved)));
	OP_TRY_ALLOC(rule.operations = op_pool_intern(pool, rule.operations ?: (const void *)"",
						      operation_count * sizeof(*rule.operations)));
	OP_TRY_ALLOC(*interned = op_pool_intern(pool, &rule, sizeof(rule)));
	return NULL;
}
