/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ids that threads have inside their containers. Samples carry the ids of the
 * recorder's pid namespace, while a program in a container logs its own.
 */
#ifndef __PERF_LATENCY_RECORD_NSPIDS_WATCH_H
#define __PERF_LATENCY_RECORD_NSPIDS_WATCH_H

#include <stdbool.h>
#include <linux/types.h>

/*
 * "NSPIDS", a subtype of PERF_RECORD_EVENT_UPDATE that an older perf skips. Its body
 * is an array of struct nspid, in little-endian.
 */
#define PERF_EVENT_UPDATE__NSPIDS	0x4e5350494453ULL
#define NSPID_UNKNOWN_INODE		1

struct nspid {
	u32 tid;
	/* Its id in its innermost namespace. */
	u32 inner_tid;
	/* The inode of that namespace, or NSPID_UNKNOWN_INODE. */
	u64 inode;
};

struct nspids_watch;
struct spool;

struct nspids_watch *nspids_watch__new(void);
void nspids_watch__delete(struct nspids_watch *watch);

/* Look at the threads that have started since the last call. */
void nspids_watch__update(struct nspids_watch *watch);
/* Look at all threads. Returns false if /proc is not that of our pid namespace. */
bool nspids_watch__rescan(struct nspids_watch *watch);
/* The living thread with @inner_tid in the namespace with @inode, or in any if that is 0; or 0. */
s32 nspids_watch__find(struct nspids_watch *watch, u64 inode, u32 inner_tid);

/* Queue the ids that this file lacks. With @ends_file, the next file gets all of them again. */
void nspids_watch__store(struct nspids_watch *watch, struct spool *spool, bool ends_file);

#endif /* __PERF_LATENCY_RECORD_NSPIDS_WATCH_H */
