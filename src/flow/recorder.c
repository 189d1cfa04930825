#include "flow/recorder.h"

static void add_entry(struct walker *walker, const struct trace_entry *entry, const uint32_t *steps)
{
    trace_cache_add(&walker->caches->traces, &walker->caches->blocks,
                    walker->cache->limits.trace_slots, entry, steps);
}

void recorder_start(struct recorder *recorder, struct walker *walker, uint64_t bytes,
                    uint32_t protocol_state)
{
    const cw_totals *totals = walker->emitter->totals;
    recorder->entry = (struct trace_entry){
        .key = {walker->state.location, bytes, key_state(walker, protocol_state)},
    };
    recorder->instructions = totals->instructions;
    recorder->cycles = totals->cycles;
    recorder->spoilt = !walker_is_on_track(walker);
    walker->recorder = recorder;
}

void recorder_finish(struct recorder *recorder, struct walker *walker, uint32_t protocol_state)
{
    const cw_totals *totals = walker->emitter->totals;
    uint64_t instructions = totals->instructions - recorder->instructions;
    uint64_t cycles = totals->cycles - recorder->cycles;
    walker->recorder = NULL;
    if (recorder->spoilt || !walker_is_on_track(walker) || (instructions | cycles) > UINT16_MAX)
        return;
    struct trace_entry *entry = &recorder->entry;
    entry->location = walker->state.location;
    entry->state = key_state(walker, protocol_state);
    entry->instructions = (uint16_t)instructions;
    entry->cycles = (uint16_t)cycles;
    add_entry(walker, entry, recorder->steps);
}

void recorder_add_call(struct walker *walker, uint64_t location)
{
    struct recorder *recorder = walker->recorder;
    if (!recorder)
        return;
    struct trace_entry *entry = &recorder->entry;
    int64_t distance = (int64_t)(location - entry->key.location);
    if (entry->call_count == ENTRY_CALL_LIMIT || distance != (int32_t)distance)
        recorder->spoilt = true;
    else
        entry->returns[entry->call_count++] = (int32_t)distance;
}

void recorder_add_branch(struct walker *walker, const cw_branch *branch, uint32_t edge)
{
    struct trace_entry entry = {
        .key = {branch->from, branch->to, key_space(walker) | KEY_OF_BRANCH},
        .step_count = 1,
    };
    if (edge < STEP_VALUE_LIMIT && walker->cache->limits.trace_slots)
        add_entry(walker, &entry, &(uint32_t){edge << STEP_VALUE_SHIFT});
}
