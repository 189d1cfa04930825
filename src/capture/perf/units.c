/* The metadata is laid out in perf's util/cs-etm.h. */
#include "capture/perf/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORD = 8,
    LATEST_VERSION = 2,
    PARAMETER_LIMIT = 9,
    /* What a parameter can be, besides a cw_register. */
    UNUSED = CW_REGISTER_COUNT,
    TRACE_ID,
    TIMESTAMP_SOURCE,
    VIRTUAL_COUNTER = 1, /* as a TIMESTAMP_SOURCE */
};

static const struct layout {
    uint64_t magic;
    cw_protocol protocol;
    uint8_t first_version_count, count;
    uint8_t parameters[PARAMETER_LIMIT];
} layouts[] = {
    {0x3030303030303030, CW_PROTOCOL_ETM3, 4, 4, {CW_ETMCR, TRACE_ID, CW_ETMCCER, CW_ETMIDR}},
    {0x4040404040404040,
     CW_PROTOCOL_ETM4,
     7,
     8,
     {CW_TRCCONFIGR, TRACE_ID, CW_TRCIDR0, CW_TRCIDR1, CW_TRCIDR2, CW_TRCIDR8, UNUSED,
      TIMESTAMP_SOURCE}},
    {0x5050505050505050,
     CW_PROTOCOL_ETE,
     8,
     9,
     {CW_TRCCONFIGR, TRACE_ID, CW_TRCIDR0, CW_TRCIDR1, CW_TRCIDR2, CW_TRCIDR8, UNUSED,
      CW_TRCDEVARCH, TIMESTAMP_SOURCE}},
};

static uint64_t word_at(const struct record *record, size_t index)
{
    return record_field(record, index * WORD, WORD);
}

/* Reads one CPU's block and moves `at` past it. False if it is not understood. */
static bool read_unit(const struct record *record, uint64_t version, size_t *at, struct unit *unit)
{
    const struct layout *layout = NULL;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].magic == word_at(record, *at))
            layout = &layouts[i];
    if (!layout)
        return false;
    *unit = (struct unit){.source = {.cpu = (int)word_at(record, *at + 1),
                                     .protocol = layout->protocol,
                                     .core = CW_CORE_A}};
    uint64_t count = version ? word_at(record, *at + 2) : layout->first_version_count;
    size_t first = *at + (version ? 3 : 2), words = record->size / WORD;
    if (first > words || count > words - first)
        return false;
    for (size_t i = 0; i < MIN(count, layout->count); i++) {
        uint64_t value = word_at(record, first + i);
        if (layout->parameters[i] == TRACE_ID)
            unit->source.id = bits(value, 6, 0); /* the upper bits are flags */
        else if (layout->parameters[i] == TIMESTAMP_SOURCE)
            unit->counts_perf_time = value == VIRTUAL_COUNTER;
        else if (layout->parameters[i] != UNUSED)
            unit->source.registers[layout->parameters[i]] = (uint32_t)value;
    }
    if (bits(unit->source.registers[CW_ETMIDR], 9, 8) == 3)
        unit->source.protocol = CW_PROTOCOL_PTM;
    *at = first + count;
    return true;
}

cw_status units_read(struct record_reader *reader, const struct record *record)
{
    enum {
        VERSION = 1,
        CPU_COUNT = 2,
        FIRST_UNIT = 4
    };
    struct recording *recording = reader->recording;
    if (recording->trace_type == TRACE_TYPE_CORESIGHT)
        return CW_OK;
    recording->trace_type = (uint32_t)record_field(record, 0, 4);
    if (recording->trace_type != TRACE_TYPE_CORESIGHT)
        return CW_OK;
    uint64_t version = word_at(record, VERSION);
    if (version > LATEST_VERSION)
        return capture_fail(reader->capture, CW_ERROR_FORMAT,
                            "%s describes its trace units in version %" PRIu64
                            ", and only versions 0 to %d are known",
                            reader->path, version, LATEST_VERSION);
    size_t at = FIRST_UNIT;
    for (uint32_t i = 0; i < MAX((uint32_t)word_at(record, CPU_COUNT), 1); i++) {
        struct unit unit;
        if (!read_unit(record, version, &at, &unit))
            return capture_fail(reader->capture, CW_ERROR_FORMAT,
                                "%s has a damaged description of its trace unit %u, or one of an "
                                "unknown kind",
                                reader->path, i);
        if (!ARRAY_PUSH(recording->units, unit))
            return capture_out_of_memory(reader->capture);
    }
    return CW_OK;
}

/* A source to be, and the sink that it writes to. */
struct sink_candidate {
    uint64_t sink;
    cw_source source;
};

struct sink_candidates {
    ARRAY(struct sink_candidate) list;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct sink_candidate *a = left, *b = right;
    if (a->sink != b->sink)
        return COMPARE(a->sink, b->sink);
    return a->source.cpu != b->source.cpu ? COMPARE(a->source.cpu, b->source.cpu)
                                          : COMPARE(a->source.id, b->source.id);
}

static bool has_fragments(const struct recording *recording, int32_t cpu)
{
    for (size_t i = 0; i < recording->fragments.count; i++)
        if (recording->fragments.items[i].cpu == cpu)
            return true;
    return false;
}

/* Where the kernel announces IDs, the metadata's may be wrong, and a CPU with no announcement was
 * never traced, unless the record was lost. False if out of memory. */
static bool add_announced(struct sink_candidates *candidates, const struct recording *recording,
                          cw_source source)
{
    size_t before = candidates->list.count;
    for (size_t i = 0; i < recording->announcements.count; i++) {
        const struct announcement *announcement = &recording->announcements.items[i];
        struct sink_candidate candidate = {announcement->sink, source};
        candidate.source.id = announcement->id;
        if (announcement->cpu == source.cpu && !ARRAY_PUSH(candidates->list, candidate))
            return false;
    }
    uint64_t own_sink = ANY_SINK + 1 + (uint32_t)source.cpu;
    return candidates->list.count > before || !has_fragments(recording, source.cpu) ||
           ARRAY_PUSH(candidates->list, (struct sink_candidate){own_sink, source});
}

static bool find_candidates(struct sink_candidates *candidates, const struct recording *recording)
{
    const struct unit *units = recording->units.items;
    size_t count = recording->units.count;
    for (size_t i = 0; recording->announcements.count && i < count; i++)
        if (candidates->list.count < CW_NO_SOURCE &&
            !add_announced(candidates, recording, units[i].source))
            return false;
    if (candidates->list.count)
        return true;
    for (size_t i = 0; i < count; i++)
        if (!ARRAY_PUSH(candidates->list, (struct sink_candidate){ANY_SINK, units[i].source}))
            return false;
    return true;
}

/* Adds the sources of one sink. If two have one ID, they cannot really share it. */
static cw_status add_sink(struct routes *routes, cw_capture *capture,
                          const struct sink_candidate *candidates, size_t count)
{
    bool taken[CW_TRACE_ID_COUNT] = {false}, shared = true;
    for (size_t i = 0; i < count; i++) {
        shared &= !taken[candidates[i].source.id];
        taken[candidates[i].source.id] = true;
    }
    uint16_t first = (uint16_t)capture->sources.count;
    for (size_t i = 0; i < count; i++) {
        cw_source source = candidates[i].source;
        char name[sizeof "cpu-2147483648"];
        snprintf(name, sizeof name, "cpu%d", source.cpu);
        source.name = name;
        cw_status status = capture_add_source(capture, source);
        if (status)
            return status;
        uint16_t own = first + i;
        uint64_t *index = map_get(&routes->by_cpu, (uint32_t)source.cpu, 0);
        if (!index || !ARRAY_PUSH(routes->by_source, (struct cpu_route){own, shared ? first : own,
                                                                        shared ? count : 1}))
            return capture_out_of_memory(capture);
        *index = own;
    }
    return CW_OK;
}

cw_status units_add_sources(struct routes *routes, cw_capture *capture,
                            const struct recording *recording)
{
    if (routes->by_source.count && routes->announcements == recording->announcements.count)
        return CW_OK;
    routes->first = (uint16_t)routes->by_source.count;
    routes->announcements = recording->announcements.count;
    map_free(&routes->by_cpu);
    struct sink_candidates found = {0};
    cw_status status = find_candidates(&found, recording) ? CW_OK : capture_out_of_memory(capture);
    ARRAY_SORT(found.list, compare_candidates);
    struct sink_candidate *candidates = found.list.items;
    for (size_t first = 0, last = 0; !status && first < found.list.count; first = last) {
        while (last < found.list.count && candidates[last].sink == candidates[first].sink)
            last++;
        status = add_sink(routes, capture, candidates + first, last - first);
    }
    free(candidates);
    return status;
}

struct cpu_route routes_find(const struct routes *routes, int32_t cpu)
{
    const uint64_t *index = map_find(&routes->by_cpu, (uint32_t)cpu, 0);
    return index ? routes->by_source.items[*index]
                 : (struct cpu_route){routes->first, routes->first,
                                      (uint16_t)(routes->by_source.count - routes->first)};
}

void routes_free(struct routes *routes)
{
    free(routes->by_source.items);
    map_free(&routes->by_cpu);
}
