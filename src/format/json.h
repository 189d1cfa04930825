/* The one writer of JSON. It adds commas itself, by looking at the last byte of the text, so a text
 * may be written out and emptied after any whole value.
 *
 *     json_begin(text);                       {
 *     json_array(text, "rows");               "rows":[
 *     json_object(text, NULL);                {
 *     json_number(text, "calls", 3);          "calls":3
 *     json_end_object(text);                  }
 *     json_end_array(text);                   ]
 *     json_end(text);                         } and a newline
 *
 * A key is one of the program's own words, or NULL for an element of an array. */
#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H

#include "format/text.h"

/* Starts a member or an element, whose value the caller adds. */
static inline void json_key(struct text *text, const char *key)
{
    if (!text->size || text->bytes[text->size - 1] != (key ? '{' : '['))
        text_char(text, ',');
    if (key) {
        text_char(text, '"');
        text_add(text, key);
        text_add(text, "\":");
    }
}

static inline void json_object(struct text *text, const char *key)
{
    json_key(text, key);
    text_char(text, '{');
}

static inline void json_end_object(struct text *text)
{
    text_char(text, '}');
}

static inline void json_array(struct text *text, const char *key)
{
    json_key(text, key);
    text_char(text, '[');
}

static inline void json_end_array(struct text *text)
{
    text_char(text, ']');
}

/* The outermost object of a document, or of a line of JSON Lines. */
static inline void json_begin(struct text *text)
{
    text_char(text, '{');
}

static inline void json_end(struct text *text)
{
    text_add(text, "}\n");
}

/* Opens an object that is an element of an array, on a line of its own. */
static inline void json_object_on_line(struct text *text)
{
    json_key(text, NULL);
    text_add(text, "\n{");
}

static inline void json_number(struct text *text, const char *key, uint64_t value)
{
    json_key(text, key);
    text_decimal(text, value);
}

static inline void json_bool(struct text *text, const char *key, bool value)
{
    json_key(text, key);
    text_add(text, value ? "true" : "false");
}

static inline void json_null(struct text *text, const char *key)
{
    json_key(text, key);
    text_add(text, "null");
}

/* A string that the caller adds between these two. It must need no escaping. */
static inline void json_open_string(struct text *text, const char *key)
{
    json_key(text, key);
    text_char(text, '"');
}

static inline void json_end_string(struct text *text)
{
    text_char(text, '"');
}

/* Addresses are strings, since readers take numbers for doubles and would lose their low bits. */
static inline void json_hex(struct text *text, const char *key, uint64_t value)
{
    json_open_string(text, key);
    text_hex(text, value);
    json_end_string(text);
}

/* Any string; NULL is null, and invalid UTF-8 becomes U+FFFD. It is also safe in an HTML script
 * element. */
void json_string(struct text *text, const char *key, const char *string);

/* The same, but one that would take over `most` bytes is cut short and ends in an ellipsis. */
void json_short_string(struct text *text, const char *key, const char *string, size_t most);

void json_numbers(struct text *text, const char *key, const uint64_t *numbers, size_t count);

/* An array can be gathered apart, in a text that starts zeroed. json_gather gives the text to add
 * the next element to, and json_gathered adds the whole array to a document. */
struct text *json_gather(struct text *array);
void json_gathered(struct text *text, const char *key, const struct text *array);

#endif
