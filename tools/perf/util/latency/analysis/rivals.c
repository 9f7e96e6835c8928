// SPDX-License-Identifier: GPL-2.0
/* Why a thread had no CPU: its cgroup's quota, or other threads. And who else used a disk. */
#include <errno.h>
#include <linux/kernel.h>

#include "util/latency/model/runs.h"
#include "cause.h"
#include "profile.h"

struct contest {
	struct model *model;
	const struct model_thread *victim;
	/* The time at hand, and the CPUs that the victim left and came back to. */
	s64 start, end;
	u16 cpus[2];
	/* The victim may not have wanted a CPU for this much of that time. */
	u64 excused_ns;
	bool has_sums;
	/* By thread. The parts are functions. */
	struct tally threads;
	struct share *share;
};

static int add_function(void *context, enum thread_state state, const struct stack *stack, u64 ns,
			const struct wake *wake __maybe_unused)
{
	struct contest *contest = context;

	return state == STATE_RUNNING && stack &&
	       !share__add_part(contest->share, stack->function, ns, NULL) ? -ENOMEM : 0;
}

static int add_running(struct contest *contest, const struct model_thread *thread, s64 start,
		       s64 end)
{
	u64 ns[STATE_NR] = { };

	model_thread__split(thread, start, end, ns);
	if (ns[STATE_RUNNING] <= contest->excused_ns)
		return 0;

	contest->share = tally__add(&contest->threads, thread,
				    ns[STATE_RUNNING] - contest->excused_ns, NULL);
	if (!contest->share)
		return -ENOMEM;
	return model__visit_stacks(contest->model, thread, start, end, add_function, contest);
}

static int add_neighbour(const struct run *run, void *context)
{
	struct contest *contest = context;

	contest->has_sums |= !!model_thread__slice(run->thread, run->start)->sum;
	if (run->thread == contest->victim || run->cpu == NO_CPU ||
	    (run->cpu != contest->cpus[0] && run->cpu != contest->cpus[1]))
		return 0;
	return add_running(contest, run->thread, max(run->start, contest->start),
			   min(run->end, contest->end));
}

/* The recorder reads the time throttled now and then, so this is only near the truth. */
bool step__is_throttled(const struct step *step)
{
	const struct quota *quota = step->thread->cgroup;
	u64 ns = 0;
	size_t i;

	if (!quota)
		return false;

	i = count_before(&quota->throttles->end, quota->nr_throttles, sizeof(*quota->throttles),
			 step->start);
	for (; i < quota->nr_throttles && quota->throttles[i].start <= slice__end(step->slice); i++)
		ns += quota->throttles[i].ns;
	return 2 * ns >= (u64)(slice__end(step->slice) - step->slice->start);
}

/* Whoever ran in the period before a throttled wait used up the quota. */
static int add_spenders(struct contest *contest, const struct quota *quota, const struct step *step)
{
	s64 start = max(contest->end, slice__end(step->slice) - (s64)quota->period_ns);
	int err = 0;

	contest->end = slice__end(step->slice);
	for (size_t i = 0; !err && i < quota->nr_threads; i++)
		err = add_running(contest, quota->threads[i], start, contest->end);
	return err;
}

/* The waits for a CPU can be anywhere in a summed slice, so only some of a rival's time counts. */
static int add_summed_rivals(struct contest *contest, const struct step *step)
{
	u64 ns[STATE_NR] = { };
	int err;

	model_thread__split(step->thread, step->summed_start, step->summed_end, ns);
	contest->start = step->summed_start;
	contest->end = step->summed_end;
	contest->cpus[0] = step->slice->cpu;
	contest->cpus[1] = NO_CPU;
	contest->excused_ns = ns[STATE_BLOCKED] + ns[STATE_UNKNOWN];
	err = model__visit_runs(contest->model, contest->start, contest->end, add_neighbour,
				contest);
	contest->excused_ns = 0;
	return err;
}

static int find_cpu_rivals(struct cause *cause, struct contest *contest, const struct step **steps,
			   size_t nr)
{
	u64 ns[2] = { };
	int err = 0;

	for (size_t i = 0; i < nr; i++)
		ns[step__is_throttled(steps[i])] += steps[i]->end - steps[i]->start;
	cause->quota = ns[true] > ns[false] ? cause->thread->cgroup : NULL;

	for (size_t i = 0; !err && i < nr; i++) {
		const struct slice *slice = steps[i]->slice;

		if (cause->quota) {
			if (step__is_throttled(steps[i]))
				err = add_spenders(contest, cause->quota, steps[i]);
			continue;
		}
		if (steps[i]->summed_end) {
			err = add_summed_rivals(contest, steps[i]);
			continue;
		}
		contest->start = steps[i]->start;
		contest->end = steps[i]->end;
		contest->cpus[1] = slice[1].cpu;
		/* A preempted thread stays in the queue of its CPU until it is moved. */
		contest->cpus[0] = slice[-1].state == STATE_RUNNING ? slice[-1].cpu : slice[1].cpu;
		if (contest->cpus[0] != contest->cpus[1])
			contest->cpus[1] = NO_CPU;
		err = model__visit_runs(contest->model, contest->start, contest->end,
					add_neighbour, contest);
	}
	return err;
}

static int add_disk_user(const struct run *run, void *context)
{
	struct contest *contest = context;

	if (run->thread->pid == contest->victim->pid)
		return 0;
	for_each_slice(slice, run->thread, contest->start, contest->end) {
		if (slice->wake && slice->wake->kind == WAKE_DISK &&
		    !tally__add(&contest->threads, run->thread,
				slice__overlap_ns(slice, contest->start, contest->end), NULL))
			return -ENOMEM;
	}
	return 0;
}

int cause__find_rivals(struct cause *cause, struct model *model, const struct step **steps,
		       size_t nr)
{
	struct contest contest = { .model = model, .victim = cause->thread };
	int err = 0;

	if (cause->kind == STEP_RUNNABLE) {
		err = find_cpu_rivals(cause, &contest, steps, nr);
	} else if (cause->kind == STEP_DISK) {
		contest.start = cause->start;
		contest.end = cause->end;
		err = model__visit_running_threads(model, cause->start, cause->end, add_disk_user,
						   &contest);
	}

	cause->has_summed_rivals = contest.has_sums;
	tally__sort(&contest.threads);
	for_each_share(share, &contest.threads) {
		/* A thread with a small part of the time, or of the quota, is no cause. */
		u64 least_ns = (cause->quota ? contest.threads.ns : cause->ns) / 10;
		const struct share *top = share->parts ? share->parts->shares : NULL;

		if (cause->nr_rivals == CAUSE_RIVALS || share->ns < least_ns)
			break;
		cause->rivals[cause->nr_rivals++] = (struct rival) {
			share->key, top && 2 * top->ns > share->ns ? top->key : NULL, share->ns,
		};
	}
	tally__exit(&contest.threads);
	return err;
}
