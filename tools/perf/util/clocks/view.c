// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "../debug.h"
#include "../sample.h"
#include "../time-utils.h"
#include "recording.h"
#include "view.h"

/* In the columns that scripts already parse, only a bound above this is shown. */
#define LOUD_BOUND_NS	NSEC_PER_MSEC
/* Of the time field. */
#define TIME_WIDTH_US	12
#define TIME_WIDTH_NS	15

/* A Unix time is on realtime, unless another clock was named or the samples are on tai. */
static enum clk window_clock(struct clock_view *view)
{
	if (clock_parse__is_wall_clock(view->time_str))
		return CLK_REALTIME;
	if (view->name)
		return view->clk;
	return clock_recording__time_clock(view->recording) == CLK_TAI ? CLK_TAI : CLK_REALTIME;
}

static int parse_windows(struct clock_view *view)
{
	char first[CLOCK_TEXT_MAX], last[CLOCK_TEXT_MAX];
	struct clock_calendar calendar = { };
	const char *error;

	view->window_clk = window_clock(view);
	if (!clock_recording__require(view->recording, view->window_clk))
		return -1;

	clock_recording__calendar(view->recording, &calendar);
	error = clock_parse__windows(view->time_str, view->window_clk, &calendar, &view->windows);
	if (error) {
		pr_err("--time %s: %s.\n", view->time_str, error);
		return -1;
	}

	if (view->window_clk != CLK_REALTIME || calendar.first_ns > calendar.last_ns)
		return 0;
	for (size_t i = 0; i < view->windows.nr; i++) {
		if (view->windows.window[i].first_ns <= calendar.last_ns &&
		    view->windows.window[i].last_ns >= calendar.first_ns)
			return 0;
	}

	*clock_text__iso(first, calendar.zone, calendar.first_ns) = '\0';
	*clock_text__iso(last, calendar.zone, calendar.last_ns) = '\0';
	pr_warning("--time %s is outside the recording, which runs from %s to %s.\n",
		   view->time_str, first, last);
	return 0;
}

static int resolve(struct clock_view *view)
{
	view->is_pending = false;

	if (view->reference && clock_recording__add_references(view->recording, view->reference))
		return -1;

	if (view->name) {
		view->clk = clock_recording__find(view->recording, view->name);
		if (view->clk == CLK_COUNTER) {
			pr_err("--clock %s: a counter is not a time. See it with 'perf script -F clocks'.\n",
			       view->name);
			view->clk = CLK_NONE;
		}
		if (view->clk == CLK_NONE || !clock_recording__require(view->recording, view->clk))
			return -1;
	}

	if (view->needs_tod && !clock_recording__require(view->recording, CLK_REALTIME))
		return -1;
	return view->time_str ? parse_windows(view) : 0;
}

static bool attach(struct clock_view *view)
{
	if (!view->recording)
		view->recording = perf_session__clocks(view->session);
	return view->recording;
}

int clock_view__open(struct clock_view *view, struct perf_session *session, const char **time_str)
{
	free(view->windows.window);
	*view = (struct clock_view) {
		.name		= view->name,
		.reference	= view->reference,
		.time_str	= view->time_str,
		.session	= session,
		.clk		= CLK_NONE,
	};

	if (time_str && *time_str && !strchr(*time_str, '%') &&
	    (view->name || clock_parse__is_wall_clock(*time_str) ||
	     clock_parse__is_unix_time(*time_str))) {
		view->time_str = *time_str;
		*time_str = NULL;
	}

	/* Reading the file ahead costs time, so do it only if an option needs the clocks. */
	if (!view->name && !view->reference && !view->time_str)
		return 0;
	if (!attach(view))
		return -1;

	view->is_pending = clock_recording__is_stream(view->recording);
	return view->is_pending ? 0 : resolve(view);
}

int clock_view__need_tod(struct clock_view *view)
{
	if (!attach(view))
		return -1;

	view->needs_tod = true;
	view->is_pending = clock_recording__is_stream(view->recording);
	return view->is_pending || clock_recording__require(view->recording, CLK_REALTIME) ? 0 : -1;
}

void clock_view__close(struct clock_view *view)
{
	if (view->nr_unknown)
		pr_warning("%llu times are unknown on that clock: no sync points cover them.\n",
			   (unsigned long long)view->nr_unknown);

	if (view->worst_bound_ns == CLOCK_BOUND_UNKNOWN)
		pr_warning("These times have no error bound: the reference point has none.\n");
	else if (view->worst_bound_ns >= NSEC_PER_USEC)
		pr_warning("These times can be off by up to %llu ns; 'perf script -F clocks' has the bound of each.\n",
			   (unsigned long long)view->worst_bound_ns);

	if (view->shows_reference ||
	    (view->worst_bound_ns && clock_recording__has_reference(view->recording)))
		pr_warning("The bounds rest on a reference point: a step of the clock or a suspend would go unseen.\n");

	free(view->windows.window);
	view->windows.window = NULL;
}

/* Convert, and keep count of unknown times and the worst bound for clock_view__close(). */
static bool convert(struct clock_view *view, const struct perf_sample *sample, enum clk clk,
		    struct clock_time *time)
{
	if (!clock_recording__sample(view->recording, sample, clk, time)) {
		view->nr_unknown += !clock_time__is_special(sample->time);
		return false;
	}

	view->worst_bound_ns = max(view->worst_bound_ns, time->bound);
	return true;
}

int __clock_view__filter(struct clock_view *view, const struct perf_sample *sample)
{
	struct clock_time time;

	if (view->is_pending && resolve(view))
		return -1;
	if (!view->time_str || clock_time__is_special(sample->time))
		return 0;
	if (!convert(view, sample, view->window_clk, &time))
		return 1;

	for (size_t i = 0; i < view->windows.nr; i++) {
		if (time.value >= view->windows.window[i].first_ns &&
		    time.value <= view->windows.window[i].last_ns)
			return 0;
	}
	return 1;
}

/* The sample time of @end_ns, given that @from_ns is @to_ns. Never 0, which means "open". */
static u64 move_end(s64 end_ns, s64 from_ns, u64 to_ns)
{
	s64 offset_ns = clamp(end_ns, -CLOCK_TIME_MAX, CLOCK_TIME_MAX) - from_ns;

	return offset_ns <= -(s64)to_ns ? 1 : to_ns + offset_ns;
}

int clock_view__interval(struct clock_view *view, const struct perf_sample *sample,
			 struct perf_time_interval *interval)
{
	const struct clock_window *window = NULL;
	struct clock_time time;

	if (view->is_pending && resolve(view))
		return -1;
	if (!view->time_str)
		return 0;

	/* The last window that has begun. */
	if (convert(view, sample, view->window_clk, &time)) {
		for (size_t i = 0; i < view->windows.nr; i++) {
			const struct clock_window *next = &view->windows.window[i];

			if (next->first_ns <= time.value &&
			    (!window || next->last_ns > window->last_ns))
				window = next;
		}
	}

	interval->start = window ? move_end(window->first_ns, time.value, sample->time) :
				   sample->time + 1;
	interval->end = window ? move_end(window->last_ns, time.value, sample->time) : 0;
	return 0;
}

void clock_view__move(struct clock_view *view, struct perf_sample *sample)
{
	struct clock_time time;

	if (!view->name || clock_time__is_special(sample->time))
		return;

	if (!convert(view, sample, view->clk, &time) || time.value < 0)
		time.value = 0;
	sample->time_shift += time.value - sample->time;
	sample->time = time.value;
}

char *clock_view__time(struct clock_view *view, const struct perf_sample *sample, u64 time,
		       bool nanoseconds, char *buf)
{
	struct clock_time moved;
	char *end = buf;

	if (!view->name || clock_time__is_special(time)) {
		if (time <= CLOCK_TIME_MAX)
			*clock_text__seconds(buf, time, nanoseconds ? 9 : 6) = '\0';
		else if (nanoseconds)
			timestamp__scnprintf_nsec(time, buf, CLOCK_VIEW_TEXT_MAX);
		else
			timestamp__scnprintf_usec(time, buf, CLOCK_VIEW_TEXT_MAX);
		return buf;
	}

	/* On a pipe, resolve() runs at the first sample, and side-band records come earlier. */
	if (view->is_pending)
		view->clk = clk__from_name(view->name, strlen(view->name));

	if (view->clk != CLK_NONE && convert(view, sample, view->clk, &moved)) {
		end = clock_text__seconds(end, moved.value + (time - sample->time),
					  nanoseconds ? 9 : 6);
		if (moved.bound > LOUD_BOUND_NS && !clock_recording__has_reference(view->recording))
			end = clock_text__bound(end, moved.bound);
	} else {
		*end++ = '?';
	}
	*end = '\0';
	return buf;
}

int clock_view__fprintf_time(struct clock_view *view, const struct perf_sample *sample,
			     bool nanoseconds, FILE *fp)
{
	char line[TIME_WIDTH_NS + CLOCK_VIEW_TEXT_MAX + sizeof(": ")], *text = line + TIME_WIDTH_NS;
	size_t len = strlen(clock_view__time(view, sample, sample->time, nanoseconds, text));
	size_t width = nanoseconds ? TIME_WIDTH_NS : TIME_WIDTH_US;

	/* This is "%*s: ", which printf() is slow at. */
	width = max(width, len);
	memset(line, ' ', TIME_WIDTH_NS);
	memcpy(text + len, ": ", sizeof(": "));
	return fwrite(text + len - width, 1, width + strlen(": "), fp);
}

char *clock_view__tod(struct clock_view *view, const struct perf_sample *sample, bool nanoseconds,
		      char *buf)
{
	struct clock_time time;
	char *end = buf;

	if (attach(view) && convert(view, sample, CLK_REALTIME, &time)) {
		end = clock_text__date(end, clock_recording__zone(view->recording), time.value,
				       nanoseconds ? 9 : 6);
		if (time.bound > LOUD_BOUND_NS && !clock_recording__has_reference(view->recording))
			end = clock_text__bound(end, time.bound);
	} else {
		*end++ = '?';
	}
	*end = '\0';
	return buf;
}

int clock_view__fprintf_clocks(struct clock_view *view, const struct perf_sample *sample, FILE *fp)
{
	char line[CLK_NR * CLOCK_TEXT_MAX], *end = line;
	u64 shown = attach(view) ? clock_recording__shown(view->recording) : 0;

	for_each_clk(clk, shown) {
		struct clock_time time;

		if (clock_recording__sample(view->recording, sample, clk, &time))
			end = clock_text__named(end, &view->heads[clk], clk, time);
		else
			end = stpcpy(stpcpy(end, clk__name(clk)), "=?");
		*end++ = ' ';
	}

	view->shows_reference |= shown && clock_recording__has_reference(view->recording);
	return fwrite(line, 1, end - line, fp);
}
