/* SPDX-License-Identifier: MIT */
/*
 * Markers for `opsis record --markers`, and for any tool that reads them from Intel Processor
 * Trace. Build with `pkg-config --cflags --libs opsis-pt`. Any thread may make these calls, on any
 * processor, and they leave errno alone.
 */
#ifndef OPSIS_PTMARK_H
#define OPSIS_PTMARK_H

#ifdef __cplusplus
extern "C" {
#endif

/* From 0 to 127. A region ends on the thread that began it. */
typedef unsigned char __itt_pt_region;

void __itt_mark_pt_region_begin(__itt_pt_region region);
void __itt_mark_pt_region_end(__itt_pt_region region);

/* An even index begins region index / 2, and an odd one ends it. */
void __itt_pt_mark(unsigned char index);

/* A mark, and the thread's count of cycles. */
void __itt_pt_mark_event(unsigned char index);

/*
 * A mark. A begin saves the count of cycles in `*began`. An end flags the region as slow if at
 * least `threshold` have passed since, and returns whether it did.
 */
int __itt_pt_mark_threshold(unsigned char index, unsigned long long *began, int threshold);

/* The value of the counter that rdpmc knows by this number, or 0 if it cannot be read. */
void __itt_pt_event(int counter);

void __itt_pt_byte(unsigned char byte);

/* In a 32-bit program, Processor Trace holds only the low half. */
void __itt_pt_write(unsigned long long value);

#ifdef __cplusplus
}
#endif

#endif
