// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <clocks/escape.h>

#include "json.h"

void clock_json__word(struct clock_json *json, const char *key, const char *word)
{
	if (json->depth)
		printf("%s\n%*s", json->needs_comma ? "," : "", 2 * json->depth, "");
	if (key) {
		escape__print_json(stdout, key, strlen(key));
		fputs(": ", stdout);
	}
	fputs(word, stdout);
	json->needs_comma = true;
}

void clock_json__open(struct clock_json *json, const char *key, char bracket)
{
	clock_json__word(json, key, "");
	putchar(bracket);
	json->depth++;
	json->needs_comma = false;
}

void clock_json__close(struct clock_json *json, char bracket)
{
	json->depth--;
	printf("\n%*s%c%s", 2 * json->depth, "", bracket, json->depth ? "" : "\n");
	json->needs_comma = true;
}

void clock_json__string(struct clock_json *json, const char *key, const char *text)
{
	clock_json__word(json, key, "");
	escape__print_json(stdout, text, strlen(text));
}

void clock_json__integer(struct clock_json *json, const char *key, s64 value)
{
	clock_json__word(json, key, "");
	printf("%" PRId64, value);
}
