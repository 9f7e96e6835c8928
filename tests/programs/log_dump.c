// SPDX-License-Identifier: GPL-2.0
/* Print a log's entries as JSON lines, against a recording given on the command line. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include "log.h"

enum output {
	OUTPUT_JSON,
	OUTPUT_TIMES,
	OUTPUT_TEXT,
	OUTPUT_COUNT,
};

/* The recording's offset from UTC, which may change once. */
struct recorded_zone {
	s32 before_s;
	long long change_ns;
	s32 after_s;
};

static int utc_offset(void *data, s64 realtime_ns, s32 *offset_s)
{
	const struct recorded_zone *zone = data;

	*offset_s = zone->change_ns && realtime_ns >= zone->change_ns ? zone->after_s :
									zone->before_s;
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
	log_print_json(stdout, text, strlen(text));
}

static void print_entry(const struct log_entry *e, enum output output)
{
	if (output == OUTPUT_TEXT) {
		log_print_text(stdout, e->text + e->message, e->text_len - e->message);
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
		log_print_json(stdout, e->name, e->name_len);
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
		log_print_json(stdout, e->text, e->text_len);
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
	      "  [--" LOG_OPT_CLOCK " CLOCK] [--" LOG_OPT_ZONE " ZONE] [--" LOG_OPT_UNIT " UNIT]\n"
	      "  [--" LOG_OPT_PATTERN " PATTERN] [--" LOG_OPT_STAMPED " start|end]\n"
	      "  [--keep-order] [--times | --text | --count] LOG\n", stderr);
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
		{ "keep-order", no_argument, NULL, 'k' },
		{ "times", no_argument, &output, OUTPUT_TIMES },
		{ "text", no_argument, &output, OUTPUT_TEXT },
		{ "count", no_argument, &output, OUTPUT_COUNT },
		{}
	};
	struct recorded_zone zone = {};
	struct log_context context = { .data = &zone };
	struct log_options options = {};
	struct log_reader *reader;
	int opt, status;

	while ((opt = getopt_long(argc, argv, "", long_options, NULL)) != -1) {
		bool ok = true;

		switch (opt) {
		case 's':
			ok = parse_span(optarg, &context);
			break;
		case 'o':
			ok = sscanf(optarg, "%d:%lld:%d", &zone.before_s, &zone.change_ns,
				    &zone.after_s) > 0;
			context.utc_offset = utc_offset;
			break;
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
