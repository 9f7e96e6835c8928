// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <internal/model.h>

#define MAX_HOPS	4
#define MAX_PATHS	6

struct clock_path {
	int nr_hops;
	enum clk clock[MAX_HOPS + 1];
};

struct clock_hop {
	struct clock_track *track;
	enum clock_axis axis;
};

/* The ways from one clock to another, shortest first. */
struct clock_route {
	struct clock_route *next;
	enum clk from, to;
	/* The tracks of the shortest path, if each hop has exactly one for all CPUs. */
	bool has_shortcut;
	struct clock_hop shortcut[MAX_HOPS];
	int nr_paths;
	struct clock_path path[MAX_PATHS];
};

static void drop_routes(struct clock_model *model)
{
	memset(model->recent, 0, sizeof(model->recent));
	for (int to = 0; to < CLK_NR; to++) {
		while (model->routes[to]) {
			struct clock_route *route = model->routes[to];

			model->routes[to] = route->next;
			free(route);
		}
	}
}

struct clock_model *clock_model__new(void)
{
	return calloc(1, sizeof(struct clock_model));
}

void clock_model__delete(struct clock_model *model)
{
	if (!model)
		return;

	while (model->tracks) {
		struct clock_track *track = model->tracks;

		model->tracks = track->next;
		free(track->knots);
		free(track->index[AXIS_X].starts);
		free(track->index[AXIS_Y].starts);
		free(track);
	}
	drop_routes(model);
	free(model);
}

const struct clock_track *clock_model__next(struct clock_model *model,
					    const struct clock_track *track)
{
	clock_model__check_rates(model);
	return track ? track->next : model->tracks;
}

struct clock_track *clock_model__find(const struct clock_model *model, enum clk x, enum clk y,
				      int cpu)
{
	for_each_track(model, track) {
		if (track->clock[AXIS_X] == x && track->clock[AXIS_Y] == y && track->cpu == cpu)
			return track;
	}
	return NULL;
}

struct clock_track *clock_model__track(struct clock_model *model, enum clk x, enum clk y, int cpu)
{
	struct clock_track **end = &model->tracks, *track = clock_model__find(model, x, y, cpu);

	if (track)
		return track;

	track = malloc(sizeof(*track));
	if (!track)
		return NULL;
	*track = (struct clock_track) { .model = model, .clock = { x, y }, .cpu = cpu };

	while (*end)
		end = &(*end)->next;
	*end = track;
	model->neighbours[x] |= CLK_BIT(y);
	model->neighbours[y] |= CLK_BIT(x);
	drop_routes(model);
	return track;
}

int clock_model__add_offset(struct clock_model *model, enum clk x, enum clk y, s64 offset_ns)
{
	struct clock_track *track = clock_model__track(model, x, y, -1);
	int err = 0;

	if (!track)
		return -ENOMEM;
	if (!clock_time__in_range(offset_ns))
		return -EINVAL;

	clock_track__truncate(track, 0);
	for (int side = -1; side <= 1 && !err; side += 2) {
		s64 at = side * (CLOCK_TIME_MAX - (s64)clock_distance(offset_ns, 0));
		struct clock_knot knot = { .at = { at, at + offset_ns }, .link = LINK_LINE };

		err = clock_track__append(track, &knot);
	}
	return err;
}

int clock_model__add_reference(struct clock_model *model, enum clk x, enum clk y,
			       struct clock_knot knot)
{
	struct clock_track *track = clock_model__track(model, x, y, -1);
	struct clock_knot *last;
	u64 error_ns;
	int err;

	if (!track)
		return -ENOMEM;

	/* One point says nothing about the rate of a counter. */
	track->drift_ppb = x == CLK_COUNTER ? 0 : REFERENCE_DRIFT_PPB;
	knot.link = track->nr ? LINK_LINE : LINK_GAP;
	knot.slack_ns = 1;
	knot.wander_ppb = 2 * REFERENCE_DRIFT_PPB;

	err = clock_track__append(track, &knot);
	if (err || track->nr < 2 || !track->drift_ppb)
		return err;

	/* A good point limits how far off a poor one shortly before it can be. */
	last = &track->knots[track->nr - 2];
	error_ns = clock_distance(last->at[AXIS_Y] - last->at[AXIS_X],
				  knot.at[AXIS_Y] - knot.at[AXIS_X]);
	error_ns += clock_ppb_of(clock_span__extent(last + 1, AXIS_X), track->drift_ppb);
	if (last->error_ns != KNOT_ERROR_UNKNOWN)
		last->error_ns = min_t(u64, last->error_ns, error_ns + knot.error_ns);
	return 0;
}

u64 clock_model__reach(const struct clock_model *model, enum clk clk)
{
	u64 reach = CLK_BIT(clk), before;

	do {
		before = reach;
		for_each_clk(known, before)
			reach |= model->neighbours[known];
	} while (reach != before);

	return reach;
}

/* Finish @path, which has @done hops, in every way that visits no clock twice. */
static void find_paths(const struct clock_model *model, struct clock_route *route,
		       struct clock_path *path, int done, u64 visited)
{
	u64 next = model->neighbours[path->clock[done]] & ~visited;

	if (done == path->nr_hops || done == MAX_HOPS) {
		if (path->clock[done] == route->to && route->nr_paths < MAX_PATHS)
			route->path[route->nr_paths++] = *path;
		return;
	}

	if (done + 1 == path->nr_hops)
		next &= CLK_BIT(route->to);
	for_each_clk(clk, next) {
		path->clock[done + 1] = clk;
		find_paths(model, route, path, done + 1, visited | CLK_BIT(clk));
	}
}

/* The axis on which @track has @from, if it leads to @to. Else -1. */
static int axis_of(const struct clock_track *track, enum clk from, enum clk to)
{
	int axis = track->clock[AXIS_X] == from ? AXIS_X : AXIS_Y;

	return track->clock[axis] == from && track->clock[!axis] == to ? axis : -1;
}

static bool find_shortcut(const struct clock_model *model, struct clock_route *route)
{
	const struct clock_path *path = route->path;

	for (int i = 0; i < path->nr_hops; i++) {
		enum clk from = path->clock[i], to = path->clock[i + 1];
		struct clock_track *forth = clock_model__find(model, from, to, -1);
		struct clock_track *back = clock_model__find(model, to, from, -1);

		if (!forth == !back)
			return false;
		route->shortcut[i] = (struct clock_hop) { forth ?: back, forth ? AXIS_X : AXIS_Y };
	}
	return route->nr_paths;
}

static struct clock_route *make_route(const struct clock_model *model, enum clk from, enum clk to)
{
	struct clock_route *route = calloc(1, sizeof(*route));
	struct clock_path path = { .clock = { from } };

	if (!route)
		return NULL;

	route->from = from;
	route->to = to;
	for (path.nr_hops = 0; path.nr_hops <= MAX_HOPS; path.nr_hops++)
		find_paths(model, route, &path, 0, CLK_BIT(from));
	route->has_shortcut = find_shortcut(model, route);
	return route;
}

static struct clock_route *find_route(struct clock_model *model, enum clk from, enum clk to)
{
	struct clock_route *route;

	for (route = model->routes[to]; route; route = route->next) {
		if (route->from == from)
			return route;
	}

	route = make_route(model, from, to);
	if (route) {
		route->next = model->routes[to];
		model->routes[to] = route;
	}
	return route;
}

/* Use the tracks for all CPUs if they have an answer; else cover the answers of @cpu's. */
static void hop(struct clock_model *model, enum clk from, enum clk to, int cpu,
		const struct clock_range *in, struct clock_ranges *out)
{
	struct clock_ranges shared = { }, own = { };

	for_each_track(model, track) {
		int axis = axis_of(track, from, to);

		if (axis < 0)
			continue;
		if (track->cpu < 0)
			clock_track__lookup(track, axis, in, &shared);
		else if (cpu < 0 || cpu == track->cpu)
			clock_track__lookup(track, axis, in, &own);
	}

	if (!shared.nr && own.nr) {
		/* A busy CPU has the densest points, so the narrowest answer is the best guess. */
		struct clock_range *best = own.range;

		for (int i = 1; i < own.nr; i++) {
			if (own.range[i].high - own.range[i].low < best->high - best->low)
				best = &own.range[i];
		}
		shared.range[shared.nr++] = *best;
		for (int i = 0; i < own.nr; i++)
			clock_range__cover(shared.range, &own.range[i]);
	}

	if (shared.why_none != CLOCK_UNKNOWN)
		out->why_none = shared.why_none;
	for (int i = 0; i < shared.nr; i++)
		clock_ranges__add(out, &shared.range[i]);
}

static void follow(struct clock_model *model, const struct clock_path *path, int cpu,
		   struct clock_ranges *ranges)
{
	for (int i = 0; i < path->nr_hops && ranges->nr; i++) {
		struct clock_ranges next = { };

		for (int j = 0; j < ranges->nr; j++)
			hop(model, path->clock[i], path->clock[i + 1], cpu, &ranges->range[j],
			    &next);
		*ranges = next;
	}
}

/* False if @time reaches beyond the limits. */
static bool range_of(struct clock_time time, struct clock_range *range)
{
	bool unbounded = time.bound == CLOCK_BOUND_UNKNOWN;
	u64 bound = unbounded ? 0 : time.bound;

	*range = (struct clock_range) {
		time.value, time.value - bound, time.value + bound, unbounded,
	};
	return clock_time__in_range(time.value) &&
	       bound <= (u64)CLOCK_TIME_MAX - clock_distance(time.value, 0);
}

static struct clock_time time_of(const struct clock_range *range)
{
	u64 bound = max(clock_distance(range->value, range->low),
			clock_distance(range->value, range->high));

	return (struct clock_time) { range->value, range->unbounded ? CLOCK_BOUND_UNKNOWN : bound };
}

void clock_model__convert_slowly(struct clock_model *model, enum clk from, enum clk to, int cpu,
				 struct clock_time time, struct clock_answer *answer)
{
	const struct clock_route *route = find_route(model, from, to);
	struct clock_range question;

	clock_model__check_rates(model);
	answer->status = CLOCK_UNKNOWN;
	answer->nr = 0;
	if (!route || !range_of(time, &question))
		return;

	for (int i = 0; i < route->nr_paths && answer->status == CLOCK_UNKNOWN; i++) {
		struct clock_ranges ranges = { .nr = 1, .range = { question } };

		follow(model, &route->path[i], cpu, &ranges);

		answer->nr = ranges.nr;
		answer->status = !ranges.nr ? ranges.why_none :
				 ranges.nr == 1 ? CLOCK_KNOWN : CLOCK_AMBIGUOUS;
		for (int j = 0; j < ranges.nr; j++)
			answer->time[j] = time_of(&ranges.range[j]);
	}
}

/* Take the shortcut if the time is well inside a line on each track of the route. */
static bool convert_on_lines(struct clock_model *model, enum clk from, enum clk to,
			     struct clock_time time, struct clock_answer *answer)
{
	const struct clock_route *route = find_route(model, from, to);
	struct clock_range range;
	bool on_line = route && route->has_shortcut && range_of(time, &range);

	clock_model__check_rates(model);
	for (int i = 0; on_line && i < route->path->nr_hops; i++)
		on_line = clock_track__lookup_on_line(route->shortcut[i].track,
						      route->shortcut[i].axis, &range);
	if (!on_line)
		return false;

	if (route->path->nr_hops == 1) {
		model->recent[to].from = from;
		model->recent[to].line = &route->shortcut->track->index[route->shortcut->axis].line;
	}
	answer->status = CLOCK_KNOWN;
	answer->nr = 1;
	answer->time[0] = time_of(&range);
	return true;
}

/* Not inlined, so that a caller that has its answer at hand saves no registers. */
static noinline void convert_on_route(struct clock_model *model, enum clk from, enum clk to,
				      int cpu, struct clock_time time, struct clock_answer *answer)
{
	if (convert_on_lines(model, from, to, time, answer))
		return;
	clock_model__convert_slowly(model, from, to, cpu, time, answer);
}

void clock_model__convert(struct clock_model *model, enum clk from, enum clk to, int cpu,
			  struct clock_time time, struct clock_answer *answer)
{
	const struct clock_track_line *line = model->recent[to].line;

	if (line && model->recent[to].from == from && !time.bound && !model->is_unchecked &&
	    clock_track_line__quick(line, time.value, answer->time)) {
		answer->status = CLOCK_KNOWN;
		answer->nr = 1;
		return;
	}
	convert_on_route(model, from, to, cpu, time, answer);
}

bool clock_model__goes_back(const struct clock_model *model, enum clk clk)
{
	for_each_track(model, track) {
		for (size_t i = 1; track->clock[AXIS_Y] == clk && i < track->nr; i++) {
			if (track->knots[i].at[AXIS_Y] < track->knots[i - 1].at[AXIS_Y])
				return true;
		}
	}
	return false;
}

bool clock_model__extent(const struct clock_model *model, enum clk clk, s64 *first, s64 *last)
{
	*first = CLOCK_TIME_MAX;
	*last = -CLOCK_TIME_MAX;

	for_each_track(model, track) {
		int axis = track->clock[AXIS_Y] == clk;

		for (size_t j = 0; track->clock[axis] == clk && j < track->nr; j++) {
			*first = min(*first, track->knots[j].at[axis]);
			*last = max(*last, track->knots[j].at[axis]);
		}
	}
	return *first <= *last;
}
