// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/payload.h>
#include <clocks/sync.h>

enum { INFO, SYNC, VALUES };

size_t clock_payload__size(const __u64 *payload)
{
	int nr = payload ? __builtin_popcount(PERF_CLOCKS_MASK(payload[INFO])) : 0;

	nr += payload ? __builtin_popcount(PERF_CLOCKS_AUX_MASK(payload[INFO])) : 0;
	return (VALUES + nr) * sizeof(*payload);
}

size_t clock_payload__copy(__u64 *out, const __u64 *payload)
{
	size_t size = clock_payload__size(payload);

	if (payload)
		memcpy(out, payload, size);
	else
		memset(out, 0, size);
	return size;
}

const __u64 *clock_payload__check(const __u64 *words, size_t size, u16 mask)
{
	if (size < VALUES * sizeof(*words) || PERF_CLOCKS_MASK(words[INFO]) & ~(u64)mask)
		return NULL;

	return size == clock_payload__size(words) ? words : NULL;
}

static u64 raw_value(const __u64 *payload, enum clk clk)
{
	return payload[VALUES + __builtin_popcountll(PERF_CLOCKS_MASK(payload[INFO]) &
						     (CLK_BIT(clk) - 1))];
}

/* The word that tells of the auxiliary clock @clk, which is in the mask. */
static u64 aux_word(const __u64 *payload, enum clk clk)
{
	u64 mask = PERF_CLOCKS_MASK(payload[INFO]);

	return payload[VALUES + __builtin_popcountll(mask) +
		       __builtin_popcountll(mask & CLK_AUX_MASK & (CLK_BIT(clk) - 1))];
}

bool clock_payload__get(const __u64 *payload, enum clk clk, s64 *value)
{
	unsigned int invalid = PERF_CLOCKS_FLAG_SUSPENDED | PERF_CLOCKS_FLAG_UNAVAILABLE;

	if (!payload || !(PERF_CLOCKS_MASK(payload[INFO]) & CLK_BIT(clk)))
		return false;
	if (CLK_BIT(clk) & CLK_AUX_MASK &&
	    PERF_CLOCKS_AUX_STATE(aux_word(payload, clk)) != PERF_CLOCKS_AUX_VALID)
		return false;

	if (clk == CLK_COUNTER)
		invalid |= PERF_CLOCKS_FLAG_NO_COUNTER;
	else
		invalid |= PERF_CLOCKS_FLAG_UNCONVERTED;
	if (clk != CLK_PERF && clock_payload__flags(payload) & invalid)
		return false;

	*value = raw_value(payload, clk);
	return true;
}

u64 clock_payload__bound(const __u64 *payload, enum clk clk)
{
	unsigned int flags = clock_payload__flags(payload);
	u32 skew_ns = flags & PERF_CLOCKS_FLAG_EARLIER ? PERF_CLOCKS_SKEW(payload[SYNC]) : 0;

	/* The kernel could not use the hardware's stamp, and read the clocks some time later. */
	if (skew_ns == PERF_CLOCKS_SKEW_UNKNOWN)
		return CLOCK_BOUND_UNKNOWN;

	if (clk == CLK_PERF || clk == CLK_COUNTER)
		return 0;
	if (flags & PERF_CLOCKS_FLAG_UNCONVERTED)
		return CLOCK_BOUND_UNKNOWN;
	return clk == CLK_MONO_RAW ? !!(flags & PERF_CLOCKS_FLAG_EARLIER) : skew_ns;
}

void clock_payload__to_point(const __u64 *payload, int cpu, struct sync_point *point)
{
	unsigned int flags = clock_payload__flags(payload);
	/* With EARLIER the clocks were computed, not read, and SKEW holds their bound. */
	u32 skew_ns = flags & PERF_CLOCKS_FLAG_EARLIER ? 0 : PERF_CLOCKS_SKEW(payload[SYNC]);

	*point = (struct sync_point) {
		/* The skew includes the resolution. */
		.resolution_ns	= max(skew_ns, 1U),
		.oscillator_ppb	= skew_ns ? OSCILLATOR_WANDER_PPB : 0,
		.steering_ppb	= PERF_CLOCKS_DITHER(payload[INFO]),
		.generation	= PERF_CLOCKS_GENERATION(payload[SYNC]),
		.cpu		= cpu,
		.flags		= flags,
		.reason		= PERF_CLOCKS_REASON(payload[INFO]),
		.causes		= PERF_CLOCKS_CAUSES(payload[INFO]),
		.counter	= PERF_CLOCKS_COUNTER(payload[INFO]),
	};

	if (clock_payload__bound(payload, CLK_MONO_RAW) == CLOCK_BOUND_UNKNOWN)
		return;

	for_each_clk(clk, CLK_SYSTEM_MASK) {
		/* Each value is rounded down to a whole nanosecond. */
		u64 error_ns = clock_bound__add(clock_payload__bound(payload, clk), skew_ns + 1ULL);

		if (clock_payload__get(payload, clk, &point->value[clk]))
			point->mask |= CLK_BIT(clk);
		point->error_ns[clk] = min_t(u64, error_ns, KNOT_ERROR_UNKNOWN);
	}

	for_each_clk(clk, PERF_CLOCKS_MASK(payload[INFO]) & CLK_AUX_MASK) {
		u64 aux = aux_word(payload, clk);

		point->aux[clk - CLK_AUX] = (struct sync_aux) {
			.value		= raw_value(payload, clk),
			.generation	= PERF_CLOCKS_AUX_GENERATION(aux),
			.steering_ppb	= PERF_CLOCKS_AUX_DITHER(aux),
			.state		= PERF_CLOCKS_AUX_STATE(aux),
			.causes		= PERF_CLOCKS_AUX_CAUSES(aux),
		};
	}
}

static const char *bit_names(unsigned int bits, const char * const *names, size_t nr,
			     char *buf, size_t size)
{
	size_t len = 0;

	snprintf(buf, size, "%s", bits ? "unknown" : "none");
	for (size_t bit = 0; bit < nr && len < size; bit++) {
		if (bits & 1U << bit)
			len += snprintf(buf + len, size - len, "%s%s", len ? "+" : "", names[bit]);
	}
	return buf;
}

const char *clock_causes__names(unsigned int causes, char *buf, size_t size)
{
	static const char * const names[] = {
		"step", "leap", "tai", "frequency", "suspend", "clocksource", "perf-clock", "slip",
	};

	return bit_names(causes ?: ~0U << ARRAY_SIZE(names), names, ARRAY_SIZE(names), buf, size);
}

const char *clock_counter__name(unsigned int counter)
{
	static const char * const names[] = { "other", "tsc", "kvm-clock", "arch_sys_counter" };

	return names[counter < ARRAY_SIZE(names) ? counter : 0];
}

void clock_payload__dump(const __u64 *payload, FILE *fp)
{
	static const char * const flags[] = {
		"suspended", "unavailable", "unstable", "coarse", "no-counter", "overrun",
		"earlier", "unconverted",
	};
	u64 info = payload[INFO], sync = payload[SYNC];
	char buf[96];

	fprintf(fp, "... clocks: generation %" PRIu64 " skew %" PRIu64 " counter %s flags %s\n",
		PERF_CLOCKS_GENERATION(sync), PERF_CLOCKS_SKEW(sync),
		clock_counter__name(PERF_CLOCKS_COUNTER(info)),
		bit_names(clock_payload__flags(payload), flags, ARRAY_SIZE(flags),
			  buf, sizeof(buf)));

	for_each_clk(clk, PERF_CLOCKS_MASK(info))
		fprintf(fp, "..... %-8s %" PRIu64 "\n", clk__name(clk), raw_value(payload, clk));

	for_each_clk(clk, PERF_CLOCKS_MASK(info) & CLK_AUX_MASK) {
		static const char * const states[] = { "absent", "valid", "off", "adrift" };
		u64 aux = aux_word(payload, clk), state = PERF_CLOCKS_AUX_STATE(aux);

		fprintf(fp, "... %s: generation %" PRIu64 " state %s\n", clk__name(clk),
			PERF_CLOCKS_AUX_GENERATION(aux),
			state < ARRAY_SIZE(states) ? states[state] : "unknown");
	}
}
