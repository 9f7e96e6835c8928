// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <clocks/clock.h>
#include <clocks/escape.h>
#include <json-c/json_object.h>

#include "json.h"

/* So that nothing is added to, or printed from, an object that could not be made. */
static bool has_failed;

static struct json_object *add(struct json_object *parent, const char *key,
			       struct json_object *value, bool is_null)
{
	has_failed |= !value && !is_null;
	if (!has_failed && parent && key)
		has_failed = json_object_object_add_ex(parent, key, value,
						       JSON_C_OBJECT_ADD_KEY_IS_NEW |
						       JSON_C_OBJECT_KEY_IS_CONSTANT);
	else if (!has_failed && parent)
		has_failed = json_object_array_add(parent, value);

	if (!has_failed)
		return value;
	json_object_put(value);
	return NULL;
}

struct json_object *json__object(struct json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_object(), false);
}

struct json_object *json__array(struct json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_array(), false);
}

void json__null(struct json_object *parent, const char *key)
{
	add(parent, key, NULL, true);
}

void json__bool(struct json_object *parent, const char *key, bool value)
{
	add(parent, key, json_object_new_boolean(value), false);
}

void json__maybe_int(struct json_object *parent, const char *key, bool is_known, s64 value)
{
	add(parent, key, is_known ? json_object_new_int64(value) : NULL, !is_known);
}

void json__int(struct json_object *parent, const char *key, s64 value)
{
	json__maybe_int(parent, key, true, value);
}

void json__bound(struct json_object *parent, const char *key, u64 bound)
{
	json__maybe_int(parent, key, bound <= INT64_MAX, bound);
}

void json__thousandths(struct json_object *parent, const char *key, s64 value)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRId64 ".%03d", value / 1000, (int)(value % 1000));
	add(parent, key, json_object_new_double_s(value / 1000.0, text), false);
}

void json__bytes(struct json_object *parent, const char *key, const char *text, size_t len)
{
	add(parent, key, text ? json_object_new_string_len(text, len) : NULL, !text);
}

void json__text(struct json_object *parent, const char *key, const char *text)
{
	json__bytes(parent, key, text, text ? strlen(text) : 0);
}

void json__split(struct json_object *parent, const u64 *ns, int nr)
{
	static const char * const keys[] = {
		"running_ns", "blocked_ns", "runnable_ns", "unknown_ns",
	};

	for (int state = 0; state < nr; state++)
		json__bound(parent, keys[state], ns[state]);
}

void json__frames(struct json_object *parent, const char *key, const struct stack *stack)
{
	struct json_object *frames = json__array(parent, key);

	for (u32 i = 0; stack && i < stack->nr_frames; i++)
		json__text(frames, NULL, stack->frames[i].name);
}

int json__print(FILE *out, struct json_object *root, bool is_indented)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE |
		    (is_indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0);
	const char *text = NULL;
	size_t len;

	if (!has_failed)
		text = json_object_to_json_string_length(root, flags, &len);
	if (text)
		escape__print_json_text(out, text, len);
	if (text && is_indented)
		fputc('\n', out);
	json_object_put(root);
	has_failed = !text;
	return text ? 0 : -ENOMEM;
}
