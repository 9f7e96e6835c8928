// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <clocks/scan.h>
#include <linux/kernel.h>

#include "util/latency/input/log/stamp.h"
#include "span-names.h"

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

const char *span__find_name(const struct span *span, const regex_t *regex, char *name)
{
	const char *message = span->text + span->message;
	struct folded out = { name, 0 };
	char subject[SPAN_SUBJECT_MAX];
	regmatch_t match[2];

	if (regex && regexec(regex, message, 2, match, 0))
		return NULL;

	if (regex && match[1].rm_so >= 0) {
		out.len = min_t(size_t, (match[1].rm_eo - match[1].rm_so), SPAN_NAME_MAX);
		memcpy(name, message + match[1].rm_so, out.len);
	} else if (span->name) {
		out.len = strnlen(span->name, SPAN_NAME_MAX);
		memcpy(name, span->name, out.len);
	} else if (span__subject(span, subject) != SUBJECT_NONE) {
		fold(&out, subject, subject + strlen(subject));
	} else {
		fold(&out, message, span->text + span->text_len);
	}
	name[out.len] = '\0';
	return name;
}
