// SPDX-License-Identifier: GPL-2.0
/*
 * The thread that writes a line is on a CPU at the end of the span, so those that are make the
 * candidates. All else that is known then narrows them down: the line's names, a write() of
 * the line's length, and being on a CPU at the start too. No guess picks among what is left.
 */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/latency/model/runs.h"
#include "owner.h"

/* A program reads the clock for the duration and for the stamp this close together. */
#define SLACK_NS	(50 * NSEC_PER_USEC)
/* From the stamp to the write() of a line, a thread uses at most this much CPU time, and time. */
#define WRITE_CPU_NS	(2 * NSEC_PER_MSEC)
#define WRITE_NS	(100 * NSEC_PER_MSEC)
/* Beyond this many candidates the owner is unknown. */
#define MAX_CANDIDATES	256
/* A span is fitted to this many slices on either side of each of its ends. */
#define NEAR_SLICES	32
/* The kernel keeps this much of a thread's name. */
#define NAME_LEN	15

struct candidates {
	const struct span *span;
	const struct model_thread *at[MAX_CANDIDATES];
	size_t nr;
};

typedef bool (*evidence)(const struct candidates *candidates, const struct model_thread *thread);

static u64 reach_ns(const struct span *span)
{
	return clock_bound__add(span->bound, SLACK_NS);
}

bool owner__ran_at(const struct model_thread *thread, const struct span *span, s64 time)
{
	return model_thread__ran(thread, time_before(time, reach_ns(span)),
				 time_after(time, reach_ns(span)));
}

static int add_candidate(const struct run *run, void *context)
{
	struct candidates *candidates = context;
	s32 pid = candidates->span->ids.pid;

	if (pid > 0 && run->thread->pid != pid)
		return 0;
	if (candidates->nr == MAX_CANDIDATES)
		return 1;
	candidates->at[candidates->nr++] = run->thread;
	return 0;
}

/* Keep those that have the evidence, if any has. */
static bool narrow(struct candidates *candidates, evidence has)
{
	const struct model_thread *kept[MAX_CANDIDATES];
	size_t nr = 0;

	for (size_t i = 0; i < candidates->nr; i++) {
		if (has(candidates, candidates->at[i]))
			kept[nr++] = candidates->at[i];
	}
	if (nr) {
		memcpy(candidates->at, kept, nr * sizeof(*kept));
		candidates->nr = nr;
	}
	return nr;
}

static bool has_name(const struct candidates *candidates, const struct model_thread *thread)
{
	const struct span_ids *ids = &candidates->span->ids;
	const char *name = model_thread__name(thread, candidates->span->end);

	if (!name || !*ids->thread_name)
		return false;
	if (!strncmp(name, ids->thread_name, NAME_LEN))
		return true;

	/* The kernel has the start of a long name and the line its end. They must overlap well. */
	for (size_t skipped = 1; ids->thread_name_is_tail && skipped < NAME_LEN / 2; skipped++) {
		if (strlen(name) == NAME_LEN &&
		    !strncmp(name + skipped, ids->thread_name, NAME_LEN - skipped))
			return true;
	}
	return false;
}

static bool is_in_program(const struct candidates *candidates, const struct model_thread *thread)
{
	const char *name = model_thread__name(thread->leader, candidates->span->end);

	return name && !strcmp(name, candidates->span->ids.program);
}

static bool ran_at_start(const struct candidates *candidates, const struct model_thread *thread)
{
	return owner__ran_at(thread, candidates->span, candidates->span->start);
}

/* The next write of @thread from @first on that has the size of the line and may be it. */
static const struct sample *find_write(const struct span *span, const struct model_thread *thread,
				       s64 first)
{
	s64 latest_stamp = time_after(span->end, span->bound);

	if (span->is_written_later)
		return NULL;

	for_each_sample(write, &thread->writes, first, latest_stamp + (s64)WRITE_NS) {
		u64 ns[STATE_NR] = { };

		/* The line ends in LF, or in CR and LF. */
		if (write->value != span->text_len + 1 && write->value != span->text_len + 2)
			continue;
		if (write->time > latest_stamp)
			model_thread__split(thread, latest_stamp, write->time, ns);
		/* In a summed slice, it may have waited for all the time that is unknown. */
		if (thread->nr_sums)
			ns[STATE_UNKNOWN] = 0;
		return ns[STATE_RUNNING] + ns[STATE_UNKNOWN] <= WRITE_CPU_NS ? write : NULL;
	}
	return NULL;
}

/* The write of the line may be among those that the recorder left out. */
static bool hides_writes(const struct span *span, const struct model_thread *thread)
{
	return model_thread__hides_writes(thread, time_before(span->end, reach_ns(span)),
					  time_after(span->end, span->bound) + WRITE_NS);
}

/* Where the stamp is coarse, the write says when the span ended, and so when it began. */
static bool ran_and_wrote(const struct candidates *candidates, const struct model_thread *thread)
{
	const struct span *span = candidates->span;
	const struct sample *write = find_write(span, thread, time_before(span->end, span->bound));
	u64 slack_ns = span->resolution_ns + WRITE_CPU_NS;

	if (hides_writes(span, thread))
		return ran_at_start(candidates, thread);
	if (span->bound <= slack_ns)
		return write && ran_at_start(candidates, thread);

	for (; write; write = find_write(span, thread, write->time + 1)) {
		s64 start = write->time - span__ns(span);

		if (model_thread__ran(thread, time_before(start, slack_ns),
				      time_after(start, span->resolution_ns)))
			return true;
	}
	return false;
}

/* A worker of a pool did not start the span. Nor did a logging thread, which the owner wakes. */
static bool wrote_unasked(const struct candidates *candidates, const struct model_thread *thread)
{
	const struct span *span = candidates->span;
	s64 first = time_before(span->end, reach_ns(span));
	const struct sample *write = find_write(span, thread, first);

	if (!write)
		return hides_writes(span, thread);
	for_each_slice(slice, thread, first, write->time) {
		if (slice->wake && slice->wake->kind <= WAKE_SIGNAL && slice->wake->waker &&
		    ran_at_start(candidates, slice->wake->waker))
			return false;
	}
	return true;
}

/* The only thread that was alive at the end of @span and had the name in its line, or NULL. */
static const struct model_thread *only_one_named(const struct model *model,
						 const struct candidates *candidates,
						 bool *name_exists)
{
	const struct hashmap *by_name = &model->by_name;
	const struct span *span = candidates->span;
	const struct model_thread *found = NULL;
	struct hashmap_entry *entry;
	char text[NAME_LEN + 1];
	const char *name;

	snprintf(text, sizeof(text), "%.*s", NAME_LEN, span->ids.thread_name);
	name = *text ? names__find(model->names, text) : NULL;
	hashmap__for_each_key_entry(by_name, entry, (long)name) {
		const struct model_thread *thread = entry->pvalue;

		if (thread == found || !has_name(candidates, thread) ||
		    (span->ids.pid > 0 && thread->pid != span->ids.pid) ||
		    thread->born > time_after(span->end, span->bound) ||
		    (thread->died && thread->died < time_before(span->end, span->bound)))
			continue;
		*name_exists = true;
		if (found)
			return NULL;
		found = thread;
	}
	return found;
}

static bool is_hidden(const struct model *model, const struct span *span, s64 time)
{
	return time < time_before(model->first, reach_ns(span)) ||
	       time > time_after(model->last, reach_ns(span)) ||
	       gaps__find(&model->losses, time_before(time, reach_ns(span)),
			  time_after(time, reach_ns(span)));
}

static int infer(struct owner *owner, struct model *model, const struct span *span)
{
	struct candidates candidates;
	bool is_named, name_exists = false;
	int ret;

	candidates.span = span;
	candidates.nr = 0;
	ret = model__visit_running_threads(model, time_before(span->end, reach_ns(span)),
					   time_after(span->end, reach_ns(span)), add_candidate,
					   &candidates);
	if (ret < 0)
		return ret;

	is_named = narrow(&candidates, has_name);
	if (ret || !is_named || is_hidden(model, span, span->end)) {
		owner->thread = only_one_named(model, &candidates, &name_exists);
		owner->basis = owner->thread ? OWNER_BY_NAME : OWNER_NONE;
		if (owner->thread || is_hidden(model, span, span->end) || (name_exists && !ret))
			return 0;
	}
	if (*span->ids.program)
		narrow(&candidates, is_in_program);

	/* With nothing else to go by, a thread must have been there at the start too. */
	if (!ret && !narrow(&candidates, ran_and_wrote) && !narrow(&candidates, wrote_unasked) &&
	    !is_hidden(model, span, span->start) && !narrow(&candidates, ran_at_start) &&
	    !is_named && span->ids.pid <= 0)
		candidates.nr = 0;

	if (candidates.nr == 1 && !ret) {
		owner->thread = candidates.at[0];
		owner->basis = is_named ? OWNER_BY_NAME : OWNER_INFERRED;
	} else if (candidates.nr) {
		owner->basis = OWNER_SEVERAL;
		owner->nr_candidates = min_t(size_t, candidates.nr, OWNER_CANDIDATES);
		owner->has_more_candidates = ret || candidates.nr > OWNER_CANDIDATES;
		memcpy(owner->candidates, candidates.at,
		       owner->nr_candidates * sizeof(*candidates.at));
	}
	return 0;
}

struct command_search {
	struct owner *owner;
	u64 longest_ns;
};

/* Of the commands that a shell ran inside a span, take the one that lived and ran the longest. */
static int consider_command(const struct run *run, void *context)
{
	struct command_search *search = context;
	const struct model_thread *thread = run->thread;
	u64 ns[STATE_NR] = { [STATE_RUNNING] = thread->last_seen - thread->first_seen };

	if (thread->first_seen < search->owner->start || thread->last_seen > search->owner->end)
		return 0;

	model_thread__split(thread, thread->first_seen, thread->last_seen, ns);
	if (ns[STATE_RUNNING] > search->longest_ns) {
		search->longest_ns = ns[STATE_RUNNING];
		search->owner->thread = thread;
	}
	return 0;
}

static const struct slice *some_before(const struct model_thread *thread, s64 time)
{
	const struct slice *slice = model_thread__slice(thread, time);

	return slice - min_t(ptrdiff_t, (slice - thread->slices), NEAR_SLICES);
}

/*
 * A span is often shorter than its log's resolution. Left where the stamp puts it, it would
 * take in the idle time around it. Move it as little as puts both of its ends on a CPU.
 */
static void fit_to_thread(struct owner *owner)
{
	const struct slice *a = some_before(owner->thread, owner->start);
	const struct slice *b = some_before(owner->thread, owner->end);
	const struct slice *end = owner->thread->slices + owner->thread->nr_slices - 1;
	s64 limit = time_after(0, owner->bound), best = INT64_MAX;

	for (int i = 0; i < 4 * NEAR_SLICES && a < end && b < end; i++) {
		/* These shifts put the start in a, and the end in b. */
		s64 least = max(a->start - owner->start, b->start - owner->end);
		s64 most = min(slice__end(a) - owner->start, slice__end(b) - owner->end);
		s64 shift = clamp((s64)0, least, most);

		if (a->state == STATE_RUNNING && b->state == STATE_RUNNING && least <= most &&
		    llabs(shift) <= limit && llabs(shift) < llabs(best))
			best = shift;
		if (slice__end(a) - owner->start <= slice__end(b) - owner->end)
			a++;
		else
			b++;
	}

	if (best != INT64_MAX) {
		owner->start += best;
		owner->end += best;
		owner->bound = clock_bound__add(owner->bound, llabs(best));
	}
}

int owner__find(struct owner *owner, struct model *model, const struct span *span)
{
	s32 id = span->ids.tid > 0 ? span->ids.tid : span->ids.pid;
	const struct model_thread *named = model__thread(model, id, span->stamp.value);
	struct command_search search = { .owner = owner };
	int err = 0;

	*owner = (struct owner) {
		.basis = OWNER_NONE, .start = span->start, .end = span->end, .bound = span->bound,
	};
	if (span->is_global) {
		owner->basis = OWNER_COMMAND;
		return model__visit_running_threads(model, span->start, span->end,
						    consider_command, &search);
	}

	if (id > 0 && !named) {
		owner->basis = OWNER_NOT_RECORDED;
	} else if (named && (span->ids.tid > 0 || !named->has_siblings)) {
		owner->basis = OWNER_NAMED;
		owner->thread = named;
	} else if (span->has_duration || named || *span->ids.thread_name) {
		err = infer(owner, model, span);
	}

	if (owner->thread && span->has_duration && span__is_coarse(span))
		fit_to_thread(owner);
	return err;
}

void owner__split(const struct owner *owner, u64 ns[STATE_NR])
{
	if (owner->thread)
		model_thread__split(owner->thread, owner->start, owner->end, ns);
	else
		ns[STATE_UNKNOWN] += owner->end - owner->start;
}
