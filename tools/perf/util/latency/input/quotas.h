/* SPDX-License-Identifier: GPL-2.0 */
/* The records of quota-watch.c become the quotas of a model. */
#ifndef __PERF_LATENCY_INPUT_QUOTAS_H
#define __PERF_LATENCY_INPUT_QUOTAS_H

struct model;
struct perf_session;

/* The model must have its threads. Returns 0 or -ENOMEM. */
int quotas__read(struct perf_session *session, struct model *model);

#endif /* __PERF_LATENCY_INPUT_QUOTAS_H */
