/* corewalk packets: the packets, or one source's bare bytes. */
#include "common/command.h"
#include "listing/fields.h"
#include "listing/line_cache.h"
#include "listing/parallel_writer.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_RAW,
};

enum {
    OFFSET_DIGITS = 8,
    BYTES_WIDTH = 28, /* nine bytes, as in a long address */
};

static void add_atoms(const struct fields *fields, const cw_field *field)
{
    field_key(fields, field->name);
    field_quote(fields);
    for (uint64_t atoms = field->value; atoms > 1; atoms >>= 1)
        text_char(fields->text, atoms & 1 ? 'E' : 'N');
    field_quote(fields);
}

static void add_field(const struct fields *fields, const cw_field *field)
{
    switch (field->format) {
    case CW_FIELD_DECIMAL:
        field_number(fields, field->name, field->value);
        break;
    case CW_FIELD_HEX:
        field_hex(fields, field->name, field->value);
        break;
    case CW_FIELD_ATOMS:
        add_atoms(fields, field);
        break;
    case CW_FIELD_TEXT:
        field_word(fields, field->name, field->text);
        break;
    }
}

static void add_bytes(const struct fields *fields, const cw_packet *packet)
{
    for (size_t i = 0; i < packet->size && i < CW_PACKET_MAX_BYTES; i++) {
        text_hex_digits(fields->text, packet->bytes[i], 2);
        if (!fields->json)
            text_char(fields->text, ' ');
    }
}

/* A packet's own fields are in an object, since one may be called "type" or "offset". */
static void start_json(const struct fields *fields, const cw_packet *packet)
{
    json_begin(fields->text);
    field_word(fields, "type", packet->name);
    field_source(fields, packet->source, packet->id);
    json_open_string(fields->text, "bytes");
    add_bytes(fields, packet);
    json_end_string(fields->text);
    json_object(fields->text, "fields");
}

static void start_text(const struct fields *fields, const cw_packet *packet)
{
    struct text *text = fields->text;
    text_add(text, "  ");
    field_source(fields, packet->source, packet->id);
    size_t start = text->size;
    add_bytes(fields, packet);
    text_pad(text, start, BYTES_WIDTH);
    if (fields->colour)
        text_add(text, strcmp(packet->name, "bad-packet") ? STYLE_PLAIN STYLE_CYAN : STYLE_RED);
    text_add(text, packet->name);
    text_style(text, fields->colour, STYLE_PLAIN);
}

/* All of the line but the offset. */
static void describe(const struct fields *fields, const cw_packet *packet)
{
    if (fields->json)
        start_json(fields, packet);
    else
        start_text(fields, packet);
    for (size_t i = 0; i < packet->field_count; i++)
        add_field(fields, &packet->fields[i]);
    if (fields->json)
        json_end_object(fields->text);
}

/* Most packets are atoms or short addresses, which recur, and are small enough to be a key. */
static void describe_once(const struct fields *fields, struct line_cache *cache,
                          const cw_packet *packet)
{
    if (packet->size > sizeof(uint32_t) || packet->field_count > 2) {
        describe(fields, packet);
        return;
    }
    uint64_t identity = (uint64_t)packet->source << 16 | packet->field_count << 8 | packet->size;
    for (size_t i = 0; i < sizeof(uint32_t); i++)
        identity = identity << 8 | (i < packet->size ? packet->bytes[i] : 0);
    struct line_key key = {{identity, packet->field_count > 0 ? packet->fields[0].value : 0,
                            (uintptr_t)packet->name,
                            packet->field_count > 1 ? packet->fields[1].value : 0}};
    size_t start = fields->text->size;
    if (!line_cache_copy(cache, &key, fields->text)) {
        describe(fields, packet);
        line_cache_keep(cache, &key, fields->text, start);
    }
}

static void add_packet(const struct fields *fields, struct line_cache *cache,
                       const cw_packet *packet)
{
    text_style(fields->text, fields->colour, STYLE_DIM);
    if (!fields->json)
        text_hex_digits(fields->text, packet->offset, OFFSET_DIGITS);
    describe_once(fields, cache, packet);
    if (fields->json)
        field_hex(fields, "offset", packet->offset);
    fields_end(fields);
}

struct formatter {
    struct fields fields;
    struct line_cache cache;
};

static size_t read_packets(struct input *input, void *packets, size_t capacity)
{
    return input_read_packets(input, packets, capacity);
}

static void *new_formatter(const struct input *input)
{
    bool json = input->options->format == FORMAT_JSON;
    struct formatter *formatter = must(calloc(1, sizeof *formatter));
    formatter->fields = (struct fields){NULL, input->capture, json, input->output->colour && !json};
    return formatter;
}

static void add_packets(void *self, const void *packets, size_t count, struct text *text)
{
    struct formatter *formatter = self;
    formatter->fields.text = text;
    for (size_t i = 0; i < count; i++)
        add_packet(&formatter->fields, &formatter->cache, (const cw_packet *)packets + i);
}

static void free_formatter(void *self)
{
    line_cache_free(&((struct formatter *)self)->cache);
    free(self);
}

static int list_packets(struct input *input)
{
    static const struct listing_format work = {sizeof(cw_packet), read_packets, new_formatter,
                                               add_packets, free_formatter};
    if (input->live && option_count(input->options, SELECTION_OPTIONS & ~OPTION_BIT(OPTION_CPU)))
        usage_error(input->options,
                    "packets are selected in two passes, so save the stream to a file first");
    input_start(input, CW_DECODE_PACKETS);
    write_in_parallel(&work, input);
    return input_conclude(input);
}

static void say_absent(const cw_extractor *extractor, unsigned id)
{
    struct text others = {0};
    for (unsigned other = 0; other < CW_TRACE_ID_COUNT; other++)
        if (cw_extractor_has_met(extractor, other))
            text_printf(&others, "%s%u", others.size ? ", " : "; the input holds ID ", other);
    say("id-absent: There is no trace for ID %u%s.", id, text_terminated(&others));
    text_free(&others);
}

/* No decoder is there to give findings, and a wrong guess at the framing would change the bytes. */
static void say_inferred_framing(const cw_capture *capture)
{
    const cw_setting *settings;
    size_t count = cw_capture_inferred(capture, &settings);
    for (size_t i = 0; i < count; i++)
        for (int id = OPTION_FRAMING; id <= OPTION_SWAP_WORDS; id++)
            if (strcmp(settings[i].option, option_table[id].name) == 0)
                say("inferred --%s %s", settings[i].option, settings[i].value);
}

static int write_bytes(struct input *input, struct output *output)
{
    unsigned id = option_number(input->options, OPTION_ID, 0, CW_TRACE_ID_COUNT - 1, 0);
    cw_extractor *extractor;
    check(cw_extractor_new(input->capture, id, &extractor));
    say_inferred_framing(input->capture);
    defer_interrupt();
    while (!cw_extractor_done(extractor)) {
        if (!input_pace(input, cw_extractor_progress(extractor)))
            cw_extractor_finish(extractor);
        const uint8_t *bytes;
        size_t size;
        input_check(input, cw_extractor_read(extractor, &bytes, &size));
        output_write(output, bytes, size);
    }
    show_status_line("");
    bool met = cw_extractor_has_met(extractor, id);
    if (!met)
        say_absent(extractor, id);
    cw_extractor_free(extractor);
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct options *options, struct output *output)
{
    bool raw = options->format == FORMAT_RAW;
    if (raw && (option_count(options, OPTION_BIT(OPTION_ID)) != 1 ||
                option_count(options, SELECTION_OPTIONS)))
        usage_error(options, "--format raw needs one --id, and takes no other selection");
    if (raw && output->terminal)
        usage_error(options, "raw bytes are not for a terminal: give -o FILE, or a pipe");
    struct input input;
    input_open(&input, options, options->inputs[0], output);
    int status = raw ? write_bytes(&input, output) : list_packets(&input);
    input_close(&input);
    return status;
}

const struct command packets_command = {
    .name = "packets",
    .summary = "the packets",
    .description =
        "Lists the packets, each with its offset in the file, its source and its bytes.\n"
        "It needs no image. With --id N, --format raw writes all of that ID's bytes,\n"
        "without their framing, whatever the protocol.",
    .formats = (const char *const[]){"text", "json", "raw", NULL},
    .options = INPUT_OPTIONS,
    .run = run,
};
