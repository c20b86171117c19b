/* Chrome's trace events. Samples take the form that V8 gives them, which Perfetto reads. */
#include <math.h>
#include <sys/param.h>

#include "libpp/walk_order.h"
#include "utils/format/export_text.h"
#include "utils/format/format.h"

enum {
	NS_PER_US = 1000,
	US_DECIMALS = 3,
	SAMPLES_PER_CHUNK = 1000,
};

struct tracing {
	struct op_page *page;
	const struct op_walk *walk;
	OP_VEC(const char *) region_names; /* as JSON, by id */
	OP_VEC(const char *) call_frames;  /* likewise, by frame */
	OP_VEC(bool) threads_shown;
	op_id_vec last_writer; /* by stack: 1 + the last thread that wrote its node */
	op_id_vec unwritten;
	uint64_t events, spans;
};

static void tracing_free(struct tracing *tracing)
{
	op_vec_free(&tracing->region_names);
	op_vec_free(&tracing->call_frames);
	op_vec_free(&tracing->threads_shown);
	op_vec_free(&tracing->last_writer);
	op_vec_free(&tracing->unwritten);
}

struct event {
	const char *phase, *category, *quoted_name;
	uint32_t thread;
	uint64_t time;
};

/* The caller adds its own members, and the closing brace. */
static void begin_event(struct tracing *tracing, struct event event)
{
	const struct op_session *session = tracing->walk->profile.session;
	const struct op_thread *thread = &session->threads.at[event.thread];
	const char *parts[] = { op_comma(tracing->events++),
				"\n{\"ph\":\"",
				event.phase,
				"\",\"cat\":\"",
				event.category,
				"\",\"name\":",
				event.quoted_name };
	FILE *out = tracing->page->out;

	tracing->threads_shown.at[event.thread] = true;
	for (size_t i = 0; i < OP_COUNT_OF(parts); i++)
		op_put(out, parts[i]);
	op_put_number(out, ",\"pid\":", session->processes.at[thread->process].pid);
	op_put_number(out, ",\"tid\":", thread->tid);
	op_put_decimal(out, ",\"ts\":", event.time, US_DECIMALS);
}

/* A pair of events on a track of the process, where spans need not nest. */
static void write_span(struct tracing *tracing, struct event event, uint64_t duration)
{
	tracing->spans++;
	for (int end = 0; end < 2; end++, event.time += duration) {
		event.phase = end ? "e" : "b";
		begin_event(tracing, event);
		op_put_number(tracing->page->out, ",\"id2\":{\"local\":\"", tracing->spans);
		op_put(tracing->page->out, "\"}}");
	}
}

static struct op_error *write_region(void *context, const struct op_walk_region *region)
{
	struct tracing *tracing = context;
	enum op_region_kind kind = region->name->kind;
	struct event event = { "X", op_region_kind_name(kind),
			       tracing->region_names.at[region->name->id], region->thread,
			       region->start };
	FILE *out = tracing->page->out;

	if (kind == OP_REGION_MARKER) {
		event.phase = "i";
		begin_event(tracing, event);
		op_put(out, ",\"s\":\"t\"}");
	} else if (op_region_kind_is_instant(kind)) {
		/* JSON has no other numbers. */
		if (!isfinite(region->value))
			return NULL;
		event.phase = "C";
		begin_event(tracing, event);
		fprintf(out, ",\"args\":{\"value\":%.17g}}", region->value);
	} else if (region->is_process_wide || kind == OP_REGION_EVENT) {
		write_span(tracing, event, region->duration);
	} else {
		begin_event(tracing, event);
		op_put_decimal(out, ",\"dur\":", region->duration, US_DECIMALS);
		op_put(out, "}");
	}
	return NULL;
}

static void begin_profile_event(struct tracing *tracing, const char *quoted_name, uint32_t thread,
				uint64_t time)
{
	begin_event(tracing, (struct event){ "P", "disabled-by-default-v8.cpu_profiler",
					     quoted_name, thread, time });
	fprintf(tracing->page->out, ",\"id\":\"0x%x\",\"args\":{\"data\":{", thread + 1);
}

/* Those on the way to `stack` that its thread has not written yet. Their ids count from 1. */
static struct op_error *write_nodes(struct tracing *tracing, uint32_t thread, uint32_t stack,
				    size_t *written)
{
	const struct op_trie_node *nodes = tracing->walk->stacks.nodes.at;
	FILE *out = tracing->page->out;

	for (; stack != OP_NONE && tracing->last_writer.at[stack] != thread + 1;
	     stack = nodes[stack].parent) {
		tracing->last_writer.at[stack] = thread + 1;
		OP_TRY(op_vec_push(&tracing->unwritten, stack));
		if (stack != OP_EMPTY_STACK)
			__builtin_prefetch(tracing->call_frames.at[nodes[stack].label]);
	}
	while (tracing->unwritten.count) {
		stack = tracing->unwritten.at[--tracing->unwritten.count];
		op_put_number(out, (*written)++ ? ",{\"id\":" : "{\"id\":", stack + 1);
		if (stack == OP_EMPTY_STACK) {
			op_put(out, ",\"callFrame\":{\"functionName\":\"(root)\",\"scriptId\":0}}");
			continue;
		}
		op_put_number(out, ",\"parent\":", nodes[stack].parent + 1);
		op_put(out, tracing->call_frames.at[nodes[stack].label]);
	}
	return NULL;
}

/* `*clock` is the time of the sample before, in microseconds. */
static struct op_error *write_chunk(struct tracing *tracing, uint32_t thread,
				    const struct op_track *chunk, uint64_t *clock)
{
	const struct op_walk_sample *samples = tracing->walk->samples.at;
	FILE *out = tracing->page->out;
	size_t nodes = 0;

	begin_profile_event(tracing, "\"ProfileChunk\"", thread, samples[*op_vec_last(chunk)].time);
	op_put(out, "\"cpuProfile\":{\"nodes\":[");
	op_vec_each(index, chunk)
		OP_TRY(write_nodes(tracing, thread, samples[*index].stack, &nodes));
	op_put(out, "],\"samples\":[");
	for (size_t i = 0; i < chunk->count; i++)
		op_put_number(out, op_comma(i), samples[chunk->at[i]].stack + 1);
	op_put(out, "]},\"timeDeltas\":[");
	for (size_t i = 0; i < chunk->count; i++) {
		uint64_t before = OP_EXCHANGE(*clock, samples[chunk->at[i]].time / NS_PER_US);

		op_put_number(out, op_comma(i), *clock - before);
	}
	op_put(out, "]}}}");
	return NULL;
}

static struct op_error *write_track(struct tracing *tracing, uint32_t thread,
				    const struct op_track *track)
{
	uint64_t clock = tracing->walk->samples.at[track->at[0]].time / NS_PER_US;

	begin_profile_event(tracing, "\"Profile\"", thread, clock * NS_PER_US);
	op_put_number(tracing->page->out, "\"startTime\":", clock);
	op_put(tracing->page->out, "}}}");
	for (size_t done = 0; done < track->count; done += SAMPLES_PER_CHUNK) {
		struct op_track chunk = { track->at + done,
					  MIN(track->count - done, SAMPLES_PER_CHUNK) };

		OP_TRY(write_chunk(tracing, thread, &chunk, &clock));
	}
	return NULL;
}

static struct op_error *write_samples(struct tracing *tracing)
{
	OP_AUTO_CLEAR(op_tracks_free) struct op_tracks tracks = { 0 };
	const struct op_walk *walk = tracing->walk;
	struct op_page *page = tracing->page;

	op_vec_each(frame, &walk->frames)
		OP_TRY(op_vec_push(
			&tracing->call_frames,
			op_page_printf(
				page,
				",\"callFrame\":{\"functionName\":%s,\"url\":%s,\"scriptId\":0}}",
				op_page_quoted(page, op_page_symbol(page, frame->place.function)),
				op_page_quoted(page, op_page_image(page, frame->code.image)))));
	OP_TRY(op_vec_extend(&tracing->last_writer, walk->stacks.nodes.count));
	OP_TRY(op_walk_tracks(walk, &tracks));
	for (uint32_t thread = 0; thread < tracks.of_thread.count; thread++)
		if (tracks.of_thread.at[thread].count)
			OP_TRY(write_track(tracing, thread, &tracks.of_thread.at[thread]));
	return NULL;
}

static void write_name(struct tracing *tracing, const char *quoted_kind, uint32_t thread,
		       const char *name)
{
	begin_event(tracing, (struct event){ "M", "__metadata", quoted_kind, thread });
	fprintf(tracing->page->out, ",\"args\":{\"name\":%s}}", op_page_json(tracing->page, name));
}

static struct op_error *write_trace(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(tracing_free) struct tracing tracing = { page, walk };
	const struct op_session *session = walk->profile.session;

	OP_TRY(op_vec_extend(&tracing.threads_shown, session->threads.count));
	op_vec_each(name, &session->region_names)
		OP_TRY(op_vec_push(&tracing.region_names, op_page_json(page, name->name)));
	op_put(page->out, "{\"traceEvents\":[");
	OP_TRY(op_walk_each_region(walk, write_region, &tracing));
	OP_TRY(write_samples(&tracing));
	op_vec_each(thread, &session->threads) {
		if (!tracing.threads_shown.at[thread->id])
			continue;
		write_name(&tracing, "\"process_name\"", thread->id,
			   session->processes.at[thread->process].name);
		write_name(&tracing, "\"thread_name\"", thread->id, thread->name);
	}
	op_put(page->out, "\n],\"displayTimeUnit\":\"ns\"}\n");
	return NULL;
}

const struct op_format op_trace_format = {
	.name = "trace",
	.for_machines = true,
	.write_walk = write_trace,
	.file_names = { "*.trace.json", "*.trace", "trace.json" },
	.has_one_event = true,
	.needs_times = true,
};
