#include "daemon/pipeline/embedded/enclave.h"

enum {
	RAX = 0,
	RCX = 2,
	RBX = 3,
	ERESUME = 3,
	TCS_ALIGNMENT = 4096,
};

static bool is_at_enclu(const struct op_walk *walk, struct op_runtime_addr pc)
{
	static const uint8_t enclu[] = { 0x0f, 0x01, 0xd7 };
	const struct op_mapping *mapping = op_space_find(walk->space, pc, walk->time);
	uint8_t code[sizeof(enclu)];

	return mapping && mapping->module->image &&
	       op_image_read(mapping->module->image, op_mapping_offset(mapping, pc), code,
			     sizeof(code)) &&
	       !memcmp(code, enclu, sizeof(enclu));
}

/* The processor leaves the registers ready to resume: RBX is the thread's control structure. */
struct op_error *op_enclave_site(const struct op_walk *walk, const struct op_sample_record *sample,
				 struct op_site **site)
{
	const uint64_t *registers = sample->registers.value;
	struct op_runtime_addr pc = { registers[op_arch_x86_64.pc] }, tcs = { registers[RBX] };

	*site = NULL;
	if (sample->arch != &op_arch_x86_64 || registers[RAX] != ERESUME ||
	    registers[RCX] != pc.value || tcs.value % TCS_ALIGNMENT)
		return NULL;
	const struct op_mapping *enclave =
		walk->code ? op_space_find(&walk->code->overlays.enclaves, tcs, walk->time) : NULL;
	struct op_module *module =
		enclave && enclave->module != walk->modules->unmapped ? enclave->module : NULL;

	/* Only debug enclaves are announced. A system call can leave the same registers. */
	if (!module && is_at_enclu(walk, pc))
		OP_TRY(op_modules_stand_in(walk->modules, "[enclave]", OP_ENCLAVE_PROBLEM,
					   &module));
	return module ? op_site_get(walk->modules, module, (struct op_file_offset){ 0 }, NULL, site)
		      : NULL;
}
