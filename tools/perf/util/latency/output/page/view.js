// SPDX-License-Identifier: GPL-2.0
/* What the reader has chosen to see, and where that is on the screen. */
"use strict";
/* global d3, DATA, LANES, firstFrom */
/* exported view, arrange, layOut, laneAt, itemAt, bandOf, PATH_ROOM */

const ROW = 17, PATH_ROOM = 6, STRIP = PATH_ROOM + 7, PADDING = 4, LEAST_LANE = 40;
/* A lane that is not expanded shows no more rows of spans, but for that of the chosen one. */
const FEW_SPAN_ROWS = 3;

const view = {
	width: 0,
	height: 0,
	/* From a time to a pixel. */
	x: d3.scaleLinear([0, DATA.length], [0, 1]),
	scroll: 0,
	/* Those that are shown, in order; and the one that the keyboard is at. */
	lanes: [],
	current: null,
	expanded: new Set(),
	showsAll: false,
	selected: null,
	/* The stretch that the pointer is marking. */
	dragged: null,
	/* Its answer, the lanes of its path, and its flame graph. */
	answer: null,
	onPath: new Set(),
	graph: null,
	search: null,
	/* The name of the spans that are listed and plotted, or 0 for all. */
	group: 0,
};

/* Show the lanes that have begun and not ended. Those of the path follow the one it starts at. */
function arrange() {
	const [start, end] = view.x.domain(), home = view.selected?.lane;
	const followers = [...view.onPath].filter(lane => lane !== home);

	view.lanes = LANES.filter(lane => lane === home || !view.onPath.has(lane) &&
		(view.showsAll || lane.start <= end && lane.end >= start))
		.flatMap(lane => lane === home ? [lane, ...followers] : [lane]);
}

/* A band draws its rows over each other. They are made when it first shows. */
function bandsOf(lane) {
	const isExpanded = view.expanded.has(lane), bands = [];
	const add = (kind, level, rows, height = ROW) => bands.push({ kind, level, rows, height });

	lane.spanRows.forEach((row, level) => {
		if (isExpanded || level < FEW_SPAN_ROWS ||
			view.selected?.lane === lane && view.selected.row === level)
			add("span", level, () => [row]);
	});
	lane.hiddenRows = lane.spanRows.length - bands.length;
	if (lane.lines.length)
		add("line", 0, () => [lane.lines]);
	if (lane.nrEvents)
		add("sample", 0, () => [lane.events]);
	if (lane.hasStates)
		add("state", 0, () => lane.schedule.stateRows, STRIP);
	for (let depth = 0; isExpanded && depth < lane.depth; depth++)
		add("frame", depth, () => [lane.frameRows[depth]]);
	if (!isExpanded && lane.depth)
		add("function", 0, () => [lane.functionRow]);
	return bands;
}

/* Give each lane and band its top and bottom. Returns the height of all. */
function layOut() {
	let y = 0;

	for (const lane of view.lanes) {
		lane.top = y;
		lane.bands = bandsOf(lane);
		lane.strip = lane.bands.find(band => band.kind === "state");
		y += PADDING;
		for (const band of lane.bands) {
			band.top = y;
			y += band.height;
		}
		y = lane.bottom = Math.max(y + PADDING, lane.top + LEAST_LANE);
	}
	return y;
}

/* The band that @item is drawn in, if it has one. */
function bandOf({ kind, lane, row, depth }) {
	if (kind === "frame" || kind === "function")
		kind = view.expanded.has(lane) ? "frame" : "function";
	if (kind === "sum")
		kind = "state";
	return lane?.bands?.find(band => band.kind === kind &&
		band.level === ({ span: row, frame: depth }[kind] ?? 0));
}

/* Here and below, @x and @y are on the canvas. */
function laneAt(y) {
	return view.lanes[d3.bisector(lane => lane.bottom).right(view.lanes, y + view.scroll)];
}

/* The item under the pointer or, since many are thinner than a pixel, one next to it. */
function itemAt(x, y) {
	const top = y + view.scroll, time = view.x.invert(x), reach = view.x.invert(x + 4) - time;
	const band = laneAt(y)?.bands.find(b => top >= b.top && top < b.top + b.height);
	const distance = item => Math.max(item.start - time, time - item.end, 0);
	const near = (band?.rows() ?? []).flatMap(row => {
		const index = firstFrom(row, time);

		return row.slice(Math.max(index - 1, 0), index + 1);
	});

	return d3.least(near.filter(item => distance(item) <= reach).reverse(), distance);
}
