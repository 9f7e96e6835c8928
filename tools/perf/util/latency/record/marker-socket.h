/* SPDX-License-Identifier: GPL-2.0 */
/* The socket at which programs ask for an arena. perf_marker.h has the other side. */
#ifndef __PERF_LATENCY_RECORD_MARKER_SOCKET_H
#define __PERF_LATENCY_RECORD_MARKER_SOCKET_H

#include <sys/types.h>

/* Returns a descriptor that is readable when a program waits, or -1. */
int marker_socket__open(void);
/*
 * Answer the programs that wait. @grant returns a descriptor of an arena, which is
 * sent and closed, or -1 to refuse.
 */
void marker_socket__serve(int fd, int (*grant)(void *context, pid_t pid, uid_t uid),
			  void *context);

#endif /* __PERF_LATENCY_RECORD_MARKER_SOCKET_H */
