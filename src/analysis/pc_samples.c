/* Counts samples of the program counter. */
#include "analysis/pc_samples.h"

bool samples_may_come(const cw_capture *capture)
{
    for (size_t i = 0; i < cw_capture_source_count(capture); i++)
        if (cw_capture_source(capture, i)->protocol == CW_PROTOCOL_ITM)
            return true;
    return false;
}

static struct pc_sample place_of(struct function_table *table, const cw_event *event)
{
    if (event->pc_sample.state != CW_SAMPLE_RUNNING)
        return (struct pc_sample){
            .routine = function_table_label(table, cw_sample_state_name(event->pc_sample.state))};
    cw_location place = cw_capture_locate(table->capture, event->view, event->pc_sample.address);
    uint32_t module = function_table_module(table, place.module);
    uint64_t end;
    return (struct pc_sample){module ? place.address : 0,
                              function_table_routine(table, module, place.address, &end), 0};
}

/* NULL if out of memory. */
static struct pc_sample *find_place(struct pc_samples *samples, struct function_table *table,
                                    const cw_event *event)
{
    const cw_pc_sample *sample = &event->pc_sample;
    struct cached_sample *cached = &samples->cache[sample->address / 2 % CACHED_SAMPLES];
    if (cached->place && cached->address == sample->address && cached->view == event->view &&
        cached->state == sample->state)
        return &samples->places.items[cached->place - 1];
    struct pc_sample place = place_of(table, event);
    struct pc_sample *known = TABLE_GET(samples->places, place.address, place.routine, place);
    if (known)
        *cached = (struct cached_sample){sample->address, event->view,
                                         known - samples->places.items + 1, sample->state};
    return known;
}

void samples_add(struct pc_samples *samples, struct function_table *table, const cw_event *events,
                 size_t count)
{
    for (const cw_event *event = events; event < events + count; event++) {
        if (event->type != CW_EVENT_PC_SAMPLE)
            continue;
        struct pc_sample *place = find_place(samples, table, event);
        if (!place) {
            table->failed = true;
            return;
        }
        place->count++;
        table->routines.items[place->routine].samples++;
        samples->count++;
    }
}

void samples_end_capture(struct pc_samples *samples)
{
    if (samples->count)
        memset(samples->cache, 0, sizeof samples->cache);
}
