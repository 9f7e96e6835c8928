// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/model.h>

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
	/* If each hop of the shortest path has one track for all CPUs: those. */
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

void clock_model__exit(struct clock_model *model)
{
	for (size_t i = 0; i < model->nr_tracks; i++) {
		clock_track__exit(model->tracks[i]);
		free(model->tracks[i]);
	}
	free(model->tracks);
	drop_routes(model);
	memset(model, 0, sizeof(*model));
}

struct clock_track *clock_model__find(const struct clock_model *model, enum clk x, enum clk y,
				      int cpu)
{
	for (size_t i = 0; i < model->nr_tracks; i++) {
		struct clock_track *track = model->tracks[i];

		if (track->clock[AXIS_X] == x && track->clock[AXIS_Y] == y && track->cpu == cpu)
			return track;
	}
	return NULL;
}

struct clock_track *clock_model__track(struct clock_model *model, enum clk x, enum clk y, int cpu)
{
	struct clock_track **tracks, *track = clock_model__find(model, x, y, cpu);

	if (track)
		return track;

	tracks = array__grow(model->tracks, model->nr_tracks, sizeof(*tracks));
	if (!tracks)
		return NULL;
	model->tracks = tracks;

	track = calloc(1, sizeof(*track));
	if (!track)
		return NULL;
	track->clock[AXIS_X] = x;
	track->clock[AXIS_Y] = y;
	track->cpu = cpu;

	tracks[model->nr_tracks++] = track;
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

/* Tracks for all CPUs answer if they can. Else cover those of the CPUs in question. */
static void hop(struct clock_model *model, enum clk from, enum clk to, int cpu,
		const struct clock_range *in, struct clock_ranges *out)
{
	struct clock_ranges shared = { }, own = { };

	for (size_t i = 0; i < model->nr_tracks; i++) {
		struct clock_track *track = model->tracks[i];
		int axis = axis_of(track, from, to);

		if (axis < 0)
			continue;
		if (track->cpu < 0)
			clock_track__lookup(track, axis, in, &shared);
		else if (cpu < 0 || cpu == track->cpu)
			clock_track__lookup(track, axis, in, &own);
	}

	if (!shared.nr && own.nr) {
		/* The narrowest is from the CPU that was busy, and is the best guess. */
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

/* Go from line to line, as far as that works. */
void __clock_model__convert(struct clock_model *model, enum clk from, enum clk to, int cpu,
			    struct clock_time time, struct clock_answer *answer)
{
	const struct clock_route *route = find_route(model, from, to);
	struct clock_range range;
	bool on_line = route && route->has_shortcut && range_of(time, &range);

	for (int i = 0; on_line && i < route->path->nr_hops; i++)
		on_line = clock_track__lookup_on_line(route->shortcut[i].track,
						      route->shortcut[i].axis, &range);
	if (!on_line) {
		clock_model__convert_slowly(model, from, to, cpu, time, answer);
		return;
	}

	if (route->path->nr_hops == 1) {
		model->recent[to].from = from;
		model->recent[to].line = &route->shortcut->track->index[route->shortcut->axis].line;
	}
	answer->status = CLOCK_KNOWN;
	answer->nr = 1;
	answer->time[0] = time_of(&range);
}

bool clock_model__extent(const struct clock_model *model, enum clk clk, s64 *first, s64 *last)
{
	*first = CLOCK_TIME_MAX;
	*last = -CLOCK_TIME_MAX;

	for (size_t i = 0; i < model->nr_tracks; i++) {
		const struct clock_track *track = model->tracks[i];
		int axis = track->clock[AXIS_Y] == clk;

		for (size_t j = 0; track->clock[axis] == clk && j < track->nr; j++) {
			*first = min(*first, track->knots[j].at[axis]);
			*last = max(*last, track->knots[j].at[axis]);
		}
	}
	return *first <= *last;
}
