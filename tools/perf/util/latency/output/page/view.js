// SPDX-License-Identifier: GPL-2.0
/* What the reader has chosen to see, and where that is on the screen. */
"use strict";
/* global d3, DATA, LANES, firstFrom */
/* exported view, layOut, laneAt, itemAt */

const ROW = 17, STRIP = 7, PADDING = 4, LEAST_LANE = 40;
/* A lane that is not expanded shows no more rows of spans. */
const FEW_SPAN_ROWS = 3;

const view = {
	width: 0,
	height: 0,
	/* From a time to a pixel. */
	x: d3.scaleLinear([0, DATA.length], [0, 1]),
	scroll: 0,
	/* Those that are shown. */
	lanes: LANES,
	expanded: new Set(),
	selected: null,
	search: null,
};

/* A band of a lane draws its rows over each other. Its rows are made when it first shows. */
function bandsOf(lane) {
	const isExpanded = view.expanded.has(lane);
	const band = (height, rows) => ({ height, rows });
	const spanRows = isExpanded ? lane.spanRows : lane.spanRows.slice(0, FEW_SPAN_ROWS);
	const { byState: [running, blocked, runnable] } = lane;

	return [
		...spanRows.map(row => band(ROW, () => [row])),
		...[lane.lines, lane.events].filter(row => row.length).map(row => band(ROW, () => [row])),
		...(lane.pieces.length ? [band(STRIP, () => [blocked, runnable, running])] : []),
		...d3.range(isExpanded ? lane.depth : Math.min(lane.depth, 1)).map(depth =>
			band(ROW, () => [isExpanded ? lane.frameRows[depth] : lane.functionRow])),
	];
}

/* Give each lane and band its top and bottom. Returns the height of all. */
function layOut() {
	let y = 0;

	for (const lane of view.lanes) {
		lane.top = y;
		lane.bands = bandsOf(lane);
		lane.hiddenRows = view.expanded.has(lane) ? 0 :
			Math.max(lane.spanRows.length - FEW_SPAN_ROWS, 0);
		y += PADDING;
		for (const band of lane.bands) {
			band.top = y;
			y += band.height;
		}
		y = lane.bottom = Math.max(y + PADDING, lane.top + LEAST_LANE);
	}
	return y;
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

	return d3.least(near.filter(item => distance(item) <= reach), distance);
}
