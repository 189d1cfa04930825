/* A growing buffer of text, and fast ways to add to it. Zeroed, it is empty. The library's exports
 * and the command share this folder. */
#ifndef FORMAT_TEXT_H
#define FORMAT_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct text {
    char *bytes;
    size_t size, capacity;
    bool failed; /* memory ran out, so something is missing */
};

/* Called when memory runs out. It does nothing, unless a program defines its own. */
void text_out_of_memory(void);

/* False if out of memory. */
bool text_grow(struct text *text, size_t room);
void text_free(struct text *text);

/* Makes room for more than `room` further bytes. False if out of memory. */
static inline bool text_make_room(struct text *text, size_t room)
{
    return __builtin_expect(text->capacity - text->size > room, 1) || text_grow(text, room);
}

static inline void text_bytes(struct text *text, const void *bytes, size_t size)
{
    if (!text_make_room(text, size))
        return;
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
}

/* For the program's own words. What comes from an input needs text_escaped. */
static inline void text_add(struct text *text, const char *string)
{
    text_bytes(text, string, strlen(string));
}

static inline void text_char(struct text *text, char character)
{
    text_bytes(text, &character, 1);
}

/* The text as a C string, until the next addition. */
static inline const char *text_terminated(struct text *text)
{
    if (!text_make_room(text, 0))
        return "";
    text->bytes[text->size] = 0;
    return text->bytes;
}

void text_decimal(struct text *text, uint64_t value);
/* 1,234,567 */
void text_grouped(struct text *text, uint64_t value);
/* "1 gap", "1,200 gaps" */
void text_amount(struct text *text, uint64_t amount, const char *unit);
/* With no prefix, and zeros in front up to `least_digits`. */
void text_hex_digits(struct text *text, uint64_t value, unsigned least_digits);

static inline void text_hex(struct text *text, uint64_t value)
{
    text_add(text, "0x");
    text_hex_digits(text, value, 1);
}

/* For what is printed seldom. */
void text_printf(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vprintf(struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Add spaces after or before what has been added since `start`, to fill `width` columns. */
void text_pad(struct text *text, size_t start, size_t width);
void text_align_right(struct text *text, size_t start, size_t width);

/* For a terminal: control characters, line ends among them, and invalid UTF-8 become \xNN. */
void text_escaped_bytes(struct text *text, const char *bytes, size_t size);
void text_escaped(struct text *text, const char *string);

#endif
