// SPDX-License-Identifier: GPL-2.0
/* Parsing and synthesis of PERF_SAMPLE_CLOCKS, and parsing of times. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/parse.h>
#include <clocks/payload.h>
#include <clocks/text.h>
#include <clocks/zone.h>

#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "evsel_config.h"
#include "memswap.h"
#include "parse-events.h"
#include "sample.h"
#include "tests.h"
#include "time-utils.h"
#include "util/backport.h"
#include "util/clocks/record/host.h"
#include "util/synthetic-events.h"

#define SECOND_NS	((s64)NSEC_PER_SEC)
/* 2026-10-25 01:00 UTC, when Central Europe goes from +2 to +1. */
#define DST_END_S	1792890000LL

static int round_trip(struct evsel *evsel, u64 type, u16 mask, bool swap)
{
	__u64 payload[2 + CLK_NR_SYSTEM] = { mask, 7 }, aux[] = { 1, 2 };
	struct perf_sample in = { .time = 5,
				  .aux_sample = { sizeof(aux), aux },
				  .clocks = payload };
	static __u64 record[PERF_SAMPLE_MAX_SIZE / sizeof(__u64)];
	union perf_event *event = (void *)record;
	struct perf_sample out;
	int nr = 0;
	s64 value;

	for_each_clk(clk, mask)
		payload[2 + nr++] = 1000 + clk;

	event->header.type = PERF_RECORD_SAMPLE;
	event->header.size = perf_event__sample_event_size(&in, type, 0, 0);
	TEST_ASSERT_VAL("cannot synthesize",
			!perf_event__synthesize_sample(event, type, 0, 0, &in));

	/* As a session gets it from a machine of the other byte order. */
	evsel->needs_swap = swap;
	if (swap)
		mem_bswap_64(event->sample.array + 2, sizeof(aux));
	evsel->core.attr.sample_type = type;
	evsel->core.attr.sample_clocks = mask;
	evsel->sample_size = __evsel__sample_size(type);
	TEST_ASSERT_VAL("cannot parse", !evsel__parse_sample(evsel, event, &out));
	TEST_ASSERT_VAL("wrong time", out.time == in.time);

	for_each_clk(clk, CLK_SYSTEM_MASK) {
		bool has = clock_payload__get(out.clocks, clk, &value);

		TEST_ASSERT_VAL("wrong mask", has == !!(mask & CLK_BIT(clk)));
		TEST_ASSERT_VAL("wrong value", !has || value == 1000 + clk);
	}
	perf_sample__exit(&out);

	event->header.size -= sizeof(u64);
	TEST_ASSERT_VAL("a short payload was taken",
			evsel__parse_sample(evsel, event, &out) || !out.clocks);
	perf_sample__exit(&out);
	return TEST_OK;
}

static int test__samples(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u64 type = PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS;
	struct evlist *evlist = evlist__new();
	int err = !evlist || parse_event(evlist, "cpu-clock");

	for (u16 mask = 1; mask <= CLK_SYSTEM_MASK && !err; mask++)
		err = round_trip(evlist__first(evlist), type, mask, false) ||
		      round_trip(evlist__first(evlist), type | PERF_SAMPLE_AUX, mask, false) ||
		      round_trip(evlist__first(evlist), type | PERF_SAMPLE_AUX, mask, true);
	evlist__put(evlist);
	return err ? TEST_FAIL : TEST_OK;
}

static int test__aux(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const u16 mask = CLK_BIT(CLK_MONO) | CLK_BIT(CLK_AUX + 1) | CLK_BIT(CLK_AUX + 7);
	const __u64 payload[] = {
		mask, 0, 10, 0, 30, (u64)PERF_CLOCKS_AUX_OFF << PERF_CLOCKS_AUX_STATE_SHIFT,
		(u64)PERF_CLOCKS_AUX_VALID << PERF_CLOCKS_AUX_STATE_SHIFT,
	};
	s64 value;

	TEST_ASSERT_VAL("wrong size", clock_payload__check(payload, sizeof(payload), mask));
	TEST_ASSERT_VAL("it is off", !clock_payload__get(payload, CLK_AUX + 1, &value));
	TEST_ASSERT_VAL("it is on", clock_payload__get(payload, CLK_AUX + 7, &value));
	TEST_ASSERT_VAL("wrong value", value == 30);
	return TEST_OK;
}

/* The mask of the event's term; -1 if it is refused. */
static int mask_of(const char *event)
{
	struct evlist *evlist = evlist__new();
	int mask = -1;

	if (evlist && !parse_event(evlist, event))
		mask = evsel__get_config_term(evlist__first(evlist), CLOCKS)->val.clocks;
	evlist__put(evlist);
	return mask;
}

/* Ask as if /proc/self/maps had the mapping @name at @pages. */
static bool is_stable(const char *name, const void *pages)
{
	char text[128];
	FILE *maps = fmemopen(text, scnprintf(text, sizeof(text), "%lx-0 r--p 0 0:0 0 %s\n",
					      (unsigned long)pages, name), "r");
	bool stable = maps && clock_host__kvm_clock_is_stable(maps);

	if (maps)
		fclose(maps);
	return stable;
}

static int test__kvm_clock(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	TEST_ASSERT_VAL("out of memory", pages != MAP_FAILED);
	/* PVCLOCK_TSC_STABLE_BIT, in the flags of struct pvclock_vcpu_time_info. */
	pages[size + 29] = 1;
	TEST_ASSERT_VAL("6.12", is_stable("[vvar]", pages));
	TEST_ASSERT_VAL("6.13", is_stable("[vvar_vclock]", pages + size));
	TEST_ASSERT_VAL("no bit", !is_stable("[vvar_vclock]", pages));
	TEST_ASSERT_VAL("no mapping", !is_stable("[heap]", pages));
	munmap(pages, 2 * size);
	TEST_ASSERT_VAL("no page", !is_stable("[vvar]", pages));
	return TEST_OK;
}

static int test__high_bit(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct evsel evsel = { .core.attr.sample_type = PERF_SAMPLE_CLOCKS | PERF_SAMPLE_ID };

	evsel__reset_sample_bit(&evsel, ID);
	TEST_ASSERT_VAL("the bit was lost", evsel.core.attr.sample_type == PERF_SAMPLE_CLOCKS);
	return TEST_OK;
}

static int test__terms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	TEST_ASSERT_EQUAL("two", mask_of("cpu-clock/clocks=realtime+tai/"), 0x22);
	TEST_ASSERT_EQUAL("all", mask_of("cpu-clock/period=9,clocks=all/u"), 0x7f);
	TEST_ASSERT_EQUAL("alias", mask_of("faults/clocks=raw,period=1/"), 0x08);
	TEST_ASSERT_EQUAL("aux", mask_of("cpu-clock/clocks=aux0+aux7/"), 0x8100);
	TEST_ASSERT_EQUAL("unknown", mask_of("cpu-clock/clocks=mono+sundial/"), -1);
	TEST_ASSERT_EQUAL("no PTP", mask_of("cpu-clock/clocks=ptp0/"), -1);
	TEST_ASSERT_EQUAL("number", mask_of("cpu-clock/clocks=3/"), -1);
	return TEST_OK;
}

static struct clock_zone_rule rules[] = { { 0, 7200 }, { DST_END_S, 3600 } };
static const struct clock_zone zone = { .rules = rules, .nr = ARRAY_SIZE(rules) };

static int test__zones(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	s64 twice_ns = (DST_END_S + 5400) * SECOND_NS, instants[2];
	const char *written = " CEST";
	struct clock_zone_mark mark = { };
	char text[CLOCK_TEXT_MAX];
	s32 offset_s;

	*clock_text__iso(text, &zone, DST_END_S * SECOND_NS - 1) = '\0';
	TEST_ASSERT_VAL("summer", !strcmp(text, "2026-10-25T02:59:59.999999999+02:00"));
	*clock_text__iso(text, &zone, DST_END_S * SECOND_NS) = '\0';
	TEST_ASSERT_VAL("winter", !strcmp(text, "2026-10-25T02:00:00.000000000+01:00"));

	TEST_ASSERT_VAL("02:30 is not twice", clock_zone__instants(&zone, twice_ns, instants) == 2);
	TEST_ASSERT_VAL("not an hour apart", instants[1] - instants[0] == 3600 * SECOND_NS);
	TEST_ASSERT_VAL("no mark", clock_zone__scan(&written, &mark) && !*written);
	TEST_ASSERT_VAL("another zone", clock_zone__agrees(&zone, &mark, twice_ns, &offset_s));
	TEST_ASSERT_EQUAL("another offset", offset_s, 7200);
	return TEST_OK;
}

/* From 23:00 to 05:00, local time. */
static const struct clock_calendar night = {
	&zone, (DST_END_S - 4 * 3600) * SECOND_NS, (DST_END_S + 3 * 3600) * SECOND_NS,
};

static int test__times(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *text;
		/* How many times it means, and the first, from DST_END_S. */
		int nr;
		s64 ns;
	} cases[] = {
		{ "1792890000.000000001", 1, 1 },
		{ " 1792890000250ms\r\n", 1, 250000000 },
		{ "1792890000000000007ns", 1, 7 },
		{ "2026-10-25T01:00:00.5Z", 1, 500000000 },
		{ "2026-10-24 19:30-05:30", 1, 0 },
		{ "2026-10-25 04:00:00 +0100", 1, 7200 * SECOND_NS },
		{ "23:30", 1, -12600 * SECOND_NS },
		{ "4:00:00.25", 1, 7200 * SECOND_NS + 250000000 },
		{ "02:30", 2, -1800 * SECOND_NS },
		{ "2026-10-25T01:00:00,1Z", 1, 100000000 },
		{ "2026-10-25 02:00:00.1 CET", 1, 100000000 },
		{ "2026/10/25 04:00:00", 1, 7200 * SECOND_NS },
		{ "25 Oct 2026 04:00:00", 1, 7200 * SECOND_NS },
		{ "25/Oct/2026:01:00:01 +0000", 1, SECOND_NS },
		{ "Oct 25 04:00:00", 1, 7200 * SECOND_NS },
		{ "10/25/26 4:00 AM", 1, 7200 * SECOND_NS },
		{ "2026-10-25 04:00 IST", 1, 7200 * SECOND_NS },
		{ "2026-10-25 04:00 GMT+3", 0, 0 },
		{ "01/02/2026 04:00", 0, 0 },
		{ "", 0, 0 },
		{ "12:60", 0, 0 },
		{ "24:00", 0, 0 },
		{ "2026-02-30", 0, 0 },
		{ "1.2.3", 0, 0 },
		{ "5 apples", 0, 0 },
		{ "1792890000000000007", 0, 0 },
		{ "99999999999999999999999ns", 0, 0 },
		{ "12:00+1", 0, 0 },
	};
	struct clock_answer answer;
	char text[CLOCK_TEXT_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *error = clock_parse__time(cases[i].text, CLK_REALTIME, &night, &answer);

		pr_debug("'%s': %s\n", cases[i].text, error ?: "ok");
		TEST_ASSERT_EQUAL("wrong count", error ? 0 : answer.nr, cases[i].nr);
		TEST_ASSERT_VAL("wrong time", error || answer.time[0].value ==
							       DST_END_S * SECOND_NS + cases[i].ns);
	}
	TEST_ASSERT_VAL("a date on mono", clock_parse__time("12:00", CLK_MONO, &night, &answer));
	*clock_text__time(text, CLK_MONO, (struct clock_time) { -5, CLOCK_BOUND_UNKNOWN }) = '\0';
	TEST_ASSERT_VAL("signed", !strcmp(text, "-0.000000005~?"));
	return TEST_OK;
}

/* One time is a window as long as its last digit. */
static int check_single(const char *text, s64 first_ns, s64 length_ns)
{
	struct clock_windows windows;
	bool is_right = !clock_parse__windows(text, CLK_REALTIME, &night, &windows) &&
			windows.nr == 1 &&
			windows.window->first_ns == DST_END_S * SECOND_NS + first_ns &&
			windows.window->last_ns == windows.window->first_ns + length_ns - 1;

	free(windows.window);
	TEST_ASSERT_VAL(text, is_right);
	return TEST_OK;
}

static int test__windows(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *text;
		/* How many windows, and the last in seconds from DST_END_S. */
		int nr;
		s64 first_s, last_s;
	} cases[] = {
		{ "23:50,00:10", 1, -11400, -10200 },
		{ "02:10,02:20", 2, 600, 1200 },
		{ "2026-10-25 04:00,04:01", 1, 7200, 7260 },
		{ "01:00Z,01:00:07", 1, 0, 7 },
		{ "23:00,23:01 04:00,04:01", 2, 7200, 7260 },
		{ "2026-10-25 04:00, 2026-10-25 04:02", 1, 7200, 7320 },
		{ "12:00,12:01", 0, 0, 0 },
		{ "2026-10-25,2026-10-24", 0, 0, 0 },
		{ "04:00:00,000,04:00:02,000", 1, 7200, 7202 },
		{ "1792890001,1792890002", 1, 1, 2 },
		{ "04:00,04:01x", 0, 0, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct clock_windows windows;
		const char *error =
			clock_parse__windows(cases[i].text, CLK_REALTIME, &night, &windows);
		int nr = error ? 0 : windows.nr;
		struct clock_window last = nr ? windows.window[nr - 1] : (struct clock_window) { };

		free(windows.window);
		pr_debug("'%s': %s\n", cases[i].text, error ?: "ok");
		TEST_ASSERT_EQUAL("wrong count", nr, cases[i].nr);
		TEST_ASSERT_VAL("wrong window",
				!nr || (last.first_ns ==
						(DST_END_S + cases[i].first_s) * SECOND_NS &&
					last.last_ns == (DST_END_S + cases[i].last_s) * SECOND_NS));
	}
	TEST_ASSERT_VAL("not Unix times", clock_parse__is_unix_time("1792890001,1792890002500ms"));
	TEST_ASSERT_VAL("a Unix time", !clock_parse__is_unix_time("5,1792890002"));
	return check_single("04:00:01", 7201 * SECOND_NS, SECOND_NS) ?:
	       check_single("04:00", 7200 * SECOND_NS, 60 * SECOND_NS) ?:
	       check_single("1792890001.5", 1500000000, SECOND_NS / 10);
}

static int check_digits(u64 number)
{
	char text[CLOCK_TEXT_MAX], expected[CLOCK_TEXT_MAX];
	u64 ns = number & INT64_MAX;

	*clock_text__bound(text, number) = '\0';
	snprintf(expected, sizeof(expected), "~%" PRIu64, number);
	TEST_ASSERT_VAL("wrong bound", !number || !strcmp(text, expected));

	*clock_text__seconds(text, ns, 6) = '\0';
	timestamp__scnprintf_usec(ns, expected, sizeof(expected));
	TEST_ASSERT_VAL("wrong microseconds", !strcmp(text, expected));

	*clock_text__seconds(text, -ns, 9) = '\0';
	expected[0] = '-';
	timestamp__scnprintf_nsec(ns, expected + !!ns, sizeof(expected) - 1);
	TEST_ASSERT_VAL("wrong nanoseconds", !strcmp(text, expected));
	return TEST_OK;
}

/* Go back and forth over the ends of the seconds around @middle_ns. */
static int check_heads(enum clk clk, s64 middle_ns)
{
	struct clock_text_head head = { };

	for (int i = 0; i < 200; i++) {
		struct clock_time time = { middle_ns + (i / 7 % 5 - 2) * SECOND_NS + i % 3 - 1, i };
		char text[CLOCK_TEXT_MAX], expected[CLOCK_TEXT_MAX];
		int len = sprintf(expected, "%s=", clk__name(clk));

		*clock_text__named(text, &head, clk, time) = '\0';
		*clock_text__time(expected + len, clk, time) = '\0';
		TEST_ASSERT_VAL("stale seconds", !strcmp(text, expected));
	}
	return TEST_OK;
}

static int test__digits(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u64 power = 1;
	int err = 0;

	for (int zeros = 0; zeros < 20; zeros++, power *= 10)
		err |= check_digits(power - 1) | check_digits(power) | check_digits(power + 1);
	for (u64 i = 0; i < 100000 && !err; i++)
		err = check_digits(i) | check_digits(i * 0x9e3779b97f4a7c15ULL >> i % 64);

	for_each_clk(clk, ~0ULL) {
		err |= check_heads(clk, 0) | check_heads(clk, 10 * SECOND_NS);
		err |= check_heads(clk, CLOCK_TIME_MAX / SECOND_NS * SECOND_NS);
	}
	return err ? TEST_FAIL : TEST_OK;
}

static struct test_case clocks_parse_tests[] = {
	TEST_CASE("Synthesize and parse samples", samples),
	TEST_CASE("Auxiliary clocks in a sample", aux),
	TEST_CASE("Clearing another sample bit keeps ours", high_bit),
	TEST_CASE("The clocks= term", terms),
	TEST_CASE("The stable bit of kvm-clock", kvm_clock),
	TEST_CASE("Time zones", zones),
	TEST_CASE("Times and dates", times),
	TEST_CASE("Windows of time", windows),
	TEST_CASE("Numbers come out as from printf()", digits),
	{ }
};

struct test_suite suite__clocks_parse = {
	.desc = "Clock parsing",
	.test_cases = clocks_parse_tests,
};
