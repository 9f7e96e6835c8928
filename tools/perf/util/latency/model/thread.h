/* SPDX-License-Identifier: GPL-2.0 */
/* A thread, and what it did at each time. All times are those of samples. */
#ifndef __PERF_LATENCY_MODEL_THREAD_H
#define __PERF_LATENCY_MODEL_THREAD_H

#include <clocks/clock.h>

/* No kernel has more CPUs than this. */
#define NO_CPU	8192

enum thread_state { STATE_RUNNING, STATE_BLOCKED, STATE_RUNNABLE, STATE_UNKNOWN, STATE_NR };

/* What a blocked thread waits in, by the kernel's frames. */
enum wait_kind {
	WAIT_OTHER,
	/* A lock or a condition of user space. */
	WAIT_FUTEX,
	/* epoll, which waits for the events of many requests at once. */
	WAIT_EVENTS,
};

enum wake_kind {
	WAKE_THREAD,
	/* A thread, with kill(). */
	WAKE_SIGNAL,
	/* A thread, by sending a packet over the loopback device. */
	WAKE_LOOPBACK,
	WAKE_TIMER,
	WAKE_DISK,
	WAKE_NETWORK,
	/* Any other interrupt, hard or soft. */
	WAKE_INTERRUPT,
	WAKE_NR,
};

/* What ended a wait. Only the first three kinds have a @waker, if the recorder could see it. */
struct wake {
	const struct model_thread *waker;
	u32 stack_ref;
	enum wake_kind kind;
};

/**
 * struct slice - a stretch of one thread in one state; it ends where the next one starts
 * @start: its start
 * @wake: if it is blocked, what ended it; NULL if that was not seen
 * @stack_ref: where the thread left its CPU, if it is not running
 * @site: a hash of that place, which needs no unwinding; 0 if it is not known
 * @cpu: where it runs, or NO_CPU
 * @state: an enum thread_state
 * @wait: an enum wait_kind
 * @sum: for an unknown slice whose totals are known, the number of those from 1; else 0
 * @is_sampled: this wait was picked by time, among others that are known only in sum
 * @hides_writes: not all of the thread's writes in this slice were recorded
 */
struct slice {
	s64 start;
	const struct wake *wake;
	u32 stack_ref, site;
	u16 cpu;
	u8 state, wait;
	u32 sum:30, is_sampled:1, hides_writes:1;
};

/**
 * struct sum - the totals of a slice in which a busy thread ran and waited many times
 * @ns: the exact time in each state; in which order is not known
 * @sampled: a later wait whose stack and wake stand for the blocked time, or NULL
 */
struct sum {
	u64 ns[STATE_UNKNOWN];
	const struct slice *sampled;
};

/**
 * struct sample - a thread was seen at an instant
 * @time: when
 * @stack_ref: where
 * @value: the CPU time in nanoseconds that it stands for; see struct model_thread for others
 * @goroutine: the register in which Go keeps the goroutine, folded; 0 if it was not recorded
 */
struct sample {
	s64 time;
	u32 stack_ref, value, goroutine;
};

/* In order of time. */
struct samples {
	struct sample *at;
	size_t nr;
};

struct thread_name {
	s64 since;
	const char *name;
};

/**
 * struct model_thread - one life of a thread id; a reused id is another thread
 * @pid: its process, as the recorder numbers it
 * @tid: its id, likewise
 * @pid_namespace: the inode of its container's namespace, or 0
 * @born: when it was forked; 0 if that was before the recording
 * @died: when it exited; 0 if it did not
 * @first_seen: the first time that it was seen on a CPU; 0 if it never was
 * @last_seen: the last such time
 * @leader: the main thread of its process, which may be itself
 * @parent: the thread that forked it, or NULL
 * @earlier: the thread that had its id before, or NULL
 * @has_siblings: it is a leader, and its process has other threads
 * @is_event_loop: it has waited in epoll, so it may serve several requests at once
 * @is_outsider: it was not asked for, and is recorded only for a while after it held up another
 * @cgroup: the group whose quota throttled it at some time, or NULL
 * @slices: they cover all of time, so the first and the last are unknown
 * @nr_slices: how many there are; one more gives the end of the last
 * @sums: the totals of its summed slices
 * @nr_sums: how many there are
 * @names: the names that it had, in order
 * @nr_names: how many there are
 * @samples: its samples of CPU time
 * @writes: the returns from write(); their value is the number of bytes
 * @events: its samples of other events; their value is the number of the event's name
 */
struct model_thread {
	s32 pid, tid;
	u64 pid_namespace;
	s64 born, died, first_seen, last_seen;
	struct model_thread *leader, *parent, *earlier;
	bool has_siblings, is_event_loop, is_outsider;
	const struct quota *cgroup;

	struct slice *slices;
	size_t nr_slices;
	struct sum *sums;
	size_t nr_sums;
	struct thread_name *names;
	size_t nr_names;
	struct samples samples, writes, events;
};

/* Its name at @time, or NULL if that is not known. */
const char *model_thread__name(const struct model_thread *thread, s64 time);
/* The slice that has @time. */
const struct slice *model_thread__slice(const struct model_thread *thread, s64 time);
/*
 * Add to @ns the time from @start to @end in each state. Of a summed slice that is only partly
 * in that time, each state gets what it must have had, and the rest is unknown.
 */
void model_thread__split(const struct model_thread *thread, s64 start, s64 end, u64 ns[STATE_NR]);
/*
 * Was it on a CPU at some time from @first to @last? Without context switches, that is taken
 * to be so from its first sample to its last. So it is throughout a summed slice.
 */
bool model_thread__ran(const struct model_thread *thread, s64 first, s64 last);
/* May it have made a write from @first to @last that is not among its writes? */
bool model_thread__hides_writes(const struct model_thread *thread, s64 first, s64 last);

/* NULL unless @slice is summed. */
static inline const struct sum *model_thread__sum(const struct model_thread *thread,
						  const struct slice *slice)
{
	return slice->sum ? &thread->sums[slice->sum - 1] : NULL;
}

/* The wait that stands for the blocked time of @sum, if it begins before @end; or NULL. */
static inline const struct slice *sum__sampled_before(const struct sum *sum, s64 end)
{
	return sum->sampled && sum->sampled->start < end ? sum->sampled : NULL;
}

/* Does the recording say what it did at any time? */
static inline bool model_thread__has_schedule(const struct model_thread *thread)
{
	return thread->nr_slices > 1;
}

static inline s64 slice__end(const struct slice *slice)
{
	return slice[1].start;
}

/* How much of @slice lies from @start to @end. The two must meet. */
static inline u64 slice__overlap_ns(const struct slice *slice, s64 start, s64 end)
{
	return (slice__end(slice) < end ? slice__end(slice) : end) -
	       (slice->start > start ? slice->start : start);
}

/* The first of @samples at @time or later, or their end. */
const struct sample *samples__from(const struct samples *samples, s64 time);

/* Both take in @first and leave out @end. */
#define for_each_slice(one, thread, first, end)						\
	for (const struct slice *one = model_thread__slice(thread, first);		\
	     (one)->start < (end); (one)++)

#define for_each_sample(one, samples, first, end)					\
	for (const struct sample *one = samples__from(samples, first);			\
	     (one) < (samples)->at + (samples)->nr && (one)->time < (end); (one)++)

/* How many of the @nr items at @array, each of which starts with a time, have one below @time. */
size_t count_before(const void *array, size_t nr, size_t size, s64 time);
/* For qsort() on such items. */
int earliest_first(const void *left, const void *right);

#endif /* __PERF_LATENCY_MODEL_THREAD_H */
