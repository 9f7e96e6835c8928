// SPDX-License-Identifier: GPL-2.0
/*
 * While the events come in, a thread's slices are just its switches, and wake-ups are only
 * listed: the thread that a tracepoint means by an id may not be known until later. The finish
 * then makes each thread's slices anew, from its switches, its wake-ups and the gaps.
 */
#include <errno.h>
#include <clocks/array.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/latency/model/ids.h"
#include "push.h"
#include "rings.h"

/* A wake-up this soon before a thread leaves its CPU is for the wait that follows. */
#define EARLY_WAKE_NS		(20 * NSEC_PER_USEC)
/* For samples of an event that does not count time, if they do not show a shorter one. */
#define DEFAULT_PERIOD_NS	NSEC_PER_MSEC

struct waking {
	s64 time;
	struct wake wake;
	s32 traced_tid;
	bool has_user_stack;
	/* The next one that wakes the same thread. */
	struct waking *next;
};

/* A thread, with what is needed only until the finish. */
struct draft {
	struct model_thread thread;
	s32 traced_tid;
	/* Where it is about to leave its CPU. */
	struct slice stop;
	struct waking *wakings;
};

struct schedule {
	struct model *model;
	struct rings *rings;
	struct waking *wakings;
	size_t nr_wakings;
	/* By traced id: the tid, and the name that a wake-up gave. */
	struct hashmap tids, traced_names;
	/* The recorder is in a pid namespace of its own. */
	bool ids_differ;
	bool has_failed;
};

struct schedule *schedule__new(struct model *model)
{
	struct schedule *schedule = calloc(1, sizeof(*schedule));

	if (!schedule)
		return NULL;

	schedule->model = model;
	id_map__init(&schedule->tids);
	id_map__init(&schedule->traced_names);
	schedule->rings = rings__new();
	if (schedule->rings)
		return schedule;
	free(schedule);
	return NULL;
}

static struct draft *draft_of(struct model_thread *thread)
{
	return (struct draft *)thread;
}

static struct model_thread *findnew(struct schedule *schedule, s32 pid, s32 tid);

static struct model_thread *new_thread(struct schedule *schedule, s32 pid, s32 tid)
{
	struct model_thread *leader = pid > 0 && pid != tid ? findnew(schedule, pid, pid) : NULL;
	struct model_thread *thread = calloc(1, sizeof(struct draft));
	struct model *model = schedule->model;

	if (!thread || !array__push(model->threads, model->nr_threads)) {
		schedule->has_failed = true;
		free(thread);
		return NULL;
	}
	model->threads[model->nr_threads - 1] = thread;
	thread->pid = pid;
	thread->tid = tid;
	thread->leader = leader ?: thread;
	thread->leader->has_siblings |= !!leader;
	schedule->has_failed |= !!hashmap__set(&model->by_tid, tid, thread, NULL, &thread->earlier);
	return thread;
}

/* NULL for the idle task, and for a thread that has no id in the recorder's namespace. */
static struct model_thread *findnew(struct schedule *schedule, s32 pid, s32 tid)
{
	struct model_thread *thread = model__thread(schedule->model, tid, CLOCK_TIME_MAX);

	if (tid <= 0 || schedule->has_failed)
		return NULL;
	return thread ?: new_thread(schedule, pid, tid);
}

static void see_record(struct schedule *schedule, struct origin at, enum ring_load load)
{
	schedule->model->last = max(schedule->model->last, at.time);
	rings__see(schedule->rings, at, load);
}

/* Return the thread of @at, which was on a CPU then. */
static struct model_thread *see(struct schedule *schedule, struct origin at, enum ring_load load)
{
	struct model_thread *thread = findnew(schedule, at.pid, at.tid);
	struct model *model = schedule->model;

	see_record(schedule, at, thread && !thread->died ? load : RING_IDLE);
	if (thread) {
		model->first = min(model->first ?: at.time, at.time);
		thread->first_seen = thread->first_seen ?: at.time;
		thread->last_seen = max(thread->last_seen, at.time);
	}
	return thread;
}

struct model_thread *schedule__meet(struct schedule *schedule, struct origin at)
{
	see_record(schedule, at, RING_AS_BEFORE);
	schedule->model->first = min(schedule->model->first ?: at.time, at.time);
	return findnew(schedule, at.pid, at.tid);
}

static void add_name(struct schedule *schedule, struct model_thread *thread, s64 since,
		     const char *name)
{
	if (name && push(schedule, thread->names, thread->nr_names))
		thread->names[thread->nr_names - 1] = (struct thread_name) { since, name };
}

void schedule__name(struct schedule *schedule, struct origin at, const char *name)
{
	struct model_thread *thread = findnew(schedule, at.pid, at.tid);

	if (thread && (at.time || !thread->nr_names))
		add_name(schedule, thread, at.time, model__name(schedule->model, name));
}

static void add_slice(struct schedule *schedule, struct model_thread *thread, struct slice slice)
{
	if (thread->nr_slices)
		slice.start = max(slice.start, thread->slices[thread->nr_slices - 1].start);
	if (push(schedule, thread->slices, thread->nr_slices))
		thread->slices[thread->nr_slices - 1] = slice;
}

static struct slice plain_slice(s64 start, enum thread_state state, u16 cpu)
{
	return (struct slice) { .start = start, .state = state, .cpu = cpu };
}

void schedule__fork(struct schedule *schedule, struct origin at, s32 pid, s32 tid)
{
	struct model_thread *parent = findnew(schedule, at.pid, at.tid);
	struct model_thread *child = findnew(schedule, pid, tid);

	/* One that has only a name so far got it from the end of the recording. */
	if (child && (child->first_seen || child->born || child->pid != pid))
		child = new_thread(schedule, pid, tid);
	if (!child)
		return;

	child->born = at.time;
	child->parent = parent;
	if (parent)
		add_name(schedule, child, at.time, model_thread__name(parent, at.time));
	if (schedule->model->has_switches)
		add_slice(schedule, child, plain_slice(at.time, STATE_RUNNABLE, NO_CPU));
}

/* Until the finish, a slice off the CPU has the CPU that the thread left. */
static void switch_to(struct schedule *schedule, struct model_thread *thread, struct slice slice)
{
	add_slice(schedule, thread, slice);
	draft_of(thread)->stop = (struct slice) { };
}

void schedule__exit(struct schedule *schedule, struct origin at)
{
	struct model_thread *thread = see(schedule, at, RING_IDLE);

	if (!thread)
		return;
	thread->died = at.time;
	if (schedule->model->has_switches)
		switch_to(schedule, thread, plain_slice(at.time, STATE_UNKNOWN, at.cpu));
}

void schedule__switch_in(struct schedule *schedule, struct origin at)
{
	struct model_thread *thread = see(schedule, at, RING_BUSY);

	if (thread && !thread->died)
		switch_to(schedule, thread, plain_slice(at.time, STATE_RUNNING, at.cpu));
}

void schedule__switch_out(struct schedule *schedule, struct origin at, bool is_preempted)
{
	struct model_thread *thread = see(schedule, at, RING_IDLE);
	struct slice slice;

	if (!thread || thread->died)
		return;

	slice = draft_of(thread)->stop;
	slice.start = at.time;
	slice.cpu = at.cpu;
	if (slice.state != STATE_BLOCKED)
		slice.state = is_preempted ? STATE_RUNNABLE : STATE_BLOCKED;
	switch_to(schedule, thread, slice);
}

void schedule__stop(struct schedule *schedule, struct origin at, struct slice stop)
{
	struct model_thread *thread = see(schedule, at, RING_BUSY);

	if (!thread)
		return;
	draft_of(thread)->stop = stop;
	thread->is_event_loop |= stop.wait == WAIT_EVENTS;
}

void schedule__sample(struct schedule *schedule, struct origin at, enum sample_kind kind,
		      struct sample sample)
{
	struct model_thread *thread = see(schedule, at, RING_AS_BEFORE);
	struct samples *samples;

	if (!thread || kind == SAMPLE_NOT_KEPT)
		return;

	samples = kind == SAMPLE_CPU ? &thread->samples :
		  kind == SAMPLE_WRITE ? &thread->writes : &thread->events;
	sample.time = at.time;
	if (push(schedule, samples->at, samples->nr))
		samples->at[samples->nr - 1] = sample;
}

void schedule__traced_as(struct schedule *schedule, struct origin at, s32 traced_tid)
{
	struct model_thread *thread;

	schedule->ids_differ |= at.tid >= 0 && at.tid != traced_tid;
	thread = schedule->ids_differ ? findnew(schedule, at.pid, at.tid) : NULL;
	if (thread && draft_of(thread)->traced_tid != traced_tid) {
		draft_of(thread)->traced_tid = traced_tid;
		schedule->has_failed |= !!hashmap__set(&schedule->tids, traced_tid, at.tid, NULL,
						       NULL);
	}
}

void schedule__wake(struct schedule *schedule, struct origin at, s32 traced_tid, const char *name,
		    struct wake wake, bool has_user_stack)
{
	struct waking *waking = push(schedule, schedule->wakings, schedule->nr_wakings);

	see_record(schedule, at, RING_AS_BEFORE);
	wake.waker = wake.kind <= WAKE_LOOPBACK ? findnew(schedule, at.pid, at.tid) : NULL;
	if (waking)
		*waking = (struct waking) { at.time, wake, traced_tid, has_user_stack, NULL };
	if (name && !hashmap__find(&schedule->traced_names, traced_tid, (long *)NULL)) {
		name = model__name(schedule->model, name);
		schedule->has_failed |= !!hashmap__add(&schedule->traced_names, traced_tid, name);
	}
}

void schedule__lost(struct schedule *schedule, struct origin at, u64 nr_records)
{
	schedule->has_failed |= !!rings__lost(schedule->rings, at, nr_records);
}

void schedule__lost_in_all(struct schedule *schedule, u16 cpu, u64 nr_records)
{
	rings__lost_in_all(schedule->rings, cpu, nr_records);
}

void schedule__overwritable(struct schedule *schedule, struct origin at, size_t size)
{
	rings__overwritable(schedule->rings, at, size);
}

/* Give each thread the list of its wake-ups. */
static void deal_wakings(struct schedule *schedule)
{
	for (size_t i = schedule->nr_wakings; i--;) {
		struct waking *waking = &schedule->wakings[i];
		struct model_thread *thread;
		long tid = waking->traced_tid;

		if (schedule->ids_differ && !hashmap__find(&schedule->tids, tid, &tid))
			continue;
		thread = model__thread(schedule->model, tid, waking->time);
		if (thread) {
			waking->next = draft_of(thread)->wakings;
			draft_of(thread)->wakings = waking;
		}
	}
}

/*
 * Take the wake-ups of @thread up to @end, and return the one that ended a wait from @start
 * on, or NULL. Two events may have sampled it.
 */
static struct waking *take_waking(struct model_thread *thread, s64 start, s64 end)
{
	struct waking **list = &draft_of(thread)->wakings, *found = NULL;

	for (; *list && (*list)->time <= end; *list = (*list)->next) {
		struct waking *waking = *list;

		if (waking->time < start - (s64)EARLY_WAKE_NS)
			continue;
		if (!found || found->time < start)
			found = waking;
		else if (waking->has_user_stack && waking->wake.waker == found->wake.waker)
			found->wake.stack_ref = waking->wake.stack_ref;
	}
	return found;
}

/*
 * Add @slice, which lasts until @end, but for the part that gaps hide. After them, the thread is
 * in the same state only if the event at @end @proves so; it may be in another wait by then.
 */
static void add_seen_part(struct schedule *schedule, struct model_thread *thread,
			  struct slice slice, s64 end, bool proves)
{
	const struct wake *wake = slice.wake;
	s64 hidden_start = slice.start, hidden_end = end;

	if (slice.start >= end)
		return;
	if (slice.state == STATE_UNKNOWN ||
	    !rings__hide(schedule->rings, schedule->model, slice.cpu, &hidden_start, &hidden_end)) {
		add_slice(schedule, thread, slice);
		return;
	}

	slice.wake = NULL;
	if (slice.start < hidden_start)
		add_slice(schedule, thread, slice);
	add_slice(schedule, thread, plain_slice(hidden_start, STATE_UNKNOWN, NO_CPU));
	if (proves && hidden_end < end) {
		slice = plain_slice(hidden_end, slice.state, slice.cpu);
		slice.wake = wake;
		add_slice(schedule, thread, slice);
	}
}

/* Add the time from @slice to @end, which is off the CPU and may have a wake-up in it. */
static void add_wait(struct schedule *schedule, struct model_thread *thread, struct slice slice,
		     s64 end, bool runs_next)
{
	struct waking *waking = take_waking(thread, slice.start, end);
	s64 woken = waking ? max(waking->time, slice.start) : slice.start;

	if (waking && slice.state == STATE_BLOCKED) {
		slice.wake = &schedule->model->wakes[waking - schedule->wakings];
		schedule->model->wakes[waking - schedule->wakings] = waking->wake;
		add_seen_part(schedule, thread, slice, woken, runs_next);
		slice = (struct slice) {
			.start = woken, .stack_ref = slice.stack_ref, .cpu = NO_CPU,
			.state = STATE_RUNNABLE,
		};
	}
	add_seen_part(schedule, thread, slice, end, false);
}

/* Add the time from the switch @slice up to @end. */
static void add_switch(struct schedule *schedule, struct model_thread *thread, struct slice slice,
		       s64 end, bool proves)
{
	if (slice.state == STATE_RUNNING) {
		add_seen_part(schedule, thread, slice, end, proves);
	} else {
		slice.cpu = NO_CPU;
		add_wait(schedule, thread, slice, end, proves);
	}
}

/* The thread leaves its CPU at @out. If it came back in a gap after @start, it ran from then on. */
static bool add_run_after_gap(struct schedule *schedule, struct model_thread *thread, s64 start,
			      const struct slice *out)
{
	s64 end = out->start;

	if (out->state == STATE_RUNNING ||
	    !rings__hide(schedule->rings, schedule->model, out->cpu, &start, &end))
		return false;
	add_seen_part(schedule, thread, plain_slice(end, STATE_RUNNING, out->cpu), out->start,
		      true);
	return true;
}

/* The switch after @slice does not follow from it. If no gap explains that, nothing is known. */
static void add_broken(struct schedule *schedule, struct model_thread *thread,
		       const struct slice *slice)
{
	u16 cpu = slice->state == STATE_RUNNING ? slice->cpu : NO_CPU;
	s64 known_until = slice->start, end = slice__end(slice);

	if (!rings__hide(schedule->rings, schedule->model, cpu, &known_until, &end))
		known_until = slice->start;
	add_switch(schedule, thread, *slice, known_until, false);
	add_slice(schedule, thread, plain_slice(known_until, STATE_UNKNOWN, NO_CPU));
	add_run_after_gap(schedule, thread, known_until, slice + 1);
}

/* A thread that is woken before its first switch has been waiting since before the recording. */
static void add_first_wait(struct schedule *schedule, struct model_thread *thread,
			   const struct slice *first)
{
	struct waking **list = &draft_of(thread)->wakings;
	s64 start = schedule->model->first;

	if (first->start != thread->first_seen)
		return;

	/* With several, it ran before its events were enabled. */
	while (*list && (*list)->next && (*list)->next->time <= first->start) {
		start = first->start;
		*list = (*list)->next;
	}
	if (*list && (*list)->time <= first->start)
		add_wait(schedule, thread,
			 plain_slice(min(start, (*list)->time), STATE_BLOCKED, NO_CPU),
			 first->start, true);
}

static void make_slices(struct schedule *schedule, struct model_thread *thread)
{
	const struct model *model = schedule->model;
	struct slice *switches;
	size_t nr;

	/* One that never left its CPU has no switch, and a child that never ran has only a fork. */
	if (!thread->nr_slices && thread->first_seen && model->has_switches)
		add_slice(schedule, thread, plain_slice(thread->first_seen, STATE_RUNNING, NO_CPU));
	switches = thread->slices;
	nr = thread->first_seen ? thread->nr_slices : 0;
	thread->slices = NULL;
	thread->nr_slices = 0;

	add_slice(schedule, thread, plain_slice(-CLOCK_TIME_MAX, STATE_UNKNOWN, NO_CPU));
	if (nr && switches->state == STATE_RUNNING)
		add_first_wait(schedule, thread, switches);
	else if (nr && !thread->born && !add_run_after_gap(schedule, thread, 0, switches))
		add_seen_part(schedule, thread,
			      plain_slice(thread->first_seen, STATE_RUNNING, switches->cpu),
			      switches->start, true);

	for (const struct slice *slice = switches; slice + 1 < switches + nr; slice++) {
		bool is_running = slice->state == STATE_RUNNING;
		bool runs_next = slice[1].state == STATE_RUNNING;

		if (is_running == runs_next || (is_running && slice->cpu != slice[1].cpu))
			add_broken(schedule, thread, slice);
		else
			add_switch(schedule, thread, *slice, slice__end(slice), true);
	}

	if (nr) {
		const struct slice *last = &switches[nr - 1];
		/* Nothing shows that a thread stayed on a CPU after the last record from there. */
		s64 end = last->state != STATE_RUNNING ? model->last :
			  max(thread->last_seen, rings__last_time(schedule->rings, last->cpu));

		add_switch(schedule, thread, *last, end, false);
		add_slice(schedule, thread, plain_slice(end, STATE_UNKNOWN, NO_CPU));
	}
	add_slice(schedule, thread, plain_slice(INT64_MAX, STATE_UNKNOWN, NO_CPU));
	thread->nr_slices--;
	free(switches);
}

/* A session orders its samples only within a round. */
static void sort_samples(struct samples *samples)
{
	for (size_t i = 1; i < samples->nr; i++) {
		if (samples->at[i].time < samples->at[i - 1].time) {
			qsort(samples->at, samples->nr, sizeof(*samples->at), earliest_first);
			return;
		}
	}
}

/* Give samples without a weight the median time between them, to a power of two. */
static void weigh_samples(struct samples *samples)
{
	s64 period_ns = DEFAULT_PERIOD_NS;

	if (!samples->nr || samples->at->value)
		return;

	for (; period_ns > 1; period_ns /= 2) {
		size_t nr_shorter = 0;

		for (size_t i = 1; i < samples->nr; i++)
			nr_shorter += samples->at[i].time - samples->at[i - 1].time < period_ns / 2;
		if (nr_shorter <= samples->nr / 2)
			break;
	}
	for (size_t i = 0; i < samples->nr; i++)
		samples->at[i].value = period_ns;
}

static void finish_thread(struct schedule *schedule, struct model_thread *thread)
{
	s32 traced_tid = schedule->ids_differ ? draft_of(thread)->traced_tid : thread->tid;
	const char *name;

	make_slices(schedule, thread);
	sort_samples(&thread->samples);
	sort_samples(&thread->writes);
	sort_samples(&thread->events);
	weigh_samples(&thread->samples);
	if (thread->samples.nr)
		schedule->model->period_ns = max_t(u64, schedule->model->period_ns,
						   thread->samples.at->value);

	if (!thread->nr_names && hashmap__find(&schedule->traced_names, traced_tid, &name))
		add_name(schedule, thread, 0, name);
	for (size_t i = 0; thread->first_seen && i < thread->nr_names; i++)
		schedule->has_failed |= !!hashmap__append(&schedule->model->by_name,
							  thread->names[i].name, thread);
}

int schedule__finish(struct schedule *schedule, u32 nr_stack_refs)
{
	struct model *model = schedule->model;
	bool has_failed;

	model->wakes = calloc(schedule->nr_wakings + 1, sizeof(*model->wakes));
	schedule->has_failed |= !model->wakes || stacks__reserve(model->stacks, nr_stack_refs) ||
				rings__finish(schedule->rings, model);
	deal_wakings(schedule);
	for (size_t i = 0; !schedule->has_failed && i < model->nr_threads; i++)
		finish_thread(schedule, model->threads[i]);

	has_failed = schedule->has_failed;
	rings__delete(schedule->rings);
	hashmap__clear(&schedule->tids);
	hashmap__clear(&schedule->traced_names);
	free(schedule->wakings);
	free(schedule);
	return has_failed ? -ENOMEM : 0;
}
