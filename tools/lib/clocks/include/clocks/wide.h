/* SPDX-License-Identifier: GPL-2.0 */
/* Integer arithmetic through 128 bits, also where the compiler has no such type. */
#ifndef __LIBCLOCKS_WIDE_H
#define __LIBCLOCKS_WIDE_H

#include <linux/time64.h>
#include <clocks/clock.h>

struct wide {
	u64 high, low;
};

#if defined(__SIZEOF_INT128__) && !defined(CLOCKS_PORTABLE_WIDE)

static inline struct wide wide__mul(u64 a, u64 b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (struct wide) { product >> 64, product };
}

/* Needs @n.high < @d. */
static inline u64 wide__div(struct wide n, u64 d)
{
	return ((unsigned __int128)n.high << 64 | n.low) / d;
}

#else

static inline struct wide wide__mul(u64 a, u64 b)
{
	u64 low = (a & UINT32_MAX) * (b & UINT32_MAX);
	u64 mid1 = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
	u64 mid2 = (a & UINT32_MAX) * (b >> 32) + (mid1 & UINT32_MAX);

	return (struct wide) { (a >> 32) * (b >> 32) + (mid1 >> 32) + (mid2 >> 32), a * b };
}

static inline u64 wide__div(struct wide n, u64 d)
{
	for (int bit = 0; bit < 64; bit++) {
		bool carry = n.high >> 63;

		n.high = n.high << 1 | n.low >> 63;
		n.low <<= 1;
		if (carry || n.high >= d) {
			n.high -= d;
			n.low |= 1;
		}
	}
	return n.low;
}

#endif

static inline bool wide__less(struct wide a, struct wide b)
{
	return a.high != b.high ? a.high < b.high : a.low < b.low;
}

/* a * b / c, rounded up, or @limit if that is less. */
static inline u64 mul_div_up(u64 a, u64 b, u64 c, u64 limit)
{
	struct wide product = wide__mul(a, b);
	u64 quotient;

	if (product.high >= c)
		return limit;
	/* Most products are small, and then a constant @c takes no division. */
	quotient = product.high ? wide__div(product, c) : product.low / c;
	if (quotient >= limit)
		return limit;
	return quotient + (quotient * c != product.low);
}

/* @ppb billionths of @ns, rounded up. */
static inline u64 clock_ppb_of(u64 ns, u32 ppb)
{
	return mul_div_up(ns, ppb, NSEC_PER_SEC, CLOCK_TIME_MAX / 2);
}

/* A ratio with 64 binary places: applying it takes no division. */
struct ratio {
	u64 whole, fraction;
};

static inline struct ratio ratio__of(u64 numerator, u64 denominator)
{
	struct wide rest = { numerator % denominator, 0 };

	return (struct ratio) { numerator / denominator, wide__div(rest, denominator) };
}

/* @n times @ratio, to the nearest integer. The caller makes sure that this fits. */
static inline u64 ratio__apply(struct ratio ratio, u64 n)
{
	struct wide part = wide__mul(n, ratio.fraction);

	return n * ratio.whole + part.high + (part.low >> 63);
}

#endif /* __LIBCLOCKS_WIDE_H */
