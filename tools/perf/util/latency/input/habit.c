// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "habit.h"

/* From the end of a request to the write of its line, a thread uses at most this much CPU time. */
#define LOGGING_CPU_NS	(2 * (s64)NSEC_PER_MSEC)
/* A line that is written this long after its end is late, even if its writer never slept. */
#define LATE_NS		(100 * (s64)NSEC_PER_MSEC)
/* A shorter span fits into the time that a logging thread takes to write a line. */
#define TELLING_NS	NSEC_PER_MSEC
#define SLACK_NS	(50 * NSEC_PER_USEC)
/* No more slices before a write are looked at. */
#define MAX_SLICES	256
#define NAME_LEN	15

/* What a thread has waited for since its last line. */
struct waits {
	const struct slice *last;
	int nr;
	bool has_packet, has_unknown;
	/* Before the span, it waited in another place than at last. */
	bool was_idle_elsewhere;
};

static bool has_name(const struct line_write *write)
{
	const char *name = model_thread__name(write->thread, write->time);

	return name && *write->span->ids.thread_name &&
	       !strncmp(name, write->span->ids.thread_name, NAME_LEN);
}

bool line_write__is_foreign(const struct line_write *write, const struct model *model)
{
	const struct span_ids *ids = &write->span->ids;
	const char *name = NULL;
	char text[NAME_LEN + 1];

	if (ids->tid > 0)
		return ids->tid != write->thread->tid;
	if (ids->pid > 0 && ids->pid != write->thread->pid)
		return true;

	if (*ids->thread_name && !has_name(write)) {
		scnprintf(text, sizeof(text), "%s", ids->thread_name);
		name = names__find(model->names, text);
	}
	return name && hashmap__find(&model->by_name, name, NULL);
}

static bool names_writer(const struct line_write *write)
{
	const struct span_ids *ids = &write->span->ids;

	return ids->tid > 0 || has_name(write) ||
	       (ids->pid > 0 && !write->thread->leader->has_siblings);
}

bool line_write__is_early(const struct line_write *write)
{
	return write->time + LOGGING_CPU_NS < time_before(write->span->end, write->span->bound);
}

bool line_write__is_late(const struct line_write *write)
{
	s64 due = time_after(write->span->end, write->span->bound) + LOGGING_CPU_NS;
	u64 ns[STATE_NR] = { };

	if (write->time <= due || write->time > due + LATE_NS)
		return write->time > due;
	model_thread__split(write->thread, due, write->time, ns);
	return ns[STATE_BLOCKED];
}

static bool is_woken_by(const struct slice *wait, enum wake_kind kind)
{
	return wait->wake && wait->wake->kind == kind;
}

static bool is_woken_by_packet(const struct slice *wait)
{
	return is_woken_by(wait, WAKE_LOOPBACK) || is_woken_by(wait, WAKE_NETWORK);
}

static bool may_be_lock_of_log(const struct slice *wait)
{
	return wait->wait == WAIT_FUTEX && is_woken_by(wait, WAKE_THREAD) &&
	       slice__end(wait) - wait->start <= LOGGING_CPU_NS;
}

/*
 * Any thread waits for the disk now and then, so that says nothing. With @skips_locks, neither do
 * short waits for a lock that come last.
 */
static struct waits waits_before(const struct line_write *write, s64 start, bool skips_locks)
{
	const struct slice *slice = model_thread__slice(write->thread, write->time);
	struct waits waits = { };

	for (int i = 0; i < MAX_SLICES && slice__end(slice) > write->previous; i++, slice--) {
		waits.has_unknown |= slice->state == STATE_UNKNOWN;
		if (slice->state == STATE_BLOCKED && !is_woken_by(slice, WAKE_DISK) &&
		    !(skips_locks && !waits.last && may_be_lock_of_log(slice))) {
			waits.last = waits.last ?: slice;
			waits.nr++;
			waits.has_packet |= is_woken_by_packet(slice);
			waits.was_idle_elsewhere |= slice__end(slice) <= start &&
						    slice->site != waits.last->site;
		}
		if (slice == write->thread->slices)
			break;
	}
	return waits;
}

/* Was the writer on a CPU at the start, if the span ended from @first to @last? */
static bool ran_at_start(const struct line_write *write, s64 first, s64 last)
{
	u64 ns = span__ns(write->span), slack_ns = write->span->resolution_ns + SLACK_NS;

	return model_thread__ran(write->thread, time_before(first - ns, slack_ns),
				 time_after(last - ns, slack_ns));
}

/* The CPU time of the writer in the span, since its last line. */
static u64 cpu_ns_of(const struct line_write *write)
{
	s64 first = max(write->time - (s64)span__ns(write->span), write->previous);
	u64 ns[STATE_NR] = { };

	model_thread__split(write->thread, min(first, write->time), write->time, ns);
	return ns[STATE_RUNNING];
}

/* An event loop with no other threads was woken by another process, as through a socket. */
static bool serves_others(const struct line_write *write, const struct slice *wait)
{
	return wait->wait == WAIT_EVENTS && is_woken_by(wait, WAKE_THREAD) &&
	       !write->thread->leader->has_siblings;
}

static bool is_long_enough_to_tell(const struct span *span)
{
	return span__ns(span) >= max_t(u64, TELLING_NS, 2 * span->resolution_ns);
}

static enum write_sign sign_of_schedule(const struct line_write *write, bool skips_locks)
{
	const struct span *span = write->span;
	bool is_telling = is_long_enough_to_tell(span);
	s64 latest_start = time_after(write->time - span__ns(span), span->resolution_ns + SLACK_NS);
	struct waits waits = waits_before(write, latest_start, skips_locks);
	const struct slice *last = waits.last;
	bool is_timed, is_inside;

	if (is_telling && 2 * cpu_ns_of(write) >= span__ns(span))
		return SIGN_OWN;
	if (!last && names_writer(write))
		return SIGN_OWN;
	if (!last)
		return waits.has_unknown ? SIGN_UNKNOWN : SIGN_BUSY;

	is_timed = is_woken_by(last, WAKE_TIMER);
	if (!is_timed && (waits.has_packet || names_writer(write) || serves_others(write, last)))
		return SIGN_OWN;

	/* A logging thread waits during a request too, but where it always does. */
	is_inside = is_telling && latest_start < slice__end(last) &&
		    ran_at_start(write, max(slice__end(last), write->time - LOGGING_CPU_NS),
				 write->time);
	if (is_inside && (waits.has_packet || waits.was_idle_elsewhere || names_writer(write) ||
			  (is_timed && waits.nr == 1)))
		return SIGN_OWN;

	/* The timer of an event loop flushes its buffer. */
	if (is_timed && last->wait == WAIT_EVENTS)
		return SIGN_HANDED;
	if (is_timed)
		return is_telling && !is_inside ? SIGN_HANDED : SIGN_EITHER;
	if (is_inside && cpu_ns_of(write) > LOGGING_CPU_NS)
		return SIGN_EITHER;
	return is_woken_by(last, WAKE_THREAD) ? SIGN_HANDED : SIGN_UNKNOWN;
}

enum write_sign line_write__sign(const struct line_write *write, const struct model *model)
{
	enum write_sign sign;

	if (line_write__is_foreign(write, model))
		return SIGN_HANDED;
	sign = sign_of_schedule(write, false);
	if (sign != SIGN_HANDED || !is_long_enough_to_tell(write->span))
		return sign;

	/* Workers that meet at the lock of the log wake each other just before they write. */
	sign = sign_of_schedule(write, true);
	return sign == SIGN_OWN || sign == SIGN_EITHER ? SIGN_EITHER : SIGN_HANDED;
}

/* Can the writer have made @wait, which ended at @end, after the span and before the write? */
static bool may_delay(const struct line_write *write, const struct slice *wait, s64 end,
		      bool fits_without)
{
	const struct span *span = write->span;

	if (wait->wait == WAIT_EVENTS || is_woken_by_packet(wait))
		return false;
	return !fits_without ||
	       (u64)(end - wait->start) <= max(LOGGING_CPU_NS + span->resolution_ns,
					       span__ns(span) / 20);
}

u64 line_write__delay_ns(const struct line_write *write)
{
	const struct slice *slice = model_thread__slice(write->thread, write->time);
	s64 earliest = time_before(write->span->end, write->span->bound);
	s64 latest = time_after(write->span->end, write->span->bound);
	s64 end = write->time, cpu_ns = LOGGING_CPU_NS;
	bool fits = false;

	for (; end > earliest && cpu_ns > 0 && slice > write->thread->slices; slice--) {
		s64 start = slice->start;
		u64 ns[STATE_NR] = { };

		/* The wait for a CPU after a wake-up goes with the wait before it. */
		if (slice->state == STATE_RUNNABLE && slice[-1].state == STATE_BLOCKED)
			continue;
		if (slice->state == STATE_BLOCKED && !may_delay(write, slice, end, fits))
			break;

		if (slice->state == STATE_RUNNING)
			start = max(start, end - cpu_ns);
		if (slice->state == STATE_RUNNING || slice->state == STATE_UNKNOWN)
			fits |= ran_at_start(write, start, end);
		model_thread__split(write->thread, start, end, ns);
		cpu_ns -= ns[STATE_RUNNING];
		end = start;
	}
	if (slice == write->thread->slices && cpu_ns > 0)
		end = earliest;
	end = clamp(end, earliest, latest);
	return write->time - min(end, write->time);
}
