/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Build the threads of a model from what the scheduler did. This knows nothing of perf's
 * records, so a test can feed it by hand.
 *
 * Give the events in order of time, then call schedule__finish(). Time that the events do not
 * vouch for becomes unknown. If memory runs out, later calls do nothing, and the finish says so.
 */
#ifndef __PERF_LATENCY_INPUT_SCHEDULE_H
#define __PERF_LATENCY_INPUT_SCHEDULE_H

#include "util/latency/model/model.h"

struct schedule;

/* Where and when a record was made. The idle task has a @tid of 0. */
struct origin {
	s64 time;
	s32 pid, tid;
	u16 cpu;
};

/* The has_* members of @model must be set. NULL: out of memory. */
struct schedule *schedule__new(struct model *model);
/* Free @schedule. @nr_stack_refs is the highest that was given. Returns 0 or -ENOMEM. */
int schedule__finish(struct schedule *schedule, u32 nr_stack_refs);

/* The thread of @at. With a time of 0, it had this name when the recording began. */
void schedule__name(struct schedule *schedule, struct origin at, const char *name);
void schedule__fork(struct schedule *schedule, struct origin at, s32 pid, s32 tid);
void schedule__exit(struct schedule *schedule, struct origin at);
void schedule__switch_in(struct schedule *schedule, struct origin at);
void schedule__switch_out(struct schedule *schedule, struct origin at, bool is_preempted);
/*
 * The thread is about to leave its CPU, at the place that @stop describes. If its state is
 * STATE_BLOCKED, that overrules @is_preempted: with proxy execution, a thread that waits for
 * a mutex stays on its run queue, and the kernel reports it as preempted.
 */
void schedule__stop(struct schedule *schedule, struct origin at, struct slice stop);

/*
 * A record of @at has come, whose meaning is in stretches.h. Returns its thread, which need not
 * have been on a CPU; NULL if it has none.
 */
struct model_thread *schedule__meet(struct schedule *schedule, struct origin at);

enum sample_kind { SAMPLE_CPU, SAMPLE_WRITE, SAMPLE_EVENT, SAMPLE_NOT_KEPT };

/* A CPU sample with a value of 0 gets the usual time between samples. */
void schedule__sample(struct schedule *schedule, struct origin at, enum sample_kind kind,
		      struct sample sample);

/*
 * Tracepoints number threads in the initial pid namespace, wherever the recorder runs. Say what
 * they call the thread of @at.
 */
void schedule__traced_as(struct schedule *schedule, struct origin at, s32 traced_tid);
/*
 * @traced_tid, which is called @name, is woken. The waker is the thread of @at, if @wake is of a
 * kind that has one. Of two samples of one wake-up, one with @has_user_stack is kept.
 */
void schedule__wake(struct schedule *schedule, struct origin at, s32 traced_tid, const char *name,
		    struct wake wake, bool has_user_stack);

/* The kernel reports that the ring of @at was full. It may have no time, and no CPU. */
void schedule__lost(struct schedule *schedule, struct origin at, u64 nr_records);
/* By the end of the recording, an event of @cpu had lost so many records. */
void schedule__lost_in_all(struct schedule *schedule, u16 cpu, u64 nr_records);
/* A record of @size bytes is from a ring that overwrites its oldest records. */
void schedule__overwritable(struct schedule *schedule, struct origin at, size_t size);

#endif /* __PERF_LATENCY_INPUT_SCHEDULE_H */
