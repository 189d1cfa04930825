/* A timeline in the JSON trace event format, which Perfetto's UI opens. */
#include "analysis/columns.h"
#include "analysis/exports.h"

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
    text_add(text, index ? ",\n" : "\n");
    text_add(text, "{\"ph\":\"M\",\"name\":\"thread_name\"");
    json_track(text, trees, index);
    text_add(text, ",\"args\":{");
    json_string(text, "name", text_terminated(&name));
    text_add(text, "}}");
    text_free(&name);
}

void export_perfetto(const struct loaded_profile *loaded, struct output *output)
{
    struct text *text = &output->text;
    const cw_call_tree *trees;
    size_t tree_count;
    cw_timeline timeline;
    check(cw_profile_trees(loaded->profile, &trees, &tree_count));
    check(cw_profile_timeline(loaded->profile, &timeline));
    /* Readers parse times as doubles, which would lose the low digits of a late timestamp. */
    uint64_t origin = timeline.count ? UINT64_MAX : 0;
    for (size_t i = 0; i < timeline.count; i++)
        origin = timeline.slices[i].begin < origin ? timeline.slices[i].begin : origin;

    text_add(text, "{\"traceEvents\":[");
    for (size_t i = 0; i < tree_count; i++)
        add_thread(text, trees, i);
    for (size_t i = 0; i < timeline.count; i++) {
        const cw_slice *slice = &timeline.slices[i];
        text_add(text, ",\n{\"ph\":\"X\"");
        json_string(text, "name", slice->name);
        json_track(text, trees, slice->thread);
        json_time(text, "ts", slice->begin - origin);
        json_time(text, "dur", slice->end - slice->begin);
        text_add(text, ",\"args\":{");
        json_number(text, "instructions", slice->instructions);
        text_add(text, "}}");
        output_drain(output);
    }
    text_add(text, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{");
    const char *tick =
        cw_capture_counts_nanoseconds(loaded->last_capture) ? "nanosecond" : "timestamp tick";
    json_string(text, "nanosecond", timeline.has_timestamps ? tick : "instruction");
    json_hex(text, "origin", origin);
    text_add(text, "}}\n");
}
