#include "libpp/annotation.h"

#include <sys/param.h>

/* A larger symbol is no function, and decoding it would take seconds. */
enum {
	LARGEST_BODY = 16 << 20
};

struct line_key {
	uint64_t inlined, file, number;
};
OP_MAP(line_map, struct line_key, uint32_t);

struct work {
	struct op_annotator *annotator;
	struct op_annotation *annotation;
	size_t columns;
	unsigned parts;
	struct line_map line_ids;
	op_id_vec chain; /* the lines at one address, outermost first */
	uint32_t outermost, innermost;

	/* Of the body in hand: */
	struct op_body *body;
	const struct op_sample_file *image;
	struct op_range offsets;
	struct {
		const struct op_spot *at;
		size_t count;
	} spots;
};

static void work_free(struct work *work)
{
	line_map_free(&work->line_ids);
	op_vec_free(&work->chain);
}

void op_annotation_free(struct op_annotation *annotation)
{
	op_vec_each(body, &annotation->bodies)
		op_vec_free(&body->instructions);
	op_vec_free(&annotation->bodies);
	op_vec_free(&annotation->lines);
	op_pool_free(&annotation->pool);
}

static struct op_cost *new_costs(const struct work *work)
{
	return op_costs_new(&work->annotation->pool, work->columns);
}

static struct op_image_addr address_of(const struct work *work, uint64_t offset)
{
	struct op_image_addr address = { offset };

	op_segments_address(&work->image->segments, (struct op_file_offset){ offset }, &address);
	return address;
}

static struct op_error *find_line(struct work *work, const struct op_source_frame *frame,
				  uint32_t *id)
{
	struct op_annotation *annotation = work->annotation;
	struct op_code_line line = { .number = frame->file ? frame->line : 0 };
	uint32_t *known;

	if (frame->function)
		OP_TRY_ALLOC(line.inlined = op_pool_string(&annotation->pool, frame->function));
	OP_TRY(op_annotator_find_file(work->annotator, work->body->image, frame, &line.file));
	struct line_key key = { (uintptr_t)line.inlined, (uintptr_t)line.file, line.number };
	OP_TRY(line_map_slot(&work->line_ids, key, (uint32_t)annotation->lines.count, &known));
	*id = *known;
	if (*id < annotation->lines.count)
		return NULL;
	OP_TRY_ALLOC((line.self = new_costs(work)) && (line.total = new_costs(work)));
	return op_vec_push(&annotation->lines, line);
}

static struct op_error *find_chain(struct work *work, uint64_t offset)
{
	OP_TRY(op_annotator_find_frames(work->annotator,
					(struct op_frame){ work->body->image, { offset } }));
	work->chain.count = 0;
	op_vec_each(frame, &work->annotator->frames) {
		OP_TRY(find_line(work, frame, &work->innermost));
		if (!work->chain.count)
			work->outermost = work->innermost;
		OP_TRY(op_vec_push(&work->chain, work->innermost));
	}
	return NULL;
}

/* A recursive call can be inlined in itself, and counts once. */
static bool is_first_in_chain(const op_id_vec *chain, const uint32_t *id)
{
	const uint32_t *first = chain->at;

	while (*first != *id)
		first++;
	return first == id;
}

static struct op_error *charge_lines(struct work *work, const struct op_spot *spot)
{
	OP_TRY(find_chain(work, spot->frame.offset.value));
	op_vec_each(id, &work->chain) {
		struct op_code_line *line = &work->annotation->lines.at[*id];

		if (is_first_in_chain(&work->chain, id))
			op_cost_add(&line->total[spot->column], spot->cost);
		if (id == op_vec_last(&work->chain))
			op_cost_add(&line->self[spot->column], spot->cost);
	}
	return NULL;
}

static struct op_error *add_lines(struct work *work)
{
	OP_AUTO_VEC op_range_vec changes = { 0 };
	struct op_body *body = work->body;
	struct op_image_code *code;

	OP_TRY(op_annotator_open_lines(work->annotator, body->image, &code));
	body->lines_problem = code->lines_problem;
	if (code->lines && work->offsets.end) {
		OP_TRY(find_chain(work, work->offsets.start));
		if (work->annotation->first_line == OP_NONE)
			work->annotation->first_line = work->innermost;
		if (work->parts & OP_WITH_COLD_LINES)
			OP_TRY(op_lines_changes(code->lines, body->addresses, &changes));
	}
	op_vec_each(change, &changes)
		OP_TRY(find_chain(work,
				  work->offsets.start + (change->start - body->addresses.start)));
	op_vec_each(spot, &work->spots)
		OP_TRY(charge_lines(work, spot));
	return NULL;
}

static struct op_error *add_instruction(struct work *work, uint64_t offset,
					struct op_instruction instruction)
{
	instruction.address = address_of(work, offset);
	instruction.line = instruction.own_line = OP_NONE;
	OP_TRY_ALLOC(instruction.costs = new_costs(work));
	if (work->parts & OP_WITH_LINES) {
		OP_TRY(find_chain(work, offset));
		instruction.own_line = work->outermost;
		instruction.line = work->innermost;
	}
	return op_vec_push(&work->body->instructions, instruction);
}

static struct op_error *list_addresses(struct work *work)
{
	op_vec_each(spot, &work->spots) {
		uint64_t offset = spot->frame.offset.value;

		if (spot == work->spots.at || offset != spot[-1].frame.offset.value)
			OP_TRY(add_instruction(
				work, offset, (struct op_instruction){ .target_column = OP_NONE }));
		op_cost_add(&op_vec_last(&work->body->instructions)->costs[spot->column],
			    spot->cost);
	}
	return NULL;
}

static struct op_error *name_target(const struct work *work, struct op_image_code *code,
				    struct op_instruction *instruction)
{
	const struct op_function *function = &work->annotation->function->function;
	struct op_range addresses = work->body->addresses;
	uint64_t target = instruction->target.value;

	instruction->target_is_inside = target >= addresses.start && target < addresses.end;
	/* Generated methods are stored end to end, so what is beside one now was not there then. */
	if (!instruction->target_is_inside && work->image->header.kind != OP_IMAGE_GENERATED)
		return op_labels_find(&code->labels, instruction->target, &instruction->label);
	instruction->label =
		(struct op_label){ function->symbol, (int64_t)(target - addresses.start) };
	return NULL;
}

static int compare_address(const void *address, const void *instruction)
{
	return OP_COMPARE(((const struct op_image_addr *)address)->value,
			  ((const struct op_instruction *)instruction)->address.value);
}

static void mark_targets(struct op_body *body)
{
	op_vec_each(jump, &body->instructions) {
		struct op_instruction *target =
			jump->target_is_inside
				? bsearch(&jump->target, body->instructions.at,
					  body->instructions.count, sizeof(*jump), compare_address)
				: NULL;

		if (target)
			target->is_target = true;
	}
}

static struct op_error *decode(struct work *work, struct op_image_code *code, const uint8_t *bytes)
{
	const struct op_spot *spot = work->spots.at, *end = spot + work->spots.count;
	struct op_decoded decoded;

	for (uint64_t at = work->offsets.start; at < work->offsets.end; at += decoded.size) {
		struct op_bytes rest = { bytes + (at - work->offsets.start),
					 work->offsets.end - at };
		struct op_instruction instruction = { 0 };

		op_disassembler_decode(code->disassembler, rest, address_of(work, at), &decoded);
		OP_TRY_ALLOC(instruction.text = op_pool_copy(&work->annotation->pool, decoded.text,
							     strlen(decoded.text)));
		instruction.target_column = decoded.target_column;
		if (decoded.target_column != OP_NONE) {
			instruction.target = decoded.target;
			OP_TRY(name_target(work, code, &instruction));
		}
		OP_TRY(add_instruction(work, at, instruction));
		/* Some counters give an address inside an instruction. */
		for (; spot < end && spot->frame.offset.value < at + decoded.size; spot++)
			op_cost_add(&op_vec_last(&work->body->instructions)->costs[spot->column],
				    spot->cost);
	}
	mark_targets(work->body);
	return NULL;
}

/* Returns why it cannot be had, or NULL. */
static const char *read_code(const struct work *work, const struct op_image_code *code,
			     uint8_t *bytes, size_t size)
{
	if (code->code_problem)
		return code->code_problem;
	if (!size)
		return "no symbol says where this code starts";
	if (size > LARGEST_BODY)
		return "the symbol is larger than 16 MiB";
	if (!op_image_read(code->image, (struct op_file_offset){ work->offsets.start }, bytes,
			   size))
		return "the file ends before this code";
	if (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1))
		return work->image->header.kind == OP_IMAGE_GENERATED
			       ? "its runtime announced some methods without their code"
			       : "the file has only zeros there";
	return NULL;
}

static struct op_error *add_instructions(struct work *work)
{
	size_t size = work->offsets.end - work->offsets.start;
	OP_AUTO_FREE uint8_t *bytes = malloc(MIN(size, LARGEST_BODY) + 1);
	struct op_image_code *code;

	OP_TRY_ALLOC(bytes);
	OP_TRY(op_annotator_open_code(work->annotator, work->body->image, &code));
	work->body->code_problem = read_code(work, code, bytes, size);
	return work->body->code_problem ? list_addresses(work) : decode(work, code, bytes);
}

/* From its function's start to the end of the stretch that holds it; empty with no symbol. */
static struct op_range offsets_around(const struct op_session *session, struct op_frame frame)
{
	const struct op_symbol *symbol =
		op_ranges_find(&session->images.at[frame.image].symbols, frame.offset.value);

	if (!symbol || symbol->into_function > symbol->offsets.start)
		return (struct op_range){ 0 };
	return (struct op_range){ symbol->offsets.start - symbol->into_function,
				  symbol->offsets.end };
}

/* Start a body with `first`, and those of the following spots that are in it too. */
static struct op_error *begin_body(struct work *work, const struct op_spot *first,
				   const struct op_spot *end)
{
	const struct op_session *session = work->annotator->session;
	struct op_body body = { first->frame.image, .costs = new_costs(work) };
	const struct op_spot *spot = first;

	OP_TRY_ALLOC(body.costs);
	work->image = &session->images.at[body.image];
	work->offsets = offsets_around(session, first->frame);
	for (; spot < end && spot->frame.image == body.image; spot++) {
		struct op_range offsets = offsets_around(session, spot->frame);

		if (offsets.start != work->offsets.start || !offsets.end != !work->offsets.end)
			break;
		work->offsets.end = offsets.end;
		op_cost_add(&body.costs[spot->column], spot->cost);
	}
	work->spots.at = first;
	work->spots.count = (size_t)(spot - first);
	body.addresses.start = address_of(work, work->offsets.end ? work->offsets.start
								  : first->frame.offset.value)
				       .value;
	body.addresses.end = body.addresses.start + (work->offsets.end - work->offsets.start);
	OP_TRY(op_vec_push(&work->annotation->bodies, body));
	work->body = op_vec_last(&work->annotation->bodies);
	return NULL;
}

struct op_error *op_annotate(struct op_annotator *annotator, const struct op_hot_function *function,
			     size_t columns, unsigned parts, struct op_annotation *annotation)
{
	OP_AUTO_CLEAR(work_free) struct work work = { annotator, annotation, columns, parts };
	const struct op_spot *end = function->spots.at + function->spots.count;

	annotation->function = function;
	annotation->first_line = OP_NONE;
	for (const struct op_spot *spot = function->spots.at; spot < end;
	     spot += work.spots.count) {
		OP_TRY(begin_body(&work, spot, end));
		if (parts & OP_WITH_LINES)
			OP_TRY(add_lines(&work));
		if (parts & OP_WITH_INSTRUCTIONS)
			OP_TRY(add_instructions(&work));
	}
	return NULL;
}

const struct op_code_line *op_annotation_hottest_line(const struct op_annotation *annotation)
{
	const struct op_code_line *hottest = NULL;

	op_vec_each(line, &annotation->lines) {
		if (line->file && line->number &&
		    line->self->weight > (hottest ? hottest->self->weight : 0))
			hottest = line;
	}
	return hottest;
}
