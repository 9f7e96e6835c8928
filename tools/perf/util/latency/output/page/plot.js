// SPDX-License-Identifier: GPL-2.0
/* The whole recording: the duration of each span against its end, over the threads that ran. */
"use strict";
/* global d3, BREAKS, DATA, SPANS, list, view, byId, colour, contextOf, fill, unitOf */
/* exported GROUPS, drawPlot, findGroups, groupColour, spanInPlot, NR_GROUP_COLOURS */

const NR_GROUP_COLOURS = 6;
/* Of the spans in a square of so many pixels, the slowest is drawn. */
const CELL = 3;
/* By the name of its spans, in the order of their slowest: its place and their number. */
const GROUPS = new Map();
let dots = [];

function findGroups() {
	for (const { group } of SPANS) {
		const known = GROUPS.get(group);

		if (known)
			known.nr++;
		else
			GROUPS.set(group, { place: GROUPS.size, nr: 1 });
	}
}

/* A variable of page.css. */
function groupColour(group) {
	const { place } = GROUPS.get(group);

	return place < NR_GROUP_COLOURS ? `group-${place}` : "edge";
}

function spanInPlot(x, y) {
	const distance = dot => Math.hypot(dot.x - x, dot.y - y);

	return d3.least(dots.filter(dot => distance(dot) < 8), distance)?.span;
}

function drawLoad(context, height) {
	const y = d3.scaleSqrt([0, Math.max(d3.max(DATA.load), DATA.load_column_ns)],
		[height, SPANS.length ? height - 16 : 8]);
	const width = DATA.load_column_ns / DATA.length * view.width;

	context.beginPath();
	d3.area((_, column) => column * width, height, y).curve(d3.curveStepAfter)
		.context(context)([...DATA.load, 0]);
	Object.assign(context, { fillStyle: colour("running"), globalAlpha: 0.45 }).fill();
}

/* Returns the height of a duration. It is a logarithmic scale, with lines at powers of ten. */
function drawScale(context, height) {
	const logOf = span => Math.log10(Math.max(span.end - span.start, 1));
	const high = logOf(SPANS[0]), low = Math.min(logOf(SPANS.at(-1)), high - 1);
	const y = log => 9 + (high - log) / (high - low) * (height - 31);
	const step = Math.ceil((high - low) / 4);
	const powers = d3.range(Math.floor(high), Math.max(low, 0) - 1e-9, -step);

	for (const power of powers)
		fill(context, colour("rule"), [0, view.width], Math.round(y(power)), 1);
	d3.select("#scale").selectAll("small").data(powers).join("small")
		.style("top", power => `${y(power) - 8}px`).text(power => {
			const [size, unit] = unitOf(10 ** power);

			return `${10 ** power / size} ${unit}`;
		});
	return span => y(logOf(span));
}

function circle(context, x, y, radius) {
	context.beginPath();
	context.arc(x, y, radius, 0, 2 * Math.PI);
	return context;
}

/* The slowest are drawn last, and so lie on top. */
function drawDots(context, spans, xOf, yOf, height) {
	const columns = Math.ceil(view.width / CELL) + 1, isTaken = new Uint8Array(columns * height);

	dots = [];
	for (const span of spans) {
		const x = xOf(span.end), y = yOf(span), cell = (y / CELL | 0) * columns + (x / CELL | 0);

		if (!isTaken[cell])
			dots.push({ span, x, y });
		isTaken[cell] = true;
	}
	for (const { span, x, y } of dots.toReversed()) {
		context.fillStyle = colour(groupColour(span.group));
		circle(context, x, y, dots.length > 500 ? 2 : 3).fill();
	}
	if (view.selected?.kind === "span")
		Object.assign(circle(context, xOf(view.selected.end), yOf(view.selected), 6),
			{ strokeStyle: colour("ink"), lineWidth: 2 }).stroke();
}

/* It shows the items of the list. What is no span is a mark along the top. */
function drawPlot() {
	let { items } = list;
	const height = byId("plot").clientHeight;
	const context = contextOf("#plot canvas", view.width, height);
	const xOf = time => Math.min(Math.max(time / DATA.length * view.width, 3), view.width - 3);

	drawLoad(context, height);
	context.globalAlpha = 1;
	for (const item of BREAKS.filter(b => !b.isMinor))
		fill(context, colour(item.isZone ? "accent" : "alarm"), [xOf(item.end), 2], 0, height);
	if (view.search) {
		const others = items.filter(item => item.kind !== "span" && item.kind !== "thread");

		for (const x of new Set(others.map(item => Math.round(xOf(item.start)))))
			fill(context, colour("runnable"), [x, 2], 0, 5);
		items = items.filter(item => item.kind === "span");
	}
	if (SPANS.length)
		drawDots(context, items, xOf, drawScale(context, height), height);
}
