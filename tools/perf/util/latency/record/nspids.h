/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ids that threads have inside their containers. Samples carry the ids of
 * the recorder's pid namespace, and a containerised program logs its own.
 *
 * They are kept in a subtype of PERF_RECORD_EVENT_UPDATE, which an older perf
 * skips. After the event ID come entries of struct nspid, little-endian.
 */
#ifndef __PERF_LATENCY_RECORD_NSPIDS_H
#define __PERF_LATENCY_RECORD_NSPIDS_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct clock_writer;
struct evlist;
struct nspids_watch;
struct perf_session;

/* "NSPIDS" */
#define PERF_EVENT_UPDATE__NSPIDS	0x4e5350494453ULL

struct nspid {
	u32 tid;
	/* Its id in its innermost namespace. */
	u32 inner_tid;
	/* The inode of that namespace; 1 if the recorder could not see it. */
	u64 inode;
};

/* Returns 0, or less on error. */
int nspids__write(const struct clock_writer *writer, const struct nspid *ids, size_t nr);
/* Returns how many there are, or -ENOMEM. The caller frees *@ids. */
ssize_t nspids__read(struct perf_session *session, struct nspid **ids);

/* Note the threads that are in containers, and each new one. NULL: out of resources. */
struct nspids_watch *nspids_watch__start(struct evlist *evlist,
					 int (*write)(void *context, void *record, size_t size),
					 void *context);

/* The rest take NULL. */

/*
 * Have the watch call @job after each look at the new threads: 50 times a second,
 * and far more often for a while after it has returned true.
 */
void nspids_watch__share_thread(struct nspids_watch *watch, bool (*job)(void *context),
				void *context);
/* False if /proc is not that of our pid namespace. */
bool nspids_watch__sees_containers(const struct nspids_watch *watch);
/* The latest thread that had @inner_tid in the namespace with @inode (0: any); or 0. */
u32 nspids_watch__find(struct nspids_watch *watch, u64 inode, u32 inner_tid);
/* Write all that were seen so far. */
int nspids_watch__end_file(struct nspids_watch *watch);
void nspids_watch__delete(struct nspids_watch *watch);

#endif /* __PERF_LATENCY_RECORD_NSPIDS_H */
