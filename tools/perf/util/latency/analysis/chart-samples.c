// SPDX-License-Identifier: GPL-2.0
/* The stacks of the chart. Unwinding is slow, so only samples that will show are unwound. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/array.h>

#include "util/evsel.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/thread.h"
#include "util/latency/input/stack.h"
#include "chart.h"

struct collector {
	struct perf_tool tool;
	struct chart *chart;
	int stack_depth;
};

/* The sample at hand. */
struct hit {
	struct chart *chart;
	struct chart_lane *lane;
	struct perf_sample *sample;
	struct evsel *evsel;
	struct machine *machine;
	int stack_depth;
	bool is_timer;
};

static int unwind(struct hit *hit, u32 *index)
{
	struct stack stack;
	int err = stack__of_sample(&stack, hit->sample, hit->evsel, hit->machine, hit->stack_depth);

	if (err)
		return err;
	hit->is_timer = stack.is_timer;
	err = chart__stack(hit->chart, &stack, index);
	stack__exit(&stack);
	return err;
}

/* 0 if the event counts something else than time. */
static u32 period_ns(const struct hit *hit)
{
	const struct perf_event_attr *attr = &hit->evsel->core.attr;

	if (attr->freq)
		return attr->sample_freq ? NSEC_PER_SEC / attr->sample_freq : 0;
	return evsel__is_clock(hit->evsel) ? min_t(u64, attr->sample_period, UINT32_MAX) : 0;
}

static int add_sample(struct hit *hit, bool on_cpu)
{
	struct chart_samples *samples = on_cpu ? &hit->lane->on_cpu : &hit->lane->events;
	u64 time = hit->sample->time;
	struct chart_sample *sample;

	if (time > CLOCK_TIME_MAX || (s64)time < hit->chart->first || (s64)time > hit->chart->last)
		return 0;

	sample = array__grow(samples->sample, samples->nr, sizeof(*sample));
	if (!sample)
		return -ENOMEM;
	samples->sample = sample;
	sample += samples->nr++;

	*sample = (struct chart_sample) { .time = time, .period_ns = period_ns(hit) };
	if (!on_cpu && chart__name(hit->chart, evsel__name(hit->evsel), &sample->event))
		return -ENOMEM;
	return unwind(hit, &sample->stack);
}

static bool shows(const struct hit *hit, size_t index, enum run_state state)
{
	const struct timeline *thread = hit->lane->thread;

	return index < thread->nr_turns && thread->turns[index].state == state &&
	       timeline__overlap(thread, index, hit->chart->first, hit->chart->last);
}

static int add_switch(struct hit *hit)
{
	size_t index = timeline__turn_after_switch(hit->lane->thread, hit->sample->time);

	if (!shows(hit, index, STATE_BLOCKED) && !shows(hit, index, STATE_RUNNABLE))
		return 0;
	return unwind(hit, &hit->lane->waits[index].stack);
}

static int set_waker(struct hit *hit, struct chart_wait *wait)
{
	enum event_context context = event_role__context(hit->evsel, hit->sample);
	s32 pid = hit->sample->pid, tid = hit->sample->tid;
	struct thread *thread;
	char name[64];

	/* The thread that an interrupt happened to hit has no part in it. */
	if (context == CONTEXT_HARDIRQ)
		hit->stack_depth = 0;
	if (unwind(hit, &wait->waker_stack))
		return -ENOMEM;

	wait->waker_tid = 0;
	if (hit->is_timer)
		return chart__name(hit->chart, "a timer", &wait->waker);
	if (context == CONTEXT_HARDIRQ || tid <= 0)
		return chart__name(hit->chart, "an interrupt", &wait->waker);

	thread = machine__find_thread(hit->machine, pid, tid);
	scnprintf(name, sizeof(name), "%s%s %d",
		  context == CONTEXT_SOFTIRQ ? "a soft interrupt on " : "",
		  thread && thread__comm_set(thread) ? thread__comm_str(thread) : "thread", tid);
	thread__put(thread);
	wait->waker_tid = tid;
	return chart__name(hit->chart, name, &wait->waker);
}

static int add_waking(struct hit *hit)
{
	const struct timeline *thread = hit->lane->thread;
	size_t index = timeline__turns_before(thread, hit->sample->time) - 1;

	/* Of two samples of one wake-up, the one with a copy of the stack says more. */
	if (hit->sample->user_stack.size && index < thread->nr_turns &&
	    thread->turns[index].state == STATE_RUNNABLE)
		index--;
	return shows(hit, index, STATE_BLOCKED) ? set_waker(hit, &hit->lane->waits[index]) : 0;
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct collector *collector = container_of(tool, struct collector, tool);
	const struct timelines *timelines = collector->chart->timelines;
	struct hit hit = {
		collector->chart, NULL, sample, evsel, machine, collector->stack_depth, false,
	};
	enum event_role role = event_role__of(evsel);
	const struct timeline *thread;

	/* Without the records of the switches, the scheduler's events are like any other. */
	if (role != ROLE_CPU && !timelines->has_switches)
		role = ROLE_OTHER;

	thread = role == ROLE_WAKING ?
		 timelines__find_traced(timelines, event_role__woken(evsel, sample)) :
		 timelines__find(timelines, sample->tid);
	hit.lane = thread ? thread->priv : NULL;
	if (!hit.lane)
		return 0;

	if (role == ROLE_SWITCH)
		return add_switch(&hit);
	return role == ROLE_WAKING ? add_waking(&hit) : add_sample(&hit, role == ROLE_CPU);
}

static int earliest_first(const void *left, const void *right)
{
	const struct chart_sample *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

/* A session orders its samples only within a round. */
static void sort(struct chart_samples *samples)
{
	if (samples->nr)
		qsort(samples->sample, samples->nr, sizeof(*samples->sample), earliest_first);
}

int chart__read_samples(struct chart *chart, int stack_depth)
{
	struct collector collector = { chart->pass->tool, chart, stack_depth };

	collector.tool.sample = process_sample;
	if (event_pass__read_stacks(chart->pass, &collector.tool))
		return -1;

	for (size_t i = 0; i < chart->nr_lanes; i++) {
		sort(&chart->lanes[i]->on_cpu);
		sort(&chart->lanes[i]->events);
	}
	return 0;
}
