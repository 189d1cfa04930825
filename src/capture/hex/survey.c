#include "capture/hex/survey.h"

#include "capture/hex/hex.h"

enum {
    SPARSEST_HEX = 32, /* characters for each byte */
    LEAST_HEX = 4,     /* bytes */
};

static cw_status refuse_text(cw_capture *capture, const struct file *text)
{
    return capture_fail(capture, CW_ERROR_FORMAT, "%s is text, with no hex dump of trace in it",
                        text->path);
}

/* Groups of 2 or 8 bytes are numbers to od and debuggers, but strings of bytes to xxd. Inference
 * itself tries both orders of 4. */
cw_status hex_survey(struct inference *inference, struct file *text, file_survey *survey_file)
{
    cw_capture *capture = inference->capture;
    if (hex_refuse_records(capture, text->path, text->ahead.items, text->ahead.count))
        return CW_ERROR_FORMAT;
    struct hex hex, other;
    cw_status status = capture_save_stream(capture, &text);
    if (status != CW_OK || (status = hex_convert(capture, text, false, &hex)))
        return status;
    if (hex.bytes->size < LEAST_HEX &&
        options_find(&capture->options, EVERY_ID, SETTING_PROTOCOL).given)
        return survey_file(inference, text);
    if (hex.bytes->size < LEAST_HEX)
        return refuse_text(capture, text);
    if ((status = survey_file(inference, hex.bytes)))
        return status;
    if ((hex.word_size == 2 || hex.word_size == 8) && !survey_is_conclusive(&inference->survey)) {
        struct survey first = inference->survey;
        if ((status = hex_convert(capture, text, true, &other)) ||
            (status = survey_file(inference, other.bytes)))
            return status;
        if (!survey_is_better(&inference->survey, &first))
            status = survey_file(inference, hex.bytes);
    }
    /* A document has numbers in it too. */
    if (status == CW_OK && hex.bytes->size < text->size / SPARSEST_HEX &&
        !inference->survey.is_certain && !options_say_how_to_read(&capture->options))
        return refuse_text(capture, text);
    if (status != CW_OK || !hex.doubtful_line)
        return status;
    return capture_note(
        capture, "hex-gap", "Correct the line: what follows a hole is read out of place.",
        "Data may be missing at line %u of %s: %s.", hex.doubtful_line, text->path, hex.doubt);
}
