#include "libimport/pt/raw.h"

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/image/image.h"

enum {
	MADE_UP_PID = 1
};

static struct op_pt_rates rates_of(const struct op_pt_raw *raw)
{
	struct op_pt_rates rates = raw->ratios;
	uint64_t second = OP_SECOND;

	rates.time_shift = OP_PT_MAX_TIME_SHIFT;
	while ((second << rates.time_shift) / raw->tsc_hz > UINT32_MAX)
		rates.time_shift--;
	rates.time_mult = (uint32_t)((second << rates.time_shift) / raw->tsc_hz);
	return rates;
}

static struct op_error *map_program(struct op_pt_trace *trace, const struct op_pt_raw *raw)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_record record = { OP_RECORD_EXEC, MADE_UP_PID, MADE_UP_PID,
				    .text = op_path_base(raw->program) };
	uint64_t bias = 0;

	OP_TRY(op_image_open_path(raw->program, OP_IMAGE_COPY, &image));
	OP_TRY(op_queue_push(&trace->sideband, &record));
	OP_AUTO_FREE char *path = realpath(raw->program, NULL);
	if (!path)
		return op_error_errno("cannot find %s", raw->program);

	const struct op_image_info *info = op_image_info(image);
	if (raw->load_address && info->loads.count)
		bias = raw->load_address -
		       (info->loads.at->address - info->loads.at->offsets.start);
	record.kind = OP_RECORD_MAP;
	record.text = path;
	op_vec_each(code, &info->segments) {
		uint64_t start = code->address + bias;

		record.map = (struct op_map_record){ { start, start + (code->offsets.end -
								       code->offsets.start) },
						     code->offsets.start,
						     info->identity.build_id };
		if (record.map.addresses.end <= start)
			return op_error_new(OP_EUSAGE, "%s does not fit at that address", path);
		OP_TRY(op_queue_push(&trace->sideband, &record));
	}
	return NULL;
}

struct op_error *op_pt_raw_read(struct op_pt_trace *trace, const struct op_pt_raw *raw)
{
	trace->rates = rates_of(raw);
	OP_TRY(op_pt_trace_map(trace));
	OP_TRY(map_program(trace, raw));
	OP_TRY(op_vec_push(&trace->switches,
			   (struct op_pt_switch){ .pid = MADE_UP_PID, .tid = MADE_UP_PID }));
	return op_vec_push(&trace->pieces, (struct op_pt_piece){ .bytes = trace->file });
}
