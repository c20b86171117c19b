#include "daemon/pipeline/renewal.h"

void op_modules_choose_survivors(struct op_modules *modules)
{
	op_modules_release(modules, false);
	op_vec_each(module, &modules->all)
		(*module)->goes_on = (*module)->users;
	modules->anonymous->goes_on = modules->unmapped->goes_on = true;
	modules->skipped->goes_on = modules->unknown_kernel->goes_on = true;

	/* A carrier and the images in it point to each other. */
	op_vec_each(module, &modules->all) {
		if ((*module)->goes_on && (*module)->carrier)
			(*module)->carrier->goes_on = true;
	}
	op_vec_each(module, &modules->all)
		(*module)->goes_on |= (*module)->carrier && (*module)->carrier->goes_on;
}

struct op_error *op_modules_carry_text(struct op_modules *modules, const char **text)
{
	if (*text)
		OP_TRY_ALLOC(*text = op_pool_string(&modules->pool, *text));
	return NULL;
}

static struct op_error *carry_module(struct op_modules *modules, struct op_module *module)
{
	struct op_image_header *header = &module->header;
	const char **texts[] = { &header->path, &header->member, &header->problem,
				 &header->found_at };
	struct op_bytes *contents = &module->contents;

	op_module_forget_sites(module);
	header->is_kept = false;
	for (size_t i = 0; i < OP_COUNT_OF(texts); i++)
		OP_TRY(op_modules_carry_text(modules, texts[i]));
	if (contents->size)
		OP_TRY_ALLOC(contents->at =
				     op_pool_intern(&modules->pool, contents->at, contents->size));
	return NULL;
}

/* A claim's key is its address in the pool. */
static struct op_error *carry_claims(struct op_modules *modules, const struct op_pool *old)
{
	OP_AUTO_CLEAR(op_module_map_free)
	struct op_module_map claims = OP_EXCHANGE(modules->by_claim, (struct op_module_map){ 0 });

	op_map_each(at, &old->interned) {
		struct op_bytes claim = op_map_key(&old->interned, at);
		struct op_module **slot = op_module_map_find(&claims, (uintptr_t)claim.at);

		if (!slot || !*slot || !(*slot)->goes_on)
			continue;
		OP_TRY_ALLOC(claim.at = op_pool_intern(&modules->pool, claim.at, claim.size));
		OP_TRY(op_module_map_slot(&modules->by_claim, (uintptr_t)claim.at, *slot, &slot));
	}
	return NULL;
}

struct op_error *op_modules_renew(struct op_modules *modules, struct op_pool *old)
{
	size_t kept = 0;

	*old = OP_EXCHANGE(modules->pool, (struct op_pool){ 0 });
	OP_TRY(carry_claims(modules, old));
	op_map_each(at, &modules->by_hash) {
		if (!op_map_value(&modules->by_hash, at)->goes_on)
			op_module_map_remove(&modules->by_hash, op_map_key(&modules->by_hash, at));
	}
	op_vec_each(module, &modules->all) {
		if ((*module)->goes_on)
			modules->all.at[kept++] = *module;
		else
			op_modules_free_one(modules, *module);
	}
	modules->all.count = kept;
	op_vec_each(module, &modules->all)
		OP_TRY(carry_module(modules, *module));
	return NULL;
}
