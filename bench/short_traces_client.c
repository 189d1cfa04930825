/* Warms two decoders with a long trace, and then times each on its 4 KB pieces as separate traces.
 * One gives events and the other counts. It prints the microseconds that each takes for a piece.
 *
 *     short-traces-client BARE_ETM4_TRACE ELF[@ADDRESS]... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <corewalk/corewalk.h>

#include "mapped_file.h"

enum {
    PIECE = 4096,
    PIECES = 200,
    REPEATS = 50,
    BATCH = 512,
};

static const cw_source source = {
    .cpu = -1,
    .protocol = CW_PROTOCOL_ETM4,
    .core = CW_CORE_A,
    .registers = {[CW_TRCIDR0] = 0x28000ea1, [CW_TRCIDR1] = 0x4100f403, [CW_TRCIDR2] = 0x488},
};

static void drain(cw_decoder *decoder)
{
    cw_event events[BATCH];
    for (size_t count = 1; count;)
        if (cw_decoder_read(decoder, events, BATCH, &count))
            errx(1, "cannot read");
}

static void decode(cw_decoder *decoder, const uint8_t *trace, size_t size)
{
    if (cw_decoder_feed(decoder, trace, size))
        errx(1, "cannot feed");
    drain(decoder);
    cw_decoder_finish(decoder);
    drain(decoder);
}

static double time_pieces(const cw_capture *capture, cw_decode_mode mode, struct image trace)
{
    static const uint8_t sync[12] = {[11] = 0x80};
    cw_decoder *decoder;
    if (cw_decoder_new(capture, &(cw_decoder_options){.mode = mode}, &decoder))
        errx(1, "cannot make a decoder");
    decode(decoder, trace.bytes, trace.size);

    clock_t start = clock();
    for (size_t piece = 0; piece < PIECES; piece++) {
        size_t from = trace.size / (PIECES + 1) * piece;
        const uint8_t *at =
            memmem(trace.bytes + from, trace.size - from - PIECE, sync, sizeof sync);
        for (int i = 0; at && i < REPEATS; i++)
            decode(decoder, at, PIECE);
    }
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    cw_decoder_free(decoder);
    return seconds * 1e6 / PIECES / REPEATS;
}

int main(int argc, char **argv)
{
    cw_capture *capture = cw_capture_new();
    if (argc < 3 || !capture)
        errx(2, "usage: BARE_ETM4_TRACE ELF[@ADDRESS]...");
    for (int i = 2; i < argc; i++) {
        char *address = argv[i], *path = strsep(&address, "@");
        if (cw_capture_add_image(capture, path,
                                 address ? strtoull(address, NULL, 0) : CW_NO_ADDRESS))
            errx(1, "%s", cw_capture_error(capture));
    }
    if (cw_capture_describe(capture, CW_FRAMING_BARE, &source, 1))
        errx(1, "%s", cw_capture_error(capture));
    struct image trace = map_file(argv[1], 0);
    double events = time_pieces(capture, CW_DECODE_EVENTS, trace);
    printf("{\"events\":%.2f,\"counts\":%.2f}\n", events,
           time_pieces(capture, CW_DECODE_COUNTS, trace));
    cw_capture_free(capture);
    return 0;
}
