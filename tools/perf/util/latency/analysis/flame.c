// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <clocks/wide.h>
#include <linux/kernel.h>

#include "cause.h"
#include "flame.h"
#include "profile.h"

static const char not_sampled[] = "[running, not sampled]";

/* Below @top, a hop's wait is at @node. The last wait that got frames was in @function. */
struct flame_hop {
	const struct flame_node *top, *node;
	const struct model_thread *thread;
	const char *function;
	int depth;
};

static const void *intern(struct flame *flame, const void *bytes, size_t size)
{
	const void *copy;

	flame->keys = flame->keys ?: names__new();
	copy = flame->keys ? names__add(flame->keys, bytes, size) : NULL;
	flame->has_failed |= !copy;
	return copy;
}

const struct flame_node *flame__node(struct flame *flame, const struct flame_node *caller,
				     const char *name)
{
	struct flame_node node = { caller, name };

	return intern(flame, &node, sizeof(node));
}

static const struct flame_node *add_frames(struct flame *flame, const struct flame_node *node,
					   const struct stack *stack)
{
	for (u32 i = stack ? stack->shown->nr_frames : 0; i--;)
		node = flame__node(flame, node, stack->shown->frames[i].name);
	return node;
}

static struct share *add_to(struct flame *flame, struct tally *tally, struct flame_key key, u64 ns)
{
	struct share *share = NULL;

	if (ns)
		share = tally__add(tally, intern(flame, &key, sizeof(key)), ns, NULL);
	flame->has_failed |= ns && !share;
	return share;
}

void flame__add(struct flame *flame, struct flame_key key, const char *name, u64 ns)
{
	key.node = flame__node(flame, key.node, name);
	add_to(flame, &flame->rows, key, ns);
}

/* The name has no id, so that the threads of a pool add up. */
static const struct flame_node *waiting_for(struct flame *flame, const struct flame_node *node,
					    const struct model_thread *thread, s64 time)
{
	const char *name = model_thread__name(thread, time);
	char text[64];
	int len = name ? scnprintf(text, sizeof(text), "[waiting for thread %s]", name) :
			 scnprintf(text, sizeof(text), "[waiting for thread %d]", thread->tid);

	return flame__node(flame, node, intern(flame, text, len));
}

/* As in a cause, the fellow victims of a convoy and the far end of a long chain are passed over. */
static struct flame_hop find_hop(struct flame *flame, struct flame_path *path, size_t index,
				 const struct flame_node *top, s64 time)
{
	const struct hop *hop = &path->path.hops[index];
	struct flame_hop at = { .top = top, .node = top };
	const struct stack *stack;

	if (!index)
		return at;
	if (path->hops[index].depth && path->hops[index].top == top)
		return path->hops[index];

	at = find_hop(flame, path, hop->before, top, time);
	stack = hop->wait ? stacks__get(flame->model->stacks, hop->wait->stack_ref) : NULL;
	if (at.depth > CAUSE_HOPS ||
	    (stack && stack->function == at.function && hop->wait->wait == WAIT_FUTEX &&
	     hop->thread->pid == at.thread->pid))
		return path->hops[index] = at;

	if (at.depth == CAUSE_HOPS) {
		at.node = flame__node(flame, at.node, "[waiting for more threads]");
	} else {
		if (at.depth)
			at.node = waiting_for(flame, at.node, hop->thread, time);
		at.node = add_frames(flame, at.node, stack);
	}
	at.thread = hop->thread;
	at.function = stack ? stack->function : NULL;
	at.depth++;
	return path->hops[index] = at;
}

static int add_sample(void *pool, enum thread_state state, const struct stack *stack, u64 ns,
		      const struct wake *wake __maybe_unused)
{
	return state == STATE_RUNNING && stack && !share__add_part(pool, stack->shown, ns, NULL);
}

/* What no sample stands for will be in the frame @rest. */
static void add_sampled(struct flame *flame, struct flame_key key, const struct step *step,
			const char *rest)
{
	struct step run = *step;
	struct share *pool;

	run.kind = STEP_RUNNING;
	key.node = flame__node(flame, key.node, rest);
	pool = add_to(flame, &flame->pools, key, step->end - step->start);
	flame->has_failed |= step__visit_stacks(&run, flame->model, add_sample, pool);
}

/* Samples still show what ran in a summed slice, unless a running step has taken them. */
static void add_unordered(struct flame *flame, struct flame_key key, const struct step *step)
{
	static const char name[] = "[unknown: short runs and waits]";
	u64 ns[STATE_NR] = { };

	if (step->summed_end)
		model_thread__split(step->thread, step->summed_start, step->summed_end, ns);
	if (ns[STATE_RUNNING])
		flame__add(flame, key, name, step->end - step->start);
	else
		add_sampled(flame, key, step, name);
}

static void add_unknown(struct flame *flame, struct flame_key key, const struct step *step)
{
	const struct model *model = flame->model;
	s64 start = max(step->start, model->first), end = min(step->end, model->last);
	u64 inside_ns = start < end ? end - start : 0;

	flame__add(flame, key, "[unknown: outside the recording]",
		   step->end - step->start - inside_ns);
	flame__add(flame, key, gaps__find(&model->losses, start, end) ? "[unknown: records lost]" :
									"[unknown: not recorded]",
		   inside_ns);
}

static enum thread_state state_of(enum step_kind kind)
{
	if (kind == STEP_RUNNING || kind == STEP_RUNNABLE)
		return kind == STEP_RUNNING ? STATE_RUNNING : STATE_RUNNABLE;
	return kind == STEP_UNKNOWN || kind == STEP_OUTSIDE ? STATE_UNKNOWN : STATE_BLOCKED;
}

static void add_step(struct flame *flame, struct flame_key key, const struct step *step)
{
	static const char * const waits[STEP_NR] = {
		[STEP_RUNNABLE] = "[waiting for a CPU]", [STEP_TIMER] = "[waiting for a timer]",
		[STEP_DISK] = "[waiting for a disk]", [STEP_NETWORK] = "[waiting for the network]",
		[STEP_INTERRUPT] = "[waiting for an interrupt]",
		[STEP_BLOCKED] = "[blocked, waker not recorded]",
		[STEP_OUTSIDE] = "[unknown: thread not recorded]",
		[STEP_EVENTS] = "[waiting for events]",
	};
	const struct slice *slice = step->slice;

	key.end_state = state_of(step->kind);
	if (step->kind == STEP_RUNNING || !flame->model->has_switches) {
		add_sampled(flame, key, step, step->kind == STEP_RUNNING ?
			    not_sampled : "[unknown: no context switches]");
		return;
	}

	/* A thread that has been woken is still where it waited. */
	if (slice->state == STATE_RUNNABLE && !slice->stack_ref && slice[-1].state == STATE_BLOCKED)
		slice--;
	if (slice->state != STATE_UNKNOWN)
		key.node = add_frames(flame, key.node,
				      stacks__get(flame->model->stacks, slice->stack_ref));
	if (step->kind == STEP_UNKNOWN && slice->sum)
		add_unordered(flame, key, step);
	else if (step->kind == STEP_UNKNOWN)
		add_unknown(flame, key, step);
	else if (step->kind == STEP_BLOCKED && step->summed_end)
		flame__add(flame, key, "[many short waits]", step->end - step->start);
	else
		flame__add(flame, key, waits[step->kind], step->end - step->start);
}

void flame__add_path(struct flame *flame, struct flame_key key, struct flame_path *path,
		     const struct model_thread *thread, s64 start, s64 end)
{
	const struct flame_node *top = key.node;
	s64 first = start;

	path->hops = path->hops ?: calloc(path->path.nr_hops + 1, sizeof(*path->hops));
	flame->has_failed |= !path->hops;

	while (!flame->has_failed && start < end && path->nr_steps_done < path->path.nr_steps) {
		struct step step = path->path.steps[path->path.nr_steps - 1 - path->nr_steps_done];
		const struct slice *own = model_thread__slice(thread, start);

		if (step.end <= start) {
			path->nr_steps_done++;
			continue;
		}
		/* A wait that was retried is one step, and several slices of the waiter. */
		step.start = start;
		step.end = min(step.end, end);
		step.end = min(step.end, slice__end(own));
		/* The order of a summed slice's steps is made up, so a piece cannot take some. */
		if (own->sum && (step.summed_start < first || step.summed_end > end))
			step = (struct step) {
				.start = start, .end = step.end, .kind = STEP_UNKNOWN,
				.thread = thread, .slice = own,
			};
		key.state = !own->sum ? own->state : step.hop ? STATE_BLOCKED : state_of(step.kind);
		key.node = find_hop(flame, path, step.hop, top, start).node;
		if (step.hop)
			key.node = waiting_for(flame, key.node, step.thread, start);
		add_step(flame, key, &step);
		start = step.end;
	}
}

void flame_path__exit(struct flame_path *path)
{
	path__exit(&path->path);
	free(path->hops);
}

/* Rounding the running sum, and not each part, keeps the total exact. */
static void share_out(struct flame *flame, const struct share *pool)
{
	const struct flame_key *rest = pool->key;
	const struct tally *samples = pool->parts ?: &(struct tally) { };
	u64 sampled_ns = min(samples->ns, pool->ns), rest_ns = pool->ns - sampled_ns;
	u64 seen_ns = 0, given_ns = 0;
	struct flame_key key = *rest;
	bool is_kernel;

	key.end_state = STATE_RUNNING;
	for_each_share(share, samples) {
		u64 ns;

		seen_ns += share->ns;
		ns = mul_div_up(seen_ns, sampled_ns, samples->ns, sampled_ns) - given_ns;
		key.node = add_frames(flame, rest->node->caller, share->key);
		add_to(flame, &flame->rows, key, ns);
		given_ns += ns;
	}

	/* As in a profile, it takes more than the chance of sampling to blame the kernel. */
	key = *rest;
	key.node = rest->node->caller;
	is_kernel = rest->node->name == not_sampled && flame->model->excludes_kernel &&
		    rest_ns > max(2 * flame->model->period_ns, pool->ns / 10);
	flame__add(flame, key, is_kernel ? function_in_kernel : rest->node->name, rest_ns);
}

int flame__finish(struct flame *flame)
{
	for (size_t i = 0; !flame->has_failed && i < flame->pools.nr; i++)
		share_out(flame, &flame->pools.shares[i]);
	tally__exit(&flame->pools);
	return flame->has_failed ? -ENOMEM : 0;
}

void flame__exit(struct flame *flame)
{
	tally__exit(&flame->rows);
	tally__exit(&flame->pools);
	names__delete(flame->keys);
	*flame = (struct flame) { .model = flame->model };
}
