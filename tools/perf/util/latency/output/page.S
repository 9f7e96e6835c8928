/* SPDX-License-Identifier: GPL-2.0 */
/* All of each page but its data, which goes between its two strings. */

	.macro page_files names:vararg
	.irp name, \names
	.incbin "util/latency/output/page/\name"
	.endr
	.endm

	.section .rodata

	.globl flame_page_start
flame_page_start:
	page_files head.html
	.ascii "<style>\n"
	page_files theme.css
	.ascii "</style>\n"
	page_files flame.html
	.asciz "<div id=data hidden><!--\n"

	.globl flame_page_end
flame_page_end:
	.ascii "\n--></div>\n<script>\n"
	page_files text.js, flame.js, flame-main.js
	.asciz "</script>\n"

	.globl timeline_page_start
timeline_page_start:
#ifdef D3_SCRIPT
	page_files head.html
	.ascii "<style>\n"
	page_files theme.css, page.css
	.ascii "</style>\n"
	page_files page.html
	.ascii "<script>/* D3, https://d3js.org\n"
	.incbin D3_LICENCE
	.ascii "*/\n"
	.incbin D3_SCRIPT
	.ascii "</script>\n<div id=data hidden><!--\n"
#endif
	.byte 0

	.globl timeline_page_end
timeline_page_end:
#ifdef D3_SCRIPT
	.ascii "\n--></div>\n<script>\n"
	page_files text.js, flame.js, packed.js, model.js, stretch.js, answer.js, wall.js, search.js
	page_files view.js, draw.js, axis.js, plot.js, list.js, panel.js
	page_files address.js, input.js, main.js
	.ascii "</script>\n"
#endif
	.byte 0

	.section .note.GNU-stack, "", %progbits
