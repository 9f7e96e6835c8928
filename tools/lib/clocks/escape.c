// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>
#include <linux/types.h>
#include <clocks/escape.h>

#define ESCAPE_MAX	16
#define NOT_UTF8	0xffffffffU

/* Decode one character into @code, or NOT_UTF8, and return its length. */
static size_t decode(const char *text, size_t len, u32 *code)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *s = (const u8 *)text;
	size_t n = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
	u32 c = s[0] & (0x7f >> n);

	*code = s[0] < 0x80 ? s[0] : NOT_UTF8;
	if (s[0] < 0xc2 || s[0] > 0xf4 || n > len)
		return 1;
	for (size_t i = 1; i < n; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 1;
		c = c << 6 | (s[i] & 0x3f);
	}
	if (c < least[n] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
		return 1;
	*code = c;
	return n;
}

/* C0 and C1 controls, line separators and the bidirectional overrides. */
static bool is_control(u32 c)
{
	return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

/*
 * Return the length of the character at @text. Leave its escape in @out, or an
 * empty string if it needs none.
 */
static size_t escape_one(const char *text, size_t len, bool json, char *out)
{
	u32 c;
	size_t n = decode(text, len, &c);

	out[0] = '\0';
	if (c == '\n')
		snprintf(out, ESCAPE_MAX, "\\n");
	else if (json && (c == '"' || c == '\\'))
		snprintf(out, ESCAPE_MAX, "\\%c", (char)c);
	else if (json && c == NOT_UTF8)
		snprintf(out, ESCAPE_MAX, "\\ufffd");
	else if (is_control(c) && (json || n > 1))
		snprintf(out, ESCAPE_MAX, "\\u%04x", c);
	else if (c == NOT_UTF8 || (is_control(c) && c != '\t'))
		snprintf(out, ESCAPE_MAX, "\\x%02x", (u8)*text);
	return n;
}

static void print(FILE *out, const char *text, size_t len, bool json, bool keep_ascii)
{
	const char *end = text + len, *plain = text;
	char escape[ESCAPE_MAX];

	while (text < end) {
		size_t n;

		if ((u8)*text <= '~' &&
		    (keep_ascii || (*text >= ' ' && *text != '"' && *text != '\\'))) {
			text++;
			continue;
		}
		n = escape_one(text, end - text, json, escape);
		if (escape[0]) {
			fwrite(plain, 1, text - plain, out);
			fputs(escape, out);
			plain = text + n;
		}
		text += n;
	}
	fwrite(plain, 1, end - plain, out);
}

void escape__print_text(FILE *out, const char *text, size_t len)
{
	u8 has_other = 0;

	/* Nearly all text is printable ASCII. With no early exit, this loop is vectorised. */
	for (size_t i = 0; i < len; i++)
		has_other |= (u8)(text[i] - ' ') > '~' - ' ';

	if (has_other)
		print(out, text, len, false, false);
	else
		fwrite(text, 1, len, out);
}

void escape__print_json(FILE *out, const char *text, size_t len)
{
	fputc('"', out);
	print(out, text, len, true, false);
	fputc('"', out);
}

void escape__print_json_text(FILE *out, const char *json, size_t len)
{
	print(out, json, len, true, true);
}

void escape__text(char *buf, size_t size, const char *text)
{
	const char *end = text + strlen(text);
	char escape[ESCAPE_MAX];
	size_t used = 0;

	while (text < end) {
		size_t n = escape_one(text, end - text, false, escape);
		size_t width = escape[0] ? strlen(escape) : n;

		if (used + width >= size)
			break;
		memcpy(buf + used, escape[0] ? escape : text, width);
		used += width;
		text += n;
	}
	buf[used] = '\0';
}
