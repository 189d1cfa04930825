/* Says what was inferred, as the options that would have given it. */
#include <inttypes.h>

#include "capture/defaults.h"
#include "capture/infer/inference.h"
#include "capture/infer/phase.h"

enum {
    SETTING_COUNT = SETTING_REGISTER + CW_REGISTER_COUNT
};

cw_status report_setting(cw_capture *capture, const char *option, const char *value)
{
    return value && ARRAY_PUSH(capture->inferred, (cw_setting){option, value})
               ? CW_OK
               : capture_out_of_memory(capture);
}

/* A trace port's frames are found by their first full sync. */
static uint64_t bytes_before_sync(const struct inference *inference)
{
    cw_framing framing = inference->layout_fit.layout.framing;
    if (framing != CW_FRAMING_TPIU && framing != CW_FRAMING_DSTREAM)
        return 0;
    uint8_t bytes[WINDOW_SIZE];
    const uint8_t *sync =
        find_full_sync(bytes, dump_read(&inference->dump, 0, bytes, sizeof bytes));
    return sync ? (uint64_t)(sync - bytes) : 0;
}

static cw_status report_uniform(const struct inference *inference)
{
    uint32_t word = inference->fill.word;
    return capture_note(
        inference->capture, "empty",
        word == UINT32_MAX
            ? "A sink's RAM Read Data register gives this while capture is on, or when the buffer "
              "is empty. Flush and stop the sink, check that it holds trace, and read it again."
            : "Check that this is the buffer's memory, and that the source, each funnel and the "
              "sink were enabled.",
        "Every word of %s is 0x%08" PRIx32 ", so it holds no trace.", inference->dump.file->path,
        word);
}

cw_status report_fill(const struct inference *inference, uint64_t head, uint64_t tail)
{
    cw_capture *capture = inference->capture;
    const char *part =
        !tail   ? capture_text(capture, "first %" PRIu64, head)
        : !head ? capture_text(capture, "last %" PRIu64, tail)
                : capture_text(capture, "first %" PRIu64 " and last %" PRIu64, head, tail);
    if (!part)
        return capture_out_of_memory(capture);
    return capture_note(
        capture, "unwritten", "This is usual in a buffer that did not fill.",
        "The %s bytes of %s are memory that trace never reached, and are passed over.", part,
        inference->dump.file->path);
}

cw_status report_layout(const struct inference *inference)
{
    cw_capture *capture = inference->capture;
    const struct capture_options *options = &capture->options;
    const struct dump_layout *layout = &inference->layout_fit.layout;
    uint64_t offset = options->frame_offset.given ? 0 : inference->pieces.items[0].position;
    bool swapped = layout->swapped && !options->swap_words.given;
    if (inference->is_blank && inference->fill.end)
        return report_uniform(inference);
    cw_status status = CW_OK;
    uint64_t first_frame = offset ? offset : bytes_before_sync(inference);
    if (first_frame && !inference->fill.end && !inference->is_blank)
        status =
            capture_note(capture, "mid-frame", "This is usual in a stream that was joined late.",
                         "%s starts within a frame; its first %" PRIu64 " bytes are passed over.",
                         inference->dump.file->path, first_frame);
    if (status == CW_OK && swapped)
        status = capture_note(
            capture, "words-swapped",
            "Nothing was lost. Other tools need each word's low byte first.",
            "The bytes of each 32-bit word of %s are in reverse order, and were put right.",
            inference->dump.file->path);
    /* Options are for every buffer of a snapshot, and this is only one. */
    if (inference->known)
        return status;
    if (status == CW_OK && !options->framing.given)
        status = report_setting(capture, "framing", cw_framing_name(layout->framing));
    if (status == CW_OK && offset)
        status = report_setting(capture, "frame-offset", capture_text(capture, "%" PRIu64, offset));
    return status == CW_OK && swapped ? report_setting(capture, "swap-words", "yes") : status;
}

static uint32_t value_of(const cw_source *source, unsigned kind)
{
    return kind == SETTING_PROTOCOL ? source->protocol
           : kind == SETTING_CORE   ? source->core
                                    : source->registers[kind - SETTING_REGISTER];
}

static bool applies(const cw_source *source, unsigned kind)
{
    return kind == SETTING_PROTOCOL ||
           (kind == SETTING_CORE
                ? protocol_has_flow(source->protocol)
                : bit(protocol_registers(source->protocol), kind - SETTING_REGISTER));
}

static cw_setting setting_of(cw_capture *capture, const cw_source *source, unsigned kind,
                             bool for_all)
{
    const char *id = for_all ? "" : capture_text(capture, "%u:", source->id);
    const char *option = kind == SETTING_PROTOCOL ? "protocol"
                         : kind == SETTING_CORE   ? "core"
                                                  : "reg";
    if (!id)
        return (cw_setting){option, NULL};
    if (kind >= SETTING_REGISTER)
        return (cw_setting){option, capture_text(capture, "%s%s=%#x", id,
                                                 cw_register_name(kind - SETTING_REGISTER),
                                                 value_of(source, kind))};
    return (cw_setting){option,
                        capture_text(capture, "%s%s", id,
                                     kind == SETTING_CORE ? cw_core_profile_name(source->core)
                                                          : cw_protocol_name(source->protocol))};
}

/* Reports the settings of a source that `usual` does not cover; with no `usual`, for all. */
static cw_status report_source(cw_capture *capture, const cw_source *source, const cw_source *usual)
{
    cw_status status = CW_OK;
    for (unsigned kind = 0; status == CW_OK && kind < SETTING_COUNT; kind++) {
        if (!applies(source, kind) ||
            options_find(&capture->options, usual ? source->id : EVERY_ID, kind).given ||
            (usual && applies(usual, kind) && value_of(usual, kind) == value_of(source, kind)))
            continue;
        cw_setting setting = setting_of(capture, source, kind, !usual);
        status = report_setting(capture, setting.option, setting.value);
    }
    return status;
}

cw_status report_sources(cw_capture *capture, const cw_source *usual)
{
    cw_status status = report_source(capture, usual, NULL);
    for (size_t i = 0; status == CW_OK && i < capture->sources.count; i++)
        status = report_source(capture, &capture->sources.items[i], usual);
    return status;
}

cw_status report_alternative(cw_capture *capture, const cw_source *chosen,
                             const cw_source *alternative)
{
    unsigned kind = 0;
    while (kind + 1 < SETTING_COUNT && value_of(chosen, kind) == value_of(alternative, kind))
        kind++;
    cw_setting used = setting_of(capture, chosen, kind, false),
               other = setting_of(capture, alternative, kind, false);
    if (!used.value || !other.value)
        return capture_out_of_memory(capture);
    return capture_note(capture, "ambiguous",
                        capture_text(capture,
                                     "Give --%s, with the trace unit's real value, to decide.",
                                     used.option),
                        "Two readings of ID %u fit the bytes and give different results: --%s %s, "
                        "which was used, and --%s %s.",
                        chosen->id, used.option, used.value, other.option, other.value);
}
