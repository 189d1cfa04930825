/* Gets at a dump's bytes, has inference find how to read them, and makes buffers of them. */
#include "capture/dump.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "capture/defaults.h"
#include "capture/hex/hex.h"
#include "capture/hex/text_dump.h"
#include "capture/infer/inference.h"
#include "capture/logic_session.h"
#include "capture/ring/ring.h"
#include "frame/demultiplexer.h"
#include "protocol/mtb/mtb.h"

enum {
    HEAD_SIZE = 4096,
    STREAM_SAMPLE = 4 * WINDOW_SIZE,
    /* A live stream is looked at this often, in milliseconds, until it is clear what it holds; and
     * after this many looks, whatever fits will do. */
    PATIENCE = 50,
    MOST_LOOKS = 8,
    ENOUGH_MESSAGES = 200,
    ENOUGH_NOISE = 2048, /* bytes from a UART that fit nothing */
};

/* What --write-pointer means is settled once the sources are known. Until then it is an offset,
 * less any flag of an MTB's. */
static cw_status find_file_layout(struct inference *inference, struct file *file)
{
    const struct capture_options *options = &inference->capture->options;
    uint64_t pointer = options->write_pointer_limit.given ? options->write_pointer_limit.value
                                                          : options->write_pointer.value;
    pointer = pointer < file->size ? pointer - pointer % MTB_RECORD_SIZE : 0;
    inference->dump = (struct dump){file, file->size, pointer};
    infer_layout(inference);
    return CW_OK;
}

static bool seems_too_fast(const struct file *file)
{
    return serial_seems_too_fast(file->ahead.items, file->ahead.count);
}

/* Whether a live stream is a UART's at a wrong speed, so that to wait for more is no use. */
static bool is_noise(const struct inference *inference)
{
    const struct file *file = inference->dump.file;
    return !inference->layout_fit.source_count && !inference->layout_fit.is_framed &&
           !options_say_how_to_read(&inference->capture->options) &&
           file->ahead.count >= ENOUGH_NOISE && (file->serial.taken || seems_too_fast(file));
}

/* Whether to start on a live stream with what has come. */
static bool is_enough(const struct inference *inference, int looks)
{
    const struct capture_options *options = &inference->capture->options;
    const struct layout_fit *layout_fit = &inference->layout_fit;
    struct optional protocol = options_find(options, EVERY_ID, SETTING_PROTOCOL);
    bool is_described = options->framing.given && protocol.given;
    if (looks >= MOST_LOOKS)
        return layout_fit->source_count ||
               (protocol.given &&
                (is_described || !protocol_has_flow((cw_protocol)protocol.value)));
    /* The settings of an instruction trace take more bytes to show than its layout does. */
    if (is_described)
        return !protocol_has_flow((cw_protocol)protocol.value);
    return !layout_fit->has_addresses && layout_fit->packets >= ENOUGH_MESSAGES;
}

/* Looks ahead in a stream until there is enough to go on. It may turn out to have ended. */
static cw_status find_stream_layout(struct inference *inference, struct file *file)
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
        if (seen >= STREAM_SAMPLE || is_enough(inference, looks) || is_noise(inference))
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

static cw_status find_layout(struct inference *inference, struct file *file)
{
    cw_capture *capture = inference->capture;
    bool is_stream = file->size == SIZE_OF_STREAM;
    cw_status status = capture_check_read(
        capture, file_look_ahead(file, is_stream ? 1 : HEAD_SIZE, -1), file->path);
    if (status == CW_OK && is_stream)
        status = find_stream_layout(inference, file);
    if (status != CW_OK || (status = refuse_logic_session(capture, file)) ||
        (status = refuse_by_signature(capture, file)))
        return status;
    if (is_text(file->ahead.items, file->ahead.count))
        return text_dump_find_layout(inference, file, find_file_layout);
    if (is_stream && !file->ended && !capture->options.write_pointer.given)
        return CW_OK;
    return (status = capture_save_stream(capture, &file)) ? status
                                                          : find_file_layout(inference, file);
}

static cw_status refuse_unless_trace(const struct inference *inference)
{
    const struct dump *dump = &inference->dump;
    if (inference->layout_fit.source_count || inference->layout_fit.is_framed ||
        (inference->is_blank && !dump->file->serial.taken) ||
        options_say_how_to_read(&inference->capture->options))
        return CW_OK;
    if (seems_too_fast(dump->file))
        return capture_fail(inference->capture, CW_ERROR_FORMAT,
                            "the bytes of %s " TOO_FAST_CAUSE ". " BAUD_ADVICE, dump->file->path);
    if (dump->file->serial.taken)
        return capture_fail(
            inference->capture, CW_ERROR_FORMAT,
            "the bytes of %s are not trace, so its baud rate is probably wrong. " BAUD_ADVICE,
            dump->file->path);
    const cw_finding *notes;
    bool has_hole = capture_notes(inference->capture, &notes);
    return capture_fail(inference->capture, CW_ERROR_FORMAT,
                        "%s does not look like trace: its %" PRIu64 " bytes fit no framing and no "
                        "protocol. %s",
                        dump->file->path, dump->size,
                        has_hole ? notes[0].message
                                 : "If it is trace that is too short to hold a sync, give "
                                   "--framing and --protocol. If it is SWO, check the baud rate.");
}

/* Finds the pieces and the sources of a dump whose layout is known. */
static cw_status describe(struct inference *inference, struct ring_dump *described)
{
    cw_capture *capture = inference->capture;
    const struct dump *dump = &inference->dump;
    if (!infer_pieces(inference))
        return capture_out_of_memory(capture);
    cw_status status = report_layout(inference);
    if (status == CW_OK && !inference->known)
        status = infer_sources(inference);
    cw_buffer buffer = {.name = dump->file->path, .source_count = (uint16_t)capture->sources.count};
    if (inference->known)
        buffer = *inference->known;
    buffer.framing = inference->layout_fit.layout.framing;
    const struct stretch *pieces = inference->pieces.items;
    *described = (struct ring_dump){capture, dump->file, buffer,
                                    .phase = (dump->write_pointer + pieces->position) % FRAME_SIZE};
    if (inference->pieces.count > 1 && !dump->write_pointer) {
        described->phase_end = pieces->position + pieces->size;
        described->second_phase_start = inference->pieces.count == 2 ? pieces[1].position : 0;
    }
    return status;
}

/* A stream cannot be searched for a wrap. */
static cw_status add_stream(const struct ring_dump *dump, uint64_t start)
{
    struct file *file = dump->file;
    uint8_t skipped[STREAM_CHUNK];
    for (size_t size = 1; size && file->taken < start;)
        file_read(file, file->taken, skipped, MIN(sizeof skipped, start - file->taken), &size);
    dump->capture->order_is_presumed |= ring_is_searchable(dump);
    cw_status status = capture_add_buffer(dump->capture, dump->buffer, NULL);
    return status ? status
                  : capture_extend_buffer(dump->capture,
                                          (struct extent){file, start, SIZE_OF_STREAM, start});
}

/* Only sources and code can show a wrap, but the break at the write pointer may have misled the
 * search for those. So a dump that wrapped is examined again, in order. */
static cw_status build(struct inference *inference)
{
    cw_capture *capture = inference->capture;
    struct capture_mark mark;
    struct ring_dump dump = {capture, .file = inference->dump.file};
    struct ring ring = {0};
    if (!capture_mark(capture, &mark))
        return capture_out_of_memory(capture);
    cw_status status = describe(inference, &dump);
    bool is_stream = inference->dump.file->size == SIZE_OF_STREAM;
    if (status == CW_OK && !is_stream && (status = ring_find(&dump, &ring)) == CW_OK &&
        (ring.oldest != inference->dump.write_pointer || ring.size != inference->dump.size)) {
        const cw_buffer *known = inference->known;
        bool failed = inference->decoder.failed || inference->sample.failed;
        inference_close(inference);
        capture_rewind(capture, &mark);
        *inference =
            (struct inference){.known = known, .dump = {dump.file, ring.size, ring.oldest}};
        if (inference_open(inference, capture) && !failed) {
            infer_layout(inference);
            status = describe(inference, &dump);
        } else {
            status = capture_out_of_memory(capture);
        }
    }
    free(mark.given);
    if (status != CW_OK)
        return status;
    if (is_stream)
        return add_stream(&dump, inference->pieces.items[0].position);
    /* A buffer that never filled has not wrapped. */
    if (inference->has_unwritten && (ring.order == RING_PRESUMED || ring.order == RING_DOUBTFUL))
        ring.order = RING_IN_ORDER;
    /* Options are for every buffer of a snapshot, and this is only one. */
    status = ring_report(&dump, &ring, !inference->known);
    return status
               ? status
               : ring_add_buffers(&dump, &ring, inference->pieces.items, inference->pieces.count);
}

static cw_status infer(cw_capture *capture, struct file *file, const cw_buffer *known)
{
    struct inference *inference = calloc(1, sizeof *inference);
    if (!inference)
        return capture_out_of_memory(capture);
    inference->known = known;
    cw_status status = inference_open(inference, capture) ? find_layout(inference, file)
                                                          : capture_out_of_memory(capture);
    if (status == CW_OK && (known || (status = refuse_unless_trace(inference)) == CW_OK))
        status = build(inference);
    if (inference->decoder.failed || inference->sample.failed)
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
    const struct capture_options *options = &capture->options;
    file->swapped = options->swap_words.value;
    bool frames = buffer.framing == CW_FRAMING_FRAMES && file->size != SIZE_OF_STREAM;
    if (frames && (options->write_pointer.given || options->frame_offset.given ||
                   layout_is_in_doubt(&(struct dump){file, file->size, 0})))
        return infer(capture, file, &buffer);
    struct ring_dump dump = {capture, file, buffer, .phase = 0};
    if (file->size == SIZE_OF_STREAM)
        return add_stream(&dump, 0);
    struct ring ring;
    cw_status status = ring_find(&dump, &ring);
    if (status != CW_OK || (status = ring_report(&dump, &ring, false)))
        return status;
    return ring_add_buffers(&dump, &ring, &(struct stretch){0, file->size}, 1);
}
