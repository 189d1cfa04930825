/* The program that opened docs/library.md. */
#include <inttypes.h>
#include <stdio.h>

#include <corewalk/corewalk.h>

int main(int argc, char **argv)
{
    cw_capture *capture = cw_capture_new();
    if (argc != 3 || !capture)
        return 2;
    if (cw_capture_add_image(capture, argv[2], CW_NO_ADDRESS) != CW_OK ||
        cw_capture_open(capture, argv[1]) != CW_OK) {
        fprintf(stderr, "%s\n", cw_capture_error(capture));
        return 1;
    }

    cw_decoder *decoder;
    cw_status status = cw_decoder_new(capture, NULL, &decoder);
    cw_event events[256];
    size_t count;
    uint64_t instructions = 0;
    while (status == CW_OK && (status = cw_decoder_read(decoder, events, 256, &count)) == CW_OK &&
           count)
        for (size_t i = 0; i < count; i++)
            if (events[i].type == CW_EVENT_RANGE)
                instructions += events[i].range.instructions;
    printf("%" PRIu64 " instructions\n", instructions);

    cw_decoder_free(decoder);
    cw_capture_free(capture);
    return status != CW_OK;
}
