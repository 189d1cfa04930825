/* Decodes trace as it arrives, in pieces of any size, and counts the instructions and the gaps.
 *
 *     feed thermostat/thermostat.elf < thermostat/trace.bin */
#include <inttypes.h>
#include <stdio.h>

#include <corewalk/corewalk.h>

/* The trace unit. A program that drives one reads these values from its registers. */
static const cw_source source = {
    .id = 0x10,
    .cpu = -1,
    .protocol = CW_PROTOCOL_ETM4,
    .core = CW_CORE_A,
    .registers = {[CW_TRCIDR0] = 0x28000ea1, [CW_TRCIDR1] = 0x4100f403, [CW_TRCIDR2] = 0x488},
};

struct tally {
    uint64_t instructions, gaps;
};

/* Reads until the decoder has used up the bytes that it was lent. */
static cw_status drain(cw_decoder *decoder, struct tally *tally)
{
    cw_event events[256];
    size_t count;
    cw_status status;
    while ((status = cw_decoder_read(decoder, events, 256, &count)) == CW_OK && count)
        for (size_t i = 0; i < count; i++) {
            if (events[i].type == CW_EVENT_RANGE)
                tally->instructions += events[i].range.instructions;
            else if (events[i].type == CW_EVENT_GAP)
                tally->gaps++;
        }
    return status;
}

static cw_status decode(cw_decoder *decoder, FILE *input, struct tally *tally)
{
    char piece[100]; /* it may end within a frame or a packet */
    size_t size;
    while ((size = fread(piece, 1, sizeof piece, input))) {
        cw_status status = cw_decoder_feed(decoder, piece, size);
        if (status != CW_OK || (status = drain(decoder, tally)) != CW_OK)
            return status;
    }
    cw_decoder_finish(decoder);
    return ferror(input) ? CW_ERROR_IO : drain(decoder, tally);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: feed ELF < TRACE\n", stderr);
        return 2;
    }
    cw_capture *capture = cw_capture_new();
    if (!capture)
        return 1;

    cw_decoder *decoder = NULL;
    struct tally tally = {0};
    cw_status status;
    if ((status = cw_capture_add_image(capture, argv[1], CW_NO_ADDRESS)) != CW_OK ||
        (status = cw_capture_describe(capture, CW_FRAMING_FRAMES, &source, 1)) != CW_OK)
        fprintf(stderr, "%s\n", cw_capture_error(capture));
    else if ((status = cw_decoder_new(capture, NULL, &decoder)) != CW_OK ||
             (status = decode(decoder, stdin, &tally)) != CW_OK)
        fprintf(stderr, "%s\n", cw_status_name(status));
    else
        printf("%" PRIu64 " instructions, %" PRIu64 " gaps\n", tally.instructions, tally.gaps);

    cw_decoder_free(decoder);
    cw_capture_free(capture);
    return status != CW_OK;
}
