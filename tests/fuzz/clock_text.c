// SPDX-License-Identifier: GPL-2.0
/* Fuzz what users type: times, windows, durations and lists of clocks. */
#include <stdlib.h>
#include <string.h>
#include <clocks/parse.h>
#include <clocks/text.h>
#include <clocks/zone.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct clock_zone_rule rules[] = { { 0, 7200 }, { 1792890000, 3600 } };
	static const struct clock_zone zone = { .rules = rules, .nr = 2 };
	static const struct clock_calendar calendar = {
		&zone, 1792880000000000000, 1792900000000000000,
	};
	char *text = strndup((const char *)data, size), out[CLOCK_TEXT_MAX], error[64];
	struct clock_answer answer, again;
	struct clock_windows windows;
	u64 mask;
	s64 ns;

	/* What is printed of a time reads back as that time. */
	if (!clock_parse__time(text, CLK_REALTIME, &calendar, &answer)) {
		*clock_text__iso(out, &zone, answer.time[0].value) = '\0';
		if (!clock_parse__time(out, CLK_REALTIME, &calendar, &again) &&
		    again.time[0].value != answer.time[0].value)
			abort();
	}

	clock_parse__time(text, CLK_COUNTER, &calendar, &answer);
	clock_parse__windows(text, CLK_REALTIME, &calendar, &windows);
	clock_parse__duration(text, 1000, &ns);
	clock_parse__is_wall_clock(text);
	clk__parse_list(text, CLK_SYSTEM_MASK | CLK_PTP_MASK, &mask, error, sizeof(error));

	free(windows.window);
	free(text);
	return 0;
}
