// SPDX-License-Identifier: GPL-2.0
/* The chart as a page: the files of page/, D3, and the data that page/model.js describes. */
#include <errno.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "write.h"

bool chart__can_write_html(void)
{
	if (*timeline_page_start)
		return true;

	pr_err("This perf was built without D3, the library that the HTML page needs. Write .json instead,\nor unpack the npm package d3, version 7, and build perf with D3_DIR=<its absolute path>.\n");
	return false;
}

/* JSON has a '<' only inside a string. With none left, no text can end the script element. */
static ssize_t write_escaped(void *cookie, const char *text, size_t size)
{
	const char *end = text + size, *bracket;
	FILE *out = cookie;

	for (; (bracket = memchr(text, '<', end - text)); text = bracket + 1) {
		fwrite(text, 1, bracket - text, out);
		fputs("\\u003c", out);
	}
	fwrite(text, 1, end - text, out);
	return size;
}

static const char *comma(size_t index)
{
	return index ? "," : "";
}

static void print_tables(const struct chart *chart, FILE *out)
{
	fputs(",\n\"names\":[", out);
	for (size_t i = 0; i < chart->names.nr; i++) {
		fputs(comma(i), out);
		names__print(&chart->names, i, out);
	}

	fputs("],\n\"stacks\":[", out);
	for (size_t i = 0; i < chart->nr_stacks; i++) {
		fprintf(out, "%s[%u", comma(i), chart->stacks[i].function);
		for (u32 j = 0; j < chart->stacks[i].nr_frames; j++)
			fprintf(out, ",%u", chart->stacks[i].frames[j]);
		fputc(']', out);
	}
	fputc(']', out);
}

/* Leaves the array open. */
static void start_range(const struct chart *chart, size_t index, s64 first, s64 last, FILE *out)
{
	fprintf(out, "%s[%" PRId64 ",%" PRId64, comma(index), chart__offset_ns(chart, first),
		chart__offset_ns(chart, last));
}

static void print_clocks(const struct chart *chart, FILE *out)
{
	fputs(",\n\"wall\":[", out);
	for (size_t i = 0; i < chart->wall.nr; i++) {
		const struct wall_segment *segment = &chart->wall.segments[i];

		start_range(chart, i, segment->first, segment->last, out);
		fprintf(out, ",\"%" PRId64 "\",\"%" PRId64 "\",%d,", segment->first_ns,
			segment->last_ns, segment->offset_s);
		print_json_bound(out, segment->bound);
		fputc(']', out);
	}

	fputs("],\n\"breaks\":[", out);
	for (size_t i = 0; i < chart->nr_breaks; i++) {
		start_range(chart, i, chart->breaks[i].first, chart->breaks[i].last, out);
		fprintf(out, ",%u,%d]", chart->breaks[i].text, chart->breaks[i].is_minor);
	}

	fputs("],\n\"gaps\":[", out);
	for (size_t i = 0; i < chart->timelines->nr_gaps; i++) {
		const struct timeline_gap *gap = &chart->timelines->gaps[i];

		start_range(chart, i, gap->first, gap->last, out);
		fputc(']', out);
	}
	fputc(']', out);
}

static void print_pieces(const struct chart *chart, const struct chart_lane *lane, FILE *out)
{
	s64 end = chart->first;

	for (size_t i = 0; i < lane->nr_pieces; i++) {
		const struct chart_piece *piece = &lane->pieces[i];

		fprintf(out, "%s[%" PRId64 ",%" PRId64 ",%d,%u,%u", comma(i), piece->start - end,
			piece->end - piece->start, piece->state, piece->stack, piece->nr_samples);
		if (piece->wait && piece->wait->waker)
			fprintf(out, ",%u,%d,%u", piece->wait->waker, piece->wait->waker_tid,
				piece->wait->waker_stack);
		fputc(']', out);
		end = piece->end;
	}
}

static void print_lane(const struct chart *chart, const struct chart_lane *lane, FILE *out)
{
	fprintf(out, "\n{\"pid\":%d,\"tid\":%d,\"name\":%u,\"pieces\":[", lane->pid, lane->tid,
		lane->name);
	print_pieces(chart, lane, out);

	fputs("],\"events\":[", out);
	for (size_t i = 0; i < lane->events.nr; i++) {
		const struct chart_sample *sample = &lane->events.sample[i];

		fprintf(out, "%s[%" PRId64 ",%u,%u]", comma(i), sample->time - chart->first,
			sample->event, sample->stack);
	}

	fputs("],\"entries\":[", out);
	for (size_t i = 0; i < lane->nr_entries; i++) {
		const struct chart_entry *entry = &lane->entries[i];

		fprintf(out, "%s[%" PRId64 ",%" PRId64 ",%u,%u,%u,%" PRIu64 ",", comma(i),
			entry->start - chart->first,
			entry->is_span ? entry->end - entry->start : -1,
			entry->name, entry->text, entry->source, entry->line);
		print_json_bound(out, entry->bound);
		fputc(']', out);
	}
	fputs("]}", out);
}

int chart__write_html(FILE *page, void *data)
{
	FILE *out = fopencookie(page, "w", (cookie_io_functions_t) { .write = write_escaped });
	const struct chart *chart = data;

	if (!out)
		return -ENOMEM;
	fputs(timeline_page_start, page);

	fputc('{', out);
	chart__print_origin(chart, out);
	fprintf(out, ",\"length\":%" PRId64, chart->last - chart->first);
	print_tables(chart, out);
	print_clocks(chart, out);
	fputs(",\n\"lanes\":[", out);
	for (size_t i = 0; i < chart->nr_lanes; i++) {
		fputs(comma(i), out);
		print_lane(chart, chart->lanes[i], out);
	}
	fputs("]}\n", out);
	fclose(out);

	fputs(timeline_page_end, page);
	return 0;
}
