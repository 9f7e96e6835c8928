// SPDX-License-Identifier: GPL-2.0
/* The wall clock at any time of the chart, and the ticks of its axis. */
"use strict";
/* global d3, DATA, DAY_NS, boundText, firstFrom, itemsIn, printable, timeOfDayText */
/* exported BREAKS, WALL, WALL_GAPS, dayText, offsetText, wallText, wallTicks */

/* A number cannot hold nanoseconds since 1970, so a local time is a day and what follows. */
const WALL = DATA.wall.map(([start, end, firstNs, lastNs, offsetS, bound]) => {
	const local = BigInt(firstNs) + BigInt(offsetS) * 1000000000n;
	const day = local / BigInt(DAY_NS) - BigInt(local < 0);

	return {
		start, end, offsetS, bound: bound ?? Infinity, day: Number(day),
		ns: Number(local - day * BigInt(DAY_NS)), rise: Number(BigInt(lastNs) - BigInt(firstNs)),
	};
});

const WALL_GAPS = d3.pairs([{ end: -1 }, ...WALL, { start: DATA.length + 1 }],
	(a, b) => ({ start: a.end + 1, end: b.start - 1 })).filter(gap => gap.start <= gap.end);

/* The breaks of the clocks, and the changes of the zone's offset. */
const BREAKS = [
	...DATA.breaks.map(([start, end, title, isMinor]) =>
		({ kind: "break", start, end, title: printable(title), isMinor })),
	...d3.pairs(WALL).filter(([a, b]) => a.offsetS !== b.offsetS).map(([a, b]) => ({
		kind: "zone", start: b.start, end: b.start, isZone: true,
		title: `${offsetText(a)} becomes ${offsetText(b)}`,
	})),
].sort((a, b) => a.start - b.start).map((item, index) => ({ ...item, index }));

const TICK_STEPS = [
	...d3.cross(d3.range(9), [1, 2, 5], (power, factor) => factor * 10 ** power),
	...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10800, 21600, 86400]
		.map(seconds => seconds * 1e9),
];

function nsAt(segment, time) {
	const run = segment.end - segment.start;

	return segment.ns + (run && (time - segment.start) / run * segment.rise);
}

function reading(segment, ns) {
	return {
		day: segment.day + Math.floor(ns / DAY_NS), ns: ns % DAY_NS,
		offsetS: segment.offsetS, bound: segment.bound,
	};
}

/* Local time at @time, which may be off by @slack. null if it is not known. */
function wallAt(time, slack = 0) {
	time = Math.round(time);

	const segment = WALL[firstFrom(WALL, time)];

	if (!segment || segment.start > time)
		return null;

	const ns = Math.round(nsAt(segment, time)), wall = reading(segment, ns);
	const [first, last] = [time - slack, time + slack];

	/* There may be a break within the slack. */
	for (const other of slack ? itemsIn(WALL, first, last) : []) {
		const shift = (other.day - segment.day) * DAY_NS - (other.offsetS - segment.offsetS) * 1e9;

		for (const end of [Math.max(first, other.start), Math.min(last, other.end)]) {
			const off = Math.abs(nsAt(other, end) + shift - ns);

			wall.bound = Math.max(wall.bound, off + other.bound);
		}
	}
	wall.bound = Math.max(wall.bound, slack + segment.bound);
	return wall;
}

function dayText({ day }) {
	return new Date(day * 86400e3).toISOString().slice(0, 10);
}

function offsetText({ offsetS }) {
	return !offsetS ? "UTC" :
		`UTC${offsetS < 0 ? "-" : "+"}${timeOfDayText(Math.abs(offsetS) * 1e9, 0).slice(0, 5)}`;
}

function wallText(time, slack) {
	const wall = wallAt(time, slack);

	return !wall ? "wall clock unknown" : `${dayText(wall)} ${timeOfDayText(wall.ns, 9)} ` +
		`${offsetText(wall)} ${boundText(wall.bound)}`;
}

/* Round local times from @start to @end, each where the clock showed it. */
function wallTicks(start, end, nsPerPixel) {
	const digitsOf = step => Math.max(9 - Math.floor(Math.log10(step)), 0);
	const roomOf = step => (80 + 7 * digitsOf(step)) * nsPerPixel;
	const step = TICK_STEPS.find(ns => ns >= roomOf(ns)) ?? DAY_NS;
	const breaks = BREAKS.filter(item => !item.isMinor && !item.isZone), ticks = [];

	for (const segment of itemsIn(WALL, start, end)) {
		const run = segment.end - segment.start;
		const first = nsAt(segment, Math.max(start, segment.start));
		const last = nsAt(segment, Math.min(end, segment.end));

		/* Inside a suspend the clock leaps, and the break says so. */
		if (segment.rise > 2 * run + 2)
			continue;

		for (let ns = Math.ceil(first / step) * step; ns <= last; ns += step) {
			const time = segment.start + (segment.rise && (ns - segment.ns) / segment.rise * run);
			const wall = reading(segment, ns);

			/* Inside a break, the clock may be on either side of it. */
			if (segment.bound > step && breaks.some(b => b.start <= time && time <= b.end))
				continue;
			if (!ticks.length || time - ticks.at(-1).time >= 0.8 * roomOf(step))
				ticks.push({ time, wall, label: timeOfDayText(wall.ns, digitsOf(step)) });
		}
	}

	/* If no round time is in view, any that is known will do. */
	const [first] = itemsIn(WALL, start, end), time = Math.ceil(Math.max(start, first?.start));
	const wall = !ticks.length && first && wallAt(time);

	return wall ? [{ time, wall, label: timeOfDayText(wall.ns, digitsOf(step / 10)) }] : ticks;
}
