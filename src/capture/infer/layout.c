/* Finds how a dump is packed: its framing, where its frames start, and its byte order. */
#include <limits.h>

#include "capture/hex/hex.h"
#include "capture/infer/inference.h"
#include "capture/infer/phase.h"
#include "frame/bit_aligner.h"
#include "frame/orbflow.h"

enum {
    MOST_WINDOWS = 8,
    MOST_PHASES = 4,
    CONCLUSIVE_PACKETS = 200, /* for each bad one, and one more */
    LEAST_ID_BYTES = 16,      /* damage makes up IDs with a few bytes each */
    LEAST_SHIFTED = 128,      /* bytes, to believe in a shift or a swap with no certain source */
    MOST_PLAIN_IDS = 16,
    CERTAIN_MESSAGES = 16,
    CERTAIN_RECORDS = 16,
    MTB_RECORD_SIZE = 8,
    FAULT_COST = 8 * BYTE_COST,
    BARRIER_SYNCS = 4,
    SYNCS_PER_SLIP = 4,
};

struct layout_search {
    struct inference *inference;
    struct stretch window;
    bool swapped;
    size_t payload; /* the window's bytes other than padding and frame syncs */
};

static bool is_long_and_sound(const struct layout_fit *layout_fit)
{
    return layout_fit->packets >= CONCLUSIVE_PACKETS * (layout_fit->bad_packets + 1);
}

static bool is_sound_flow(const struct layout_fit *layout_fit)
{
    return layout_fit->has_addresses && is_long_and_sound(layout_fit);
}

bool layout_fit_is_conclusive(const struct layout_fit *layout_fit)
{
    return layout_fit->is_certain && is_long_and_sound(layout_fit);
}

uint8_t bare_id(const struct capture_options *options)
{
    const bool *first = memchr(options->ids, true, sizeof options->ids);
    return first ? (uint8_t)(first - options->ids) : 0;
}

/* ETMv3, PTM and ITM have short syncs or none, and few bytes that they forbid. */
static bool is_certain(const struct register_reading *reading)
{
    const struct trial_result *result = &reading->result;
    switch (reading->source.protocol) {
    case CW_PROTOCOL_ETM4:
    case CW_PROTOCOL_ETE:
        return result->located;
    case CW_PROTOCOL_STM:
        return result->messages >= CERTAIN_MESSAGES * (result->bad_packets + 1);
    default:
        return false;
    }
}

static void add_fit(struct layout_fit *layout_fit, const struct protocol_fit *fit,
                    const struct id_stream *id_stream)
{
    if (!layout_fit->source_count)
        layout_fit->runner_up = fit->runner_up;
    layout_fit->sources[layout_fit->source_count++] = fit->reading.source;
    layout_fit->score += fit->score * (int64_t)id_stream->bytes.count / (int64_t)fit->excerpt_size;
    layout_fit->packets += fit->reading.result.packets;
    layout_fit->bad_packets += fit->reading.result.bad_packets;
    layout_fit->has_addresses |= fit->reading.result.located;
    layout_fit->is_certain |= is_certain(&fit->reading);
}

/* A late sync leaves few bytes to read, but the image can show that they are real trace. */
static bool is_confirmed_by_code(struct inference *inference, const struct layout_fit *layout_fit)
{
    uint8_t id = layout_fit->sources[0].id;
    bool bare = layout_fit->layout.framing == CW_FRAMING_BARE;
    return layout_fit->has_addresses && !is_sound_flow(&inference->layout_fit) &&
           code_confirms(inference, id, &inference->sample.id_streams[bare ? 0 : id]);
}

static struct layout_fit fit_layout(const struct layout_search *search, struct dump_layout layout)
{
    struct inference *inference = search->inference;
    struct sample *sample = &inference->sample;
    struct stretch stretch = search->window;
    bool bare = layout.framing == CW_FRAMING_BARE;
    stretch.position =
        MAX(layout.frame_offset, next_frame(stretch.position, layout.frame_offset % FRAME_SIZE));
    sample_clear(sample);
    sample_add(sample, &inference->dump, layout.framing, stretch);

    uint8_t ids[CW_TRACE_ID_COUNT];
    size_t id_count = sample_ids(sample, layout.framing, ids), bytes = 0;
    /* In frames a seam is a barrier, which is no fault. */
    size_t seams = layout.framing == CW_FRAMING_FRAMES ? 0 : sample->seams;
    struct layout_fit layout_fit = {layout, .bad_packets = seams};
    for (size_t i = 0; i < MIN(id_count, COUNT_OF(layout_fit.sources)); i++) {
        const struct id_stream *id_stream = &sample->id_streams[ids[i]];
        bytes += id_stream->bytes.count;
        if (i && (id_stream->bytes.count < LEAST_ID_BYTES ||
                  (i > 1 && layout_fit_is_conclusive(&layout_fit))))
            continue;
        uint8_t id = bare ? bare_id(&inference->capture->options) : ids[i];
        struct protocol_fit fit = infer_protocol(
            inference, id, id_stream, layout_fit.source_count ? layout_fit.sources : NULL);
        if (fit.found)
            add_fit(&layout_fit, &fit, id_stream);
    }
    /* So many layouts are tried that a few bytes of any file will decode under one of them. */
    bool is_plain = !layout.frame_offset && !layout.swapped;
    /* A port's syncs look like any other bytes when they are out of step. */
    bool is_shifted =
        layout.framing == CW_FRAMING_TPIU_BITS || layout.framing == CW_FRAMING_TPIU_NIBBLES;
    size_t payload = is_shifted ? bytes : search->payload;
    bool is_too_little = layout_fit.score < (int64_t)(BYTE_COST * payload / 4) ||
                         (!is_plain && bytes < LEAST_SHIFTED) ||
                         search->window.position != inference->start;
    if (is_too_little && !layout_fit.is_certain && !is_sound_flow(&layout_fit) &&
        !inference->known) {
        layout_fit.is_confirmed_by_code = is_confirmed_by_code(inference, &layout_fit);
        if (!layout_fit.is_confirmed_by_code)
            layout_fit = (struct layout_fit){.layout = layout};
    }
    layout_fit.score -= FAULT_COST * (int64_t)(seams + id_count - layout_fit.source_count);
    layout_fit.is_framed =
        !bare && !layout.frame_offset && search->window.position == inference->start &&
        bytes >= MAX(payload * 2 / 3, is_plain ? LEAST_ID_BYTES : LEAST_SHIFTED) &&
        id_count <= MIN(1 + bytes / 256, MOST_PLAIN_IDS);
    return layout_fit;
}

static bool beats_as_flow(const struct layout_fit *layout_fit, const struct layout_fit *other)
{
    return layout_fit->has_addresses && !other->has_addresses &&
           (layout_fit->is_confirmed_by_code || (!layout_fit->bad_packets && other->bad_packets));
}

bool layout_fit_is_better(const struct layout_fit *layout_fit, const struct layout_fit *best)
{
    if (!layout_fit->source_count || !best->source_count)
        return layout_fit->source_count ||
               (!best->source_count && layout_fit->is_framed && !best->is_framed);
    if (layout_fit->is_certain != best->is_certain)
        return layout_fit->is_certain;
    /* An ITM needs no sync, so it scores well even under the wrong layout. */
    if (beats_as_flow(layout_fit, best) || beats_as_flow(best, layout_fit))
        return layout_fit->has_addresses;
    /* In a few frames a wrong phase can read as well as the right one, which was tried first. */
    bool alike = layout_fit->layout.framing == best->layout.framing && !best->bad_packets;
    return layout_fit->score > best->score + (alike ? MAX(best->score, 0) / 8 : 0);
}

static void consider(const struct layout_search *search, cw_framing framing, uint64_t frame_offset)
{
    const struct capture_options *options = &search->inference->capture->options;
    struct layout_fit *best = &search->inference->layout_fit;
    bool is_mtb = options_find(options, EVERY_ID, SETTING_PROTOCOL).value == CW_PROTOCOL_MTB;
    bool is_ruled_out = framing == CW_FRAMING_BARE ? search->inference->known != NULL : is_mtb;
    if (options->framing.given ? options->framing.value != framing : is_ruled_out)
        return;
    /* Bare ETMv3 and PTM can pass for frames of themselves, but not in two ways. */
    if (layout_fit_is_conclusive(best) || (framing != CW_FRAMING_BARE && is_sound_flow(best)))
        return;
    if (options->frame_offset.given)
        frame_offset = options->frame_offset.value;
    /* Swapped words were aligned in the sink, so a frame starts at a whole word. */
    else if (search->swapped && frame_offset % 4)
        return;
    /* Skip the rest of a barrier at the start, or the deformatter would take its phase from
     * that. */
    else if (frame_offset)
        frame_offset = next_frame(
            find_syncs(&search->inference->dump, (struct stretch){0, 1}, ANY_PHASE), frame_offset);
    struct layout_fit layout_fit =
        fit_layout(search, (struct dump_layout){framing, search->swapped, frame_offset});
    if (layout_fit_is_better(&layout_fit, best))
        *best = layout_fit;
}

/* A trace port's syncs come singly or in long runs, and fill most of a quiet recording. A barrier
 * is four. */
static bool has_port_syncs(const struct dump *dump, uint64_t position)
{
    uint8_t bytes[WINDOW_SIZE / 4];
    size_t size = dump_read(dump, position, bytes, sizeof bytes);
    const uint8_t *next = bytes, *end = bytes + size;
    size_t syncs = 0;
    while ((next = find_full_sync(next, (size_t)(end - next)))) {
        size_t run = 0;
        for (; end - next >= 4 && find_full_sync(next, 4); next += 4)
            run++;
        if (run % BARRIER_SYNCS || run > 4 * BARRIER_SYNCS)
            return true;
        syncs += run;
    }
    return syncs > BARRIER_SYNCS && 4 * syncs > size / 2;
}

/* Whether a port's full syncs all have one bit alignment, other than that of plain bytes. */
static bool has_shifted_syncs(const uint8_t *bytes, size_t size, cw_framing framing)
{
    struct bit_aligner aligner = {0};
    size_t steady = 0, slips = 0;
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = bytes[at], shift = aligner.shift;
        if (bit_aligner_step(&aligner, framing, &byte) && shift)
            ++*(shift == aligner.shift ? &steady : &slips);
    }
    return steady > SYNCS_PER_SLIP * slips &&
           (aligner.shift != CHAR_BIT || framing == CW_FRAMING_TPIU_NIBBLES);
}

static void consider_shifted_ports(const struct layout_search *search)
{
    struct inference *inference = search->inference;
    if (search->swapped || layout_fit_is_conclusive(&inference->layout_fit) ||
        is_sound_flow(&inference->layout_fit))
        return;
    uint8_t bytes[WINDOW_SIZE / 4];
    size_t size = dump_read(&inference->dump, search->window.position, bytes, sizeof bytes);
    bool has_ones = memmem(bytes, size, "\xff\xff\xff", 3);
    for (cw_framing framing = CW_FRAMING_TPIU_BITS; framing <= CW_FRAMING_TPIU_NIBBLES; framing++)
        if (inference->capture->options.framing.given ||
            (has_ones && has_shifted_syncs(bytes, size, framing)))
            consider(search, framing, 0);
}

static void search_window(const struct layout_search *search)
{
    struct inference *inference = search->inference;
    const struct capture_options *options = &inference->capture->options;
    inference->dump.file->swapped = search->swapped;
    if (options->framing.given || has_port_syncs(&inference->dump, search->window.position)) {
        consider(search, CW_FRAMING_TPIU, 0);
        if (inference->dump.size > WINDOW_ALIGNMENT || options->framing.given)
            consider(search, CW_FRAMING_DSTREAM, 0);
    }
    uint8_t phases[FRAME_SIZE];
    size_t count = options->frame_offset.given
                       ? 0
                       : phases_at(&inference->dump, search->window.position, phases);
    /* A few frames say little of their phase. */
    bool few = inference->dump.size < PROBE_SIZE / 2;
    bool zero_first =
        inference->known || (count && !phases[0]) || (few && memchr(phases, 0, count));
    if (count || zero_first)
        consider(search, CW_FRAMING_FRAMES, zero_first ? 0 : phases[0]);
    consider(search, CW_FRAMING_BARE, 0);
    /* Memory that trace never reached may be mixed in, and spoil the count of IDs. */
    if (!zero_first)
        consider(search, CW_FRAMING_FRAMES, 0);
    for (size_t i = !zero_first; i < (few ? count : MIN(count, MOST_PHASES)); i++)
        if (phases[i])
            consider(search, CW_FRAMING_FRAMES, phases[i]);
    /* The only sync may lie beyond a seam. */
    uint64_t end = MIN(search->window.position + WINDOW_SIZE, inference->dump.size);
    if (!inference->layout_fit.source_count && end > PROBE_SIZE &&
        phases_at(&inference->dump, end - PROBE_SIZE, phases))
        consider(search, CW_FRAMING_FRAMES, phases[0]);
    consider_shifted_ports(search);
}

bool layout_is_in_doubt(const struct dump *dump)
{
    return dump->size % FRAME_SIZE || has_port_syncs(dump, 0) || phase_at(dump, 0, 0) ||
           phase_at(dump, dump->size - MIN(dump->size, PROBE_SIZE), 0) ||
           find_syncs(dump, (struct stretch){0, BARRIER_SEARCH}, 0);
}

/* A sink that was cleared leaves zeros where trace has not been. */
static void skip_zeros(struct inference *inference)
{
    static const uint8_t zeros[WINDOW_SIZE / 16];
    uint8_t bytes[sizeof zeros];
    uint64_t position = 0;
    size_t size;
    while ((size = dump_read(&inference->dump, position, bytes, sizeof bytes)) &&
           memcmp(bytes, zeros, size) == 0)
        position += size;
    inference->is_blank = !size;
    for (size_t i = 0; i < size && !bytes[i]; i++)
        position++;
    /* The last zeros may belong to a sync. */
    position -= MIN(position, 2 * FRAME_SIZE);
    inference->start = position - position % WINDOW_ALIGNMENT;
}

static bool count_branch(void *observer, const cw_event *event)
{
    *(uint64_t *)observer += event->type == CW_EVENT_RANGE &&
                             event->range.waypoint != CW_WAYPOINT_NONE &&
                             event->range.flags & CW_RANGE_TAKEN;
    return true;
}

/* One chance address in the code yields many ranges, so it is the branches that count. Most records
 * must be one, unless there are so many that the rest can be memory that trace never reached. */
static bool are_branch_records(struct trial_decoder *decoder, const cw_source *source,
                               const struct id_stream *id_stream)
{
    uint64_t branches = 0;
    decoder->observe = count_branch;
    decoder->observer = &branches;
    struct trial_result result = trial_decode(decoder, source, whole_stream(id_stream), NO_LIMIT);
    decoder->observe = NULL;
    decoder->observer = NULL;
    return result.ranges > MAX(1 + 16 * faults_of(&result), result.packets / 8) &&
           branches > MAX(1, MIN(result.lost_bytes / MTB_RECORD_SIZE, CERTAIN_RECORDS));
}

/* Any two words make an MTB record, so only the image can confirm them. */
static void try_branch_records(struct inference *inference)
{
    const struct capture_options *options = &inference->capture->options;
    uint8_t id = bare_id(options);
    cw_source source = first_guess(inference, CW_PROTOCOL_MTB, id);
    const struct layout_fit *layout_fit = &inference->layout_fit;
    bool is_told_apart =
        layout_fit_is_conclusive(layout_fit) ||
        (layout_fit->source_count && layout_fit->sources[0].protocol != CW_PROTOCOL_ITM);
    if (source.protocol != CW_PROTOCOL_MTB || inference->known || is_told_apart ||
        (options->framing.given && options->framing.value != CW_FRAMING_BARE))
        return;
    trial_decoder_set_code(&inference->decoder, &inference->code);
    for (unsigned swapped = 0; swapped <= 1 && inference->decoder.code; swapped++) {
        inference->dump.file->swapped =
            options->swap_words.given ? options->swap_words.value : swapped;
        sample_clear(&inference->sample);
        sample_add(&inference->sample, &inference->dump, CW_FRAMING_BARE,
                   (struct stretch){inference->start, PROBE_SIZE});
        if (are_branch_records(&inference->decoder, &source, inference->sample.id_streams)) {
            inference->layout_fit =
                (struct layout_fit){{CW_FRAMING_BARE, inference->dump.file->swapped, 0},
                                    .sources = {source},
                                    .source_count = 1};
            break;
        }
    }
    trial_decoder_set_code(&inference->decoder, NULL);
}

/* Counts a window's bytes other than padding and frame syncs. Text within a binary file counts
 * as 0. */
static size_t payload_at(const struct dump *dump, uint64_t position, uint64_t fill_end)
{
    uint8_t bytes[WINDOW_SIZE];
    size_t size = dump_read(dump, position, bytes, sizeof bytes), count = 0;
    /* The window may start in the last of the fill. */
    size_t first = MIN(fill_end - MIN(fill_end, position), size);
    if (is_text(bytes + first, MIN(size - first, PROBE_SIZE)) && position)
        return 0;
    for (size_t i = first; i < size; i++)
        count += bytes[i] && (bytes[i] & 0x7f) != 0x7f;
    return count;
}

static void search_windows(struct inference *inference)
{
    const struct capture_options *options = &inference->capture->options;
    const struct dump *dump = &inference->dump;
    uint64_t step = MAX((dump->size - inference->start) / MOST_WINDOWS, WINDOW_SIZE);
    step -= step % WINDOW_ALIGNMENT;
    for (uint64_t at = inference->start; at < dump->size && !inference->layout_fit.source_count;
         at += step) {
        size_t payload = payload_at(dump, at, inference->fill.end);
        for (unsigned swapped = 0;
             swapped <= 1 && payload && !is_sound_flow(&inference->layout_fit) &&
             !layout_fit_is_conclusive(&inference->layout_fit);
             swapped++)
            if (!options->swap_words.given || options->swap_words.value == swapped)
                search_window(
                    &(struct layout_search){inference, {at, WINDOW_SIZE}, swapped, payload});
    }
}

/* ORBFLOW packets have checksums, so if they fit, no other layout need be tried. */
static bool try_orbflow(struct inference *inference)
{
    struct optional given = inference->capture->options.framing;
    uint8_t bytes[WINDOW_SIZE / 4];
    size_t size = dump_read(&inference->dump, 0, bytes, sizeof bytes);
    if (given.given ? given.value != CW_FRAMING_ORBFLOW : !orbflow_is_likely(bytes, size))
        return false;
    inference->layout_fit =
        fit_layout(&(struct layout_search){inference, {inference->start, WINDOW_SIZE}, false, 0},
                   (struct dump_layout){CW_FRAMING_ORBFLOW, false, 0});
    inference->layout_fit.is_framed = true;
    return true;
}

/* Whether a dump holds only a port's syncs, which may be out of step if they are all full ones. */
static bool is_idle_port(const struct dump *dump, struct fill fill)
{
    if (fill.is_uniform && fill.end == dump->size)
        return __builtin_popcount(fill.word) == FULL_SYNC_ONES;
    uint8_t bytes[FILL_BLOCK];
    bool has_sync = false;
    size_t size;
    /* A probe may record a few stray bytes as it starts. Less than a frame cannot be trace. */
    uint64_t first = dump->size > 4 * FRAME_SIZE ? FRAME_SIZE - 1 : 0;
    for (uint64_t at = first; (size = dump_read(dump, at, bytes, sizeof bytes)); at += size) {
        for (size_t i = 0; i < size; i++)
            if ((bytes[i] & 0x7f) != 0x7f)
                return false;
        has_sync |= memmem(bytes, size, "\xff\x7f", 2) != NULL;
    }
    return has_sync;
}

/* Searches after any fill first, and then from the start in case that was trace after all. */
static void search_dump(struct inference *inference)
{
    const struct dump *dump = &inference->dump;
    uint64_t start = inference->start;
    struct fill fill = fill_at(dump, start);
    if (is_idle_port(dump, fill)) {
        inference->is_blank = true;
        if (!inference->capture->options.framing.given && !inference->known)
            inference->layout_fit.layout.framing = CW_FRAMING_TPIU;
        return;
    }
    if (fill.is_uniform && fill.end == dump->size && !start && fill.word &&
        !options_say_how_to_read(&inference->capture->options)) {
        inference->is_blank = true;
        inference->fill = fill;
        return;
    }
    if (fill.end >= start + 2 * WINDOW_ALIGNMENT && fill.end < dump->size) {
        struct layout_fit none = inference->layout_fit;
        /* An STM's sync starts with ones, and another's with zeros. */
        bool may_be_sync = !fill.word || fill.word == UINT32_MAX;
        inference->start = fill.end - (may_be_sync ? FRAME_SIZE : 0);
        inference->fill = fill;
        search_windows(inference);
        if (inference->layout_fit.source_count)
            return;
        inference->fill = (struct fill){0};
        inference->layout_fit = none;
        inference->start = start;
    }
    search_windows(inference);
}

void infer_layout(struct inference *inference)
{
    const struct capture_options *options = &inference->capture->options;
    struct dump *dump = &inference->dump;
    inference->layout_fit =
        (struct layout_fit){.layout = {(cw_framing)options->framing.value,
                                       options->swap_words.value, options->frame_offset.value}};
    inference->decoder.is_open_ended = dump->file->size == SIZE_OF_STREAM;
    inference->fill = (struct fill){0};
    dump->file->swapped = false;
    skip_zeros(inference);
    if (!inference->is_blank && !try_orbflow(inference))
        search_dump(inference);
    try_branch_records(inference);
    struct layout_fit *layout_fit = &inference->layout_fit;
    if (!layout_fit->source_count && !layout_fit->is_framed && !options->framing.given &&
        !inference->known && options->settings.count)
        layout_fit->layout.framing = CW_FRAMING_BARE;
    dump->file->swapped = inference->layout_fit.layout.swapped;
}
