// SPDX-License-Identifier: GPL-2.0
/* Sort a nearly sorted stream in bounded memory. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "reorder.h"

struct log_held {
	struct log_entry entry;
	size_t room;
	/* The name and a NUL, then @room bytes for the text and one for its NUL. */
	char bytes[];
};

static char *text_of(struct log_held *held)
{
	return held->bytes + held->entry.name_len + 1;
}

static size_t size_of(size_t name_len, size_t room)
{
	return sizeof(struct log_held) + name_len + 1 + room + 1;
}

/* The ring's size is a power of two, so @head may wrap either way. */
static struct log_held **slot(struct log_window *win, size_t i)
{
	return &win->ring[(win->head + i) % ARRAY_SIZE(win->ring)];
}

static bool goes_before(struct log_window *win, const struct log_held *held, size_t i)
{
	return !win->keep_order && held->entry.time_ns < (*slot(win, i))->entry.time_ns;
}

void log_window__seal(struct log_window *win)
{
	struct log_held *held = win->open;
	size_t i = win->nr;

	if (!held)
		return;
	win->open = NULL;
	win->bytes += held->room + held->entry.name_len;
	win->nr++;

	/* A log in reverse order would otherwise move the whole window for each entry. */
	if (i && goes_before(win, held, 0)) {
		win->head--;
		i = 0;
	}
	for (; i && goes_before(win, held, i - 1); i--)
		*slot(win, i) = *slot(win, i - 1);
	*slot(win, i) = held;
}

static void append(struct log_held *held, const char *text, size_t len)
{
	struct log_entry *entry = &held->entry;

	if (len > held->room - entry->text_len) {
		len = held->room - entry->text_len;
		entry->text_cut = true;
	}
	memcpy(text_of(held) + entry->text_len, text, len);
	entry->text_len += len;
	text_of(held)[entry->text_len] = '\0';
}

bool log_window__add(struct log_window *win, const struct log_entry *entry)
{
	size_t room = min_t(size_t, entry->text_len, LOG_TEXT_MAX);
	size_t name_len = entry->name ? min_t(size_t, entry->name_len, LOG_NAME_MAX) : 0;
	struct log_held *held = malloc(size_of(name_len, room));

	if (!held)
		return false;
	log_window__seal(win);
	held->entry = *entry;
	held->entry.text_len = 0;
	held->entry.message = min(entry->message, room);
	held->entry.name_len = name_len;
	if (name_len)
		memcpy(held->bytes, entry->name, name_len);
	held->bytes[name_len] = '\0';
	held->room = room;
	append(held, entry->text, entry->text_len);
	win->open = held;
	return true;
}

bool log_window__continue(struct log_window *win, const char *text, size_t len)
{
	struct log_held *held = win->open;
	size_t need = held->entry.text_len + 1 + len;

	if (need > held->room && held->room < LOG_TEXT_MAX) {
		size_t room = min_t(size_t, 2 * need, LOG_TEXT_MAX);

		held = realloc(held, size_of(held->entry.name_len, room));
		if (!held)
			return false;
		held->room = room;
		win->open = held;
	}
	append(held, "\n", 1);
	append(held, text, len);
	return true;
}

bool log_window__full(const struct log_window *win)
{
	return win->nr > LOG_REORDER_ENTRIES || win->bytes > LOG_REORDER_BYTES;
}

bool log_window__take(struct log_window *win, struct log_entry *entry)
{
	struct log_held *held = *slot(win, 0);

	if (!win->nr)
		return false;
	win->head++;
	win->nr--;
	win->bytes -= held->room + held->entry.name_len;

	*entry = held->entry;
	entry->text = text_of(held);
	entry->name = entry->name ? held->bytes : NULL;
	entry->out_of_order = win->returned && entry->time_ns < win->latest_ns;
	if (!entry->out_of_order)
		win->latest_ns = entry->time_ns;
	free(win->returned);
	win->returned = held;
	return true;
}

void log_window__clear(struct log_window *win)
{
	for (size_t i = 0; i < win->nr; i++)
		free(*slot(win, i));
	free(win->open);
	free(win->returned);
	memset(win, 0, sizeof(*win));
}
