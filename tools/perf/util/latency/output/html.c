// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "html.h"
#include "json.h"

/*
 * The JSON is in a comment, which a browser reads faster than an element. It has a '>' only
 * inside a string, and with none left, no text can end that comment.
 */
static ssize_t write_escaped(void *cookie, const char *text, size_t size)
{
	const char *end = text + size, *bracket;
	FILE *out = cookie;

	for (; (bracket = memchr(text, '>', end - text)); text = bracket + 1) {
		fwrite(text, 1, bracket - text, out);
		fputs("\\u003e", out);
	}
	fwrite(text, 1, end - text, out);
	return size;
}

int html__write(FILE *file, const char *start, const char *end,
		int (*print)(FILE *out, void *data), void *data)
{
	FILE *out = fopencookie(file, "w", (cookie_io_functions_t) { .write = write_escaped });
	int err;

	if (!out)
		return -ENOMEM;

	fputs(start, file);
	err = print(out, data);
	fclose(out);
	fputs(end, file);
	return err;
}

static int print_json(FILE *out, void *json)
{
	return json__print(out, json, false);
}

int html__write_flame(FILE *file, struct json_object *profile)
{
	return html__write(file, flame_page_start, flame_page_end, print_json, profile);
}
