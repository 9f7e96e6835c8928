// SPDX-License-Identifier: GPL-2.0
/* Values as text. Text reaches the page only through textContent and fillText(). */
"use strict";
/* exported printable, countText, durationText, boundText, DAY_NS, timeOfDayText */
/* exported STATE_NAMES, byId, element, addSwatch, unitOf */

const DAY_NS = 86400e9;
/* By enum thread_state. Each also names a colour of theme.css. */
const STATE_NAMES = ["running", "blocked", "runnable", "unknown"];

function byId(id) {
	return document.getElementById(id);
}

/* Append an element to @parent, and return it. */
function element(parent, tag, className = "", textContent = "") {
	return parent.appendChild(Object.assign(document.createElement(tag),
		{ className, textContent }));
}

function addSwatch(parent, colour, text = colour) {
	element(parent, "span", "swatch", text).style.setProperty("--state", `var(--${colour})`);
}

/* Control characters, and those that reorder a line, are shown as escapes. */
function printable(text) {
	return text.replace(/(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
		c => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

function countText(nr, noun, plural = noun + "s") {
	return `${nr}\u00a0${nr === 1 ? noun : plural}`;
}

function unitOf(ns) {
	return [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]].find(([size]) => ns >= size) ?? [1, "ns"];
}

/* From 1 ms to 10 s, it has the digits that perf clocks slowest prints. */
function durationText(ns) {
	const [size, unit] = unitOf(ns < 10e9 ? Math.min(ns, 1e6) : ns);

	return `${size > 1 ? (Math.ceil(ns / (size / 1000)) / 1000).toFixed(3) : ns} ${unit}`;
}

/* Rounded up, so that it stays true. An unknown bound is Infinity. */
function boundText(ns) {
	const [size, unit] = unitOf(ns);

	if (ns === Infinity)
		return "bound unknown";
	return `\u00b1${size > 1 ? Math.ceil(ns * 10 / size) / 10 : Math.ceil(ns)} ${unit}`;
}

function padded(number, digits) {
	return String(Math.floor(number)).padStart(digits, "0");
}

/* @ns since midnight, with @digits of the second. */
function timeOfDayText(ns, digits) {
	const fraction = ns % 1e9, second = (ns - fraction) / 1e9;

	return [second / 3600 % 24, second / 60 % 60, second % 60].map(n => padded(n, 2)).join(":") +
		(digits ? "." + padded(fraction, 9).slice(0, digits) : "");
}
