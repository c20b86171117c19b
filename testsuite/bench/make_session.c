/*
 * make_session FOLDER SAMPLES writes the session of an imagined C++ server: eight busy threads,
 * deep stacks of which many are distinct, code of every kind, and regions. It is always the same.
 */
#include <inttypes.h>
#include <stdio.h>

#include "libop/base/clock.h"
#include "libop/session/writer.h"

enum {
	THREADS = 8,
	PERIOD = 1000000,
	FUNCTIONS = 20000,
	FUNCTION_SIZE = 1024,
	CALL_SITES = 8, /* in each function */
	SITE_SPACING = 16,
	LEAST_DEPTH = 20,
	MOST_DEPTH = 120,
	SAMPLES_PER_REGION = 50,
};

static const struct op_image_header images[] = {
	{ OP_IMAGE_FILE, "/opt/imagined/server", "", .identity.build_id = { "5e12e2c0de" } },
	{ OP_IMAGE_FILE, "/opt/imagined/libstore.so", "", .identity.build_id = { "0123abcd" } },
	{ OP_IMAGE_FILE, "/opt/imagined/plugins.zip", "libcodec.so", 0x4000 },
	{ OP_IMAGE_ANONYMOUS, "[jit]", "" },
	{ OP_IMAGE_KERNEL, "[kernel]", "" },
};

struct call {
	uint32_t function, callers; /* the latter is a stack */
};

struct thread {
	struct call calls[MOST_DEPTH];
	size_t depth;
};

struct making {
	struct op_writer *writer;
	uint64_t random;
	struct thread threads[THREADS];
	struct op_run run;
};

static uint32_t draw(struct making *making, uint32_t below)
{
	return (uint32_t)(op_hash_mix(0, ++making->random) % below);
}

/* 0 is the likeliest, and each further number is `percent` as likely as the one before. */
static uint32_t draw_skewed(struct making *making, uint32_t percent, uint32_t below)
{
	uint32_t number = 0;

	while (number + 1 < below && draw(making, 100) < percent)
		number++;
	return number;
}

static struct op_frame frame_in(uint32_t function, uint32_t offset)
{
	static const uint32_t image_of[] = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3, 4 };

	return (struct op_frame){ image_of[function % OP_COUNT_OF(image_of)],
				  { (uint64_t)function * FUNCTION_SIZE + offset } };
}

static struct op_error *add_symbol(struct making *making, uint32_t function)
{
	static const char *const verbs[] = { "visit", "parse", "merge", "flush", "build", "check" };
	struct op_frame start = frame_in(function, 0);
	char name[160];

	snprintf(name, sizeof(name),
		 "_ZN6server8layer_%02u11Handler%04uISt6vectorIiSaIiEEE5%sERKSt3mapIiiSt4lessIiEE",
		 function % 40, function / 6, verbs[function % 6]);
	return op_writer_add_symbol(
		making->writer, start.image,
		(struct op_symbol){
			{ start.offset.value, start.offset.value + FUNCTION_SIZE }, 0, name });
}

static struct op_error *add_code(struct making *making)
{
	for (size_t i = 0; i < OP_COUNT_OF(images); i++) {
		struct op_image_header header = images[i];
		uint32_t id;

		header.problem = header.found_at = "";
		OP_TRY(op_writer_put_image(making->writer, &header, NULL, (struct op_bytes){ 0 },
					   &id));
	}
	for (uint32_t function = 0; function < FUNCTIONS; function++)
		OP_TRY(add_symbol(making, function));
	return NULL;
}

static struct op_error *add_tasks(struct making *making)
{
	struct op_process process = { OP_NONE, 0, 4000, OP_NONE, "server", images[0].path };
	struct op_writer *writer = making->writer;
	char name[16];

	OP_TRY(op_writer_put_event(
		writer, &(struct op_event){ OP_NONE, "cpu-clock", OP_UNIT_NANOSECONDS }));
	OP_TRY(op_writer_put_run(writer, &making->run));
	OP_TRY(op_writer_put_process(writer, &process));
	for (uint32_t i = 0; i < THREADS; i++) {
		snprintf(name, sizeof(name), "worker %u", i);
		OP_TRY(op_writer_put_thread(writer,
					    &(struct op_thread){ OP_NONE, 0, 4000 + i, name }));
		making->threads[i].depth = 1;
	}
	OP_TRY(op_writer_put_region_name(
		writer, &(struct op_region_name){ OP_NONE, OP_REGION_TASK, "request" }));
	return op_writer_put_region_name(
		writer, &(struct op_region_name){ OP_NONE, OP_REGION_COUNTER, "queue" });
}

static struct op_error *stack_at(struct making *making, const struct call *call, uint32_t offset,
				 uint32_t *stack)
{
	uint32_t frame;

	OP_TRY(op_writer_frame(making->writer, frame_in(call->function, offset), &frame));
	return op_writer_stack(making->writer, call->callers, frame, stack);
}

/* Return from some calls, and make others. A call site always has the same callee. */
static struct op_error *move_on(struct making *making, struct thread *thread)
{
	thread->depth -= draw_skewed(making, draw(making, 100) ? 70 : 97, (uint32_t)thread->depth);
	while (thread->depth < MOST_DEPTH) {
		const struct call *caller = &thread->calls[thread->depth - 1];
		bool is_outer = thread->depth < LEAST_DEPTH;

		if (!is_outer && draw(making, 100) < 28)
			break;
		uint32_t site = draw_skewed(making, is_outer ? 8 : 25, CALL_SITES);
		struct call *callee = &thread->calls[thread->depth++];

		callee->function =
			(uint32_t)(op_hash_mix(caller->function, site << 16 | 1) % FUNCTIONS);
		OP_TRY(stack_at(making, caller, site * SITE_SPACING, &callee->callers));
	}
	return NULL;
}

static struct op_error *add_sample(struct making *making, uint64_t number)
{
	uint64_t round = number / THREADS;
	struct op_sample sample = { making->run.start + (number + 1) * PERIOD / THREADS,
				    number % THREADS, number % THREADS, .weight = PERIOD };
	struct thread *thread = &making->threads[sample.thread];
	uint32_t offset = FUNCTION_SIZE / 2 + draw_skewed(making, 50, 16);

	OP_TRY(move_on(making, thread));
	const struct call *leaf = &thread->calls[thread->depth - 1];
	OP_TRY(stack_at(making, leaf, offset, &sample.stack));
	OP_TRY(op_writer_add_sample(making->writer, &sample, frame_in(leaf->function, offset)));
	if ((round + 1) % SAMPLES_PER_REGION)
		return NULL;
	uint64_t duration = (uint64_t)(1 + draw(making, SAMPLES_PER_REGION - 1)) * PERIOD;
	OP_TRY(op_writer_add_region(making->writer,
				    &(struct op_region){ sample.time, duration, sample.thread }));
	return op_writer_add_instant(
		making->writer,
		&(struct op_instant){ sample.time, draw(making, 100), sample.thread, 1 });
}

static struct op_error *finish(struct making *making, uint64_t samples)
{
	struct op_sampling sampling = { OP_NONE,
					.frequency = OP_SECOND / PERIOD,
					.user = true,
					.kernel = true,
					.pmus = "",
					.samples = samples,
					.weight = samples * PERIOD };
	struct op_quality quality = { OP_NONE, .tasks = THREADS, .endings[OP_END_WHOLE] = samples,
				      .first_refusal = "" };
	struct op_run *run = &making->run;

	run->user_ns = sampling.weight;
	run->wall_ns = sampling.weight / THREADS;
	run->has_cpu_time = run->has_exit_status = run->finished = true;
	OP_TRY(op_writer_put_sampling(making->writer, &sampling));
	OP_TRY(op_writer_put_quality(making->writer, &quality));
	OP_TRY(op_writer_put_run(making->writer, run));
	return op_writer_flush(making->writer,
			       (struct op_range){ run->start, run->start + run->wall_ns });
}

static struct op_error *make(struct op_store *store, uint64_t samples)
{
	const uint64_t samples_per_epoch = THREADS * OP_SECOND / PERIOD;
	OP_AUTO(op_writer_close) struct op_writer *writer = NULL;

	OP_TRY(op_writer_open(store, false, &writer));
	struct making making = {
		writer,
		.run = { OP_NONE, OP_SCOPE_COMMAND, "./server", "imagined", "6.1.0", "x86_64",
			 OP_SECOND, 1700000000 * OP_SECOND, .stack_window = 65528, .cpu_name = "",
			 .cpu_type = "" },
	};
	OP_TRY(add_tasks(&making));
	OP_TRY(add_code(&making));
	for (uint64_t i = 0; i < samples; i++) {
		uint64_t second = i / samples_per_epoch * OP_SECOND;

		if (i && i % samples_per_epoch == 0)
			OP_TRY(op_writer_flush(writer,
					       (struct op_range){ second, second + OP_SECOND }));
		OP_TRY(add_sample(&making, i));
	}
	return finish(&making, samples);
}

int main(int argc, char **argv)
{
	struct op_store *store = NULL;
	uint64_t samples;

	if (argc != 3 || !op_parse_number(argv[2], &samples)) {
		fputs("usage: make_session FOLDER SAMPLES\n", stderr);
		return 2;
	}
	struct op_error *error = op_store_open(argv[1], &store) ?: make(store, samples);
	op_store_close(store);
	if (error)
		fprintf(stderr, "make_session: %s\n", error->message);
	return !op_succeeded(error);
}
