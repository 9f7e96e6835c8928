// SPDX-License-Identifier: GPL-2.0
/*
 * The text of ftrace: the files trace and trace_pipe, and trace-cmd report.
 *
 *	bash-52  (  52) [000] d..1.  7.451268: tracing_mark_write: B|52|name
 *
 * The tgid and the flags are optional. No line says which clock it is on.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"
#include "pairs.h"

/* The thread's id starts within this many bytes: after the names of an instance and a task. */
#define TASK_CHARS	96
#define KEY_CHARS	(LOG_NAME_MAX + 16)

struct columns {
	s32 pid, tid;
	struct log_stamp stamp;
	/* The stamp counts from the start of the trace. */
	bool is_relative;
	const char *event;
};

struct begin {
	s64 time_ns;
	s32 tid;
	char name[LOG_NAME_MAX];
};

struct ftrace_format {
	struct log_format format;
	enum log_clock clock;
	struct log_pairs pairs;
	char text[LOG_TEXT_MAX + 2];
};

/* Match an id, and leave -1 for the idle task. */
static bool scan_id(const char **p, s32 *id)
{
	int value;

	if (!eat_digits(p, 1, 8, &value))
		return false;
	*id = value ?: -1;
	return true;
}

/* "(  52) ", or "(-------) " if it is not known. */
static bool scan_tgid(const char **p, s32 *pid)
{
	*pid = -1;
	if (!eat(p, '('))
		return true;
	*p += strspn(*p, " -");
	scan_id(p, pid);
	return eat(p, ')') && eat_blanks(p);
}

static bool scan_flags(const char **p)
{
	size_t len = strspn(*p, ".0123456789abcdefDXNnpBLlZzHhs");

	if (len < 4 || len > 7 || !is_blank((*p)[len]))
		return false;
	*p = skip_blanks(*p + len);
	return true;
}

/* "[001] d..1. ", "[001] ", or in the latency format "1d..1. ". */
static bool scan_cpu(const char **p)
{
	int cpu;

	if (!eat(p, '['))
		return eat_digits(p, 1, 5, &cpu) && scan_flags(p);
	if (!eat_digits(p, 3, 5, &cpu) || !eat(p, ']') || !eat_blanks(p))
		return false;
	scan_flags(p);
	return true;
}

static bool scan_columns_at(const char *p, struct columns *columns)
{
	struct log_stamp *stamp = &columns->stamp;

	if (!scan_id(&p, &columns->tid) || !eat_blanks(&p) || !scan_tgid(&p, &columns->pid) ||
	    !scan_cpu(&p))
		return false;

	*stamp = (struct log_stamp){
		.shape = LOG_SHAPE_COUNT, .start = p, .unit_ns = LOG_SECOND_NS, .unit_given = true,
	};
	if (!log_number__scan(&p, &stamp->number))
		return false;
	stamp->end = p;
	columns->is_relative = eat_word(&p, "us") && eat_one_of(&p, " $@*#!+");
	if (!eat(&p, ':'))
		return false;
	columns->event = skip_blanks(p);
	return true;
}

/* The name of a task may have blanks and dashes in it. */
static bool scan_columns(const char *line, struct columns *columns)
{
	for (const char *p = line; *p && p - line < TASK_CHARS; p++) {
		if (*p == '-' && scan_columns_at(p + 1, columns))
			return true;
	}
	return false;
}

/* "CPU:1 [LOST 5 EVENTS]", "CPU:1 [5 EVENTS DROPPED]" or "##### CPU 1 buffer started ####" */
static bool reports_loss(const char *p)
{
	if (eat_word(&p, "cpu:"))
		return strstr(p, "EVENTS");
	return eat_word(&p, "##### cpu ") && strstr(p, "buffer started");
}

static bool is_header(const char *p)
{
	return *p == '#' || eat_word(&p, "cpus=") || eat_word(&p, "version = ") ||
	       (eat_word(&p, "cpu ") && strstr(p, "is empty"));
}

static void set_name(struct log_entry *entry, const char *name, size_t len)
{
	entry->name = name;
	entry->name_len = min_t(size_t, len, LOG_NAME_MAX - 1);
}

static void forget_open_spans(struct ftrace_format *ftrace)
{
	log_tally__add(&ftrace->format.flaws.unpaired, ftrace->format.err->line, ftrace->pairs.nr);
	log_pairs__clear(&ftrace->pairs);
}

static int begin_span(struct ftrace_format *ftrace, const char *key, const struct log_entry *entry)
{
	struct begin begin;

	begin.time_ns = entry->time_ns;
	begin.tid = entry->tid;
	memcpy(begin.name, entry->name, entry->name_len);
	begin.name[entry->name_len] = '\0';
	return log_pairs__begin(&ftrace->pairs, key, &begin,
				offsetof(struct begin, name) + entry->name_len + 1,
				ftrace->format.err);
}

/* The line that ends a span stands for all of it, so it gets the name and the duration. */
static void end_span(struct ftrace_format *ftrace, const char *key, struct log_entry *entry)
{
	const char *begun = log_pairs__end(&ftrace->pairs, key);
	char duration[LOG_DURATION_CHARS];
	struct begin begin;

	if (!begun) {
		log_tally__add(&ftrace->format.flaws.unpaired, entry->line, 1);
		return;
	}
	memcpy(&begin, begun, offsetof(struct begin, name));
	begun += offsetof(struct begin, name);

	set_name(entry, begun, strlen(begun));
	entry->has_duration = true;
	entry->duration_ns = max_t(s64, entry->time_ns - begin.time_ns, 0);
	entry->duration_resolution_ns = entry->resolution_ns;
	if (entry->tid != begin.tid)
		entry->tid = -1;

	snprintf(ftrace->text, sizeof(ftrace->text), "%s %s%s", entry->text, entry->name,
		 log_duration__format(duration, entry->duration_ns));
	entry->text = ftrace->text;
	entry->text_len = strlen(ftrace->text);
}

/*
 * Android's convention: B|pid|name and E|pid nest on a thread; S|pid|name|cookie
 * and F|pid|name|cookie need not; I|pid|name is an instant, C|pid|name|value a counter.
 */
static int read_marker(struct ftrace_format *ftrace, const char *text, struct log_record *rec)
{
	struct log_entry *entry = &rec->entry;
	const char *p = text, *last_bar;
	char key[KEY_CHARS];
	s32 pid = -1;

	if (!eat_one_of(&p, "BESFIC") ||
	    (*p ? !eat(&p, '|') || !scan_id(&p, &pid) || (*p && !eat(&p, '|')) : *text != 'E')) {
		log_record__search(rec, text);
		return 0;
	}

	if (entry->pid < 0)
		entry->pid = pid;
	last_bar = is_one_of(*text, "SFC") ? strrchr(p, '|') : NULL;
	if (*text != 'E')
		set_name(entry, p, last_bar ? (size_t)(last_bar - p) : strlen(p));

	if (is_one_of(*text, "BE"))
		snprintf(key, sizeof(key), "%d", entry->tid);
	else
		snprintf(key, sizeof(key), "%d|%s", pid, p);

	if (is_one_of(*text, "EF"))
		end_span(ftrace, key, entry);
	return is_one_of(*text, "BS") ? begin_span(ftrace, key, entry) : 0;
}

static int read_event(struct ftrace_format *ftrace, const char *event, struct log_record *rec)
{
	const char *p = event;

	/* trace-cmd puts the name of the kernel's own event first. */
	if (eat_word(&p, "print:"))
		eat_blanks(&p);
	if (eat_word(&p, "tracing_mark_write:")) {
		rec->entry.message = skip_blanks(p) - rec->entry.text;
		return read_marker(ftrace, skip_blanks(p), rec);
	}

	rec->entry.message = event - rec->entry.text;
	set_name(&rec->entry, event, strcspn(event, ":( "));
	return 0;
}

static int check_stamp(struct log_format *format, const struct columns *columns)
{
	const struct log_stamp *stamp = &columns->stamp;

	if (columns->is_relative)
		return log_fail(format->err, EINVAL,
				"the latency format counts time from the start of the trace; write 0 to options/latency-format and read the trace again");
	if (stamp->number.exponent >= 0)
		return log_fail(format->err, EINVAL,
				"'%.*s' is a count, as from trace_clock counter, uptime or x86-tsc, and not a time; trace with trace_clock perf and give --%s=perf",
				(int)(stamp->end - stamp->start), stamp->start, LOG_OPT_CLOCK);
	/* Only tai shows in the stamps, which are then as large as a Unix time. */
	if (!((struct ftrace_format *)format)->clock &&
	    log_number__epoch_unit(stamp->number) != LOG_SECOND_NS)
		return log_fail(format->err, EINVAL,
				"ftrace does not say which clock it is on, and its default, local, can be seconds off the perf clock; set trace_clock to perf or mono before tracing, and name that with --%s",
				LOG_OPT_CLOCK);
	return 0;
}

static int parse(struct log_format *format, const struct log_line *line, struct log_record *rec)
{
	struct ftrace_format *ftrace = (struct ftrace_format *)format;
	struct log_entry *entry = &rec->entry;
	struct columns columns;

	if (!scan_columns(line->text, &columns)) {
		if (!reports_loss(line->text))
			return is_header(line->text) ? LOG_PARSED_NOTHING : LOG_PARSED_CONTINUATION;

		/* The next end may be that of a span whose start was lost. */
		log_tally__add(&format->flaws.gaps, line->number, 1);
		forget_open_spans(ftrace);
		return LOG_PARSED_NOTHING;
	}
	if (check_stamp(format, &columns))
		return format->err->code;

	rec->stamp = columns.stamp;
	rec->stamp.rounds = true;
	rec->stamp.clock = ftrace->clock ?: LOG_CLOCK_TAI;
	entry->pid = columns.pid;
	entry->tid = columns.tid;
	/* The settler refuses a stamp that is too large. */
	if (!log_number__to_ns(rec->stamp.number, LOG_SECOND_NS, &entry->time_ns,
			       &entry->resolution_ns))
		return LOG_PARSED_RECORD;
	return read_event(ftrace, columns.event, rec) ?: LOG_PARSED_RECORD;
}

static int finish(struct log_format *format)
{
	forget_open_spans((struct ftrace_format *)format);
	return 0;
}

static void close_ftrace(struct log_format *format)
{
	log_pairs__clear(&((struct ftrace_format *)format)->pairs);
	free(format);
}

/* Most lines that could have a stamp have ftrace's columns. */
static bool is_ftrace(const struct log_sample *sample)
{
	size_t events = 0, stamped = 0;
	struct columns columns;

	for (size_t i = 0; i < sample->nr; i++) {
		const char *line = sample->lines[i].text;
		struct log_stamp stamp;
		bool is_event = scan_columns(line, &columns);

		/* Another log may quote ftrace, as the kernel's does after an oops. */
		if (log_stamp__find(line, line, &stamp) &&
		    (!is_event || stamp.start < columns.stamp.start))
			stamped += *line != '#';
		else
			events += is_event;
	}
	return events > stamped;
}

static int refuse_bare_header(const struct log_sample *sample, struct log_error *err)
{
	const char *p = sample->lines[0].text;

	if (!eat_word(&p, "# tracer: "))
		return 0;
	if (eat_word(&p, "function_graph"))
		return log_fail(err, EINVAL,
				"the function_graph tracer's own text has no columns to place it by; record it with trace-cmd, and give the output of trace-cmd report");
	return log_fail(err, ENODATA,
			"the trace has no event with a time; check tracing_on and options/context-info");
}

struct log_format *log_ftrace__detect(const struct log_sample *sample, struct log_error *err)
{
	struct ftrace_format *ftrace;

	if (!is_ftrace(sample)) {
		refuse_bare_header(sample, err);
		return NULL;
	}
	ftrace = calloc(1, sizeof(*ftrace));
	if (!ftrace) {
		log_fail_memory(err);
		return NULL;
	}
	ftrace->format = (struct log_format){
		.name = "ftrace", .err = err,
		.parse = parse, .finish = finish, .close = close_ftrace,
	};
	ftrace->clock = sample->habits->clock;
	return &ftrace->format;
}
