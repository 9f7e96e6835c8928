// SPDX-License-Identifier: GPL-2.0
/* perf clocks spans: count, median, p99 and maximum by name. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/symbol_conf.h"
#include "commands.h"
#include "util/latency/analysis/summary.h"

struct row {
	const char *name;
	struct span_summary summary;
};

static int most_time_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->summary.total_ns != b->summary.total_ns)
		return a->summary.total_ns > b->summary.total_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void print_text(const struct row *rows, size_t nr)
{
	char text[SPAN_TEXT_MAX];

	printf("%9s %10s %10s %10s %10s  name\n", "count", "median", "p99", "max", "total");
	for (const struct row *row = rows; row < rows + nr; row++) {
		printf("%9" PRIu64, row->summary.nr);
		printf(" %10s", span_text(text, row->summary.median_ns));
		printf(" %10s", span_text(text, row->summary.p99_ns));
		printf(" %10s", span_text(text, row->summary.max_ns));
		printf(" %10s  ", span_text(text, row->summary.total_ns));
		log_print_text(stdout, row->name, strlen(row->name));
		putchar('\n');
	}
}

static void print_json(const struct row *rows, size_t nr)
{
	printf("{\"spans\": [");
	for (const struct row *row = rows; row < rows + nr; row++) {
		printf("%s\n  {\"name\": ", row == rows ? "" : ",");
		log_print_json(stdout, row->name, strlen(row->name));
		printf(", ");
		span_summary__print_json(&row->summary);
		putchar('}');
	}
	puts("\n]}");
}

static int report(const struct span_run *run, const struct span_names *names, bool json)
{
	struct row *rows = calloc(names->seen.nr, sizeof(*rows));
	struct span_group group = { };
	int err = 0;

	if (!rows) {
		pr_err("Out of memory. Take fewer spans with --name.\n");
		return -1;
	}
	for (size_t i = 0; !err && i < names->seen.nr; i++) {
		span_run__advance(run, i, &group);
		rows[i].name = names->seen.name[i]->text;
		err = span_summary__of(&rows[i].summary, &group, 1);
	}

	if (!err) {
		qsort(rows, names->seen.nr, sizeof(*rows), most_time_first);
		(json ? print_json : print_text)(rows, names->seen.nr);
	}
	free(rows);
	return err;
}

int clocks__spans(int argc, const char **argv)
{
	struct span_run run = { .path = "perf.data" };
	struct span_names names = { };
	bool json = false;
	const struct option options[] = {
		OPT_STRING('i', "input", &run.path, "file", "input file name"),
		OPT_EVENTS(&run.logs, "a log or a trace with spans; - is standard input"),
		OPT_SPAN_NAME(&names),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_CLOCK_REF(&run.view),
		OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks spans [--events <log>] [<options>]", NULL,
	};
	int err = -1;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "Unexpected argument '%s'.", argv[0]);

	if (event_logs__check(&run.logs))
		err = span_names__init(&names) ?: span_run__read(&run, &names) ?:
		      report(&run, &names, json);
	span_run__exit(&run);
	span_names__exit(&names);
	return err;
}
