// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/text.h>

#include "../../auxtrace.h"
#include "../../debug.h"
#include "../recording.h"
#include "../view.h"
#include "output.h"

static const struct {
	const char *name;
	/* The event that has time stamps. */
	const char *event;
	/* What the decoder's time is, if it is not the instruction's own. */
	const char *estimate;
} kinds[] = {
	[CLOCK_TRACE_PT]  = { "Intel PT", "intel_pt/tsc/ in per-CPU mode", "timing packets" },
	[CLOCK_TRACE_ETM] = { "CoreSight", "cs_etm/timestamp/", "timestamp packets" },
	[CLOCK_TRACE_SPE] = { "Arm SPE", "arm_spe/ts_enable/ and -T" },
};

/* The name of the clock that -k left to the reader, or NULL. */
static const char *output_clock(struct perf_session *session)
{
	struct clock_recording *recording = perf_session__clocks(session);
	const struct clock_meta *meta = recording ? clock_recording__meta(recording) : NULL;
	s64 number = meta && !meta->rewritten ? meta->output_clock : 0;

	return number > 0 && number <= CLK_NR_SYSTEM ? clk__name(number - 1) : NULL;
}

void clock_trace__default_clock(struct perf_session *session, struct clock_view *view)
{
	/*
	 * perf report can switch to another file. Forget a default from the last one,
	 * which is the very string of clk__name() and not the user's argument.
	 */
	if (view->name && view->name == clk__name(clk__from_name(view->name, strlen(view->name))))
		view->name = NULL;

	/* Only a file with a trace is worth reading ahead. */
	if (!view->name && perf_header__has_feat(&session->header, HEADER_AUXTRACE) &&
	    !perf_data__is_pipe(session->data))
		view->name = output_clock(session);
}

int clock_trace__attach(struct perf_session *session, struct clock_view *view, const char *time_str)
{
	struct clock_trace *trace = perf_session__trace(session);

	if (!trace)
		return -ENOMEM;

	trace->view = view;
	trace->has_window = time_str;
	trace->has_plain_window = time_str && !strchr(time_str, '%') &&
				  !clock_parse__is_wall_clock(time_str) &&
				  !clock_parse__is_unix_time(time_str);
	if (view)
		clock_trace__default_clock(session, view);
	return 0;
}

int clock_trace__choose_clock(struct perf_session *session)
{
	struct clock_trace *trace = session->trace;
	const char *name;

	if (!trace || !trace->view || trace->view->name)
		return 0;

	name = output_clock(session);
	if (!name)
		return 0;

	/* By now the window has gone to the decoder, as one on the perf clock. */
	if (trace->has_plain_window) {
		pr_err("The recording is on %s, and says so too late for --time. Add --clock %s.\n",
		       name, name);
		return -EINVAL;
	}

	trace->view->name = name;
	return clock_view__open(trace->view, session, NULL);
}

void clock_trace__settle(struct perf_session *session, struct perf_sample *sample)
{
	perf_session__settle_time(session, sample);
	if (session->trace)
		session->trace->worst_bound_ns = max(session->trace->worst_bound_ns,
						     sample->time_bound);
}

bool clock_trace__leave_out(struct perf_session *session)
{
	if (!session->trace || !session->trace->has_window)
		return false;

	session->trace->nr_left_out++;
	return true;
}

char *clock_trace__doubtful_time(const struct perf_sample *sample, bool nanoseconds, char *buf)
{
	char *end = buf;

	if (sample->time) {
		end = clock_text__seconds(end, sample->time, nanoseconds ? 9 : 6);
		end = clock_text__bound(end, sample->time_bound);
	} else {
		*end++ = '?';
	}
	*end = '\0';
	return buf;
}

static void warn_unconverted(const struct clock_trace *trace)
{
	enum clk clk = clock_recording__time_clock(trace->recording);
	char why[384] = "Their time stamps are out of range.\n";

	if (trace->no_conversion)
		snprintf(why, sizeof(why),
			 "They count the ticks of a timestamp generator, and %s.\n"
			 "Give --clock-ref 'trace=TICKS,CLOCK=TIME~BOUND;trace=...', or record with --clocks-generator.\n"
			 "If the generator is the kernel's counter, add T to --itrace.\n",
			 trace->no_conversion);
	else if (trace->tc && clk != CLK_PERF)
		snprintf(why, sizeof(why),
			 "They are on the perf clock, and the other records are not.\n"
			 "Give --clock-ref perf=TIME,%s=TIME~BOUND.\n", clk__name(clk));

	ui__warning("The times of %llu %s samples are unknown.\n%s", trace->nr_unconverted,
		    kinds[trace->kind].name, why);
}

static void warn_of_decoding(const struct perf_session *session, const struct clock_trace *trace)
{
	const struct itrace_synth_opts *opts = session->itrace_synth_opts;
	const char *name = kinds[trace->kind].name;
	bool injects = opts && opts->inject;

	if (trace->nr_unstamped && !(opts && opts->timeless_decoding))
		pr_warning("%llu %s samples have no time: the trace has no time stamps for them. Record with %s.\n",
			   trace->nr_unstamped, name, kinds[trace->kind].event);
	if (trace->nr_unconverted)
		warn_unconverted(trace);
	if (injects && trace->no_conversion && trace->nr_unconverted)
		pr_warning("To keep them in order they carry the last time of the kernel, which other tools will show.\n");
	if (injects && clock_recording__is_stream(trace->recording) &&
	    clock_recording__meta(trace->recording)->output_clock)
		pr_warning("The input is a pipe, so the times stay on the perf clock. Read the output with --clock.\n");

	if (trace->nr_behind)
		ui__warning("The %s time stamps go back on a CPU, by up to %llu ns.\n"
			    "%llu samples keep the time of the one before them.\n"
			    "'perf script --check-order' shows where.\n",
			    name, (unsigned long long)trace->worst_behind_ns, trace->nr_behind);

	/* Only for those who have asked about clocks. */
	if (kinds[trace->kind].estimate && clock_recording__facts(trace->recording)->was_asked &&
	    trace->nr_decoded > trace->nr_unstamped + trace->nr_unconverted)
		pr_warning("%s times are estimated from %s. A bound covers the conversion, not the gap between two packets.\n",
			   name, kinds[trace->kind].estimate);
}

void clock_trace__warn(const struct perf_session *session)
{
	const struct clock_trace *trace = session->trace;

	if (!trace)
		return;

	if (trace->kind)
		warn_of_decoding(session, trace);
	if (trace->nr_left_out)
		pr_warning("--time leaves out %llu samples whose time is not known.\n",
			   trace->nr_left_out);

	/* A view with a clock tells of the bounds itself. */
	if (trace->view && trace->view->name)
		return;
	if (trace->worst_bound_ns == CLOCK_BOUND_UNKNOWN)
		pr_warning("Some times have no error bound; 'perf script -F clocks' shows which.\n");
	else if (trace->worst_bound_ns >= NSEC_PER_USEC)
		pr_warning("Some times can be off by up to %llu ns; 'perf script -F clocks' shows which.\n",
			   (unsigned long long)trace->worst_bound_ns);
}
