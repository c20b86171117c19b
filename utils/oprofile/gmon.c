#include "utils/oprofile/gmon.h"

#include <sys/gmon_out.h>
#include <sys/param.h>

enum {
	/* The least that gprof can resolve. */
	BIN_BYTES = 2,
	/* Each record covers one block of code, so that gaps between hot places take no room. */
	BLOCK_BINS = 512,
	BLOCK_BYTES = BLOCK_BINS * BIN_BYTES,
};

struct gmon {
	FILE *out;
	const struct op_image_info *image;
};

struct spot {
	uint64_t address, samples;
};

static void put(const struct gmon *gmon, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fputc((uint8_t)(value >> 8 * (gmon->image->big_endian ? size - 1 - i : i)),
		      gmon->out);
}

static void write_header(const struct gmon *gmon)
{
	struct gmon_hdr header = { 0 };

	fputs(GMON_MAGIC, gmon->out);
	put(gmon, GMON_VERSION, sizeof(header.version));
	fwrite(header.spare, 1, sizeof(header.spare), gmon->out);
}

/* A bin has 16 bits. gprof adds up records of one range, so more of them hold the rest. */
static void write_block(const struct gmon *gmon, uint64_t start, uint64_t *bins)
{
	static const struct gmon_hist_hdr unit = { .dimen = "samples", .dimen_abbrev = '1' };

	for (bool has_more = true; has_more;) {
		has_more = false;
		put(gmon, GMON_TAG_TIME_HIST, 1);
		put(gmon, start, gmon->image->word_size);
		put(gmon, start + BLOCK_BYTES, gmon->image->word_size);
		put(gmon, BLOCK_BINS, sizeof(unit.hist_size));
		put(gmon, 1, sizeof(unit.prof_rate));
		fwrite(unit.dimen, 1, sizeof(unit.dimen), gmon->out);
		fputc(unit.dimen_abbrev, gmon->out);
		for (size_t i = 0; i < BLOCK_BINS; i++) {
			uint64_t part = MIN(bins[i], UINT16_MAX);

			put(gmon, part, sizeof(uint16_t));
			bins[i] -= part;
			has_more |= bins[i] > 0;
		}
	}
}

static int compare_spots(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;

	return OP_COMPARE(a->address, b->address);
}

/*
 * gprof gives a bin to the function that holds its last byte. So a sample in the last byte of a
 * function, where another may start at an odd address, goes to the bin before.
 */
static uint64_t bin_address(const struct op_grid_entry *entry, uint64_t address)
{
	bool is_last = address + 1 == entry->address.value + entry->size;

	return is_last && address % BIN_BYTES == 0 && entry->size > 1 ? address - 1 : address;
}

static struct op_error *write_histogram(const struct gmon *gmon, const op_grid_row_vec *rows)
{
	OP_AUTO_VEC OP_VEC(struct spot) spots = { 0 };
	uint64_t bins[BLOCK_BINS] = { 0 };

	op_vec_each(row, rows) {
		op_vec_each(detail, &row->entry->details) {
			struct spot spot = { bin_address(row->entry, detail->address.value),
					     op_grid_counts_in(detail->counts, 0) };

			OP_TRY(op_vec_push(&spots, spot));
		}
	}
	op_vec_sort(&spots, compare_spots);
	op_vec_each(spot, &spots) {
		uint64_t start = spot->address - spot->address % BLOCK_BYTES;

		bins[(spot->address - start) / BIN_BYTES] += spot->samples;
		if (spot == op_vec_last(&spots) || spot[1].address - start >= BLOCK_BYTES)
			write_block(gmon, start, bins);
	}
	if (!spots.count)
		write_block(gmon, 0, bins);
	return NULL;
}

static void write_arcs(const struct gmon *gmon, const struct op_grid_entry *callee)
{
	op_vec_each(arc, &callee->callers) {
		uint64_t left = op_grid_counts_in(arc->counts, 0);

		if (!arc->other->size || arc->other->image.path != callee->image.path)
			continue;
		for (; left; left -= MIN(left, UINT32_MAX)) {
			put(gmon, GMON_TAG_CG_ARC, 1);
			put(gmon, arc->other->address.value, gmon->image->word_size);
			put(gmon, callee->address.value, gmon->image->word_size);
			put(gmon, MIN(left, UINT32_MAX), sizeof(uint32_t));
		}
	}
}

struct op_error *op_gmon_write(FILE *out, const struct op_image_info *image,
			       const op_grid_row_vec *rows)
{
	const struct gmon gmon = { out, image };

	write_header(&gmon);
	OP_TRY(write_histogram(&gmon, rows));
	op_vec_each(row, rows)
		write_arcs(&gmon, row->entry);
	return NULL;
}
