// SPDX-License-Identifier: GPL-2.0
/* The triggers that only the recording itself shows: spans of markers, and stalls. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <clocks/text.h>

#include "util/clocks/recording.h"
#include "util/latency/analysis/rules.h"
#include "util/latency/input/load.h"
#include "util/latency/input/logs.h"
#include "watch.h"

struct scan {
	struct watch *watch;
	struct latency_input input;
	struct clock_recording *clocks;
	char path[32];
	/* The sample times that are new: after @first, up to and with @last. */
	s64 first, last;
	size_t nr_spans;
};

/* If there are too many, the longest are kept. */
static void add_found(struct job_results *results, const struct trigger *trigger)
{
	struct trigger *shortest = results->found;

	if (results->nr_found < MAX_FOUND) {
		results->found[results->nr_found++] = *trigger;
		return;
	}
	for (size_t i = 1; i < MAX_FOUND; i++) {
		if (results->found[i].duration_ns < shortest->duration_ns)
			shortest = &results->found[i];
	}
	if (trigger->duration_ns > shortest->duration_ns)
		*shortest = *trigger;
}

/* 0 if it is not known. */
static s64 time_on(const struct scan *scan, s64 time, enum clk clk)
{
	struct clock_time result;

	return clock_recording__time(scan->clocks, time, -1, clk, &result) ? result.value : 0;
}

static struct trigger trigger_of(const struct scan *scan, enum trigger_kind kind, s64 start,
				 s64 end)
{
	s64 end_ns = time_on(scan, end, CLK_MONO_RAW) ?: watch__now();

	return (struct trigger) {
		.kind = kind, .source = kind == TRIGGER_STALL ? SOURCE_STALLS : SOURCE_MARKERS,
		.start_ns = end_ns - (end - start), .end_ns = end_ns, .duration_ns = end - start,
	};
}

static int open_history(struct scan *scan, s64 from_ns, bool has_samples)
{
	struct watch *watch = scan->watch;
	struct history_cut *cut = history__cut(watch->history, from_ns, has_samples);
	FILE *out = cut ? fdopen(memfd_create("scan", MFD_CLOEXEC), "w") : NULL;

	if (!out)
		return -1;
	history_cut__write(cut, out);
	if (fflush(out) || ferror(out))
		return latency__out_of_memory();

	/* Once the recorder has ended, nothing is left for later. */
	watch->results->scanned_ns = history_cut__end(cut);
	scan->first = watch->scanned_ns > watch->started_ns ?
		      history_cut__sample_time(cut, watch->scanned_ns) : 0;
	scan->last = watch->recorder.socket < 0 ? CLOCK_TIME_MAX :
		     history_cut__sample_time(cut, watch->results->scanned_ns);

	snprintf(scan->path, sizeof(scan->path), "/proc/self/fd/%d", fileno(out));
	scan->input = (struct latency_input) { };
	if (latency_input__open(&scan->input, scan->path))
		return -1;
	scan->clocks = perf_session__clocks(scan->input.session);
	return 0;
}

static int take_span(void *context, const struct span *span)
{
	struct scan *scan = context;
	const struct watch_options *options = &scan->watch->options;
	s64 oldest_ns = watch__oldest(scan->watch);
	struct trigger trigger;
	bool lacks_begin, is_slow;

	if (span->end <= scan->first || span->end > scan->last || span->role == MARKER_BEGIN)
		return 0;

	/* Its begin may have been forgotten, which would make it slower than any that is held. */
	lacks_begin = span->role == MARKER_END && !span->has_duration &&
		      oldest_ns > scan->watch->started_ns &&
		      time_on(scan, span->end, CLK_MONO_RAW) - oldest_ns > options->slower_than_ns;
	is_slow = options->slower_than_ns &&
		  (lacks_begin || (s64)span__ns(span) > options->slower_than_ns) &&
		  !(options->during && regexec(&options->during_regex, span->text, 0, NULL, 0));
	if (!is_slow && (!options->match || regexec(&options->match_regex, span->text, 0, NULL, 0)))
		return 0;

	trigger = trigger_of(scan, is_slow ? TRIGGER_REQUEST : TRIGGER_MATCH, span->start,
			     span->end);
	scnprintf(trigger.text, sizeof(trigger.text), "%s", span->text);
	if (!span->has_duration)
		trigger.duration_ns = -1;
	if (lacks_begin)
		trigger.start_ns = START_UNKNOWN;
	add_found(scan->watch->results, &trigger);
	return 0;
}

static int scan_markers(struct scan *scan)
{
	struct latency_input *input = &scan->input;
	int former = verbose, err;

	if (open_history(scan, 0, /*has_samples=*/false) ||
	    event_logs__add_markers(&input->logs, input->session))
		return -1;

	/* Any stretch of time has begins without an end, so the warnings would say nothing. */
	verbose = -1;
	err = event_logs__read(&input->logs, input->session, NULL, take_span, scan);
	verbose = former;
	return err;
}

/*
 * What a stall waits for, or NULL. From the schedule alone, a wait for a busy thread that will
 * hand over work looks just like one for a busy thread that has a lock. So the stack must show it.
 */
static const char *obstacle(struct model *model, const struct slice *wait)
{
	static const char * const locks[] = { "ProcSleep", "LWLockAcquire", NULL };
	const struct stack *stack;
	const struct rule *rule;

	if (wait->state == STATE_RUNNABLE)
		return "a CPU";
	if (wait->wake && wait->wake->kind == WAKE_DISK)
		return "a disk";

	stack = stacks__get(model->stacks, wait->stack_ref);
	rule = stack ? rule__find(stack, /*is_wait=*/true) : NULL;
	if (rule && rule->words)
		return rule->words;
	return rule || (stack && stack__find(stack, locks)) ? "a lock" : NULL;
}

static void add_stall(struct scan *scan, const struct model_thread *thread,
		      const struct slice *wait, const char *what)
{
	/* Like a request, it ends when its thread is back on a CPU. */
	s64 end = slice__end(wait[1].state == STATE_RUNNABLE ? wait + 1 : wait);
	struct trigger trigger = trigger_of(scan, TRIGGER_STALL, wait->start, end);
	char date[CLOCK_TEXT_MAX];

	scnprintf(trigger.text, sizeof(trigger.text), "%s %d %s for %s",
		  model_thread__name(thread, wait->start) ?: "thread", thread->tid,
		  wait[1].state == STATE_UNKNOWN && slice__end(wait) > scan->last ?
		  "is still waiting" : "waited", what);
	*clock_text__iso(date, clock_recording__zone(scan->clocks),
			 time_on(scan, end, CLK_REALTIME)) = '\0';
	scnprintf(trigger.stall_line, sizeof(trigger.stall_line),
		  "%s stall pid=%d tid=%d duration=%.3fms\n", date, thread->pid, thread->tid,
		  trigger.duration_ns / 1e6);
	add_found(scan->watch->results, &trigger);
}

static bool is_ours(const struct watch *watch, const struct model_thread *thread)
{
	for (size_t i = 0; i < ARRAY_SIZE(watch->own_pids); i++) {
		if (thread->pid == watch->own_pids[i])
			return true;
	}
	return thread->pid == getpid() || thread->pid == getppid() ||
	       thread->pid == watch->recorder.pid;
}

/* A stall counts when it ends. One that goes on counts as well, once, when it passes the limit. */
static int find_stalls(void *context)
{
	struct scan *scan = context;
	struct model *model = scan->input.model;
	s64 limit_ns = scan->watch->options.stall_ns;

	scan->watch->results->nr_found = scan->nr_spans;
	for (size_t i = 0; i < model->nr_threads; i++) {
		const struct model_thread *thread = model->threads[i];

		if (thread->is_outsider || is_ours(scan->watch, thread))
			continue;
		for_each_slice(wait, thread, scan->first, scan->last) {
			s64 end = slice__end(wait), passed = wait->start + limit_ns;
			const char *what;

			if ((wait->state != STATE_BLOCKED && wait->state != STATE_RUNNABLE) ||
			    passed >= end || passed > scan->last)
				continue;
			if (end > scan->last &&
			    (wait[1].state != STATE_UNKNOWN || passed <= scan->first))
				continue;
			what = obstacle(model, wait);
			if (what)
				add_stall(scan, thread, wait, what);
		}
	}
	return 0;
}

int watch__scan(struct watch *watch)
{
	struct scan scan = { .watch = watch };

	watch->results->nr_found = 0;
	if (watch->options.wants_markers && scan_markers(&scan))
		return -1;
	if (!watch->options.stall_ns)
		return 0;

	scan.nr_spans = watch->results->nr_found;
	return open_history(&scan, watch__scan_from(watch), /*has_samples=*/true) ?:
	       latency_input__load(&scan.input, /*stack_depth=*/1) ?:
	       model__analyse(scan.input.model, scan.input.session, find_stalls, &scan);
}
