// SPDX-License-Identifier: GPL-2.0
/* The chart's window of time, its wall clock and the breaks of that. */
#include <errno.h>
#include <inttypes.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/payload.h>
#include <clocks/summary.h>
#include <clocks/text.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "util/latency/input/pass.h"
#include "util/latency/input/place.h"
#include "util/clocks/recording.h"
#include "util/clocks/view.h"
#include "chart.h"

/* A JavaScript number holds nanoseconds up to here. */
#define MAX_EXACT_NS	((s64)BIT_ULL(53))

/* Each returns how many windows the user gave, and stores the first; or -1 after a message. */
static int wall_window(struct chart *chart, const struct clock_view *view, s64 *first, s64 *last)
{
	const struct clock_window *window = view->windows.window;

	if (wall_axis__build(&chart->wall, chart->recording, chart->first, chart->last))
		return chart__out_of_memory();
	if (!wall_axis__find(&chart->wall, window->first_ns, window->last_ns, first, last))
		*last = 0;
	return view->windows.nr;
}

static int sample_window(struct chart *chart, const char *time_str, s64 *first, s64 *last)
{
	struct perf_time_interval *ranges;
	int size, nr;

	if (perf_time__parse_for_ranges(time_str, chart->pass->session, &ranges, &size, &nr))
		return -1;

	*first = min_t(u64, ranges->start, CLOCK_TIME_MAX);
	*last = min_t(u64, ranges->end ?: UINT64_MAX, CLOCK_TIME_MAX);
	free(ranges);
	return nr;
}

int chart__cut(struct chart *chart, const struct clock_view *view, const char *time_str)
{
	const char *text = time_str ?: view->time_str;
	s64 first = 0, last = 0;
	int nr;

	if (!text)
		return 0;

	/* The threads may have been idle at either end, and there may be only markers. */
	chart__widen(chart, &chart->first, &chart->last);
	nr = time_str ? sample_window(chart, time_str, &first, &last) :
			wall_window(chart, view, &first, &last);
	if (nr < 0)
		return -1;

	chart->first = max(chart->first, first);
	chart->last = min(chart->last, last);
	chart->is_cut = true;
	if (nr == 1 && chart->first < chart->last)
		return 0;

	pr_err("--time %s: %s.\n", text,
	       nr > 1 ? "a timeline has one window" : "the recording has no such time");
	return -1;
}

void chart__widen(const struct chart *chart, s64 *first, s64 *last)
{
	struct event_placer placer;

	if (!(clock_recording__known(chart->recording) & CLK_BIT(CLK_REALTIME)) ||
	    !event_placer__init(&placer, chart->recording, LOG_CLOCK_REALTIME) || !placer.has_ends)
		return;

	*first = min(*first, placer.end[0]);
	*last = max(*last, placer.end[1]);
}

static void describe(const struct clock_break *brk, char *text, size_t size)
{
	const char *clock = clk__name(clock_track__clock(brk->track, AXIS_Y));
	char causes[CLOCK_TEXT_MAX], step[CLOCK_TEXT_MAX];
	u64 ppb = clock_distance(brk->rate.ppb, 0);

	clock_causes__names(brk->after->causes, causes, sizeof(causes));
	*clock_text__seconds(step, brk->step.value, 9) = '\0';

	if (brk->after->causes == PERF_CLOCKS_CAUSE_FREQUENCY && !brk->has_rate)
		scnprintf(text, size, "%s: %s", causes, clock);
	else if (brk->after->causes == PERF_CLOCKS_CAUSE_FREQUENCY)
		scnprintf(text, size, "%s: %s %c%" PRIu64 ".%03" PRIu64 " ppm", causes, clock,
			  brk->rate.ppb < 0 ? '-' : '+', ppb / 1000, ppb % 1000);
	else if (brk->step.bound == CLOCK_BOUND_UNKNOWN)
		scnprintf(text, size, "%s: %s %s%s s, bound unknown", causes, clock,
			  brk->step.value < 0 ? "" : "+", step);
	else
		scnprintf(text, size, "%s: %s %s%s s, within %" PRIu64 " ns", causes, clock,
			  brk->step.value < 0 ? "" : "+", step, brk->step.bound);
}

/* Returns 0, -ENOMEM, or 1 if it is not known when @brk happened. */
static int add_break(struct chart *chart, const struct clock_break *brk)
{
	struct chart_break *breaks;
	char text[3 * CLOCK_TEXT_MAX];
	s64 before, after;

	if (!wall_axis__knot_time(chart->recording, brk->track, brk->before, &before) ||
	    !wall_axis__knot_time(chart->recording, brk->track, brk->after, &after))
		return 1;
	if (max(before, after) < chart->first || min(before, after) > chart->last)
		return 0;

	breaks = array__grow(chart->breaks, chart->nr_breaks, sizeof(*breaks));
	if (!breaks)
		return -ENOMEM;
	chart->breaks = breaks;
	breaks[chart->nr_breaks] = (struct chart_break) {
		.first = min(before, after),
		.last = max(before, after),
		.is_minor = brk->after->causes == PERF_CLOCKS_CAUSE_FREQUENCY,
	};

	describe(brk, text, sizeof(text));
	return chart__name(chart, text, &breaks[chart->nr_breaks++].text);
}

static int add_breaks(struct chart *chart)
{
	struct clock_break *breaks;
	ssize_t nr = clock_summary__breaks(clock_recording__best_model(chart->recording), &breaks);
	int ret = nr < 0 ? nr : 0;
	bool has_unplaced = false;

	for (ssize_t i = 0; i < nr && ret >= 0; i++) {
		ret = add_break(chart, &breaks[i]);
		has_unplaced |= ret > 0;
	}
	free(breaks);

	if (has_unplaced)
		chart__note(chart,
			    "Some clock breaks have no place on the samples' clock. 'perf clocks info' lists them.");
	return min(ret, 0);
}

int chart__read_clocks(struct chart *chart)
{
	struct clock_recording *recording = chart->recording;

	if (wall_axis__build(&chart->wall, recording, chart->first, chart->last) ||
	    add_breaks(chart))
		return chart__out_of_memory();

	if (!chart->wall.nr)
		chart__note(chart,
			    "The wall clock is unknown. Record with --clocks, or give --clock-ref.");
	else if (clock_recording__has_reference(recording))
		chart__note(chart,
			    "The wall clock rests on a reference point: a step of the clock or a suspend would go unseen.");
	if (chart->last - chart->first > MAX_EXACT_NS)
		chart__note(chart,
			    "The recording spans over 104 days, so viewers round its times by up to a microsecond.");
	return 0;
}
