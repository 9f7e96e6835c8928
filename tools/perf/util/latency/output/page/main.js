// SPDX-License-Identifier: GPL-2.0
/* What the reader can do, and the start of the page. */
"use strict";
/* global d3, BREAKS, DATA, GROUPS, LANES, NR_GROUP_COLOURS, SPANS, STATE_NAMES, Search, view */
/* global addSwatch, answerOf, arrange, bandOf, byId, countText, drawAxis, drawLanes, drawPlot */
/* global durationText, element, fillList, findGroups, followAddress, groupColour, laneAt */
/* global layOut, list, listen, loadModel, markList, printable, remember, rememberNow */
/* global showCause, showDetails, textOf */
/* exported brush, canvas, choose, filter, goTo, plot, redraw, scroller, resize, reveal, select */
/* exported redrawAll, showLanes, stepThroughList, toggle, whole, zoom, zoomTo */

/* The least that the view shows, and what it shows round an instant. */
const LEAST_NS = 100, AROUND_NS = 2e6;
/* The menu has the names with the slowest spans. A search finds the others. */
const MAX_NAMES = 500;

const canvas = d3.select("#lanes"), scroller = byId("scroller");
const whole = d3.scaleLinear([0, DATA.length], [0, 1]);
const plot = d3.select("#plot svg").append("g");
const zoom = d3.zoom().scaleExtent([1, Math.max(DATA.length / LEAST_NS, 1)]).clickDistance(3);
const brush = d3.brushX();
let pendingFrame = 0, isPlotStale, latestChoice, lastStep;

function redraw() {
	view.scroll = scroller.scrollTop;
	remember();
	pendingFrame ||= requestAnimationFrame(() => {
		pendingFrame = 0;
		view.scroll = scroller.scrollTop;
		drawLanes(drawAxis());
		if (isPlotStale)
			drawPlot();
		isPlotStale = false;
	});
}

function redrawAll() {
	isPlotStale = true;
	redraw();
}

function zoomTo(start, end) {
	const scale = Math.min(Math.max(DATA.length / (end - start), 1), zoom.scaleExtent()[1]);
	const width = view.width * scale, left = whole((start + end) / 2) * scale - view.width / 2;

	canvas.call(zoom.transform, d3.zoomIdentity
		.translate(-Math.min(Math.max(left, 0), width - view.width), 0).scale(scale));
}

function toggle(lane) {
	if (!view.expanded.delete(lane))
		view.expanded.add(lane);
	showLanes(lane);
}

/* @anchor stays where it is on the screen, if it can. */
function showLanes(anchor = laneAt(0)) {
	const above = view.lanes.includes(anchor) ? anchor.top - scroller.scrollTop : 0;

	arrange();
	byId("labels").style.height = `${layOut()}px`;
	if (view.lanes.includes(anchor))
		scroller.scrollTop = anchor.top - above;
	redraw();
}

/* Scroll as little as shows all from @top to @bottom, or else the start of that. */
function reveal(top, bottom) {
	scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, bottom - view.height));
	redraw();
}

function resize() {
	const [start, end] = view.x.domain(), { width, height } = view;

	view.width = Math.max(scroller.clientWidth - byId("labels").offsetWidth, 1);
	view.height = scroller.clientHeight;
	if (view.height !== height)
		redraw();
	if (view.width === width)
		return;

	whole.range([0, view.width]);
	d3.selectAll("#plot, #axis").style("width", `${view.width}px`);
	zoom.extent([[0, 0], [view.width, 0]]).translateExtent([[0, 0], [view.width, 0]]);
	plot.call(brush.extent([[0, 0], [view.width, byId("plot").clientHeight]]));
	zoomTo(start, end);
	redrawAll();
}

/* Show the answer for @item. Returns false if something else was chosen in the meantime. */
async function select(item) {
	latestChoice = item;
	document.body.ariaBusy = true;

	const answer = await answerOf(item), { span } = item ?? {};

	if (latestChoice !== item)
		return false;

	/* A stretch that ends where its span does is no better placed than that. */
	if (span && (item.start === span.start || item.end === span.end))
		item.bound = span.bound;
	Object.assign(view, {
		selected: item, answer, current: item?.lane ?? view.current,
		onPath: new Set(answer?.steps.map(step => step.lane).filter(lane => !lane.isAbsent)),
	});
	showDetails();
	showCause();
	markList();
	redrawAll();
	resize();
	showLanes(item?.lane);
	document.body.ariaBusy = false;
	return true;
}

/* Select @item as a new entry of the history, unless @replaces; with @isFar, also zoom to it. */
async function choose(item, isFar = false, replaces = false) {
	if (!replaces)
		rememberNow();
	if (!await select(item))
		return;

	if (isFar) {
		const start = Math.max(item.start, 0), end = Math.min(item.end, DATA.length);
		const margin = end > start && item.lane ? (end - start) / 8 :
			Math.max(AROUND_NS / 2, end - start);

		if (item.kind === "frame")
			view.expanded.add(item.lane);
		zoomTo(start - margin, end + margin);
	}
	if (item?.lane) {
		const { top = item.lane.top, height = 40 } = bandOf(item) ?? {};
		const bottom = d3.max([item.lane, ...view.onPath], lane => lane.bottom);

		if (isFar && (item.lane.top < view.scroll || bottom > view.scroll + view.height))
			scroller.scrollTop = item.lane.top;
		reveal(top - 4, top + height + (isFar ? Math.min(view.height / 3, 80) : 0));
	}
	if (replaces)
		remember();
	else
		rememberNow(true);
}

function goTo(item) {
	return choose(item, true);
}

/* A run of steps is one entry of the history. Only a single step goes round the end. */
function stepThroughList(by) {
	const { items } = list, pending = items.indexOf(latestChoice);
	const index = pending < 0 ? list.index : pending;
	const next = Math.abs(by) > 1 ? Math.min(Math.max(index + by, 0), items.length - 1) :
		index < 0 ? Math.min(by, 0) : (index + by) % items.length;
	const goesOn = index >= 0 && lastStep === latestChoice;

	if (items.length)
		choose(lastStep = items.at(next), true, goesOn);
}

/* List what has @query, among the spans of @group if that is not 0. */
function filter(query, group = view.group) {
	if (query !== (view.search?.query ?? ""))
		view.search = query ? new Search(query) : null;
	byId("group").value = view.group = group;
	d3.selectAll("#groups button").attr("aria-pressed", one => one === group);
	view.graph?.search(query);
	fillList();
	redrawAll();
}

function addGroups() {
	const groups = [...GROUPS.keys()].slice(0, MAX_NAMES);

	for (const group of groups)
		element(byId("group"), "option", "",
			`${textOf(group).slice(0, 80)} (${GROUPS.get(group).nr})`).value = group;
	byId("group").hidden = groups.length < 2;
	d3.select("#groups").selectAll("button").data(groups.slice(0, NR_GROUP_COLOURS))
		.join("button").attr("class", "swatch").attr("tabindex", -1).text(textOf)
		.attr("title", textOf).style("--state", group => `var(--${groupColour(group)})`)
		.on("click", (_, group) => filter(byId("search").value, group === view.group ? 0 : group));
}

async function start() {
	document.title = `${printable(DATA.recording)} - perf clocks timeline`;
	byId("title").textContent = printable(DATA.recording);
	DATA.notes.forEach(note => element(byId("notes"), "p", "note", note));
	STATE_NAMES.slice(0, -1).forEach(name => addSwatch(byId("legend"), name));
	addSwatch(byId("legend"), "path", "critical path");

	await loadModel();
	byId("summary").textContent = `${durationText(DATA.length)}, ` +
		`${countText(LANES.filter(lane => lane.tid > 0).length, "thread")}, ` +
		countText(BREAKS.filter(item => !item.isZone).length, "clock break");
	document.body.classList.toggle("no-spans", !SPANS.length);
	findGroups();
	addGroups();

	/* Without spans to lead the way, show all stacks if there is room for them. */
	view.lanes = LANES;
	view.expanded = new Set(SPANS.length ? [] : LANES);
	if (layOut() > scroller.clientHeight && LANES.length > 1)
		view.expanded.clear();

	listen();
	resize();
	await followAddress();
}

start().catch(error => {
	element(byId("notes"), "p", "note", `This page cannot be shown: ${error}`);
	throw error;
});
