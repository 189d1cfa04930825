/* Finds the protocol and the settings of one trace ID's bytes. */
#include "capture/defaults.h"
#include "capture/infer/inference.h"

enum {
    EXCERPT_SIZE = 2048,
    FEW_BYTES = 32,
    /* Bytes that are not trace have a bad packet in every five or ten. */
    PACKETS_PER_FAULT = 16,
    EFFORT_PER_PROTOCOL = 192 << 10,
    MOST_FAULTS_STUDIED = 6,
    MOST_FAULTS_UNCURED = 2,
    LONGEST_SYNC_PERIOD = 32 << 10,
    SHORT_SYNC_SIZE = 6,
    VOUCHING_RANGES = 3,
    LOYALTY = 16 * BYTE_COST,       /* to the usual settings, or those of the other cores */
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

/* That of ETMv4 and ETE. It ends with that of ETMv3, PTM and ITM. */
static const uint8_t long_sync[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};

/* Most trials are on a short excerpt, which starts where a sync seems to. */
static struct excerpt short_excerpt(const struct strand *strand)
{

    static const uint8_t stm_sync[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

    const uint8_t *bytes = strand->bytes.items;
    size_t size = strand->bytes.count;
    if (size <= EXCERPT_SIZE)
        return whole_strand(strand);
    const uint8_t *sync = memmem(bytes, size, long_sync, sizeof long_sync);
    if (!sync)
        sync = memmem(bytes, size, long_sync + sizeof long_sync - SHORT_SYNC_SIZE, SHORT_SYNC_SIZE);
    const uint8_t *earlier =
        memmem(bytes, sync ? (size_t)(sync - bytes) : size, stm_sync, sizeof stm_sync);
    size_t from = earlier ? MAX(earlier - bytes, 1) - 1 : sync ? sync - bytes : 0;
    from = MIN(from, size - EXCERPT_SIZE);
    return (struct excerpt){strand, from, from + EXCERPT_SIZE};
}

static struct tuning tuning_for(struct inference *inference, const cw_source *source,
                                struct excerpt excerpt)
{
    struct tuning tuning = {
        .bench = &inference->bench,
        .options = &inference->capture->options,
        .excerpt = excerpt,
        .core_is_known = inference->core.given,
        .effort_limit = inference->bench.effort + EFFORT_PER_PROTOCOL,
        .best.source = *source,
    };
    for (size_t i = 0; i < inference->id_count; i++) {
        const struct fit *fit = &inference->fits[inference->ids[i]];
        tuning.has_itm |= fit->found && fit->reading.source.protocol == CW_PROTOCOL_ITM;
    }
    tuning_start(&tuning);
    return tuning;
}

/* An ITM needs no sync, and most bytes are legal headers, so little may be amiss. */
static bool is_tidy(const struct verdict *verdict, struct excerpt excerpt)
{
    size_t size = excerpt.to - excerpt.from;
    if (size <= FEW_BYTES)
        return !verdict->lost_bytes;
    unsigned part = verdict->syncs && verdict->bad_packets <= 1 ? 2 : verdict->bad_packets ? 8 : 3;
    return verdict->cost <= BYTE_COST * size / part;
}

static bool is_believable(const struct reading *reading, struct excerpt excerpt)
{
    const struct verdict *verdict = &reading->verdict;
    int64_t merit = merit_of(verdict, excerpt);
    if (verdict->abandoned || verdict->packets < PACKETS_PER_FAULT * verdict->bad_packets ||
        merit <= 0)
        return false;
    switch (reading->source.protocol) {
    case CW_PROTOCOL_ITM:
        return verdict->started && verdict->packets > 2 && is_tidy(verdict, excerpt);
    case CW_PROTOCOL_ETM3: /* Their sync is short enough to come by chance. */
    case CW_PROTOCOL_PTM:
        return verdict->started;
    default:
        return verdict->started || (verdict->syncs && !verdict->bad_packets);
    }
}

static bool is_flawless(const struct verdict *verdict)
{
    return verdict->started && verdict->syncs && !verdict->bad_packets;
}

static bool is_etm4_or_ete(cw_protocol protocol)
{
    return protocol == CW_PROTOCOL_ETM4 || protocol == CW_PROTOCOL_ETE;
}

static void consider(struct fit *fit, const struct reading *reading, struct excerpt excerpt)
{
    int64_t merit = merit_of(&reading->verdict, excerpt);
    if (!is_believable(reading, excerpt))
        return;
    if (!fit->found || merit > fit->merit) {
        if (fit->found && fit->merit > merit / 2)
            fit->runner_up = fit->reading.source;
        fit->follows_hint = false;
        fit->reading = *reading;
        fit->merit = merit;
        fit->excerpt_size = excerpt.to - excerpt.from;
        fit->found = true;
    } else if (merit > fit->merit / 2 && fit->runner_up.protocol == CW_PROTOCOL_COUNT) {
        fit->runner_up = reading->source;
    }
}

bool code_vouches(struct inference *inference, uint8_t id, const struct strand *strand)
{
    static const cw_protocol short_synced[] = {CW_PROTOCOL_PTM, CW_PROTOCOL_ETM3};
    bool vouches = false;
    bench_show(&inference->bench, &inference->code);
    for (size_t i = 0; i < COUNT_OF(short_synced) && inference->bench.code && !vouches; i++) {
        cw_source source = first_guess(inference, short_synced[i], id);
        struct tuning tuning = tuning_for(inference, &source, short_excerpt(strand));
        tuning_climb(&tuning);
        const struct verdict *verdict = &tuning.best.verdict;
        vouches = verdict->ranges >= VOUCHING_RANGES + PACKETS_PER_FAULT * faults_of(verdict);
    }
    bench_show(&inference->bench, NULL);
    return vouches;
}

/* Instruction trace with no sync often passes for an ITM's, which belongs with an M-profile core.
 * Beside another, an ITM needs a sync of its own, or steady writes to a few ports. */
static bool is_out_of_place(const struct inference *inference, const struct reading *itm,
                            struct excerpt excerpt)
{
    const struct verdict *verdict = &itm->verdict;
    return inference->core.given && inference->core.value != CW_CORE_M && !verdict->syncs &&
           !options_find(&inference->capture->options, itm->source.id, SETTING_PROTOCOL).given &&
           (verdict->messages < verdict->packets / 2 ||
            verdict->cost > BYTE_COST * (FEW_BYTES / 8 + (excerpt.to - excerpt.from) / 32));
}

/* An ITM can read the bytes before a sync, which instruction trace must pass over, and so wins on
 * merit when the sync is late. What follows the sync is the fairer test. */
static void consider_itm(struct inference *inference, struct fit *fit, const struct reading *itm,
                         struct excerpt excerpt)
{
    if (is_out_of_place(inference, itm, excerpt))
        return;
    struct fit flow = *fit;
    consider(fit, itm, excerpt);
    if (!flow.found || !flow.reading.verdict.located ||
        fit->reading.source.protocol != CW_PROTOCOL_ITM)
        return;
    fit->runner_up = flow.reading.source;
    fit->is_disputed = is_flawless(&flow.reading.verdict);
    struct excerpt synced = excerpt;
    synced.from += fit->is_disputed ? flow.reading.verdict.lost_bytes : 0;
    if ((fit->is_disputed &&
         trial_run(&inference->bench, &itm->source, synced, NO_LIMIT).bad_packets) ||
        code_vouches(inference, itm->source.id, excerpt.strand))
        *fit = flow;
}

static void try_protocols(struct inference *inference, struct fit *fit, struct excerpt excerpt)
{
    uint8_t id = fit->reading.source.id;
    bool given = options_find(&inference->capture->options, id, SETTING_PROTOCOL).given;
    for (size_t i = 0; i < (given ? 1 : COUNT_OF(protocols)); i++) {
        /* No other protocol passes for these. */
        if (fit->found && is_etm4_or_ete(fit->reading.source.protocol) &&
            is_flawless(&fit->reading.verdict))
            return;
        cw_source source =
            first_guess(inference, given ? fit->reading.source.protocol : protocols[i], id);
        if (!protocol_has_flow(source.protocol)) {
            /* These have no settings to find, so they can be dropped as soon as they fall behind.
             */
            size_t size = excerpt.to - excerpt.from;
            struct limit limit = {fit->found ? fit->reading.verdict.cost : BYTE_COST * size,
                                  UINT64_MAX};
            if (source.protocol == CW_PROTOCOL_ITM && size > FEW_BYTES)
                limit.cost = MIN(limit.cost, BYTE_COST * size / 2);
            struct reading reading = {source,
                                      trial_run(&inference->bench, &source, excerpt, limit)};
            if (source.protocol == CW_PROTOCOL_ITM)
                consider_itm(inference, fit, &reading, excerpt);
            else
                consider(fit, &reading, excerpt);
            continue;
        }
        struct tuning tuning = tuning_for(inference, &source, excerpt);
        tuning.loyalty = is_etm4_or_ete(source.protocol) ? 0 : LOYALTY / 2;
        if (tuning.best.verdict.syncs &&
            !(is_etm4_or_ete(source.protocol) && is_flawless(&tuning.best.verdict)))
            tuning_climb(&tuning);
        consider(fit, &tuning.best, excerpt);
    }
}

/* A short stretch of any file may be regular enough to pass for ITM. */
static bool goes_on_tidily(struct inference *inference, const cw_source *source,
                           const struct strand *strand)
{
    struct excerpt excerpt = {strand, 0, MIN(WINDOW_SIZE / 4, strand->bytes.count)};
    struct limit limit = {BYTE_COST * excerpt.to / 2, UINT64_MAX};
    return !trial_run(&inference->bench, source, excerpt, limit).abandoned;
}

/* A snapshot says what its sources are, so they are only marked. */
static struct fit mark_known(struct inference *inference, uint8_t id, struct excerpt excerpt)
{
    struct fit fit = {0};
    for (size_t i = 0; i < inference->known->source_count; i++) {
        const cw_source *source =
            cw_capture_source(inference->capture, inference->known->first_source + i);
        if (source->id == id)
            consider(
                &fit,
                &(struct reading){*source, trial_run(&inference->bench, source, excerpt, NO_LIMIT)},
                excerpt);
    }
    return fit;
}

struct fit infer_protocol(struct inference *inference, uint8_t id, const struct strand *strand,
                          const cw_source *hint)
{
    struct optional given = options_find(&inference->capture->options, id, SETTING_PROTOCOL);
    struct fit fit = {.reading.source = first_guess(inference, (cw_protocol)given.value, id),
                      .runner_up.protocol = CW_PROTOCOL_COUNT};
    struct excerpt excerpt = short_excerpt(strand);
    if (inference->known)
        return mark_known(inference, id, excerpt);
    if (hint && protocol_has_flow(hint->protocol)) {
        cw_source source = source_like(inference, hint, id);
        struct reading reading = {source, trial_run(&inference->bench, &source, excerpt, NO_LIMIT)};
        if (is_flawless(&reading.verdict) && source.protocol == hint->protocol)
            consider(&fit, &reading, excerpt);
        fit.follows_hint = fit.found;
        if (fit.found && reading.verdict.located)
            return fit;
    }
    try_protocols(inference, &fit, excerpt);
    if (fit.found && fit.reading.source.protocol == CW_PROTOCOL_ITM &&
        strand->bytes.count > EXCERPT_SIZE)
        fit.found = goes_on_tidily(inference, &fit.reading.source, strand);
    /* What seemed a sync may have been none, or damage may have followed it. */
    if (!fit.found && excerpt.to < strand->bytes.count) {
        struct excerpt rest = {strand, excerpt.to,
                               MIN(excerpt.to + WINDOW_SIZE / 4, strand->bytes.count)};
        try_protocols(inference, &fit, rest);
        /* A short tail that passes for ITM says nothing of all that did not. */
        fit.found &=
            fit.reading.source.protocol != CW_PROTOCOL_ITM || fit.excerpt_size >= EXCERPT_SIZE;
    }
    return fit;
}

/* ETE and ETMv4 have most of their packets, and all their registers, in common. */
static void try_other_protocol(struct inference *inference, struct tuning *tuning,
                               const struct fit *fit)
{
    cw_source other = tuning->best.source;
    if (options_find(tuning->options, other.id, SETTING_PROTOCOL).given)
        return;
    if (is_etm4_or_ete(other.protocol) && other.core == CW_CORE_A) {
        other.protocol = other.protocol == CW_PROTOCOL_ETE ? CW_PROTOCOL_ETM4 : CW_PROTOCOL_ETE;
        cw_source guess = first_guess(inference, other.protocol, other.id);
        other.registers[CW_TRCIDR1] = guess.registers[CW_TRCIDR1];
        other.registers[CW_TRCDEVARCH] = guess.registers[CW_TRCDEVARCH];
        /* What the sample leaves open is best left as that protocol usually has it. */
        guess.registers[CW_TRCCONFIGR] = other.registers[CW_TRCCONFIGR];
        guess.registers[CW_TRCIDR8] = other.registers[CW_TRCIDR8];
        if (other.protocol == CW_PROTOCOL_ETE && tuning->best.verdict.unannounced_returns > 0 &&
            tuning_try(tuning, &guess)) {
            tuning_climb(tuning);
            return;
        }
    } else if (fit->runner_up.protocol != CW_PROTOCOL_COUNT &&
               fit->runner_up.protocol != other.protocol) {
        struct tuning second = tuning_for(inference, &fit->runner_up, tuning->excerpt);
        tuning_climb(&second);
        other = second.best.source;
    } else {
        return;
    }
    if (tuning_try(tuning, &other))
        tuning_climb(tuning);
}

/* From the sync before a place to a little after it. Empty if there is no such sync. */
static struct excerpt excerpt_around(const struct strand *strand, size_t place,
                                     cw_protocol protocol)
{
    size_t size = is_etm4_or_ete(protocol) ? sizeof long_sync : SHORT_SYNC_SIZE;
    const uint8_t *bytes = strand->bytes.items, *sync = long_sync + sizeof long_sync - size;
    size_t from = place - MIN(place, LONGEST_SYNC_PERIOD), last = SIZE_MAX;
    for (const uint8_t *found; (found = memmem(bytes + from, place - from, sync, size));
         from = last + size)
        last = (size_t)(found - bytes);
    if (last == SIZE_MAX)
        return (struct excerpt){strand, 0, 0};
    return (struct excerpt){strand, last, MIN(place + EXCERPT_SIZE / 2, strand->bytes.count)};
}

static struct tuning climb(struct inference *inference, const struct fit *fit,
                           const cw_source *source, struct excerpt excerpt)
{
    struct tuning tuning = tuning_for(inference, source, excerpt);
    tuning.loyalty = fit->follows_hint ? LOYALTY : 0;
    tuning_climb(&tuning);
    try_other_protocol(inference, &tuning, fit);
    return tuning;
}

/* Tunes where the whole sample has faults, and keeps what makes the whole better. A fault that no
 * setting cures is damage, or a wrong image. Returns whether anything was kept. */
static bool study_faults(struct inference *inference, const struct fit *fit, struct tuning *whole,
                         size_t from)
{
    int cured = 0, uncured = 0;
    while (cured < MOST_FAULTS_STUDIED && uncured < MOST_FAULTS_UNCURED) {
        const struct verdict *verdict = &whole->best.verdict;
        size_t part = 0;
        while (part < FAULT_PARTS && (!verdict->faults[part] || verdict->faults[part] < from))
            part++;
        if (part == FAULT_PARTS)
            break;
        struct excerpt excerpt = excerpt_around(whole->excerpt.strand, verdict->faults[part],
                                                whole->best.source.protocol);
        size_t next = verdict->faults[part] + 1;
        struct tuning local = climb(inference, fit, &whole->best.source, excerpt);
        if (local.has_moved && tuning_try(whole, &local.best.source)) {
            cured++;
        } else {
            uncured++;
            from = next;
        }
    }
    return cured;
}

/* Those of an excerpt, at the depth of speculation that the whole has. */
static void try_rivals(struct tuning *whole, const struct tuning *brief)
{
    for (size_t i = 0; i < brief->rival_count; i++) {
        cw_source rival = brief->rivals[i];
        rival.registers[CW_TRCIDR8] = whole->best.source.registers[CW_TRCIDR8];
        tuning_try(whole, &rival);
    }
}

bool infer_settings(struct inference *inference, struct fit *fit, const struct strand *strand,
                    cw_source *rival)
{
    struct tuning brief = climb(inference, fit, &fit->reading.source, short_excerpt(strand));
    struct tuning whole = brief;
    if (strand->bytes.count > EXCERPT_SIZE && protocol_has_flow(brief.best.source.protocol)) {
        whole = tuning_for(inference, &brief.best.source, whole_strand(strand));
        whole.loyalty = brief.loyalty;
        whole.effort_limit = UINT64_MAX;
        if (whole.best.verdict.bad_packets || whole.best.source.registers[CW_TRCIDR8])
            tuning_turn_speculation(&whole, inference->sample_is_whole);
        if (!study_faults(inference, fit, &whole, brief.excerpt.to - EXCERPT_SIZE / 2))
            try_rivals(&whole, &brief);
        else if (whole.best.source.registers[CW_TRCIDR8])
            tuning_turn_speculation(&whole, inference->sample_is_whole);
    } else if (tuning_turn_speculation(&whole, inference->sample_is_whole)) {
        /* The other settings' rivals went with the old depth. */
        tuning_climb(&whole);
        tuning_turn_speculation(&whole, inference->sample_is_whole);
    }
    tuning_settle_core(&whole);
    fit->reading = whole.best;
    bool is_disputed = fit->is_disputed && whole.best.source.protocol == CW_PROTOCOL_ITM;
    *rival = is_disputed ? fit->runner_up : whole.rivals[0];
    if (rival->core == CW_CORE_A && whole.best.source.core == CW_CORE_UNKNOWN)
        rival->core = CW_CORE_UNKNOWN;
    return is_disputed || whole.rival_count;
}
