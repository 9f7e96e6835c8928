// SPDX-License-Identifier: GPL-2.0
/* The stacks of the chosen requests. Unwinding is slow, so no other sample is unwound. */
#include <errno.h>
#include <linux/kernel.h>

#include "util/machine.h"
#include "util/sample.h"
#include "util/thread.h"
#include "study.h"

struct collector {
	struct perf_tool tool;
	struct study *study;

	/* The sample at hand, and its stack once that is needed. */
	struct perf_sample *sample;
	struct evsel *evsel;
	struct machine *machine;
	struct stack stack;
};

/* NULL: out of memory. */
static const struct stack *stack_of(struct collector *collector)
{
	struct perf_sample *sample = collector->sample;
	int depth = collector->study->stack_depth;

	if (collector->stack.frames)
		return &collector->stack;

	/* The thread that an interrupt happened to hit has no part in it. */
	if (event_role__context(collector->evsel, sample) == CONTEXT_HARDIRQ)
		depth = 0;
	if (stack__of_sample(&collector->stack, sample, collector->evsel, collector->machine,
			     depth))
		return NULL;
	return &collector->stack;
}

static int add_running(struct collector *collector, const struct timeline *thread)
{
	s64 time = collector->sample->time;

	for (struct request *request = thread->priv; request; request = request->next_on_thread) {
		if (time < request->event.start || time > request->event.end)
			continue;
		if (!stack_of(collector) ||
		    !stack_tally__add(&request->profile->running, &collector->stack, 1))
			return -ENOMEM;
	}
	return 0;
}

/* How much of @request is in turn @index, if that is a wait. */
static u64 wait_ns(const struct request *request, size_t index)
{
	const struct timeline *thread = request->thread;

	if (index >= thread->nr_turns || thread->turns[index].state != STATE_BLOCKED)
		return 0;
	return timeline__overlap(thread, index, request->event.start, request->event.end);
}

static int add_blocked(struct collector *collector, const struct timeline *thread)
{
	size_t index = timeline__turn_after_switch(thread, collector->sample->time);

	for (struct request *request = thread->priv; request; request = request->next_on_thread) {
		u64 ns = wait_ns(request, index);

		request->waiting_in = NULL;
		if (!ns)
			continue;
		if (stack_of(collector))
			request->waiting_in = stack_tally__add(&request->profile->blocked,
							       &collector->stack, ns);
		if (!request->waiting_in)
			return -ENOMEM;
	}
	return 0;
}

static int set_waker(struct collector *collector, struct waker *waker, u64 ns)
{
	struct perf_sample *sample = collector->sample;
	struct thread *thread = machine__find_thread(collector->machine, sample->pid, sample->tid);

	stack__exit(&waker->stack);
	*waker = (struct waker) {
		.wait_ns = ns,
		.context = event_role__context(collector->evsel, sample),
		.pid = sample->pid,
		.tid = sample->tid,
	};
	if (thread && thread__comm_set(thread))
		scnprintf(waker->comm, sizeof(waker->comm), "%s", thread__comm_str(thread));
	thread__put(thread);

	return stack_of(collector) ? stack__copy(&waker->stack, &collector->stack) : -ENOMEM;
}

static int add_waker(struct collector *collector, const struct timeline *thread)
{
	struct perf_sample *sample = collector->sample;
	size_t index = timeline__turns_before(thread, sample->time) - 1;
	/* Of two samples of one wake-up, the one with a copy of the stack says more. */
	bool is_better = sample->user_stack.size && index < thread->nr_turns &&
			 thread->turns[index].state == STATE_RUNNABLE;

	for (struct request *request = thread->priv; request; request = request->next_on_thread) {
		struct waker *waker = request->waiting_in ? &request->waiting_in->waker : NULL;
		u64 ns = wait_ns(request, index - is_better);

		if (!waker || !ns || ns < waker->wait_ns + !is_better)
			continue;
		if (set_waker(collector, waker, ns))
			return -ENOMEM;
	}
	return 0;
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct collector *collector = container_of(tool, struct collector, tool);
	const struct timelines *timelines = collector->study->timelines;
	enum event_role role = event_role__of(evsel);
	const struct timeline *thread;
	int err;

	if (role == ROLE_WAKING)
		thread = timelines__find_traced(timelines, event_role__woken(evsel, sample));
	else
		thread = timelines__find(timelines, sample->tid);
	if (!thread || role == ROLE_OTHER)
		return 0;

	collector->sample = sample;
	collector->evsel = evsel;
	collector->machine = machine;
	if (role == ROLE_CPU)
		err = add_running(collector, thread);
	else if (role == ROLE_SWITCH)
		err = add_blocked(collector, thread);
	else
		err = add_waker(collector, thread);
	stack__exit(&collector->stack);
	return err;
}

int study__collect_stacks(struct study *study)
{
	struct collector collector = { .tool = study->pass->tool, .study = study };

	collector.tool.sample = process_sample;
	return event_pass__read_stacks(study->pass, &collector.tool);
}
