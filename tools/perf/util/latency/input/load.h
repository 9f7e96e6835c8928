/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Load a recording into a model, in two phases: first the schedule, then the stacks that the
 * analysis has asked for. Each phase reads the file of a session anew, in a session of its own.
 */
#ifndef __PERF_LATENCY_INPUT_LOAD_H
#define __PERF_LATENCY_INPUT_LOAD_H

#include "util/latency/model/model.h"

struct clock_view;
struct perf_session;

/*
 * Read the schedule. @stack_depth frames of user space will be shown of each stack, and
 * symbol__init() must have been called. With a depth of 0 the model has only the threads and
 * their states. NULL after a message.
 */
struct model *model__load(struct perf_session *session, int stack_depth);

/* Each of the others returns 0, or -1 after a message. */

/*
 * Like model__load() with no stacks, but leave *@model NULL if reading a log has no use for it:
 * no thread is in a container, and there are no context switches to check the log against.
 */
int model__load_for_logs(struct perf_session *session, struct model **model);

/*
 * Call @analyse, load the stacks that it wanted, and so on until it wants no more. It returns
 * 0 or -ENOMEM, and must start afresh each time.
 */
int model__analyse(struct model *model, struct perf_session *session, int (*analyse)(void *data),
		   void *data);
int model__load_stacks(struct model *model, struct perf_session *session);

/* Fill in the wall clock and its breaks, for the sample times from @first to @last. */
int model__load_wall(struct model *model, struct perf_session *session, s64 first, s64 last);

/* The time that the recorder ran. If that is not known, @first is after @last. */
void model__extent(const struct model *model, struct perf_session *session, s64 *first, s64 *last);
/*
 * The sample times of --time. That is @time_str if it is on the clock of the samples, and
 * else in @view. There must be one window, and the recording must have a part of it.
 * Without the option, @first and @last stay as they are.
 */
int model__find_window(struct model *model, struct perf_session *session,
		       const struct clock_view *view, const char *time_str, s64 *first, s64 *last);

/* Say so, and return -1. */
int latency__out_of_memory(void);

#endif /* __PERF_LATENCY_INPUT_LOAD_H */
