// SPDX-License-Identifier: GPL-2.0
/*
 * What free text states. An id needs a label. A duration needs a label, or else a unit
 * and words that make it the time that some work took. URLs, quoted strings and SQL
 * statements hold other people's text, so they state nothing.
 */
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"

/* The ranks of durations that have no name from key.c. Those count from RANK_NAMED. */
enum { RANK_NONE, RANK_BARE, RANK_IN, RANK_PART, RANK_NAMED };

struct word {
	const char *start;
	size_t len;
	const struct log_word *is;
};

/**
 * struct search - the state of one pass over a text
 * @rec: gets the ids at once, and the duration at the end
 * @said: the hints that its words have given
 * @previous: that of the word before the current one
 * @in_bracket: the current one follows a '['
 * @is_request: the text has a method and a path
 * @in_sql: a statement has begun. Nothing marks its end.
 * @depth: how many parentheses are open
 * @rank: that of the best duration so far
 * @rivals: how many more there are of that rank
 * @best_depth: the @depth at which it stands
 * @value: where it is
 * @label: its label
 * @key: what that says
 */
struct search {
	struct log_record *rec;
	bool said[LOG_HINT_NR];
	enum log_hint previous;
	bool in_bracket, is_request, in_sql;
	int depth, rank, rivals, best_depth;
	const char *value;
	struct word label;
	struct log_key key;
};

static void search_range(struct search *s, const char *p, const char *end);

static struct word word_at(const struct search *s, const char *p)
{
	const char *end = p;

	while (is_alnum(*end) || *end == '_' || (is_one_of(*end, ".-") && is_letter(end[1])))
		end++;
	return (struct word){ p, end - p, log_word__look_up(p, end - p, s->rec->habits, NULL) };
}

/* DELETE is a method too. */
static bool note_request(struct search *s, struct word word)
{
	const char *path = word.start + word.len;

	if (word.is->hint != LOG_HINT_METHOD && word.is->hint != LOG_HINT_SQL_VERB)
		return false;
	path += strspn(path, " \t\"|");
	if (*path != '/' && !eat_word(&path, "http") && !eat_word(&path, "path="))
		return false;
	s->is_request = true;
	return true;
}

static void note_word(struct search *s, struct word word)
{
	enum log_hint hint = word.is->hint;

	/* In "from=host", the word is a label. */
	if (!hint || word.start[word.len] == '=')
		return;
	if (!note_request(s, word))
		s->said[hint] = true;
	s->in_sql |= (hint == LOG_HINT_SQL_CLAUSE && s->said[LOG_HINT_SQL_VERB]) ||
		     !strncmp(word.start, "SELECT", 6);
}

static void offer(struct search *s, int rank, struct word label, const char *value,
		  const struct log_key *key)
{
	/* What follows in parentheses is a detail of it. */
	s->rivals += rank == s->rank && s->depth <= s->best_depth;
	if (rank <= s->rank)
		return;
	s->rank = rank;
	s->rivals = rank == RANK_BARE ? s->rivals : 0;
	s->best_depth = s->depth;
	s->label = label;
	s->value = value;
	s->key = key ? *key : (struct log_key){ };
}

/* "db.duration" is a duration too, but less likely that of the whole line. */
static bool classify(const struct search *s, struct word label, struct log_key *key, int *rank)
{
	const char *dot = label.is->key.rank ? NULL : memrchr(label.start, '.', label.len);

	*key = label.is->key;
	*rank = key->role == LOG_ROLE_DURATION && !dot ? RANK_NAMED + key->rank : RANK_PART;
	if (dot)
		*key = log_word__look_up(dot + 1, label.start + label.len - dot - 1, s->rec->habits,
					 NULL)->key;
	return key->rank && (!dot || (key->role != LOG_ROLE_PID && key->role != LOG_ROLE_TID));
}

/* The quote that closes the one at @p. In a quoted message, both have a backslash. */
static const char *closing_quote(const char *p, const char *end, bool is_escaped)
{
	char quote = *p++;

	for (; p < end && *p != quote; p++) {
		if (*p == '\\' && p + 1 < end && !is_escaped)
			p++;
	}
	return p;
}

/* Read the value, if any, that follows @label at @p. Return where to go on. */
static const char *read_value(struct search *s, struct word label, const char *p, const char *end)
{
	const char *value = skip_blanks(p), *after, *closing = NULL;
	bool is_tight = value == p && *p == '=' && !is_blank(p[1]);
	bool assigned = eat_word(&value, "=>") || eat_one_of(&value, "=:");
	enum log_hint hint = label.is->hint;
	struct log_key key;
	int rank;

	value = skip_blanks(value);
	if (assigned && value < end && is_one_of(*value, "\"'"))
		closing = closing_quote(value, end, false);
	value += closing || (is_one_of(*value, "([") && is_digit(value[1]));
	if (value >= end || (!assigned && !is_digit(*value)))
		return p;

	after = log_duration__skip(value, false);
	if (s->in_sql && (!after || (assigned && !is_tight) ||
			  s->previous == LOG_HINT_SQL_CLAUSE || s->previous == LOG_HINT_SQL_AND))
		return p;
	if (!classify(s, label, &key, &rank)) {
		if (!after || closing || s->said[LOG_HINT_PLANNED] || hint == LOG_HINT_OK)
			return p;
		if (!assigned && hint == LOG_HINT_IN)
			offer(s, s->said[LOG_HINT_FINISHED] ? RANK_IN : RANK_BARE, label, value,
			      NULL);
		/* "timeout=3s" is a duration of something else. */
		return after;
	}

	if (key.role == LOG_ROLE_DURATION || (key.role == LOG_ROLE_TIME && after)) {
		if (s->previous != LOG_HINT_QUALIFIER &&
		    (after || ((assigned || key.unit_ns) && log_duration__skip(value, true))))
			offer(s, rank, label, value, &key);
		/* In "took 2 309 ms", the last part is no duration of its own. */
		s->rivals += !s->rank && !after;
	} else if (key.role == LOG_ROLE_MESSAGE && closing) {
		search_range(s, value, closing);
	} else if (assigned || s->in_bracket) {
		/* "[pid 12]" names the writer; "killed pid 12" does not. */
		log_record__set(s->rec, key.role, value,
				closing ? (size_t)(closing - value) : strcspn(value, " \t,;:])}|"));
	}
	return closing ? closing + (closing < end) : after ?: p;
}

static const char *read_quoted(struct search *s, const char *p, const char *end, bool is_escaped)
{
	const char *closing = closing_quote(p, end, is_escaped);
	struct word word = word_at(s, p + 1);

	note_request(s, word);
	/* A member of a JSON object, or of a dictionary. */
	if (closing < end && word.len && p + 1 + word.len == closing && is_one_of(closing[1], ":="))
		return read_value(s, word, closing + 1, end);
	return closing + (closing < end);
}

static void search_range(struct search *s, const char *p, const char *end)
{
	for (const char *start = p, *after; (p = skip_blanks(p)) < end;) {
		char before = p > start ? p[-1] : ' ';

		if (is_letter(*p) || *p == '_') {
			struct word word = word_at(s, p);
			enum log_hint hint = word.is->hint;

			note_word(s, word);
			p += word.len;
			s->in_bracket = before == '[';
			if (is_one_of(*p, " \t=:(["))
				p = read_value(s, word, p, end);
			s->previous = hint;
		} else if (is_digit(*p)) {
			after = is_one_of(before, " \t(|[") ? log_duration__skip(p, false) : NULL;
			if (after && !s->said[LOG_HINT_PLANNED] && !s->in_sql)
				offer(s, RANK_BARE, (struct word){ }, p, NULL);
			for (p = after ?: p; is_digit(*p) || *p == '.';)
				p++;
		} else if (is_one_of(*p, "\"'") && is_one_of(before, " \t=:,|([{<>\\")) {
			p = read_quoted(s, p, end, before == '\\');
		} else if (*p == '/' || *p == '?') {
			p = log_url__skip(p);
		} else {
			s->depth += (*p == '(') - (*p == ')');
			p++;
		}
	}
}

void log_record__search(struct log_record *rec, const char *text)
{
	struct search s = { .rec = rec };

	search_range(&s, text, text + strlen(text));
	/* A logging library stamps a line as it writes it, which a web server need not. */
	if (rec->may_be_access && !s.said[LOG_HINT_LEVEL])
		rec->entry.stamped = LOG_STAMPED_EITHER;
	if (!s.rank || s.rivals || rec->entry.has_duration || rec->lacks_unit ||
	    rec->habits->column || (s.rank < RANK_PART && rec->habits->field) ||
	    (s.rank == RANK_BARE && !s.is_request))
		return;
	if (!log_record__scan_duration(rec, &s.value,
				       s.key.role == LOG_ROLE_DURATION ? s.key.unit_ns : 0))
		return;
	if (s.rank >= RANK_PART)
		log_habits__label(rec->habits, s.label.start, s.label.len);
	else
		log_habits__label(rec->habits, "a number with a unit", SIZE_MAX);
	if (s.key.role == LOG_ROLE_DURATION && rec->entry.stamped == LOG_STAMPED_EITHER)
		rec->entry.stamped = s.key.stamped ?: LOG_STAMPED_EITHER;
}

bool log_label__is_start(const char *line, const char *stamp, const struct log_habits *habits)
{
	const char *end = stamp, *start;

	while (end > line && is_one_of(end[-1], "=:\" "))
		end--;
	for (start = end; start > line && (is_letter(start[-1]) || start[-1] == '_');)
		start--;
	return is_one_of(*end, "=:\"") &&
	       log_word__look_up(start, end - start, habits, NULL)->key.stamped ==
	       LOG_STAMPED_START;
}
