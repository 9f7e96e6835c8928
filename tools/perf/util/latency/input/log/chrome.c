// SPDX-License-Identifier: GPL-2.0
/*
 * From the events of a Chrome trace to entries. Writers flush thread by thread,
 * and say last what their times count from, so the whole trace is held and sorted.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "chrome.h"
#include "fields.h"
#include "pairs.h"
#include "settle.h"
#include "values.h"

/* 2001 as a Unix time. No machine has been up for so long. */
#define EPOCH_SIZED_NS	(1000000000 * LOG_SECOND_NS)

struct chrome_format {
	struct log_format format;
	struct chrome_trace trace;
	size_t next;
	char text[LOG_TEXT_MAX + 2];
};

static int earliest_first(const void *left, const void *right)
{
	const struct chrome_event *a = *(void * const *)left, *b = *(void * const *)right;

	if (a->time.ns != b->time.ns)
		return a->time.ns < b->time.ns ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

static void join(struct chrome_event *begin, const struct chrome_event *end)
{
	begin->kind = CHROME_SPAN;
	begin->duration.ns = min_t(s64, end->time.ns - begin->time.ns, LOG_NS_MAX);
	begin->duration.resolution_ns = max(begin->time.resolution_ns, end->time.resolution_ns);
	if (begin->tid != end->tid)
		begin->tid = -1;
	if (begin->pid != end->pid)
		begin->pid = -1;
}

static int pair_up(struct chrome_format *chrome)
{
	struct log_format *format = &chrome->format;
	struct log_pairs pairs = { };

	for (size_t i = 0; i < chrome->trace.nr && !format->err->code; i++) {
		struct chrome_event *event = chrome->trace.events[i];
		const size_t *begin;

		format->err->line = event->line;
		if (event->kind == CHROME_BEGIN)
			log_pairs__begin(&pairs, chrome_event__key(event), &i, sizeof(i),
					 format->err);
		if (event->kind != CHROME_END)
			continue;

		begin = log_pairs__end(&pairs, chrome_event__key(event));
		if (begin)
			join(chrome->trace.events[*begin], event);
		else
			log_tally__add(&format->flaws.unpaired, event->line, 1);
	}
	log_pairs__clear(&pairs);
	return format->err->code;
}

/* clang adds up each kind of span, and shows the sum as a span on a thread that never was. */
static bool is_entry(const struct chrome_trace *trace, const struct chrome_event *event)
{
	return event->kind != CHROME_END &&
	       !(trace->is_clang && !event->time.ns && !strncmp(event->strings, "Total ", 6));
}

/* Keep what makes an entry, with times that count from the zero of their clock. */
static void select_entries(struct chrome_format *chrome)
{
	struct chrome_trace *trace = &chrome->trace;
	struct log_flaws *flaws = &chrome->format.flaws;
	size_t kept = 0;

	for (size_t i = 0; i < trace->nr; i++) {
		struct chrome_event *event = trace->events[i];
		bool keep = is_entry(trace, event);

		event->time.ns += trace->origin.ns;
		event->time.resolution_ns = min_t(s64, LOG_NS_MAX, event->time.resolution_ns +
							       trace->origin.resolution_ns);
		if (keep && llabs(event->time.ns) > LOG_NS_MAX) {
			log_tally__add(&flaws->unreadable, event->line, 1);
			keep = false;
		}
		if (event->kind == CHROME_BEGIN)
			log_tally__add(&flaws->unpaired, event->line, 1);
		if (keep)
			trace->events[kept++] = event;
		else
			free(event);
	}
	trace->nr = kept;
}

static bool has_event_in(const struct chrome_trace *trace, const struct log_span *span)
{
	for (size_t i = 0; span->known && i < trace->nr; i++) {
		const struct chrome_event *event = trace->events[i];

		if (event->time.ns <= span->end_ns &&
		    event->time.ns + event->duration.ns >= span->start_ns)
			return true;
	}
	return false;
}

/* A count from boot is on mono or on boottime, which differ only after a suspend. */
static int choose_clock(struct chrome_format *chrome, const struct log_context *context)
{
	const struct log_span *mono = &context->span[LOG_CLOCK_MONO];
	const struct log_span *boot = &context->span[LOG_CLOCK_BOOTTIME];
	struct chrome_trace *trace = &chrome->trace;

	if (trace->events[trace->nr - 1]->time.ns >= EPOCH_SIZED_NS)
		trace->clock = LOG_CLOCK_REALTIME;
	else if (!has_event_in(trace, boot) || log_context__never_slept(context))
		trace->clock = LOG_CLOCK_MONO;
	else if (!has_event_in(trace, mono))
		trace->clock = LOG_CLOCK_BOOTTIME;
	else
		return log_fail(chrome->format.err, EINVAL,
				"the trace fits the recording on mono and on boottime; name its clock with --%s",
				LOG_OPT_CLOCK);
	return 0;
}

static int load(struct chrome_format *chrome, struct log_source *src, enum log_clock clock,
		const struct log_context *context)
{
	struct chrome_trace *trace = &chrome->trace;
	struct log_error *err = chrome->format.err;

	if (chrome_trace__read(trace, src, &chrome->format))
		return err->code;
	if (trace->nr)
		qsort(trace->events, trace->nr, sizeof(*trace->events), earliest_first);
	if (pair_up(chrome))
		return err->code;
	select_entries(chrome);

	err->line = 0;
	if (!trace->nr)
		return log_fail(err, ENODATA,
				"the trace has no span or instant with a time; check that the program has flushed it");
	trace->clock = clock ?: trace->clock;
	return trace->clock ? 0 : choose_clock(chrome, context);
}

static int next(struct log_format *format, struct log_entry *entry)
{
	struct chrome_format *chrome = (struct chrome_format *)format;
	char duration[LOG_DURATION_CHARS] = "";
	const struct chrome_event *event;

	if (chrome->next == chrome->trace.nr)
		return 0;
	event = chrome->trace.events[chrome->next++];

	*entry = (struct log_entry){
		.clock = chrome->trace.clock,
		.time_ns = event->time.ns,
		.resolution_ns = event->time.resolution_ns,
		.pid = event->pid, .tid = event->tid, .line = event->line,
		.text = chrome->text,
		.name = event->strings, .name_len = strlen(event->strings),
	};
	if (event->kind == CHROME_SPAN) {
		entry->has_duration = true;
		entry->duration_ns = event->duration.ns;
		entry->duration_resolution_ns = event->duration.resolution_ns;
		log_duration__format(duration, entry->duration_ns);
	}
	snprintf(chrome->text, sizeof(chrome->text), "%s%s%s", entry->name, duration,
		 chrome_event__details(event));
	entry->text_len = strlen(chrome->text);
	return 1;
}

static void close_chrome(struct log_format *format)
{
	struct chrome_format *chrome = (struct chrome_format *)format;

	for (size_t i = 0; i < chrome->trace.nr; i++)
		free(chrome->trace.events[i]);
	free(chrome->trace.events);
	free(chrome);
}

static bool is_chrome(struct log_source *src)
{
	const char *p = log_source__peek(src, 1);

	if (!p)
		return false;
	eat_word(&p, "\ufeff");
	p += strspn(p, LOG_JSON_BLANKS);
	if (eat(&p, '[')) {
		p += strspn(p, LOG_JSON_BLANKS);
		p = *p == '{' ? log_json__find(p, "\"ph\"") : "";
		return p[0] == '"' && is_letter(p[1]) && p[2] == '"';
	}

	/* Other members may come before the events. */
	p = *p == '{' ? log_source__peek(src, LOG_LINE_MAX) : NULL;
	return p && *log_json__find(p, "\"traceEvents\"") == '[';
}

struct log_format *log_chrome__detect(struct log_source *src, enum log_clock clock,
				      const struct log_context *context, struct log_error *err)
{
	struct chrome_format *chrome;

	if (!is_chrome(src))
		return NULL;
	chrome = calloc(1, sizeof(*chrome));
	if (!chrome) {
		log_fail_memory(err);
		return NULL;
	}
	chrome->format = (struct log_format){
		.name = "Chrome trace JSON", .err = err, .next = next, .close = close_chrome,
	};
	if (!load(chrome, src, clock, context))
		return &chrome->format;

	close_chrome(&chrome->format);
	return NULL;
}
