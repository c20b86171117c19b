#include "libimport/pt/records.h"

#include <inttypes.h>

#include "libimport/pt/steps.h"

struct stream {
	const struct op_pt_switch *owner; /* NULL until the first switch */
	bool in_gap;
};

struct thread {
	uint32_t pid, tid;
	struct op_pt_sequence sequence;
};

OP_MAP(stream_map, uint32_t, struct stream);
OP_MAP(thread_map, uint32_t, struct thread);

struct walk {
	op_record_taker *take;
	void *context;
	struct op_pt_places places;
	struct stream_map streams;
	struct thread_map threads;
	struct thread *thread; /* whose marks are being handed over */
	uint64_t time;
	uint64_t ownerless;
};

static void walk_free(struct walk *walk)
{
	op_pt_places_free(&walk->places);
	stream_map_free(&walk->streams);
	thread_map_free(&walk->threads);
}

static struct op_error *hand_over(void *context, struct op_pt_mark mark)
{
	struct walk *walk = context;
	struct op_record record = { OP_RECORD_MARK, walk->thread->pid, walk->thread->tid,
				    .time = mark.time, .mark = { mark.kind, mark.value } };

	return walk->take(walk->context, &record);
}

static struct op_error *add_mark(struct walk *walk, const struct op_pt_switch *owner,
				 struct op_pt_mark mark)
{
	if (!owner || !op_pt_places_of(&walk->places, owner->pid))
		return NULL;
	OP_TRY(thread_map_slot(&walk->threads, owner->tid,
			       (struct thread){ owner->pid, owner->tid }, &walk->thread));
	mark.time = walk->time;
	return op_pt_sequence_add(&walk->thread->sequence, mark,
				  &(struct op_pt_sink){ walk, hand_over });
}

static struct op_error *finish_thread(struct walk *walk, uint32_t tid)
{
	if (!(walk->thread = thread_map_find(&walk->threads, tid)))
		return NULL;
	OP_TRY(op_pt_sequence_finish(&walk->thread->sequence, walk->time,
				     &(struct op_pt_sink){ walk, hand_over }));
	thread_map_remove(&walk->threads, tid);
	return NULL;
}

static struct op_error *add_loss(struct walk *walk, const struct stream *stream)
{
	return add_mark(walk, stream->owner, (struct op_pt_mark){ OP_MARK_LOST, .value = 1 });
}

static struct op_error *take_event(struct walk *walk, struct stream *stream,
				   const struct op_pt_event *event)
{
	const struct op_pt_switch *owner = stream->owner;
	struct op_pt_mark mark;

	if (event->kind == OP_PT_GAP || event->kind == OP_PT_RESUME)
		stream->in_gap = event->kind == OP_PT_GAP;
	walk->ownerless += !owner && event->kind == OP_PT_BRANCH;
	if (!owner ||
	    !op_pt_event_meaning(event, op_pt_places_of(&walk->places, owner->pid), &mark))
		return NULL;
	return add_mark(walk, owner, mark);
}

static struct op_error *take_step(struct walk *walk, const struct op_pt_step *step)
{
	struct stream *stream;

	walk->time = step->time.start;
	if (step->kind == OP_PT_STEP_RECORD) {
		if (step->record->kind == OP_RECORD_EXIT || step->record->kind == OP_RECORD_EXEC)
			OP_TRY(finish_thread(walk, step->record->tid));
		OP_TRY(op_pt_places_follow(&walk->places, step->record));
		return walk->take(walk->context, step->record);
	}
	OP_TRY(stream_map_slot(&walk->streams, step->stream, (struct stream){ 0 }, &stream));
	if (step->kind == OP_PT_STEP_EVENT)
		return take_event(walk, stream, &step->event);
	/* Every thread that runs during a gap may lose marks. */
	stream->owner = step->to;
	return stream->in_gap ? add_loss(walk, stream) : NULL;
}

struct op_error *op_pt_records_each(struct op_pt_trace *trace, op_record_taker *take, void *context)
{
	OP_AUTO_CLEAR(walk_free) struct walk walk = { take, context, { trace } };
	OP_AUTO_VEC op_pt_step_vec steps = { 0 };

	OP_TRY(op_pt_places_survey(&walk.places));
	OP_TRY(op_pt_steps_decode(trace, &walk.places, &steps));
	if (!op_map_count(&walk.places.blocks))
		return op_error_remedy(op_error_new(OP_ENOTFOUND,
						    "no program in %s has marker routines",
						    trace->path),
				       "if it ran elsewhere, copy its programs under a folder, and "
				       "name that with --root");
	op_vec_each(step, &steps)
		OP_TRY(take_step(&walk, step));
	op_map_each(at, &walk.threads)
		OP_TRY(finish_thread(&walk, op_map_key(&walk.threads, at)));
	if (walk.ownerless)
		op_explain(&trace->warner,
			   "up to %" PRIu64 " markers are left out, since no record says whose "
			   "they are; record with --switch-events",
			   walk.ownerless);
	return NULL;
}
