/*
 * The unwinder. The input has a processor; functions, each with its code and call frame
 * instructions; and then samples, each with registers and a stack. The same code also runs as
 * generated code that nobody has announced.
 */
#include <sys/param.h>

#include "testsuite/fuzz/elf_file.h"
#include "testsuite/fuzz/recording.h"

enum {
	PROGRAM = 0x400000,
	GENERATED = 0x500000,
	STACK = 0x7000000,
	MAPPING_SIZE = 0x10000,
	MOST_FUNCTIONS = 16,
	SET_REGISTERS = 6,
};

enum sample_flag {
	IN_KERNEL = 1,
	OTHER_THREAD = 2,
	AFTER_A_SECOND = 4,
	HAS_CHAIN = 8, /* the stack is taken for the kernel's list of addresses */
};

/* Random words would point nowhere, so a word is an area and a distance into it. */
static uint64_t take_word(struct op_cursor *in)
{
	static const uint64_t areas[] = { 0, PROGRAM + FUZZ_CODE_OFFSET, STACK, GENERATED };
	uint64_t area = areas[op_cursor_u8(in) % OP_COUNT_OF(areas)];

	return area + op_cursor_varint(in);
}

static void take_registers(struct op_cursor *in, struct op_sample_record *sample)
{
	const struct op_arch *arch = sample->arch;
	const unsigned numbers[SET_REGISTERS] = { arch->pc, arch->sp, arch->fp,
						  0,	    3,	      arch->register_count - 3U };

	sample->registers.known = op_register_bit(arch->register_count) - 1;
	for (size_t i = SET_REGISTERS; i--;)
		sample->registers.value[numbers[i]] =
			take_word(in) & UINT64_MAX >> (64 - 8 * arch->word_size);
	sample->ip.value = sample->registers.value[arch->pc];
}

static void take_sample(struct fuzz_recording *recording, const struct op_arch *arch,
			struct op_cursor *in)
{
	struct op_sample_record sample = { .period = 1, .has_user_state = true, .arch = arch };
	OP_AUTO_BUFFER struct op_buffer stack = { 0 };
	unsigned flags = op_cursor_u8(in);
	size_t window = (size_t)op_cursor_u8(in) * arch->word_size;

	take_registers(in, &sample);
	for (unsigned words = op_cursor_u8(in); words; words--)
		op_buffer_uint(&stack, take_word(in), arch->word_size);
	/* With no room to spare, so that a read past it is seen. */
	window = MIN(window, stack.size);
	OP_AUTO_FREE void *copy = malloc(window ?: 1);
	FUZZ_REQUIRE(copy);
	sample.stack =
		(struct op_bytes){ window ? memcpy(copy, stack.bytes, window) : copy, window };
	sample.in_kernel = flags & IN_KERNEL;
	if (flags & HAS_CHAIN)
		*(sample.in_kernel ? &sample.kernel_chain : &sample.user_chain) =
			(struct op_bytes){ copy, window / 8 * 8 };

	recording->memory[1] =
		(struct fuzz_memory){ sample.registers.value[arch->sp], fuzz_bytes_of(&stack) };
	recording->time += flags & AFTER_A_SECOND ? OP_SECOND : 0;
	fuzz_recording_take(recording,
			    (struct op_record){ OP_RECORD_SAMPLE,
						.tid = recording->pid + !!(flags & OTHER_THREAD),
						.sample = sample });
	recording->memory[1].bytes.size = 0;
}

bool fuzz_unwinder(struct op_cursor in)
{
	static const struct op_arch *const arches[] = { &op_arch_x86_64, &op_arch_i386,
							&op_arch_aarch64 };
	const struct op_arch *arch = arches[op_cursor_u8(&in) % OP_COUNT_OF(arches)];
	OP_AUTO_BUFFER struct op_buffer generated = { 0 };
	struct fuzz_program program = { arch };
	struct fuzz_recording recording = { 0 };

	for (unsigned count = op_cursor_u8(&in) % MOST_FUNCTIONS + 1; count; count--) {
		enum fuzz_entry entry = op_cursor_u8(&in) % FUZZ_ENTRY_KINDS;
		struct op_bytes code = fuzz_take_sized(&in);

		fuzz_program_add(&program, code, entry, fuzz_take_sized(&in));
	}
	op_buffer_bytes(&generated, program.code.bytes, program.code.size);
	recording.memory[0] = (struct fuzz_memory){ GENERATED, fuzz_bytes_of(&generated) };
	fuzz_program_write(&program, "program");

	fuzz_recording_start(&recording);
	fuzz_recording_map(&recording, "/program",
			   (struct op_range){ PROGRAM, PROGRAM + MAPPING_SIZE });
	fuzz_recording_map(&recording, "//anon",
			   (struct op_range){ GENERATED, GENERATED + MAPPING_SIZE });
	while (op_cursor_left(&in))
		take_sample(&recording, arch, &in);

	OP_AUTO(op_session_close) struct op_session *session = fuzz_recording_finish(&recording);
	return fuzz_has_caller(session);
}
