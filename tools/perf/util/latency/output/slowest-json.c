// SPDX-License-Identifier: GPL-2.0
/* The slowest requests, for programs. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "json.h"
#include "slowest.h"

#define TOP_STACKS	20
#define TOP_WAKERS	5

static void add_stack(struct json_object *json, const struct stack *stack)
{
	json__text(json, "function", stack ? stack->function : NULL);
	json__frames(json, "frames", stack);
}

static struct json_object *add_thread(struct json_object *json, const struct model_thread *thread,
				      s64 time)
{
	json__int(json, "pid", thread->pid);
	json__int(json, "tid", thread->tid);
	json__text(json, "comm", model_thread__name(thread, time));
	return json;
}

static void add_waker(struct json_object *json, struct model *model, const struct share *share,
		      s64 time)
{
	static const char * const kinds[WAKE_NR][2] = {
		[WAKE_THREAD] = { "thread" }, [WAKE_SIGNAL] = { "thread" },
		[WAKE_LOOPBACK] = { "softirq", "loopback" },
		[WAKE_TIMER] = { "timer" }, [WAKE_DISK] = { "interrupt", "disk" },
		[WAKE_NETWORK] = { "interrupt", "network" }, [WAKE_INTERRUPT] = { "interrupt" },
	};
	const struct wake *wake = share->example;
	struct stack room;

	json__text(json, "kind",
		   wake->kind <= WAKE_LOOPBACK && !wake->waker ? "interrupt" :
								 kinds[wake->kind][0]);
	json__text(json, "source", kinds[wake->kind][1]);
	json__int(json, "ns", share->ns);
	if (wake->waker)
		add_thread(json, wake->waker, time);
	add_stack(json, wake__shown_stack(wake, model, &room));
}

static void add_stacks(struct json_object *json, struct model *model, const struct verdict *verdict,
		       enum thread_state state)
{
	const char *count = state == STATE_BLOCKED ? "waits" : "samples";
	const struct tally *stacks = &verdict->profile.stacks[state];
	s64 time = verdict->request->owner.end;
	struct json_object *list, *wakers;

	json__int(json, count, stacks->count);
	list = json__array(json, state == STATE_BLOCKED ? "blocked_stacks" : "running_stacks");
	for (size_t i = 0; i < min_t(size_t, stacks->nr, TOP_STACKS); i++) {
		const struct share *share = &stacks->shares[i];
		struct json_object *item = json__object(list, NULL);

		add_stack(item, share->key);
		json__int(item, count, share->count);
		if (state != STATE_BLOCKED)
			continue;

		json__int(item, "ns", share->ns);
		if (share->parts)
			add_waker(json__object(item, "waker"), model, share->parts->shares, time);
		else
			json__null(item, "waker");
		wakers = json__array(item, "wakers");
		for (size_t j = 0; share->parts && j < min_t(size_t, share->parts->nr, TOP_WAKERS);
		     j++)
			add_waker(json__object(wakers, NULL), model, &share->parts->shares[j],
				  time);
	}
}

static void add_own_cause(struct json_object *parent, const struct finding *finding)
{
	const struct verdict *verdict = &finding->verdict;
	u64 foreign_ns = verdict->foreign.end - verdict->foreign.start;
	struct json_object *json;

	if (verdict->state == STATE_UNKNOWN && !verdict->is_foreign) {
		json__null(parent, "cause");
		return;
	}

	json = json__object(parent, "cause");
	json__text(json, "state", !verdict->is_foreign ? text__state(verdict->state) :
				  verdict->foreign.is_queue ? "queued" : "held_up");
	json__text(json, "function", verdict->function);
	json__maybe_int(json, "ns", verdict->function_ns || verdict->is_foreign,
			verdict->is_foreign ? foreign_ns : verdict->function_ns);
	json__maybe_int(json, "ordinary_ns", verdict->function_ns && finding->has_ordinary,
			finding->ordinary_ns);
	json__maybe_int(json, "samples", verdict->nr_samples, verdict->nr_samples);
}

static void add_root(struct json_object *parent, const struct cause *cause, bool is_known)
{
	static const char * const kinds[STEP_NR] = {
		[STEP_RUNNING] = "running", [STEP_RUNNABLE] = "runnable", [STEP_TIMER] = "timer",
		[STEP_DISK] = "disk", [STEP_NETWORK] = "network", [STEP_INTERRUPT] = "interrupt",
		[STEP_BLOCKED] = "blocked", [STEP_OUTSIDE] = "not_recorded",
		[STEP_EVENTS] = "events",
	};
	struct json_object *json, *list;

	if (!is_known || cause->kind == STEP_UNKNOWN) {
		json__null(parent, "root");
		return;
	}

	json = add_thread(json__object(parent, "root"), cause->thread, cause->end);
	json__text(json, "kind", cause->quota ? "throttled" : kinds[cause->kind]);
	json__text(json, "rule", cause->rule ? cause->rule->name : NULL);
	json__text(json, "function", cause->function);
	json__text(json, "caller", cause->caller);
	json__maybe_int(json, "caller_ns", cause->caller, cause->caller_ns);
	json__frames(json, "frames", cause->stack ? cause->stack->shown : NULL);
	json__int(json, "ns", cause->ns);
	if (cause->quota) {
		json__text(json, "cgroup", cause->quota->path);
		json__int(json, "quota_ns", cause->quota->quota_ns);
		json__int(json, "period_ns", cause->quota->period_ns);
	}

	list = json__array(json, "rivals");
	for (const struct rival *rival = cause->rivals; rival < cause->rivals + cause->nr_rivals;
	     rival++) {
		json = add_thread(json__object(list, NULL), rival->thread, cause->end);
		json__text(json, "function", rival->function);
		json__int(json, "ns", rival->ns);
	}
}

static void add_because(struct json_object *json, const struct verdict *verdict, const char *text)
{
	const struct cause *cause = &verdict->cause;
	const struct span *other = verdict->foreign.span;
	struct json_object *chain, *item;

	json__text(json, "because", text);
	add_root(json, cause, !verdict->may_be_others);
	chain = json__array(json, "chain");
	for (size_t i = 0; i < cause->nr_links; i++) {
		item = add_thread(json__object(chain, NULL), cause->links[i].thread, cause->end);
		json__text(item, "function", cause->links[i].function);
	}

	json__int(json, "other_requests_ns", verdict->foreign.end - verdict->foreign.start);
	if (other) {
		item = json__object(json, "other_request");
		json__text(item, "log", other->source);
		json__int(item, "line", other->line);
	}
}

static void add_owner(struct json_object *parent, const struct owner *owner)
{
	static const char * const bases[OWNER_NR] = {
		[OWNER_NAMED] = "named", [OWNER_BY_NAME] = "by_name", [OWNER_INFERRED] = "inferred",
		[OWNER_COMMAND] = "command", [OWNER_SEVERAL] = "several", [OWNER_NONE] = "none",
		[OWNER_NOT_RECORDED] = "not_recorded",
	};
	struct json_object *json;

	if (owner->thread) {
		json = add_thread(json__object(parent, "thread"), owner->thread, owner->end);
		json__bool(json, "inferred", owner->basis != OWNER_NAMED);
	} else {
		json__null(parent, "thread");
	}
	json__text(parent, "owner", bases[owner->basis]);
	json = json__array(parent, "candidates");
	for (size_t i = 0; i < owner->nr_candidates; i++)
		add_thread(json__object(json, NULL), owner->candidates[i], owner->end);
}

static int add_finding(struct json_object *json, const struct slowest *slowest,
		       const struct finding *finding)
{
	struct model *model = slowest->model;
	const struct verdict *verdict = &finding->verdict;
	const struct owner *owner = &verdict->request->owner;
	const struct span *span = verdict->request->span;
	char *because = verdict__because(verdict), text[TEXT_MAX];
	u64 bound = CLOCK_BOUND_UNKNOWN;

	json__text(json, "log", span->source);
	json__maybe_int(json, "line", span->source, span->line);
	json__bytes(json, "text", span->source ? span->text : NULL, span->text_len);
	if (*span->ids.trace)
		json__text(json, "trace_id", span->ids.trace);
	json__int(json, "start_ns", owner->start);
	json__int(json, "end_ns", owner->end);
	json__int(json, "duration_ns", span__ns(span));
	json__bound(json, "bound_ns", owner->bound);
	json__text(json, "wall_clock", text__wall_clock(text, &model->wall, owner->end, &bound));
	json__bound(json, "wall_clock_bound_ns", clock_bound__add(bound, owner->bound));

	add_owner(json, owner);
	add_own_cause(json, finding);
	add_because(json, verdict, slowest->options.has_no_chain ? NULL : because);
	json__int(json, "held_up", finding->nr_held_up);
	json__split(json, verdict->ns, STATE_NR);
	json__int(json, "unsampled_ns", verdict->profile.unsampled_ns);
	add_stacks(json, model, verdict, STATE_RUNNING);
	add_stacks(json, model, verdict, STATE_BLOCKED);
	notes__add_json(slowest_notes, verdict->notes, json);
	free(because);
	return because ? 0 : -ENOMEM;
}

static void add_tail(struct json_object *json, const struct tail *tail)
{
	struct json_object *causes;

	json__text(json, "name", tail->name);
	json__int(json, "requests", tail->nr_requests);
	json__int(json, "slow", tail->nr_slow);
	json__int(json, "ordinary_ns", tail->ordinary_ns);
	json__int(json, "excess_ns", tail->excess_ns);
	causes = json__array(json, "causes");
	for (const struct tail_cause *sum = tail->causes; sum < tail->causes + tail->nr_causes;
	     sum++) {
		json = json__object(causes, NULL);
		json__int(json, "ns", sum->ns);
		json__int(json, "requests", sum->nr_requests);
		json__bool(json, "other_request", sum->is_foreign);
		add_root(json, &sum->cause, true);
	}
}

static void add_ordinary(struct json_object *parent, const struct slowest *slowest)
{
	struct json_object *json;
	u64 ns[STATE_UNKNOWN];

	if (!slowest->nr_ordinary) {
		json__null(parent, "ordinary");
		return;
	}

	json = json__object(parent, "ordinary");
	json__int(json, "requests", slowest->nr_ordinary);
	if (slowest->ordinary_name)
		json__text(json, "name", slowest->ordinary_name);
	json__int(json, "samples", slowest->ordinary.stacks[STATE_RUNNING].count);
	for (enum thread_state state = 0; state < STATE_UNKNOWN; state++)
		ns[state] = slowest__ordinary_ns(slowest, state);
	json__split(json, ns, STATE_UNKNOWN);
}

int slowest__print_json(const struct slowest *slowest)
{
	struct json_object *root = json__object(NULL, NULL), *list;
	int err = 0;

	json__text(root, "host", slowest->model->host);
	json__int(root, "requests", slowest->nr_requests);
	add_ordinary(root, slowest);
	notes__add_json(slowest_notes, slowest->notes, root);

	list = json__array(root, "slowest");
	for (size_t i = 0; !err && i < slowest->nr_findings; i++)
		err = add_finding(json__object(list, NULL), slowest, &slowest->findings[i]);

	if (slowest->options.sums_up) {
		json__bool(root, "summary_is_cut", slowest->tail_is_cut);
		list = json__array(root, "summary");
		for (size_t i = 0; i < slowest->nr_tails; i++)
			add_tail(json__object(list, NULL), &slowest->tails[i]);
	}
	return err ?: json__print(stdout, root, /*is_indented=*/true);
}
