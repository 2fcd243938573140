#include "io/text.h"

#include <stdint.h>
#include <string.h>

locale_t pal_enter_c_locale(void)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

void pal_leave_c_locale(locale_t callers)
{
    freelocale(uselocale(callers));
}

bool pal_is_printable(const char *name)
{
    static const uint32_t least[] = {' ', 0x80, 0x800, 0x10000}; /* by bytes after the first */
    for (const uint8_t *at = (const uint8_t *)name; *at;) {
        const int more = (*at >= 0xc0) + (*at >= 0xe0) + (*at >= 0xf0);
        if (*at >= 0xf8 || (*at & 0xc0) == 0x80)
            return false;
        uint32_t code = *at++ & (0x7fU >> more);
        for (int i = 0; i < more; i++) {
            if ((*at & 0xc0) != 0x80)
                return false;
            code = code << 6 | (*at++ & 0x3fU);
        }
        if (code < least[more] || (code >= 0x7f && code < 0xa0) || code > 0x10ffff ||
            code >> 11 == 0xd800 >> 11 || code >> 1 == 0xfffe >> 1)
            return false;
    }
    return *name;
}

void pal_write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
    }
}

/* An apostrophe in front keeps a spreadsheet from running the name as a formula. */
void pal_write_heading(FILE *stream, const char *name, const char *ending)
{
    const char *quote = strpbrk(name, ",;\"\r\n") ? "\"" : "";
    const char first = name[strspn(name, " ")];
    fprintf(stream, "%s%s", quote, first && strchr("=+-@", first) ? "'" : "");
    for (const char *at = name; *at; at++) {
        if (*at == '"')
            fputc('"', stream);
        fputc(*at, stream);
    }
    fprintf(stream, "%s%s", ending, quote);
}

void pal_write_wrench_headings(FILE *stream, const char *name)
{
    for (int k = 0; k < 6; k++) {
        fputc(',', stream);
        pal_write_heading(stream, name, (char[]){'_', "ft"[k / 3], "xyz"[k % 3], 0});
    }
}
