#include "console/transcript.h"

#include <unistr.h>

#include "common/process.h"
#include "console/colour_code.h"
#include "format/times.h"
#include "listing/fields.h"

/* Past these a line is given out early, so that memory does not grow with the trace. */
enum {
    LINE_LIMIT = 4096,
    OPEN_LINE_LIMIT = 256,
    TIME_WIDTH = 15,
    INCOMPLETE_CHARACTER = -2, /* from u8_mbtoucr */
};

struct line {
    cw_event first; /* the write that began it */
    struct text text;
};

struct transcript {
    struct fields fields;
    struct transcript_style style;
    bool is_coloured; /* the current line has set a colour */
    bool has_source, has_plain, within_plain_line;
    uint16_t first_source;
    struct line plain; /* holds at most an incomplete character or colour code */
    size_t count;
    struct line lines[OPEN_LINE_LIMIT]; /* oldest first; those past `count` keep their memory */
};

struct transcript *transcript_new(const cw_capture *capture, struct text *text,
                                  struct transcript_style style)
{
    struct transcript *transcript = must(calloc(1, sizeof *transcript));
    transcript->fields = (struct fields){.text = text, .capture = capture, .json = style.json};
    transcript->style = style;
    return transcript;
}

static bool same_channel(const cw_event *a, const cw_event *b)
{
    return a->source == b->source && a->stimulus.master == b->stimulus.master &&
           a->stimulus.channel == b->stimulus.channel;
}

static bool is_itm(const struct transcript *transcript, const cw_event *event)
{
    return cw_capture_source(transcript->fields.capture, event->source)->protocol ==
           CW_PROTOCOL_ITM;
}

/* Empties `from`. Tabs are harmless, and part of what the program meant to show. */
static void move_escaped(struct transcript *transcript, struct text *from)
{
    struct text *to = transcript->fields.text;
    const char *next = text_terminated(from);
    for (const char *control = next; (control = strpbrk(control, "\t\033")); control++) {
        size_t length = *control == '\t'           ? 1
                        : transcript->style.colour ? colour_code_length(control)
                                                   : 0;
        if (!length)
            continue;
        text_escaped_bytes(to, next, control - next);
        text_bytes(to, control, length);
        transcript->is_coloured |= length > 1;
        next = control + length;
    }
    text_escaped(to, next);
    from->size = 0;
}

static void add_time(struct transcript *transcript, const cw_event *event)
{
    struct text *text = transcript->fields.text;
    const cw_capture *capture = transcript->fields.capture;
    if (!transcript->style.times)
        return;
    size_t start = text->size;
    if (event->stimulus.time == CW_NO_TIME)
        text_char(text, '?');
    else
        text_time(text, cw_capture_clock(capture) ? CW_TIME_NANOSECONDS : CW_TIME_TICKS,
                  cw_capture_nanoseconds(capture, event->stimulus.time));
    text_align_right(text, start, TIME_WIDTH);
    text_add(text, "  ");
}

static void add_line_feed(struct transcript *transcript)
{
    text_style(transcript->fields.text, transcript->is_coloured, STYLE_PLAIN);
    text_char(transcript->fields.text, '\n');
    transcript->is_coloured = transcript->within_plain_line = false;
}

static void add_json_line(const struct fields *fields, struct line *line)
{
    const cw_stimulus *stimulus = &line->first.stimulus;
    json_begin(fields->text);
    field_word(fields, "type", "line");
    field_source(fields, line->first.source, line->first.id);
    field_number(fields, "master", stimulus->master);
    field_number(fields, "channel", stimulus->channel);
    if (stimulus->time != CW_NO_TIME) {
        field_hex(fields, "time", stimulus->time);
        field_seconds(fields, stimulus->time);
    }
    json_string(fields->text, "text", text_terminated(&line->text));
    fields_end(fields);
    line->text.size = 0;
}

static void add_labelled_line(struct transcript *transcript, struct line *line)
{
    struct text *text = transcript->fields.text;
    const cw_event *first = &line->first;
    if (transcript->within_plain_line)
        add_line_feed(transcript);
    add_time(transcript, first);
    text_char(text, '[');
    if (first->source != transcript->first_source)
        text_printf(text, "id %u ", first->id);
    if (!is_itm(transcript, first)) {
        text_decimal(text, first->stimulus.master);
        text_char(text, ':');
    }
    text_decimal(text, first->stimulus.channel);
    text_add(text, "] ");
    move_escaped(transcript, &line->text);
    add_line_feed(transcript);
}

static void end_line(struct transcript *transcript, struct line *line)
{
    if (transcript->fields.json)
        add_json_line(&transcript->fields, line);
    else
        add_labelled_line(transcript, line);

    struct line spare = *line;
    struct line *last = &transcript->lines[--transcript->count];
    memmove(line, line + 1, (last - line) * sizeof *line);
    *last = spare;
}

static struct line *find_line(struct transcript *transcript, const cw_event *event)
{
    for (size_t i = transcript->count; i--;)
        if (same_channel(&transcript->lines[i].first, event))
            return &transcript->lines[i];
    return NULL;
}

static struct line *open_line(struct transcript *transcript, const cw_event *event)
{
    struct line *line = find_line(transcript, event);
    if (line)
        return line;
    if (transcript->count == OPEN_LINE_LIMIT)
        end_line(transcript, transcript->lines);
    line = &transcript->lines[transcript->count++];
    line->first = *event;
    return line;
}

/* Returns the line, or NULL if that ended it. */
static struct line *add_to_line(struct transcript *transcript, struct line *line, char byte)
{
    if (byte != '\n')
        text_char(&line->text, byte);
    if (byte != '\n' && line->text.size < LINE_LIMIT)
        return line;
    end_line(transcript, line);
    return NULL;
}

static void add_plain(struct transcript *transcript, const cw_event *event, char byte)
{
    struct text *held = &transcript->plain.text, *text = transcript->fields.text;
    ucs4_t character;
    if (!transcript->within_plain_line)
        add_time(transcript, event);
    transcript->within_plain_line = true;
    if (byte == '\n') {
        move_escaped(transcript, held);
        add_line_feed(transcript);
        return;
    }
    if (!held->size && byte >= ' ' && byte <= '~') {
        text_char(text, byte);
        return;
    }
    /* A byte that cannot continue what is held shows that it will never be complete. */
    if (held->size &&
        !(*held->bytes == '\033' ? byte >= ' ' && byte <= '~' : (byte & 0xc0) == 0x80))
        move_escaped(transcript, held);
    text_char(held, byte);
    if (u8_mbtoucr(&character, (const uint8_t *)held->bytes, held->size) != INCOMPLETE_CHARACTER &&
        !(transcript->style.colour && may_become_colour_code(text_terminated(held))))
        move_escaped(transcript, held);
}

static bool is_plain(struct transcript *transcript, const cw_event *event)
{
    if (!transcript->has_source)
        transcript->first_source = event->source;
    transcript->has_source = true;
    if (!transcript->has_plain && !transcript->fields.json &&
        (transcript->style.one_channel ||
         (is_itm(transcript, event) && !event->stimulus.channel))) {
        transcript->plain.first = *event;
        transcript->has_plain = true;
    }
    return transcript->has_plain && same_channel(&transcript->plain.first, event);
}

void transcript_add(struct transcript *transcript, const cw_event *event)
{
    bool plain = is_plain(transcript, event);
    if (!event->stimulus.bits) {
        /* Linux ends each STM message with a flag. */
        struct line *line = find_line(transcript, event);
        if (line)
            end_line(transcript, line);
        else if (plain && transcript->within_plain_line)
            add_plain(transcript, event, '\n');
    }
    struct line *open = NULL;
    for (uint64_t rest = event->stimulus.value; rest; rest >>= 8) {
        char byte = (char)rest;
        /* Zeros pad a character that was written as a word. */
        if (!byte || byte == '\r')
            continue;
        if (plain)
            add_plain(transcript, event, byte);
        else
            open = add_to_line(transcript, open ?: open_line(transcript, event), byte);
    }
}

void transcript_close(struct transcript *transcript)
{
    move_escaped(transcript, &transcript->plain.text);
    while (transcript->count)
        end_line(transcript, transcript->lines);
    if (transcript->within_plain_line)
        add_line_feed(transcript);
    for (size_t i = 0; i < OPEN_LINE_LIMIT; i++)
        text_free(&transcript->lines[i].text);
    text_free(&transcript->plain.text);
    free(transcript);
}
