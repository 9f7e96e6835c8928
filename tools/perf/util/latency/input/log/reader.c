// SPDX-License-Identifier: GPL-2.0
/* Lines go from the source through a format and the settler into the window. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"
#include "overlap.h"
#include "reader.h"

/* Opening waits for no more tests of the schedule than this before it names the end. */
#define TESTS_ENOUGH	64

static void place_ends(struct log_entry *e, enum log_stamped stamped)
{
	e->start_ns = e->time_ns - (stamped == LOG_STAMPED_START ? 0 : e->duration_ns);
	e->end_ns = e->start_ns + e->duration_ns;
	e->either_end = stamped == LOG_STAMPED_EITHER && e->has_duration;
}

static int add_entry(struct log_reader *r, struct log_entry *e)
{
	s64 last_ns;

	/* Whoever says which end a collector's stamp marks vouches for that stamp. */
	if (r->options.stamped) {
		e->stamped = r->options.stamped;
		e->unbounded = false;
	}
	place_ends(e, e->stamped);
	last_ns = min_t(s64, (e->either_end ? e->end_ns + e->duration_ns : e->end_ns), LOG_NS_MAX) +
		  e->resolution_ns - 1;

	if (!r->nr_entries++) {
		r->span = (struct log_span){ true, e->time_ns, e->time_ns };
		r->resolution_ns = e->resolution_ns;
	}
	r->span.start_ns = min(r->span.start_ns, max_t(s64, e->start_ns, -LOG_NS_MAX));
	r->span.end_ns = max(r->span.end_ns, min_t(s64, last_ns, LOG_NS_MAX));
	r->resolution_ns = min(r->resolution_ns, e->resolution_ns);
	if (e->has_duration && !r->has_durations)
		r->stamped = e->stamped;
	r->has_durations |= e->has_duration;
	r->has_ids |= e->pid > 0 || e->tid > 0;
	r->has_names |= !!e->thread_name[0];
	if (e->unbounded)
		log_tally__add(&r->late, e->line, 1);
	if (!r->format->next)
		log_schedule__test(&r->schedule, &r->settler, e);
	return log_window__add(&r->window, e) ? 0 : log_fail_memory(&r->err);
}

static int add_record(struct log_reader *r, struct log_record *rec)
{
	if (rec->unclear[0])
		return log_fail(&r->err, EINVAL,
				"the mark in '%s' may set off decimals or thousands, and the log's other durations do not say which; name the decimal mark with --%s=. or --%s=,",
				rec->unclear, LOG_OPT_DECIMAL, LOG_OPT_DECIMAL);
	if (rec->lacks_unit && !rec->entry.has_duration)
		log_tally__add(&r->lacks_unit, rec->entry.line, 1);
	return add_entry(r, &rec->entry);
}

static void read_line(struct log_reader *r, const struct log_line *line)
{
	struct log_record rec;
	int parsed;

	log_record__init(&rec, line, &r->habits);
	parsed = r->format->parse(r->format, line, &rec);
	if (parsed == LOG_PARSED_RECORD) {
		parsed = log_settler__settle(&r->settler, &rec);
		if (parsed > 0) {
			add_record(r, &rec);
			return;
		}
		parsed = parsed ?: LOG_PARSED_CONTINUATION;
	}

	if (parsed == -EBADMSG) {
		if (!r->bad.nr)
			r->first_bad = r->err;
		log_tally__add(&r->bad, r->err.line, 1);
		r->err.code = 0;
		r->err.text[0] = '\0';
		log_window__seal(&r->window);
	} else if (parsed == LOG_PARSED_CONTINUATION && r->window.open) {
		if (!log_window__continue(&r->window, rec.entry.text, rec.entry.text_len))
			log_fail_memory(&r->err);
	} else if (parsed >= 0 && parsed != LOG_PARSED_NOTHING) {
		log_tally__add(parsed == LOG_PARSED_FOREIGN ? &r->foreign : &r->unstamped,
			       rec.entry.line, 1);
	}
}

/* Say why the log gives no entries, or fewer than it has bad rows. */
static int refuse(struct log_reader *r)
{
	size_t nr;
	const struct log_line *first = log_source__sample(r->source, &nr);

	if (r->bad.nr && !r->err.code) {
		r->err = r->first_bad;
		r->err.code = -EINVAL;
	}
	r->err.line = first->number;
	if (r->options.format)
		return log_fail(&r->err, EINVAL,
				"neither '%.200s' nor a line after it is in the format given with --%s",
				first->text, LOG_OPT_FORMAT);
	if (nr == 1)
		return log_fail(&r->err, ENODATA,
				"no time stamp in the only line, '%.60s'; check that the program has flushed the log, or describe a line with --%s",
				first->text, LOG_OPT_PATTERN);
	return log_fail(&r->err, EINVAL,
			"no time stamp for %s in '%.60s' or the lines after it; describe a line with --%s",
			r->format->name, first->text, LOG_OPT_PATTERN);
}

/* Rotation leaves empty and older files beside the one that matters. */
static void forgive(struct log_reader *r)
{
	if (!r->options.is_one_of_several || (r->err.code != -ENODATA && r->err.code != -ERANGE))
		return;
	r->skipped = r->err;
	r->err.code = 0;
	r->at_end = true;
	r->settler.clock = r->settler.clock ?: LOG_CLOCK_REALTIME;
	log_window__clear(&r->window);
}

/* Settle, once, what the format leaves open. Then hold the schedule against the reading. */
static int consult_schedule(struct log_reader *r)
{
	enum log_stamped claim = r->schedule.claim;

	if (!r->is_decided && (claim == LOG_STAMPED_AUTO || claim == LOG_STAMPED_EITHER))
		r->shown = log_schedule__end(&r->schedule);
	r->is_decided = true;
	return log_schedule__check(&r->schedule, &r->settler, r->shown ?: claim ?: LOG_STAMPED_END);
}

static void finish(struct log_reader *r)
{
	r->at_end = true;
	log_window__seal(&r->window);
	if (r->format->finish && r->format->finish(r->format))
		return;
	if (r->nr_entries < r->bad.nr || !r->nr_entries)
		refuse(r);
	else if (!log_overlap__check(&r->settler, &r->span))
		consult_schedule(r);
	forgive(r);
}

static int take_line(struct log_reader *r)
{
	struct log_line line;
	int ret = log_source__next(r->source, &line);

	if (ret > 0)
		read_line(r, &line);
	if (!r->nr_entries && r->unstamped.nr + r->foreign.nr + r->bad.nr >= LOG_SAMPLE_LINES)
		refuse(r);
	return ret;
}

static int take_entry(struct log_reader *r)
{
	struct log_entry entry = { };
	int ret = r->format->next(r->format, &entry);

	if (ret) {
		r->settler.clock = entry.clock;
		entry.stamped = LOG_STAMPED_START;
		add_entry(r, &entry);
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

/* Learn the habits of the log from its sample. Bad lines are reported when they are read. */
static void preview(struct log_reader *r, const struct log_sample *sample)
{
	struct log_record rec;

	r->err.code = -EINVAL;
	for (size_t i = 0; i < sample->nr; i++) {
		log_record__init(&rec, &sample->lines[i], &r->habits);
		if (r->format->parse(r->format, &sample->lines[i], &rec) == LOG_PARSED_RECORD &&
		    rec.stamp.start && !rec.doubtful)
			log_settler__preview(&r->settler, &rec.stamp);
	}
	if (r->format->finish)
		r->format->finish(r->format);
	r->format->flaws = (struct log_flaws){ };
	r->err.code = 0;
	r->err.line = 0;
}

/* Is the sample to be tried as @syntax? The entries of one program may be in several. */
static bool may_be(const struct log_sample *sample, enum log_syntax syntax)
{
	log_known__for_each(known) {
		if (sample->wanted && !strcmp(known->name, sample->wanted->name) &&
		    known->syntax == syntax)
			return true;
	}
	return !sample->wanted && !sample->pasted;
}

static struct log_format *detect_lines(const struct log_sample *sample, struct log_error *err)
{
	struct log_format *format = NULL;

	if (!sample->wanted || sample->wanted->pattern)
		format = log_wrapper__detect(sample, err);
	if (!format && !err->code && !sample->wanted && !sample->pasted)
		format = log_ftrace__detect(sample, err);
	if (!format && !err->code && may_be(sample, LOG_SYNTAX_JSON))
		format = log_jsonl__detect(sample, err);
	if (!format && !err->code && may_be(sample, LOG_SYNTAX_CSV))
		format = log_csv__detect(sample, err);
	return format || err->code ? format : log_text__new(sample, false, err);
}

static int detect(struct log_reader *r)
{
	struct log_sample sample = { .habits = &r->habits };
	const char *name = r->options.format;

	log_known__for_each(known) {
		if (name && !strcasecmp(name, known->name) && !sample.wanted)
			sample.wanted = known;
	}
	if (name && !sample.wanted && !strpbrk(name, "$%"))
		return log_fail(&r->err, EINVAL,
				"unknown format '%.60s'; give a name from 'perf clocks formats', or in single quotes the log format of nginx, Apache or gunicorn",
				name);
	sample.pasted = sample.wanted ? NULL : name;

	if (!r->format && !name) {
		r->format = log_chrome__detect(r->source, r->habits.clock, &r->context, &r->err);
		if (!r->format && !r->err.code)
			r->format = log_tracing__detect(r->source, r->habits.clock, &r->context,
							&r->err);
		if (r->format || r->err.code)
			return r->err.code;
	}
	if (log_source__read_sample(r->source))
		return r->err.code;
	sample.lines = log_source__sample(r->source, &sample.nr);
	if (!sample.nr)
		return log_fail(&r->err, ENODATA,
				"the log is empty; check that the program has flushed it");
	r->format = r->format ?: detect_lines(&sample, &r->err);
	if (r->format)
		preview(r, &sample);
	return r->err.code;
}

static int apply_options(struct log_reader *r, const struct log_options *options)
{
	const char *unit = options->duration_unit, *column = options->duration;
	const char *trace = options->trace, *decimal = options->decimal;
	struct log_habits *habits = &r->habits;
	struct log_error *err = &r->err;

	r->options = *options;
	r->window.keep_order = options->keep_order;
	r->settler.clock = options->clock;
	r->settler.zone_name = options->zone;
	habits->words = r->words;
	habits->clock = options->clock;
	habits->unit_ns = unit ? log_unit__scan(&unit) : 0;
	habits->decimal = decimal ? *decimal : 0;
	if (column && !column[strspn(column, "0123456789")] &&
	    eat_digits(&column, 1, 4, &habits->column))
		snprintf(habits->label, sizeof(habits->label), "column %d", habits->column);
	else
		habits->field = column;

	if (unit && (!habits->unit_ns || *unit))
		return log_fail(err, EINVAL, "unknown unit '%.20s'; give s, ms, us or ns",
				options->duration_unit);
	if (decimal && strcmp(decimal, ".") && strcmp(decimal, ","))
		return log_fail(err, EINVAL, "unknown decimal mark '%.20s'; give . or ,", decimal);
	if (options->zone && clock_zone__init(&r->user_zone, options->zone))
		return log_fail(err, EINVAL,
				"unknown time zone '%.60s'; give UTC, an offset such as +02:00, or a name from tzdata such as Europe/Berlin",
				options->zone);
	if (trace) {
		bool is_traceparent = strlen(trace) == 55 && trace[2] == '-';

		LOG_SET_ID(r->trace_id, trace + 3 * is_traceparent,
			   is_traceparent ? 32 : strlen(trace));
		if (!r->trace_id[0])
			return log_fail(err, EINVAL,
					"'%.60s' is not a trace id; give up to 32 hexadecimal digits, or a traceparent",
					trace);
	}
	if (options->pattern && options->format)
		return log_fail(err, EINVAL, "give --%s or --%s, not both", LOG_OPT_FORMAT,
				LOG_OPT_PATTERN);
	if (options->pattern)
		r->format = log_text__from_pattern(options->pattern, err);
	return err->code;
}

struct log_reader *log_reader__detect(const char *path, const struct log_options *options,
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
	r->settler.user_zone = &r->user_zone;
	if (apply_options(r, options ?: &defaults))
		return r;
	r->source = log_source__open(path, &r->err);
	if (r->source)
		detect(r);
	return r;
}

struct log_reader *log_reader__open(const char *path, const struct log_options *options,
				    const struct log_context *context)
{
	struct log_reader *r = log_reader__detect(path, options, context);

	if (!r)
		return NULL;
	if (!fill_window(r) && r->schedule.as_end.nr >= TESTS_ENOUGH)
		consult_schedule(r);
	forgive(r);
	r->was_decided_at_once = r->is_decided;
	return r;
}

/* Entries before the recording do not depend on the decision, so it waits for the first inside. */
static int apply_schedule(struct log_reader *r, struct log_entry *entry)
{
	if (!r->is_decided && entry->has_duration &&
	    entry->time_ns + entry->duration_ns >= r->context.span[entry->clock].start_ns &&
	    consult_schedule(r))
		return r->err.code;
	if (r->shown && entry->stamped == r->schedule.claim)
		place_ends(entry, r->shown);
	if (entry->either_end)
		log_tally__add(&r->either_end, entry->line, 1);
	return 0;
}

int log_reader__next(struct log_reader *r, struct log_entry *entry)
{
	while (!fill_window(r) && log_window__take(&r->window, entry)) {
		if (r->trace_id[0] && strcmp(entry->trace_id, r->trace_id))
			continue;
		if (entry->out_of_order && !r->window.keep_order)
			log_tally__add(&r->out_of_order, entry->line, 1);
		r->nr_returned++;
		return apply_schedule(r, entry) ?: 1;
	}
	if (r->trace_id[0] && !r->nr_returned && !r->skipped.code) {
		r->err.line = 0;
		log_fail(&r->err, ENODATA, "nothing in it has the trace id %s; check --%s",
			 r->trace_id, LOG_OPT_TRACE);
		forgive(r);
	}
	return r->err.code;
}

enum log_clock log_reader__clock(const struct log_reader *r)
{
	return r->nr_entries || r->skipped.code ? r->settler.clock : LOG_CLOCK_AUTO;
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
	clock_zone__exit(&r->user_zone);
	free(r->err.name);
	free(r);
}
