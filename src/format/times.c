#include "format/times.h"

static void add_fixed_point(struct text *text, uint64_t value, uint64_t one)
{
    text_decimal(text, value / one);
    size_t point = text->size;
    text_decimal(text, one + value % one); /* its leading 1 keeps the zeros */
    if (text->size > point)
        text->bytes[point] = '.';
}

void text_time(struct text *text, cw_time_unit unit, uint64_t time)
{
    if (unit == CW_TIME_NANOSECONDS)
        add_fixed_point(text, time, 1000000000);
    else
        text_decimal(text, time);
}

void cell_time(struct rows *rows, const char *key, cw_time_unit unit, uint64_t time)
{
    if (unit == CW_TIME_NONE)
        return;
    if (unit != CW_TIME_NANOSECONDS) {
        cell_number(rows, key, time);
        return;
    }
    char bytes[32];
    struct text seconds = {bytes, .capacity = sizeof bytes}; /* which it cannot outgrow */
    text_time(&seconds, unit, time);
    cell_string(rows, key, text_terminated(&seconds));
}

void text_duration(struct text *text, cw_time_unit unit, uint64_t duration)
{
    static const char *const names[] = {" us", " ms", " s"};
    if (unit != CW_TIME_NANOSECONDS || duration < 1000) {
        text_grouped(text, duration);
        text_add(text, unit == CW_TIME_NANOSECONDS ? " ns" : "");
        return;
    }
    size_t name = 0;
    uint64_t hundredth = 10;
    for (; name < 2 && duration >= 99995 * hundredth; name++)
        hundredth *= 1000;
    uint64_t hundredths = duration / hundredth + (duration % hundredth >= hundredth / 2);
    if (hundredths < 10000)
        add_fixed_point(text, hundredths, 100);
    else
        add_fixed_point(text, (hundredths + 5) / 10, 10);
    text_add(text, names[name]);
}
