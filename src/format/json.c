#include "format/json.h"

#include "format/character.h"

/* Adds as many of the characters as fit in `most` bytes, and says whether that was all. */
static bool add_characters(struct text *text, const char *bytes, size_t most)
{
    size_t start = text->size;
    for (const char *end = bytes + strlen(bytes); bytes < end;) {
        struct character character = first_character(bytes, end - bytes);
        size_t before = text->size;
        if (character.code == '"' || character.code == '\\') {
            text_char(text, '\\');
            text_char(text, *bytes);
        } else if (character.code == '<' || (!character.shown && character.code <= 0xffff)) {
            text_add(text, "\\u");
            text_hex_digits(text, character.code, 4);
        } else {
            text_bytes(text, bytes, character.size);
        }
        if (text->size - start > most) {
            text->size = before;
            return false;
        }
        bytes += character.size;
    }
    return true;
}

void json_short_string(struct text *text, const char *key, const char *string, size_t most)
{
    if (!string) {
        json_null(text, key);
        return;
    }
    json_open_string(text, key);
    if (!add_characters(text, string, most - strlen("\"…\"")))
        text_add(text, "…");
    json_end_string(text);
}

void json_string(struct text *text, const char *key, const char *string)
{
    json_short_string(text, key, string, SIZE_MAX);
}

void json_numbers(struct text *text, const char *key, const uint64_t *numbers, size_t count)
{
    json_array(text, key);
    for (size_t i = 0; i < count; i++)
        json_number(text, NULL, numbers[i]);
    json_end_array(text);
}

struct text *json_gather(struct text *array)
{
    if (!array->size)
        text_char(array, '[');
    return array;
}

void json_gathered(struct text *text, const char *key, const struct text *array)
{
    json_key(text, key);
    if (array->size)
        text_bytes(text, array->bytes, array->size);
    else
        text_char(text, '[');
    json_end_array(text);
    text->failed |= array->failed;
}
