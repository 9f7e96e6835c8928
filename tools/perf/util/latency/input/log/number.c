// SPDX-License-Identifier: GPL-2.0
/* Decimal numbers and units of time, in integer arithmetic. */
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "number.h"

#define NUMBER_CHARS	40
#define DIGITS_FULL	1000000000000000000ULL

static void scan_exponent(const char **p, struct log_number *num)
{
	const char *s = *p;
	bool negative;
	int power;

	if (!eat_one_of(&s, "eE"))
		return;
	negative = *s == '-';
	eat_one_of(&s, "+-");
	if (!eat_digits(&s, 1, 2, &power) || is_alnum(*s))
		return;
	num->exponent += negative ? -power : power;
	*p = s;
}

bool log_number__scan(const char **p, struct log_number *num)
{
	struct log_number n = { 0 };
	bool fraction = false;
	const char *s = *p;

	if (!is_digit(*s))
		return false;
	for (;; s++) {
		if (s - *p > NUMBER_CHARS)
			return false;
		if (!is_digit(*s)) {
			if (fraction || (*s != '.' && *s != ',') || !is_digit(s[1]))
				break;
			fraction = true;
		} else if (n.digits < DIGITS_FULL) {
			n.digits = n.digits * 10 + (*s - '0');
			n.exponent -= fraction;
		} else {
			n.exponent += !fraction;
		}
	}
	scan_exponent(&s, &n);
	*num = n;
	*p = s;
	return true;
}

/* Does the mark at @p, in @cell, separate thousands? */
static bool groups_digits(const char *cell, const char *p)
{
	if (p == cell || !is_one_of(*p, ".,' _") || strspn(p + 1, "0123456789") != 3)
		return false;
	return !is_one_of(*p, ".,") || strpbrk(p + 1, ".,") || memchr(cell, *p, p - cell);
}

bool log_number__cell(const char *cell, struct log_number *num)
{
	char plain[NUMBER_CHARS + 2];
	const char *p;
	size_t len = 0;

	if (strnlen(cell, NUMBER_CHARS) == NUMBER_CHARS)
		return false;
	eat(&cell, '+');
	if (is_one_of(*cell, ".,"))
		plain[len++] = '0';
	for (p = cell; *p; p++) {
		if (is_digit(*p) || !groups_digits(cell, p))
			plain[len++] = *p;
	}
	plain[len] = '\0';
	p = plain;
	return log_number__scan(&p, num) && !*p;
}

bool log_number__to_ns(struct log_number num, s64 unit_ns, s64 *ns, s64 *resolution_ns)
{
	u64 digits = num.digits, step = unit_ns, product;

	for (int e = num.exponent; e < 0; e++) {
		if (step % 10)
			digits /= 10;
		else
			step /= 10;
	}
	for (int e = num.exponent; e > 0; e--) {
		if (step > LOG_NS_MAX / 10)
			return false;
		step *= 10;
	}
	if (__builtin_mul_overflow(digits, step, &product) || product > LOG_NS_MAX)
		return false;
	*ns = product;
	*resolution_ns = step;
	return true;
}

s64 log_number__epoch_unit(struct log_number num)
{
	s64 ns, resolution_ns;

	for (s64 unit_ns = LOG_SECOND_NS; unit_ns; unit_ns /= 1000) {
		if (log_number__to_ns(num, unit_ns, &ns, &resolution_ns))
			return ns >= LOG_SECOND_NS * 1000000000 ? unit_ns : 0;
	}
	return 0;
}

s64 log_unit__scan(const char **p)
{
	static const struct {
		const char *name;
		s64 ns;
	} units[] = {
		{ "ms", NSEC_PER_MSEC }, { "s", LOG_SECOND_NS }, { "us", NSEC_PER_USEC },
		{ "\u00b5s", NSEC_PER_USEC }, { "\u03bcs", NSEC_PER_USEC },
		{ "\xb5s", NSEC_PER_USEC }, { "ns", 1 },
		{ "sec", LOG_SECOND_NS }, { "second", LOG_SECOND_NS },
		{ "msec", NSEC_PER_MSEC }, { "milli", NSEC_PER_MSEC },
		{ "millisecond", NSEC_PER_MSEC },
		{ "usec", NSEC_PER_USEC }, { "micro", NSEC_PER_USEC },
		{ "microsecond", NSEC_PER_USEC },
		{ "nsec", 1 }, { "nano", 1 }, { "nanosecond", 1 },
		{ "min", LOG_MINUTE_NS }, { "minute", LOG_MINUTE_NS },
	};

	if (!is_one_of(to_lower(**p), "msun\xc2\xce\xb5"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		const char *s = *p;

		if (!eat_word(&s, units[i].name))
			continue;
		if (s - *p > 2)
			eat_word(&s, "s");
		/* A digit starts the next part, as in "2s250ms". */
		if (!is_letter(*s)) {
			*p = s;
			return units[i].ns;
		}
	}
	return 0;
}
