// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/time64.h>

#include "ui/progress.h"
#include "util/clocks/recording.h"
#include "util/debug.h"
#include "util/session.h"
#include "util/time-utils.h"
#include "load.h"
#include "pass.h"

#define REDRAW_NS	(200 * NSEC_PER_MSEC)

static struct {
	u64 next_ns;
	bool is_shown;
	/* Of the pass that is running. */
	const char *title;
} progress;

void progress__show(const char *title, int percent)
{
	u64 now_ns = rdclock();

	progress.next_ns = progress.next_ns ?: now_ns + NSEC_PER_SEC;
	if (now_ns < progress.next_ns)
		return;

	progress.next_ns = now_ns + REDRAW_NS;
	progress.is_shown = isatty(STDERR_FILENO);
	if (progress.is_shown)
		fprintf(stderr, percent < 0 ? "\r%s...\033[K" : "\r%s: %d%%\033[K", title, percent);
}

void progress__clear(void)
{
	if (progress.is_shown)
		fputs("\r\033[K", stderr);
	progress.is_shown = false;
}

/* A session reports how far it is in the file, and how far in each batch that it has sorted. */
static void show_session(struct ui_progress *state)
{
	static int percent;

	if (state->size && state->total)
		percent = 100.0 * state->curr / state->total;
	progress__show(progress.title, percent);
}

int pass__open(struct pass *pass, const char *path, bool force)
{
	struct perf_session *session;

	*pass = (struct pass) { .data = { .path = path, .force = force } };
	perf_tool__init(&pass->tool, /*ordered_events=*/true);
	pass->tool.ordering_requires_timestamps = true;
	pass->tool.no_warn = true;

	session = clock_session__open(&pass->data, &pass->tool);
	pass->session = IS_ERR(session) ? NULL : session;
	return pass->session ? 0 : -1;
}

int pass__run(struct pass *pass, const char *title)
{
	struct ui_progress_ops ops = { .update = show_session }, *former_ops = ui_progress__ops;
	bool was_dumping = dump_trace;
	int err;

	progress.title = title;
	progress__show(title, 0);
	ui_progress__ops = &ops;
	dump_trace = false;
	err = perf_session__process_events(pass->session);
	dump_trace = was_dumping;
	ui_progress__ops = former_ops;
	progress__clear();

	if (err == -ENOMEM)
		return latency__out_of_memory();
	if (err)
		pr_err("%s: cannot read its records: the file is damaged.\n", pass->data.path);
	return err || session_done() ? -1 : 0;
}

void pass__close(struct pass *pass)
{
	clock_session__close(pass->session);
	pass->session = NULL;
}

int latency__out_of_memory(void)
{
	pr_err("Out of memory. Ask for less: fewer spans, fewer threads or a shorter time.\n");
	return -1;
}
