/* Numbers, columns and escaping. */
#include "format/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <uniwidth.h>

#include "format/character.h"

__attribute__((weak)) void text_out_of_memory(void)
{
}

static bool fail(struct text *text)
{
    text_out_of_memory();
    text->failed = true;
    return false;
}

bool text_grow(struct text *text, size_t room)
{
    size_t capacity = 2 * (text->size + room) + 64;
    char *bytes = realloc(text->bytes, capacity);
    if (!bytes)
        return fail(text);
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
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
    if (!text_make_room(text, digits))
        return;
    char *start = text->bytes + text->size;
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
    if (!text_make_room(text, digits))
        return;
    char *start = text->bytes + text->size;
    text->size += digits;
    for (; digits--; value >>= 4)
        start[digits] = "0123456789abcdef"[value & 15];
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    char *string;
    if (vasprintf(&string, format, arguments) < 0) {
        fail(text);
        return;
    }
    text_add(text, string);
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
    if (!text_make_room(text, spaces))
        return;
    memset(text->bytes + text->size, ' ', spaces);
    text->size += spaces;
}

void text_align_right(struct text *text, size_t start, size_t width)
{
    size_t spaces = columns_short(text, start, width);
    if (!text_make_room(text, spaces))
        return;
    memmove(text->bytes + start + spaces, text->bytes + start, text->size - start);
    memset(text->bytes + start, ' ', spaces);
    text->size += spaces;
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
