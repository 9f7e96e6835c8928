/* SPDX-License-Identifier: GPL-2.0 */
/* Who was on a CPU at a given time. The index behind this is built on first use. */
#ifndef __PERF_LATENCY_MODEL_RUNS_H
#define __PERF_LATENCY_MODEL_RUNS_H

#include "model.h"

/* A thread's time on @cpu, or a summed slice. Its run before ended at @previous_end. */
struct run {
	s64 start, end, previous_end;
	const struct model_thread *thread;
	u16 cpu;
};

typedef int (*run_visitor)(const struct run *run, void *context);

/*
 * Call @visit for each run that meets the times from @first to @last, in order of their
 * starts. Stop if it does not return 0. Returns its last result, or -ENOMEM.
 */
int model__visit_runs(struct model *model, s64 first, s64 last, run_visitor visit, void *context);
/* The same for the first such run of each thread but outsiders. The other runs cost no time. */
int model__visit_running_threads(struct model *model, s64 first, s64 last, run_visitor visit,
				 void *context);

void run_index__delete(struct run_index *index);

#endif /* __PERF_LATENCY_MODEL_RUNS_H */
