// SPDX-License-Identifier: GPL-2.0
/* The kinds of text log, and where each keeps its duration and ids. */
#include "dialect.h"
#include "fields.h"
#include "scan.h"

/* A bracketed pid stands within this many bytes after the stamp. */
#define PREFIX_CHARS	96

/* "[123]", "[123-4]" or "name[123]:" in the first @words after the stamp. */
static bool find_bracketed_pid(const char *p, int words, s32 *pid)
{
	for (const char *start = p; *p && p - start < PREFIX_CHARS; p++) {
		const char *s = p + 1;
		s32 id;

		if (is_blank(*p) && !is_blank(*s) && --words < 0)
			break;
		if (*p == ':' && is_blank(*s) && p > start && is_letter(p[-1]))
			break;
		if (*p != '[' || !log_id__scan(&s, &id))
			continue;
		if (eat(&s, '-'))
			s += strspn(s, "0123456789");
		if (*s == ']') {
			*pid = id;
			return true;
		}
	}
	return false;
}

/* PostgreSQL ends its prefix with "LOG:  ". Return what follows that. */
static const char *postgres_message(const char *p)
{
	for (const char *start = p; (p = strchr(p, ':')); p++) {
		if (p - start > 3 && p[1] == ' ' && p[2] == ' ' && !is_blank(p[3]) &&
		    is_upper(p[-2]) && is_upper(p[-3]))
			return p + 3;
	}
	return NULL;
}

static bool is_postgres(const char *line, const struct log_stamp *stamp)
{
	return postgres_message(stamp->end) && strchr(line, '[');
}

static void postgres_duration(const char *p, struct log_record *rec)
{
	/* log_error_verbosity = verbose puts the SQLSTATE first. */
	eat_word(&p, "00000: ");
	/* Only here: a statement's own text may say anything. */
	if (eat_word(&p, "duration:") && eat_blanks(&p))
		log_record__scan_duration(rec, &p, 0);
	/* A backend has one thread. */
	rec->entry.tid = rec->entry.pid;
}

static void extract_postgres(const char *line, struct log_record *rec)
{
	const char *message = postgres_message(rec->stamp.end);

	if (!find_bracketed_pid(rec->stamp.end, 6, &rec->entry.pid) && rec->stamp.start > line)
		find_bracketed_pid(line, 2, &rec->entry.pid);
	postgres_duration(message ?: "", rec);
}

/* Step over @n columns of a CSV record. */
static const char *skip_columns(const char *p, int n)
{
	bool quoted = false;

	for (; *p && n; p++) {
		quoted ^= *p == '"';
		n -= !quoted && *p == ',';
	}
	return p;
}

/* csvlog has no header: time, user, database, pid, ..., severity, SQLSTATE, message. */
static bool is_postgres_csv(const char *line, const struct log_stamp *stamp)
{
	const char *pid = skip_columns(line, 3), *state = skip_columns(line, 12);
	s32 id;

	return stamp->start == line && log_id__scan(&pid, &id) &&
	       skip_columns(state, 1) == state + strnlen(state, 6) && *state;
}

static void extract_postgres_csv(const char *line, struct log_record *rec)
{
	const char *pid = skip_columns(line, 3), *message = skip_columns(pid, 10);

	log_id__scan(&pid, &rec->entry.pid);
	eat(&message, '"');
	postgres_duration(message, rec);
}

static bool is_strace(const char *line __maybe_unused, const struct log_stamp *stamp)
{
	const char *name = skip_blanks(stamp->end), *p = name;

	if (stamp->shape != LOG_SHAPE_TIME && stamp->shape != LOG_SHAPE_EPOCH)
		return false;
	if (eat_word(&p, "<... ") || eat_word(&p, "+++ ") || eat_word(&p, "--- sig"))
		return true;
	while (is_alnum(*p) || *p == '_')
		p++;
	return p > name && *p == '(' && (strstr(p, " = ") || strstr(p, "<unfinished"));
}

static void extract_strace(const char *line, struct log_record *rec)
{
	const char *p = skip_blanks(line), *call = skip_blanks(rec->stamp.end);
	struct log_number num;
	const char *end;

	rec->rounds = false;
	if (eat_word(&p, "[pid"))
		eat_blanks(&p);
	if (p < rec->stamp.start)
		log_id__scan(&p, &rec->entry.tid);

	p = call;
	eat_word(&p, "<... ");
	if (is_letter(*p) || *p == '_') {
		rec->entry.name = p;
		rec->entry.name_len = strcspn(p, "( ");
	}

	/* A call is stamped as it starts, but "<... read resumed>" as it returns. */
	rec->start_stamped = *call != '<';
	p = strrchr(call, '<');
	if (!p)
		return;
	end = ++p;
	if (log_number__scan(&end, &num) && !strcmp(end, ">"))
		log_record__scan_duration(rec, &p, LOG_SECOND_NS);
}

static bool is_access(const char *line __maybe_unused, const struct log_stamp *stamp)
{
	return stamp->shape == LOG_SHAPE_DAY_FIRST && *stamp->end == ']' && strchr(stamp->end, '"');
}

/*
 * A number that follows the common or the combined format is the time taken.
 * nginx writes seconds with a fraction and stamps the end. Apache and Tomcat
 * write a whole number, in one of three units, and stamp the start.
 */
static void extract_access(const char *line __maybe_unused, struct log_record *rec)
{
	const char *p = rec->stamp.end, *end;
	struct log_number num;
	int column = 0;

	/* The request, the status and the size, then the referrer and other quoted fields. */
	eat(&p, ']');
	for (; eat_blanks(&p) && (column < 3 || *p == '"'); column++) {
		if (eat(&p, '"')) {
			while (*p && !eat(&p, '"'))
				p += *p == '\\' && p[1] ? 2 : 1;
		}
		while (*p && !is_blank(*p))
			p++;
	}
	log_record__search(rec, p);
	end = p;
	if (rec->entry.has_duration || !log_number__scan(&end, &num))
		return;
	rec->start_stamped = !num.exponent;
	log_record__scan_duration(rec, &p, num.exponent ? LOG_SECOND_NS : 0);
}

/* "[error] 12#34: " */
static bool scan_nginx_ids(const char *p, s32 *pid, s32 *tid)
{
	if (!eat_blanks(&p) || !eat(&p, '['))
		return false;
	while (is_letter(*p))
		p++;
	if (!eat(&p, ']') || !eat_blanks(&p) || !log_id__scan(&p, pid) || !eat(&p, '#'))
		return false;
	log_id__scan(&p, tid);
	return true;
}

static bool is_nginx_error(const char *line __maybe_unused, const struct log_stamp *stamp)
{
	s32 pid, tid;

	return scan_nginx_ids(stamp->end, &pid, &tid);
}

static void extract_nginx_error(const char *line __maybe_unused, struct log_record *rec)
{
	scan_nginx_ids(rec->stamp.end, &rec->entry.pid, &rec->entry.tid);
}

static bool is_glog(const char *line __maybe_unused, const struct log_stamp *stamp)
{
	return stamp->shape == LOG_SHAPE_GLOG;
}

static void extract_glog(const char *line __maybe_unused, struct log_record *rec)
{
	const char *p = skip_blanks(rec->stamp.end);

	/* In C++ it is the thread's id, and in Go the process's. */
	rec->entry.id_is_either = log_id__scan(&p, &rec->entry.pid);
	log_record__search(rec, p);
}

static bool is_dmesg(const char *line __maybe_unused, const struct log_stamp *stamp)
{
	return stamp->shape == LOG_SHAPE_DMESG;
}

static void extract_dmesg(const char *line __maybe_unused, struct log_record *rec)
{
	const char *p = skip_blanks(rec->stamp.end);

	rec->rounds = false;
	/* CONFIG_PRINTK_CALLER adds "[  T123]". */
	if (eat(&p, '[')) {
		eat_blanks(&p);
		if (eat(&p, 'T'))
			log_id__scan(&p, &rec->entry.tid);
	}
	find_bracketed_pid(rec->stamp.end, 2, &rec->entry.pid);
	log_record__search(rec, p);
}

/* The process id of RFC 5424: "<34>1 STAMP host name 123 ". */
static void find_syslog_pid(const char *line, struct log_record *rec)
{
	const char *p = rec->stamp.end;
	int priority;

	if (!eat(&line, '<') || !eat_digits(&line, 1, 3, &priority) || !eat_word(&line, ">1 "))
		return;
	for (int i = 0; i < 2 && eat_blanks(&p); i++)
		p += strcspn(p, " ");
	eat_blanks(&p);
	log_id__scan(&p, &rec->entry.pid);
}

/* "[main] INFO ", as logback writes it. */
static void find_thread_name(const char *p, struct log_entry *entry)
{
	const char *end;

	if (!eat_blanks(&p) || !eat(&p, '[') || is_digit(*p))
		return;
	end = strchr(p, ']');
	if (end && is_blank(end[1]) && is_upper(end[2]) && is_upper(end[3]))
		LOG_SET_TEXT(entry->thread_name, p, end - p);
}

static void extract_any(const char *line, struct log_record *rec)
{
	const char *p = rec->stamp.end;

	find_thread_name(p, &rec->entry);
	if (find_bracketed_pid(p, 3, &rec->entry.pid))
		rec->entry.id_is_either = true;
	else
		find_syslog_pid(line, rec);
	log_record__search(rec, rec->stamp.start - line < 2 ? p : line);
}

static const struct log_dialect dialects[] = {
	{ "PostgreSQL csvlog",	is_postgres_csv,	extract_postgres_csv },
	{ "PostgreSQL",		is_postgres,		extract_postgres },
	{ "strace",		is_strace,		extract_strace },
	{ "web access log",	is_access,		extract_access },
	{ "nginx error log",	is_nginx_error,		extract_nginx_error },
	{ "glog",		is_glog,		extract_glog },
	{ "dmesg",		is_dmesg,		extract_dmesg },
	{ NULL,			NULL,			extract_any },
};

const struct log_dialect *log_dialect__choose(const char * const *lines,
					      const struct log_stamp *stamps, size_t nr)
{
	const struct log_dialect *dialect;

	for (dialect = dialects; dialect->name; dialect++) {
		size_t votes = 0;

		for (size_t i = 0; i < nr; i++)
			votes += dialect->matches(lines[i], &stamps[i]);
		if (2 * votes > nr)
			break;
	}
	return dialect;
}
