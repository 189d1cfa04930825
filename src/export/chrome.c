/* A timeline of the longest calls in Chrome's JSON trace event format. */
#include "analysis/profile.h"
#include "export/exporter.h"
#include "format/json.h"
#include "format/names.h"

/* The format counts in microseconds. One unit of ours is shown as one nanosecond. */
static void json_time(struct text *text, const char *key, uint64_t time)
{
    json_number(text, key, time / 1000);
    const char fraction[] = {'.', '0' + time / 100 % 10, '0' + time / 10 % 10, '0' + time % 10};
    text_bytes(text, fraction, sizeof fraction);
    /* Perfetto truncates a double times 1000, so 1.001 would be 1000 ns and slices would overlap.
     */
    if ((double)time / 1000 * 1000 < (double)time)
        text_add(text, "001");
}

/* Threads that the capture does not know get numbers past Linux's, in one process. */
static void json_track(struct text *text, const cw_call_tree *trees, size_t index)
{
    const uint64_t past_linux = 1 << 22;
    bool is_known = trees[index].thread.pid > 0 && trees[index].trace_id < 0;
    json_number(text, "pid", is_known ? (uint64_t)trees[index].thread.pid : past_linux);
    json_number(text, "tid", is_known ? (uint64_t)trees[index].thread.tid : past_linux + 1 + index);
}

static void add_thread(struct text *text, const cw_call_tree *trees, size_t index)
{
    struct text name = {0};
    add_thread_name(&name, &trees[index]);
    json_object_on_line(text);
    json_string(text, "ph", "M");
    json_string(text, "name", "thread_name");
    json_track(text, trees, index);
    json_object(text, "args");
    json_string(text, "name", text_terminated(&name));
    json_end_object(text);
    json_end_object(text);
    text->failed |= name.failed;
    text_free(&name);
}

void export_chrome(cw_exporter *exporter, cw_profile *profile)
{
    struct text *text = &exporter->text;
    const cw_call_tree *trees;
    size_t tree_count;
    cw_timeline timeline;
    if (!export_check(exporter, cw_profile_trees(profile, &trees, &tree_count)) ||
        !export_check(exporter, cw_profile_timeline(profile, &timeline)))
        return;
    /* Readers parse times as doubles, which would lose the low digits of a late timestamp. */
    uint64_t origin = timeline.count ? UINT64_MAX : 0;
    for (size_t i = 0; i < timeline.count; i++)
        origin = timeline.slices[i].begin < origin ? timeline.slices[i].begin : origin;

    json_begin(text);
    json_array(text, "traceEvents");
    for (size_t i = 0; i < tree_count; i++)
        add_thread(text, trees, i);
    for (size_t i = 0; i < timeline.count; i++) {
        const cw_slice *slice = &timeline.slices[i];
        json_object_on_line(text);
        json_string(text, "ph", "X");
        json_string(text, "name", slice->name);
        json_track(text, trees, slice->thread);
        json_time(text, "ts", slice->begin - origin);
        json_time(text, "dur", slice->end - slice->begin);
        json_object(text, "args");
        json_number(text, "instructions", slice->instructions);
        json_end_object(text);
        json_end_object(text);
        export_drain(exporter);
    }
    json_end_array(text);
    json_string(text, "displayTimeUnit", "ns");
    json_object(text, "otherData");
    bool counts_cycles = profile->tracker.timer.timeline.has_tasks &&
                         cw_profile_time_unit(profile) == CW_TIME_CYCLES;
    const char *tick =
        cw_profile_time_unit(profile) == CW_TIME_NANOSECONDS ? "nanosecond" : "timestamp tick";
    json_string(text, "nanosecond",
                timeline.has_timestamps ? tick
                : counts_cycles         ? "cycle"
                                        : "instruction");
    json_hex(text, "origin", origin);
    json_end_object(text);
    json_end(text);
}
