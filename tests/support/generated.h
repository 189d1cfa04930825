/* Trace from cw-generate in every protocol and framing, for the damage and thread tests. */
#ifndef SUPPORT_GENERATED_H
#define SUPPORT_GENERATED_H

#include "support/decoding.h"

enum {
    FRAME_BYTES = 16,
    MTB_RECORD_BYTES = 8,
    DSTREAM_BLOCK_BYTES = 512,
    PORT_SYNC_PERIOD = 64, /* bytes of frames from one full sync to the next */
};

struct generated {
    struct specimen specimen;
    const char *snapshot; /* the same trace in a directory that the test may change, or NULL */
    char title[128];
};

/* Calls `check` with each trace, of about `size` bytes. Skips the test if there is no generator. */
void each_generated(size_t size, void (*check)(const struct generated *generated));

/* An open perf.data of about `size` bytes, made with these options of cw-generate. */
cw_capture *generated_recording(size_t size, const char *options);

/* A copy of a trace with the bytes from `from` to `to` replaced. Free it with bytes_free. */
struct bytes spliced(struct bytes trace, size_t from, size_t to, struct bytes replacement);
void bytes_free(struct bytes bytes);

/* What Linux writes where a buffer lost trace. */
extern const struct bytes barrier_packet;

#endif
