// SPDX-License-Identifier: GPL-2.0
/* Translate --events-pattern into a pattern for PCRE2. */
#include <errno.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "layout.h"
#include "pattern.h"

void log_regex__add(struct log_regex *regex, const char *text)
{
	size_t len = strlen(text);

	regex->is_full |= regex->len + len >= sizeof(regex->text);
	if (!regex->is_full)
		regex->len = stpcpy(regex->text + regex->len, text) - regex->text;
}

void log_regex__add_literal(struct log_regex *regex, char c)
{
	char escaped[] = { '\\', c, '\0' };

	log_regex__add(regex, escaped + (is_alnum(c) || c & 0x80));
}

bool log_regex__add_time_part(struct log_regex *regex, char letter)
{
	static const char * const parts[] = {
		['Y'] = "(?<Y>\\d{4})", ['y'] = "(?<Y>\\d\\d)", ['m'] = "(?<m>\\d{1,2}+)",
		['b'] = "(?<m>[A-Za-z]{3,9}+)", ['d'] = "(?<d>\\d{1,2}+)",
		['H'] = "(?<H>\\d{1,2}+)", ['M'] = "(?<M>\\d\\d)", ['S'] = "(?<S>\\d\\d)",
		['f'] = "(?<f>\\d++)",
		['z'] = " ?(?<z>[A-Z]++(?:[+-][\\d:]++)?|[+-]\\d\\d(?::?\\d\\d)?+)",
	};

	if ((u8)letter >= ARRAY_SIZE(parts) || !parts[(u8)letter])
		return false;
	log_regex__add(regex, parts[(u8)letter]);
	return true;
}

bool log_regex__has_one_time(const struct log_regex *regex)
{
	const char *text = regex->text;
	bool month = strstr(text, "(?<m>");

	if (strstr(text, "(?<time>"))
		return !month && !strstr(text, "(?<H>");
	return strstr(text, "(?<H>") && strstr(text, "(?<M>") && strstr(text, "(?<S>") &&
	       month == !!strstr(text, "(?<d>") && (month || !strstr(text, "(?<Y>"));
}

struct log_layout *log_regex__compile(const struct log_regex *regex, struct log_known *known,
				      struct log_error *err)
{
	if (regex->is_full) {
		log_fail(err, E2BIG, "%s is too long; make it simpler", known->about);
		return NULL;
	}
	known->pattern = regex->text;
	return log_layout__new(known, err);
}

/* A time or a duration: with a unit it is a number, and without one the @callout finds its end. */
static bool add_quantity(struct log_regex *regex, const char **p, const char *group,
			 const char *callout, s64 *unit_ns)
{
	log_regex__add(regex, group);
	if (eat(p, ':')) {
		*unit_ns = log_unit__scan(p);
		log_regex__add(regex, "\\d++(?:[.,]\\d++)?+)");
		return *unit_ns && eat(p, '}');
	}
	log_regex__add(regex, "\\S.{0,70}?)");
	log_regex__add(regex, callout);
	return eat(p, '}');
}

/* What follows a '%'. */
static bool add_field(struct log_regex *regex, const char **p, struct log_known *known)
{
	static const char * const fields[][2] = {
		{ "%", "%" }, { "*", ".*?(?!(?<=\\d)\\d)" }, { "{pid}", "(?<pid>\\d++)" },
		{ "{tid}", "(?<tid>\\d++)" }, { "{thread}", "(?<thread>[^]\\s]++)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (eat_word(p, fields[i][0])) {
			log_regex__add(regex, fields[i][1]);
			return true;
		}
	}
	if (eat_word(p, "{time"))
		return add_quantity(regex, p, "(?<time>", "(?C1)", &known->time_unit_ns);
	if (eat_word(p, "{duration"))
		return add_quantity(regex, p, "(?<duration>", "(?C2)", &known->unit_ns);
	return log_regex__add_time_part(regex, *(*p)++);
}

struct log_layout *log_layout__from_pattern(const char *pattern, struct log_error *err)
{
	struct log_known known = { .about = "your pattern" };
	struct log_regex regex = { };

	for (const char *p = skip_blanks(pattern); *p;) {
		const char *start = p;

		if (eat_blanks(&p)) {
			log_regex__add(&regex, "[ \\t]++");
		} else if (!eat(&p, '%')) {
			log_regex__add_literal(&regex, *p++);
		} else if (!add_field(&regex, &p, &known)) {
			log_fail(err, EINVAL,
				 "the pattern has an unknown field at '%.20s'; use %%{time}, %%{duration:ms}, %%{pid}, %%{tid}, %%{thread}, %%* or one of %%Y %%y %%m %%b %%d %%H %%M %%S %%f %%z",
				 start);
			return NULL;
		}
	}
	if (regex.is_full || log_regex__has_one_time(&regex))
		return log_regex__compile(&regex, &known, err);
	log_fail(err, EINVAL,
		 "the pattern does not give one whole time; use either %%{time}, or %%H, %%M and %%S with or without a month and a day");
	return NULL;
}
