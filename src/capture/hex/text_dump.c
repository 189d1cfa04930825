#include "capture/hex/text_dump.h"

#include <inttypes.h>

#include "capture/hex/hex.h"
#include "capture/hex/records.h"

enum {
    SPARSEST_HEX = 32, /* characters for each byte */
    LEAST_HEX = 4,     /* bytes */
};

static cw_status refuse_text(cw_capture *capture, const struct file *text, const struct hex *hex)
{
    if (!hex->doubt)
        return capture_fail(capture, CW_ERROR_FORMAT, "%s is text, with no hex dump of trace in it",
                            text->path);
    return capture_fail(capture, CW_ERROR_FORMAT,
                        "%s is text, with no hex dump of trace that can be read; at line %" PRIu64
                        " of it, %s",
                        text->path, hex->doubtful_line, hex->doubt);
}

/* Keeps another format if its bytes look more like trace. */
static cw_status try_format(struct inference *inference, struct file *text,
                            layout_finder *find_file_layout, struct hex *best,
                            struct hex_format format)
{
    if (layout_fit_is_conclusive(&inference->layout_fit))
        return CW_OK;
    struct layout_fit before = inference->layout_fit;
    struct hex other = {.format = format};
    cw_status status = hex_convert(inference->capture, text, &other);
    if (status != CW_OK || (status = find_file_layout(inference, other.bytes)))
        return status;
    if (!layout_fit_is_better(&inference->layout_fit, &before))
        return find_file_layout(inference, best->bytes);
    *best = other;
    return CW_OK;
}

/* Short numbers may be words of 2 bytes or of 4. Groups of 2 or 8 bytes are numbers to od and
 * debuggers, but strings of bytes to xxd. Inference itself tries both orders of 4. */
static cw_status try_formats(struct inference *inference, struct file *text,
                             layout_finder *find_file_layout, struct hex *hex)
{
    struct hex_format format = hex->format;
    cw_status status = find_file_layout(inference, hex->bytes);
    if (status == CW_OK && format.may_be_half_words) {
        format.word_size = 2;
        status = try_format(inference, text, find_file_layout, hex, format);
    }
    format.as_written = true;
    if (status == CW_OK && (format.word_size == 2 || format.word_size == 8))
        status = try_format(inference, text, find_file_layout, hex, format);
    return status;
}

cw_status text_dump_find_layout(struct inference *inference, struct file *text,
                                layout_finder *find_file_layout)
{
    cw_capture *capture = inference->capture;
    struct hex hex;
    cw_status status = capture_save_stream(capture, &text);
    if (status != CW_OK || (status = text_from_utf16(capture, &text)) ||
        (status = records_read_trace(capture, text, &hex.bytes)))
        return status;
    if (hex.bytes)
        return find_file_layout(inference, hex.bytes);
    if ((status = hex_read(capture, text, &hex)))
        return status;
    if (hex.bytes->holes.count == MOST_HOLES)
        return refuse_text(capture, text, &hex);
    if (hex.bytes->size < LEAST_HEX)
        return !hex.doubt && options_find(&capture->options, EVERY_ID, SETTING_PROTOCOL).given
                   ? find_file_layout(inference, text)
                   : refuse_text(capture, text, &hex);
    if ((status = try_formats(inference, text, find_file_layout, &hex)))
        return status;
    /* A document has numbers in it too. */
    if (hex.bytes->size < text->size / SPARSEST_HEX && !hex.format.is_table &&
        !inference->layout_fit.is_certain && !options_say_how_to_read(&capture->options))
        return refuse_text(capture, text, &hex);
    if (!hex.doubt)
        return CW_OK;
    size_t others = hex.bytes->holes.count - 1;
    const char *more = others ? capture_text(capture, " So it may at %zu later %s.", others,
                                             others == 1 ? "place" : "places")
                              : "";
    if (!more)
        return capture_out_of_memory(capture);
    return capture_note(capture, "hex-gap",
                        "Correct the line, or save the dump again: the trace from there to the "
                        "next sync is lost.",
                        "Data may be missing at line %" PRIu64 " of %s: %s.%s", hex.doubtful_line,
                        text->path, hex.doubt, more);
}
