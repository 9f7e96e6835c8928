// SPDX-License-Identifier: GPL-2.0
/* perf clocks mark: a marker from a shell inside a recorded workload. */
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "commands.h"
#include "util/latency/record/marker-event.h"

/* The words with spaces between them. Returns the length that they need. */
static size_t join(char *text, size_t size, int argc, const char **argv)
{
	size_t len = 0;

	for (int i = 0; i < argc; i++) {
		size_t at = min(len, size - 1);

		len += snprintf(text + at, size - at, "%s%s", i ? " " : "", argv[i]);
	}
	return len;
}

static int put(unsigned int kind, const char *text, size_t len, bool is_optional)
{
	int ret = marker_event__put(kind, text, len) ?: 1;

	/* A full ring has counted the marker as dropped. */
	if (ret < 0 && ret != -ENOSPC)
		ret = perf_marker__put_slowly(kind, text, len);
	if (ret > 0 || is_optional)
		return 0;

	if (ret < 0)
		pr_err("The marker was dropped: perf record is not keeping up.\n");
	else if (getenv(PERF_MARKER_ENV))
		pr_err("The recording in $%s has ended, or cannot be reached from this process.\n",
		       PERF_MARKER_ENV);
	else
		pr_err("Nothing records this process. Start it under 'perf record --clocks' or 'perf clocks record', with a file as output.\n");
	return -1;
}

int clocks__mark(int argc, const char **argv)
{
	bool begin = false, end = false, is_optional = false;
	const struct option options[] = {
		OPT_BOOLEAN('b', "begin", &begin, "begin a span"),
		OPT_BOOLEAN('e', "end", &end, "end the latest span that has this text"),
		OPT_BOOLEAN('q', "quiet", &is_optional, "succeed even if nothing is recorded"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks mark [--begin | --end] [--quiet] <text>...", NULL,
	};
	char text[PERF_MARKER_NAME_MAX + 1];
	size_t len;

	argc = parse_options(argc, argv, options, usage, 0);
	len = join(text, sizeof(text), argc, argv);
	if (!len)
		usage_with_options_msg(usage, options, "Give the text of the marker.");
	if (begin && end)
		usage_with_options_msg(usage, options, "Give --begin or --end, not both.");
	if (len > PERF_MARKER_NAME_MAX) {
		pr_err("The text has %zu bytes; a marker holds %d.\n", len, PERF_MARKER_NAME_MAX);
		return -1;
	}

	if (begin || end)
		return put(PERF_MARKER_GLOBAL | (begin ? PERF_MARKER_BEGIN : PERF_MARKER_END), text,
			   len, is_optional);
	return put(PERF_MARKER_INSTANT, text, len, is_optional);
}
