/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says about itself and its machine, as lines of KEY=VALUE. */
#ifndef __LIBCLOCKS_META_H
#define __LIBCLOCKS_META_H

#include <stdio.h>
#include <clocks/zone.h>

/* As a maximum error: none is known. The kernel shows this when nothing has set one. */
#define NTP_NO_BOUND_NS		16000000000LL

/* From @raw_ns on, realtime was at most @max_error_ns from UTC. */
struct clock_ntp_state {
	s64 raw_ns;
	s64 max_error_ns;
	s64 synchronised;
};

/* The timestamp generator of a hardware trace showed @ticks when @clk showed @time. */
struct clock_pair {
	s64 ticks;
	enum clk clk;
	struct clock_time time;
};

#define CLOCK_META_STRING	72

/* Plain data; all zero is empty. Each number and string is stored under its name. */
struct clock_meta {
	/* "kernel" or "stock"; empty in a file without sync points. */
	char source[CLOCK_META_STRING];
	char hostname[CLOCK_META_STRING];
	char boot_id[CLOCK_META_STRING];
	/* The name of @zone, such as "Europe/Berlin"; empty if it is not known. */
	char zone_name[CLOCK_META_STRING];
	/* The ABI numbers that the samples were recorded with. */
	s64 sample_bit, attr_offset;
	/* The mask of the clocks that the user asked for; 0 if none. */
	s64 wanted;
	/* The enum perf_clocks_counter of the CLK_COUNTER track. */
	s64 counter;
	s64 period_ns;
	/* The recorder's time namespace. All times in the tracks include these. */
	s64 mono_offset_ns, boot_offset_ns;
	/* The workload's time namespace, less the recorder's. */
	s64 workload_mono_ns, workload_boot_ns;
	s64 nr_points, nr_lost_points, nr_missed_breaks;
	/* The errors in @ntp allow for pending offsets and for daemons that give none. */
	s64 ntp_vetted;
	/* mono_raw when this file's part of the recording began. Older recorders leave it 0. */
	s64 start_raw_ns;
	/* The recorder finished the file. */
	s64 complete;
	/* 1 plus the enum clk that perf inject --clock moved the times to, and their bound. */
	s64 rewritten, rewritten_bound_ns;
	/* The bound of the HEADER_CLOCK_DATA that it wrote, or 0. */
	s64 clock_data_bound_ns;
	/* 1 plus the enum clk of -k, if a hardware trace kept the samples on the perf clock. */
	s64 output_clock;

	struct clock_zone zone;
	struct clock_ntp_state *ntp;
	size_t nr_ntp;
	struct clock_pair *pairs;
	size_t nr_pairs;
};

void clock_meta__exit(struct clock_meta *meta);
/* Each returns 0, -ENOMEM or -EINVAL. */
int clock_meta__add_ntp(struct clock_meta *meta, const struct clock_ntp_state *state);
int clock_meta__add_pair(struct clock_meta *meta, const struct clock_pair *pair);
/* The most that realtime was off UTC at @raw_ns, or CLOCK_BOUND_UNKNOWN. */
u64 clock_meta__utc_bound(const struct clock_meta *meta, s64 raw_ns);

/* Print the plain values that differ from those in @written, and copy them there. */
void clock_meta__print_changes(const struct clock_meta *meta, struct clock_meta *written, FILE *fp);
void clock_meta__print_zone(const struct clock_meta *meta, FILE *fp);
void clock_meta__print_ntp(const struct clock_meta *meta, size_t first, FILE *fp);
void clock_meta__print_pairs(const struct clock_meta *meta, size_t first, FILE *fp);

/* A later value replaces an earlier one; unknown keys are skipped. Returns 0 or -errno. */
int clock_meta__parse(struct clock_meta *meta, const char *text, size_t size);

#endif /* __LIBCLOCKS_META_H */
