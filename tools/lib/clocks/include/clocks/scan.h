/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __LIBCLOCKS_SCAN_H
#define __LIBCLOCKS_SCAN_H

/*
 * Small steps over NUL-terminated text, independent of the locale. Those that
 * take a pointer to a cursor move it only when they match.
 */

#include <stdbool.h>
#include <string.h>
#include <linux/compiler.h>

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_alnum(char c)
{
	return is_digit(c) || is_letter(c);
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* With a constant @set, the compiler makes this a test of one bit. */
static __always_inline bool is_one_of(char c, const char *set)
{
	size_t nr = strlen(set);
	bool found = false;

	for (size_t i = 0; i < nr; i++)
		found |= set[i] == c;
	return found;
}

static inline char to_lower(char c)
{
	return is_upper(c) ? c - 'A' + 'a' : c;
}

static inline const char *skip_blanks(const char *p)
{
	while (is_blank(*p))
		p++;
	return p;
}

static inline bool eat(const char **p, char c)
{
	if (**p != c)
		return false;
	++*p;
	return true;
}

static __always_inline bool eat_one_of(const char **p, const char *set)
{
	return is_one_of(**p, set) && eat(p, **p);
}

static inline bool eat_blanks(const char **p)
{
	const char *start = *p;

	*p = skip_blanks(start);
	return *p != start;
}

/* Match @word, which is in lower case, in any case. */
static inline bool eat_word(const char **p, const char *word)
{
	const char *s = *p;

	for (; *word; word++, s++) {
		if (to_lower(*s) != *word)
			return false;
	}
	*p = s;
	return true;
}

/* Match from @least to @most digits, nine at the very most. */
static inline bool eat_digits(const char **p, int least, int most, int *value)
{
	int n, v = 0;

	for (n = 0; n < most && is_digit((*p)[n]); n++)
		v = v * 10 + (*p)[n] - '0';
	if (n < least)
		return false;
	*p += n;
	*value = v;
	return true;
}

#endif /* __LIBCLOCKS_SCAN_H */
