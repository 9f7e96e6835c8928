// SPDX-License-Identifier: GPL-2.0
/* The lanes and the path across them. The cost of a frame depends on pixels, not on items. */
"use strict";
/* global d3, BREAKS, DATA, GAPS, PATH_ROOM, RUNNING, STATE_NAMES, UNKNOWN, WAKE, view */
/* global bandOf, countText, firstFrom, textOf */
/* exported colour, contextOf, drawLanes, extentOf, fill, forgetColours, isShown */

/* Lines and samples that are nearer than so many pixels share a mark. */
const INSTANT_WIDTH = 3;
const colours = new Map();

/* A variable of theme.css. */
function colour(name) {
	if (!colours.has(name))
		colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
	return colours.get(name);
}

function forgetColours() {
	colours.clear();
}

/* A function has the same colour everywhere; the kernel's are warm. */
function frameColour(name) {
	if (!colours.has(name)) {
		const text = textOf(name);
		const hash = [...text].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 9973, 0);
		const hue = text.endsWith(" [k]") ? 35 + hash % 35 : 95 + hash % 230;

		colours.set(name, d3.hcl(hue, 20, +colour("frame-lightness")).formatHex());
	}
	return colours.get(name);
}

/* Those of a box and of its text. A search takes the colour from what it did not find. */
function coloursOf(item, isFound) {
	if (view.search)
		return (isFound ? ["found", "on-found"] : ["hover", "ink"]).map(colour);
	if (item.kind === "span")
		return [colour("span"), colour("on-span")];
	return [item.waits ? colour("hover") : frameColour(item.name), colour("ink")];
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
function extentOf(item, least = 1) {
	const left = Math.max(Math.round(view.x(item.start)), -4);

	return [left, Math.max(Math.min(Math.round(view.x(item.end)), view.width + 4) - left, least)];
}

function fill(context, style, [left, width], top, height, alpha = 1) {
	context.fillStyle = style;
	context.globalAlpha = alpha;
	context.fillRect(left, top, width, height);
	context.globalAlpha = 1;
}

/* @text, cut to fit into @room; or nothing. */
function fitted(context, text, room) {
	let shown = room < 20 ? "" : text.slice(0, room / 3);

	for (let width; shown && (width = context.measureText(shown).width) > room;)
		shown = shown.slice(0, Math.max(Math.floor(shown.length * room / width) - 1, 0)) + "\u2026";
	return shown;
}

function drawLabel(context, text, style, left, right, y) {
	context.fillStyle = style;
	if (right - left >= 20)
		context.fillText(fitted(context, text, right - left), left, y);
}

/* One mark for the @nr lines or samples from @item on. Its text ends where the @next begins. */
function drawInstant(context, item, nr, next, { top, height }, isFound) {
	const [left] = extentOf(item), text = (nr > 1 ? `(${nr}) ` : "") + textOf(item.name);
	const right = Math.min(next ? view.x(next.start) - 4 : Infinity, view.width);
	const style = colour(isFound ? "on-found" : view.search ? "muted" : item.kind);

	if (isFound)
		fill(context, colour("found"), [left, 3 + Math.max(Math.min(right - left,
			context.measureText(text).width + 6), 0)], top, height - 1);
	fill(context, style, [left, isFound ? 1 : 2], top, height - 1);
	drawLabel(context, text, style, left + 5, right, top + height / 2);
}

function drawBox(context, item, { top, height }, isFound) {
	const [left, width] = extentOf(item, isFound ? 2 : 1);
	const [back, front] = coloursOf(item, isFound);

	fill(context, back, [left, width - (width > 3)], top, height - 1);
	if (width >= 28)
		drawLabel(context, textOf(item.name), front, Math.max(left, 0) + 4,
			Math.min(left + width, view.width) - 4, top + height / 2);
}

/* Call @draw for the first item of @row in each pixel, with its index and that of the next. */
function eachVisible(row, pixels, draw) {
	const [start, end] = view.x.domain(), reach = (end - start) / view.width * pixels;

	for (let i = firstFrom(row, start), next; i < row.length && row[i].start <= end; i = next) {
		next = firstFrom(row, row[i].start + reach, i + 1);
		draw(row[i], i, next);
	}
}

/* The states of a sum have no order in time, so they lie above each other. */
function drawState(context, item, top, height) {
	const extent = extentOf(item);

	if (!item.ns)
		fill(context, colour(STATE_NAMES[item.state === UNKNOWN ? RUNNING : item.state]), extent,
			top, height);
	item.ns?.forEach((ns, state) => {
		const share = height * ns / (item.end - item.start);

		fill(context, colour(STATE_NAMES[state]), extent, top, state ? share : height);
		top += share;
	});
}

function drawRow(context, row, band, isFound) {
	const isInstant = band.kind === "line" || band.kind === "sample";

	eachVisible(row, isInstant ? INSTANT_WIDTH : 1, (item, index, next) => {
		if (isInstant)
			drawInstant(context, item, next - index, row[next], band, isFound);
		else if (band.kind === "state")
			drawState(context, item, band.top + PATH_ROOM, band.height - PATH_ROOM - 1);
		else
			drawBox(context, item, band, isFound);
	});
}

function drawLane(context, lane) {
	for (const band of lane.bands) {
		if (band.top > view.scroll + view.height || band.top + band.height < view.scroll)
			continue;
		for (const row of band.rows()) {
			drawRow(context, row, band, false);
			if (view.search && band.kind !== "state")
				drawRow(context, view.search.within(row), band, true);
		}
	}
	fill(context, colour("rule"), [0, view.width], lane.bottom - 1, 1);
}

function isShown(item) {
	return item.end >= view.x.domain()[0] && item.start <= view.x.domain()[1];
}

/* A line with an edge of paper, so that it shows on any box. */
function stroke(context, points, style, width, dashes = []) {
	context.beginPath();
	points.forEach(point => context.lineTo(...point));
	for (const [strokeStyle, lineWidth] of [[colour("paper"), width + 2], [style, width]]) {
		Object.assign(context, { strokeStyle, lineWidth }).setLineDash(dashes);
		context.stroke();
	}
}

function pathY(lane) {
	return lane.strip ? lane.strip.top + 2.5 : (lane.top + lane.bottom) / 2;
}

/* An arrow where @step wakes the thread of @next, and dashes where it begins to wait for it. */
function drawHandover(context, step, next) {
	const x = Math.round(view.x(step.end)), [from, to] = [pathY(step.lane), pathY(next.lane)];
	const wakes = step.handover === WAKE, back = wakes * Math.sign(from - to) * 9;

	stroke(context, [[x, from], [x, to + back]], colour("path"), 2, wakes ? [] : [3, 3]);
	if (wakes) {
		context.fillStyle = colour("path");
		context.fill(new Path2D(`M${x} ${to}l-5 ${back}h10z`));
	}
}

/* A step of a sum lies somewhere @within that, so it is dotted all across it. */
function drawStep(context, step) {
	const [left, width] = extentOf(step.within ?? step), y = pathY(step.lane);
	const isSure = step.isKnown && !step.within;

	if (isSure && !view.search)
		fill(context, colour("path"), [left, width], y, step.lane.bottom - y - 3, 0.13);
	stroke(context, [[left, y], [left + width, y]], colour("path"), 3, isSure ? [] : [2, 4]);
}

function drawPath(context, steps) {
	const lastX = [];

	eachVisible(steps, 1, step => step.lane.isAbsent || drawStep(context, step));
	for (const step of steps) {
		if (step.within && !step.lane.isAbsent && isShown(step.within) && !isShown(step))
			drawStep(context, step);
	}
	for (let i = firstFrom(steps, view.x.domain()[0]); steps[i + 1] && isShown(steps[i]); i++) {
		const step = steps[i], next = steps[i + 1], x = view.x(step.end);

		if (!step.handover || step.lane.isAbsent || next.lane.isAbsent ||
			x < lastX[step.handover] + 8 || x > view.width + 8)
			continue;
		lastX[step.handover] = x;
		drawHandover(context, step, next);
	}
}

/* A frame round the selection, and how far each of its ends may be off. */
function drawSelection(context, item) {
	const { top = view.scroll, bottom = view.scroll + view.height } = item.lane ?? {};
	const bound = Math.min(item.bound ?? 0, DATA.length), band = bandOf(item);
	const [left, width] = extentOf(item, 3);

	for (const time of bound ? [item.start, item.end] : [])
		fill(context, colour("accent"), extentOf({ start: time - bound, end: time + bound }, 0),
			top, bottom - top, 0.15);
	context.setLineDash([]);
	Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 2 }).strokeRect(left - 1,
		band?.top ?? top + 1, width + 1, (band?.height ?? bottom - top - 2) - 1);
}

/* Only the labels that are on the screen exist. */
function drawLabels(lanes) {
	const labels = d3.select("#labels").selectAll(".label").data(lanes, lane => lane.number)
		.join(enter => {
			const label = enter.append("div").attr("class", "label").attr("role", "treeitem")
				.attr("id", lane => `lane-${lane.number}`).attr("title", lane => lane.title);

			label.append("div").call(box => ["span", "small"].forEach(tag => box.append(tag)));
			return label;
		})
		.style("top", lane => `${lane.top}px`)
		.style("height", lane => `${lane.bottom - lane.top}px`)
		.attr("aria-expanded", lane => view.expanded.has(lane))
		.classed("chosen", lane => lane === view.selected?.lane)
		.classed("on-path", lane => view.onPath.has(lane))
		.classed("current", lane => lane === view.current);

	labels.select("span").text(lane => lane.title);
	labels.select("small").text(lane => lane.hiddenRows ? countText(lane.hiddenRows, "more row") :
		lane.isOutsider ? "partly recorded" : lane.pid > 0 ? `process ${lane.pid}` : "");
	d3.select("#scroller").attr("aria-activedescendant",
		view.current && `lane-${view.current.number}`);
}

function drawLanes(ticks) {
	const context = contextOf("#lanes", view.width, view.height), { scroll, height } = view;
	const lanes = view.lanes.filter(lane => lane.bottom > scroll && lane.top < scroll + height);

	context.translate(0, -scroll);
	if (view.selected)
		fill(context, colour("accent"), extentOf(view.selected), scroll, height, 0.06);
	for (const tick of ticks)
		fill(context, colour("grid"), [Math.round(view.x(tick.time)), 1], scroll, height);
	for (const gap of GAPS.filter(isShown))
		fill(context, colour("alarm"), extentOf(gap), scroll, height, 0.12);
	lanes.forEach(lane => drawLane(context, lane));

	for (const item of BREAKS.filter(isShown)) {
		const style = colour(item.isZone ? "accent" : "alarm"), length = item.isMinor ? 4 : height;

		fill(context, style, extentOf(item, 0), scroll, length, 0.12);
		fill(context, style, [view.x(item.end), 2], scroll, length);
	}
	if (view.dragged ?? view.selected)
		drawSelection(context, view.dragged ?? view.selected);
	drawPath(context, view.answer?.steps ?? []);
	drawLabels(lanes);
}
