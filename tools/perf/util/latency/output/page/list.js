// SPDX-License-Identifier: GPL-2.0
/* The list to choose from. It has every item, of which only those on the screen are elements. */
"use strict";
/* global d3, LANES, SPANS, STACKS, view, byId, callsOf, countText, durationText, longestFirst */
/* global titleOf */
/* exported list, fillList, markList, drawList */

const LIST_ROW = 22;
const list = { items: [], index: -1, noun: [] };

/* With no search, it has the spans; with no spans, the calls of the program's own functions. */
function fillList() {
	if (view.search)
		Object.assign(list, { items: view.search.results, noun: ["match", "matches"] });
	else if (SPANS.length)
		Object.assign(list, { items: SPANS, noun: ["span"] });
	else
		Object.assign(list, {
			items: longestFirst(LANES.flatMap(lane =>
				callsOf(lane, stack => [STACKS[stack].ownDepth]))),
			noun: ["call"],
		});
	if (view.group)
		list.items = list.items.filter(item => item.group === view.group);
	byId("rows").style.height = `${list.items.length * LIST_ROW}px`;
	byId("results").scrollTop = 0;
	markList();
}

/* Calls and threads are made anew by each search, and by the address. */
function isSame(a, b) {
	return a === b || a.index === undefined && a.start === b.start && a.kind === b.kind &&
		a.lane === b.lane && a.name === b.name;
}

/* Find the selection in the list, and bring it into view. */
function markList() {
	const box = byId("results"), { items } = list;

	list.index = view.selected ? items.findIndex(item => isSame(item, view.selected)) : -1;
	if (list.index >= 0)
		box.scrollTop = Math.min(list.index * LIST_ROW,
			Math.max(box.scrollTop, (list.index + 1) * LIST_ROW - box.clientHeight));
	byId("count").textContent = (list.index < 0 ? "" : `${list.index + 1} of `) +
		countText(items.length, ...list.noun) + (items.length > 1 ? ", longest first" : "");
	drawList();
}

function drawList() {
	const box = byId("results"), { items } = list, first = Math.floor(box.scrollTop / LIST_ROW);
	const end = Math.min(first + Math.ceil(innerHeight / 2 / LIST_ROW) + 2, items.length);
	const isTimed = item => item.end > item.start && item.lane && item.kind !== "thread";
	const rows = d3.select("#rows").selectAll("div").data(d3.range(first, end), index => index)
		.join(enter => enter.append("div").attr("role", "option")
			.call(row => ["b", "span", "small"].forEach(tag => row.append(tag))))
		.attr("id", index => `row-${index}`).style("top", index => `${index * LIST_ROW}px`)
		.attr("aria-selected", index => index === list.index)
		.attr("aria-posinset", index => index + 1).attr("aria-setsize", items.length);

	rows.select("b").text(index => isTimed(items[index]) ?
		durationText(items[index].end - items[index].start) : items[index].kind);
	rows.select("span").text(index => titleOf(items[index]));
	rows.select("small").text(index => items[index].lane?.title);
	d3.select(box).attr("aria-activedescendant", list.index < 0 ? null : `row-${list.index}`);
}
