/*
 * make_session FOLDER SAMPLES [BREADTH] writes the session of an imagined C++ server: eight busy
 * threads, deep stacks of which many are distinct, code of every kind, and regions. It is always
 * the same. Each unit of BREADTH adds a library of 100 functions, and a process of another name
 * that takes its turn after the one before.
 */
#include <inttypes.h>
#include <stdio.h>

#include "libop/base/clock.h"
#include "libop/session/writer.h"

enum {
	THREADS = 8,
	PERIOD = 1000000,
	FUNCTIONS = 20000,
	LIBRARY_FUNCTIONS = 100,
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
	uint64_t samples, breadth;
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

	uint32_t image = function < FUNCTIONS ? image_of[function % OP_COUNT_OF(image_of)]
					      : (uint32_t)OP_COUNT_OF(images) +
							(function - FUNCTIONS) / LIBRARY_FUNCTIONS;

	return (struct op_frame){ image, { (uint64_t)function * FUNCTION_SIZE + offset } };
}

static uint64_t count_functions(const struct making *making)
{
	return FUNCTIONS + making->breadth * LIBRARY_FUNCTIONS;
}

static struct op_error *add_symbol(struct making *making, uint32_t function)
{
	static const char *const verbs[] = { "visit", "parse", "merge", "flush", "build", "check" };
	struct op_frame start = frame_in(function, 0);
	char name[160];

	snprintf(name, sizeof(name),
		 "_ZN6server8layer_%02u11Handler%04uISt6vectorIiSaIiEEE5%sERKSt3mapIiiSt4lessIiEE",
		 function % 40 + function / 60000 % 60, function / 6 % 10000, verbs[function % 6]);
	return op_writer_add_symbol(
		making->writer, start.image,
		(struct op_symbol){
			{ start.offset.value, start.offset.value + FUNCTION_SIZE }, 0, name });
}

static struct op_error *add_code(struct making *making)
{
	for (size_t i = 0; i < OP_COUNT_OF(images) + making->breadth; i++) {
		struct op_image_header header = images[i < OP_COUNT_OF(images) ? i : 1];
		char path[64];
		uint32_t id;

		snprintf(path, sizeof(path), "/opt/imagined/lib%zu.so", i);
		if (i >= OP_COUNT_OF(images))
			header.path = path;
		header.problem = header.found_at = "";
		OP_TRY(op_writer_put_image(making->writer, &header, NULL, (struct op_bytes){ 0 },
					   &id));
	}
	for (uint32_t function = 0; function < count_functions(making); function++)
		OP_TRY(add_symbol(making, function));
	return NULL;
}

static struct op_error *add_process(struct making *making, uint32_t number)
{
	uint32_t pid = 4000 + number * THREADS;
	char name[16] = "server";

	if (number)
		snprintf(name, sizeof(name), "job%u", number);
	OP_TRY(op_writer_put_process(making->writer, &(struct op_process){ OP_NONE, 0, pid, OP_NONE,
									   name, images[0].path }));
	for (uint32_t i = 0; i < THREADS; i++) {
		snprintf(name, sizeof(name), "worker %u", i);
		OP_TRY(op_writer_put_thread(making->writer,
					    &(struct op_thread){ OP_NONE, number, pid + i, name }));
		making->threads[i].depth = 1;
	}
	return NULL;
}

static struct op_error *add_tasks(struct making *making)
{
	struct op_writer *writer = making->writer;

	OP_TRY(op_writer_put_event(
		writer, &(struct op_event){ OP_NONE, "cpu-clock", OP_UNIT_NANOSECONDS }));
	OP_TRY(op_writer_put_run(writer, &making->run));
	for (uint32_t i = 0; i <= making->breadth; i++)
		OP_TRY(add_process(making, i));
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

		callee->function = (uint32_t)(op_hash_mix(caller->function, site << 16 | 1) %
					      count_functions(making));
		OP_TRY(stack_at(making, caller, site * SITE_SPACING, &callee->callers));
	}
	return NULL;
}

static struct op_error *add_sample(struct making *making, uint64_t number)
{
	uint64_t round = number / THREADS;
	uint32_t process = (uint32_t)(number * (making->breadth + 1) / making->samples);
	uint32_t cpu = number % THREADS;
	struct op_sample sample = { making->run.start + (number + 1) * PERIOD / THREADS,
				    process * THREADS + cpu, cpu, .weight = PERIOD };
	struct thread *thread = &making->threads[cpu];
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
	struct op_quality quality = { OP_NONE, .tasks = THREADS * (making->breadth + 1),
				      .endings[OP_END_WHOLE] = samples, .first_refusal = "" };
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

static struct op_error *make(struct op_store *store, uint64_t samples, uint64_t breadth)
{
	const uint64_t samples_per_epoch = THREADS * OP_SECOND / PERIOD;
	OP_AUTO(op_writer_close) struct op_writer *writer = NULL;

	OP_TRY(op_writer_open(store, false, &writer));
	struct making making = {
		writer,
		samples,
		breadth,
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
	uint64_t samples, breadth = 0;

	if (argc < 3 || argc > 4 || !op_parse_number(argv[2], &samples) ||
	    (argc == 4 && !op_parse_number(argv[3], &breadth))) {
		fputs("usage: make_session FOLDER SAMPLES [BREADTH]\n", stderr);
		return 2;
	}
	struct op_error *error = op_store_open(argv[1], &store) ?: make(store, samples, breadth);
	op_store_close(store);
	if (error)
		fprintf(stderr, "make_session: %s\n", error->message);
	return !op_succeeded(error);
}
