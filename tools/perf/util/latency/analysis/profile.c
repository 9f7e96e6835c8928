// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>

#include "profile.h"

const char function_in_kernel[] = "[kernel, not sampled]";

/* The blocked time of a summed slice is where @sampled is. */
static int visit_sum(struct model *model, const struct model_thread *thread,
		     const struct slice *sampled, s64 start, s64 end, stack_visitor visit,
		     void *context)
{
	u64 ns[STATE_NR] = { };

	model_thread__split(thread, start, end, ns);
	if (!ns[STATE_BLOCKED])
		return 0;
	return visit(context, STATE_BLOCKED,
		     sampled ? stacks__get(model->stacks, sampled->stack_ref) : NULL,
		     ns[STATE_BLOCKED], sampled ? sampled->wake : NULL);
}

/* A sample in a gap is left out, like the rest of that time. */
int model__visit_stacks(struct model *model, const struct model_thread *thread, s64 start,
			s64 end, stack_visitor visit, void *context)
{
	int ret = 0;

	if (start >= end)
		return 0;

	for_each_slice(slice, thread, start, end) {
		s64 first = max(start, slice->start), last = min(end, slice__end(slice));
		const struct sum *sum = model_thread__sum(thread, slice);

		if (sum)
			ret = visit_sum(model, thread, sum__sampled_before(sum, end), first, last,
					visit, context);
		if (slice->state == STATE_BLOCKED)
			ret = visit(context, STATE_BLOCKED,
				    stacks__get(model->stacks, slice->stack_ref), last - first,
				    slice->wake);
		if (ret)
			return ret;
		if (slice->state != STATE_RUNNING && !sum && model_thread__has_schedule(thread))
			continue;

		for_each_sample(sample, &thread->samples, first, last) {
			ret = visit(context, STATE_RUNNING,
				    stacks__get(model->stacks, sample->stack_ref), sample->value,
				    NULL);
			if (ret)
				return ret;
		}
	}
	return 0;
}

/* Wakes by one thread go together, and so do those of one kind that have no thread. */
static const void *waker_key(const struct wake *wake)
{
	static const char kinds[WAKE_NR];

	return wake->waker ? (const void *)wake->waker : &kinds[wake->kind];
}

static int add_stack(void *context, enum thread_state state, const struct stack *stack, u64 ns,
		     const struct wake *wake)
{
	struct profile *profile = context;
	struct share *share;

	if (stack && !tally__add(&profile->functions[state], stack->function, ns, stack))
		return -ENOMEM;
	if (!stack && !wake)
		return 0;

	share = tally__add(&profile->stacks[state], stack ? stack->shown : NULL, ns, NULL);
	return !share || (wake && !share__add_part(share, waker_key(wake), ns, wake)) ? -ENOMEM : 0;
}

int profile__add(struct profile *profile, struct model *model, const struct model_thread *thread,
		 s64 start, s64 end)
{
	model_thread__split(thread, start, end, profile->ns);
	return model__visit_stacks(model, thread, start, end, add_stack, profile);
}

int profile__finish(struct profile *profile, const struct model *model)
{
	u64 running_ns = profile->ns[STATE_RUNNING], sampled_ns = profile->stacks[STATE_RUNNING].ns;

	if (model->period_ns &&
	    running_ns > sampled_ns + max(2 * model->period_ns, running_ns / 10))
		profile->unsampled_ns = running_ns - sampled_ns;
	if (model->excludes_kernel && profile->unsampled_ns &&
	    !tally__add(&profile->functions[STATE_RUNNING], function_in_kernel,
			profile->unsampled_ns, NULL))
		return -ENOMEM;

	for (int state = 0; state <= STATE_BLOCKED; state++) {
		tally__sort(&profile->stacks[state]);
		tally__sort(&profile->functions[state]);
	}
	return 0;
}

void profile__exit(struct profile *profile)
{
	for (int state = 0; state <= STATE_BLOCKED; state++) {
		tally__exit(&profile->stacks[state]);
		tally__exit(&profile->functions[state]);
	}
	*profile = (struct profile) { };
}

u64 profile__function_ns(const struct profile *profile, enum thread_state state,
			 const char *function)
{
	const struct tally *functions = &profile->functions[state];
	const struct share *share = tally__find(functions, function);

	if (!share)
		return 0;
	if (functions->ns <= profile->ns[state])
		return share->ns;
	return (double)share->ns * profile->ns[state] / functions->ns;
}

const struct share *profile__top(const struct profile *profile, enum thread_state state,
				 u64 unknown_ns)
{
	const struct tally *functions = &profile->functions[state];

	if (state == STATE_BLOCKED)
		unknown_ns += profile->ns[state] - functions->ns;

	if (!functions->nr || tally__ns_at(functions, 0) < tally__ns_at(functions, 1) + unknown_ns)
		return NULL;
	return functions->shares;
}
