/* SPDX-License-Identifier: GPL-2.0 */
/* Figures that describe the tracks of a model. */
#ifndef __LIBCLOCKS_SUMMARY_H
#define __LIBCLOCKS_SUMMARY_H

#include <sys/types.h>
#include <clocks/model.h>

/* A mean rate, from the readings at its ends. Their errors make the bound. */
struct clock_rate {
	s64 ppb;
	u64 bound_ppb;
};

struct clock_summary {
	/* The clock that the rate is measured against; CLK_NONE if there is no rate. */
	enum clk against;
	/* Away from breaks. For CLK_COUNTER @drift is 0 and @hz is set. */
	struct clock_rate drift;
	u64 hz, bound_hz;
	/* The widest bound of a conversion from @against: away from breaks, and anywhere. */
	u64 worst_line_ns, worst_ns;
	/* Spans about which nothing is known. */
	size_t nr_gaps;
};

void clock_summary__of(struct clock_model *model, enum clk clk, struct clock_summary *summary);

struct clock_break {
	/* It is somewhere from @before to @after, which are knots of @track. */
	const struct clock_track *track;
	const struct clock_knot *before, *after;
	/* By how much the clock of @track jumped, and its rate changed. */
	struct clock_time step;
	bool has_rate;
	struct clock_rate rate;
};

/*
 * List the breaks in order of their track, then of time. Returns how many, or
 * -ENOMEM. The caller frees *@breaks, which is valid until the model changes.
 */
ssize_t clock_summary__breaks(struct clock_model *model, struct clock_break **breaks);

#endif /* __LIBCLOCKS_SUMMARY_H */
