/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which code each process has mapped where, as the records so far tell. A file's unwind tables
 * are read when they are first needed, and are shared by all processes that map the file.
 */
#ifndef __PERF_LATENCY_RECORD_CODE_MAPS_H
#define __PERF_LATENCY_RECORD_CODE_MAPS_H

#include <stdbool.h>
#include <linux/types.h>

struct cfi;
struct code_maps;
union perf_event;

/* A place in a file. @cfi is NULL for JIT code and for a file that cannot be read. */
struct code_place {
	struct cfi *cfi;
	u64 offset;
};

struct code_maps *code_maps__new(void);
void code_maps__delete(struct code_maps *maps);

/* Is @record of a kind that changes the maps? */
bool code_maps__wants(const union perf_event *record);
/* Take in such a record, in order of time. If memory runs out, some code stays unknown. */
void code_maps__update(struct code_maps *maps, const union perf_event *record);
/*
 * Make up for lost records by asking /proc. For one process that is done at most once a second
 * of @time_ns, and ever more rarely while it does not help. Returns true if a mapping was added.
 */
bool code_maps__refresh(struct code_maps *maps, u32 pid, u32 tid, u64 time_ns);

/* Returns false if @address is not in executable memory. @place lasts until the maps change. */
bool code_maps__find(struct code_maps *maps, u32 pid, u64 address, struct code_place *place);

#endif /* __PERF_LATENCY_RECORD_CODE_MAPS_H */
