// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <clocks/array.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "path.h"

/* A thread that uses no more CPU time than this between two waits has only looked around. */
#define SHORT_RUN_NS	NSEC_PER_MSEC
/* A convoy can be long. Only damaged records can make a chain go round. */
#define MAX_DEPTH	4096

static int add_step(struct path *path, struct step step)
{
	if (step.start >= step.end)
		return 0;
	if (!array__push(path->steps, path->nr_steps))
		return -ENOMEM;
	path->steps[path->nr_steps - 1] = step;
	return 0;
}

static const struct model_thread *waker_of(const struct slice *slice)
{
	return slice->wake ? slice->wake->waker : NULL;
}

/* The wait or the gap before @slice, if it ends after @start and little ran in between. */
static const struct slice *wait_just_before(const struct slice *slice, s64 start, u64 most_ns)
{
	u64 ran_ns = 0;

	while (slice->start > start && ran_ns <= most_ns) {
		slice--;
		if (slice->state == STATE_BLOCKED || slice->state == STATE_UNKNOWN)
			return slice;
		if (slice->state == STATE_RUNNING)
			ran_ns += slice__end(slice) - slice->start;
	}
	return NULL;
}

static bool has_timed_out(const struct slice *slice)
{
	return slice->wait != WAIT_OTHER && slice->wake && slice->wake->kind == WAKE_TIMER;
}

/* PostgreSQL waits for a lock in epoll, and hands it over with a signal. */
static bool is_event_loop(const struct slice *wait)
{
	return wait->wait == WAIT_EVENTS && wait->wake->kind != WAKE_SIGNAL;
}

/* Python's GIL, Java's monitors and PostgreSQL's locks are waited for again after a timeout. */
s64 path__start_of_retries(const struct slice *wait, s64 start)
{
	const struct slice *earlier;

	while ((earlier = wait_just_before(wait, start, SHORT_RUN_NS)) && has_timed_out(earlier) &&
	       earlier->wait == wait->wait && earlier->site == wait->site)
		wait = earlier;
	return wait->start;
}

/*
 * Does @wait stand in the same queue as the wait that it holds up? Then it was not holding that
 * lock beforehand. Until both stacks are loaded, that is taken to be so.
 */
static bool is_fellow_victim(const struct path *path, size_t hop, const struct slice *wait)
{
	const struct slice *held_up = path->hops[hop].wait;
	const struct stack *ours, *theirs;

	if (!held_up || held_up->wait != WAIT_FUTEX || wait->wait != WAIT_FUTEX)
		return false;
	ours = stacks__get(path->model->stacks, wait->stack_ref);
	theirs = stacks__get(path->model->stacks, held_up->stack_ref);
	return !ours || !theirs || ours->function == theirs->function;
}

/*
 * When @thread last woke @server from @start to @end, or else the thread that then forked @server.
 * INT64_MAX if it did neither.
 */
static s64 handed_over_at(const struct model_thread *thread, const struct model_thread *server,
			  s64 start, s64 end)
{
	for (const struct slice *slice = model_thread__slice(server, end);
	     slice->start > start; slice--) {
		if (waker_of(slice - 1) == thread)
			return slice->start;
	}
	if (server->parent && server->born > start && server->born < end)
		return handed_over_at(thread, server->parent, start, server->born);
	return INT64_MAX;
}

/*
 * While an event loop waits for a reply, it wakes up for other requests. The wait for that reply
 * began when the loop handed over the work, however many wake-ups ago that was.
 */
static s64 start_of_call(const struct model_thread *thread, const struct model_thread *server,
			 const struct slice *wait, s64 start)
{
	s64 asked = handed_over_at(thread, server, start, slice__end(wait));
	const struct slice *earlier;

	while (asked < wait->start && (earlier = wait_just_before(wait, asked, 5 * SHORT_RUN_NS)) &&
	       earlier->wait == WAIT_EVENTS)
		wait = earlier;
	return wait->start;
}

/* Did @thread give @server work just after @start, which it was still waiting in at @time? */
static bool is_stuck_in_call(const struct model_thread *thread, const struct model_thread *server,
			     s64 start, s64 time)
{
	s64 asked = handed_over_at(thread, server, start, time);
	const struct slice *now = model_thread__slice(server, time - 1);

	if (asked > start + 5 * SHORT_RUN_NS || waker_of(now) == thread)
		return false;
	for_each_slice(slice, server, start, asked) {
		if (waker_of(slice) == thread && now->state == STATE_BLOCKED &&
		    slice->site == now->site)
			return false;
	}
	return now->state != STATE_UNKNOWN;
}

/*
 * A reply that comes while the loop runs wakes nobody, so the last wait may have been ended by
 * @other, which served a later request. Find the one thread like it that has had work from the
 * loop since the start.
 */
static const struct model_thread *first_server(const struct model *model,
					       const struct model_thread *thread,
					       const struct model_thread *other, s64 start, s64 end)
{
	const char *name = model_thread__name(other, end);
	const struct model_thread *found = NULL;

	for (size_t i = 0; i < model->nr_threads; i++) {
		const struct model_thread *server = model->threads[i];

		if (server == thread || !model_thread__has_schedule(server) ||
		    model_thread__name(server, end) != name ||
		    !is_stuck_in_call(thread, server, start, end))
			continue;
		if (found)
			return NULL;
		found = server;
	}
	return found;
}

static enum step_kind kind_of(const struct slice *slice)
{
	static const enum step_kind by_wake[WAKE_NR] = {
		[WAKE_THREAD] = STEP_BLOCKED, [WAKE_SIGNAL] = STEP_BLOCKED,
		[WAKE_LOOPBACK] = STEP_NETWORK,
		[WAKE_TIMER] = STEP_TIMER, [WAKE_DISK] = STEP_DISK, [WAKE_NETWORK] = STEP_NETWORK,
		[WAKE_INTERRUPT] = STEP_INTERRUPT,
	};

	if (slice->state == STATE_RUNNING || slice->state == STATE_RUNNABLE)
		return slice->state == STATE_RUNNING ? STEP_RUNNING : STEP_RUNNABLE;
	if (slice->wake)
		return by_wake[slice->wake->kind];
	/* A wait that runs into a gap was ended by something in there. */
	return slice->state == STATE_BLOCKED && slice[1].state != STATE_UNKNOWN ? STEP_BLOCKED :
										  STEP_UNKNOWN;
}

static int add_hop(struct path *path, const struct step *step)
{
	if (!array__push(path->hops, path->nr_hops))
		return -ENOMEM;
	path->hops[path->nr_hops - 1] = (struct hop) { step->thread, step->slice, step->hop };
	return 0;
}

/* An estimate, since the summed slices at both ends are taken to be even. */
static u64 running_ns(const struct model_thread *thread, s64 start, s64 end)
{
	u64 ns = 0;

	for_each_slice(slice, thread, start, end) {
		const struct sum *sum = model_thread__sum(thread, slice);
		u64 inside_ns = slice__overlap_ns(slice, start, end);

		if (sum)
			ns += (double)sum->ns[STATE_RUNNING] * inside_ns /
			      (slice__end(slice) - slice->start);
		else if (slice->state == STATE_RUNNING)
			ns += inside_ns;
	}
	return ns;
}

/* Add @step as the last @ns of its time, which then ends that much earlier. */
static int add_part(struct path *path, struct step *step, enum step_kind kind, u64 ns)
{
	struct step part = *step;

	part.kind = kind;
	part.start = part.end - ns;
	step->end = part.start;
	return add_step(path, part);
}

/*
 * Add the blocked @ns of a summed slice, for which @step has the sampled wait. Its waker cannot be
 * followed wait by wait. But what that ran beyond our other time, it ran while we were blocked.
 */
static int add_short_waits(struct path *path, struct step *step, u64 ns)
{
	const struct model_thread *waker = waker_of(step->slice);
	u64 other_ns = step->summed_end - step->summed_start - ns, ran_ns;
	struct step theirs = *step;

	/* A timeout does not show who would have ended the wait at a later try. */
	if (!waker)
		return add_part(path, step, step->slice->wake && !has_timed_out(step->slice) ?
				kind_of(step->slice) : STEP_BLOCKED, ns);
	if (is_event_loop(step->slice))
		return add_part(path, step, STEP_EVENTS, ns);

	ran_ns = running_ns(waker, step->summed_start, step->summed_end);
	ran_ns = ran_ns > other_ns ? min(ran_ns - other_ns, ns) : 0;
	if (ran_ns && add_hop(path, step))
		return -ENOMEM;
	theirs.thread = waker;
	theirs.slice = model_thread__slice(waker, step->end - 1);
	theirs.hop = path->nr_hops - 1;
	step->end -= ran_ns;
	return add_part(path, &theirs, STEP_RUNNING, ran_ns) ?:
	       add_part(path, step, STEP_BLOCKED, ns - ran_ns);
}

/* Add the steps of the summed slice of @step. The walk that it is part of goes up to @last. */
static int add_sum(struct path *path, struct step step, s64 last)
{
	const struct sum *sum = model_thread__sum(step.thread, step.slice);
	u64 ns[STATE_NR] = { };
	int err;

	step.summed_start = step.start;
	step.summed_end = step.end;
	model_thread__split(step.thread, step.start, step.end, ns);
	err = add_part(path, &step, step.kind, ns[STATE_UNKNOWN]) ?:
	      add_part(path, &step, STEP_RUNNING, ns[STATE_RUNNING]) ?:
	      add_part(path, &step, STEP_RUNNABLE, ns[STATE_RUNNABLE]);
	step.slice = sum__sampled_before(sum, last) ?: step.slice;
	return err ?: add_short_waits(path, &step, ns[STATE_BLOCKED]);
}

static int walk(struct path *path, const struct model_thread *thread, s64 start, s64 end,
		size_t hop, int depth);

/* Go on to @next, which held up @step. */
static int follow(struct path *path, struct step step, const struct model_thread *next, int depth)
{
	if (depth == MAX_DEPTH) {
		step.kind = STEP_UNKNOWN;
		return add_step(path, step);
	}
	return add_hop(path, &step) ?:
	       walk(path, next, step.start, step.end, path->nr_hops - 1, depth + 1);
}

static int walk(struct path *path, const struct model_thread *thread, s64 start, s64 end,
		size_t hop, int depth)
{
	/* What ended the latest wait for events, and a timed wait that may be a retry. */
	const struct slice *last_events = NULL, *doubtful = NULL;
	s64 last = end;
	int err = 0;

	if (!model_thread__has_schedule(thread))
		return add_step(path, (struct step) {
			start, end, hop ? STEP_OUTSIDE : STEP_UNKNOWN, thread, thread->slices, hop,
			0, 0,
		});

	while (!err && end > start) {
		const struct slice *slice = model_thread__slice(thread, end - 1);
		const struct model_thread *waker = waker_of(slice);
		struct step step = { slice->start, end, kind_of(slice), thread, slice, hop, 0, 0 };

		/* A gap hides whether the timed waits just before it went on as retries. */
		if (slice == doubtful && has_timed_out(slice))
			step.kind = STEP_UNKNOWN;
		if (step.kind == STEP_UNKNOWN)
			doubtful = wait_just_before(slice, start, SHORT_RUN_NS);
		/* Of the time before it was followed, an outsider has no more than its states. */
		if (hop && thread->is_outsider && !slice->wake && !slice->stack_ref &&
		    (slice->state == STATE_UNKNOWN || slice->state == STATE_BLOCKED) &&
		    !gaps__find(&path->model->losses, max(step.start, start), end))
			step.kind = STEP_OUTSIDE;

		if (waker && is_event_loop(slice)) {
			if (last_events && waker != waker_of(last_events) &&
			    handed_over_at(thread, waker, start, end) == INT64_MAX)
				waker = first_server(path->model, thread, waker_of(last_events),
						     start, end);
			if (waker)
				step.start = start_of_call(thread, waker, slice, start);
			else
				step.kind = STEP_EVENTS;
			last_events = last_events ?: slice;
		} else if (waker) {
			step.start = path__start_of_retries(slice, start);
			if (step.start > start && is_fellow_victim(path, hop, slice))
				step.start = start;
		} else if (slice == thread->slices && thread->parent && end <= thread->born) {
			waker = thread->parent;
			step.slice = NULL;
		}

		step.start = max(step.start, start);
		err = waker ? follow(path, step, waker, depth) :
		      slice->sum ? add_sum(path, step, last) : add_step(path, step);
		end = step.start;
	}
	return err;
}

int path__walk(struct path *path, const struct model_thread *thread, s64 start, s64 end)
{
	if (!path->nr_hops && !array__push(path->hops, path->nr_hops))
		return -ENOMEM;
	return walk(path, thread, start, end, 0, 0);
}

int step__visit_stacks(const struct step *step, struct model *model, stack_visitor visit,
		       void *context)
{
	const struct slice *slice = step->slice;
	int ret = 0;

	if (!step->summed_end)
		return model__visit_stacks(model, step->thread, step->start, step->end, visit,
					   context);
	if (step->kind != STEP_RUNNING)
		return slice->state != STATE_BLOCKED ? 0 :
		       visit(context, STATE_BLOCKED, stacks__get(model->stacks, slice->stack_ref),
			     step->end - step->start, slice->wake);

	for_each_sample(sample, &step->thread->samples, step->summed_start, step->summed_end) {
		ret = ret ?: visit(context, STATE_RUNNING,
				   stacks__get(model->stacks, sample->stack_ref), sample->value,
				   NULL);
	}
	return ret;
}

void path__exit(struct path *path)
{
	free(path->steps);
	free(path->hops);
}
