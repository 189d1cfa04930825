#include "reader/findings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "capture/capture.h"
#include "capture/defaults.h"
#include "capture/starts.h"
#include "flow/walker.h"
#include "protocol/armv7/config.h"
#include "reader/explanation.h"
#include "reader/link_findings.h"

enum {
    IDS_SHOWN = 12,
    STRANGERS_SHOWN = 3,
    LEAST_SOURCE = 64, /* bytes; damage makes up IDs with fewer */
    ITM_EDGE = 32,     /* bytes, in which an ITM's first packet boundary is found */
};

/* Of the sources that are decoded, by trace ID. */
struct id_use {
    uint64_t bytes;
    bool described, is_data_stream;
};

static void add_loss(cw_loss *sum, const cw_loss *loss)
{
    if (!sum->gaps) {
        sum->first = loss->first;
        sum->first_offset = loss->first_offset;
    }
    sum->gaps += loss->gaps;
    sum->bytes += loss->bytes;
}

static bool never_synchronised(const cw_totals *totals)
{
    return totals->bytes && !totals->packets && totals->losses[CW_GAP_NO_SYNC].gaps;
}

static bool traces_instructions(const cw_source *source)
{
    return protocol_has_flow(source->protocol) &&
           !(source->protocol == CW_PROTOCOL_ETM3 && armv7_configure(source).data_only);
}

static void add_up(struct explanation *explanation, struct id_use *uses)
{
    cw_totals *sum = &explanation->sum;
    *sum = explanation->statistics->framing;
    for (size_t i = 0; i < cw_capture_source_count(explanation->capture); i++) {
        const cw_source *source = cw_capture_source(explanation->capture, i);
        cw_totals totals = statistics_totals(explanation->statistics, i);
        uses[source->id].bytes += totals.bytes;
        uses[source->id].described = true;
        if (source_has_data_stream(source))
            uses[(source->id + 1) % CW_TRACE_ID_COUNT].is_data_stream = true;
        sum->bytes += totals.bytes;
        sum->packets += totals.packets;
        sum->instructions += totals.instructions;
        explanation->flow_bytes += traces_instructions(source) ? totals.bytes : 0;
        for (size_t reason = 0; reason < CW_GAP_REASON_COUNT; reason++)
            if (reason != CW_GAP_NO_SYNC || !never_synchronised(&totals))
                add_loss(&sum->losses[reason], &totals.losses[reason]);
    }
}

/* Writes the IDs that have a count, as "ID 16 (0x10)" or "IDs 2, 16 (0x10)". Of more than `most`,
 * as damage makes, only those with the highest counts. */
static void explain_ids(struct explanation *explanation, const uint64_t *counts, size_t most)
{
    size_t total = 0, written = 0;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        total += counts[id] != 0;
    for (unsigned id = 0; id < CW_TRACE_ID_COUNT; id++) {
        size_t rank = 0;
        for (unsigned other = 0; counts[id] && other < CW_TRACE_ID_COUNT; other++)
            rank += counts[other] > counts[id] || (counts[other] == counts[id] && other < id);
        if (!counts[id] || rank >= most)
            continue;
        explain(explanation, "%s%u", written++ ? ", " : total > 1 ? "IDs " : "ID ", id);
        if (id > 9)
            explain(explanation, " (%#x)", id);
    }
    if (total > written)
        explain(explanation, " and %zu more", total - written);
}

static uint64_t sum_of(const uint64_t *counts)
{
    uint64_t sum = 0;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        sum += counts[id];
    return sum;
}

/* The IDs that were wanted and are not there. */
static void explain_absent(struct explanation *explanation, const struct id_use *uses)
{
    uint64_t absent[CW_TRACE_ID_COUNT] = {0}, present[CW_TRACE_ID_COUNT] = {0};
    bool asked = capture_asks_for(explanation->capture, EVERY_ID);
    for (int id = 0; id < CW_TRACE_ID_COUNT; id++) {
        present[id] = is_source_id(id) ? explanation->statistics->bytes_by_id[id] : 0;
        bool wanted = asked ? capture_asks_for(explanation->capture, id)
                            : uses[id].described && !explanation->sum.bytes;
        absent[id] = wanted && !present[id] && !uses[id].bytes;
    }
    for (size_t i = 0; i < cw_capture_buffer_count(explanation->capture); i++) {
        const cw_buffer *buffer = cw_capture_buffer(explanation->capture, i);
        if (buffer->framing == CW_FRAMING_BARE && buffer->source_count &&
            !capture_selects(explanation->capture, buffer->first_source))
            present[cw_capture_source(explanation->capture, buffer->first_source)->id]++;
    }
    if (!sum_of(absent) || (!asked && !sum_of(present)))
        return;
    explain(explanation, "There is no trace for ");
    explain_ids(explanation, absent, IDS_SHOWN);
    explain(explanation, sum_of(present) ? "; the input holds " : ", or for any other");
    explain_ids(explanation, present, IDS_SHOWN);
    explain(explanation, ".");
    conclude(explanation, "id-absent",
             asked ? "Give --id one of the IDs that are there, or leave it out."
                   : "Correct the sources' trace IDs. Or give the buffer's file alone, and the IDs "
                     "are inferred.");
}

/* The IDs that are there and were not decoded. */
static void explain_strangers(struct explanation *explanation, const struct id_use *uses,
                              uint64_t *unsynchronised)
{
    uint64_t unknown[CW_TRACE_ID_COUNT] = {0}, data[CW_TRACE_ID_COUNT] = {0};
    bool asked = capture_asks_for(explanation->capture, EVERY_ID);
    for (int id = 0; id < CW_TRACE_ID_COUNT; id++) {
        uint64_t bytes = explanation->statistics->bytes_by_id[id];
        if (!asked || capture_asks_for(explanation->capture, id))
            (uses[id].is_data_stream ? data : unknown)[id] = bytes - MIN(bytes, uses[id].bytes);
    }
    if (unknown[TI_SEQUENCE_ID] <=
        2 * sum_of(explanation->statistics->bytes_by_id) / TI_SEQUENCE_PERIOD + 1)
        unknown[TI_SEQUENCE_ID] = 0;
    /* Inference gives no source to an ID that never synchronises. */
    const cw_setting *settings;
    bool is_inferred = cw_capture_inferred(explanation->capture, &settings);
    for (int id = 0; id < CW_TRACE_ID_COUNT && is_inferred; id++) {
        if (is_source_id(id) && (unknown[id] >= LEAST_SOURCE || !explanation->sum.packets)) {
            unsynchronised[id] = unknown[id];
            unknown[id] = 0;
        }
    }
    if (sum_of(data)) {
        explain(explanation, "The %" PRIu64 " bytes of ETMv4 data stream on ", sum_of(data));
        explain_ids(explanation, data, IDS_SHOWN);
        explain(explanation, " are not decoded; the instruction stream does not need them.");
        conclude(explanation, "data-stream",
                 "'corewalk packets --id N --format raw' writes the bytes out.");
    }
    if (sum_of(unknown)) {
        explain(explanation, "No source is known for the %" PRIu64 " byte%s on ", sum_of(unknown),
                plural(sum_of(unknown)));
        explain_ids(explanation, unknown, STRANGERS_SHOWN);
        explain(explanation, ".");
        conclude(explanation, "id-unknown",
                 "Stray IDs usually come from damage or stale memory. If this is a real source, "
                 "give the buffer's file with --protocol ID:NAME.");
    }
}

static void explain_unsynchronised(struct explanation *explanation, uint64_t *bytes)
{
    for (size_t i = 0; i < cw_capture_source_count(explanation->capture); i++) {
        cw_totals totals = statistics_totals(explanation->statistics, i);
        if (never_synchronised(&totals))
            bytes[cw_capture_source(explanation->capture, i)->id] += totals.bytes;
    }
    if (!sum_of(bytes))
        return;
    explain(explanation, "There is no synchronisation in the %" PRIu64 " byte%s of ", sum_of(bytes),
            plural(sum_of(bytes)));
    explain_ids(explanation, bytes, IDS_SHOWN);
    explain(explanation, ", so none of it can be read.");
    conclude(explanation, "no-sync",
             "Capture more, or make the sync period (TRCSYNCPR, ETMSYNCFR) shorter than the "
             "buffer. If it is long enough, check --protocol and --framing.");
}

static const struct {
    cw_gap_reason reason;
    const char *code; /* NULL for the reason's name */
    const char *cause, *advice;
} causes[] = {
    {CW_GAP_IMAGE_MISMATCH, NULL, "the trace contradicts the image",
     "Check that the image is the build that ran, at the right address. Code that is patched as it "
     "runs, as a kernel is, needs a dump of memory. Damage or a wrong --reg can also do this."},
    {CW_GAP_BAD_PACKET, NULL, "the trace holds packets that its protocol does not allow",
     "If there are many, check --protocol and --reg. A few come from damage, or from memory that "
     "trace never reached."},
    {CW_GAP_OVERFLOW, NULL, "the trace unit overflowed and dropped trace",
     "Trace less (a narrower filter; fewer cycle counts, timestamps or PC samples), let "
     "the unit stall the core, or use a faster port."},
    {CW_GAP_SEAM, NULL, "the buffer lost trace",
     "Use a larger buffer, drain it sooner, or filter what is traced."},
    {CW_GAP_UNSUPPORTED, NULL, "the trace is of a kind that is not decoded",
     "'corewalk packets' still lists it."},
    {CW_GAP_NO_ADDRESS, NULL, "the trace does not say where execution went",
     "This is usual after another gap. If it happens often with no other gap, the return stack was "
     "on: with --reg, set bit 12 of TRCCONFIGR or bit 29 of ETMCR."},
    {CW_GAP_TRUNCATED, NULL, "the trace is cut short",
     "Flush and stop the formatter before reading the buffer, and save all of it."},
    {CW_GAP_DISCARD, NULL, "the last few branches are unknown",
     "This is usual where tracing stops."},
    {CW_GAP_NO_SYNC, "late-sync", "trace before a first synchronisation cannot be read",
     "This is usual where a buffer wrapped or capture began late. A shorter sync period loses "
     "less."},
};

static bool has_only(const struct explanation *explanation, cw_protocol protocol)
{
    for (size_t i = 0; i < cw_capture_source_count(explanation->capture); i++)
        if (cw_capture_source(explanation->capture, i)->protocol != protocol &&
            statistics_totals(explanation->statistics, i).bytes)
            return false;
    return explanation->sum.bytes;
}

/* Whether the trace left the chip by a pin or a port, and so never lay in a buffer. A sink stores
 * whole words. */
static bool is_from_port(const struct explanation *explanation)
{
    if (!cw_capture_buffer_count(explanation->capture))
        return false;
    const cw_buffer *buffer = cw_capture_buffer(explanation->capture, 0);
    return buffer->framing == CW_FRAMING_BARE     ? has_only(explanation, CW_PROTOCOL_ITM)
           : buffer->framing == CW_FRAMING_FRAMES ? buffer->offset < 16 && buffer->offset % 4
                                                  : true;
}

/* NULL if the advice for a buffer serves a port too. */
static const char *advice_for_port(cw_gap_reason reason)
{
    switch (reason) {
    case CW_GAP_BAD_PACKET:
        return "A few mean that the probe lost bytes or the target was reset. If there are many, "
               "check the baud rate or the port's width and clock.";
    case CW_GAP_SEAM:
        return "The probe or its link lost bytes. Slow the port down, or trace less.";
    case CW_GAP_TRUNCATED:
        return "This is usual where the recording of a pin or a port stops.";
    case CW_GAP_NO_SYNC:
        return "This is usual in a stream that was joined late.";
    default:
        return NULL;
    }
}

static bool follows_halt(const struct explanation *explanation, cw_gap_reason reason)
{
    return reason == CW_GAP_NO_SYNC &&
           strcmp(explanation->sum.losses[reason].first.detail, HALTED_DETAIL) == 0;
}

static const char *advice_for(const struct explanation *explanation, size_t row)
{
    cw_gap_reason reason = causes[row].reason;
    if (follows_halt(explanation, reason))
        return "This is usual where a debugger stopped the core, and older trace follows.";
    if (advice_for_port(reason) && is_from_port(explanation))
        return advice_for_port(reason);
    if (reason == CW_GAP_NO_SYNC && capture_order_is_presumed(explanation->capture) &&
        capture_size(explanation->capture) == UINT64_MAX)
        return "A stream is read in the order that it comes. If it is a ring buffer that was "
               "dumped "
               "from its base, save it to a file, where its write pointer can be found.";
    return causes[row].advice;
}

/* A recording of an SWO pin starts and stops wherever it likes, mostly within a packet. */
static bool is_edge_of_swo(const struct explanation *explanation, cw_gap_reason reason)
{
    return (reason == CW_GAP_NO_SYNC || reason == CW_GAP_TRUNCATED) &&
           explanation->sum.losses[reason].bytes <= ITM_EDGE && explanation->sum.packets &&
           has_only(explanation, CW_PROTOCOL_ITM) && is_from_port(explanation);
}

static void explain_loss(struct explanation *explanation, size_t row)
{
    cw_gap_reason reason = causes[row].reason;
    const cw_loss *loss = &explanation->sum.losses[reason];
    if (!loss->gaps || is_edge_of_swo(explanation, reason))
        return;
    uint64_t gaps[CW_TRACE_ID_COUNT] = {0};
    for (size_t i = 0; i < cw_capture_source_count(explanation->capture); i++) {
        cw_totals totals = statistics_totals(explanation->statistics, i);
        if (!never_synchronised(&totals))
            gaps[cw_capture_source(explanation->capture, i)->id] += totals.losses[reason].gaps;
    }
    explain_ids(explanation, gaps, IDS_SHOWN);
    const char *cause = follows_halt(explanation, reason)
                            ? "trace after a Debug halt cannot be trusted before a synchronisation"
                            : causes[row].cause;
    if (sum_of(gaps))
        explain(explanation, ": %s", cause);
    else
        explain(explanation, "%c%s", toupper(cause[0]), cause + 1);
    if (loss->gaps > 1 && reason != CW_GAP_NO_SYNC)
        explain(explanation, ", %" PRIu64 " times", loss->gaps);
    if (loss->bytes) {
        explain(explanation, ", which cost ");
        explain_share(explanation, loss->bytes,
                      MAX(explanation->sum.bytes, sum_of(explanation->statistics->bytes_by_id)) +
                          explanation->statistics->framing.losses[reason].bytes);
    }
    if (reason != CW_GAP_NO_SYNC) {
        explain(explanation, ". %s at offset 0x%" PRIx64, loss->gaps > 1 ? "One is" : "It is",
                loss->first_offset);
        if (loss->first.address != CW_NO_ADDRESS)
            explain(explanation, ", address 0x%" PRIx64, loss->first.address);
        explain(explanation, ": %s", loss->first.detail);
    }
    explain(explanation, ".");
    conclude(explanation, causes[row].code ? causes[row].code : cw_gap_reason_name(reason),
             advice_for(explanation, row));
}

static bool awaits_frame_sync(const cw_capture *capture)
{
    for (size_t i = 0; i < cw_capture_buffer_count(capture); i++) {
        const cw_buffer *buffer = cw_capture_buffer(capture, i);
        if (buffer->size && buffer->framing >= CW_FRAMING_TPIU &&
            buffer->framing <= CW_FRAMING_TPIU_NIBBLES)
            return true;
    }
    return false;
}

/* What is left when nothing came and nothing was lost. */
static void explain_nothing(struct explanation *explanation, cw_decode_mode mode, bool explained)
{
    const cw_totals *sum = &explanation->sum;
    if (!sum->bytes && !explained) {
        bool padded = sum_of(explanation->statistics->bytes_by_id);
        bool is_port = !padded && awaits_frame_sync(explanation->capture);
        explain(explanation, "The input holds no trace%s.",
                padded    ? ", only padding"
                : is_port ? " that follows a frame sync"
                          : "");
        conclude(explanation, "empty",
                 is_port
                     ? "Frames that have no sync, as from an SWO pin, need --framing frames. If "
                       "the port only idled, check that the source and each funnel were enabled."
                     : "Check that the source, each funnel and the sink were enabled, and that "
                       "the sink was flushed. If the input is not empty, check --framing.");
    } else if (mode != CW_DECODE_PACKETS && explanation->flow_bytes && sum->packets &&
               !sum->instructions && !sum->losses[CW_GAP_NO_IMAGE].gaps &&
               !sum->losses[CW_GAP_IMAGE_MISMATCH].gaps) {
        explain(explanation, "The trace has %" PRIu64 " packet%s, but tells of no instruction.",
                sum->packets, plural(sum->packets));
        conclude(explanation, "no-instructions",
                 "Check that the trace unit's filters (ViewInst, TraceEnable) and its security "
                 "settings take in the code. 'corewalk packets' shows what it sent.");
    }
}

static void clear(struct findings *findings)
{
    for (size_t i = 0; i < findings->texts.count; i++)
        free(findings->texts.items[i]);
    findings->texts.count = findings->list.count = 0;
}

bool findings_make(struct findings *findings, const cw_capture *capture, cw_decode_mode mode,
                   const struct statistics *statistics)
{
    clear(findings);
    struct explanation explanation = {findings, capture, statistics, .failed = false};
    const cw_finding *notes;
    size_t note_count = capture_notes(capture, &notes);
    for (size_t i = 0; i < note_count; i++)
        explanation.failed |= !ARRAY_PUSH(findings->list, notes[i]);

    struct id_use uses[CW_TRACE_ID_COUNT] = {0};
    add_up(&explanation, uses);
    explain_absent(&explanation, uses);
    /* The IDs in a dump that is nothing but fill are no news. */
    bool is_fill = false;
    for (size_t i = 0; i < note_count; i++)
        is_fill |= strcmp(notes[i].code, "empty") == 0;
    uint64_t unsynchronised[CW_TRACE_ID_COUNT] = {0};
    if (!is_fill)
        explain_strangers(&explanation, uses, unsynchronised);
    bool explained = findings->list.count > note_count || explanation.sum.losses[CW_GAP_SEAM].gaps;
    explained |= is_fill || sum_of(unsynchronised);
    explain_unsynchronised(&explanation, unsynchronised);
    explain_missing_code(&explanation);
    for (size_t row = 0; row < COUNT_OF(causes); row++)
        explain_loss(&explanation, row);
    explain_nothing(&explanation, mode, explained);
    explain_link(&explanation);
    return !explanation.failed;
}

void findings_free(struct findings *findings)
{
    clear(findings);
    free(findings->texts.items);
    free(findings->list.items);
    *findings = (struct findings){0};
}
