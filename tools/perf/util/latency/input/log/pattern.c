// SPDX-License-Identifier: GPL-2.0
/* The user's own layout of a line. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "fields.h"
#include "scan.h"

#define STEPS_MAX	128

/* The letters of strptime() stand for themselves; these are the other steps. */
enum {
	STEP_LITERAL = 1,
	STEP_TIME,
	STEP_DURATION,
	STEP_PID,
	STEP_TID,
	STEP_BLANKS = ' ',
	STEP_SKIP = '*',
};

struct step {
	char kind;
	char literal;
	s64 unit_ns;
};

struct pattern_format {
	struct log_format format;
	size_t nr;
	struct step steps[STEPS_MAX];
};

/* The fields of a stamp that is matched piece by piece. */
struct pieces {
	int hour, minute, second;
	bool whole;
};

static bool match_time(const struct step *step, const char **p, struct log_stamp *stamp)
{
	if ((step->unit_ns || !log_stamp__scan(*p, stamp)) && !log_stamp__scan_number(*p, stamp))
		return false;
	stamp->unit_given = step->unit_ns;
	if (stamp->unit_given)
		stamp->unit_ns = step->unit_ns;
	*p = stamp->end;
	return true;
}

static bool match_duration(const struct step *step, const char **p, struct log_record *rec)
{
	struct log_entry *entry = &rec->entry;
	struct log_number num;

	if (!step->unit_ns)
		return log_record__scan_duration(rec, p, 0);
	entry->has_duration = log_number__scan(p, &num) &&
			      log_number__to_ns(num, step->unit_ns, &entry->duration_ns,
						&entry->duration_resolution_ns);
	return entry->has_duration;
}

static bool match_step(const struct step *step, const char **p, struct log_record *rec,
		       struct pieces *pieces)
{
	struct log_stamp *stamp = &rec->stamp;

	switch (step->kind) {
	case STEP_BLANKS:
		return eat_blanks(p);
	case STEP_TIME:
		pieces->whole = true;
		return match_time(step, p, stamp);
	case STEP_DURATION:
		return match_duration(step, p, rec);
	case STEP_PID:
		return log_id__scan(p, &rec->entry.pid);
	case STEP_TID:
		return log_id__scan(p, &rec->entry.tid);
	case 'Y':
		return eat_digits(p, 4, 4, &stamp->year) && stamp->year;
	case 'y':
		if (!eat_digits(p, 2, 2, &stamp->year))
			return false;
		stamp->year += 2000;
		return true;
	case 'm':
		return eat_digits(p, 1, 2, &stamp->month) && stamp->month;
	case 'b':
		return log_stamp__scan_month(p, &stamp->month);
	case 'd':
		return eat_digits(p, 1, 2, &stamp->day);
	case 'H':
		return eat_digits(p, 1, 2, &pieces->hour) && pieces->hour < 24;
	case 'M':
		return eat_digits(p, 2, 2, &pieces->minute) && pieces->minute < 60;
	case 'S':
		return eat_digits(p, 2, 2, &pieces->second) && pieces->second <= 60;
	case 'f':
		stamp->of_day_ns = 0;
		return log_stamp__scan_fraction(p, stamp);
	case 'z':
		return log_stamp__scan_zone(p, stamp);
	default:
		return eat(p, step->literal);
	}
}

/* A skip never stops inside a number or a run of blanks, which keeps matching linear. */
static const char *next_stop(const char *p)
{
	if (is_blank(*p))
		return skip_blanks(p);
	return p + (is_digit(*p) ? strspn(p, "0123456789") : 1);
}

/* As a shell matches '*': on a mismatch, only the latest skip takes more. */
static bool match(const struct pattern_format *pattern, const char *p, struct log_record *rec,
		  struct pieces *pieces)
{
	const char *skipped_to = NULL;
	size_t after_skip = 0;

	for (size_t i = 0; i < pattern->nr;) {
		const struct step *step = &pattern->steps[i++];

		if (step->kind == STEP_SKIP) {
			after_skip = i;
			skipped_to = p;
		} else if (!match_step(step, &p, rec, pieces)) {
			if (!skipped_to || !*skipped_to)
				return false;
			skipped_to = next_stop(skipped_to);
			p = skipped_to;
			i = after_skip;
		}
	}
	return true;
}

static int parse(struct log_format *format, const struct log_line *line, struct log_record *rec)
{
	struct log_stamp *stamp = &rec->stamp;
	struct pieces pieces = { 0 };

	*stamp = (struct log_stamp){
		.start = line->text, .end = line->text + line->len, .resolution_ns = LOG_SECOND_NS,
	};
	if (!match((struct pattern_format *)format, line->text, rec, &pieces))
		return LOG_PARSED_CONTINUATION;
	if (!pieces.whole) {
		stamp->shape = stamp->month ? LOG_SHAPE_ISO : LOG_SHAPE_TIME;
		stamp->of_day_ns += pieces.hour * LOG_HOUR_NS + pieces.minute * LOG_MINUTE_NS +
				    min(pieces.second, 59) * LOG_SECOND_NS;
	}
	return LOG_PARSED_RECORD;
}

/* What follows a '%'. */
static bool compile_field(const char **p, struct step *step)
{
	static const char * const names[] = {
		[STEP_TIME] = "{time", [STEP_DURATION] = "{duration",
		[STEP_PID] = "{pid", [STEP_TID] = "{tid",
	};

	if (eat(p, '%'))
		return true;
	step->kind = **p;
	if (eat_one_of(p, "YymbdHMSfz*"))
		return true;
	for (int kind = STEP_TIME; kind <= STEP_TID; kind++) {
		if (!eat_word(p, names[kind]))
			continue;
		step->kind = kind;
		if (kind <= STEP_DURATION && eat(p, ':')) {
			step->unit_ns = log_unit__scan(p);
			if (!step->unit_ns)
				return false;
		}
		return eat(p, '}');
	}
	return false;
}

static bool has_step(const struct pattern_format *pattern, char kind)
{
	for (size_t i = 0; i < pattern->nr; i++) {
		if (pattern->steps[i].kind == kind)
			return true;
	}
	return false;
}

static bool has_one_time(const struct pattern_format *pattern)
{
	bool month = has_step(pattern, 'm') || has_step(pattern, 'b');
	bool year = has_step(pattern, 'Y') || has_step(pattern, 'y');

	if (has_step(pattern, STEP_TIME)) {
		for (const char *piece = "YymbdHMSfz"; *piece; piece++) {
			if (has_step(pattern, *piece))
				return false;
		}
		return true;
	}
	return has_step(pattern, 'H') && has_step(pattern, 'M') && has_step(pattern, 'S') &&
	       month == has_step(pattern, 'd') && (month || !year);
}

static int compile(struct pattern_format *pattern, const char *source, struct log_error *err)
{
	for (const char *p = source; *p;) {
		struct step step = { .kind = STEP_LITERAL, .literal = *p };
		const char *start = p;

		if (eat_blanks(&p))
			step.kind = STEP_BLANKS;
		else if (*p++ == '%' && !compile_field(&p, &step))
			return log_fail(err, EINVAL,
					"the pattern has an unknown field at '%.20s'; use %%{time}, %%{duration:ms}, %%{pid}, %%{tid}, %%* or one of %%Y %%y %%m %%b %%d %%H %%M %%S %%f %%z",
					start);
		if (pattern->nr == STEPS_MAX)
			return log_fail(err, E2BIG,
					"the pattern has more than %d parts; skip text with %%*",
					STEPS_MAX);
		pattern->steps[pattern->nr++] = step;
	}
	if (has_one_time(pattern))
		return 0;
	return log_fail(err, EINVAL,
			"the pattern does not give one whole time; use either %%{time}, or %%H, %%M and %%S with or without a month and a day");
}

static void close_pattern(struct log_format *format)
{
	free(format);
}

struct log_format *log_pattern__compile(const char *source, struct log_error *err)
{
	struct pattern_format *pattern = calloc(1, sizeof(*pattern));

	if (!pattern) {
		log_fail_memory(err);
		return NULL;
	}
	if (compile(pattern, source, err)) {
		free(pattern);
		return NULL;
	}
	pattern->format = (struct log_format){
		.name = "your pattern", .err = err, .parse = parse, .close = close_pattern,
	};
	return &pattern->format;
}
