// SPDX-License-Identifier: GPL-2.0
/*
 * The address holds the view, so that it can be reloaded and sent. Each choice is an entry of the
 * browser's history. All of it is numbers, but for the search, which only ever is text.
 */
"use strict";
/* global d3, BREAKS, DATA, GROUPS, LANES, SPANS, THREADS, view, byId, laneAt, textEnds */
/* global filter, select, showLanes, zoomTo */
/* exported followAddress, remember, rememberNow */

/* Browsers limit how often a page may change its address. */
const ADDRESS_PAUSE_MS = 350;
let addressTimer = 0, nrFollowing = 0, firstView;

function placeOf({ kind, lane, index, start, end, name, depth, span }) {
	if (index !== undefined)
		return (kind === "span" || !lane ? [kind, index] : [kind, lane.number, index]).join("_");
	return [kind, lane?.number ?? -1, start, end, name ?? span?.index ?? -1, depth ?? 0].join("_");
}

/* What placeOf() gave @place for. Any other text gives nothing. */
function itemOf(place) {
	const [kind, ...words] = place.split("_"), numbers = words.map(Number);
	const spanAt = index => SPANS.find(span => span.index === index);
	const [number, start, end, name, depth] = numbers, lane = THREADS[number];

	if (!numbers.every(Number.isSafeInteger))
		return null;
	if (kind === "span")
		return spanAt(number);
	if (kind === "break" || kind === "zone")
		return BREAKS[number];
	if (!lane || lane.isAbsent)
		return null;
	if (kind === "sum")
		return lane.schedule.sums[start];
	if (["line", "sample", "state"].includes(kind))
		return { line: lane.lines, sample: lane.events, state: lane.pieces }[kind][start];
	if (!(start <= end))
		return null;
	if (kind === "range" || kind === "thread")
		return { kind, lane, start, end, span: spanAt(name) };
	return (kind === "frame" || kind === "function") && name in textEnds ?
		{ kind, lane, start, end, name, depth } : null;
}

function address() {
	const [start, end] = view.x.domain().map(Math.round), top = laneAt(0);
	const open = d3.sort(view.expanded, lane => lane.number).map(lane => lane.number);

	return "#" + new URLSearchParams(Object.entries({
		time: `${start}_${end}`,
		top: view.scroll && top && `${top.number}_${Math.round(view.scroll - top.top)}`,
		open: open.length === LANES.length ? "all" : open.join("_") || "none",
		all: view.showsAll && 1,
		name: view.group,
		chosen: view.selected && placeOf(view.selected),
		flame: view.graph?.top.place,
		q: view.search?.query,
	}).filter(([, value]) => value));
}

/* With @isNew, Back will lead to the view that was last remembered. */
function rememberNow(isNew) {
	const now = address();

	clearTimeout(addressTimer);
	addressTimer = 0;
	if (!nrFollowing && now !== (location.hash || firstView))
		history[isNew ? "pushState" : "replaceState"](null, "", now);
}

function remember() {
	addressTimer ||= setTimeout(rememberNow, ADDRESS_PAUSE_MS);
}

async function followAddress() {
	firstView ??= address();

	const wanted = new URLSearchParams((location.hash || firstView).slice(1));
	const numbers = key => wanted.get(key)?.split("_").map(Number) ?? [];
	const [start, end] = numbers("time"), [top, offset] = numbers("top"), [group] = numbers("name");
	const item = itemOf(wanted.get("chosen") ?? "") ?? null, open = new Set(numbers("open"));

	nrFollowing++;
	if (wanted.has("open"))
		view.expanded = new Set(LANES.filter(lane =>
			wanted.get("open") === "all" || open.has(lane.number)));
	byId("all-threads").checked = view.showsAll = wanted.has("all");
	filter(byId("search").value = wanted.get("q") ?? "", GROUPS.has(group) ? group : 0);
	if (await select(item)) {
		zoomTo(...(start < end && Number.isSafeInteger(end - start) ? [start, end] :
			[0, DATA.length]));
		if (wanted.has("flame"))
			view.graph?.zoom(view.graph.root.at(wanted.get("flame")));
		showLanes();
		byId("scroller").scrollTop = view.lanes.includes(THREADS[top]) ?
			THREADS[top].top + offset : 0;
	}
	nrFollowing--;
}
