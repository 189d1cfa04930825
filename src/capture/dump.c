/* Gets at a dump's bytes, has inference find how to read them, and makes buffers of them. */
#include "capture/dump.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "capture/defaults.h"
#include "capture/hex/hex.h"
#include "capture/hex/survey.h"
#include "capture/infer/inference.h"

enum {
    HEAD_SIZE = 4096,
    STREAM_SAMPLE = 4 * WINDOW_SIZE,
    /* A live stream is looked at this often, in milliseconds, until it is clear what it holds; and
     * after this many looks, whatever fits will do. */
    PATIENCE = 50,
    MOST_LOOKS = 8,
    ENOUGH_MESSAGES = 200,
};

static cw_status survey_file(struct inference *inference, struct file *file)
{
    uint64_t pointer = inference->capture->options.write_pointer.value;
    if (pointer > file->size)
        return capture_fail(inference->capture, CW_ERROR_ARGUMENT,
                            "--write-pointer %#" PRIx64 " is past the %" PRIu64
                            " bytes of %s; give "
                            "it as an offset in bytes from the buffer's base",
                            pointer, file->size, file->path);
    inference->dump = (struct dump){file, file->size, pointer == file->size ? 0 : pointer};
    infer_layout(inference);
    return CW_OK;
}

/* Whether to start on a live stream with what has come. */
static bool is_enough(const struct inference *inference, int looks)
{
    const struct options *options = &inference->capture->options;
    const struct survey *survey = &inference->survey;
    struct optional protocol = options_find(options, EVERY_ID, SETTING_PROTOCOL);
    bool is_described = options->framing.given && protocol.given;
    if (looks >= MOST_LOOKS)
        return survey->source_count ||
               (protocol.given &&
                (is_described || !protocol_has_flow((cw_protocol)protocol.value)));
    /* The settings of an instruction trace take more bytes to show than its layout does. */
    if (is_described)
        return !protocol_has_flow((cw_protocol)protocol.value);
    return !survey->has_addresses && survey->packets >= ENOUGH_MESSAGES;
}

/* Looks ahead in a stream until there is enough to go on. It may turn out to have ended. */
static cw_status survey_stream(struct inference *inference, struct file *file)
{
    size_t seen = 0;
    for (int looks = 1;; looks++) {
        cw_status status = file_look_ahead(file, STREAM_SAMPLE, PATIENCE);
        if (status != CW_OK || file->ended || is_text(file->ahead.items, file->ahead.count))
            return capture_check_read(inference->capture, status, file->path);
        if (file->ahead.count > seen) {
            seen = file->ahead.count;
            inference->dump = (struct dump){file, seen, 0};
            infer_layout(inference);
        }
        if (seen >= STREAM_SAMPLE || is_enough(inference, looks))
            return CW_OK;
    }
}

static cw_status refuse_by_signature(cw_capture *capture, const struct file *file)
{
    static const struct {
        size_t offset;
        const char *signature, *what;
    } kinds[] = {
        {0, ELFMAG, "an ELF file, not trace; code goes after --image"},
        {0, "\x1f\x8b\x08", "compressed with gzip; unpack it first"},
        {0, "\xfd\x37\x7a\x58\x5a", "compressed with xz; unpack it first"},
        {0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
        {0, "PK\x03\x04", "a zip archive; unpack it first"},
        {257, "ustar", "a tar archive; unpack it first"},
    };
    const uint8_t *head = file->ahead.items;
    size_t size = file->ahead.count;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (size >= kinds[i].offset + strlen(kinds[i].signature) &&
            !memcmp(head + kinds[i].offset, kinds[i].signature, strlen(kinds[i].signature)))
            return capture_fail(capture, CW_ERROR_FORMAT, "%s is %s", file->path, kinds[i].what);
    return CW_OK;
}

static cw_status survey(struct inference *inference, struct file *file)
{
    cw_capture *capture = inference->capture;
    bool is_stream = file->size == SIZE_OF_STREAM;
    cw_status status = capture_check_read(
        capture, file_look_ahead(file, is_stream ? 1 : HEAD_SIZE, -1), file->path);
    if (status == CW_OK && is_stream)
        status = survey_stream(inference, file);
    if (status != CW_OK || (status = refuse_by_signature(capture, file)))
        return status;
    if (is_text(file->ahead.items, file->ahead.count))
        return hex_survey(inference, file, survey_file);
    if (is_stream && !file->ended && !capture->options.write_pointer.given)
        return CW_OK;
    return (status = capture_save_stream(capture, &file)) ? status : survey_file(inference, file);
}

static cw_status refuse_unless_trace(const struct inference *inference)
{
    const struct dump *dump = &inference->dump;
    if (inference->survey.source_count || inference->survey.is_framed || inference->is_blank ||
        options_say_how_to_read(&inference->capture->options))
        return CW_OK;
    const cw_finding *notes;
    bool has_hole = capture_notes(inference->capture, &notes);
    return capture_fail(inference->capture, CW_ERROR_FORMAT,
                        "%s does not look like trace: its %" PRIu64 " bytes fit no framing and no "
                        "protocol. %s",
                        dump->file->path, dump->size,
                        has_hole ? notes[0].message
                                 : "If it is trace, it may be too short to hold a sync; "
                                   "--framing and --protocol have it decoded regardless.");
}

/* A piece of a ring buffer may run over the end of the file to its start. */
static cw_status add_extents(cw_capture *capture, const struct dump *dump, struct stretch piece)
{
    struct file *file = dump->file;
    if (file->size == SIZE_OF_STREAM) {
        uint8_t skipped[STREAM_CHUNK];
        for (size_t size = 1; size && file->taken < piece.position;)
            file_read(file, file->taken, skipped, MIN(sizeof skipped, piece.position - file->taken),
                      &size);
        return capture_extend_buffer(
            capture, (struct extent){file, piece.position, SIZE_OF_STREAM, piece.position});
    }
    uint64_t offset = piece.size ? (dump->write_pointer + piece.position) % dump->size : 0;
    uint64_t size = MIN(piece.size, dump->size - offset);
    cw_status status = capture_extend_buffer(capture, (struct extent){file, offset, size, offset});
    if (status == CW_OK && size < piece.size)
        status = capture_extend_buffer(capture, (struct extent){file, 0, piece.size - size, 0});
    return status;
}

static cw_status build(struct inference *inference)
{
    cw_capture *capture = inference->capture;
    if (!infer_pieces(inference))
        return capture_out_of_memory(capture);
    cw_status status = report_layout(inference);
    if (status == CW_OK && !inference->known)
        status = infer_sources(inference);
    cw_buffer buffer = {.name = inference->dump.file->path,
                        .source_count = (uint16_t)capture->sources.count};
    if (inference->known)
        buffer = *inference->known;
    buffer.framing = inference->survey.layout.framing;
    for (size_t i = 0; status == CW_OK && i < inference->pieces.count; i++)
        if ((status = capture_add_buffer(capture, buffer, i ? "the frames change phase" : NULL)) ==
            CW_OK)
            status = add_extents(capture, &inference->dump, inference->pieces.items[i]);
    return status;
}

static cw_status infer(cw_capture *capture, struct file *file, const cw_buffer *known)
{
    struct inference *inference = calloc(1, sizeof *inference);
    if (!inference)
        return capture_out_of_memory(capture);
    inference->known = known;
    cw_status status = inference_open(inference, capture) ? survey(inference, file)
                                                          : capture_out_of_memory(capture);
    if (status == CW_OK && (known || (status = refuse_unless_trace(inference)) == CW_OK))
        status = build(inference);
    if (inference->bench.failed || inference->sample.failed)
        status = capture_out_of_memory(capture);
    inference_close(inference);
    free(inference);
    return status;
}

cw_status dump_open(cw_capture *capture, struct file *file)
{
    return infer(capture, file, NULL);
}

cw_status dump_add_buffer(cw_capture *capture, struct file *file, cw_buffer buffer)
{
    const struct options *options = &capture->options;
    file->swapped = options->swap_words.value;
    bool frames = buffer.framing == CW_FRAMING_FRAMES && file->size != SIZE_OF_STREAM;
    if (frames && (options->write_pointer.given || options->frame_offset.given ||
                   layout_is_in_doubt(&(struct dump){file, file->size, 0})))
        return infer(capture, file, &buffer);
    cw_status status = capture_add_buffer(capture, buffer, NULL);
    return status ? status
                  : capture_extend_buffer(capture, (struct extent){file, 0, file->size, 0});
}
