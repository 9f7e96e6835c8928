// SPDX-License-Identifier: GPL-2.0
/* Plain text: which stamp the lines carry, and which lines only continue others. */
#include <stdlib.h>
#include "dialect.h"
#include "scan.h"

struct text_format {
	struct log_format format;
	const struct log_dialect *dialect;
	enum log_shape shape;
	/* Most stamps start their line, or most stamped lines are indented. */
	bool anchored, indented;
};

struct survey {
	const char *lines[LOG_SAMPLE_LINES];
	struct log_stamp stamps[LOG_SAMPLE_LINES];
	size_t nr;
};

static const char * const shape_names[LOG_SHAPE_NR] = {
	[LOG_SHAPE_ISO]		 = "text with ISO 8601 stamps",
	[LOG_SHAPE_DAY_FIRST]	 = "text with day-month-year stamps",
	[LOG_SHAPE_MONTH_FIRST]	 = "syslog",
	[LOG_SHAPE_EITHER_FIRST] = "text with numeric dates",
	[LOG_SHAPE_TIME]	 = "text with times of day",
	[LOG_SHAPE_EPOCH]	 = "text with Unix times",
	[LOG_SHAPE_COUNT]	 = "text with clock readings",
};

/* Where a stamp that starts @line would stand. */
static const char *line_start(const char *line)
{
	line = skip_blanks(line);
	eat_one_of(&line, "[(\"");
	return line;
}

static bool starts_line(const char *line, const struct log_stamp *stamp)
{
	return stamp->start <= line_start(line);
}

/* A number alone is a clock reading only at the start of a line. */
static bool scan_count(const char *line, struct log_stamp *stamp)
{
	return log_stamp__scan_number(skip_blanks(line_start(line)), stamp) &&
	       stamp->shape == LOG_SHAPE_COUNT &&
	       (!*stamp->end || is_one_of(*stamp->end, " \t]):;,|"));
}

/* The stamp that @line would have in a log of unknown shape. */
static bool guess_stamp(const char *line, enum log_clock clock, struct log_stamp *stamp)
{
	bool reads_clock = clock != LOG_CLOCK_AUTO && clock != LOG_CLOCK_REALTIME &&
			   clock != LOG_CLOCK_TAI;
	struct log_stamp count, later;
	bool found = log_stamp__find(line, line, stamp);

	if (!(found && starts_line(line, stamp)) && scan_count(line, &count) &&
	    (reads_clock || count.number.exponent <= -3)) {
		*stamp = count;
		return true;
	}
	if (!found || stamp->shape != LOG_SHAPE_EPOCH || starts_line(line, stamp))
		return found;
	/* A long number before a date is some id. */
	if (!stamp->number.exponent && log_stamp__find(line, stamp->end, &later) &&
	    !log_stamp__is_number(&later))
		*stamp = later;
	return true;
}

static bool find_stamp(const struct text_format *text, const char *line, struct log_stamp *stamp)
{
	if (text->shape == LOG_SHAPE_COUNT)
		return scan_count(line, stamp);
	for (const char *p = line; log_stamp__find(line, p, stamp); p = stamp->end) {
		if (stamp->shape == text->shape)
			return true;
		/* Two programs may write to one file, each with its own kind of date. */
		if (stamp->month && text->shape < LOG_SHAPE_TIME && starts_line(line, stamp))
			return true;
	}
	return false;
}

static int parse(struct log_format *format, const struct log_line *line, struct log_record *rec)
{
	const struct text_format *text = (struct text_format *)format;
	bool indented = is_blank(line->text[0]) && !text->indented;
	const char *message;

	if ((indented && line->text[0] == '\t') || !find_stamp(text, line->text, &rec->stamp))
		return LOG_PARSED_CONTINUATION;
	if (starts_line(line->text, &rec->stamp)) {
		message = rec->stamp.end;
		eat_one_of(&message, "])\":");
		rec->entry.message = skip_blanks(message) - line->text;
		rec->doubtful = indented && log_stamp__is_number(&rec->stamp);
	} else {
		rec->doubtful = indented || text->anchored;
	}
	text->dialect->extract(line->text, rec);
	return LOG_PARSED_RECORD;
}

/* The commonest shape. A stamp that starts its line counts for more than a quotation. */
static bool elect_shape(const struct log_sample *sample, enum log_shape *shape)
{
	size_t votes[LOG_SHAPE_NR] = { 0 };
	struct log_stamp stamp;

	for (size_t i = 0; i < sample->nr; i++) {
		const char *line = sample->lines[i].text;

		if (!guess_stamp(line, sample->clock, &stamp))
			continue;
		if (line[0] == '\t')
			votes[stamp.shape] += 1;
		else
			votes[stamp.shape] += LOG_SAMPLE_LINES * (1 + starts_line(line, &stamp));
	}
	*shape = 0;
	for (enum log_shape s = 0; s < LOG_SHAPE_NR; s++) {
		if (votes[s] > votes[*shape])
			*shape = s;
	}
	return votes[*shape];
}

static void survey_lines(struct text_format *text, const struct log_sample *sample,
			 struct survey *survey, const char *skipped_indents)
{
	survey->nr = 0;
	for (size_t i = 0; i < sample->nr; i++) {
		const char *line = sample->lines[i].text;

		if (!is_one_of(line[0], skipped_indents) &&
		    find_stamp(text, line, &survey->stamps[survey->nr]))
			survey->lines[survey->nr++] = line;
	}
}

static void learn_layout(struct text_format *text, const struct log_sample *sample,
			 struct survey *survey)
{
	size_t anchored = 0;

	survey_lines(text, sample, survey, " \t");
	if (!survey->nr) {
		text->indented = true;
		survey_lines(text, sample, survey, "");
	}
	for (size_t i = 0; i < survey->nr; i++)
		anchored += starts_line(survey->lines[i], &survey->stamps[i]);
	text->dialect = log_dialect__choose(survey->lines, survey->stamps, survey->nr);
	text->format.name = text->dialect->name ?: shape_names[text->shape] ?: "text";

	/* strace starts to print "[pid 123]" once there is a second thread. */
	text->anchored = 2 * anchored >= survey->nr && strcmp(text->format.name, "strace");
	/* Clock readings are padded to a width. */
	text->indented |= text->shape == LOG_SHAPE_COUNT;
}

static void close_text(struct log_format *format)
{
	free(format);
}

struct log_format *log_text__detect(const struct log_sample *sample, struct log_error *err)
{
	struct text_format *text;
	struct survey *survey;
	enum log_shape shape;

	if (!elect_shape(sample, &shape))
		return NULL;
	text = calloc(1, sizeof(*text));
	survey = malloc(sizeof(*survey));
	if (!text || !survey) {
		free(text);
		free(survey);
		log_fail_memory(err);
		return NULL;
	}
	text->format = (struct log_format){ .err = err, .parse = parse, .close = close_text };
	text->shape = shape;
	learn_layout(text, sample, survey);
	free(survey);
	return &text->format;
}
