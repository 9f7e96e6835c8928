// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of a path fall into groups: one kind of step, in one process, either by the
 * request's own thread or on its behalf. Each group puts forward the function that has most of
 * its time, and the largest of those is the cause.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "cause.h"
#include "profile.h"

struct group {
	const struct step **steps;
	size_t nr;
	/* Its function with the most time, and the time of the next. */
	const char *function;
	const struct stack *stack;
	u64 ns, second_ns;
	const char *caller;
	u64 caller_ns;
	const struct rule *rule;
};

/* The samples or the waits of a group. */
struct group_profile {
	struct tally functions, stacks;
	u64 ns;
};

static bool is_wait(enum step_kind kind)
{
	return kind >= STEP_TIMER && kind <= STEP_BLOCKED;
}

static int by_group(const struct step *a, const struct step *b)
{
	return (int)a->kind - (int)b->kind ?: !!a->hop - !!b->hop ?:
	       a->thread->pid - b->thread->pid;
}

static int by_group_and_time(const void *left, const void *right)
{
	const struct step *a = *(const struct step **)left, *b = *(const struct step **)right;

	return by_group(a, b) ?: earliest_first(a, b);
}

static int add_stack(void *context, enum thread_state state __maybe_unused,
		     const struct stack *stack, u64 ns, const struct wake *wake __maybe_unused)
{
	struct group_profile *profile = context;

	return stack && (!tally__add(&profile->functions, stack->function, ns, stack) ||
			 !tally__add(&profile->stacks, stack, ns, NULL)) ? -ENOMEM : 0;
}

static bool has_frame(const struct stack *stack, const char *name)
{
	for (u32 i = 0; i < stack->nr_frames; i++) {
		if (stack->frames[i].name == name)
			return true;
	}
	return false;
}

/*
 * Find the innermost caller of three quarters of the work. If no one function has half of the
 * work, that caller names it.
 */
static void find_caller(struct group *group, const struct tally *stacks)
{
	const struct stack *stack = group->stack;

	for (const struct frame *frame = stack->frames; frame < stack->frames + stack->nr_frames;
	     frame++) {
		u64 ns = 0;

		if (frame->kind != FRAME_OWN && frame->kind != FRAME_RUNTIME)
			continue;
		for_each_share(share, stacks)
			ns += has_frame(share->key, frame->name) ? share->ns : 0;
		if (ns < stacks->ns - stacks->ns / 4)
			continue;
		if (2 * group->ns < stacks->ns) {
			group->function = frame->name;
			group->ns = ns;
			group->second_ns = 0;
		} else if (frame->name != group->function) {
			group->caller = frame->name;
			group->caller_ns = ns;
		}
		return;
	}
}

/* The rule that fits most of the samples of the group's function, if one does. */
static int find_rule(struct group *group, const struct tally *stacks)
{
	struct tally rules = { };
	int err = 0;

	for_each_share(share, stacks) {
		if (has_frame(share->key, group->function) &&
		    !tally__add(&rules, rule__find(share->key, false), share->ns, NULL))
			err = -ENOMEM;
	}
	tally__sort(&rules);
	if (2 * tally__ns_at(&rules, 0) > rules.ns)
		group->rule = rules.shares->key;
	tally__exit(&rules);
	return err;
}

static int weigh(struct group *group, struct model *model)
{
	enum step_kind kind = group->steps[0]->kind;
	struct group_profile profile = { };
	const struct tally *functions = &profile.functions;
	u64 rest_ns;
	int err = 0;

	for (size_t i = 0; !err && i < group->nr; i++) {
		const struct step *step = group->steps[i];

		profile.ns += step->end - step->start;
		if (model && (kind == STEP_RUNNING || is_wait(kind)))
			err = step__visit_stacks(step, model, add_stack, &profile);
	}
	tally__sort(&profile.functions);

	rest_ns = profile.ns - min(profile.ns, functions->ns);
	group->ns = profile.ns;
	if (functions->nr && functions->shares->ns > rest_ns) {
		group->function = functions->shares->key;
		group->stack = functions->shares->example;
		group->ns = functions->shares->ns;
		group->second_ns = tally__ns_at(functions, 1);
		if (kind == STEP_RUNNING && 4 * group->ns < 3 * functions->ns)
			find_caller(group, &profile.stacks);
		if (kind == STEP_RUNNING)
			err = err ?: find_rule(group, &profile.stacks);
		if (functions->ns > profile.ns) {
			group->ns = (double)group->ns * profile.ns / functions->ns;
			group->second_ns = (double)group->second_ns * profile.ns / functions->ns;
			group->caller_ns = (double)group->caller_ns * profile.ns / functions->ns;
		}
	} else if (model && model->excludes_kernel && kind == STEP_RUNNING &&
		   rest_ns > 2 * model->period_ns && rest_ns > functions->ns) {
		group->function = function_in_kernel;
		group->ns = rest_ns;
	}
	tally__exit(&profile.functions);
	tally__exit(&profile.stacks);
	return err;
}

struct match {
	const char *function;
	u64 ns;
};

static int add_if_in_function(void *context, enum thread_state state __maybe_unused,
			      const struct stack *stack, u64 ns,
			      const struct wake *wake __maybe_unused)
{
	struct match *match = context;

	match->ns += stack && has_frame(stack, match->function) ? ns : 0;
	return 0;
}

/*
 * Choose the thread that has most of the group's function, and leave only its steps in @group.
 * Returns its longest step. NULL: out of memory.
 */
static const struct step *choose_thread(struct cause *cause, struct model *model,
					struct group *group)
{
	const struct step *longest = NULL;
	struct tally threads = { };
	size_t kept = 0;

	for (size_t i = 0; i < group->nr; i++) {
		const struct step *step = group->steps[i];
		struct match match = { group->function,
				       group->stack ? 0 : step->end - step->start };

		if (group->stack)
			step__visit_stacks(step, model, add_if_in_function, &match);
		if (!match.ns)
			continue;
		if (!tally__add(&threads, step->thread, match.ns, step))
			goto out;
		group->steps[kept++] = step;
	}
	tally__sort(&threads);
	longest = threads.nr ? threads.shares->example : group->steps[0];
	cause->thread = longest->thread;
	cause->nr_threads = threads.nr;
	cause->start = longest->start;
	cause->end = longest->end;

	group->nr = 0;
	for (size_t i = 0; i < kept; i++) {
		const struct step *step = group->steps[i];

		if (step->thread != cause->thread)
			continue;
		group->steps[group->nr++] = step;
		cause->start = min(cause->start, step->start);
		cause->end = max(cause->end, step->end);
	}
out:
	tally__exit(&threads);
	return longest;
}

static void consider_rule(struct cause *cause, const struct stack *stack, bool waits)
{
	const struct rule *rule = rule__find(stack, waits);

	if (rule && !rule->is_common && (!cause->rule || rule < cause->rule))
		cause->rule = rule;
}

/*
 * List the threads that waited, from hop @index back. In a convoy, each waits where the one that
 * it holds up does. Those fellow victims are passed over, and so is the far end of a long chain.
 */
static void list_links(struct cause *cause, struct model *model, const struct path *path,
		       size_t index)
{
	const struct hop *hop = &path->hops[index];
	const struct stack *stack;
	struct link link, *last;

	if (!index)
		return;

	list_links(cause, model, path, hop->before);
	stack = hop->wait ? stacks__get(model->stacks, hop->wait->stack_ref) : NULL;
	link = (struct link) { hop->thread, stack ? stack->function : NULL };
	last = cause->nr_links ? &cause->links[cause->nr_links - 1] : NULL;
	consider_rule(cause, stack, true);

	if (cause->nr_links == CAUSE_HOPS ||
	    (last && link.function && link.function == last->function &&
	     hop->wait->wait == WAIT_FUTEX && hop->thread->pid == last->thread->pid))
		cause->nr_passed++;
	else
		cause->links[cause->nr_links++] = link;
}

/* A thread that is kept waiting for a CPU is in the function that it runs in between. */
static int name_starved(struct cause *cause, struct model *model)
{
	struct profile profile = { };
	int err = profile__add(&profile, model, cause->thread, cause->start, cause->end) ?:
		  profile__finish(&profile, model);
	const struct share *top = profile__top(&profile, STATE_RUNNING, 0);

	if (top && top->example && top->count > 1 &&
	    2 * top->ns > profile.functions[STATE_RUNNING].ns) {
		cause->function = top->key;
		cause->stack = top->example;
	}
	profile__exit(&profile);
	return err;
}

static int describe(struct cause *cause, struct model *model, const struct path *path,
		    struct group *group)
{
	const struct step *step = choose_thread(cause, model, group);

	if (!step)
		return -ENOMEM;

	cause->kind = step->kind;
	cause->is_own = !step->hop;
	cause->is_summed = step->summed_end;
	if (cause->is_summed && step->kind == STEP_BLOCKED && step->slice->wake)
		cause->waker = step->slice->wake->waker;
	cause->ns = group->ns;
	cause->function = group->function;
	cause->stack = group->stack;
	cause->caller = group->caller;
	cause->caller_ns = group->caller_ns;
	if (!model)
		return 0;

	if (cause->kind == STEP_RUNNABLE && name_starved(cause, model))
		return -ENOMEM;
	cause->rule = group->rule;
	consider_rule(cause, cause->stack, is_wait(cause->kind));
	list_links(cause, model, path, step->hop);
	return cause__find_rivals(cause, model, group->steps, group->nr);
}

/* Without @model, this takes no stacks. */
static int find(struct cause *cause, struct model *model, const struct path *path)
{
	const struct step **steps = calloc(path->nr_steps + 1, sizeof(*steps));
	struct group best = { };
	u64 second_ns = 0;
	size_t nr = 0;
	int err = 0;

	*cause = (struct cause) { .kind = STEP_UNKNOWN };
	if (!steps)
		return -ENOMEM;

	for (const struct step *step = path->steps; step < path->steps + path->nr_steps; step++) {
		if (step->kind == STEP_UNKNOWN)
			cause->unknown_ns += step->end - step->start;
		else
			steps[nr++] = step;
	}
	qsort(steps, nr, sizeof(*steps), by_group_and_time);

	for (size_t i = 0; !err && i < nr;) {
		struct group group = { .steps = &steps[i] };

		for (; i < nr && !by_group(group.steps[0], steps[i]); i++)
			group.nr++;
		err = weigh(&group, model);
		second_ns = max(second_ns, group.second_ns);
		second_ns = max(second_ns, min(group.ns, best.ns));
		if (group.ns > best.ns)
			best = group;
	}

	if (!err && best.ns && best.ns >= second_ns + cause->unknown_ns + !!cause->unknown_ns)
		err = describe(cause, model, path, &best);
	free(steps);
	return err;
}

int cause__find(struct cause *cause, struct model *model, const struct path *path)
{
	/* Which hops matter depends on stacks. Wanting all at once saves a pass over the file. */
	for (size_t i = 0; i < path->nr_hops; i++) {
		if (path->hops[i].wait)
			stacks__get(model->stacks, path->hops[i].wait->stack_ref);
	}
	return find(cause, model, path);
}

int cause__sketch(struct cause *cause, const struct path *path)
{
	return find(cause, NULL, path);
}
