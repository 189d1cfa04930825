/* Numbers, columns and escaping. */
#include "common/text.h"

#include <stdio.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "common/process.h"

void text_grow(struct text *text, size_t room)
{
    text->capacity = 2 * (text->size + room) + 64;
    text->bytes = must(realloc(text->bytes, text->capacity));
}

void text_free(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}

void text_decimal(struct text *text, uint64_t value)
{
    unsigned digits = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        digits++;
    char *start = text_reserve(text, digits);
    text->size += digits;
    for (; digits--; value /= 10)
        start[digits] = (char)('0' + value % 10);
}

void text_grouped(struct text *text, uint64_t value)
{
    uint64_t unit = 1;
    while (value / unit >= 1000)
        unit *= 1000;
    text_decimal(text, value / unit);
    while (unit /= 1000) {
        unsigned group = value / unit % 1000;
        const char digits[] = {',', '0' + group / 100, '0' + group / 10 % 10, '0' + group % 10};
        text_bytes(text, digits, sizeof digits);
    }
}

void text_amount(struct text *text, uint64_t amount, const char *unit)
{
    text_grouped(text, amount);
    text_printf(text, " %s%s", unit, amount == 1 ? "" : "s");
}

void text_hex_digits(struct text *text, uint64_t value, unsigned least_digits)
{
    unsigned digits = (67 - __builtin_clzll(value | 1)) / 4;
    if (digits < least_digits)
        digits = least_digits;
    char *start = text_reserve(text, digits);
    text->size += digits;
    for (; digits--; value >>= 4)
        start[digits] = "0123456789abcdef"[value & 15];
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    char *string;
    text_add(text, must(vasprintf(&string, format, arguments) < 0 ? NULL : string));
    free(string);
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

static size_t columns_short(const struct text *text, size_t start, size_t width)
{
    size_t used = text->size - start;
    for (size_t i = start; i < text->size; i++)
        if (text->bytes[i] & 0x80) {
            used = u8_width((const uint8_t *)text->bytes + start, used, "UTF-8");
            break;
        }
    return used < width ? width - used : 0;
}

void text_pad(struct text *text, size_t start, size_t width)
{
    size_t spaces = columns_short(text, start, width);
    memset(text_reserve(text, spaces), ' ', spaces);
    text->size += spaces;
}

void text_align_right(struct text *text, size_t start, size_t width)
{
    size_t spaces = columns_short(text, start, width);
    text_reserve(text, spaces);
    memmove(text->bytes + start + spaces, text->bytes + start, text->size - start);
    memset(text->bytes + start, ' ', spaces);
    text->size += spaces;
}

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

void text_escaped_bytes(struct text *text, const char *bytes, size_t size)
{
    const char *end = bytes + size, *plain = bytes;
    while (plain < end && *plain >= ' ' && *plain <= '~')
        plain++;
    text_bytes(text, bytes, plain - bytes);
    for (bytes = plain; bytes < end;) {
        struct character character = first_character(bytes, end - bytes);
        for (; character.size--; bytes++) {
            if (character.shown) {
                text_char(text, *bytes);
            } else {
                text_add(text, "\\x");
                text_hex_digits(text, (uint8_t)*bytes, 2);
            }
        }
    }
}

void text_escaped(struct text *text, const char *string)
{
    text_escaped_bytes(text, string, strlen(string));
}

void text_json_bytes(struct text *text, const char *bytes, size_t size)
{
    text_char(text, '"');
    for (const char *end = bytes + size; bytes < end;) {
        struct character character = first_character(bytes, end - bytes);
        if (character.code == '"' || character.code == '\\') {
            text_char(text, '\\');
            text_char(text, *bytes);
        } else if (character.code == '<' || (!character.shown && character.code <= 0xffff)) {
            text_add(text, "\\u");
            text_hex_digits(text, character.code, 4);
        } else {
            text_bytes(text, bytes, character.size);
        }
        bytes += character.size;
    }
    text_char(text, '"');
}

void text_json(struct text *text, const char *string)
{
    if (string)
        text_json_bytes(text, string, strlen(string));
    else
        text_add(text, "null");
}
