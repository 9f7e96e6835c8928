/* SPDX-License-Identifier: GPL-2.0 */
/* Tying clocks together in a file that has no sync points. */
#ifndef __PERF_CLOCKS_REFERENCE_H
#define __PERF_CLOCKS_REFERENCE_H

struct clock_recording;

/* How fast the bound grows with the distance from a reference point. */
#define REFERENCE_DRIFT_PPB	1000000
/*
 * HEADER_CLOCK_DATA is two readings with no bracket. They are microseconds apart
 * unless the recorder lost its CPU in between, and the file does not tell. Allow
 * for a whole period of the default CPU bandwidth control.
 */
#define CLOCK_DATA_DELAY_NS	100000000

/* Add what HEADER_CLOCK_DATA and PERF_RECORD_TIME_CONV say, as far as they have arrived. */
void clock_reference__from_header(struct clock_recording *recording);

/*
 * Add "now", or "CLOCK=TIME,CLOCK=TIME[~BOUND]", or several of those with ';'
 * between them. One side of a pair can be "trace=TICKS": such pairs replace
 * those that were recorded. Returns 0, or -1 after a message.
 */
int clock_reference__from_user(struct clock_recording *recording, const char *text);

#endif /* __PERF_CLOCKS_REFERENCE_H */
