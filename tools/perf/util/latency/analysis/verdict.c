// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/latency/model/runs.h"
#include "verdict.h"

#define FEW_SAMPLES	10
/* A goroutine that runs within so many periods of a span, and in it, goes on beyond the span. */
#define NEAR_PERIODS	20

/* It must lead by more than the unknown time, so that missing records cannot have changed it. */
static void choose_state(struct verdict *verdict)
{
	const u64 *ns = verdict->profile.ns;
	u64 foreign_ns = verdict->foreign.end - verdict->foreign.start;
	u64 best_ns = foreign_ns, second_ns = 0;
	enum thread_state best = STATE_UNKNOWN;

	for (enum thread_state state = 0; state < STATE_UNKNOWN; state++) {
		second_ns = max(second_ns, min(ns[state], best_ns));
		if (ns[state] > best_ns) {
			best_ns = ns[state];
			best = state;
		}
	}
	if (best_ns < second_ns + ns[STATE_UNKNOWN] + !!ns[STATE_UNKNOWN] || !best_ns)
		return;
	verdict->state = best;
	verdict->is_foreign = best == STATE_UNKNOWN;
}

static void choose_function(struct verdict *verdict, const struct model *model)
{
	const struct profile *profile = &verdict->profile;
	/* A thread that is kept waiting for a CPU is in the function that it runs. */
	enum thread_state state = verdict->state == STATE_BLOCKED ? STATE_BLOCKED : STATE_RUNNING;
	const struct share *top = profile__top(profile, state, profile->ns[STATE_UNKNOWN]);
	bool has_few = profile->stacks[STATE_RUNNING].count < FEW_SAMPLES;

	if (verdict->state == STATE_RUNNABLE) {
		verdict->function_ns = profile->ns[STATE_RUNNABLE];
		verdict->function = top && top->example && !has_few ? top->key : NULL;
		return;
	}

	if (top && top->key == function_in_kernel)
		verdict->notes |= BIT(NOTE_IN_KERNEL);
	else if (state == STATE_RUNNING && has_few && model->has_cpu_samples)
		verdict->notes |= BIT(NOTE_FEW_SAMPLES);
	if (!top)
		return;

	verdict->function = top->key;
	verdict->function_ns = profile__function_ns(profile, state, top->key);
	verdict->nr_samples = state == STATE_RUNNING && top->example ? top->count : 0;
}

static const struct stack *top_stack(const struct profile *profile, enum thread_state state)
{
	return profile->functions[state].nr ? profile->functions[state].shares->example : NULL;
}

struct goroutine_search {
	struct model *model;
	const struct owner *owner;
	u32 goroutine;
	s64 margin_ns;
	/* Its samples by function, inside the span and near it. */
	struct tally inside, outside;
};

static int add_goroutine_samples(const struct run *run, void *context)
{
	struct goroutine_search *search = context;
	const struct owner *owner = search->owner;

	if (run->thread->pid != owner->thread->pid)
		return 0;

	for_each_sample(sample, &run->thread->samples, owner->start - search->margin_ns,
			owner->end + search->margin_ns) {
		bool is_inside = sample->time >= time_before(owner->start, owner->bound) &&
				 sample->time < time_after(owner->end, owner->bound);
		const struct stack *stack;

		if (sample->goroutine != search->goroutine)
			continue;
		stack = stacks__get(search->model->stacks, sample->stack_ref);
		if (stack && !tally__add(is_inside ? &search->inside : &search->outside,
					 stack->function, sample->value, stack))
			return -ENOMEM;
	}
	return 0;
}

/*
 * Goroutines share threads, and only samples show which one runs. The request's own runs at the
 * end of the span. So take the one that was sampled last, on whichever threads it ran, if it
 * computed for most of the span and did not do the same just before or after.
 */
static int follow_goroutine(struct verdict *verdict, struct model *model)
{
	const struct owner *owner = &verdict->request->owner;
	struct goroutine_search search = {
		.model = model, .owner = owner, .margin_ns = NEAR_PERIODS * model->period_ns,
	};
	const struct share *top;
	int err = 0;

	for_each_sample(sample, &owner->thread->samples, owner->end - 3 * (s64)model->period_ns,
			owner->end)
		search.goroutine = sample->goroutine ?: search.goroutine;
	if (search.goroutine)
		err = model__visit_running_threads(model, owner->start - search.margin_ns,
						   owner->end + search.margin_ns,
						   add_goroutine_samples, &search);

	tally__sort(&search.inside);
	top = search.inside.shares;
	if (top && 2 * search.inside.ns > (u64)(owner->end - owner->start) &&
	    !tally__find(&search.outside, top->key)) {
		verdict->state = STATE_RUNNING;
		verdict->function = top->key;
		verdict->function_ns = min_t(u64, top->ns, (owner->end - owner->start));
		verdict->nr_samples = top->count;
		verdict->cause = (struct cause) {
			.kind = STEP_RUNNING, .thread = owner->thread, .nr_threads = 1,
			.function = top->key, .stack = top->example, .ns = verdict->function_ns,
			.start = owner->start, .end = owner->end, .is_own = true,
		};
	} else {
		verdict->notes |= BIT(NOTE_GOROUTINES);
		verdict->may_be_others = true;
	}
	tally__exit(&search.inside);
	tally__exit(&search.outside);
	return err;
}

static int find_cause(struct verdict *verdict, struct model *model)
{
	const struct owner *owner = &verdict->request->owner;
	const struct foreign_work *foreign = &verdict->foreign;
	struct path path = { .model = model };
	int err;

	if (verdict->is_foreign)
		err = path__walk(&path, owner->thread, foreign->start, foreign->end);
	else
		err = path__walk(&path, owner->thread, foreign->end, owner->end) ?:
		      path__walk(&path, owner->thread, owner->start, foreign->start);
	err = err ?: cause__find(&verdict->cause, model, &path);
	path__exit(&path);
	return err;
}

u32 model__notes(const struct model *model)
{
	u32 notes = (model->has_cpu_samples ? 0 : BIT(NOTE_NO_CPU_SAMPLES)) |
		    (model->rebuilt_file ? BIT(NOTE_REBUILT) : 0);

	if (!model->has_switches)
		return notes | BIT(NOTE_NO_SWITCHES);
	return notes | (model->has_wait_stacks ? 0 : BIT(NOTE_NO_BLOCKED_STACKS)) |
	       (model->has_wakes ? 0 : BIT(NOTE_NO_WAKERS));
}

static u32 notes_on_owner(const struct model *model, const struct kept_span *request)
{
	static const u32 by_basis[OWNER_NR] = {
		[OWNER_COMMAND] = BIT(NOTE_GLOBAL), [OWNER_SEVERAL] = BIT(NOTE_SEVERAL_THREADS),
		[OWNER_NONE] = BIT(NOTE_NO_THREAD), [OWNER_NOT_RECORDED] = BIT(NOTE_NOT_RECORDED),
	};
	const struct model_thread *thread = request->owner.thread;
	const struct span *span = request->span;
	u32 notes = by_basis[request->owner.basis];

	if (span__is_coarse(span))
		notes |= BIT(NOTE_COARSE);
	if (gaps__find(&model->losses, span->start, span->end))
		notes |= BIT(NOTE_LOST);
	if (thread && model->has_switches && !thread->first_seen &&
	    !model_thread__has_schedule(thread))
		notes |= BIT(NOTE_NOT_RECORDED);
	if (thread && !span->is_global && span->text &&
	    model_thread__slice(thread, span->stamp.value)->state != STATE_UNKNOWN &&
	    !owner__ran_at(thread, span, span->stamp.value))
		notes |= BIT(NOTE_OFF_CPU);
	return notes;
}

/* The time that is unknown only because a summed slice is cut by an end of the span. */
static u64 unknown_in_sums(const struct owner *owner, u64 *summed_ns)
{
	u64 ns[STATE_NR] = { };

	for_each_slice(slice, owner->thread, owner->start, owner->end) {
		if (!slice->sum)
			continue;
		*summed_ns += slice__overlap_ns(slice, owner->start, owner->end);
		model_thread__split(owner->thread, max(slice->start, owner->start),
				    min(slice__end(slice), owner->end), ns);
	}
	return ns[STATE_UNKNOWN];
}

static u32 notes_on_time(const struct verdict *verdict, const struct model *model)
{
	static const u32 by_runtime[] = {
		[RUNTIME_JVM] = BIT(NOTE_JVM_NAMES), [RUNTIME_NODE] = BIT(NOTE_NODE_NAMES),
		[RUNTIME_PYTHON] = BIT(NOTE_PYTHON_NAMES),
	};
	const struct tally *waits = &verdict->profile.stacks[STATE_BLOCKED];
	const struct span *span = verdict->request->span;
	u32 notes = by_runtime[stack__hidden_by(verdict->cause.stack)];
	u64 summed_ns = 0, cut_ns = unknown_in_sums(&verdict->request->owner, &summed_ns);

	if (summed_ns > span__ns(span) / 100 || verdict->cause.is_summed)
		notes |= BIT(NOTE_SUMMED);
	if (verdict->state == STATE_BLOCKED)
		notes |= by_runtime[stack__hidden_by(top_stack(&verdict->profile, STATE_BLOCKED))];
	if (!(verdict->notes & (BIT(NOTE_LOST) | BIT(NOTE_NOT_RECORDED))) && model->has_switches &&
	    !span->is_global && verdict->ns[STATE_UNKNOWN] - cut_ns > span->bound)
		notes |= BIT(NOTE_PARTLY_RECORDED);
	if (model->has_wakes && waits->nr && !waits->shares->parts &&
	    verdict->ns[STATE_BLOCKED] > span__ns(span) / 2)
		notes |= BIT(NOTE_WAKER_UNSEEN);
	return notes;
}

static int judge(struct verdict *verdict, struct model *model, bool follows_waits)
{
	const struct profile *profile = &verdict->profile;
	int err;

	choose_state(verdict);
	if (verdict->state != STATE_UNKNOWN)
		choose_function(verdict, model);
	err = follows_waits ? find_cause(verdict, model) : 0;

	if (!err && verdict->request->span->role == MARKER_NONE &&
	    (stack__is_go(top_stack(profile, STATE_RUNNING)) ||
	     stack__is_go(top_stack(profile, STATE_BLOCKED)))) {
		verdict->is_foreign = false;
		err = follow_goroutine(verdict, model);
	} else if (verdict->foreign.may_be_shared && verdict->state == STATE_RUNNING) {
		verdict->notes |= BIT(NOTE_SHARED_LOOP);
		verdict->may_be_others = true;
	}

	if (verdict->may_be_others) {
		verdict->state = STATE_UNKNOWN;
		verdict->function = NULL;
	}
	return err;
}

int verdict__make(struct verdict *verdict, struct model *model, const struct requests *requests,
		  const struct kept_span *request, bool follows_waits)
{
	const struct owner *owner = &request->owner;
	struct profile *profile = &verdict->profile;
	int err;

	*verdict = (struct verdict) {
		.request = request, .foreign = { owner->start, owner->start },
		.state = STATE_UNKNOWN, .cause.kind = STEP_UNKNOWN,
		.notes = notes_on_owner(model, request),
	};
	owner__split(owner, verdict->ns);
	if (!owner->thread)
		return 0;

	if (requests && !request->span->is_global && span__can_be_judged(request->span))
		verdict->foreign = requests__foreign_work(requests, request);
	err = profile__add(profile, model, owner->thread, owner->start, verdict->foreign.start) ?:
	      profile__add(profile, model, owner->thread, verdict->foreign.end, owner->end) ?:
	      profile__finish(profile, model);

	/* The time around a command is that of its shell, and no doubt about the command. */
	if (request->span->is_global && !(verdict->notes & BIT(NOTE_LOST)) && model->has_switches)
		profile->ns[STATE_UNKNOWN] = 0;
	/* The stacks of its wakers are shown too. */
	for_each_slice(slice, owner->thread, owner->start, owner->end) {
		if (slice->wake)
			stacks__get(model->stacks, slice->wake->stack_ref);
	}
	if (!err && span__can_be_judged(request->span))
		err = judge(verdict, model, follows_waits);
	verdict->notes |= notes_on_time(verdict, model);
	return err;
}

void verdict__exit(struct verdict *verdict)
{
	profile__exit(&verdict->profile);
}
