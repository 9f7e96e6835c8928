// SPDX-License-Identifier: GPL-2.0
/*
 * A steady perf clock gets a track to each other clock. One that is not steady
 * gets a coarse track to mono_raw, for each CPU if they differ, and mono_raw
 * gets the tracks to the rest. An auxiliary clock always hangs on mono_raw.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/sync.h>
#include <internal/model.h>

#define STEERED_MASK	(CLK_BIT(CLK_REALTIME) | CLK_BIT(CLK_MONO) | CLK_BIT(CLK_BOOTTIME) | \
			 CLK_BIT(CLK_TAI))

#define OFFSET_CAUSES	(PERF_CLOCKS_CAUSE_STEP | PERF_CLOCKS_CAUSE_LEAP | PERF_CLOCKS_CAUSE_TAI)
/* Breaks that leave the counter, and so mono_raw, alone. */
#define STEERING_CAUSES	(OFFSET_CAUSES | PERF_CLOCKS_CAUSE_FREQUENCY)

struct clock_sync {
	struct clock_model *model;
	u64 mask;
	struct clock_sync_stats stats;
	u32 generation;
	/* From the last BEFORE point: the generation that its break ends, and why. */
	u32 ending_generation;
	u8 ending_causes;
	/* The last that was seen of each auxiliary clock. */
	struct sync_aux aux[PERF_CLOCK_AUX_NR];

	struct sync_point *queue;
	size_t nr_queued;
};

struct clock_sync *clock_sync__new(struct clock_model *model, u64 mask)
{
	struct clock_sync *sync = model ? malloc(sizeof(*sync)) : NULL;

	if (sync)
		*sync = (struct clock_sync) { .model = model, .mask = mask };
	return sync;
}

void clock_sync__delete(struct clock_sync *sync)
{
	if (sync)
		free(sync->queue);
	free(sync);
}

struct clock_model *clock_sync__model(const struct clock_sync *sync)
{
	return sync->model;
}

struct clock_sync_stats clock_sync__stats(const struct clock_sync *sync)
{
	return sync->stats;
}

static bool is_steady(const struct sync_point *point)
{
	return !(point->flags & (PERF_CLOCKS_FLAG_UNSTABLE | PERF_CLOCKS_FLAG_COARSE));
}

/* The causes of the break just before the generation of @point; 0 if unknown. */
static u8 causes_before(const struct clock_sync *sync, const struct sync_point *point)
{
	if (point->reason != PERF_CLOCKS_REASON_BEFORE && point->causes)
		return point->causes;
	return sync->ending_generation + 1 == point->generation ? sync->ending_causes : 0;
}

/* What is known of @clk across one break. @tight: the last knot is from just before it. */
static enum clock_link link_across(enum clk clk, u8 causes, bool tight)
{
	if (causes && !(causes & ~STEERING_CAUSES) && !(STEERED_MASK & CLK_BIT(clk)))
		return LINK_LINE;
	/* Setting the date only moves an offset. */
	if (causes && !(causes & ~OFFSET_CAUSES) && (clk == CLK_MONO || clk == CLK_BOOTTIME))
		return LINK_LINE;
	if (clk == CLK_COUNTER)
		return LINK_GAP;

	if (causes & PERF_CLOCKS_CAUSE_SUSPEND) {
		if (clk == CLK_MONO || clk == CLK_MONO_RAW)
			return LINK_RISE;
		return tight ? LINK_ASLEEP : LINK_STEP;
	}
	return LINK_STEP;
}

/* Say in @knot how it is linked to the last one of @track. */
static void link_knot(const struct clock_sync *sync, const struct clock_track *track,
		      const struct sync_point *point, enum clk clk, struct clock_knot *knot)
{
	const struct clock_knot *last = clock_track__last(track);
	u32 nr_breaks = point->generation - track->generation;
	bool observed = point->reason == PERF_CLOCKS_REASON_SAMPLE && point->causes;

	knot->wander_ppb = max(knot->wander_ppb, track->wander_ppb);
	if (!nr_breaks)
		return;

	if (nr_breaks == 1) {
		u8 causes = causes_before(sync, point);

		knot->link = link_across(clk, causes, track->before_break);
		/* The kernel drops mono's fraction of a nanosecond when the date is set. */
		if (knot->link == LINK_LINE && STEERED_MASK & CLK_BIT(clk))
			knot->slack_ns++;
		knot->causes = knot->link == LINK_LINE ? 0 : causes;
		/* The kernel's points say nothing of the rate inside a break; user space's do. */
		if (knot->link == LINK_STEP && !observed)
			knot->wander_ppb = KNOT_MAX_WANDER_PPB / 2;
	} else if (clk == CLK_REALTIME || clk == CLK_TAI || clk == CLK_COUNTER) {
		knot->link = LINK_GAP;
	} else {
		knot->link = LINK_RISE;
	}

	if (knot->at[AXIS_X] < last->at[AXIS_X])
		knot->link = LINK_GAP;
	else if (knot->at[AXIS_Y] < last->at[AXIS_Y] && knot->link != LINK_GAP)
		knot->link = clk == CLK_COUNTER ? LINK_GAP : LINK_STEP;
}

static int add_knot(struct clock_sync *sync, const struct sync_point *point, enum clk x,
		    enum clk y, int cpu, struct clock_knot knot)
{
	struct clock_track *track = clock_model__track(sync->model, x, y, cpu);
	const struct clock_knot *last;
	u32 wander_ppb = min(knot.wander_ppb, KNOT_MAX_WANDER_PPB);
	int err;

	if (!track)
		return -ENOMEM;

	knot.at[AXIS_X] = point->value[x];
	knot.at[AXIS_Y] = point->value[y];
	knot.wander_ppb = wander_ppb;

	last = clock_track__last(track);
	if (!last) {
		knot.link = LINK_GAP;
	} else if ((s32)(point->generation - track->generation) < 0) {
		return 0;
	} else if (point->generation == track->generation &&
		   !memcmp(knot.at, last->at, sizeof(knot.at))) {
		track->before_break |= point->reason == PERF_CLOCKS_REASON_BEFORE;
		return 0;
	} else if (knot.link != LINK_RISE) {
		link_knot(sync, track, point, x == CLK_COUNTER ? x : y, &knot);
	} else if (point->generation != track->generation && knot.at[AXIS_X] < last->at[AXIS_X]) {
		knot.link = LINK_GAP;
	}

	err = clock_track__merge(track, &knot);
	if (err)
		return err == -EINVAL ? 0 : err;

	track->generation = point->generation;
	track->wander_ppb = wander_ppb;
	track->before_break = point->reason == PERF_CLOCKS_REASON_BEFORE;
	return 0;
}

/* Only a counter that is 64 bits wide, and that a program can read, gets a track. */
static bool takes_counter(struct clock_sync *sync, const struct sync_point *point)
{
	if (point->counter != PERF_CLOCKS_COUNTER_X86_TSC &&
	    point->counter != PERF_CLOCKS_COUNTER_ARM_ARCH)
		return false;

	if (!sync->stats.counter)
		sync->stats.counter = point->counter;
	return sync->stats.counter == point->counter;
}

/* Add a knot to the track from @hub to each clock of @mask. */
static int add_spokes(struct clock_sync *sync, const struct sync_point *point, enum clk hub,
		      u64 mask)
{
	bool steady = hub == CLK_PERF;
	int err = 0;

	for_each_clk(clk, mask & ~CLK_BIT(CLK_PERF) & ~CLK_BIT(hub)) {
		/* Our kernel derives all POSIX clocks from one reading, so they agree exactly. */
		bool exact = !steady && point->error_ns[clk] == point->error_ns[hub];
		struct clock_knot knot = {
			.link = LINK_LINE,
			.error_ns = exact ? 1 : point->error_ns[clk],
			.slack_ns = exact ? 1 : point->resolution_ns,
			.wander_ppb = (steady ? point->oscillator_ppb : 0) +
				      (STEERED_MASK & CLK_BIT(clk) ? point->steering_ppb : 0),
		};

		if (clk != CLK_COUNTER)
			err = add_knot(sync, point, hub, clk, -1, knot);
		else if (takes_counter(sync, point))
			err = add_knot(sync, point, clk, hub, -1, knot);
		if (err)
			break;
	}
	return err;
}

static int add_unsteady(struct clock_sync *sync, const struct sync_point *point, u64 mask)
{
	bool per_cpu = point->flags & PERF_CLOCKS_FLAG_UNSTABLE;
	struct clock_knot knot = { .link = LINK_RISE, .error_ns = point->error_ns[CLK_MONO_RAW] };
	int err = 0;

	if (!(mask & CLK_BIT(CLK_MONO_RAW)))
		return 0;
	if (mask & CLK_BIT(CLK_PERF) && (!per_cpu || point->cpu >= 0))
		err = add_knot(sync, point, CLK_PERF, CLK_MONO_RAW, per_cpu ? point->cpu : -1,
			       knot);

	return err ?: add_spokes(sync, point, CLK_MONO_RAW, mask);
}

/*
 * Only valid readings become knots. One break between two of them is a step or a
 * change of rate. With more, the clock may have been off, so they leave a gap. So
 * does a reading between them that was not valid: a clock goes adrift with no break.
 */
static int add_aux_knot(struct clock_sync *sync, const struct sync_point *point, enum clk clk)
{
	struct clock_track *track = clock_model__track(sync->model, CLK_MONO_RAW, clk, -1);
	const struct sync_aux *aux = &point->aux[clk - CLK_AUX];
	/* Error and slack add up to the 4 ns that the kernel promises. */
	struct clock_knot knot = {
		.at = { point->value[CLK_MONO_RAW], aux->value }, .error_ns = 2, .slack_ns = 2,
	};
	const struct clock_knot *last;
	int err;

	if (!track)
		return -ENOMEM;

	last = clock_track__last(track);
	if (sync->aux[clk - CLK_AUX].state != PERF_CLOCKS_AUX_VALID)
		last = NULL;

	if (last && aux->generation == track->generation) {
		if (knot.at[AXIS_X] == last->at[AXIS_X])
			return 0;
		knot.link = LINK_LINE;
		knot.wander_ppb = max_t(u32, aux->steering_ppb, track->wander_ppb);
	} else if (last && aux->generation == track->generation + 1) {
		knot.link = LINK_STEP;
		knot.wander_ppb = KNOT_MAX_WANDER_PPB / 2;
		knot.causes = point->reason == PERF_CLOCKS_REASON_AUX_AFTER ? aux->causes : 0;
	}

	err = clock_track__merge(track, &knot);
	if (err)
		return err == -EINVAL ? 0 : err;

	track->generation = aux->generation;
	track->wander_ppb = aux->steering_ppb;
	return 0;
}

static int add_aux(struct clock_sync *sync, const struct sync_point *point)
{
	for_each_clk(clk, point->mask & CLK_BIT(CLK_MONO_RAW) ? sync->mask & CLK_AUX_MASK : 0) {
		const struct sync_aux *aux = &point->aux[clk - CLK_AUX];
		struct sync_aux *last = &sync->aux[clk - CLK_AUX];
		s32 nr_breaks = last->state ? aux->generation - last->generation : 0;

		if (aux->state == PERF_CLOCKS_AUX_ABSENT || nr_breaks < 0)
			continue;
		if (nr_breaks)
			sync->stats.nr_missed_breaks +=
				nr_breaks - (point->reason == PERF_CLOCKS_REASON_AUX_AFTER);

		if (aux->state == PERF_CLOCKS_AUX_VALID && add_aux_knot(sync, point, clk))
			return -ENOMEM;
		*last = *aux;
	}
	return 0;
}

int clock_sync__add(struct clock_sync *sync, const struct sync_point *point)
{
	u64 mask = point->mask & (sync->mask | CLK_BIT(CLK_PERF) | CLK_BIT(CLK_MONO_RAW));
	s32 nr_breaks = point->generation - sync->generation;
	int err = 0;

	if (point->flags & (PERF_CLOCKS_FLAG_SUSPENDED | PERF_CLOCKS_FLAG_UNAVAILABLE))
		return 0;

	if (add_aux(sync, point))
		return -ENOMEM;
	/* The sides of an auxiliary clock's break tell nothing new of the others. */
	if (point->reason == PERF_CLOCKS_REASON_AUX_BEFORE ||
	    point->reason == PERF_CLOCKS_REASON_AUX_AFTER)
		return 0;

	if (!is_steady(point))
		err = add_unsteady(sync, point, mask);
	else if (mask & CLK_BIT(CLK_PERF))
		err = add_spokes(sync, point, CLK_PERF, mask);

	if (sync->stats.nr_points && nr_breaks > 0)
		sync->stats.nr_missed_breaks += nr_breaks - !!causes_before(sync, point);
	if (!sync->stats.nr_points++ || nr_breaks > 0)
		sync->generation = point->generation;

	if (point->reason == PERF_CLOCKS_REASON_BEFORE && point->generation == sync->generation) {
		sync->ending_generation = point->generation;
		sync->ending_causes = point->causes;
	}
	return err;
}

int clock_sync__queue(struct clock_sync *sync, const struct sync_point *point)
{
	struct sync_point *queue = array__grow(sync->queue, sync->nr_queued, sizeof(*queue));

	if (!queue)
		return -ENOMEM;
	sync->queue = queue;
	sync->queue[sync->nr_queued++] = *point;
	return 0;
}

static int compare_points(const void *left, const void *right)
{
	const struct sync_point *a = left, *b = right;
	enum clk clk = is_steady(a) ? CLK_PERF : CLK_MONO_RAW;

	if (a->generation != b->generation)
		return (s32)(a->generation - b->generation) < 0 ? -1 : 1;
	if (a->value[clk] == b->value[clk])
		clk = CLK_PERF;
	/* The two sides of an auxiliary clock's break can have one time. */
	if (a->value[clk] == b->value[clk])
		return a->reason - b->reason;
	return (a->value[clk] > b->value[clk]) - (a->value[clk] < b->value[clk]);
}

int clock_sync__flush(struct clock_sync *sync, const struct sync_point *last)
{
	size_t done = 0;
	int err = 0;

	if (!sync->nr_queued)
		return 0;

	qsort(sync->queue, sync->nr_queued, sizeof(*sync->queue), compare_points);
	while (!err && done < sync->nr_queued &&
	       (!last || compare_points(&sync->queue[done], last) <= 0))
		err = clock_sync__add(sync, &sync->queue[done++]);

	sync->nr_queued -= done;
	memmove(sync->queue, sync->queue + done, sync->nr_queued * sizeof(*sync->queue));
	return err;
}
