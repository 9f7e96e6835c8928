// SPDX-License-Identifier: GPL-2.0
/* Bytes to clean lines: gzip, byte-order marks, NULs, line ends, colour codes, the line limit. */
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "source.h"

#define CHUNK		(64 * 1024)
/* A line at the limit, and a chunk that grew on its way from UTF-16 to UTF-8. */
#define BUFFER		(LOG_LINE_MAX + 2 * CHUNK)
#define SAMPLE_BYTES	(4 * 1024 * 1024)
#define ESC		0x1b

struct log_source {
	struct log_error *err;
	/* zlib reads plain files too. */
	gzFile file;
	bool is_device, has_begun, eof;
	char eol;
	u64 number, nr_nuls, nr_consumed;
	char *buf;
	size_t head, tail;
	size_t nr_sample, replayed;
	struct log_line sample[LOG_SAMPLE_LINES];
	/* For a file that is not UTF-8: what is yet to be converted. */
	iconv_t converter;
	size_t nr_wide;
	char wide[CHUNK + 4];
};

static int refuse_other_files(struct log_source *src, const char *data, size_t len)
{
	static const struct {
		const char *magic, *advice;
	} kinds[] = {
		{ "\x28\xb5\x2f\xfd", "zstd data; pipe it through zstdcat" },
		{ "\xfd\x37zXZ", "xz data; pipe it through xzcat" },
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

static int read_mark(struct log_source *src, const char *data, size_t len)
{
	const char *encoding = "UTF-16";
	iconv_t converter;

	if (len >= 4 && (!memcmp(data, "\xff\xfe\0\0", 4) || !memcmp(data, "\0\0\xfe\xff", 4)))
		encoding = "UTF-32";
	else if (len < 2 || (memcmp(data, "\xff\xfe", 2) && memcmp(data, "\xfe\xff", 2)))
		return 0;
	converter = iconv_open("UTF-8", encoding);
	if (converter == (iconv_t)-1)
		return log_fail(src->err, EINVAL, "cannot convert %s; save the log as UTF-8",
				encoding);
	src->converter = converter;
	return 0;
}

/* Turn the @len bytes at @data into UTF-8. A character may go on in the next chunk. */
static int convert(struct log_source *src, char *data, size_t len)
{
	size_t room = 2 * CHUNK - 1;
	char *in = src->wide, *out = data;

	memcpy(src->wide + src->nr_wide, data, len);
	src->nr_wide += len;
	if (iconv(src->converter, &in, &src->nr_wide, &out, &room) == (size_t)-1 && errno != EINVAL)
		return log_fail(src->err, EINVAL,
				"the text is not in the encoding that its byte-order mark names; save it as UTF-8");
	memmove(src->wide, in, src->nr_wide);
	return out - data;
}

/* A writer leaves a hole when its log is truncated under it, as by logrotate's copytruncate. */
static int drop_nuls(struct log_source *src, char *data, size_t len)
{
	char *out = memchr(data, '\0', len);

	if (!out)
		return len;
	if (src->is_device)
		return log_fail(src->err, EINVAL, "this device gives no text; name a log file");
	for (const char *p = out; p < data + len; p++) {
		*out = *p;
		out += !!*p;
	}
	src->nr_nuls += data + len - out;
	return out - data;
}

static int fill(struct log_source *src)
{
	int len, status;
	char *data;

	src->tail -= src->head;
	memmove(src->buf, src->buf + src->head, src->tail);
	src->head = 0;
	data = src->buf + src->tail;

	len = gzread(src->file, data, CHUNK);
	gzerror(src->file, &status);
	if (status == Z_ERRNO)
		return log_fail(src->err, EIO, "cannot read: %s; name a log file", strerror(errno));
	if (len < 0 || (!len && status != Z_OK))
		return log_fail(src->err, EINVAL,
				"the gzip data is damaged or cut short; pipe it through zcat to read what is left");
	src->eof = !len;

	if (!src->has_begun && (refuse_other_files(src, data, len) || read_mark(src, data, len)))
		return src->err->code;
	src->has_begun = true;
	if (src->converter)
		len = convert(src, data, len);
	if (len > 0)
		len = drop_nuls(src, data, len);
	if (len <= 0)
		return len;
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

void log_line__clean(struct log_line *line)
{
	size_t len = line->len;

	line->text[len] = '\0';
	if (may_need_cleaning(line->text, len))
		len = clean(line->text, len);
	while (len && is_one_of(line->text[len - 1], " \t\r\n\f\032"))
		len--;
	line->text[len] = '\0';
	line->len = len;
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
		line->offset = src->nr_consumed + src->nr_nuls;
		src->nr_consumed += len + !line->unfinished;
		src->head += len + !line->unfinished;

		line->len = len;
		log_line__clean(line);
	} while (!line->len);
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
	struct stat status;

	if (fd < 0)
		return log_fail(src->err, errno,
				"cannot open: %s; check the path and its permissions",
				strerror(errno));
	src->is_device = !fstat(fd, &status) && S_ISCHR(status.st_mode);
	src->file = gzdopen(fd, "rb");
	if (!src->file) {
		close(fd);
		return log_fail_memory(src->err);
	}
	gzbuffer(src->file, CHUNK / 2);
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

u64 log_source__nr_nuls(const struct log_source *src)
{
	return src->nr_nuls;
}

void log_source__close(struct log_source *src)
{
	if (!src)
		return;
	for (size_t i = 0; i < src->nr_sample; i++)
		free(src->sample[i].text);
	if (src->file)
		gzclose(src->file);
	if (src->converter)
		iconv_close(src->converter);
	free(src->buf);
	free(src);
}
