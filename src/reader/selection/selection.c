/* Reads the options that make a selection. */
#include "reader/selection/selection.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <corewalk/clock.h>

#include "capture/builder.h"
#include "capture/options.h"
#include "image/function_name.h"
#include "reader/selection/address_filter.h"
#include "reader/selection/excluded.h"

enum {
    MOST_LAST = 10000000, /* their ranges are held in memory */
};

cw_selection *cw_selection_new(const cw_capture *capture)
{
    cw_selection *selection = calloc(1, sizeof *selection);
    if (selection)
        selection->capture = capture;
    return selection;
}

void cw_selection_free(cw_selection *selection)
{
    if (!selection)
        return;
    free(selection->rules.items);
    free(selection->excluded.items);
    free(selection->processes.intervals.items);
    free(selection->threads.intervals.items);
    free(selection->cpus.intervals.items);
    free(selection->times.intervals.items);
    free(selection->counts.intervals.items);
    for (size_t i = 0; i < selection->functions.count; i++)
        free(selection->functions.items[i].name);
    free(selection->functions.items);
    for (size_t i = 0; i < selection->task_names.count; i++)
        free(selection->task_names.items[i]);
    free(selection->task_names.items);
    free(selection->error);
    free(selection);
}

const char *cw_selection_error(const cw_selection *selection)
{
    return selection->error ? selection->error : cw_status_name(CW_ERROR_MEMORY);
}

cw_status selection_refuse(cw_selection *selection, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&selection->error, format, arguments) < 0)
        selection->error = NULL;
    va_end(arguments);
    return CW_ERROR_ARGUMENT;
}

bool number_set_has(const struct number_set *set, int64_t number)
{
    for (size_t i = 0; number >= 0 && i < set->intervals.count; i++) {
        const struct interval *interval = &set->intervals.items[i];
        if (interval->first <= (uint64_t)number && (uint64_t)number <= interval->last)
            return true;
    }
    return !set->intervals.count;
}

/* The first task with an entry function has no "#1" in its name, so that the function's name alone
 * can stand for all of them. */
static bool names_task(const char *wanted, const char *name)
{
    size_t length = strcspn(name, "#");
    if (strncmp(wanted, name, length) != 0)
        return false;
    return !wanted[length] || strcmp(wanted + length, name[length] ? name + length : "#1") == 0;
}

bool selection_chooses_threads(const cw_selection *selection)
{
    return selection->processes.intervals.count || selection->threads.intervals.count ||
           selection->task_names.count || selection->excluded.count;
}

bool selection_has_thread(const cw_selection *selection, uint32_t view)
{
    cw_thread thread = cw_capture_thread(selection->capture, view);
    bool is_named = !selection->task_names.count;
    for (size_t i = 0; thread.name && i < selection->task_names.count; i++)
        is_named |= names_task(selection->task_names.items[i], thread.name);
    return is_named && number_set_has(&selection->processes, thread.pid) &&
           number_set_has(&selection->threads, thread.tid) &&
           !(view < selection->excluded.count && selection->excluded.items[view]);
}

/* Each setter may change `value`, and returns CW_ERROR_FORMAT if it is not of the right form. */

static cw_status add_interval(struct number_set *set, struct interval interval)
{
    if (interval.first > interval.last)
        return CW_ERROR_FORMAT;
    return ARRAY_PUSH(set->intervals, interval) ? CW_OK : CW_ERROR_MEMORY;
}

static cw_status add_numbers(struct number_set *set, char *value)
{
    cw_status status = CW_OK;
    while (status == CW_OK && value) {
        char *last = strsep(&value, ",");
        last += strspn(last, " ");
        const char *first = strsep(&last, "-");
        struct interval interval;
        if (!parse_number(first, &interval.first) ||
            !parse_number(last ? last : first, &interval.last))
            return CW_ERROR_FORMAT;
        status = add_interval(set, interval);
    }
    return status;
}

static cw_status set_processes(cw_selection *selection, char *value)
{
    return add_numbers(&selection->processes, value);
}

static cw_status set_threads(cw_selection *selection, char *value)
{
    return add_numbers(&selection->threads, value);
}

static cw_status set_task(cw_selection *selection, char *value)
{
    if (!*value)
        return CW_ERROR_FORMAT;
    char *name = strdup(value);
    if (name && ARRAY_PUSH(selection->task_names, name))
        return CW_OK;
    free(name);
    return CW_ERROR_MEMORY;
}

static cw_status set_cpus(cw_selection *selection, char *value)
{
    return add_numbers(&selection->cpus, value);
}

/* Reads a number of seconds, or of the unit that follows it, as nanoseconds. */
static bool parse_real_time(const char *word, uint64_t *time)
{
    static const struct {
        const char *name;
        int digits;
    } units[] = {{"", 9}, {"s", 9}, {"ms", 6}, {"us", 3}, {"µs", 3}, {"ns", 0}};
    const char *unit = word + strspn(word, "0123456789.");
    size_t i = 0;
    while (i < COUNT_OF(units) && strcmp(unit + strspn(unit, " "), units[i].name) != 0)
        i++;
    bool valid = i < COUNT_OF(units) && isdigit((unsigned char)*word);
    *time = 0;
    for (int decimals = -1; valid && decimals < units[i].digits;) {
        bool has_digit = isdigit((unsigned char)*word);
        if (!has_digit && decimals < 0) {
            word += *word == '.';
            decimals = 0;
            continue;
        }
        decimals += decimals >= 0;
        valid = !__builtin_mul_overflow(*time, 10, time) &&
                !__builtin_add_overflow(*time, has_digit ? *word++ - '0' : 0, time);
    }
    return valid && word == unit;
}

/* Leaves both as they are for an empty word. A real time is no count. */
static cw_status parse_time(cw_selection *selection, const char *word, uint64_t *time,
                            uint64_t *count, bool *is_real)
{
    word += strspn(word, " ");
    if (!*word)
        return CW_OK;
    if (parse_number(word, count)) {
        *time = cw_capture_nanoseconds(selection->capture, *count);
        return CW_OK;
    }
    *is_real = true;
    if (!parse_real_time(word, time))
        return CW_ERROR_FORMAT;
    return cw_capture_clock(selection->capture)
               ? CW_OK
               : selection_refuse(
                     selection,
                     "--time %s: this capture's clock has no known rate, so give it "
                     "with --clock, or give timestamps as 'corewalk decode' shows them",
                     word);
}

static cw_status set_times(cw_selection *selection, char *value)
{
    struct interval times = {0, UINT64_MAX}, counts = times;
    const char *start = strsep(&value, ",");
    bool is_real = false;
    if (!value)
        return CW_ERROR_FORMAT;
    return parse_time(selection, start, &times.first, &counts.first, &is_real)
               ?: parse_time(selection, value, &times.last, &counts.last, &is_real)
               ?: add_interval(&selection->times, times)
               ?: add_interval(&selection->counts,
                               is_real ? (struct interval){UINT64_MAX, UINT64_MAX} : counts);
}

/* False if no image has the function. */
static bool find_function(const cw_capture *capture, struct chosen_function *chosen)
{
    const struct modules *modules = &capture->image.modules;
    for (int is_symbol = 1; is_symbol >= 0; is_symbol--) {
        chosen->is_symbol = is_symbol;
        for (size_t i = 0; i < modules->list.count; i++) {
            const cw_module *module = modules->list.items[i];
            const cw_function *functions;
            for (size_t j = cw_module_functions(module, &functions); j--;)
                if (is_symbol ? strcmp(functions[j].symbol, chosen->name) == 0
                              : cw_function_is_named(module, &functions[j], chosen->name))
                    return true;
        }
    }
    return false;
}

static cw_status set_within(cw_selection *selection, char *value)
{
    struct chosen_function chosen = {.name = value + strspn(value, " ")};
    /* A lambda's name has a # too, but within braces. */
    char *mark = strrchr(value, '#');
    if (mark && !strchr(mark, '}')) {
        if (!parse_number(mark + 1, &chosen.call) || !chosen.call)
            return CW_ERROR_FORMAT;
        while (mark > chosen.name && mark[-1] == ' ')
            mark--;
        *mark = 0;
    }
    if (!*chosen.name)
        return CW_ERROR_FORMAT;
    if (selection->functions.count == WITHIN_LIMIT)
        return selection_refuse(selection, "--within can be given up to %d times", WITHIN_LIMIT);
    /* Exceptions, and code with no symbol, are named only as they run. */
    if (*chosen.name != '[' && !strstr(chosen.name, "+0x") && !strstr(chosen.name, "@0x") &&
        !find_function(selection->capture, &chosen))
        return selection_refuse(selection,
                                "--within: there is no function '%s' in any image; an exception "
                                "needs its brackets, as in '[SysTick]', and a function that is "
                                "always inlined needs --filter",
                                chosen.name);
    chosen.name = strdup(chosen.name);
    if (chosen.name && ARRAY_PUSH(selection->functions, chosen))
        return CW_OK;
    free(chosen.name);
    return CW_ERROR_MEMORY;
}

static cw_status set_last(cw_selection *selection, char *value)
{
    uint64_t count;
    if (capture_is_described(selection->capture))
        return selection_refuse(selection, "trace that is fed has no last instructions");
    if (!parse_number(value, &count) || !count || count > MOST_LAST)
        return CW_ERROR_FORMAT;
    selection->last = count;
    return CW_OK;
}

cw_status cw_selection_set(cw_selection *selection, const char *option, const char *value)
{
    static const char numbers[] = "numbers or spans of them, such as 1 or 0,2-3";
    static const struct {
        const char *name;
        cw_status (*set)(cw_selection *selection, char *value);
        const char *form;
    } setters[] = {
        {"filter", address_filter_add,
         "filter|start|stop|tracestop START [/ SIZE] [@ FILE], as in 'filter main' or 'filter "
         "0x4002b4/0x48'"},
        {"within", set_within, "FUNCTION, or FUNCTION#N for its Nth call, from 1"},
        {"pid", set_processes, numbers},
        {"tid", set_threads, numbers},
        {"task", set_task, "a name as 'corewalk calls' shows it"},
        {"exclude-process-name", exclude_by_name,
         "an extended regular expression, such as '^adbd$'"},
        {"exclude-perf", exclude_recorder, "yes or no"},
        {"cpu", set_cpus, numbers},
        {"time", set_times,
         "START,END in that order: timestamps, seconds with a decimal point, or times such as "
         "1.5ms"},
        {"last", set_last, "a number from 1 to 10000000"},
    };
    free(selection->error);
    selection->error = NULL;
    for (size_t i = 0; i < COUNT_OF(setters); i++) {
        if (strcmp(option, setters[i].name) != 0)
            continue;
        char *copy = strdup(value);
        cw_status status = copy ? setters[i].set(selection, copy) : CW_ERROR_MEMORY;
        free(copy);
        if (status != CW_ERROR_FORMAT)
            return status;
        return selection_refuse(selection, "--%s %s: expected %s", option, value, setters[i].form);
    }
    return selection_refuse(selection, "there is no option --%s", option);
}
