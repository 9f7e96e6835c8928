// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/debug.h"
#include <clocks/scan.h>
#include "util/latency/input/log/stamp.h"
#include "name.h"

#define FOLDED_MAX	400
#define VARIES		'#'
/* A word this long that mixes letters and digits is an id. */
#define ID_CHARS	7
#define DIGITS		"0123456789"

struct folded {
	char *text;
	size_t len;
};

static void put(struct folded *out, const char *text, size_t len)
{
	len = min(len, FOLDED_MAX - out->len);
	memcpy(out->text + out->len, text, len);
	out->len += len;
}

/* One mark stands for all of "10.0.0.1", "-5" or "1, 2, 3". */
static void put_mark(struct folded *out)
{
	size_t len = out->len;

	while (len && out->len - len < 2 && is_one_of(out->text[len - 1], ".,:-+ "))
		len--;
	if (len && out->text[len - 1] == VARIES) {
		out->len = len;
		return;
	}

	if (out->len > 1 && out->text[out->len - 1] == '-' && !is_alnum(out->text[out->len - 2]))
		out->len--;
	put(out, (char []) { VARIES }, 1);
}

static size_t word_len(const char *p)
{
	size_t len = 0;

	while (is_alnum(p[len]))
		len++;
	return len;
}

static size_t runs_of_digits(const char *p, size_t len)
{
	size_t runs = 0;

	for (size_t i = 0; i < len; i++)
		runs += is_digit(p[i]) && (!i || !is_digit(p[i - 1]));
	return runs;
}

/* The end of the time, id, number with its unit or SQL string that starts a word at @p, or NULL. */
static const char *end_of_value(const char *p)
{
	size_t hex = strspn(p, DIGITS "abcdefABCDEF-"), len = word_len(p);
	struct log_stamp stamp;
	const char *end;

	if (*p == '\'') {
		end = strchr(p + 1, '\'');
		return end ? end + 1 : NULL;
	}
	if (!len)
		return NULL;
	if (log_stamp__scan(p, &stamp) && !log_stamp__is_number(&stamp))
		return stamp.end;
	if (hex >= ID_CHARS && !is_alnum(p[hex]) && (hex > ID_CHARS || runs_of_digits(p, hex)))
		return p + hex;
	if (!is_digit(*p))
		return len >= ID_CHARS && runs_of_digits(p, len) > 1 ? p + len : NULL;

	end = skip_blanks(p + strspn(p, DIGITS));
	return log_unit__scan(&end) ? end : p + len;
}

/* "worker12" varies; "v2" and "utf8" do not. */
static void put_word(struct folded *out, const char *p, size_t len)
{
	size_t stem = len;

	while (stem && is_digit(p[stem - 1]))
		stem--;
	if (len - stem < 2) {
		put(out, p, len);
	} else {
		put(out, p, stem);
		put_mark(out);
	}
}

static void fold(struct folded *out, const char *start, const char *end)
{
	for (const char *p = start; p < end && out->len < FOLDED_MAX;) {
		bool is_apostrophe = *p == '\'' && p > start && is_letter(p[-1]);
		const char *after = is_apostrophe ? NULL : end_of_value(p);
		size_t len = word_len(p);

		if (after)
			put_mark(out);
		else if (len)
			put_word(out, p, len);
		else if (!is_one_of(*p, " \t\r\n"))
			put(out, p, 1);
		else if (out->len && out->text[out->len - 1] != ' ')
			put(out, " ", 1);
		p = after ?: p + (len ?: 1);
	}
	if (out->len && out->text[out->len - 1] == ' ')
		out->len--;
}

/* Narrow a message to its SQL statement, or to its HTTP method and path, if it has either. */
static const char *find_subject(const char *message, const char **end)
{
	static const char * const methods[] = {
		"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS",
	};
	static const char postgres[] = " ms  statement: ";
	const char *p = strstr(message, postgres);

	if (p)
		return p + strlen(postgres);

	for (p = message; (p = strstr(p, " /")); p++) {
		const char *word = p;

		while (word > message && is_letter(word[-1]))
			word--;
		for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
			if (strlen(methods[i]) == (size_t)(p - word) &&
			    strstarts(word, methods[i])) {
				*end = p + 1 + strcspn(p + 1, " \t\n?\"\\");
				return word;
			}
		}
	}
	return message;
}

/* @name has room for LOG_NAME_MAX bytes and a NUL. False if the pattern does not match. */
static bool name_of(const struct span_names *names, const struct log_entry *entry, char *name)
{
	const char *start = entry->text + entry->message, *end = entry->text + entry->text_len;
	struct folded out = { name, 0 };
	regmatch_t match[2];

	if (names->has_regex && regexec(&names->regex, start, 2, match, 0))
		return false;

	if (names->has_regex && match[1].rm_so >= 0) {
		out.len = min_t(size_t, match[1].rm_eo - match[1].rm_so, LOG_NAME_MAX);
		memcpy(name, start + match[1].rm_so, out.len);
	} else if (entry->name) {
		out.len = min_t(size_t, entry->name_len, LOG_NAME_MAX);
		memcpy(name, entry->name, out.len);
	} else {
		start = find_subject(start, &end);
		fold(&out, start, end);
	}
	name[out.len] = '\0';
	return true;
}

int span_names__number(struct span_names *names, const struct log_entry *entry)
{
	char name[LOG_NAME_MAX + 1];
	u32 number;

	if (!name_of(names, entry, name))
		return -ENOENT;
	return names__add(&names->seen, name, strlen(name), &number) ?: (int)number;
}

int span_names__init(struct span_names *names)
{
	char message[128];
	int err;

	names__init(&names->seen);
	if (!names->pattern)
		return 0;

	err = regcomp(&names->regex, names->pattern, REG_EXTENDED);
	names->has_regex = !err;
	if (!err)
		return 0;

	regerror(err, &names->regex, message, sizeof(message));
	pr_err("--name '%s': %s. It takes an extended regular expression.\n", names->pattern,
	       message);
	return -1;
}

void span_names__exit(struct span_names *names)
{
	if (names->has_regex)
		regfree(&names->regex);
	names__exit(&names->seen);
}
