#include "utils/downloads.h"

#include <stdio.h>

#include "utils/command.h"
#include "utils/progress.h"

#define MEGABYTE 1e6

static void show_bytes(const struct op_download *download)
{
	char text[80], total[32] = "";

	if (download->total)
		snprintf(total, sizeof(total), " of %.1f", (double)download->total / MEGABYTE);
	snprintf(text, sizeof(text), "downloading, %.1f%s MB", (double)download->done / MEGABYTE,
		 total);
	op_progress_interpose(download->is_over ? NULL : text);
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
	show_bytes(download);
}

void op_downloads_allow(struct op_debuginfod *servers)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	servers->urls = urls && urls[strspn(urls, " ")] ? urls : NULL;
	servers->show = show;
}
