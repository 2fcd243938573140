/* Numbers and names in text files. */
#ifndef PAL_IO_TEXT_H
#define PAL_IO_TEXT_H

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>

/* Sets the locale of this thread alone to "C". Returns the one it had, or 0 on failure. */
locale_t pal_enter_c_locale(void);
void pal_leave_c_locale(locale_t callers);

/* Whether XML can hold the name: UTF-8, not empty, and without control characters. */
bool pal_is_printable(const char *name);

/* Writes text that stands in XML, as an attribute's value or between tags. */
void pal_write_escaped(FILE *stream, const char *text);

/* Writes a name and its ending as one field of a CSV file's header. */
void pal_write_heading(FILE *stream, const char *name, const char *ending);

/* Writes ,NAME_fx and so on to ,NAME_tz in a CSV file's header. */
void pal_write_wrench_headings(FILE *stream, const char *name);

#endif
