/* Opens a capture and lists what ran, in order.
 *
 *     ranges thermostat/trace.bin thermostat/thermostat.elf */
#include <inttypes.h>
#include <stdio.h>

#include <corewalk/corewalk.h>

static void print_event(const cw_capture *capture, const cw_event *event)
{
    if (event->type == CW_EVENT_RANGE) {
        cw_location at = cw_capture_locate(capture, event->view, event->range.start);
        printf("%#" PRIx64 " %3" PRIu32 " %s\n", event->range.start, event->range.instructions,
               at.function ? cw_function_name(at.module, at.function) : "?");
    } else if (event->type == CW_EVENT_GAP) {
        printf("gap at byte %" PRIu64 ": %s\n", event->offset, event->gap.detail);
    }
}

static cw_status list(const cw_capture *capture)
{
    cw_decoder *decoder;
    cw_status status = cw_decoder_new(capture, NULL, &decoder);
    if (status != CW_OK)
        return status;

    cw_event events[256];
    size_t count;
    while ((status = cw_decoder_read(decoder, events, 256, &count)) == CW_OK && count)
        for (size_t i = 0; i < count; i++)
            print_event(capture, &events[i]);

    /* If the list is empty or has gaps, these say why. */
    const cw_finding *findings;
    if (status == CW_OK && (status = cw_decoder_findings(decoder, &findings, &count)) == CW_OK)
        for (size_t i = 0; i < count; i++)
            fprintf(stderr, "%s: %s\n", findings[i].code, findings[i].message);

    cw_decoder_free(decoder);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: ranges INPUT [ELF...]\n", stderr);
        return 2;
    }
    cw_capture *capture = cw_capture_new();
    if (!capture)
        return 1;

    cw_status status = CW_OK;
    for (int i = 2; i < argc && status == CW_OK; i++)
        status = cw_capture_add_image(capture, argv[i], CW_NO_ADDRESS);
    if (status == CW_OK)
        status = cw_capture_open(capture, argv[1]);

    if (status != CW_OK)
        fprintf(stderr, "%s\n", cw_capture_error(capture));
    else if ((status = list(capture)) != CW_OK)
        fprintf(stderr, "%s\n", cw_status_name(status));
    cw_capture_free(capture);
    return status != CW_OK;
}
