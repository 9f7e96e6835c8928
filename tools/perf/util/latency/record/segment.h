/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recorder in a child process that keeps its output in memory.
 *
 * It is perf record with --switch-output. Each file that it finishes is a segment: a memfd,
 * which it hands to its parent. The events run on meanwhile, so each segment starts where the
 * one before it ended. Nothing has a name in any file system, and the child dies with its
 * parent, so nothing outlives the two.
 */
#ifndef __PERF_LATENCY_RECORD_SEGMENT_H
#define __PERF_LATENCY_RECORD_SEGMENT_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/**
 * struct segment - one finished file
 * @fd: the file
 * @size: its bytes
 * @start_ns: on CLOCK_MONOTONIC_RAW; it has no record that was read from a ring before then
 * @end_ns: when it was finished. The records of its last moments can be in the next segment.
 *
 * So all that happened before @start_ns is in this segment or in earlier ones.
 */
struct segment {
	int fd;
	u64 size;
	s64 start_ns, end_ns;
};

struct segment_source {
	pid_t pid;
	/* It is readable when segment_source__take() has something to say. */
	int socket;
	/* When the segment began that is being recorded; 0 until the recorder has started. */
	s64 start_ns;
};

/*
 * Fork, and call @record with @argv and with options for segments of about @size bytes.
 * Returns 0 or -errno.
 */
int segment_source__start(struct segment_source *source, int (*record)(int, const char **),
			  int argc, const char **argv, u64 size);
/* Ask for the end of the present segment. Two requests in a row may count as one. */
void segment_source__cut(const struct segment_source *source);
/* Ask the recorder to finish. */
void segment_source__stop(const struct segment_source *source);

enum segment_news { SEGMENT_STARTED, SEGMENT_FINISHED, SEGMENT_NO_MORE };

/* With SEGMENT_FINISHED, the caller owns @segment->fd. */
enum segment_news segment_source__take(struct segment_source *source, struct segment *segment);

/* Fork a child that leads a process group, blocks no signal, and gets @signal when we die. */
pid_t child__fork(int signal);

/* Is this such a recorder? Its files after the first need not describe the threads again. */
bool segment__is_recorded(void);

/* For perf_data__switch(). If this is such a recorder, put a new file at its path. */
#ifdef HAVE_LATENCY_SUPPORT
bool segment__hand_over(void);
#else
static inline bool segment__hand_over(void)
{
	return false;
}
#endif

#endif /* __PERF_LATENCY_RECORD_SEGMENT_H */
