/* SPDX-License-Identifier: GPL-2.0 */
/* The clock side of perf record. Every function takes a NULL recorder. */
#ifndef __PERF_CLOCKS_RECORDER_H
#define __PERF_CLOCKS_RECORDER_H

#include <stdbool.h>
#include <stddef.h>

#include "options.h"

struct clock_recorder;
struct evlist;

typedef int (*clock_recorder_write_t)(void *context, void *record, size_t size);

/*
 * Some events run from when they are opened. Hold them from before @evlist is
 * mapped until the recorder has started, so that no sample precedes its first point.
 */
void clock_recorder__hold_events(struct evlist *evlist, bool hold);

/*
 * Start once @evlist is open and mapped, before it is enabled. Leaves
 * *@recorder NULL if there are to be no sync points. Fails, with a message,
 * only if the user asked for them.
 */
int clock_recorder__start(struct clock_recorder **recorder, const struct clock_record_opts *opts,
			  const struct record_opts *record_opts, struct evlist *evlist,
			  bool is_pipe, clock_recorder_write_t write, void *context);

/*
 * After a pass over the ring buffers. Returns 1 if PERF_RECORD_FINISHED_ROUND
 * is to follow, else 0; less on error.
 */
int clock_recorder__end_round(struct clock_recorder *recorder, bool got_data);
/* Do what is due, in each turn of the main loop. Returns 0, or less on error. */
int clock_recorder__keep_up(struct clock_recorder *recorder);
/* How long the main loop may sleep, as for poll(). */
int clock_recorder__timeout_ms(const struct clock_recorder *recorder);

/* After the last sample of a file. Anything later goes to a new one. */
int clock_recorder__end_file(struct clock_recorder *recorder);
void clock_recorder__delete(struct clock_recorder *recorder);

#endif /* __PERF_CLOCKS_RECORDER_H */
