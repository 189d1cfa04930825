/* Works out how to read a dump. This header has the steps and the state that they share.
 *
 * The steps are: the layout; each trace ID's protocol; the images' load addresses; and the
 * registers. In the first two, code can confirm a reading that the bytes leave in doubt but never
 * reject one, so that a wrong image cannot mislead them. */
#ifndef CAPTURE_INFER_INFERENCE_H
#define CAPTURE_INFER_INFERENCE_H

#include "capture/builder.h"
#include "capture/infer/fill.h"
#include "capture/infer/register_search.h"

/* The best reading of one trace ID. */
struct protocol_fit {
    struct register_reading reading;
    int64_t score; /* on an excerpt of `excerpt_size` bytes */
    size_t excerpt_size;
    bool found;        /* the reading is good enough to use */
    bool follows_hint; /* another source's settings read this one without fault */
    bool is_disputed;  /* read as an ITM, but the runner-up has no fault after its sync */
    /* Another protocol that did nearly as well without code, or CW_PROTOCOL_COUNT. */
    cw_source runner_up;
};

struct dump_layout {
    cw_framing framing;
    bool swapped;
    uint64_t frame_offset;
};

/* A layout, and how well one window of the dump decodes under it. */
struct layout_fit {
    struct dump_layout layout;
    int64_t score;
    uint64_t packets, bad_packets;
    bool has_addresses;
    bool is_certain; /* it has a source that other bytes are very unlikely to imitate */
    /* Too little trace to trust alone, but it walks the image without errors. */
    bool is_confirmed_by_code;
    bool is_framed; /* too few IDs for random bytes, even if no source can be read */
    cw_source sources[4];
    size_t source_count;
    cw_source runner_up; /* the second-best protocol for the first source */
};

struct inference {
    cw_capture *capture;
    const cw_buffer *known; /* if not NULL, the dump is this buffer of frames, with its sources */
    struct dump dump;
    struct trial_decoder decoder;
    struct sample sample;
    struct optional core; /* from the images' build attributes */
    struct space code;    /* the images, before load addresses are inferred */

    uint64_t start;   /* about where the zeros or other fill at the start of the dump end */
    struct fill fill; /* that fill, unless it is zeros; its end is 0 if there is none */
    bool is_blank;    /* the dump is only fill, or only an idle port's syncs */
    struct layout_fit layout_fit;
    ARRAY(struct stretch) pieces; /* the parts of the dump between changes of frame phase */
    bool has_unwritten;           /* fill was taken off the pieces, so the buffer never filled */
    bool sample_is_whole;
    uint8_t ids[CW_TRACE_ID_COUNT]; /* in the sample, most bytes first */
    size_t id_count;
    struct protocol_fit fits[CW_TRACE_ID_COUNT];
};

enum {
    WINDOW_SIZE = 64 << 10,
    WINDOW_ALIGNMENT = 512, /* a DSTREAM block */
};

/* `inference` must be zeroed, and must not move until it is closed. False if out of memory. */
bool inference_open(struct inference *inference, cw_capture *capture);
void inference_close(struct inference *inference);

/* layout.c: sets `layout_fit`, and the file's `swapped`. */
void infer_layout(struct inference *inference);

/* Whether a snapshot's buffer of frames shows signs of being cut, swapped or from a trace port. */
bool layout_is_in_doubt(const struct dump *dump);

/* Whether a layout fits so well that no other need be tried. */
bool layout_fit_is_conclusive(const struct layout_fit *layout_fit);

bool layout_fit_is_better(const struct layout_fit *layout_fit, const struct layout_fit *best);

/* seams.c: sets the pieces. False if out of memory. */
bool infer_pieces(struct inference *inference);

/* protocols.c: finds a protocol, and the settings that change parsing. `hint` is another source
 * to try first, or NULL. */
struct protocol_fit infer_protocol(struct inference *inference, uint8_t id,
                                   const struct id_stream *id_stream, const cw_source *hint);

/* protocols.c: whether the bytes, read as ETMv3 or PTM, walk the images with few errors. */
bool code_confirms(struct inference *inference, uint8_t id, const struct id_stream *id_stream);

/* protocols.c: searches for a source's registers, with the whole sample and the trial decoder's
 * code. Returns whether another reading fits as well, and stores it. */
bool infer_settings(struct inference *inference, struct protocol_fit *fit,
                    const struct id_stream *id_stream, cw_source *alternative);

/* protocols.c: a protocol's typical source, adjusted by the images and the options. */
cw_source first_guess(const struct inference *inference, cw_protocol protocol, uint8_t id);

/* protocols.c: a copy of `model` under another ID, adjusted by the options. */
cw_source source_like(const struct inference *inference, const cw_source *model, uint8_t id);

/* load_address.c: finds where the position-independent images were loaded. */
cw_status infer_load_addresses(struct inference *inference);

/* sources.c: samples the pieces, and adds the capture's sources. */
cw_status infer_sources(struct inference *inference);

/* report.c: lists what was inferred, as options. Sources that match `usual` are listed once. */
cw_status report_layout(const struct inference *inference);
cw_status report_fill(const struct inference *inference, uint64_t head, uint64_t tail);
cw_status report_sources(cw_capture *capture, const cw_source *usual);
cw_status report_alternative(cw_capture *capture, const cw_source *chosen,
                             const cw_source *alternative);
cw_status report_setting(cw_capture *capture, const char *option, const char *value);

/* The trace ID of a bare dump, which only --id can give. */
uint8_t bare_id(const struct capture_options *options);

static inline const struct id_stream *id_stream_of(const struct inference *inference, uint8_t id)
{
    return &inference->sample
                .id_streams[inference->layout_fit.layout.framing == CW_FRAMING_BARE ? 0 : id];
}

#endif
