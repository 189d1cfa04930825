#include "base/statistics.h"

#include <stdlib.h>

#include "base/compiler.h"

cw_totals *statistics_source(struct statistics *statistics, uint16_t index)
{
    while (statistics->sources.count <= index)
        if (!ARRAY_PUSH(statistics->sources, NULL))
            return NULL;
    cw_totals **totals = &statistics->sources.items[index];
    if (!*totals)
        *totals = calloc(1, sizeof **totals);
    return *totals;
}

cw_totals statistics_totals(const struct statistics *statistics, size_t index)
{
    if (index == CW_NO_SOURCE)
        return statistics->framing;
    if (index < statistics->sources.count && statistics->sources.items[index])
        return *statistics->sources.items[index];
    return (cw_totals){0};
}

void statistics_add_missing(struct statistics *statistics, uint32_t view, uint64_t address,
                            uint64_t bytes)
{
    uint64_t page = address - address % MISSING_PAGE_SIZE;
    uint64_t *sum = map_find(&statistics->missing, view, page);
    if (!sum && statistics->missing.entries.count < MISSING_PAGE_LIMIT)
        sum = map_add(&statistics->missing, view, page);
    if (sum)
        *sum += bytes;
}

static void add_totals(cw_totals *totals, const cw_totals *later)
{
    totals->bytes += later->bytes;
    totals->packets += later->packets;
    totals->syncs += later->syncs;
    totals->instructions += later->instructions;
    totals->cycles += later->cycles;
    for (size_t reason = 0; reason < CW_GAP_REASON_COUNT; reason++) {
        cw_loss *loss = &totals->losses[reason];
        if (!loss->gaps) {
            loss->first = later->losses[reason].first;
            loss->first_offset = later->losses[reason].first_offset;
        }
        loss->gaps += later->losses[reason].gaps;
        loss->bytes += later->losses[reason].bytes;
    }
}

bool statistics_merge(struct statistics *statistics, const struct statistics *later)
{
    for (size_t i = 0; i < later->sources.count; i++) {
        if (!later->sources.items[i])
            continue;
        cw_totals *totals = statistics_source(statistics, (uint16_t)i);
        if (!totals)
            return false;
        add_totals(totals, later->sources.items[i]);
    }
    add_totals(&statistics->framing, &later->framing);
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        statistics->bytes_by_id[id] += later->bytes_by_id[id];
    for (size_t i = 0; i < later->missing.entries.count; i++) {
        const struct map_entry *page = &later->missing.entries.items[i];
        statistics_add_missing(statistics, (uint32_t)page->key[0], page->key[1], page->value);
    }
    return true;
}

void statistics_clear(struct statistics *statistics)
{
    for (size_t i = 0; i < statistics->sources.count; i++)
        if (statistics->sources.items[i])
            *statistics->sources.items[i] = (cw_totals){0};
    statistics->framing = (cw_totals){0};
    memset(statistics->bytes_by_id, 0, sizeof statistics->bytes_by_id);
    map_free(&statistics->missing);
}

void statistics_free(struct statistics *statistics)
{
    for (size_t i = 0; i < statistics->sources.count; i++)
        free(statistics->sources.items[i]);
    free(statistics->sources.items);
    map_free(&statistics->missing);
    *statistics = (struct statistics){0};
}
