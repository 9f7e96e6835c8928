// SPDX-License-Identifier: GPL-2.0
/* The lanes, the axis and the overview. The cost of a frame depends on pixels, not on items. */
"use strict";
/* global d3, BREAKS, DATA, GAPS, LANES, NAMES, RUNNING, STATES, WALL_GAPS, view */
/* global boundText, dateText, durationText, firstFrom, wallTicks */
/* exported drawView, drawOverview */

const INK = "#1b2330", RULE = "#d9dee6", GRID = "#eef1f5", ALARM = "#d32f2f";
const ACCENT = "#3f51b5", MARK = "#8e24aa", FOUND = "#ffd21f";
const frameColours = new Map();

/* A function has the same colour everywhere; the kernel's are warm. */
function frameColour(name) {
	if (!frameColours.has(name)) {
		const hash = [...NAMES[name]].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 9973, 0);
		const hue = NAMES[name].endsWith(" [k]") ? 35 + hash % 35 : 95 + hash % 230;

		frameColours.set(name, d3.hcl(hue, 24, 86).formatHex());
	}
	return frameColours.get(name);
}

function colourOf(item) {
	switch (item.kind) {
	case "state": return STATES[item.state].colour;
	case "span": return ACCENT;
	case "line": return MARK;
	case "sample": return "#00838f";
	default: return item.waits ? "#e6ebf3" : frameColour(item.name);
	}
}

function contextOf(selector, width, height) {
	const canvas = d3.select(selector).style("width", `${width}px`).style("height", `${height}px`)
		.attr("width", Math.round(width * devicePixelRatio))
		.attr("height", Math.round(height * devicePixelRatio));
	const context = canvas.node().getContext("2d");

	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = "11px system-ui, sans-serif";
	context.textBaseline = "middle";
	return context;
}

/* The left edge and the width of @item, cut to the canvas. */
function extentOf(item, least = 1, x = view.x) {
	const left = Math.max(Math.round(x(item.start)), -2);

	return [left, Math.max(Math.min(Math.round(x(item.end)), view.width + 2) - left, least)];
}

function fill(context, colour, [left, width], top, height) {
	context.fillStyle = colour;
	context.fillRect(left, top, width, height);
}

function drawLabel(context, text, colour, left, right, y) {
	const room = right - left;

	if (room < 20)
		return;

	let shown = text.slice(0, room / 3);

	for (let width; (width = context.measureText(shown).width) > room;)
		shown = shown.slice(0, Math.max(Math.floor(shown.length * room / width) - 1, 0)) + "\u2026";
	context.fillStyle = colour;
	context.fillText(shown, left, y);
}

function drawItem(context, item, next, top, height, isFound) {
	const isInstant = item.kind === "line" || item.kind === "sample";
	const [left, width] = extentOf(item, isInstant || isFound ? 2 : 1);
	const isStrip = item.kind === "state", colour = isFound && !isStrip ? FOUND : colourOf(item);

	fill(context, colour, [left, width - (width > 3 && !isStrip)], top, height - 1);
	if (isInstant)
		drawLabel(context, NAMES[item.name], colourOf(item), left + 5,
			Math.min(next ? view.x(next.start) - 4 : Infinity, view.width), top + height / 2);
	else if (!isStrip)
		drawLabel(context, NAMES[item.name], colour === ACCENT ? "#fff" : INK,
			Math.max(left, 0) + 4, left + width - 4, top + height / 2);
}

/* Of the items within one pixel, only the first is drawn. */
function drawRow(context, row, top, height, isFound) {
	const [start, end] = view.x.domain(), pixelNs = (end - start) / view.width;

	for (let i = firstFrom(row, start); i < row.length && row[i].start <= end;) {
		drawItem(context, row[i], row[i + 1], top, height, isFound);
		i = firstFrom(row, row[i].start + pixelNs, i + 1);
	}
}

function drawLane(context, lane) {
	for (const band of lane.bands) {
		const top = band.top - view.scroll;

		if (top > view.height || top + band.height < 0)
			continue;
		context.globalAlpha = view.search ? 0.4 : 1;
		band.rows().forEach(row => drawRow(context, row, top, band.height, false));
		context.globalAlpha = 1;
		for (const row of view.search ? band.rows() : [])
			drawRow(context, view.search.within(row), top, band.height, true);
	}
	fill(context, RULE, [0, view.width], lane.bottom - view.scroll - 1, 1);
}

function isShown(item) {
	return item.end >= view.x.domain()[0] && item.start <= view.x.domain()[1];
}

/* The ends of the selection, and how far each may be off. */
function drawSelection(context, item) {
	const { top: laneTop = view.scroll, bottom = view.scroll + view.height } = item.lane ?? {};
	const top = laneTop - view.scroll, height = bottom - laneTop;
	const bound = Math.min(item.bound ?? 0, DATA.length);

	for (const time of [item.start, item.end]) {
		const within = ns => extentOf({ start: time - ns, end: time + ns });

		fill(context, "#3f51b566", within(0), 0, view.height);
		fill(context, "#3f51b544", within(bound), top, height);
		fill(context, INK, within(0), top, height);
	}
}

function drawLanes(ticks) {
	const context = contextOf("#lanes", view.width, view.height);

	if (view.selected)
		fill(context, "#3f51b512", extentOf(view.selected), 0, view.height);
	for (const tick of ticks)
		fill(context, GRID, [Math.round(view.x(tick.time)), 1], 0, view.height);
	for (const lane of view.lanes) {
		if (lane.bottom > view.scroll && lane.top < view.scroll + view.height)
			drawLane(context, lane);
	}

	for (const gap of GAPS.filter(isShown)) {
		const [left, width] = extentOf(gap);

		fill(context, "#d32f2f22", [left, width], 0, view.height);
		drawLabel(context, "records lost", ALARM, left + 6, left + width, view.height - 10);
	}
	for (const item of BREAKS.filter(isShown)) {
		const height = item.isMinor ? 4 : view.height;

		fill(context, "#d32f2f22", extentOf(item, 0), 0, height);
		fill(context, ALARM, [view.x(item.end), 2], 0, height);
	}
	if (view.selected)
		drawSelection(context, view.selected);
}

function place(kind, items, textOf, timeOf) {
	return d3.select("#axis").selectAll(`.${kind}`).data(items).join("div").attr("class", kind)
		.text(textOf).style("left", item => `${Math.max(view.x(timeOf(item)), -2)}px`);
}

function elapsedTicks() {
	const seconds = d3.scaleLinear(view.x.domain().map(ns => ns / 1e9), [0, 1]);
	const count = view.width / 140, format = seconds.tickFormat(count);

	return seconds.ticks(count).map(time => ({ time: time * 1e9, label: `+${format(time)} s` }));
}

/* Each label ends where the next begins. */
function drawBreakLabels(pixelNs) {
	const breaks = [];

	for (const item of BREAKS.filter(b => !b.isMinor && isShown(b))) {
		if (!breaks.length || item.end - breaks.at(-1).end > 40 * pixelNs)
			breaks.push(item);
	}
	place("break", breaks, item => NAMES[item.name], item => item.end).style("max-width",
		(item, i) => breaks[i + 1] && `${(breaks[i + 1].end - item.end) / pixelNs}px`);
}

/* Returns the ticks. Where the wall clock gives none, they count from the origin. */
function drawAxis() {
	const [start, end] = view.x.domain(), pixelNs = (end - start) / view.width;
	const wall = wallTicks(start, end, pixelNs), ticks = wall.length ? wall : elapsedTicks();
	const gaps = WALL_GAPS.filter(gap => isShown(gap) && gap.end - gap.start > pixelNs);
	const bound = d3.max(wall, tick => tick.wall.bound);

	place("unknown", gaps, gap => extentOf(gap)[1] > 120 ? "wall clock unknown" : "?",
		gap => gap.start).style("width", gap => `${extentOf(gap)[1]}px`);
	place("tick", ticks, tick => tick.label, tick => tick.time).raise();
	drawBreakLabels(pixelNs);

	d3.select("#axis-title").text(wall.length ? dateText(wall[0].wall) : "time from the start")
		.append("small")
		.text(wall.length ? `wall clock, ${boundText(bound)}` : "wall clock unknown");
	d3.select("#shown").text(durationText(end - start));
	return ticks;
}

function drawView() {
	drawLanes(drawAxis());
}

/* By pixel: the mean number of threads on a CPU. */
function loadOf(x) {
	const load = new Float64Array(view.width + 1);

	for (const piece of LANES.flatMap(lane => lane.byState[RUNNING])) {
		const left = x(piece.start), right = x(piece.end);

		for (let pixel = Math.floor(left); pixel < right; pixel++)
			load[pixel] += Math.min(right, pixel + 1) - Math.max(left, pixel);
	}
	return load;
}

/* By pixel: how many of @items touch it. */
function coverOf(items, x) {
	const changes = new Int32Array(view.width + 2);
	const pixelOf = time => Math.min(Math.max(Math.floor(x(time)), 0), view.width);

	for (const { start, end } of items.filter(item => item.kind !== "thread")) {
		changes[pixelOf(start)]++;
		changes[pixelOf(end) + 1]--;
	}
	return d3.cumsum(changes);
}

function drawOverview() {
	const height = document.getElementById("overview").clientHeight;
	const context = contextOf("#overview canvas", view.width, height);
	const x = d3.scaleLinear([0, DATA.length], [0, view.width]), load = loadOf(x);
	const y = d3.scaleSqrt([0, Math.max(d3.max(load), 1)], [0, height - 12]);

	load.forEach((value, pixel) =>
		fill(context, STATES[RUNNING].colour, [pixel, 1], height - y(value), y(value)));
	coverOf(view.search?.results ?? LANES.flatMap(lane => lane.spans), x).forEach((nr, pixel) =>
		nr && fill(context, view.search ? "#e0a800" : "#7986cb", [pixel, 1], 3, 6));
	for (const item of BREAKS.filter(b => !b.isMinor))
		fill(context, ALARM, [x(item.end), 2], 0, height);
}
