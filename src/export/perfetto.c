/* Perfetto's own format: a stream of TracePacket messages, written as the steps come.
 *
 * Each thread and each CPU has a track of slices, and each watchpoint a counter. The messages are
 * few and small, and there may be billions, so they are encoded here and not through protobuf-c.
 * The field numbers are those of Perfetto's protos/perfetto/trace/perfetto_trace.proto. */
#include <corewalk/steps.h>

#include "analysis/profile.h"
#include "export/exporter.h"
#include "format/names.h"
#include "format/short_name.h"

enum field {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,

    EVENT_DEBUG_ANNOTATIONS = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK_UUID = 11,
    EVENT_COUNTER_VALUE = 30,

    ANNOTATION_NAME_IID = 1,
    ANNOTATION_UINT_VALUE = 3,

    INTERNED_EVENT_NAMES = 2,
    INTERNED_ANNOTATION_NAMES = 3,
    INTERNED_IID = 1,
    INTERNED_NAME = 2,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_THREAD = 4,
    TRACK_COUNTER = 8,
    TRACK_DESCRIPTION = 14,
    TRACK_SIBLING_MERGE_BEHAVIOR = 15,

    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
};

enum {
    TYPE_SLICE_BEGIN = 1,
    TYPE_SLICE_END = 2,
    TYPE_COUNTER = 4,
    SEQ_INCREMENTAL_STATE_CLEARED = 1,
    SEQ_NEEDS_INCREMENTAL_STATE = 2,
    SIBLING_MERGE_BEHAVIOR_NONE = 2,
    WIRE_LENGTH_DELIMITED = 2,
};

enum {
    SEQUENCE = 1,
    CALL_ANNOTATION = 1,
    LONGEST_EVENT = 80, /* bytes; so each length within one is a single byte */
    HELD_LIMIT = 1 << 16,
};

/* Tracks and names are numbered by kind, in turn. */
enum kind {
    OF_THREAD,
    OF_SOURCE,
    OF_WATCHPOINT,
    OF_ROUTINE,
    KIND_COUNT,
};

static uint64_t identify(enum kind kind, uint64_t number)
{
    return number * KIND_COUNT + kind + 1;
}

/* Perfetto sorts events by time, and keeps the order of the file among equal times. A caller that
 * is found only when a call returns to it must come before that call. So the events of the moment
 * at which a thread's stack began are held back until it ends. */
struct thread_track {
    struct text held;
    uint64_t held_time, last_time;
    const char *name; /* when it was described */
    bool is_described;
};

struct perfetto {
    ARRAY(struct thread_track) threads;
    ARRAY(bool) named;    /* by routine */
    struct map described; /* other tracks */
    struct text inner, outer;
};

ALWAYS_INLINE char *put_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

ALWAYS_INLINE char *put_number(char *at, enum field field, uint64_t value)
{
    return put_varint(put_varint(at, field << 3), value);
}

/* For a message of under 128 bytes. It begins at the result, which end_message takes. */
ALWAYS_INLINE char *begin_message(char *at, enum field field)
{
    return put_varint(at, field << 3 | WIRE_LENGTH_DELIMITED) + 1;
}

ALWAYS_INLINE void end_message(char *message, const char *end)
{
    message[-1] = (char)(end - message);
}

static void add_number(struct text *text, enum field field, uint64_t value)
{
    char bytes[LONGEST_EVENT];
    text_bytes(text, bytes, put_number(bytes, field, value) - bytes);
}

/* Adds a string or a message, and empties `from`. */
static void add_nested(struct text *text, enum field field, struct text *from)
{
    char bytes[LONGEST_EVENT];
    char *end = put_varint(put_varint(bytes, field << 3 | WIRE_LENGTH_DELIMITED), from->size);
    text_bytes(text, bytes, end - bytes);
    text_bytes(text, text_terminated(from), from->size);
    text->failed |= from->failed;
    from->size = 0;
}

/* Adds a packet that holds the message in `outer`. */
static void add_packet(cw_exporter *exporter, enum field field, unsigned flags)
{
    struct perfetto *perfetto = exporter->perfetto;
    add_number(&perfetto->inner, PACKET_SEQUENCE_ID, SEQUENCE);
    add_number(&perfetto->inner, PACKET_SEQUENCE_FLAGS, flags);
    add_nested(&perfetto->inner, field, &perfetto->outer);
    add_nested(&exporter->text, TRACE_PACKET, &perfetto->inner);
}

/* Numbers the name that is in `outer`. */
static void intern(cw_exporter *exporter, enum field field, uint64_t iid, unsigned flags)
{
    struct perfetto *perfetto = exporter->perfetto;
    add_number(&perfetto->inner, INTERNED_IID, iid);
    add_nested(&perfetto->inner, INTERNED_NAME, &perfetto->outer);
    add_nested(&perfetto->outer, field, &perfetto->inner);
    add_packet(exporter, PACKET_INTERNED_DATA, flags);
}

/* Completes the descriptor in `outer` with the name in `inner`. */
static void describe_track(cw_exporter *exporter, const cw_profile *profile, uint64_t uuid)
{
    static const char *const scales[] = {
        [CW_TIME_TICKS] = "Each nanosecond is one timestamp tick.",
        [CW_TIME_CYCLES] = "Each nanosecond is one cycle.",
        [CW_TIME_INSTRUCTIONS] = "Each nanosecond is one instruction.",
        [CW_TIME_NONE] = "The trace has no timestamps.",
    };
    struct perfetto *perfetto = exporter->perfetto;
    if (perfetto->inner.size)
        add_nested(&perfetto->outer, TRACK_NAME, &perfetto->inner);
    const char *scale = scales[cw_profile_time_unit(profile)];
    if (scale) {
        text_add(&perfetto->inner, scale);
        add_nested(&perfetto->outer, TRACK_DESCRIPTION, &perfetto->inner);
    }
    add_number(&perfetto->outer, TRACK_UUID, uuid);
    add_packet(exporter, PACKET_TRACK_DESCRIPTOR, 0);
}

static void describe_thread(cw_exporter *exporter, const cw_profile *profile, uint32_t number)
{
    struct perfetto *perfetto = exporter->perfetto;
    const cw_call_tree *tree = cw_profile_thread(profile, number);
    if (tree->thread.pid > 0 && tree->trace_id < 0) {
        add_number(&perfetto->inner, THREAD_PID, tree->thread.pid);
        add_number(&perfetto->inner, THREAD_TID, tree->thread.tid);
        text_escaped(&perfetto->outer, tree->thread.name ?: "");
        if (perfetto->outer.size)
            add_nested(&perfetto->inner, THREAD_NAME, &perfetto->outer);
        add_nested(&perfetto->outer, TRACK_THREAD, &perfetto->inner);
    } else {
        add_number(&perfetto->outer, TRACK_SIBLING_MERGE_BEHAVIOR, SIBLING_MERGE_BEHAVIOR_NONE);
        add_thread_name(&perfetto->inner, tree);
    }
    describe_track(exporter, profile, identify(OF_THREAD, number));
    perfetto->threads.items[number].name = tree->thread.name;
}

/* False if out of memory. */
NEVER_INLINE static bool meet_thread(cw_exporter *exporter, const cw_profile *profile,
                                     uint32_t number)
{
    while (exporter->perfetto->threads.count <= number)
        if (!ARRAY_PUSH(exporter->perfetto->threads, (struct thread_track){0}))
            return export_check_memory(exporter, false);
    describe_thread(exporter, profile, number);
    add_thread_name(&exporter->perfetto->outer, cw_profile_thread(profile, number));
    intern(exporter, INTERNED_EVENT_NAMES, identify(OF_THREAD, number),
           SEQ_NEEDS_INCREMENTAL_STATE);
    exporter->perfetto->threads.items[number].is_described = true;
    return true;
}

NEVER_INLINE static void name_routine(cw_exporter *exporter, const cw_call_step *step)
{
    struct perfetto *perfetto = exporter->perfetto;
    while (perfetto->named.count <= step->routine)
        if (!export_check_memory(exporter, ARRAY_PUSH(perfetto->named, false)))
            return;
    perfetto->named.items[step->routine] = true;
    add_function_name(&perfetto->outer, step->name, exporter->full_names);
    intern(exporter, INTERNED_EVENT_NAMES, identify(OF_ROUTINE, step->routine),
           SEQ_NEEDS_INCREMENTAL_STATE);
}

/* Whether this is the first time that a source's or watchpoint's track is needed. */
static bool is_new_track(cw_exporter *exporter, uint64_t uuid)
{
    uint64_t *count = map_get(&exporter->perfetto->described, uuid, 0);
    return export_check_memory(exporter, count) && !(*count)++;
}

/* `value` is a counter's, or the number of a call that begins. */
ALWAYS_INLINE void add_event(struct text *text, unsigned type, uint64_t time, uint64_t track,
                             uint64_t name, uint64_t value)
{
    if (!text_make_room(text, LONGEST_EVENT))
        return;
    char *packet = begin_message(text->bytes + text->size, TRACE_PACKET);
    char *at = put_number(packet, PACKET_TIMESTAMP, MIN(time, INT64_MAX));
    at = put_number(at, PACKET_SEQUENCE_ID, SEQUENCE);
    if (type == TYPE_SLICE_BEGIN)
        at = put_number(at, PACKET_SEQUENCE_FLAGS, SEQ_NEEDS_INCREMENTAL_STATE);
    char *event = begin_message(at, PACKET_TRACK_EVENT);
    at = put_number(put_number(event, EVENT_TYPE, type), EVENT_TRACK_UUID, track);
    if (type == TYPE_COUNTER)
        at = put_number(at, EVENT_COUNTER_VALUE, value);
    if (type == TYPE_SLICE_BEGIN)
        at = put_number(at, EVENT_NAME_IID, name);
    if (type == TYPE_SLICE_BEGIN && value) {
        char *annotation = begin_message(at, EVENT_DEBUG_ANNOTATIONS);
        at = put_number(annotation, ANNOTATION_NAME_IID, CALL_ANNOTATION);
        at = put_number(at, ANNOTATION_UINT_VALUE, value);
        end_message(annotation, at);
    }
    end_message(event, at);
    end_message(packet, at);
    text->size = at - text->bytes;
}

static void release_held(cw_exporter *exporter, struct thread_track *track)
{
    text_bytes(&exporter->text, text_terminated(&track->held), track->held.size);
    exporter->text.failed |= track->held.failed;
    track->held.size = 0;
}

NEVER_INLINE static void begin_outermost(cw_exporter *exporter, struct thread_track *track,
                                         const cw_call_step *step)
{
    bool is_revealed = step->begin == track->held_time && step->begin < track->last_time;
    if (!is_revealed || track->held.size >= HELD_LIMIT) {
        release_held(exporter, track);
        track->held_time = is_revealed ? track->last_time : step->begin;
    }
    struct text held = {0};
    add_event(&held, TYPE_SLICE_BEGIN, track->held_time, identify(OF_THREAD, step->thread),
              identify(OF_ROUTINE, step->routine), step->call);
    text_bytes(&held, text_terminated(&track->held), track->held.size);
    text_free(&track->held);
    track->held = held;
}

/* Where a thread's event goes. */
ALWAYS_INLINE struct text *text_for(cw_exporter *exporter, struct thread_track *track,
                                    uint64_t time)
{
    track->last_time = MAX(track->last_time, time);
    if (LIKELY(time != track->held_time))
        return &exporter->text;
    if (track->held.size >= 2 * HELD_LIMIT)
        release_held(exporter, track);
    return &track->held;
}

static void add_turn(cw_exporter *exporter, const cw_profile *profile, const cw_call_step *step)
{
    uint64_t uuid = identify(OF_SOURCE, step->source);
    if (is_new_track(exporter, uuid)) {
        const cw_source *source = &profile->tracker.timer.sources.items[step->source];
        text_printf(&exporter->perfetto->inner, source->cpu >= 0 ? "CPU %d" : "CPU with id %d",
                    source->cpu >= 0 ? source->cpu : source->id);
        describe_track(exporter, profile, uuid);
    }
    add_event(&exporter->text, TYPE_SLICE_BEGIN, step->begin, uuid,
              identify(OF_THREAD, step->thread), 0);
    add_event(&exporter->text, TYPE_SLICE_END, step->end, uuid, 0, 0);
}

static void add_value(cw_exporter *exporter, const cw_profile *profile, const cw_call_step *step)
{
    struct perfetto *perfetto = exporter->perfetto;
    uint64_t uuid = identify(OF_WATCHPOINT, (uint64_t)step->source << 8 | step->comparator);
    if (is_new_track(exporter, uuid)) {
        add_nested(&perfetto->outer, TRACK_COUNTER, &perfetto->inner);
        text_printf(&perfetto->inner, "watchpoint %u", step->comparator);
        if (profile->tracker.timer.sources.count > 1)
            text_printf(&perfetto->inner, ", id %d",
                        profile->tracker.timer.sources.items[step->source].id);
        describe_track(exporter, profile, uuid);
    }
    add_event(&exporter->text, TYPE_COUNTER, step->begin, uuid, 0, step->value);
}

ALWAYS_INLINE void add_step(cw_exporter *exporter, const cw_profile *profile,
                            const cw_call_step *step)
{
    struct perfetto *perfetto = exporter->perfetto;
    if (UNLIKELY(step->kind == CW_STEP_WATCHPOINT)) {
        add_value(exporter, profile, step);
        return;
    }
    if (UNLIKELY(step->thread >= perfetto->threads.count ||
                 !perfetto->threads.items[step->thread].is_described) &&
        !meet_thread(exporter, profile, step->thread))
        return;
    if (UNLIKELY(step->kind == CW_STEP_ON_CPU)) {
        add_turn(exporter, profile, step);
        return;
    }
    struct thread_track *track = &perfetto->threads.items[step->thread];
    uint64_t uuid = identify(OF_THREAD, step->thread);
    if (step->kind != CW_STEP_LEAVE) {
        if (UNLIKELY(step->routine >= perfetto->named.count ||
                     !perfetto->named.items[step->routine]))
            name_routine(exporter, step);
        if (UNLIKELY(!step->depth) && step->kind == CW_STEP_ENTER)
            begin_outermost(exporter, track, step);
        else
            add_event(text_for(exporter, track, step->begin), TYPE_SLICE_BEGIN, step->begin, uuid,
                      identify(OF_ROUTINE, step->routine), step->call);
    }
    if (step->kind != CW_STEP_ENTER)
        add_event(text_for(exporter, track, step->end), TYPE_SLICE_END, step->end, uuid, 0, 0);
}

static void add_steps(cw_exporter *exporter, cw_profile *profile)
{
    const cw_call_step *steps;
    size_t count;
    if (!profile->tracker.timer.keeps_steps) {
        export_fail(exporter, CW_ERROR_ARGUMENT, "the format perfetto needs cw_profile_keep_steps");
        return;
    }
    if (!export_check(exporter, cw_profile_read_steps(profile, &steps, &count)) || !count)
        return;
    if (!exporter->perfetto) {
        exporter->perfetto = calloc(1, sizeof *exporter->perfetto);
        if (!export_check_memory(exporter, exporter->perfetto))
            return;
        text_add(&exporter->perfetto->outer, "call");
        intern(exporter, INTERNED_ANNOTATION_NAMES, CALL_ANNOTATION, SEQ_INCREMENTAL_STATE_CLEARED);
    }
    for (size_t i = 0; i < count; i++) {
        add_step(exporter, profile, &steps[i]);
        if (i % 256 == 0)
            export_drain(exporter);
    }
}

cw_status cw_export_steps(cw_exporter *exporter, cw_profile *profile)
{
    export_begin(exporter);
    add_steps(exporter, profile);
    export_drain(exporter);
    return exporter->status;
}

void export_perfetto(cw_exporter *exporter, cw_profile *profile)
{
    add_steps(exporter, profile);
    struct perfetto *perfetto = exporter->perfetto;
    if (!perfetto || cw_profile_time_unit(profile) == CW_TIME_NONE)
        export_fail(exporter, CW_ERROR_FORMAT, "%s",
                    perfetto ? "the trace has no timestamps, so it makes no timeline; set TSENA in "
                               "ITM_TCR"
                             : "no call or exception was decoded, so there is no timeline");
    for (size_t i = 0; perfetto && i < perfetto->threads.count; i++) {
        struct thread_track *track = &perfetto->threads.items[i];
        release_held(exporter, track);
        /* An exec gives a thread a new name. */
        if (track->is_described && track->name != cw_profile_thread(profile, i)->thread.name)
            describe_thread(exporter, profile, i);
        export_drain(exporter);
    }
    perfetto_free(perfetto);
    exporter->perfetto = NULL;
}

void perfetto_free(struct perfetto *perfetto)
{
    if (!perfetto)
        return;
    for (size_t i = 0; i < perfetto->threads.count; i++)
        text_free(&perfetto->threads.items[i].held);
    free(perfetto->threads.items);
    free(perfetto->named.items);
    map_free(&perfetto->described);
    text_free(&perfetto->inner);
    text_free(&perfetto->outer);
    free(perfetto);
}
