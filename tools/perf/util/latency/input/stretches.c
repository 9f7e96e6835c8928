// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <clocks/array.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "push.h"
#include "stretches.h"

/* Of the stamps in this much time, one ties the two clocks together. */
#define TIE_EVERY_NS	(20 * (s64)NSEC_PER_MSEC)
/* perf notes a fork and an exit at most this far from where the BPF program does. */
#define EDGE_NS		((s64)NSEC_PER_MSEC)
#define MAX_NS		((u64)CLOCK_TIME_MAX / 4)

/* At @mono_ns on CLOCK_MONOTONIC, the clock of the samples showed @time. */
struct tie {
	s64 mono_ns, time;
};

struct stretch {
	struct wait_record record;
	struct model_thread *thread;
	struct slice place;
};

struct ending {
	struct wake_record record;
	struct wake wake;
};

struct stretches {
	struct tie *ties;
	struct stretch *at;
	struct ending *endings;
	size_t nr_ties, nr, nr_endings;
	bool has_failed;
	/* The rest is for the finish. The slices of @thread go up to @end so far. */
	struct model *model;
	struct model_thread *thread;
	s64 end;
	bool hides_writes;
};

struct stretches *stretches__new(void)
{
	return calloc(1, sizeof(struct stretches));
}

/* A sample is taken just after its stamp, so the least difference is nearest to the truth. */
static void add_tie(struct stretches *stretches, struct tie tie)
{
	struct tie *last = stretches->nr_ties ? &stretches->ties[stretches->nr_ties - 1] : NULL;

	if (last && (tie.mono_ns <= last->mono_ns || tie.time < last->time))
		return;
	if (!last || tie.mono_ns / TIE_EVERY_NS != last->mono_ns / TIE_EVERY_NS)
		last = push(stretches, stretches->ties, stretches->nr_ties);
	else if (tie.time - tie.mono_ns >= last->time - last->mono_ns)
		return;
	if (last)
		*last = tie;
}

static s64 sample_time(const struct stretches *stretches, s64 mono_ns)
{
	size_t nr = count_before(stretches->ties, stretches->nr_ties, sizeof(struct tie), mono_ns);
	const struct tie *tie = &stretches->ties[nr - !!nr];
	s64 since_ns = mono_ns - tie->mono_ns, span_ns, drift_ns;

	if (!nr || nr == stretches->nr_ties)
		return tie->time + since_ns;
	span_ns = tie[1].mono_ns - tie->mono_ns;
	drift_ns = tie[1].time - tie->time - span_ns;
	return tie->time + since_ns + (s64)((double)drift_ns * since_ns / span_ns);
}

static bool is_sound(const struct wait_record *record)
{
	u64 summed_ns = record->in_ns - record->since_ns;

	return record->since_ns && record->since_ns <= record->in_ns &&
	       record->in_ns <= record->out_ns && record->out_ns <= record->woken_ns &&
	       record->woken_ns <= record->end_ns && record->end_ns <= MAX_NS &&
	       record->running_ns <= summed_ns &&
	       record->runnable_ns <= summed_ns - record->running_ns;
}

void stretches__add(struct stretches *stretches, s64 time, struct model_thread *thread,
		    const struct wait_record *record, struct slice place)
{
	if (record->stamp_ns && record->stamp_ns <= MAX_NS)
		add_tie(stretches, (struct tie) { record->stamp_ns, time });
	if (thread && is_sound(record) && push(stretches, stretches->at, stretches->nr))
		stretches->at[stretches->nr - 1] = (struct stretch) { *record, thread, place };
}

void stretches__wake(struct stretches *stretches, const struct wake_record *record,
		     struct wake wake)
{
	if (push(stretches, stretches->endings, stretches->nr_endings))
		stretches->endings[stretches->nr_endings - 1] = (struct ending) { *record, wake };
}

static int compare(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static int by_wait(const void *left, const void *right)
{
	const struct wake_record *a = left, *b = right;

	return compare(a->woken_ns, b->woken_ns) ?: compare(a->tid, b->tid);
}

/* Of the records of one stretch, the last is the one that says the most. */
static int by_thread_and_time(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return compare((uintptr_t)a->thread, (uintptr_t)b->thread) ?:
	       compare(a->record.since_ns, b->record.since_ns) ?:
	       compare(a->record.end_ns, b->record.end_ns) ?:
	       compare(a->place.stack_ref, b->place.stack_ref);
}

/* Add @slice from the end of the last one up to @end. */
static void add(struct stretches *stretches, struct slice slice, s64 end)
{
	struct model_thread *thread = stretches->thread;
	struct slice *last = thread->nr_slices ? &thread->slices[thread->nr_slices - 1] : NULL;

	if (end <= stretches->end)
		return;
	slice.start = stretches->end;
	slice.hides_writes = stretches->hides_writes;
	stretches->end = end;

	if (slice.state == STATE_RUNNING || slice.sum) {
		thread->first_seen = min(thread->first_seen ?: slice.start, slice.start);
		thread->last_seen = max(thread->last_seen, end);
	}
	/* A record can end in the middle of a run. */
	if (last && last->state == STATE_RUNNING && slice.state == STATE_RUNNING &&
	    last->cpu == slice.cpu)
		last->hides_writes |= slice.hides_writes;
	else if (push(stretches, thread->slices, thread->nr_slices))
		thread->slices[thread->nr_slices - 1] = slice;
}

static void add_plain(struct stretches *stretches, enum thread_state state, u16 cpu, s64 end)
{
	add(stretches, (struct slice) { .state = state, .cpu = cpu }, end);
}

/* Where samples of CPU time may be lost, those that remain could name the wrong function. */
static void add_run(struct stretches *stretches, u16 cpu, s64 end)
{
	const struct gap *gap;

	while (stretches->end < end &&
	       (gap = gaps__find(&stretches->model->losses, stretches->end, end))) {
		add_plain(stretches, STATE_RUNNING, cpu, gap->start);
		add_plain(stretches, STATE_UNKNOWN, NO_CPU, min(gap->end, end));
	}
	add_plain(stretches, STATE_RUNNING, cpu, end);
}

static void add_sum(struct stretches *stretches, const struct wait_record *record, u16 cpu)
{
	s64 start = sample_time(stretches, record->since_ns);
	s64 end = sample_time(stretches, record->in_ns);
	struct model_thread *thread = stretches->thread;
	u64 summed_ns = record->in_ns - record->since_ns;
	double rate = (double)(end - start) / (summed_ns ?: 1);
	struct sum *sum;

	if (start >= end || start != stretches->end ||
	    gaps__find(&stretches->model->losses, start, end)) {
		add_plain(stretches, STATE_UNKNOWN, NO_CPU, end);
		return;
	}

	sum = push(stretches, thread->sums, thread->nr_sums);
	if (!sum)
		return;
	*sum = (struct sum) { .ns[STATE_RUNNING] = record->running_ns * rate };
	sum->ns[STATE_RUNNABLE] = record->runnable_ns * rate;
	sum->ns[STATE_BLOCKED] = end - start - min_t(u64, end - start, sum->ns[STATE_RUNNING] +
						     sum->ns[STATE_RUNNABLE]);
	add(stretches, (struct slice) {
		.state = STATE_UNKNOWN, .cpu = record->flags & WAIT_HAS_MOVED ? NO_CPU : cpu,
		.sum = thread->nr_sums,
	}, end);
	stretches->model->has_sums |= !(record->flags & WAIT_IS_OUTSIDER);
}

static const struct wake *find_wake(struct stretches *stretches, const struct stretch *stretch)
{
	struct wake_record key = { stretch->thread->tid, stretch->record.woken_ns, 0 };
	const struct ending *ending = stretches->nr_endings ?
		bsearch(&key, stretches->endings, stretches->nr_endings, sizeof(*ending), by_wait) :
		NULL;

	return ending ? &stretches->model->wakes[ending - stretches->endings] : NULL;
}

static void add_stretch(struct stretches *stretches, const struct stretch *stretch)
{
	const struct wait_record *record = &stretch->record;
	u16 cpu = min_t(u64, record->flags >> WAIT_CPU_SHIFT, NO_CPU);
	s64 start = sample_time(stretches, record->since_ns), born = stretch->thread->born;
	struct slice wait = stretch->place;

	if (born > stretches->end && born < start && start - born < EDGE_NS) {
		add_plain(stretches, STATE_UNKNOWN, NO_CPU, born);
		add_plain(stretches, STATE_RUNNABLE, NO_CPU, start);
	}
	add_plain(stretches, STATE_UNKNOWN, NO_CPU, start);

	stretches->hides_writes = record->flags & WAIT_HIDES_WRITES;
	add_sum(stretches, record, cpu);
	add_run(stretches, cpu, sample_time(stretches, record->out_ns));
	stretches->hides_writes = false;

	wait.state = STATE_BLOCKED;
	wait.cpu = NO_CPU;
	wait.wake = find_wake(stretches, stretch);
	wait.is_sampled = !!(record->flags & WAIT_IS_SAMPLED);
	add(stretches, wait, sample_time(stretches, record->woken_ns));
	add(stretches, (struct slice) {
		.state = STATE_RUNNABLE, .cpu = NO_CPU, .stack_ref = wait.stack_ref,
	}, sample_time(stretches, record->end_ns));
	stretch->thread->is_event_loop |= wait.wait == WAIT_EVENTS;
}

/* The blocked time of each sum goes with the next wait that was picked by time. */
static void link_sums(struct model_thread *thread)
{
	const struct slice *sampled = NULL;

	for (size_t i = thread->nr_slices; i--;) {
		const struct slice *slice = &thread->slices[i];

		if (slice->sum)
			thread->sums[slice->sum - 1].sampled = sampled;
		else if (slice->is_sampled || slice->state == STATE_UNKNOWN)
			sampled = slice->is_sampled ? slice : NULL;
	}
}

/* Returns the first record of the next thread. */
static const struct stretch *add_thread(struct stretches *stretches, const struct stretch *stretch)
{
	const struct stretch *end = stretches->at + stretches->nr;
	struct model_thread *thread = stretch->thread;

	free(thread->slices);
	thread->slices = NULL;
	thread->nr_slices = 0;
	thread->is_outsider = true;
	stretches->thread = thread;
	stretches->end = -CLOCK_TIME_MAX;

	for (; stretch < end && stretch->thread == thread; stretch++) {
		thread->is_outsider &= !!(stretch->record.flags & WAIT_IS_OUTSIDER);
		if (stretch + 1 == end || stretch[1].thread != thread ||
		    stretch[1].record.since_ns != stretch->record.since_ns)
			add_stretch(stretches, stretch);
	}
	if (!stretches->has_failed && thread->died && thread->died - stretches->end < EDGE_NS)
		add_run(stretches, thread->slices[thread->nr_slices - 1].cpu, thread->died);

	/* One more slice gives the end of the last. */
	add_plain(stretches, STATE_UNKNOWN, NO_CPU, INT64_MAX);
	if (push(stretches, thread->slices, thread->nr_slices)) {
		thread->slices[--thread->nr_slices] = (struct slice) {
			.start = INT64_MAX, .state = STATE_UNKNOWN, .cpu = NO_CPU,
		};
		link_sums(thread);
	}
	return stretch;
}

int stretches__finish(struct stretches *stretches, struct model *model)
{
	const struct stretch *stretch = stretches->at;
	bool has_failed;

	if (stretches->nr)
		qsort(stretches->at, stretches->nr, sizeof(*stretch), by_thread_and_time);
	if (stretches->nr_endings)
		qsort(stretches->endings, stretches->nr_endings, sizeof(struct ending), by_wait);

	free(model->wakes);
	model->wakes = calloc(stretches->nr_endings + 1, sizeof(*model->wakes));
	stretches->has_failed |= !model->wakes;
	for (size_t i = 0; model->wakes && i < stretches->nr_endings; i++)
		model->wakes[i] = stretches->endings[i].wake;

	model->has_switches = true;
	model->has_wakes = true;
	model->has_wait_stacks = true;
	stretches->model = model;
	while (!stretches->has_failed && stretches->nr_ties &&
	       stretch < stretches->at + stretches->nr)
		stretch = add_thread(stretches, stretch);

	has_failed = stretches->has_failed;
	free(stretches->ties);
	free(stretches->at);
	free(stretches->endings);
	free(stretches);
	return has_failed ? -ENOMEM : 0;
}
