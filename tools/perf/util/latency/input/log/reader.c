// SPDX-License-Identifier: GPL-2.0
/* Lines go from the source through a format and the settler into the window. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "overlap.h"
#include "reorder.h"

struct log_reader {
	struct log_error err;
	struct log_context context;
	enum log_stamped stamped;
	s64 bare_unit_ns;
	struct log_source *source;
	struct log_format *format;
	struct log_settler settler;
	struct log_window window;
	bool at_end;

	struct log_span span;
	s64 resolution_ns;
	bool has_durations, has_ids, unbounded;
	struct log_tally unstamped, lacks_unit, out_of_order;
	char message[LOG_MESSAGE_MAX];
};

/* Only ftrace has entries that are unbounded. */
static const char near_clock[] =
	"it was taken to be on trace_clock local, which on x86 is milliseconds to seconds off the perf clock; set trace_clock to perf or mono, and name that with --"
	LOG_OPT_CLOCK;

static int parse(struct log_reader *r, const struct log_line *line, struct log_record *rec)
{
	*rec = (struct log_record){
		.rounds = true,
		.bare_unit_ns = r->bare_unit_ns,
		.entry = {
			.pid = -1, .tid = -1, .line = line->number,
			.text = line->text, .text_len = line->len,
		},
	};
	return r->format->parse(r->format, line, rec);
}

static int add_entry(struct log_reader *r, struct log_record *rec)
{
	bool starts = r->stamped ? r->stamped == LOG_STAMPED_START : rec->start_stamped;
	struct log_entry *e = &rec->entry;
	s64 last_ns;

	e->start_ns = e->time_ns - (starts ? 0 : e->duration_ns);
	e->end_ns = e->start_ns + e->duration_ns;
	last_ns = min_t(s64, e->end_ns, LOG_NS_MAX) + e->resolution_ns - 1;

	if (!r->span.known) {
		r->span = (struct log_span){ true, e->time_ns, e->time_ns };
		r->resolution_ns = e->resolution_ns;
	}
	r->span.start_ns = min(r->span.start_ns, max_t(s64, e->start_ns, -LOG_NS_MAX));
	r->span.end_ns = max(r->span.end_ns, min_t(s64, last_ns, LOG_NS_MAX));
	r->resolution_ns = min(r->resolution_ns, e->resolution_ns);
	r->has_durations |= e->has_duration;
	r->unbounded |= e->unbounded;
	r->has_ids |= e->pid > 0 || e->tid > 0;
	if (rec->lacks_unit && !e->has_duration)
		log_tally__add(&r->lacks_unit, e->line, 1);
	return log_window__add(&r->window, e) ? 0 : log_fail_memory(&r->err);
}

static int read_line(struct log_reader *r, const struct log_line *line)
{
	struct log_record rec;
	int parsed = parse(r, line, &rec);

	if (parsed == LOG_PARSED_RECORD) {
		int ret = log_settler__settle(&r->settler, &rec);

		if (ret)
			return ret < 0 ? ret : add_entry(r, &rec);
		parsed = LOG_PARSED_CONTINUATION;
	}
	if (parsed < 0)
		return parsed;
	if (parsed == LOG_PARSED_CONTINUATION && r->window.open) {
		if (!log_window__continue(&r->window, line->text, line->len))
			return log_fail_memory(&r->err);
	} else if (parsed != LOG_PARSED_NOTHING) {
		log_tally__add(&r->unstamped, rec.entry.line, 1);
	}
	return 0;
}

static int refuse_unstamped(struct log_reader *r)
{
	size_t nr;
	const struct log_line *first = log_source__sample(r->source, &nr);

	r->err.line = first->number;
	if (nr == 1)
		return log_fail(&r->err, EINVAL,
				"no time stamp in the only line, '%.60s'; check that the program has flushed the log, or describe a line with --%s",
				first->text, LOG_OPT_PATTERN);
	return log_fail(&r->err, EINVAL,
			"no time stamp%s%s in '%.60s' or the lines after it; describe a line with --%s",
			r->format ? " for " : "", r->format ? r->format->name : "", first->text,
			LOG_OPT_PATTERN);
}

static int finish(struct log_reader *r)
{
	r->at_end = true;
	log_window__seal(&r->window);
	if (r->format->finish && r->format->finish(r->format))
		return r->err.code;
	if (!r->span.known)
		return refuse_unstamped(r);
	return log_overlap__check(&r->settler, &r->span, r->unbounded ? near_clock : NULL);
}

static int take_line(struct log_reader *r)
{
	struct log_line line;
	int ret = log_source__next(r->source, &line);

	if (ret > 0 && !read_line(r, &line) && !r->span.known &&
	    r->unstamped.nr >= LOG_SAMPLE_LINES)
		refuse_unstamped(r);
	return ret;
}

static int take_entry(struct log_reader *r)
{
	struct log_record rec = { .start_stamped = true };
	int ret = r->format->next(r->format, &rec.entry);

	if (ret) {
		r->settler.clock = rec.entry.clock;
		add_entry(r, &rec);
	}
	return ret;
}

static int fill_window(struct log_reader *r)
{
	while (!r->err.code && !r->at_end && !log_window__full(&r->window)) {
		if (!(r->format->next ? take_entry(r) : take_line(r)))
			finish(r);
	}
	return r->err.code;
}

/* Let the settler see the sample's stamps. Bad lines are reported when they are read. */
static void preview(struct log_reader *r, const struct log_sample *sample)
{
	struct log_error ignored = { .code = -EINVAL };
	struct log_record rec;

	r->format->err = &ignored;
	for (size_t i = 0; i < sample->nr; i++) {
		int parsed = parse(r, &sample->lines[i], &rec);

		if (parsed < 0)
			break;
		if (parsed == LOG_PARSED_RECORD && !rec.doubtful)
			log_settler__preview(&r->settler, &rec.stamp);
	}
	if (r->format->finish)
		r->format->finish(r->format);
	r->format->err = &r->err;
	r->format->flaws = (struct log_flaws){ };
}

static int detect(struct log_reader *r)
{
	static struct log_format *(* const detectors[])(const struct log_sample *,
							struct log_error *) = {
		log_ftrace__detect, log_jsonl__detect, log_csv__detect, log_text__detect,
	};
	struct log_sample sample = { .clock = r->settler.clock };

	if (!r->format) {
		r->format = log_chrome__detect(r->source, sample.clock, &r->context, &r->err);
		if (r->format || r->err.code)
			return r->err.code;
	}
	if (log_source__read_sample(r->source))
		return r->err.code;
	sample.lines = log_source__sample(r->source, &sample.nr);
	if (!sample.nr)
		return log_fail(&r->err, ENODATA,
				"the log is empty; check that the program has flushed it");
	for (size_t i = 0; i < ARRAY_SIZE(detectors) && !r->format && !r->err.code; i++)
		r->format = detectors[i](&sample, &r->err);
	if (!r->format)
		return refuse_unstamped(r);
	preview(r, &sample);
	return 0;
}

static int apply_options(struct log_reader *r, const struct log_options *options)
{
	const char *unit = options->duration_unit;

	r->stamped = options->stamped;
	r->window.keep_order = options->keep_order;
	r->settler.clock = options->clock;
	if (unit) {
		r->bare_unit_ns = log_unit__scan(&unit);
		if (!r->bare_unit_ns || *unit)
			return log_fail(&r->err, EINVAL,
					"unknown unit '%.20s'; give s, ms, us or ns",
					options->duration_unit);
	}
	if (options->pattern)
		r->format = log_pattern__compile(options->pattern, &r->err);
	return r->err.code ?: log_zone__init(&r->settler.zone, options->zone, &r->context, &r->err);
}

struct log_reader *log_reader__open(const char *path, const struct log_options *options,
				    const struct log_context *context)
{
	static const struct log_options defaults;
	struct log_reader *r = calloc(1, sizeof(*r));

	if (!r)
		return NULL;
	r->err.name = strdup(strcmp(path, "-") ? path : "standard input");
	if (!r->err.name) {
		free(r);
		return NULL;
	}
	r->context = *context;
	r->settler.context = &r->context;
	r->settler.err = &r->err;
	if (apply_options(r, options ?: &defaults))
		return r;
	r->source = log_source__open(path, &r->err);
	if (r->source && !detect(r))
		fill_window(r);
	return r;
}

int log_reader__next(struct log_reader *r, struct log_entry *entry)
{
	if (fill_window(r))
		return r->err.code;
	if (!log_window__take(&r->window, entry))
		return 0;
	if (entry->out_of_order && !r->window.keep_order)
		log_tally__add(&r->out_of_order, entry->line, 1);
	return 1;
}

enum log_clock log_reader__clock(const struct log_reader *r)
{
	return r->span.known ? r->settler.clock : LOG_CLOCK_AUTO;
}

const char *log_reader__describe(struct log_reader *r)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	const struct log_settler *s = &r->settler;
	char *out = r->message, zone[LOG_ZONE_CHARS];
	s64 step = r->resolution_ns;
	size_t unit = 0;

	out[0] = '\0';
	log_append(out, "%.400s: ", r->err.name);
	if (!r->span.known) {
		log_append(out, "not read");
		return out;
	}
	for (; unit + 1 < ARRAY_SIZE(units) && !(step % 1000); unit++)
		step /= 1000;
	log_append(out, "%s, clock %s, resolution %lld %s", r->format->name,
		   log_clock__name(s->clock), (long long)step, units[unit]);
	if (s->guessed_zone)
		log_append(out, ", zone UTC%s (%s)", log_zone__format(zone, s->offset_s),
			   s->zone.name[0] ? s->zone.name : "from the recording");
	if (s->guessed_date || s->guessed_year)
		log_append(out, ", %s from the recording", s->guessed_date ? "date" : "year");
	if (s->order)
		log_append(out, ", %s first", s->order == LOG_ORDER_DAY_FIRST ? "day" : "month");
	log_append(out, "%s%s", r->has_durations ? ", durations" : "", r->has_ids ? ", ids" : "");
	return out;
}

static void start_warning(struct log_reader *r)
{
	if (r->message[0])
		log_append(r->message, "; ");
	else
		log_append(r->message, "%.400s: ", r->err.name);
}

static void warn(struct log_reader *r, const struct log_tally *tally, const char *what)
{
	if (!tally->nr)
		return;
	start_warning(r);
	log_append(r->message, "%s: %llu, first on line %llu", what,
		   (unsigned long long)tally->nr, (unsigned long long)tally->line);
}

const char *log_reader__warning(struct log_reader *r)
{
	r->message[0] = '\0';
	warn(r, &r->unstamped, "lines left out for want of a time stamp");
	warn(r, &r->lacks_unit, "durations left out for want of a unit (give --" LOG_OPT_UNIT ")");
	warn(r, &r->out_of_order, "entries too far out of order to sort (sort the log)");
	if (r->format) {
		const struct log_flaws *flaws = &r->format->flaws;

		warn(r, &flaws->unpaired, "spans with only one end");
		warn(r, &flaws->unreadable, "events left out (no time, too long or cut short)");
		warn(r, &flaws->gaps, "places where the tracer lost events (enlarge its buffer)");
	}
	if (r->unbounded) {
		start_warning(r);
		log_append(r->message, "%s", near_clock);
	}
	return r->message[0] ? r->message : NULL;
}

const char *log_reader__error(const struct log_reader *r)
{
	return r->err.code ? r->err.text : NULL;
}

void log_reader__close(struct log_reader *r)
{
	if (!r)
		return;
	log_window__clear(&r->window);
	if (r->format)
		r->format->close(r->format);
	log_source__close(r->source);
	free(r->err.name);
	free(r);
}
