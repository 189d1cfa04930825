/* Samples a dump whose layout is known, and gives the capture a source for each trace ID. */
#include "capture/defaults.h"
#include "capture/infer/inference.h"
#include "capture/infer/phase.h"
#include "protocol/etm4/packet.h"

enum {
    WINDOW_COUNT = 6,
    LEAST_MESSAGES = 4, /* packets, for an ITM with no sync that is not the main source */
    LEAST_SOURCE = 64,  /* bytes, for an ID that nothing fits to count as a source */
    DATA_ADDRESSES_AND_VALUES = 3 << 16, /* in TRCCONFIGR */
};

static void add_window(struct inference *inference, struct stretch piece, uint64_t position)
{
    cw_framing framing = inference->layout_fit.layout.framing;
    position = MAX(position, piece.position);
    position -= (position - piece.position) % WINDOW_ALIGNMENT;
    /* A barrier may have changed the phase. */
    if (framing == CW_FRAMING_FRAMES && position != piece.position)
        position =
            next_frame(position, phase_at(&inference->dump, position, position % FRAME_SIZE));
    uint64_t size = MIN(WINDOW_SIZE, piece.position + piece.size - position);
    sample_add(&inference->sample, &inference->dump, framing, (struct stretch){position, size});
}

/* Samples all of a small dump, or evenly spaced windows of a large one. */
static void take_sample(struct inference *inference)
{
    const struct dump *dump = &inference->dump;
    cw_framing framing = inference->layout_fit.layout.framing;
    const struct stretch *last = &inference->pieces.items[inference->pieces.count - 1];
    uint64_t end = MIN(last->position + last->size, dump->size);
    bool small = end - MIN(end, inference->pieces.items[0].position) <= WINDOW_COUNT * WINDOW_SIZE;
    inference->sample_is_whole = small && dump->file->size != SIZE_OF_STREAM;
    sample_clear(&inference->sample);
    uint64_t span = end - MIN(end, inference->start + WINDOW_SIZE);
    uint64_t step = MAX(span / (WINDOW_COUNT - 1), WINDOW_SIZE), position = inference->start;
    for (size_t i = 0; i < inference->pieces.count; i++) {
        struct stretch piece = inference->pieces.items[i];
        if (small)
            sample_add(&inference->sample, dump, framing, piece);
        for (; !small && position + FRAME_SIZE < piece.position + piece.size; position += step)
            add_window(inference, piece, position);
    }
    inference->id_count = sample_ids(&inference->sample, framing, inference->ids);
    if (framing == CW_FRAMING_BARE) {
        inference->ids[0] = bare_id(&inference->capture->options);
        inference->id_count = 1;
    }
}

/* Noise gives every ID about as many bytes, and a real source has many more. */
static void find_real_ids(const struct inference *inference, bool is_real[CW_TRACE_ID_COUNT])
{
    const struct id_stream *id_streams = inference->sample.id_streams;
    size_t middle = CW_TRACE_ID_COUNT / 4;
    size_t noise =
        inference->id_count > middle ? id_streams[inference->ids[middle]].bytes.count : 0;
    for (uint8_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        is_real[id] = is_source_id(id) && id_streams[id].bytes.count >= LEAST_SOURCE + 4 * noise;
    for (size_t i = 0; i < inference->layout_fit.source_count; i++)
        is_real[inference->layout_fit.sources[i].id] = true;
}

/* Takes memory that trace never reached off the ends of the pieces. Read as frames, it would make
 * up sources, and add bytes to the real ones. */
static cw_status trim_fill(struct inference *inference)
{
    const struct layout_fit *layout_fit = &inference->layout_fit;
    struct stretch *first = inference->pieces.items, *last = first + inference->pieces.count - 1;
    if (!layout_fit->source_count || inference->dump.file->size == SIZE_OF_STREAM)
        return CW_OK;
    /* A loop's atoms repeat as fill does, so bare instruction trace is left to its first sync. */
    bool is_framed = layout_fit->layout.framing == CW_FRAMING_FRAMES;
    uint64_t head = 0, tail = 0;
    if (inference->fill.end && (is_framed || layout_fit->sources[0].protocol == CW_PROTOCOL_ITM))
        head = MIN(first->size, inference->fill.end - MIN(inference->fill.end, first->position));
    if (is_framed) {
        bool is_real[CW_TRACE_ID_COUNT];
        find_real_ids(inference, is_real);
        /* Random bytes may have hidden a little trace. */
        head -= MIN(head, FILL_BLOCK + head % FRAME_SIZE);
        struct stretch rest = {first->position + head, first->size - head};
        if (inference->fill.end)
            head += fill_in_frames(&inference->dump, rest, false, is_real);
        *first = (struct stretch){first->position + head, first->size - head};
        tail = fill_in_frames(&inference->dump, *last, true, is_real);
        last->size -= tail;
    } else {
        *first = (struct stretch){first->position + head, first->size - head};
    }
    if (!head && !tail)
        return CW_OK;
    inference->has_unwritten = true;
    take_sample(inference);
    return report_fill(inference, head ? first->position : 0, tail);
}

/* The reading of the source with most bytes, preferring one that traces instructions; or NULL. */
static const cw_source *usual_source(const struct inference *inference)
{
    const cw_source *usual = NULL;
    for (size_t i = 0; i < inference->id_count; i++) {
        const struct protocol_fit *fit = &inference->fits[inference->ids[i]];
        if (fit->found && protocol_has_flow(fit->reading.source.protocol))
            return &fit->reading.source;
        if (fit->found && !usual)
            usual = &fit->reading.source;
    }
    return usual;
}

/* Whether an ID's bytes are those with which TI's trace buffers number their contents. */
static bool is_sequence_counter(const struct inference *inference, uint8_t id)
{
    if (id != TI_SEQUENCE_ID || inference->layout_fit.layout.framing == CW_FRAMING_BARE ||
        inference->capture->options.ids[id] || options_name(&inference->capture->options, id))
        return false;
    const struct id_stream *id_stream = id_stream_of(inference, id);
    size_t jumps = 0;
    for (size_t i = 1; i < id_stream->bytes.count; i++)
        jumps += id_stream->bytes.items[i] != (uint8_t)(id_stream->bytes.items[i - 1] + 1);
    return id_stream->bytes.count && jumps <= id_stream->bytes.count / 8;
}

static void find_protocols(struct inference *inference)
{
    const struct layout_fit *layout_fit = &inference->layout_fit;
    for (size_t i = 0; i < inference->id_count; i++) {
        uint8_t id = inference->ids[i];
        const struct id_stream *id_stream = id_stream_of(inference, id);
        struct protocol_fit *fit = &inference->fits[id];
        const cw_source *hint = usual_source(inference);
        if (is_sequence_counter(inference, id))
            continue;
        *fit = infer_protocol(inference, id, id_stream,
                              hint || !layout_fit->source_count || layout_fit->bad_packets
                                  ? hint
                                  : layout_fit->sources);
        if (!hint && fit->follows_hint && layout_fit->runner_up.id == id)
            fit->runner_up = layout_fit->runner_up;
        /* Among many IDs made of noise, a short one will pass for an ITM by chance. */
        const struct trial_result *result = &fit->reading.result;
        fit->found &=
            !i || result->syncs || result->packets >= LEAST_MESSAGES + inference->id_count;
    }
}

/* A source's first sync may be so late that a smaller one tells more of the settings. Returns
 * whether there was one, which is now first. */
static bool put_most_read_first(struct inference *inference)
{
    const struct register_reading *first = &inference->fits[inference->ids[0]].reading;
    for (size_t i = 1; i < inference->id_count && protocol_has_flow(first->source.protocol); i++) {
        uint8_t id = inference->ids[i];
        const struct protocol_fit *fit = &inference->fits[id];
        if (fit->found && protocol_has_flow(fit->reading.source.protocol) &&
            fit->reading.result.packets > 2 * first->result.packets) {
            memmove(inference->ids + 1, inference->ids, i);
            inference->ids[0] = id;
            return inference->fits[inference->ids[1]].found;
        }
    }
    return false;
}

static void watch_trace_info(void *self, const struct parsed_packet *parsed)
{
    const struct etm4_packet *packet = parsed->fields;
    if (packet && packet->kind == ETM4_TRACE_INFO)
        *(bool *)self |= (packet->trace_info.info & (ETM4_INFO_LOADS | ETM4_INFO_STORES)) != 0;
}

/* An ETMv4 that traces loads or stores sends their data under the ID after its own. */
static void find_data_stream(struct inference *inference, cw_source *source)
{
    if (source->protocol != CW_PROTOCOL_ETM4 || source->id % 2)
        return;
    const struct protocol_fit *next = &inference->fits[source->id + 1];
    if (!inference->sample.id_streams[source->id + 1].bytes.count ||
        (next->found && next->reading.result.started &&
         next->reading.source.protocol == CW_PROTOCOL_ETM4))
        return;
    bool traces_transfers = false;
    trial_parse(&inference->decoder, source, whole_stream(id_stream_of(inference, source->id)),
                watch_trace_info, &traces_transfers);
    source->registers[CW_TRCCONFIGR] |= traces_transfers ? DATA_ADDRESSES_AND_VALUES : 0;
    options_apply(&inference->capture->options, source);
}

static bool is_data_stream(const struct inference *inference, uint8_t id)
{
    return id && inference->fits[id - 1].found &&
           source_has_data_stream(&inference->fits[id - 1].reading.source);
}

/* A few P-headers read the same with and without cycles. If another core's trace proves that mode,
 * this one is searched again from that core's settings. */
static void share_cycle_mode(struct inference *inference, uint8_t id)
{
    struct protocol_fit *fit = &inference->fits[id];
    for (size_t i = 0; i < inference->id_count && !is_cycle_accurate(&fit->reading.source); i++) {
        const struct protocol_fit *other = &inference->fits[inference->ids[i]];
        if (!other->found || other->reading.source.protocol != fit->reading.source.protocol ||
            !is_cycle_accurate(&other->reading.source))
            continue;
        struct protocol_fit again = *fit;
        again.follows_hint = true;
        again.reading.source = source_like(inference, &other->reading.source, id);
        cw_source alternative;
        infer_settings(inference, &again, id_stream_of(inference, id), &alternative);
        if (again.reading.result.digest == fit->reading.result.digest &&
            again.reading.result.cost <= fit->reading.result.cost)
            *fit = again;
        return;
    }
}

static cw_status find_registers(struct inference *inference)
{
    const struct capture_options *options = &inference->capture->options;
    const cw_source *usual = usual_source(inference);
    cw_status status = CW_OK;
    trial_decoder_set_code(&inference->decoder, &inference->capture->image.spaces.items[0]);
    for (size_t i = 0; status == CW_OK && i < inference->id_count; i++) {
        uint8_t id = inference->ids[i];
        struct protocol_fit *fit = &inference->fits[id];
        if (!fit->found)
            continue;
        /* The usual source has the most bytes, so its registers have been found by now. */
        fit->follows_hint &= usual != &fit->reading.source;
        if (fit->follows_hint)
            fit->reading.source = source_like(inference, usual, id);
        cw_source alternative;
        if (infer_settings(inference, fit, id_stream_of(inference, id), &alternative) &&
            (!options->id_count || options->ids[id]))
            status = report_alternative(inference->capture, &fit->reading.source, &alternative);
    }
    for (size_t i = 0; i < inference->id_count; i++)
        if (inference->fits[inference->ids[i]].found)
            share_cycle_mode(inference, inference->ids[i]);
    return status;
}

/* Whether an ID that nothing fits should be decoded all the same. */
static bool deserves_source(const struct inference *inference, uint8_t id, const cw_source *usual)
{
    const struct capture_options *options = &inference->capture->options;
    if (inference->layout_fit.layout.framing == CW_FRAMING_BARE)
        return id == inference->ids[0];
    if (!is_source_id(id))
        return false;
    if (is_sequence_counter(inference, id))
        return false;
    size_t size = id_stream_of(inference, id)->bytes.count;
    bool named = options->ids[id] || options_name(options, id);
    /* Only the user can give a protocol to bytes that show none. */
    bool is_told = options_find(options, id, SETTING_PROTOCOL).given;
    if (size && (named || (is_told && (size >= LEAST_SOURCE || !usual))))
        return true;
    if (!inference->sample_is_whole && size >= LEAST_SOURCE)
        return true;
    /* The ID may appear outside the sample, and the other cores' trace units are probably alike. */
    return !inference->sample_is_whole &&
           (named || !usual ||
            (protocol_has_flow(usual->protocol) && !(id % 2 && source_has_data_stream(usual))));
}

static cw_status add_sources(struct inference *inference, const cw_source *usual)
{
    cw_capture *capture = inference->capture;
    cw_status status = CW_OK;
    for (uint8_t id = 0; status == CW_OK && id < CW_TRACE_ID_COUNT; id++) {
        const struct protocol_fit *fit = &inference->fits[id];
        if (is_data_stream(inference, id) ||
            (!fit->found && !deserves_source(inference, id, usual)))
            continue;
        struct optional given = options_find(&capture->options, id, SETTING_PROTOCOL);
        bool alike = usual && (given.given ? given.value == usual->protocol
                                           : protocol_has_flow(usual->protocol));
        cw_source source = fit->found ? fit->reading.source
                           : alike    ? *usual
                                      : first_guess(inference, (cw_protocol)given.value, id);
        source.id = id;
        status = capture_add_source(capture, source);
    }
    return status == CW_OK && usual ? report_sources(capture, usual) : status;
}

cw_status infer_sources(struct inference *inference)
{
    take_sample(inference);
    cw_status status = trim_fill(inference);
    if (status != CW_OK)
        return status;
    inference->decoder.effort = 0;
    if (inference->layout_fit.source_count &&
        inference->layout_fit.sources[0].protocol == CW_PROTOCOL_MTB)
        inference->fits[inference->ids[0]] =
            (struct protocol_fit){.reading.source = inference->layout_fit.sources[0],
                                  .found = true,
                                  .runner_up.protocol = CW_PROTOCOL_COUNT};
    else
        find_protocols(inference);
    if (inference->id_count && put_most_read_first(inference)) {
        memset(inference->fits, 0, sizeof inference->fits);
        inference->layout_fit.source_count = 0;
        find_protocols(inference);
    }
    for (uint8_t id = 0; id < CW_TRACE_ID_COUNT; id++) {
        inference->fits[id].found &= !is_data_stream(inference, id);
        if (inference->fits[id].found)
            find_data_stream(inference, &inference->fits[id].reading.source);
    }
    status = infer_load_addresses(inference);
    if (status != CW_OK || (status = capture_add_view(inference->capture)) ||
        (status = find_registers(inference)))
        return status;
    return add_sources(inference, usual_source(inference));
}
