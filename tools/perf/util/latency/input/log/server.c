// SPDX-License-Identifier: GPL-2.0
/* Translate the log format in the configuration of nginx, Apache or gunicorn. */
#include <errno.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"
#include "pattern.h"

#define FORMAT_CHARS	4096
#define NAME_CHARS	128

#define COUNT		"(?:\\d+|-)"
#define WORD		"\\S*?"
#define CLF_STAMP	"\\d\\d/\\w{3}/\\d{4}:[\\d:]{8} [+-]\\d{4}"

/*
 * @names: the variables that it describes, each between spaces
 * @group: the group of layout.h that it gives, if no other of a higher @rank does
 * @value: a pattern for what it holds
 * @unit_ns: the unit of that time or duration
 * @before, @after: patterns for what is written round it
 */
struct variable {
	const char *names, *group, *value;
	int rank;
	s64 unit_ns;
	const char *before, *after;
};

/* nginx's names start with '$', Apache's with '%' and gunicorn's with '('. */
static const struct variable variables[] = {
	{ " $msec ", .group = "time", "\\d{10}\\.\\d{3}", 5, NSEC_PER_SEC },
	{ " %{usec}t ", .group = "time", "\\d{16}", 6, NSEC_PER_USEC },
	{ " %{msec}t ", .group = "time", "\\d{13}", 5, NSEC_PER_MSEC },
	{ " %{sec}t %{%s}t ", .group = "time", "\\d{10}", 3, NSEC_PER_SEC },
	{ " $time_iso8601 ", .group = "time", "\\d{4}-[\\d:T-]{14}[+-][\\d:]{5}", 2 },
	{ " $time_local ", .group = "time", CLF_STAMP, 2 },
	{ " %t (t) ", .group = "time", CLF_STAMP, 2, 0, "\\[", "\\]" },
	{ " %{usec_frac}t ", .group = "f", "\\d{6}", 2 },
	{ " %{msec_frac}t ", .group = "f", "\\d{3}", 1 },
	{ " $request_time $session_time ", .group = "duration", "\\d+\\.\\d{3}", 2, NSEC_PER_SEC },
	{ " %D %{us}T (D) ", .group = "duration", "\\d+", 4, NSEC_PER_USEC },
	{ " (L) ", .group = "duration", "\\d+\\.\\d{6}", 3, NSEC_PER_SEC },
	{ " %{ms}T (M) ", .group = "duration", "\\d+", 2, NSEC_PER_MSEC },
	{ " %T %{s}T (T) ", .group = "duration", "\\d+", 1, NSEC_PER_SEC },
	{ " $pid %P %{pid}P ", .group = "pid", "\\d+", 1 },
	{ " (p) ", .group = "pid", "\\d+", 1, 0, "<", ">" },
	{ " $otel_trace_id $opentelemetry_trace_id ", .group = "trace", WORD, 1 },
	{ " $otel_span_id $opentelemetry_span_id ", .group = "span", WORD, 1 },
	{ " $http_traceparent %{traceparent}i ({traceparent}i) ", .group = "traceparent", WORD, 1 },
	{ " $status $body_bytes_sent $bytes_sent $request_length $connection ", .value = COUNT },
	{ " $connection_requests $server_port %s %b %B %I %O %S %k %p (s) (b) ", .value = COUNT },
	{ " $remote_addr $host $request_method $request_uri $server_protocol ", .value = WORD },
	{ " %h %a %A %l %v %V %m %H %q (h) (l) (m) (H) (q) ", .value = WORD },
	{ " $request %r (r) ", .value = "(?:\\S+ \\S+ HTTP/[\\d.]+|.*?)" },
	/* nginx lists the servers that it tried. */
	{ " $upstream_response_time $upstream_connect_time $upstream_header_time ", .value =
	  "[\\d.-]*(?:(?:,| :) [\\d.-]+)*" },
	{ " $upstream_addr $upstream_status ", .value = "\\S*?(?:(?:,| :) \\S+?)*" },
};

/* Apache's "%{%d/%b/%Y:%T}t" */
static const struct variable formatted_time = { .group = "time", .rank = 4 };

/* A variable of the format. Apache's %t is the request's start, unless it says "end:". */
struct use {
	char name[NAME_CHARS];
	const struct variable *variable;
	bool is_end;
};

/* Copy the quoted string at *@p, without the backslashes that the configuration needs. */
static char *unquote(const char **p, char quote, char *out)
{
	for (*p += !!quote; **p && **p != quote; ++*p) {
		if (**p == '\\' && is_one_of((*p)[1], "\"'\\t"))
			*out++ = *++*p == 't' ? '\t' : **p;
		else
			*out++ = **p;
	}
	*p += !!**p;
	*out = '\0';
	return out;
}

/* The user may paste the whole directive, or the format with or without its quotes. */
static void extract(const char *pasted, char *out)
{
	const char *p = pasted + strspn(pasted, " \t\n"), *start = p, *rest;
	bool is_nginx = eat_word(&p, "log_format");
	bool is_directive = is_nginx || eat_word(&p, "logformat") || eat_word(&p, "customlog") ||
			    eat_word(&p, "access_log_format") || eat_word(&p, "--access-logformat");
	char *end = out;

	if (is_directive)
		p += strcspn(p, "\"'");
	/* nginx joins several strings. CustomLog may have the file's name in quotes first. */
	while (is_one_of(*p, "\"'") && (end == out || is_directive || *p == '\'')) {
		char quote = *p;

		end = unquote(&p, quote, is_nginx || strpbrk(out, "$%") ? end : out);
		p += strspn(p, " \t\r\n");
	}
	for (rest = p; is_alnum(*rest) || is_one_of(*rest, "_-; \r\n");)
		rest++;
	if (end == out || (*rest && !is_directive))
		unquote(&start, '\0', out);
}

/* Match a variable, and write its name as the table has it. */
static bool scan_name(const char **p, char sign, struct use *use)
{
	const char *s = *p + 1, *end, *argument;
	bool has_braces = *s == '{';

	*use = (struct use){ .is_end = sign != '%' };
	if (**p != (sign == '$' ? '$' : '%'))
		return false;
	if (sign == '$') {
		for (s += has_braces, end = s; is_alnum(*end) || *end == '_';)
			end++;
		snprintf(use->name, NAME_CHARS, "$%.*s", (int)(end - s), s);
		*p = end + (has_braces && *end);
		return true;
	}
	if (sign == '(') {
		end = strchr(s, ')');
		if (*s != '(' || !end)
			return false;
		LOG_SET_TEXT(use->name, s, end + 1 - s);
		end += strspn(end + 1, "0123456789.-") + 1;
		*p = end + !!*end;
		return true;
	}

	/* "%>s", "%400,501{User-agent}i" */
	s += strspn(s, "<>!,0123456789");
	argument = s + 1;
	end = *s == '{' ? strchr(s, '}') : NULL;
	s = end ? end + 1 : s;
	if (!is_letter(*s) && *s != '^')
		return false;
	if (end && *s == 't' && !eat_word(&argument, "begin:"))
		use->is_end = eat_word(&argument, "end:");
	if (end && end > argument)
		snprintf(use->name, NAME_CHARS, "%%{%.*s}%c", (int)(end - argument), argument, *s);
	else
		snprintf(use->name, NAME_CHARS, "%%%c", *s);
	*p = s + (*s == '^' ? strnlen(s, 3) : 1);
	return true;
}

static bool scan_use(const char **p, char sign, struct use *use)
{
	char spaced[NAME_CHARS + 2];

	if (!scan_name(p, sign, use))
		return false;
	snprintf(spaced, sizeof(spaced), " %s ", use->name);
	for (size_t i = 0; i < ARRAY_SIZE(variables) && !use->variable; i++)
		use->variable = strstr(variables[i].names, spaced) ? &variables[i] : NULL;
	if (!use->variable && strstr(spaced, "}t "))
		use->variable = &formatted_time;
	return true;
}

/* The variable that gives @group best. A fraction must be of the same end as the time. */
static struct use best_use(const char *p, char sign, const char *group, const struct use *time)
{
	struct use use, best = { };

	while (*p) {
		if (!scan_use(&p, sign, &use))
			p += 1 + (*p == '%' && p[1] == '%');
		else if (use.variable && !strcmp(use.variable->group ?: "none", group) &&
			 (!time || use.is_end == time->is_end) &&
			 (use.variable != &formatted_time || strstr(use.name, "%T") ||
			  strstr(use.name, "%S")) &&
			 (!best.variable || use.variable->rank > best.variable->rank))
			best = use;
	}
	return best;
}

static void add_strftime(struct log_regex *regex, const char *p, const char *end)
{
	static const char * const shorthands[][2] = {
		{ "%T", "%H:%M:%S" }, { "%F", "%Y-%m-%d" }, { "%B", "%b" }, { "%h", "%b" },
		{ "%e", "%d" }, { "%Z", "%z" },
	};

	for (; p < end; p++) {
		size_t i = 0;

		while (i < ARRAY_SIZE(shorthands) && strncmp(p, shorthands[i][0], 2))
			i++;
		if (*p == ' ')
			log_regex__add(regex, " +");
		else if (*p != '%')
			log_regex__add_literal(regex, *p);
		else if (i < ARRAY_SIZE(shorthands))
			add_strftime(regex, shorthands[i][1], strchr(shorthands[i][1], '\0'));
		else if (!log_regex__add_time_part(regex, p[1]))
			log_regex__add(regex, "\\w+");
		p += *p == '%';
	}
}

static void add_use(struct log_regex *regex, const char *format, char sign, const struct use *use,
		    const struct use *time, bool is_quoted)
{
	const struct variable *variable = use->variable;
	char text[256];
	struct use best;

	if (variable == &formatted_time && time->variable == variable &&
	    use->is_end == time->is_end) {
		add_strftime(regex, use->name + 2, strrchr(use->name, '}'));
	} else if (!variable || !variable->value || (is_quoted && !variable->group)) {
		log_regex__add(regex, is_quoted ? "[^\"\\\\]*+(?:\\\\.[^\"\\\\]*+)*+" : ".*?");
	} else {
		best = best_use(format, sign, variable->group ?: "",
				variable->group && *variable->group == 'f' ? time : NULL);
		if (best.variable == variable && best.is_end == use->is_end)
			snprintf(text, sizeof(text), "%s(?<%s>%s)%s", variable->before ?: "",
				 variable->group, variable->value, variable->after ?: "");
		else
			snprintf(text, sizeof(text), "%s(?:%s)%s", variable->before ?: "",
				 variable->value, variable->after ?: "");
		log_regex__add(regex, text);
	}
}

struct log_layout *log_layout__from_server(const char *pasted, struct log_error *err)
{
	struct log_known known = { .about = "your Apache format" };
	struct log_regex regex = { };
	char format[FORMAT_CHARS] = "", sign = '%';
	struct use time, duration, use;

	regex.is_full = strlen(pasted) >= sizeof(format);
	if (!regex.is_full)
		extract(pasted, format);
	if (strstr(format, "%(") || strchr(format, '$')) {
		sign = strstr(format, "%(") ? '(' : '$';
		known.about = sign == '$' ? "your nginx format" : "your gunicorn format";
	}
	time = best_use(format, sign, "time", NULL);
	duration = best_use(format, sign, "duration", NULL);

	for (const char *p = format, *start = p; *p; start = p) {
		if (scan_use(&p, sign, &use)) {
			add_use(&regex, format, sign, &use, &time,
				start > format && start[-1] == '"' && *p == '"');
		} else if (is_one_of(*p++, " \t\n")) {
			/* The blanks that end a line are gone by the time it is matched. */
			log_regex__add(&regex, "(?:[ \\t]|$)");
		} else {
			log_regex__add_literal(&regex, *start);
			p += *start == '%' && *p == '%' && sign != '$';
		}
	}
	log_regex__add(&regex, "$");
	if (!regex.is_full && (!time.variable || !log_regex__has_one_time(&regex))) {
		log_fail(err, EINVAL,
			 "%s has no whole time in it; it needs $time_local, $msec, %%t or %%(t)s. Put it in single quotes, or the shell replaces each $name",
			 known.about);
		return NULL;
	}

	known.stamped = time.is_end ? LOG_STAMPED_END : LOG_STAMPED_START;
	known.time_unit_ns = time.variable ? time.variable->unit_ns : 0;
	known.unit_ns = duration.variable ? duration.variable->unit_ns : 0;
	known.field = duration.name;
	return log_regex__compile(&regex, &known, err);
}
