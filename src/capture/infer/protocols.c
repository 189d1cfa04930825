/* Finds the protocol and the settings of one trace ID's bytes. */
#include "capture/defaults.h"
#include "capture/infer/inference.h"

enum {
    EXCERPT_SIZE = 2048,
    FEW_BYTES = 32,
    /* Bytes that are not trace have a bad packet in every five or ten. */
    PACKETS_PER_FAULT = 16,
    EFFORT_PER_PROTOCOL = 192 << 10,
    MOST_FAULTS_CURED = 6,
    MOST_FAULTS_UNCURED = 2,
    LONGEST_SYNC_PERIOD = 32 << 10,
    SHORT_SYNC_SIZE = 6,
    CONFIRMING_RANGES = 3,
    CHANGE_PENALTY =
        16 * BYTE_COST, /* for leaving the typical settings, or those of the other cores */
    WIDEST_CYCLE_COUNTER = 8 << 25, /* TRCIDR2.CCSIZE: it only masks, so the widest loses nothing */
};

/* The likeliest first, since a tie goes to the earlier. MTB can be told only with code. */
static const cw_protocol protocols[] = {CW_PROTOCOL_ETM4, CW_PROTOCOL_ETE, CW_PROTOCOL_PTM,
                                        CW_PROTOCOL_ETM3, CW_PROTOCOL_STM, CW_PROTOCOL_ITM};

cw_source first_guess(const struct inference *inference, cw_protocol protocol, uint8_t id)
{
    cw_source source = typical_source(protocol, id);
    if (source.registers[CW_TRCIDR2])
        source.registers[CW_TRCIDR2] =
            (source.registers[CW_TRCIDR2] & ~(0xfU << 25)) | WIDEST_CYCLE_COUNTER;
    if (inference->core.given && protocol_has_flow(protocol))
        source.core = (cw_core_profile)inference->core.value;
    options_apply(&inference->capture->options, &source);
    return source;
}

cw_source source_like(const struct inference *inference, const cw_source *model, uint8_t id)
{
    cw_source source = *model;
    source.id = id;
    source.core = source.core == CW_CORE_UNKNOWN ? CW_CORE_A : source.core;
    options_apply(&inference->capture->options, &source);
    return source;
}

/* The alignment sync of ETMv4 and ETE. Its last six bytes are the sync of ETMv3, PTM and ITM. */
static const uint8_t long_sync[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};

/* Most trials are on a short excerpt, which starts where a sync seems to. */
static struct excerpt short_excerpt(const struct id_stream *id_stream)
{
    static const uint8_t stm_sync[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

    const uint8_t *bytes = id_stream->bytes.items;
    size_t size = id_stream->bytes.count;
    if (size <= EXCERPT_SIZE)
        return whole_stream(id_stream);
    const uint8_t *sync = memmem(bytes, size, long_sync, sizeof long_sync);
    if (!sync)
        sync = memmem(bytes, size, long_sync + sizeof long_sync - SHORT_SYNC_SIZE, SHORT_SYNC_SIZE);
    const uint8_t *earlier =
        memmem(bytes, sync ? (size_t)(sync - bytes) : size, stm_sync, sizeof stm_sync);
    size_t from = earlier ? MAX(earlier - bytes, 1) - 1 : sync ? sync - bytes : 0;
    from = MIN(from, size - EXCERPT_SIZE);
    return (struct excerpt){id_stream, from, from + EXCERPT_SIZE};
}

static struct register_search start_search(struct inference *inference, const cw_source *source,
                                           struct excerpt excerpt)
{
    struct register_search search = {
        .decoder = &inference->decoder,
        .options = &inference->capture->options,
        .excerpt = excerpt,
        .core_is_known = inference->core.given,
        .effort_limit = inference->decoder.effort + EFFORT_PER_PROTOCOL,
        .best.source = *source,
    };
    for (size_t i = 0; i < inference->id_count; i++) {
        const struct protocol_fit *fit = &inference->fits[inference->ids[i]];
        search.has_itm |= fit->found && fit->reading.source.protocol == CW_PROTOCOL_ITM;
    }
    register_search_start(&search);
    return search;
}

/* An ITM needs no sync and most bytes are legal headers, so an ITM reading must have few faults. */
static bool has_few_faults(const struct trial_result *result, struct excerpt excerpt)
{
    size_t size = excerpt.to - excerpt.from;
    if (size <= FEW_BYTES)
        return !result->lost_bytes;
    unsigned part = result->syncs && result->bad_packets <= 1 ? 2 : result->bad_packets ? 8 : 3;
    return result->cost <= BYTE_COST * size / part;
}

static bool is_believable(const struct register_reading *reading, struct excerpt excerpt)
{
    const struct trial_result *result = &reading->result;
    int64_t score = score_of(result, excerpt);
    if (result->abandoned || result->packets < PACKETS_PER_FAULT * result->bad_packets ||
        score <= 0)
        return false;
    switch (reading->source.protocol) {
    case CW_PROTOCOL_ITM:
        return result->started && result->packets > 2 && has_few_faults(result, excerpt);
    case CW_PROTOCOL_ETM3: /* Their sync is short enough to come by chance. */
    case CW_PROTOCOL_PTM:
        return result->started;
    default:
        return result->started || (result->syncs && !result->bad_packets);
    }
}

static bool is_flawless(const struct trial_result *result)
{
    return result->started && result->syncs && !result->bad_packets;
}

static bool is_etm4_or_ete(cw_protocol protocol)
{
    return protocol == CW_PROTOCOL_ETM4 || protocol == CW_PROTOCOL_ETE;
}

static void consider(struct protocol_fit *fit, const struct register_reading *reading,
                     struct excerpt excerpt)
{
    int64_t score = score_of(&reading->result, excerpt);
    if (!is_believable(reading, excerpt))
        return;
    if (!fit->found || score > fit->score) {
        if (fit->found && fit->score > score / 2)
            fit->runner_up = fit->reading.source;
        fit->follows_hint = false;
        fit->reading = *reading;
        fit->score = score;
        fit->excerpt_size = excerpt.to - excerpt.from;
        fit->found = true;
    } else if (score > fit->score / 2 && fit->runner_up.protocol == CW_PROTOCOL_COUNT) {
        fit->runner_up = reading->source;
    }
}

bool code_confirms(struct inference *inference, uint8_t id, const struct id_stream *id_stream)
{
    static const cw_protocol short_synced[] = {CW_PROTOCOL_PTM, CW_PROTOCOL_ETM3};
    bool confirms = false;
    trial_decoder_set_code(&inference->decoder, &inference->code);
    for (size_t i = 0; i < COUNT_OF(short_synced) && inference->decoder.code && !confirms; i++) {
        cw_source source = first_guess(inference, short_synced[i], id);
        struct register_search search = start_search(inference, &source, short_excerpt(id_stream));
        register_search_improve(&search);
        const struct trial_result *result = &search.best.result;
        confirms = result->ranges >= CONFIRMING_RANGES + PACKETS_PER_FAULT * faults_of(result);
    }
    trial_decoder_set_code(&inference->decoder, NULL);
    return confirms;
}

/* Instruction trace with no sync often passes for an ITM's, which belongs with an M-profile core.
 * With any other core, an ITM needs a sync, or nothing but steady writes to a few ports. */
static bool is_out_of_place(const struct inference *inference, const struct register_reading *itm,
                            struct excerpt excerpt)
{
    const struct trial_result *result = &itm->result;
    return inference->core.given && inference->core.value != CW_CORE_M && !result->syncs &&
           !options_find(&inference->capture->options, itm->source.id, SETTING_PROTOCOL).given &&
           (result->has_watchpoint || result->messages < result->packets / 2 ||
            result->cost > BYTE_COST * (FEW_BYTES / 8 + (excerpt.to - excerpt.from) / 32));
}

/* An ITM can read the bytes before a sync, which instruction trace must skip, so it scores
 * higher when the sync is late. Comparing them after the sync is fairer. */
static void consider_itm(struct inference *inference, struct protocol_fit *fit,
                         const struct register_reading *itm, struct excerpt excerpt)
{
    if (is_out_of_place(inference, itm, excerpt))
        return;
    struct protocol_fit flow = *fit;
    consider(fit, itm, excerpt);
    if (!flow.found || !flow.reading.result.located ||
        fit->reading.source.protocol != CW_PROTOCOL_ITM)
        return;
    fit->runner_up = flow.reading.source;
    fit->is_disputed = is_flawless(&flow.reading.result);
    struct excerpt synced = excerpt;
    synced.from += fit->is_disputed ? flow.reading.result.lost_bytes : 0;
    if ((fit->is_disputed &&
         trial_decode(&inference->decoder, &itm->source, synced, NO_LIMIT).bad_packets) ||
        code_confirms(inference, itm->source.id, excerpt.id_stream))
        *fit = flow;
}

static void try_protocols(struct inference *inference, struct protocol_fit *fit,
                          struct excerpt excerpt)
{
    uint8_t id = fit->reading.source.id;
    bool given = options_find(&inference->capture->options, id, SETTING_PROTOCOL).given;
    for (size_t i = 0; i < (given ? 1 : COUNT_OF(protocols)); i++) {
        /* No other protocol passes for these. */
        if (fit->found && is_etm4_or_ete(fit->reading.source.protocol) &&
            is_flawless(&fit->reading.result))
            return;
        cw_source source =
            first_guess(inference, given ? fit->reading.source.protocol : protocols[i], id);
        if (!protocol_has_flow(source.protocol)) {
            /* These have no settings, so a trial can stop as soon as it falls behind. */
            size_t size = excerpt.to - excerpt.from;
            struct trial_limit limit = {fit->found ? fit->reading.result.cost : BYTE_COST * size,
                                        UINT64_MAX};
            if (source.protocol == CW_PROTOCOL_ITM && size > FEW_BYTES)
                limit.cost = MIN(limit.cost, BYTE_COST * size / 2);
            struct register_reading reading = {
                source, trial_decode(&inference->decoder, &source, excerpt, limit)};
            if (source.protocol == CW_PROTOCOL_ITM)
                consider_itm(inference, fit, &reading, excerpt);
            else
                consider(fit, &reading, excerpt);
            continue;
        }
        struct register_search search = start_search(inference, &source, excerpt);
        search.change_penalty = is_etm4_or_ete(source.protocol) ? 0 : CHANGE_PENALTY / 2;
        if (search.best.result.syncs &&
            !(is_etm4_or_ete(source.protocol) && is_flawless(&search.best.result)))
            register_search_improve(&search);
        consider(fit, &search.best, excerpt);
    }
}

/* A short stretch of any file may be regular enough to pass for ITM. */
static bool continues_as_itm(struct inference *inference, const cw_source *source,
                             const struct id_stream *id_stream)
{
    struct excerpt excerpt = {id_stream, 0, MIN(WINDOW_SIZE / 4, id_stream->bytes.count)};
    struct trial_limit limit = {BYTE_COST * excerpt.to / 2, UINT64_MAX};
    return !trial_decode(&inference->decoder, source, excerpt, limit).abandoned;
}

/* A snapshot says what its sources are, so they are scored but not searched for. */
static struct protocol_fit fit_known_source(struct inference *inference, uint8_t id,
                                            struct excerpt excerpt)
{
    struct protocol_fit fit = {0};
    for (size_t i = 0; i < inference->known->source_count; i++) {
        const cw_source *source =
            cw_capture_source(inference->capture, inference->known->first_source + i);
        if (source->id == id)
            consider(&fit,
                     &(struct register_reading){
                         *source, trial_decode(&inference->decoder, source, excerpt, NO_LIMIT)},
                     excerpt);
    }
    return fit;
}

struct protocol_fit infer_protocol(struct inference *inference, uint8_t id,
                                   const struct id_stream *id_stream, const cw_source *hint)
{
    struct optional given = options_find(&inference->capture->options, id, SETTING_PROTOCOL);
    struct protocol_fit fit = {.reading.source =
                                   first_guess(inference, (cw_protocol)given.value, id),
                               .runner_up.protocol = CW_PROTOCOL_COUNT};
    struct excerpt excerpt = short_excerpt(id_stream);
    if (inference->known)
        return fit_known_source(inference, id, excerpt);
    if (hint && protocol_has_flow(hint->protocol)) {
        cw_source source = source_like(inference, hint, id);
        struct register_reading reading = {
            source, trial_decode(&inference->decoder, &source, excerpt, NO_LIMIT)};
        if (is_flawless(&reading.result) && source.protocol == hint->protocol)
            consider(&fit, &reading, excerpt);
        fit.follows_hint = fit.found;
        if (fit.found && reading.result.located)
            return fit;
    }
    try_protocols(inference, &fit, excerpt);
    if (fit.found && fit.reading.source.protocol == CW_PROTOCOL_ITM &&
        id_stream->bytes.count > EXCERPT_SIZE)
        fit.found = continues_as_itm(inference, &fit.reading.source, id_stream);
    /* What seemed a sync may have been none, or damage may have followed it. */
    if (!fit.found && excerpt.to < id_stream->bytes.count) {
        struct excerpt rest = {id_stream, excerpt.to,
                               MIN(excerpt.to + WINDOW_SIZE / 4, id_stream->bytes.count)};
        try_protocols(inference, &fit, rest);
        /* A short tail that reads as ITM is no evidence, when the bytes before it did not. */
        fit.found &=
            fit.reading.source.protocol != CW_PROTOCOL_ITM || fit.excerpt_size >= EXCERPT_SIZE;
    }
    return fit;
}

/* ETE and ETMv4 have most of their packets, and all their registers, in common. */
static void try_other_protocol(struct inference *inference, struct register_search *search,
                               const struct protocol_fit *fit)
{
    cw_source other = search->best.source;
    if (options_find(search->options, other.id, SETTING_PROTOCOL).given)
        return;
    if (is_etm4_or_ete(other.protocol) && other.core == CW_CORE_A) {
        other.protocol = other.protocol == CW_PROTOCOL_ETE ? CW_PROTOCOL_ETM4 : CW_PROTOCOL_ETE;
        cw_source guess = first_guess(inference, other.protocol, other.id);
        other.registers[CW_TRCIDR1] = guess.registers[CW_TRCIDR1];
        other.registers[CW_TRCDEVARCH] = guess.registers[CW_TRCDEVARCH];
        /* Where the sample does not decide, prefer that protocol's typical values. */
        guess.registers[CW_TRCCONFIGR] = other.registers[CW_TRCCONFIGR];
        guess.registers[CW_TRCIDR8] = other.registers[CW_TRCIDR8];
        if (other.protocol == CW_PROTOCOL_ETE && search->best.result.unannounced_returns > 0 &&
            register_search_try(search, &guess)) {
            register_search_improve(search);
            return;
        }
    } else if (fit->runner_up.protocol != CW_PROTOCOL_COUNT &&
               fit->runner_up.protocol != other.protocol) {
        struct register_search second = start_search(inference, &fit->runner_up, search->excerpt);
        register_search_improve(&second);
        other = second.best.source;
    } else {
        return;
    }
    if (register_search_try(search, &other))
        register_search_improve(search);
}

/* From the sync before a place to a little after it. Empty if there is no such sync. */
static struct excerpt excerpt_around(const struct id_stream *id_stream, size_t place,
                                     cw_protocol protocol)
{
    size_t size = is_etm4_or_ete(protocol) ? sizeof long_sync : SHORT_SYNC_SIZE;
    const uint8_t *bytes = id_stream->bytes.items, *sync = long_sync + sizeof long_sync - size;
    size_t from = place - MIN(place, LONGEST_SYNC_PERIOD), last = SIZE_MAX;
    for (const uint8_t *found; (found = memmem(bytes + from, place - from, sync, size));
         from = last + size)
        last = (size_t)(found - bytes);
    if (last == SIZE_MAX)
        return (struct excerpt){id_stream, 0, 0};
    return (struct excerpt){id_stream, last, MIN(place + EXCERPT_SIZE / 2, id_stream->bytes.count)};
}

static struct register_search search_excerpt(struct inference *inference,
                                             const struct protocol_fit *fit,
                                             const cw_source *source, struct excerpt excerpt)
{
    struct register_search search = start_search(inference, source, excerpt);
    search.change_penalty = fit->follows_hint ? CHANGE_PENALTY : 0;
    register_search_improve(&search);
    try_other_protocol(inference, &search, fit);
    return search;
}

/* Searches again around the faults in the whole sample, and keeps the changes that improve the
 * whole. A fault that no setting cures is damage or a wrong image. Returns whether any change
 * was kept. */
static bool search_at_faults(struct inference *inference, const struct protocol_fit *fit,
                             struct register_search *whole, size_t from)
{
    int cured = 0, uncured = 0;
    while (cured < MOST_FAULTS_CURED && uncured < MOST_FAULTS_UNCURED) {
        const struct trial_result *result = &whole->best.result;
        size_t part = 0;
        while (part < FAULT_PARTS && (!result->faults[part] || result->faults[part] < from))
            part++;
        if (part == FAULT_PARTS)
            break;
        struct excerpt excerpt = excerpt_around(whole->excerpt.id_stream, result->faults[part],
                                                whole->best.source.protocol);
        size_t next = result->faults[part] + 1;
        struct register_search local = search_excerpt(inference, fit, &whole->best.source, excerpt);
        if (local.has_moved && register_search_try(whole, &local.best.source)) {
            cured++;
        } else {
            uncured++;
            from = next;
        }
    }
    return cured;
}

/* Tries an excerpt's alternative readings on the whole sample, at the whole sample's depth of
 * speculation. */
static void try_alternatives(struct register_search *whole,
                             const struct register_search *on_excerpt)
{
    for (size_t i = 0; i < on_excerpt->alternative_count; i++) {
        cw_source alternative = on_excerpt->alternatives[i];
        alternative.registers[CW_TRCIDR8] = whole->best.source.registers[CW_TRCIDR8];
        register_search_try(whole, &alternative);
    }
}

bool infer_settings(struct inference *inference, struct protocol_fit *fit,
                    const struct id_stream *id_stream, cw_source *alternative)
{
    struct register_search on_excerpt =
        search_excerpt(inference, fit, &fit->reading.source, short_excerpt(id_stream));
    struct register_search whole = on_excerpt;
    if (id_stream->bytes.count > EXCERPT_SIZE &&
        protocol_has_flow(on_excerpt.best.source.protocol)) {
        whole = start_search(inference, &on_excerpt.best.source, whole_stream(id_stream));
        whole.change_penalty = on_excerpt.change_penalty;
        whole.effort_limit = UINT64_MAX;
        if (whole.best.result.bad_packets || whole.best.source.registers[CW_TRCIDR8])
            register_search_speculation(&whole, inference->sample_is_whole);
        if (!search_at_faults(inference, fit, &whole, on_excerpt.excerpt.to - EXCERPT_SIZE / 2))
            try_alternatives(&whole, &on_excerpt);
        else if (whole.best.source.registers[CW_TRCIDR8])
            register_search_speculation(&whole, inference->sample_is_whole);
    } else if (register_search_speculation(&whole, inference->sample_is_whole)) {
        /* Changing the depth discarded the other settings' alternatives, so search again. */
        register_search_improve(&whole);
        register_search_speculation(&whole, inference->sample_is_whole);
    }
    register_search_finish_core(&whole);
    fit->reading = whole.best;
    bool is_disputed = fit->is_disputed && whole.best.source.protocol == CW_PROTOCOL_ITM;
    *alternative = is_disputed ? fit->runner_up : whole.alternatives[0];
    if (alternative->core == CW_CORE_A && whole.best.source.core == CW_CORE_UNKNOWN)
        alternative->core = CW_CORE_UNKNOWN;
    return is_disputed || whole.alternative_count;
}
