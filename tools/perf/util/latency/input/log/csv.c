// SPDX-License-Identifier: GPL-2.0
/* Tables with a header that names a time column. */
#include <errno.h>
#include <stdlib.h>
#include <clocks/scan.h>
#include "fields.h"
#include "layout.h"

#define COLUMNS_MAX	1024
/* The header is among this many lines, and a stamped row among as many after it. */
#define HEADER_LINES	20
#define TITLE_STAMPS	3

struct csv_format {
	struct log_format format;
	char separator;
	u64 header_line;
	size_t nr_columns;
	struct log_key key[LOG_ROLE_NR];
	size_t column[LOG_ROLE_NR];
	enum log_stamped stamped;
	char duration_name[40];

	/* The record being read: its cells, each ended by a NUL, and its first line. */
	bool quoted;
	u64 line;
	size_t len, nr_cells;
	char *cell[COLUMNS_MAX];
	char cells[LOG_LINE_MAX + 2];
	char text[LOG_LINE_MAX + 2];
};

static void end_cell(struct csv_format *csv)
{
	const char *start = csv->cell[csv->nr_cells - 1];

	while (csv->cells + csv->len > start && is_blank(csv->cells[csv->len - 1]))
		csv->len--;
	csv->cells[csv->len++] = '\0';
}

/* Add @line to the record, which is whole unless csv->quoted. False past a limit. */
static bool split(struct csv_format *csv, const struct log_line *line)
{
	if (csv->quoted) {
		csv->cells[csv->len++] = '\n';
	} else {
		csv->line = line->number;
		csv->len = 0;
		csv->nr_cells = 1;
		csv->cell[0] = csv->cells;
	}
	if (csv->len + line->len > LOG_LINE_MAX)
		return false;

	for (const char *p = line->text; *p; p++) {
		bool empty = csv->cell[csv->nr_cells - 1] == csv->cells + csv->len;

		if (*p == '"' && csv->quoted && p[1] == '"') {
			csv->cells[csv->len++] = *p++;
		} else if (*p == '"' && (csv->quoted || empty)) {
			csv->quoted = !csv->quoted;
		} else if (*p == csv->separator && !csv->quoted) {
			if (csv->nr_cells == COLUMNS_MAX)
				return false;
			end_cell(csv);
			csv->cell[csv->nr_cells++] = csv->cells + csv->len;
		} else if (!empty || !is_blank(*p)) {
			csv->cells[csv->len++] = *p;
		}
	}
	if (!csv->quoted)
		end_cell(csv);
	return true;
}

static const char *cell_of(const struct csv_format *csv, enum log_role role)
{
	if (!csv->key[role].rank || csv->column[role] >= csv->nr_cells)
		return NULL;
	return csv->cell[csv->column[role]];
}

/* The text is the row's other cells, so it does not depend on separators or quotes. */
static size_t join_cells(struct csv_format *csv)
{
	char *out = csv->text;

	for (size_t i = 0; i < csv->nr_cells; i++) {
		const char *cell = csv->cell[i];
		bool used = !*cell;

		for (enum log_role role = 0; role < LOG_ROLE_MESSAGE; role++)
			used |= cell == cell_of(csv, role);
		if (used)
			continue;
		if (out > csv->text)
			*out++ = ' ';
		out = stpcpy(out, cell);
	}
	return out - csv->text;
}

static bool has_extra_cells(const struct csv_format *csv)
{
	for (size_t i = csv->nr_columns; i < csv->nr_cells; i++) {
		if (*csv->cell[i])
			return true;
	}
	return false;
}

static int parse(struct log_format *format, const struct log_line *line, struct log_record *rec)
{
	struct csv_format *csv = (struct csv_format *)format;
	struct log_fields fields;
	bool within_limits;
	int ret;

	if (line->number <= csv->header_line || (!csv->quoted && *line->text == '#'))
		return LOG_PARSED_NOTHING;
	within_limits = split(csv, line);
	format->err->line = csv->line;
	if (!within_limits)
		return log_fail(format->err, E2BIG,
				"the row is past the limit of %d bytes or %d columns; look for a quote that is not closed",
				LOG_LINE_MAX, COLUMNS_MAX);
	if (csv->quoted || csv->len == csv->nr_cells)
		return LOG_PARSED_NOTHING;

	for (enum log_role role = 0; role < LOG_ROLE_NR; role++) {
		fields.key[role] = csv->key[role];
		fields.value[role] = cell_of(csv, role);
	}
	rec->entry.line = csv->line;
	rec->entry.stamped = csv->stamped;
	ret = log_record__from_fields(rec, &fields, format->err);
	if (ret != LOG_PARSED_RECORD)
		return ret;
	if (has_extra_cells(csv))
		return log_fail(format->err, EBADMSG,
				"the row has %zu cells but the header has %zu; quote the cells that contain '%c'",
				csv->nr_cells, csv->nr_columns, csv->separator);
	rec->entry.text = csv->text;
	rec->entry.text_len = join_cells(csv);
	return LOG_PARSED_RECORD;
}

static int finish(struct log_format *format)
{
	struct csv_format *csv = (struct csv_format *)format;

	if (!csv->quoted)
		return 0;
	csv->quoted = false;
	format->err->line = csv->line;
	return log_fail(format->err, EINVAL, "a quote is never closed; close it, or drop the row");
}

static bool read_header(struct csv_format *csv, const struct log_line *line,
			const struct log_habits *habits, const struct log_known *known)
{
	csv->quoted = false;
	if (!split(csv, line) || csv->quoted || csv->nr_cells < 2)
		return false;
	memset(csv->key, 0, sizeof(csv->key));
	for (size_t i = 0; i < csv->nr_cells; i++) {
		const char *name = csv->cell[i];
		struct log_key key = log_word__look_up(name, strlen(name), habits, known)->key;

		if (key.rank > csv->key[key.role].rank) {
			csv->key[key.role] = key;
			csv->column[key.role] = i;
		}
	}
	snprintf(csv->duration_name, sizeof(csv->duration_name), "%.39s",
		 cell_of(csv, LOG_ROLE_DURATION) ?: "");
	csv->key[LOG_ROLE_DURATION].name = csv->duration_name;
	csv->format.name = known ? known->about : "CSV";
	csv->stamped = known ? known->stamped : LOG_STAMPED_AUTO;
	csv->header_line = line->number;
	csv->nr_columns = csv->nr_cells;
	return csv->key[LOG_ROLE_TIME].rank || csv->key[LOG_ROLE_DATE].rank;
}

static bool has_stamped_row(struct csv_format *csv, const struct log_line *lines, size_t nr)
{
	for (size_t i = 0; i < nr && i < HEADER_LINES && split(csv, &lines[i]); i++) {
		const char *cell = cell_of(csv, LOG_ROLE_TIME) ?: cell_of(csv, LOG_ROLE_DATE);
		struct log_stamp stamp;

		if (!csv->quoted && cell && csv->nr_cells > 1 &&
		    (is_digit(*cell) || log_stamp__cell(cell, &stamp)))
			return true;
	}
	return false;
}

static void close_csv(struct log_format *format)
{
	free(format);
}

static bool try_header(struct csv_format *csv, const struct log_sample *sample, size_t at,
		       const struct log_layouts *layouts)
{
	const struct log_line *line = &sample->lines[at];
	const struct log_known *known = sample->wanted;

	for (size_t i = 0; i < layouts->nr && !known; i++) {
		if (log_layout__match(layouts->all[i], line->text, line->len, 0))
			known = log_layout__known(layouts->all[i]);
	}
	for (const char *separator = "\t;,|"; *separator; separator++) {
		csv->separator = *separator;
		if (read_header(csv, line, sample->habits, known) &&
		    has_stamped_row(csv, line + 1, sample->nr - at - 1)) {
			sample->habits->marks |= *separator == ';' ? LOG_MARKS_SEMICOLONS : 0;
			return true;
		}
	}
	return false;
}

struct log_format *log_csv__detect(const struct log_sample *sample, struct log_error *err)
{
	struct csv_format *csv = malloc(sizeof(*csv));
	struct log_layouts layouts = { };
	bool found = false;
	int stamped = 0;

	if (!csv) {
		log_fail_memory(err);
		return NULL;
	}
	csv->format = (struct log_format){
		.err = err, .parse = parse, .finish = finish, .close = close_csv,
	};
	log_layouts__add_known(&layouts, sample, LOG_SYNTAX_CSV, false, err);
	for (size_t i = 0; i < sample->nr && i < HEADER_LINES && !found && !err->code; i++) {
		const char *text = sample->lines[i].text;
		struct log_stamp stamp;

		/* Titles may hold dates. Many of them, or indented lines, mean a text log. */
		if (log_stamp__find(text, text, &stamp)) {
			if (++stamped > TITLE_STAMPS)
				break;
		} else if (!stamped || !is_blank(*text)) {
			found = try_header(csv, sample, i, &layouts);
		}
	}
	log_layouts__exit(&layouts);
	if (found)
		return &csv->format;
	free(csv);
	return NULL;
}
