// SPDX-License-Identifier: GPL-2.0
/* The spans and the instants of logs and markers go to their lanes. */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/array.h>

#include "util/latency/input/pass.h"
#include "util/latency/input/stream.h"
#include "chart.h"

#define MAX_LABEL	160

struct importer {
	struct chart *chart;
	/* The time that the recorder ran. */
	s64 first, last;
	u32 source;
	/* For the entries that name no process. */
	struct chart_lane *own_lane;
};

/* The lane says whose line it is, so leave out a leading "pid=12", "tid=12" or "[12]". */
static const char *skip_ids(const char *text, const struct log_entry *entry)
{
	for (;;) {
		size_t prefix;
		char *end;
		long id;

		text += strspn(text, " \t");
		prefix = strstarts(text, "pid=") || strstarts(text, "tid=") ? 4 : *text == '[';
		id = prefix ? strtol(text + prefix, &end, 10) : 0;
		if (id <= 0 || (id != entry->pid && id != entry->tid) ||
		    !strstarts(end, prefix == 1 ? "] " : " "))
			return text;
		text = end + 1;
	}
}

/* Without a name, the start of the message, up to a whole character. */
static int add_label(struct names *names, const struct log_entry *entry, u32 *number)
{
	const char *text = entry->text + entry->message;
	size_t len;

	if (entry->name)
		return names__add(names, entry->name, entry->name_len, number);

	text = skip_ids(text, entry);
	len = strcspn(text, "\n");
	if (len > MAX_LABEL) {
		for (len = MAX_LABEL; len > MAX_LABEL - 3 && (text[len] & 0xc0) == 0x80;)
			len--;
	}
	return names__add(names, text, len, number);
}

/* Half a span of markers shows as an instant, which says what it is. */
static int add_text(struct names *names, const struct log_event *event, u32 *number)
{
	const struct log_entry *entry = &event->entry;
	char *text;
	int len, err;

	if (entry->has_duration || (event->role != MARKER_BEGIN && event->role != MARKER_END))
		return names__add(names, entry->text, entry->text_len, number);

	len = asprintf(&text, "%.*s: %s", (int)entry->text_len, entry->text,
		       event->role == MARKER_BEGIN ? "begins, and has no end" :
						     "ends, and has no beginning");
	if (len < 0)
		return -ENOMEM;
	err = names__add(names, text, len, number);
	free(text);
	return err;
}

static struct chart_lane *lane_of(struct importer *importer, const struct log_event *event)
{
	struct chart *chart = importer->chart;
	const struct timeline *leader = timelines__find(chart->timelines, event->pid);
	bool is_alone = event->tid <= 0 && leader && !leader->sibling;

	if (event->pid > 0 || event->tid > 0)
		return chart__lane(chart, event->pid, is_alone ? leader->tid : event->tid,
				   importer->source);

	if (!importer->own_lane)
		importer->own_lane = chart__lane(chart, -1, -1, importer->source);
	return importer->own_lane;
}

/* Take in all of @event that the recorder can have seen, and at least one of its ends. */
static void grow_chart(struct importer *importer, const struct log_event *event)
{
	struct chart *chart = importer->chart;
	s64 start = max(event->start, importer->first), end = min(event->end, importer->last);

	start = min(start, event->end);
	end = max(end, event->start);
	chart->first = min(chart->first, start);
	chart->last = max(chart->last, end);
}

static int add_entry(struct importer *importer, const struct log_event *event)
{
	const struct log_entry *from = &event->entry;
	struct chart *chart = importer->chart;
	struct chart_entry *entry;
	struct chart_lane *lane;

	if (!chart__wants(event->pid, event->tid))
		return 0;
	if (!chart->is_cut)
		grow_chart(importer, event);
	if (event->end < chart->first || event->start > chart->last)
		return 0;

	lane = lane_of(importer, event);
	entry = lane ? array__grow(lane->entries, lane->nr_entries, sizeof(*entry)) : NULL;
	if (!entry)
		return -ENOMEM;
	lane->entries = entry;
	entry += lane->nr_entries++;

	*entry = (struct chart_entry) {
		.start = event->start,
		.end = event->end,
		.bound = event->span_bound,
		.line = from->line,
		.source = importer->source,
		.is_span = from->has_duration,
	};
	return add_label(&chart->names, from, &entry->name) ?:
	       add_text(&chart->names, event, &entry->text);
}

static int read_log(struct importer *importer, const struct event_log *log)
{
	const char *path = strcmp(log->path, "-") ? log->path : "standard input";
	struct chart *chart = importer->chart;
	struct event_stream *stream;
	struct log_event event;
	int ret = -1;

	importer->own_lane = NULL;
	if (chart__name(chart, chart__file_name(path), &importer->source))
		return chart__out_of_memory();

	stream = event_stream__open(log, chart->pass->session, chart->timelines);
	while (stream && (ret = event_stream__next(stream, &event)) > 0) {
		if (add_entry(importer, &event)) {
			ret = chart__out_of_memory();
			break;
		}
	}
	event_stream__close(stream);
	return ret;
}

static int outermost_first(const void *left, const void *right)
{
	const struct chart_entry *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	return (a->line > b->line) - (a->line < b->line);
}

int chart__read_logs(struct chart *chart, const struct event_logs *logs)
{
	struct importer importer = { .chart = chart, .first = chart->first, .last = chart->last };

	chart__widen(chart, &importer.first, &importer.last);
	for (size_t i = 0; i < logs->nr; i++) {
		if (read_log(&importer, &logs->log[i]))
			return -1;
	}

	for (size_t i = 0; i < chart->nr_lanes; i++) {
		struct chart_lane *lane = chart->lanes[i];

		if (lane->nr_entries)
			qsort(lane->entries, lane->nr_entries, sizeof(*lane->entries),
			      outermost_first);
	}
	return 0;
}
