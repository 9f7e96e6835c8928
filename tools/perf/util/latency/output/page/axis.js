// SPDX-License-Identifier: GPL-2.0
/* The axis above the lanes, and the line that says which clock it shows. */
"use strict";
/* global d3, BREAKS, DATA, GAPS, WALL, WALL_GAPS, view */
/* global boundText, dayText, durationText, extentOf, isShown, itemsIn, offsetText, printable */
/* global wallTicks */
/* exported drawAxis */

function place(kind, items, labelOf, timeOf) {
	return d3.select("#axis").selectAll(`.${kind}`).data(items).join("div").attr("class", kind)
		.text(labelOf).style("left", item => `${Math.max(view.x(timeOf(item)), -2)}px`);
}

/* Shade those of @gaps that are wider than a pixel. */
function placeGaps(kind, gaps, label, pixelNs) {
	place(kind, gaps.filter(gap => isShown(gap) && gap.end - gap.start > pixelNs),
		gap => extentOf(gap)[1] > 7 * label.length ? label : "", gap => gap.start)
		.attr("title", label).style("width", gap => `${extentOf(gap)[1]}px`);
}

function elapsedTicks() {
	const seconds = d3.scaleLinear(view.x.domain().map(ns => ns / 1e9), [0, 1]);
	const count = Math.max(view.width / 140, 2), format = seconds.tickFormat(count);

	return seconds.ticks(count).map(time => ({ time: time * 1e9, label: `+${format(time)} s` }));
}

/* Each label ends where the next begins. */
function drawBreakLabels(pixelNs) {
	const breaks = [];

	for (const item of BREAKS.filter(b => !b.isMinor && isShown(b))) {
		if (!breaks.length || item.end - breaks.at(-1).end > 40 * pixelNs)
			breaks.push(item);
	}
	place("break", breaks, item => item.title, item => item.end).attr("title", item => item.title)
		.classed("zone", item => item.isZone).style("max-width", (item, i) =>
			`${(breaks[i + 1] ? view.x(breaks[i + 1].end) : view.width) - view.x(item.end)}px`);
}

function clockText(ticks, start, end) {
	const distinct = (items, text) => [...new Set(Array.from(items, text))];
	const days = distinct([ticks[0], ticks.at(-1)], tick => dayText(tick.wall)).join(" to ");
	const offsets = distinct(itemsIn(WALL, start, end), offsetText).join(", then ");

	return `${days}, ${DATA.zone && !DATA.zone.endsWith(offsets) ?
		`${printable(DATA.zone)} (${offsets})` : offsets}, ` +
		`wall clock ${boundText(d3.max(ticks, tick => tick.wall.bound))}`;
}

/* Returns the ticks. Where the wall clock is not known, they count from the origin. */
function drawAxis() {
	const [start, end] = view.x.domain(), pixelNs = (end - start) / view.width;
	const wall = wallTicks(start, end, pixelNs), ticks = wall.length ? wall : elapsedTicks();

	placeGaps("unknown", WALL_GAPS, "wall clock unknown", pixelNs);
	placeGaps("lost", GAPS, "records lost", pixelNs);
	/* A label that the right edge would cut is left out. */
	place("tick", ticks, ({ time, label }) =>
		view.x(time) + 7 * label.length + 4 < view.width ? label : "", tick => tick.time).raise();
	drawBreakLabels(pixelNs);

	d3.select("#axis-title").text(wall.length ? clockText(wall, start, end) :
		"Time from the start; wall clock unknown");
	d3.select("#shown").text(durationText(Math.round(end - start)));
	return ticks;
}
