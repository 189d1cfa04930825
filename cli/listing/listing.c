/* Lays out each event's line, and remembers the parts that recur. */
#include "listing/listing.h"

#include "common/process.h"
#include "format/times.h"
#include "listing/detail.h"
#include "listing/line_cache.h"
#include "listing/payloads.h"

enum {
    COUNT_WIDTH = 5,
    ENDING_WIDTH = 17,
    TIME_WIDTH = 16,
};

struct listing {
    struct fields fields;
    unsigned address_width; /* in hex digits */
    const _Atomic(cw_time_unit) *unit;
    struct line_cache cache;
    struct detail detail;
};

static unsigned address_width(const cw_capture *capture)
{
    for (size_t i = 0; i < cw_capture_source_count(capture); i++) {
        const cw_source *source = cw_capture_source(capture, i);
        if (source->protocol == CW_PROTOCOL_ETE ||
            (source->protocol == CW_PROTOCOL_ETM4 && source->core != CW_CORE_M))
            return 16;
    }
    return 8;
}

struct listing *listing_new(const cw_capture *capture, const struct output *output,
                            struct listing_style style)
{
    struct listing *listing = must(calloc(1, sizeof *listing));
    listing->fields = (struct fields){NULL, capture, style.json, output->colour && !style.json};
    listing->address_width = address_width(capture);
    listing->unit = style.unit;
    detail_start(&listing->detail, output, style.instructions, style.source,
                 listing->address_width);
    return listing;
}

void listing_free(struct listing *listing)
{
    line_cache_free(&listing->cache);
    detail_free(&listing->detail);
    free(listing);
}

bool listing_has_shown_source(const struct listing *listing)
{
    return listing->detail.has_shown_line;
}

static const char *style_of(cw_event_type type)
{
    switch (type) {
    case CW_EVENT_GAP:
    case CW_EVENT_UNKNOWN_PATH:
        return STYLE_RED;
    case CW_EVENT_EXCEPTION:
    case CW_EVENT_EXCEPTION_RETURN:
    case CW_EVENT_EXCEPTION_TRACE:
        return STYLE_YELLOW;
    default:
        return STYLE_CYAN;
    }
}

/* The part of a line that the event's type, source and view decide. */
static void add_heading(const struct fields *fields, const cw_event *event)
{
    struct text *text = fields->text;
    const char *type = cw_event_type_name(event->type);
    if (fields->json) {
        json_begin(text);
        field_word(fields, "type", type);
    }
    text_style(text, fields->colour, STYLE_DIM);
    field_source(fields, event->source, event->id);
    if (event->source != CW_NO_SOURCE)
        field_thread(fields, event->view);
    text_style(text, fields->colour, STYLE_PLAIN);
    if (!fields->json && event->type != CW_EVENT_RANGE) {
        text_style(text, fields->colour, style_of(event->type));
        text_add(text, event->type == CW_EVENT_GAP ? "!!!!!!!! " : "-- ");
        text_add(text, type);
    }
}

static void add_json_range(const struct listing *listing, const cw_event *event)
{
    const struct fields *fields = &listing->fields;
    const cw_range *range = &event->range;
    field_hex(fields, "start", range->start);
    field_hex(fields, "end", range->end);
    field_number(fields, "instructions", range->instructions);
    field_word(fields, "isa", cw_isa_name(range->isa));
    json_bool(fields->text, "taken", range->flags & CW_RANGE_TAKEN);
    field_word(fields, "waypoint", cw_waypoint_name(range->waypoint));
    field_place(fields, event->view, range->start);
}

/* Only ETMv3 traces the conditions of instructions that are not waypoints. */
static const char *ending_of(const cw_range *range, cw_protocol protocol)
{
    if (range->flags & CW_RANGE_TAKEN)
        return range->waypoint == CW_WAYPOINT_NONE ? "" : cw_waypoint_name(range->waypoint);
    if (range->waypoint == CW_WAYPOINT_NONE)
        return protocol == CW_PROTOCOL_ETM3 ? "condition failed" : "";
    return "not taken";
}

static void add_text_range(const struct listing *listing, const cw_event *event)
{
    const cw_range *range = &event->range;
    struct text *text = listing->fields.text;
    size_t start = text->size;
    text_hex_digits(text, range->start, 1);
    text_align_right(text, start, listing->address_width);
    text_add(text, "..");
    start = text->size;
    text_hex_digits(text, range->end, 1);
    text_pad(text, start, listing->address_width);

    start = text->size;
    text_char(text, ' ');
    text_decimal(text, range->instructions);
    text_align_right(text, start, COUNT_WIDTH);
    text_add(text, "  ");
    start = text->size;
    text_add(text,
             ending_of(range, cw_capture_source(listing->fields.capture, event->source)->protocol));
    text_pad(text, start, ENDING_WIDTH);
    field_place(&listing->fields, event->view, range->start);
    while (text->bytes[text->size - 1] == ' ')
        text->size--;
}

static void add_range(struct listing *listing, const cw_event *event)
{
    if (listing->fields.json)
        add_json_range(listing, event);
    else
        add_text_range(listing, event);
    detail_add(&listing->detail, &listing->fields, event);
    fields_end(&listing->fields);
}

/* A range's key stands for all of its lines; another event's, for its heading. */
static struct line_key key_of(const cw_event *event)
{
    _Static_assert(offsetof(cw_event, offset) == 8 && sizeof(cw_range) == 24, "a key is 32 bytes");
    uint64_t heading, details;
    memcpy(&heading, event, sizeof heading);
    memcpy(&details, (const char *)&event->range + offsetof(cw_range, instructions),
           sizeof details);
    if (event->type != CW_EVENT_RANGE)
        return (struct line_key){{heading}};
    return (struct line_key){{heading, event->range.start, event->range.end, details}};
}

static __attribute__((noinline)) void add_uncached(struct listing *listing, const cw_event *event)
{
    struct text *text = listing->fields.text;
    struct line_key key = key_of(event);
    size_t start = text->size;
    add_heading(&listing->fields, event);
    if (event->type == CW_EVENT_RANGE)
        add_range(listing, event);
    line_cache_keep(&listing->cache, &key, text, start);
}

static void add_payload(const struct listing *listing, const cw_event *event)
{
    struct fields plain = listing->fields;
    plain.colour = false; /* the whole line has its heading's colour */
    describe_payload(&plain, event);
    text_style(plain.text, listing->fields.colour, STYLE_PLAIN);
    fields_end(&plain);
}

static inline void add_event(struct listing *listing, const cw_event *event)
{
    struct line_key key = key_of(event);
    if (!line_cache_copy(&listing->cache, &key, listing->fields.text))
        add_uncached(listing, event);
    if (event->type != CW_EVENT_RANGE)
        add_payload(listing, event);
}

/* The time is no part of the remembered line: it begins one of text, and ends one of JSON. */
static void add_timed_event(struct listing *listing, const cw_event *event, cw_time_unit unit)
{
    struct text *text = listing->fields.text;
    bool is_range = event->type == CW_EVENT_RANGE;
    if (!listing->fields.json) {
        size_t start = text->size;
        if (is_range)
            text_time(text, unit, event->time);
        text_align_right(text, start, TIME_WIDTH);
        text_add(text, "  ");
    }
    add_event(listing, event);
    if (listing->fields.json && is_range) {
        text->size -= strlen("}\n");
        cell_time(&(struct rows){.text = text}, "time", unit, event->time);
        json_end(text);
    }
}

void listing_add_events(struct listing *listing, const cw_event *events, size_t count,
                        struct text *text)
{
    listing->fields.text = text;
    if (listing->unit) {
        for (size_t i = 0; i < count; i++)
            add_timed_event(listing, &events[i], *listing->unit);
        return;
    }
    for (const cw_event *event = events; event < events + count; event++)
        add_event(listing, event);
}
