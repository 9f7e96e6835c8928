/* SPDX-License-Identifier: GPL-2.0 */
/* Print text that someone else chose, so that it stays text in a terminal and in JSON. */
#ifndef __LIBCLOCKS_ESCAPE_H
#define __LIBCLOCKS_ESCAPE_H

#include <stdio.h>

/*
 * Print @text on one line. Control characters other than tab, characters that
 * reorder a line and bytes that are not UTF-8 become backslash escapes.
 */
void escape__print_text(FILE *out, const char *text, size_t len);
/* The same, into @size bytes at @buf. What does not fit is dropped. */
void escape__text(char *buf, size_t size, const char *text);

/* Print @text as a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void escape__print_json(FILE *out, const char *text, size_t len);
/* Print @json, which is JSON already. Only what is not ASCII is escaped, if it needs to be. */
void escape__print_json_text(FILE *out, const char *json, size_t len);

#endif /* __LIBCLOCKS_ESCAPE_H */
