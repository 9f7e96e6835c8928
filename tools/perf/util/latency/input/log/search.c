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
};

/**
 * struct search - the state of one pass over a text
 * @rec: gets the ids at once, and the duration at the end
 * @previous: the word before the current one
 * @in_bracket: the current one follows a '['
 * @has_level: the text has said "INFO" or the like
 * @is_request: it has a method and a path
 * @is_finished: it has said "completed" or the like
 * @is_planned: it has said "retry" or the like
 * @has_verb: it has said "select" or the like
 * @in_sql: a statement has begun. Nothing marks its end.
 * @rank: that of the best duration so far
 * @rivals: how many more there are of that rank
 * @value: where it is
 * @label: its label
 * @key: what that says
 */
struct search {
	struct log_record *rec;
	struct word previous;
	bool in_bracket, has_level, is_request, is_finished, is_planned, has_verb, in_sql;
	int rank, rivals;
	const char *value;
	struct word label;
	struct log_key key;
};

static void search_range(struct search *s, const char *p, const char *end);

/* Is @word in @list, in any case? Each word of the list is followed by a space. */
static bool is_in(struct word word, const char *list)
{
	char plain[16] = " ";

	if (word.len < 2 || word.len > sizeof(plain) - 3)
		return false;
	for (size_t i = 0; i < word.len; i++)
		plain[i + 1] = to_lower(word.start[i]);
	plain[word.len + 1] = ' ';
	return !strncmp(list, plain + 1, word.len + 1) || strstr(list, plain);
}

static struct word word_at(const char *p)
{
	const char *end = p;

	while (is_alnum(*end) || *end == '_' || (is_one_of(*end, ".-") && is_letter(end[1])))
		end++;
	return (struct word){ p, end - p };
}

static bool starts_request(struct word word)
{
	const char *path = word.start + word.len;

	while (is_one_of(*path, " \t\"|"))
		path++;
	return (*path == '/' || eat_word(&path, "http") || eat_word(&path, "path=")) &&
	       is_in(word, "get post put patch delete head options ");
}

static void note_word(struct search *s, struct word word)
{
	char first = to_lower(*word.start);

	s->is_request |= starts_request(word);
	/* Most words are none of these, which their first letter or their length shows. */
	if (word.len < 3 || word.len > 10 || !is_one_of(first, "acdefhinprstuvw"))
		return;
	if (s->has_verb && is_in(word, "from set where into values "))
		s->in_sql = true;
	else if (word.len == 6 && is_in(word, "select insert update delete "))
		s->has_verb = true;
	else if (is_in(word, "completed finished done started served handled processed ") ||
		 is_in(word, "executed responded "))
		s->is_finished = true;
	else if (is_in(word, "retry retrying again next expires expiring expire will "))
		s->is_planned = true;
	else if (is_in(word, "trace debug info warn warning error "))
		s->has_level = true;
	s->in_sql |= word.len == 6 && !memcmp(word.start, "SELECT", 6);
}

static void offer(struct search *s, int rank, struct word label, const char *value,
		  const struct log_key *key)
{
	s->rivals += rank == s->rank;
	if (rank <= s->rank)
		return;
	s->rank = rank;
	s->rivals = 0;
	s->label = label;
	s->value = value;
	s->key = key ? *key : (struct log_key){ };
}

/* "db.duration" is a duration too, but less likely that of the whole line. */
static bool classify(const struct search *s, struct word label, struct log_key *key, int *rank)
{
	const char *dot = memrchr(label.start, '.', label.len);
	const struct log_habits *habits = s->rec->habits;

	if (log_key__classify(label.start, label.len, habits, NULL, key)) {
		*rank = key->role == LOG_ROLE_DURATION ? RANK_NAMED + key->rank : RANK_PART;
		return true;
	}
	*rank = RANK_PART;
	return dot &&
	       log_key__classify(dot + 1, label.start + label.len - dot - 1, habits, NULL, key) &&
	       key->role != LOG_ROLE_PID && key->role != LOG_ROLE_TID;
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
	struct log_key key;
	int rank;

	value = skip_blanks(value);
	if (assigned && value < end && is_one_of(*value, "\"'"))
		closing = closing_quote(value, end, false);
	value += closing || (*value == '(' && is_digit(value[1]));
	if (value >= end || (!assigned && !is_digit(*value)))
		return p;

	after = log_duration__skip(value, false);
	if (s->in_sql && (!after || (assigned && !is_tight) ||
			  is_in(s->previous, "where and or set ")))
		return p;
	if (!classify(s, label, &key, &rank)) {
		if (!after || closing || s->is_planned || (!assigned && is_in(label, "ok ")))
			return p;
		if (!assigned && is_in(label, "in "))
			offer(s, s->is_finished ? RANK_IN : RANK_BARE, label, value, NULL);
		/* "timeout=3s" is a duration of something else. */
		return after;
	}

	if (key.role == LOG_ROLE_DURATION || (key.role == LOG_ROLE_TIME && after)) {
		if (after || ((assigned || key.unit_ns) && log_duration__skip(value, true)))
			offer(s, rank, label, value, &key);
	} else if (key.role == LOG_ROLE_MESSAGE && closing) {
		search_range(s, value, closing);
	} else if (assigned || s->in_bracket) {
		/* "[pid 12]" names the writer; "killed pid 12" does not. */
		log_record__set(s->rec, key.role, value,
				closing ? (size_t)(closing - value) : strcspn(value, " \t,;:])}|"));
	}
	return closing ? closing + 1 : after ?: p;
}

static const char *read_quoted(struct search *s, const char *p, const char *end, bool is_escaped)
{
	const char *closing = closing_quote(p, end, is_escaped);
	struct word word = word_at(p + 1);

	s->is_request |= starts_request(word);
	/* A member of a JSON object, or of a dictionary. */
	if (closing < end && word.len && p + 1 + word.len == closing && is_one_of(closing[1], ":="))
		return read_value(s, word, closing + 1, end);
	return closing + 1;
}

static void search_range(struct search *s, const char *p, const char *end)
{
	for (const char *start = p, *after; p < end;) {
		char before = p > start ? p[-1] : ' ';

		if (is_letter(*p) || *p == '_') {
			struct word word = word_at(p);

			note_word(s, word);
			p += word.len;
			s->in_bracket = before == '[';
			p = read_value(s, word, p, end);
			s->previous = word;
		} else if (is_digit(*p)) {
			after = is_one_of(before, " \t(|[") ? log_duration__skip(p, false) : NULL;
			if (after && !s->is_planned && !s->in_sql)
				offer(s, RANK_BARE, (struct word){ }, p, NULL);
			p = after ?: p + strspn(p, "0123456789.");
		} else if (is_one_of(*p, "\"'") && is_one_of(before, " \t=:,|([{<>\\")) {
			p = read_quoted(s, p, end, before == '\\');
		} else if (*p == '/' || *p == '?') {
			p = log_url__skip(p);
		} else {
			p++;
		}
	}
}

void log_record__search(struct log_record *rec, const char *text)
{
	struct search s = { .rec = rec };

	search_range(&s, text, text + strlen(text));
	/* A logging library stamps a line as it writes it, which a web server need not. */
	if (rec->may_be_access && !s.has_level)
		rec->entry.stamped = LOG_STAMPED_EITHER;
	if (!s.rank || rec->entry.has_duration || rec->lacks_unit || rec->habits->column ||
	    (s.rank < RANK_PART && rec->habits->field) ||
	    (s.rank == RANK_BARE && (s.rivals || !s.is_request)))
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

bool log_label__is_start(const char *line, const char *stamp)
{
	const struct log_habits none = { };
	const char *end = stamp, *start;
	struct log_key key;

	while (end > line && is_one_of(end[-1], "=:\" "))
		end--;
	for (start = end; start > line && (is_letter(start[-1]) || start[-1] == '_');)
		start--;
	return is_one_of(*end, "=:\"") &&
	       log_key__classify(start, end - start, &none, NULL, &key) &&
	       key.stamped == LOG_STAMPED_START;
}
