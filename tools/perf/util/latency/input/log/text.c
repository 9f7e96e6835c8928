// SPDX-License-Identifier: GPL-2.0
/* Lines of text: which formats they are in, and where the stamp is in those that are in none. */
#include <errno.h>
#include <stdlib.h>
#include <clocks/scan.h>
#include "fields.h"
#include "layout.h"

/* The kernel gives ids below this only to its first tasks, but runtimes count from 1. */
#define BARE_ID_MIN	300

enum style { STYLE_DATE, STYLE_TIME, STYLE_EPOCH, STYLE_COUNT, STYLE_NONE };

/**
 * struct text_format - a log of text
 * @format: its operations
 * @layouts: the formats that its lines are in
 * @is_exclusive: no other line is an entry
 * @is_given: the user gave the format, so other lines with a date are counted
 * @style: the stamps of lines that are in none of the formats
 * @anchored: most of those start their line
 * @indented: most stamped lines are indented
 * @advice: for format.advice
 */
struct text_format {
	struct log_format format;
	struct log_layouts layouts;
	bool is_exclusive, is_given;
	enum style style;
	bool anchored, indented;
	char advice[LOG_MESSAGE_MAX];
};

static enum style style_of(const struct log_stamp *stamp)
{
	if (stamp->shape == LOG_SHAPE_DATE)
		return stamp->date.month ? STYLE_DATE : STYLE_TIME;
	return stamp->shape == LOG_SHAPE_EPOCH ? STYLE_EPOCH : STYLE_COUNT;
}

/* Where a stamp that starts @line would stand. */
static const char *line_start(const char *line)
{
	line = skip_blanks(line);
	eat_one_of(&line, "[(\"");
	return line;
}

static bool starts_line(const char *line, const struct log_stamp *stamp)
{
	return stamp->start == line || stamp->start <= skip_blanks(line_start(line));
}

/* A number alone is a clock reading only at the start of a line. */
static bool scan_count(const char *line, struct log_stamp *stamp)
{
	return log_stamp__scan_number(skip_blanks(line_start(line)), stamp) &&
	       stamp->shape == LOG_SHAPE_COUNT &&
	       (!*stamp->end || is_one_of(*stamp->end, " \t]):;,|"));
}

/* The stamp that @line would have in a log of unknown style. */
static bool guess_stamp(const char *line, enum log_clock clock, struct log_stamp *stamp)
{
	bool reads_clock = clock != LOG_CLOCK_AUTO && clock != LOG_CLOCK_REALTIME &&
			   clock != LOG_CLOCK_TAI;
	struct log_stamp other;
	bool found = log_stamp__find(line, line, stamp);

	/* A number that starts a line with a date on it is some column, such as a duration. */
	if (!(found && starts_line(line, stamp)) && scan_count(line, &other) &&
	    (reads_clock || (other.number.exponent <= -3 && !found))) {
		*stamp = other;
		return true;
	}
	if (!found || stamp->shape != LOG_SHAPE_EPOCH || starts_line(line, stamp))
		return found;
	/* A long number before a date is some id. */
	if (!stamp->number.exponent && log_stamp__find(line, stamp->end, &other) &&
	    !log_stamp__is_number(&other))
		*stamp = other;
	return true;
}

static bool find_stamp(const struct text_format *text, const char *line, struct log_stamp *stamp)
{
	if (text->style == STYLE_COUNT && scan_count(line, stamp))
		return true;
	for (const char *p = line; text->style < STYLE_COUNT && log_stamp__find(line, p, stamp);
	     p = stamp->end) {
		if (style_of(stamp) == text->style)
			return true;
	}
	stamp->start = NULL;
	return false;
}

/* The first layout that matches @line. If it follows a stamp, or none does, @stamp is set. */
static size_t find_layout(const struct text_format *text, const char *line, size_t len,
			  struct log_stamp *stamp)
{
	bool looked = false;
	size_t i;

	for (i = 0; i < text->layouts.nr; i++) {
		struct log_layout *layout = text->layouts.all[i];
		bool follows = log_layout__follows_stamp(layout);

		if (follows && !looked)
			find_stamp(text, line, stamp);
		looked |= follows;
		if (log_layout__match(layout, line, len,
				      follows && stamp->start ? stamp->end - line : 0))
			return i;
	}
	if (!looked)
		find_stamp(text, line, stamp);
	return i;
}

/* "[1234]", "[1234-5]" or "name[1234]:" among the first three words at @start. */
static void find_bare_id(const char *start, struct log_entry *entry)
{
	const char *p = start;

	for (int words = 3; *p && entry->pid < 0 && entry->tid < 0; p++) {
		const char *s = p + 1;
		s32 id;

		if ((is_blank(*p) && !is_blank(*s) && --words < 0) || is_one_of(*p, "\"'/") ||
		    (*p == ':' && is_blank(*s) && p > start && is_letter(p[-1])))
			return;
		if (*p != '[' || !log_id__scan(&s, &id))
			continue;
		if (eat(&s, '-'))
			s += strspn(s, "0123456789");
		if (*s == ']' && id >= BARE_ID_MIN &&
		    (p == start || !is_alnum(p[-1]) || s[1] == ':')) {
			entry->pid = id;
			entry->id_is_either = true;
		}
	}
}

/* A stamp that no pattern describes may be a quotation, or have its date elsewhere. */
static int weigh_stamp(const struct text_format *text, const char *line, bool indented,
		       struct log_record *rec)
{
	struct log_stamp *stamp = &rec->stamp;

	if (starts_line(line, stamp)) {
		rec->doubtful = indented && log_stamp__is_number(stamp);
	} else {
		rec->doubtful = indented || text->anchored || rec->collected;
		if (log_label__is_start(line, stamp->start, rec->habits))
			rec->entry.stamped = LOG_STAMPED_START;
	}
	stamp->rounds = true;
	if (style_of(stamp) != STYLE_TIME || log_stamp__find_date(line, stamp) || rec->doubtful)
		return 0;
	return log_fail(text->format.err, EINVAL,
			"'%.*s' seems to have a date in an unknown form; describe it with --%s",
			(int)(stamp->end - line), line, LOG_OPT_PATTERN);
}

static int parse(struct log_format *format, const struct log_line *whole, struct log_record *rec)
{
	const struct text_format *text = (struct text_format *)format;
	const char *line = skip_blanks(whole->text), *rest = line;
	size_t indent = text->indented ? 0 : line - whole->text, i;
	struct log_stamp *stamp = &rec->stamp;
	struct log_layout *layout;
	int ret = LOG_PARSED_RECORD;

	if (indent && *whole->text == '\t')
		return LOG_PARSED_CONTINUATION;
	i = find_layout(text, line, whole->len - (line - whole->text), stamp);
	layout = i < text->layouts.nr ? text->layouts.all[i] : NULL;
	if (!layout && text->is_exclusive)
		return text->is_given && !indent && stamp->start ? LOG_PARSED_FOREIGN :
								   LOG_PARSED_CONTINUATION;
	if (!layout || log_layout__follows_stamp(layout)) {
		if (!stamp->start && (!rec->collected || indent > 1))
			return LOG_PARSED_CONTINUATION;
		if (stamp->start && weigh_stamp(text, line, indent, rec))
			return format->err->code;
	}
	if (layout)
		ret = log_layout__apply(layout, line, rec, format->err);
	if (ret != LOG_PARSED_RECORD || (!stamp->start && rec->payload))
		return ret;
	if (!stamp->start && !rec->collected)
		return LOG_PARSED_UNSTAMPED;

	if (stamp->start && starts_line(line, stamp) && stamp->end > line) {
		rest = stamp->end;
		eat_one_of(&rest, "])\":");
		rec->entry.message = skip_blanks(rest) - whole->text;
	}
	if (!layout) {
		rec->may_be_access = !rec->entry.stamped && strstr(line, " HTTP/");
		log_record__search(rec, rest);
		find_bare_id(stamp->start ? stamp->end : "", &rec->entry);
	}
	if (*line == '[' && stamp->start > line + 2 && !rec->payload)
		find_bare_id(line, &rec->entry);
	if (rec->habits->column && !rec->payload)
		log_record__take_column(rec, line);
	return ret;
}

/* The commonest style. A stamp that starts its line counts for more than a quotation. */
static enum style elect_style(const struct log_sample *sample)
{
	size_t votes[STYLE_NONE + 1] = { 0 };
	enum style best = STYLE_NONE;
	struct log_stamp stamp;

	for (size_t i = 0; i < sample->nr; i++) {
		const char *line = sample->lines[i].text;

		if (guess_stamp(line, sample->habits->clock, &stamp))
			votes[style_of(&stamp)] += line[0] == '\t' ? 1 :
				LOG_SAMPLE_LINES * (1 + starts_line(line, &stamp));
	}
	for (enum style style = 0; style < STYLE_NONE; style++)
		best = votes[style] > votes[best] ? style : best;
	return best;
}

/* Count the lines in each layout; the last of @votes is for stamped lines that are in none. */
static size_t survey(struct text_format *text, const struct log_sample *sample, size_t *votes)
{
	size_t anchored = 0, free_stamps = 0, total = 0;

	for (size_t i = 0; i < sample->nr; i++) {
		const char *line = skip_blanks(sample->lines[i].text);
		struct log_stamp stamp = { };
		size_t found;

		if (line != sample->lines[i].text && !text->indented)
			continue;
		found = find_layout(text, line, strlen(line), &stamp);
		if (found == text->layouts.nr ||
		    log_layout__follows_stamp(text->layouts.all[found])) {
			if (!stamp.start && (found == text->layouts.nr || !sample->is_wrapped))
				continue;
			free_stamps++;
			anchored += stamp.start && starts_line(line, &stamp);
		}
		votes[found]++;
		total++;
	}
	text->anchored = 2 * anchored >= free_stamps;
	return total;
}

/* Keep the layouts that lines were in. One that changes how all is read needs a majority. */
static int elect_layouts(struct text_format *text, const struct log_sample *sample, bool keep_all)
{
	size_t votes[LOG_LAYOUTS_MAX + 1] = { 0 }, total = survey(text, sample, votes);
	struct log_layouts *layouts = &text->layouts;
	size_t kept = 0, most = keep_all ? 0 : votes[layouts->nr];

	/* Clock readings are padded to a width. */
	text->indented = (!total && !sample->is_wrapped) || text->style == STYLE_COUNT;
	if (!total)
		total = survey(text, sample, votes);

	for (size_t i = 0; i < layouts->nr; i++) {
		struct log_layout *layout = layouts->all[i];
		const struct log_known *known = log_layout__known(layout);
		bool rules = 2 * votes[i] > total;

		if (known->refusal && rules)
			log_fail(text->format.err, EINVAL, "this is %s: %s", known->about,
				 known->refusal);
		if (known->refusal ||
		    (!keep_all && !(known->clock || known->is_exclusive ? rules : votes[i]))) {
			log_layout__delete(layout);
			continue;
		}
		log_layout__optimize(layout);
		layouts->all[kept++] = layout;
		if (votes[i] && votes[i] >= most) {
			most = votes[i];
			text->format.name = known->about;
		}
		text->is_exclusive |= known->is_exclusive;
		/* Another program may write to the same file, but then with dates. */
		if (rules && !log_layout__follows_stamp(layout)) {
			text->style = known->clock || known->wraps ? STYLE_NONE : STYLE_DATE;
			text->anchored = true;
		}
	}
	layouts->nr = kept;
	return text->format.err->code;
}

static int finish(struct log_format *format)
{
	const struct log_layouts *layouts = &((struct text_format *)format)->layouts;

	for (size_t i = 0; i < layouts->nr; i++)
		log_layout__rewind(layouts->all[i]);
	return 0;
}

static void close_text(struct log_format *format)
{
	log_layouts__exit(&((struct text_format *)format)->layouts);
	free(format);
}

/* It takes over @layout, which may be NULL. */
static struct text_format *new_text(struct log_layout *layout, struct log_error *err)
{
	struct text_format *text = err->code ? NULL : calloc(1, sizeof(*text));

	if (!text) {
		log_layout__delete(layout);
		log_fail_memory(err);
		return NULL;
	}
	text->format = (struct log_format){
		.err = err, .parse = parse, .finish = finish, .close = close_text,
	};
	text->style = STYLE_NONE;
	if (layout) {
		log_layout__optimize(layout);
		text->format.name = log_layout__known(layout)->about;
		text->layouts.all[text->layouts.nr++] = layout;
		text->is_exclusive = true;
	}
	return text;
}

struct log_format *log_text__from_pattern(const char *pattern, struct log_error *err)
{
	struct text_format *text = new_text(log_layout__from_pattern(pattern, err), err);

	if (!text)
		return NULL;
	text->indented = true;
	return &text->format;
}

struct log_format *log_text__new(const struct log_sample *sample, bool wraps,
				 struct log_error *err)
{
	static const char * const names[] = {
		"text with dates", "text with times of day", "text with Unix times",
		"text with clock readings", "text",
	};
	bool is_pasted = sample->pasted && !wraps;
	struct text_format *text;

	text = new_text(is_pasted ? log_layout__from_server(sample->pasted, err) : NULL, err);
	if (!text)
		return NULL;
	text->style = wraps ? STYLE_NONE : elect_style(sample);
	text->is_given = !wraps && (is_pasted || (sample->wanted && sample->wanted->pattern));
	text->is_exclusive = wraps || text->is_given;
	if (is_pasted)
		return &text->format;

	text->format.name = text->is_given ? sample->wanted->about : names[text->style];
	if (log_layouts__add_known(&text->layouts, sample, LOG_SYNTAX_TEXT, wraps, err) ||
	    elect_layouts(text, sample, text->is_given)) {
		close_text(&text->format);
		return NULL;
	}
	/* A statement in the MySQL slow log may hold a date. */
	text->is_given &= !sample->wanted || !sample->wanted->is_exclusive;
	for (size_t i = 0; i < sample->nr && !wraps && !text->format.advice; i++) {
		if (log_columns__advise(sample->lines[i].text, text->advice))
			text->format.advice = text->advice;
	}
	return &text->format;
}
