/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf script --check-order: time must not go back on a CPU.
 *
 * A session sorts what the kernel recorded, so those samples are checked as they
 * stand in the file, each event by itself: PEBS writes its samples late. Decoded
 * samples are checked as they come from the decoder, all events together.
 */
#ifndef __PERF_CLOCKS_TRACE_ORDER_H
#define __PERF_CLOCKS_TRACE_ORDER_H

struct perf_sample;
struct perf_session;
struct perf_tool;
union perf_event;

/* Check the samples of @session, and keep them from @tool. Returns 0 or -ENOMEM. */
int clock_order__start(struct perf_session *session, struct perf_tool *tool);
/* These are for a session whose order is not NULL. Each returns 0 or -errno. */
int clock_order__recorded(struct perf_session *session, const union perf_event *event);
int clock_order__decoded(struct perf_session *session, const struct perf_sample *sample);
/* Print the verdict if @err is 0. Returns @err, or 1 if the check failed. */
int clock_order__finish(struct perf_session *session, int err);

#endif /* __PERF_CLOCKS_TRACE_ORDER_H */
