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

void samples_add(struct pc_samples *samples, struct function_table *table, const cw_event *events,
                 size_t count)
{
    for (const cw_event *event = events; event < events + count; event++) {
        if (event->type != CW_EVENT_PC_SAMPLE)
            continue;
        struct pc_sample place = place_of(table, event);
        struct pc_sample *known = TABLE_GET(samples->places, place.address, place.routine, place);
        if (!known) {
            table->failed = true;
            return;
        }
        known->count++;
        table->routines.items[place.routine].samples++;
        samples->count++;
    }
}
