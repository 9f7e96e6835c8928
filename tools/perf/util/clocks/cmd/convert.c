// SPDX-License-Identifier: GPL-2.0
/* perf clocks convert: times from one clock of a recording to another. */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>
#include <clocks/escape.h>
#include <clocks/text.h>

#include "../../debug.h"
#include "command.h"

#define MAX_LINE	256

struct conversion {
	struct clock_recording *recording;
	struct clock_calendar calendar;
	enum clk from, to;
	int cpu;
	bool dates;
};

static void print_time(const struct conversion *conversion, struct clock_time time)
{
	char text[CLOCK_TEXT_MAX], *end;

	if (conversion->dates) {
		end = clock_text__iso(text, conversion->calendar.zone, time.value);
		end = clock_text__bound(end, time.bound);
	} else {
		end = clock_text__time(text, conversion->to, time);
	}
	fwrite(text, 1, end - text, stdout);
}

/* perf's marks for "before everything" and "no time", as perf prints them. */
static bool is_special(const struct conversion *conversion, const char *text)
{
	return conversion->from == CLK_PERF &&
	       (!strcmp(text, "-1") || !strcmp(text, "18446744073709551615") ||
		(*text == '0' && !text[strspn(text, "0.")]));
}

/* Print one line. Returns what is wrong with @text, or NULL. */
static const char *convert(const struct conversion *conversion, const char *text)
{
	enum clock_status why_none = CLOCK_UNKNOWN;
	struct clock_answer meant, answer;
	const char *error;
	int nr = 0;

	if (is_special(conversion, text)) {
		puts(text);
		return NULL;
	}

	error = clock_parse__time(text, conversion->from, &conversion->calendar, &meant);
	if (error)
		return error;

	for (int i = 0; i < meant.nr; i++) {
		clock_recording__convert(conversion->recording, conversion->from, conversion->to,
					 conversion->cpu, meant.time[i], &answer);
		if (!answer.nr)
			why_none = answer.status;
		for (int j = 0; j < answer.nr; j++) {
			if (nr++)
				putchar(' ');
			print_time(conversion, answer.time[j]);
		}
	}

	if (nr)
		puts(nr > 1 ? " (ambiguous: that time happened more than once)" : "");
	else if (why_none == CLOCK_SKIPPED)
		puts("? (never happened: the clock was stepped over it)");
	else if (why_none == CLOCK_ASLEEP)
		puts("? (suspended: the machine was asleep)");
	else
		puts("? (unknown: no sync points cover it)");
	return NULL;
}

/* Read up to LF, CR LF or CR. Returns what is wrong with the line, or NULL. */
static const char *read_line(FILE *fp, char *line, bool *after_cr)
{
	size_t len = 0;
	int c = getc_unlocked(fp);

	if (*after_cr && c == '\n')
		c = getc_unlocked(fp);

	for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(fp)) {
		if (!c || c >= 0xfe)
			return "it is not UTF-8 text";
		if (len == MAX_LINE - 1)
			return "it is too long for a time";
		line[len++] = c;
	}

	line[len] = '\0';
	*after_cr = c == '\r';
	return NULL;
}

static int convert_lines(const struct conversion *conversion, FILE *fp)
{
	bool after_cr = false;
	char line[MAX_LINE];

	for (unsigned long number = 1; !feof(fp); number++) {
		const char *error = read_line(fp, line, &after_cr);
		char *text = line;

		if (!error && ferror(fp))
			error = "it cannot be read";
		if (!error) {
			/* A byte order mark. */
			if (number == 1 && !strncmp(text, "\xef\xbb\xbf", 3))
				text += 3;
			text = strim(text);
			error = *text ? convert(conversion, text) : NULL;
		}
		if (error) {
			pr_err("Line %lu of the input: %s.\n", number, error);
			return -1;
		}
	}
	return 0;
}

static int find_clocks(struct conversion *conversion, const char *from, const char *to)
{
	struct clock_recording *recording = conversion->recording;

	conversion->from = from ? clock_recording__find(recording, from) :
				  clock_recording__time_clock(recording);
	conversion->to = clock_recording__find(recording, to);
	if (conversion->from == CLK_NONE && !from)
		pr_err("The samples are on a clock that has no name here: give --from.\n");
	if (conversion->from == CLK_NONE || conversion->to == CLK_NONE)
		return -1;

	if (conversion->dates && conversion->to != CLK_REALTIME) {
		pr_err("--date needs --to realtime.\n");
		return -1;
	}

	/* Two clocks can be tied to each other and not to the samples. */
	if (!(clock_model__reach(clock_recording__model(recording), conversion->from) &
	      CLK_BIT(conversion->to)) &&
	    (!clock_recording__require(recording, conversion->from) ||
	     !clock_recording__require(recording, conversion->to)))
		return -1;

	if (conversion->from == CLK_REALTIME || conversion->dates)
		clock_recording__calendar(recording, &conversion->calendar);
	return 0;
}

int clocks__convert(int argc, const char **argv)
{
	static const char * const usage[] = {
		"perf clocks convert [<options>] [--from <clock>] [--to <clock>] [<time>...]",
		NULL
	};
	struct conversion conversion = { .cpu = -1 };
	const char *from = NULL, *to = "realtime";
	struct clock_input input = { };
	const struct option options[] = {
		OPT_STRING(0, "from", &from, "clock",
			   "clock of the input (default: that of the samples)"),
		OPT_STRING(0, "to", &to, "clock", "clock of the output (default: realtime)"),
		OPT_INTEGER('C', "cpu", &conversion.cpu,
			    "whose perf clock is meant, if CPUs differ"),
		OPT_BOOLEAN(0, "date", &conversion.dates, "print realtime as a date"),
		OPT_CLOCK_INPUT(&input),
		OPT_END()
	};
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	/* Standard input has the times, so it is not taken for the recording. */
	if (!argc && !input.data.path)
		input.data.path = "perf.data";
	if (!argc && !strcmp(input.data.path, "-")) {
		pr_err("Standard input cannot have both the recording and the times.\n");
		return -1;
	}

	err = clock_input__load(&input);
	conversion.recording = input.recording;
	err = err ?: find_clocks(&conversion, from, to);

	if (!err && !argc)
		err = convert_lines(&conversion, stdin);
	for (int i = 0; !err && i < argc; i++) {
		const char *error = convert(&conversion, argv[i]);
		char shown[MAX_LINE];

		if (error) {
			escape__text(shown, sizeof(shown), argv[i]);
			pr_err("'%s': %s.\n", shown, error);
			err = -1;
		}
	}

	if (!err) {
		input.view.shows_reference = clock_recording__has_reference(input.recording);
		clock_view__close(&input.view);
	}
	clock_input__close(&input);
	return err;
}
