#include "utils/downloads.h"

#include <stdio.h>

#include "libop/base/clock.h"
#include "utils/command.h"
#include "utils/status_line.h"

#define CLEAR_LINE "\r\033[K"
#define MEGABYTE 1e6
#define BETWEEN_UPDATES (100 * OP_MILLISECOND)

static void show_bytes(const struct op_download *download)
{
	static uint64_t shown_at;
	uint64_t now = op_clock_read(CLOCK_MONOTONIC);

	if (download->is_over) {
		fputs(CLEAR_LINE, stderr);
	} else if (download->done && now - shown_at >= BETWEEN_UPDATES) {
		shown_at = now;
		fprintf(stderr, CLEAR_LINE "%.1f", (double)download->done / MEGABYTE);
		if (download->total)
			fprintf(stderr, " of %.1f", (double)download->total / MEGABYTE);
		fputs(" MB", stderr);
	}
}

static void show(const struct op_download *download)
{
	static const char *const kinds[] = {
		[OP_DOWNLOAD_DEBUG_FILE] = "the debug file of ",
		[OP_DOWNLOAD_IMAGE] = "",
		[OP_DOWNLOAD_SOURCE] = "",
	};

	if (!download->reports)
		op_say("asking debuginfod for %s%s", kinds[download->kind], download->name);
	if (op_status_line_is_possible())
		show_bytes(download);
}

void op_downloads_allow(struct op_debuginfod *servers)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	servers->urls = urls && urls[strspn(urls, " ")] ? urls : NULL;
	servers->show = show;
}
