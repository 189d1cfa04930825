#include "report/durations.h"

#include <corewalk/latency.h>

#include "common/process.h"
#include "format/names.h"

enum {
    MOST_EXCEPTIONS = 1000,
    MOST_EXCESS = 4,
    MOST_SYMBOL_BYTES = 4000,
};

static void json_latencies(struct text *text, cw_profile *profile, struct routine_list *routines,
                           size_t function_count)
{
    const cw_latency *rows;
    size_t count, exceptions = 0;
    check(cw_profile_latencies(profile, &rows, &count));
    json_array(text, "durations");
    for (const cw_latency *row = rows; row < rows + count; row++)
        if (row->is_exception ? exceptions++ < MOST_EXCEPTIONS
                              : routine_list_find(routines, &row->routine) < function_count)
            JSON_ROW(text, routine_list_place(routines, &row->routine), row->calls, row->unfinished,
                     row->min, row->median, row->p99, row->max,
                     row->total - row->off_cpu - row->interrupts, row->nesting, row->is_exception);
    json_end_array(text);
}

static void json_slow_call(struct text *text, const cw_profile *profile, const cw_slow_call *call,
                           struct routine_list *routines, uint64_t origin)
{
    const cw_routine *routine = &call->routine;
    struct text thread = {0};
    add_thread_name(&thread, cw_profile_thread(profile, call->thread));
    json_object(text, NULL);
    json_number(text, "routine", routine_list_place(routines, routine));
    json_short_string(text, "symbol", routine->function ? routine->function->symbol : routine->name,
                      MOST_SYMBOL_BYTES);
    json_number(text, "call", call->call);
    json_string(text, "thread", text_terminated(&thread));
    json_number(text, "begin", call->begin - origin);
    json_number(text, "duration", call->duration);
    json_number(text, "median", call->median);
    json_number(text, "off_cpu", call->off_cpu);
    json_number(text, "interrupts", call->interrupts);
    json_array(text, "excess");
    for (size_t i = 0; i < call->excess_count && i < MOST_EXCESS; i++) {
        const cw_excess *excess = &call->excess[i];
        JSON_ROW(text, routine_list_place(routines, &excess->routine),
                 excess->time - excess->typical_time, excess->calls, excess->typical_calls);
    }
    json_end_array(text);
    json_end_object(text);
    text_free(&thread);
}

void json_durations(struct text *text, cw_profile *profile, struct routine_list *routines,
                    size_t function_count, uint64_t origin)
{
    cw_time_unit unit = cw_profile_time_unit(profile);
    json_string(text, "unit", cw_time_unit_name(unit));
    json_number(text, "elapsed", cw_profile_elapsed(profile));
    json_latencies(text, profile, routines, function_count);
    const cw_slow_call *calls;
    size_t count = 0;
    if (unit != CW_TIME_NONE)
        check(cw_profile_slowest(profile, &calls, &count));
    json_array(text, "slowest");
    for (size_t i = 0; i < count; i++)
        json_slow_call(text, profile, &calls[i], routines, origin);
    json_end_array(text);
}
