/* SPDX-License-Identifier: GPL-2.0 */
/* For recording.c and reference.c only. */
#ifndef __PERF_CLOCKS_RECORDING_PRIVATE_H
#define __PERF_CLOCKS_RECORDING_PRIVATE_H

#include <perf/event.h>
#include <clocks/sync.h>

#include "recording.h"

struct clock_recording {
	struct perf_session *session;
	struct clock_meta meta;
	struct clock_recording_facts facts;
	struct perf_record_time_conv time_conv;
	struct clock_model *model;
	struct clock_model *carried;
	struct clock_sync *carried_sync;
	u64 shown;
	/* Of the first sample, if clock_recording__extent() had to look for it. */
	u64 first_time;
	bool is_prepared, has_header_tracks, has_read_carried, warned_too_new;
};

/* Add what HEADER_CLOCK_DATA and PERF_RECORD_TIME_CONV say, as far as they have arrived. */
void clock_reference__from_header(struct clock_recording *recording);

#endif /* __PERF_CLOCKS_RECORDING_PRIVATE_H */
