/* Reads UTF-8 that may be invalid or hostile. */
#ifndef FORMAT_CHARACTER_H
#define FORMAT_CHARACTER_H

#include <stdbool.h>
#include <unictype.h>
#include <unistr.h>

struct character {
    ucs4_t code; /* U+FFFD for a byte that is not UTF-8 */
    size_t size;
    bool shown; /* it does nothing to a terminal but appear */
};

static inline struct character first_character(const char *bytes, size_t size)
{
    ucs4_t code = (uint8_t)*bytes;
    if (code < 0x80)
        return (struct character){code, 1, code >= ' ' && code != 0x7f};
    int length = u8_mbtoucr(&code, (const uint8_t *)bytes, size);
    if (length < 0)
        return (struct character){0xfffd, 1, false};
    return (struct character){code, length,
                              uc_is_print(code) && !uc_is_property_bidi_control(code)};
}

#endif
