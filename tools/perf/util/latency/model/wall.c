// SPDX-License-Identifier: GPL-2.0
#include <clocks/wide.h>

#include "thread.h"
#include "wall.h"

const struct wall_segment *wall__segment(const struct wall *wall, s64 time)
{
	size_t nr = count_before(wall->segments, wall->nr_segments, sizeof(*wall->segments),
				 time + 1);

	return nr && wall->segments[nr - 1].last >= time ? &wall->segments[nr - 1] : NULL;
}

/* On the rising line from (@x0, @y0) to (@x1, @y1), which is level beyond its ends. */
static s64 interpolate(s64 x, s64 x0, s64 x1, s64 y0, s64 y1)
{
	if (x <= x0 || x >= x1)
		return x <= x0 ? y0 : y1;
	return y0 + mul_div_up(y1 - y0, x - x0, x1 - x0, UINT64_MAX);
}

s64 wall_segment__realtime_ns(const struct wall_segment *segment, s64 time)
{
	return interpolate(time, segment->first, segment->last, segment->first_realtime_ns,
			   segment->last_realtime_ns);
}

static s64 time_of(const struct wall_segment *segment, s64 realtime_ns)
{
	return interpolate(realtime_ns, segment->first_realtime_ns, segment->last_realtime_ns,
			   segment->first, segment->last);
}

bool wall__find(const struct wall *wall, s64 first_realtime_ns, s64 last_realtime_ns, s64 *first,
		s64 *last)
{
	bool found = false;

	for (size_t i = 0; i < wall->nr_segments; i++) {
		const struct wall_segment *segment = &wall->segments[i];

		if (segment->first_realtime_ns > last_realtime_ns ||
		    segment->last_realtime_ns < first_realtime_ns)
			continue;
		if (!found)
			*first = time_of(segment, first_realtime_ns);
		*last = time_of(segment, last_realtime_ns);
		found = true;
	}
	return found;
}
