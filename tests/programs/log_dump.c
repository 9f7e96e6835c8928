// SPDX-License-Identifier: GPL-2.0
/* Print a log's entries as JSON lines, against a recording given on the command line. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <clocks/zone.h>
#include "known.h"

enum output {
	OUTPUT_JSON,
	OUTPUT_TIMES,
	OUTPUT_TEXT,
	OUTPUT_COUNT,
};

/* The made-up schedule: thread @tid was on a CPU in these stretches, and in no others. */
static struct stretch {
	int tid;
	long long first_ns, last_ns;
} stretches[4096];
static size_t nr_stretches;

static int ran(void *data, const struct log_entry *entry, s64 first_ns, s64 last_ns)
{
	int id = entry->tid > 0 ? entry->tid : entry->pid, result = -1;

	for (const struct stretch *one = data; one < stretches + nr_stretches; one++) {
		if (id > 0 && one->tid != id)
			continue;
		if (one->first_ns <= last_ns && one->last_ns >= first_ns)
			return 1;
		result = 0;
	}
	return result;
}

/* The recording's offset from UTC, which may change once. */
static bool parse_zone(const char *arg, struct clock_zone *zone)
{
	long long change_ns;
	int before_s, after_s;
	int nr = sscanf(arg, "%d:%lld:%d", &before_s, &change_ns, &after_s);

	clock_zone__exit(zone);
	return nr > 0 && !clock_zone__add(zone, 0, before_s) &&
	       (nr < 3 || !clock_zone__add(zone, change_ns / 1000000000, after_s));
}

static int print_formats(void)
{
	log_known__for_each(known) {
		printf("[\"%s\", \"%s\", ", known->name, known->about);
		escape__print_json(stdout, known->sample, strlen(known->sample));
		puts("]");
	}
	return 0;
}

static bool parse_span(const char *arg, struct log_context *context)
{
	long long start_ns, end_ns;
	enum log_clock clock;
	char name[16];

	if (sscanf(arg, "%15[^:]:%lld:%lld", name, &start_ns, &end_ns) != 3 ||
	    log_clock__parse(name, &clock))
		return false;
	context->span[clock] = (struct log_span){ true, start_ns, end_ns };
	return true;
}

static void print_number(const char *name, long long value)
{
	printf(", \"%s\": %lld", name, value);
}

static void print_text(const char *name, const char *text)
{
	if (!*text)
		return;
	printf(", \"%s\": ", name);
	escape__print_json(stdout, text, strlen(text));
}

static void print_entry(const struct log_entry *e, enum output output)
{
	if (output == OUTPUT_TEXT) {
		escape__print_text(stdout, e->text + e->message, e->text_len - e->message);
		putchar('\n');
		return;
	}
	printf("{\"clock\": \"%s\"", log_clock__name(e->clock));
	print_number("time", e->time_ns);
	print_number("start", e->start_ns);
	print_number("end", e->end_ns);
	print_number("pid", e->pid);
	print_number("tid", e->tid);
	if (e->has_duration)
		print_number("duration", e->duration_ns);
	if (e->name) {
		fputs(", \"name\": ", stdout);
		escape__print_json(stdout, e->name, e->name_len);
	}
	if (output == OUTPUT_JSON) {
		print_number("id_is_either", e->id_is_either);
		print_text(e->thread_name_is_tail ? "thread_tail" : "thread_name", e->thread_name);
		print_text("program", e->program);
		print_text("trace_id", e->trace_id);
		print_text("span_id", e->span_id);
		print_text("parent_id", e->parent_id);
		print_number("unbounded", e->unbounded);
		print_number("either_end", e->either_end);
		print_number("resolution", e->resolution_ns);
		print_number("duration_resolution", e->duration_resolution_ns);
		print_number("truncates", e->truncates);
		print_number("line", e->line);
		print_number("out_of_order", e->out_of_order);
		print_number("text_cut", e->text_cut);
		fputs(", \"text\": ", stdout);
		escape__print_json(stdout, e->text, e->text_len);
	}
	puts("}");
}

static int dump(struct log_reader *reader, enum output output)
{
	struct log_entry entry;
	const char *warning;
	size_t nr = 0;
	int ret;

	if (!log_reader__error(reader))
		fprintf(stderr, "%s\n", log_reader__describe(reader));
	for (; (ret = log_reader__next(reader, &entry)) > 0; nr++) {
		if (output != OUTPUT_COUNT)
			print_entry(&entry, output);
	}
	if (ret) {
		fprintf(stderr, "%s\n", log_reader__error(reader));
		return 1;
	}
	warning = log_reader__warning(reader);
	if (warning)
		fprintf(stderr, "%s\n", warning);
	if (output == OUTPUT_COUNT)
		printf("%zu\n", nr);
	return 0;
}

static int print_help(void)
{
	fputs("usage: log_dump [--span CLOCK:START_NS:END_NS]... [--offset S[:CHANGE_NS:S]]\n"
	      "  [--ran TID:FIRST_NS:LAST_NS]... [--events-* VALUE]... [--trace ID] [--several]\n"
	      "  [--keep-order] [--times | --text | --count] LOG | --formats\n", stderr);
	return 2;
}

int main(int argc, char **argv)
{
	static int output = OUTPUT_JSON;
	static const struct option long_options[] = {
		{ "span", required_argument, NULL, 's' },
		{ "offset", required_argument, NULL, 'o' },
		{ LOG_OPT_CLOCK, required_argument, NULL, 'c' },
		{ LOG_OPT_ZONE, required_argument, NULL, 'z' },
		{ LOG_OPT_PATTERN, required_argument, NULL, 'p' },
		{ LOG_OPT_UNIT, required_argument, NULL, 'u' },
		{ LOG_OPT_STAMPED, required_argument, NULL, 'e' },
		{ LOG_OPT_FORMAT, required_argument, NULL, 'f' },
		{ LOG_OPT_DURATION, required_argument, NULL, 'd' },
		{ LOG_OPT_DECIMAL, required_argument, NULL, 'D' },
		{ LOG_OPT_TRACE, required_argument, NULL, 't' },
		{ "ran", required_argument, NULL, 'r' },
		{ "several", no_argument, NULL, 'S' },
		{ "formats", no_argument, NULL, 'F' },
		{ "keep-order", no_argument, NULL, 'k' },
		{ "times", no_argument, &output, OUTPUT_TIMES },
		{ "text", no_argument, &output, OUTPUT_TEXT },
		{ "count", no_argument, &output, OUTPUT_COUNT },
		{}
	};
	static struct clock_zone zone;
	struct log_context context = {
		.zone = &zone, .host = "recorded", .ran = ran, .ran_data = stretches,
	};
	struct log_options options = {};
	struct log_reader *reader;
	int opt, status;

	while ((opt = getopt_long(argc, argv, "", long_options, NULL)) != -1) {
		struct stretch *one = &stretches[nr_stretches];
		bool ok = true;

		switch (opt) {
		case 's':
			ok = parse_span(optarg, &context);
			break;
		case 'o':
			ok = parse_zone(optarg, &zone);
			break;
		case 'r':
			ok = nr_stretches < sizeof(stretches) / sizeof(*one) &&
			     sscanf(optarg, "%d:%lld:%lld", &one->tid, &one->first_ns,
				    &one->last_ns) == 3;
			nr_stretches++;
			break;
		case 'f':
			options.format = optarg;
			break;
		case 'd':
			options.duration = optarg;
			break;
		case 'D':
			options.decimal = optarg;
			break;
		case 't':
			options.trace = optarg;
			break;
		case 'S':
			options.is_one_of_several = true;
			break;
		case 'F':
			return print_formats();
		case 'c':
			ok = !log_clock__parse(optarg, &options.clock);
			break;
		case 'z':
			options.zone = optarg;
			break;
		case 'p':
			options.pattern = optarg;
			break;
		case 'u':
			options.duration_unit = optarg;
			break;
		case 'e':
			ok = !strcmp(optarg, "start") || !strcmp(optarg, "end");
			options.stamped = *optarg == 's' ? LOG_STAMPED_START : LOG_STAMPED_END;
			break;
		case 'k':
			options.keep_order = true;
			break;
		default:
			ok = !opt;
		}
		if (!ok)
			return print_help();
	}
	if (optind != argc - 1)
		return print_help();

	reader = log_reader__open(argv[optind], &options, &context);
	if (!reader) {
		perror(argv[optind]);
		return 1;
	}
	status = dump(reader, output);
	log_reader__close(reader);
	return status;
}
