/* Writes one record a line, as text or as JSON, so that each event and packet is described once:
 *
 *     exception IRQ return=0x2000      {"type":"exception","name":"IRQ","return":"0x2000"} */
#ifndef CLI_FIELDS_H
#define CLI_FIELDS_H

#include <corewalk/corewalk.h>

#include "common/text.h"

struct fields {
    struct text *text;
    const cw_capture *capture;
    bool json;
    bool colour;
};

static inline void field_key(const struct fields *fields, const char *key)
{
    if (fields->json) {
        json_key(fields->text, key);
    } else {
        text_char(fields->text, ' ');
        text_add(fields->text, key);
        text_char(fields->text, '=');
    }
}

static inline void field_quote(const struct fields *fields)
{
    if (fields->json)
        text_char(fields->text, '"');
}

static inline void field_number(const struct fields *fields, const char *key, uint64_t value)
{
    field_key(fields, key);
    text_decimal(fields->text, value);
}

static inline void field_hex(const struct fields *fields, const char *key, uint64_t value)
{
    field_key(fields, key);
    field_quote(fields);
    text_hex(fields->text, value);
    field_quote(fields);
}

/* `word` is one of the library's names, which need no escaping. */
static inline void field_word(const struct fields *fields, const char *key, const char *word)
{
    field_key(fields, key);
    field_quote(fields);
    text_add(fields->text, word);
    field_quote(fields);
}

/* The same for a word that speaks for itself: text leaves out the key. */
static inline void field_label(const struct fields *fields, const char *key, const char *word)
{
    if (fields->json) {
        field_word(fields, key, word);
    } else {
        text_char(fields->text, ' ');
        text_add(fields->text, word);
    }
}

/* Left out when false. */
static inline void field_flag(const struct fields *fields, const char *key, bool value)
{
    if (value && fields->json)
        json_bool(fields->text, key, true);
    else if (value)
        field_label(fields, key, key);
}

/* A time in ticks, as seconds if the capture has a clock; otherwise nothing. */
void field_seconds(const struct fields *fields, uint64_t ticks);

/* The trace ID and CPU: the start of a line of text, or members. */
void field_source(const struct fields *fields, uint16_t source, uint8_t id);

/* The process and thread, if they are known. */
void field_thread(const struct fields *fields, uint32_t view);

/* What is at an address: "main+0x10 (app 0x910)". The part in brackets, a module and the address
 * that nm gives, is there if the module was relocated; text also names a module for want of a
 * function. */
void field_place(const struct fields *fields, uint32_t view, uint64_t address);

/* An address of code and its place; nothing for CW_NO_ADDRESS. */
void field_address(const struct fields *fields, const char *key, uint32_t view, uint64_t address);

static inline void fields_end(const struct fields *fields)
{
    if (fields->json)
        json_end(fields->text);
    else
        text_char(fields->text, '\n');
}

#endif
