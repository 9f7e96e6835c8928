// SPDX-License-Identifier: GPL-2.0
/* Bytes to clean lines: gzip, UTF-16, line ends, colour codes and the line limit. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "file.h"
#include "scan.h"
#include "source.h"

#define CHUNK		(64 * 1024)
/* A line at the limit, and a chunk that grew on its way from UTF-16 to UTF-8. */
#define BUFFER		(LOG_LINE_MAX + 2 * CHUNK)
#define SAMPLE_BYTES	(4 * 1024 * 1024)
#define ESC		0x1b

enum encoding {
	ENCODING_UNKNOWN,
	ENCODING_BYTES,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE,
};

struct log_source {
	struct log_error *err;
	struct log_file *file;
	enum encoding encoding;
	u32 high_surrogate;
	char eol;
	bool eof;
	u64 number;
	char *buf;
	size_t head, tail;
	size_t nr_sample, replayed;
	struct log_line sample[LOG_SAMPLE_LINES];
	u8 wide[CHUNK];
};

static int refuse_other_files(struct log_source *src, const char *data, size_t len)
{
	static const struct {
		const char *magic, *advice;
	} kinds[] = {
		{ "\x28\xb5\x2f\xfd", "zstd data; pipe it through zstdcat" },
		{ "\xfd\x37zXZ", "xz data; pipe it through xzcat" },
		{ "\x1f\x8b\x08", "gzip data that perf cannot unpack; pipe it through zcat" },
		{ "BZh91AY", "bzip2 data; pipe it through bzcat" },
		{ "PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as CSV" },
		{ "LPKSHHRH", "a binary journal; export it with journalctl -o json --file" },
		{ "PERFILE2", "a perf recording; name the log instead" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		size_t n = strlen(kinds[i].magic);

		if (len >= n && !memcmp(data, kinds[i].magic, n))
			return log_fail(src->err, EINVAL, "this is %s", kinds[i].advice);
	}
	return 0;
}

static enum encoding detect_encoding(const u8 *s, size_t len)
{
	if (len < 4)
		return ENCODING_BYTES;
	if ((s[0] == 0xff && s[1] == 0xfe) || (s[0] && !s[1] && s[2] && !s[3]))
		return ENCODING_UTF16_LE;
	if ((s[0] == 0xfe && s[1] == 0xff) || (!s[0] && s[1] && !s[2] && s[3]))
		return ENCODING_UTF16_BE;
	return ENCODING_BYTES;
}

static char *put_utf8(char *out, u32 c)
{
	int more = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
	static const u8 lead[] = { 0, 0xc0, 0xe0, 0xf0 };

	*out++ = lead[more] | c >> (6 * more);
	while (more--)
		*out++ = 0x80 | (c >> (6 * more) & 0x3f);
	return out;
}

/* Turn the @len bytes at @data into UTF-8. Only the last chunk can be odd. */
static size_t from_utf16(struct log_source *src, char *data, size_t len)
{
	int high = src->encoding == ENCODING_UTF16_LE;
	char *out = data;

	memcpy(src->wide, data, len);
	for (size_t i = 0; i + 1 < len; i += 2) {
		u32 c = src->wide[i + high] << 8 | src->wide[i + !high];
		u32 first = src->high_surrogate;

		src->high_surrogate = (c & 0xfc00) == 0xd800 ? c : 0;
		if (src->high_surrogate)
			continue;
		if (first && (c & 0xfc00) == 0xdc00)
			c = 0x10000 + ((first & 0x3ff) << 10 | (c & 0x3ff));
		out = put_utf8(out, c);
	}
	return out - data;
}

static int fill(struct log_source *src)
{
	char *data;
	int len;

	src->tail -= src->head;
	memmove(src->buf, src->buf + src->head, src->tail);
	src->head = 0;
	data = src->buf + src->tail;

	len = log_file__read(src->file, data, CHUNK, src->err);
	if (len < 0)
		return len;
	src->eof = !len;

	if (src->encoding == ENCODING_UNKNOWN) {
		if (refuse_other_files(src, data, len))
			return src->err->code;
		src->encoding = detect_encoding((u8 *)data, len);
	}
	if (src->encoding != ENCODING_BYTES)
		len = from_utf16(src, data, len);
	if (!src->eol)
		src->eol = !memchr(data, '\n', len) && memchr(data, '\r', len) ? '\r' : '\n';
	src->tail += len;
	return 0;
}

/* Length of the terminal control sequence (CSI, or a charset switch) at @s, or 0. */
static size_t control_sequence(const char *s)
{
	const char *p = s + 2;

	if (s[1] == '(' && s[2] == 'B')
		return 3;
	if (s[1] != '[')
		return 0;
	while (*p >= ' ' && *p <= '?')
		p++;
	return *p >= '@' && *p <= '~' ? p + 1 - s : 0;
}

/* Could @text hold a control character or one outside ASCII? */
static bool may_need_cleaning(const char *text, size_t len)
{
	u8 found = 0;

	for (size_t i = 0; i < len; i++)
		found |= (s8)text[i] < ' ';
	return found;
}

static size_t clean(char *text, size_t len)
{
	const char *p = text, *end = text + len;
	char *out = text;

	while (p < end) {
		size_t n = *p == ESC ? control_sequence(p) : !*p;

		if (n) {
			p += n;
		} else if (eat_word(&p, "\u00a0") || eat_word(&p, "\u202f")) {
			/* No-break spaces, as spreadsheets and Java put in numbers and times. */
			*out++ = ' ';
		} else if (!eat_word(&p, "\ufeff")) {
			*out++ = *p++;
		}
	}
	return out - text;
}

/* Find the next line's length, reading as much as that takes. */
static int find_line(struct log_source *src, size_t *len)
{
	for (;;) {
		const char *start = src->buf + src->head;
		const char *end = memchr(start, src->eol, src->tail - src->head);

		*len = end ? (size_t)(end - start) : src->tail - src->head;
		if (*len > LOG_LINE_MAX) {
			src->err->line = src->number + 1;
			return log_fail(src->err, E2BIG,
					"the line is longer than the limit of %d bytes; shorten it, as with cut -b -65536",
					LOG_LINE_MAX);
		}
		if (end || src->eof)
			return end || *len;
		src->err->line = src->number ? src->number + 1 : 0;
		if (fill(src))
			return src->err->code;
	}
}

static int read_line(struct log_source *src, struct log_line *line)
{
	size_t len;

	do {
		int ret = find_line(src, &len);

		if (ret <= 0)
			return ret;
		line->text = src->buf + src->head;
		line->number = ++src->number;
		line->unfinished = src->head + len == src->tail;
		src->head += len + !line->unfinished;

		line->text[len] = '\0';
		if (may_need_cleaning(line->text, len))
			len = clean(line->text, len);
		while (len && is_one_of(line->text[len - 1], " \t\r\f\032"))
			len--;
	} while (!len);

	line->text[len] = '\0';
	line->len = len;
	return 1;
}

int log_source__read_sample(struct log_source *src)
{
	size_t bytes = 0;

	while (src->nr_sample < LOG_SAMPLE_LINES && bytes < SAMPLE_BYTES) {
		struct log_line *line = &src->sample[src->nr_sample];
		int ret = read_line(src, line);

		if (ret < 0)
			return ret;
		if (!ret)
			break;
		line->text = strdup(line->text);
		if (!line->text)
			return log_fail_memory(src->err);
		bytes += line->len;
		src->nr_sample++;
	}
	src->err->line = 0;
	return 0;
}

static int open_file(struct log_source *src, const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				     fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return log_fail(src->err, errno,
				"cannot open: %s; check the path and its permissions",
				strerror(errno));
	src->file = log_file__open(fd);
	if (!src->file) {
		close(fd);
		return log_fail_memory(src->err);
	}
	src->buf = malloc(BUFFER);
	return src->buf ? 0 : log_fail_memory(src->err);
}

struct log_source *log_source__open(const char *path, struct log_error *err)
{
	struct log_source *src = calloc(1, sizeof(*src));

	if (!src) {
		log_fail_memory(err);
		return NULL;
	}
	src->err = err;
	if (open_file(src, path)) {
		log_source__close(src);
		return NULL;
	}
	return src;
}

const char *log_source__peek(struct log_source *src, size_t least)
{
	while (src->tail < least && !src->eof) {
		if (fill(src))
			return NULL;
	}
	src->buf[src->tail] = '\0';
	return src->buf;
}

int log_source__chunk(struct log_source *src, const char **data)
{
	int len;

	while (src->head == src->tail && !src->eof) {
		if (fill(src))
			return src->err->code;
	}
	*data = src->buf + src->head;
	len = src->tail - src->head;
	src->head = src->tail;
	return len;
}

const struct log_line *log_source__sample(const struct log_source *src, size_t *nr)
{
	*nr = src->nr_sample;
	return src->sample;
}

int log_source__next(struct log_source *src, struct log_line *line)
{
	int ret = 1;

	if (src->replayed < src->nr_sample)
		*line = src->sample[src->replayed++];
	else
		ret = read_line(src, line);
	if (ret > 0)
		src->err->line = line->number;
	return ret;
}

void log_source__close(struct log_source *src)
{
	if (!src)
		return;
	for (size_t i = 0; i < src->nr_sample; i++)
		free(src->sample[i].text);
	if (src->file)
		log_file__close(src->file);
	free(src->buf);
	free(src);
}
