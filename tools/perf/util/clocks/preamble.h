/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf record writes the header features, such as the formats of tracepoints, after the
 * data. A recorder that is killed, or whose disk is full, never gets that far. The preamble
 * is an early copy of them between the attributes and the data, where no older perf looks.
 */
#ifndef __PERF_CLOCKS_PREAMBLE_H
#define __PERF_CLOCKS_PREAMBLE_H

#include <stdbool.h>

struct perf_header;
struct perf_session;

/*
 * Write the header and the preamble of a file that has no data yet, and leave its position
 * where the data starts. Returns 0, or less on error.
 */
int perf_session__write_preamble(struct perf_session *session);

/*
 * If the file @fd has a preamble, make @header take its features from there, and return
 * true. If the file @is_whole, that happens only if some features failed to be written.
 */
bool perf_header__use_preamble(struct perf_header *header, int fd, bool is_whole);

#endif /* __PERF_CLOCKS_PREAMBLE_H */
