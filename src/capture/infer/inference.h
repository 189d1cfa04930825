/* Works out how to read a dump: the steps, and what passes between them.
 *
 * First the layout, then each trace ID's protocol. In these, code can only vouch for a reading that
 * the bytes leave in doubt, so a wrong image cannot mislead them. Then where the images were
 * loaded, and last the settings that move the walk. */
#ifndef CAPTURE_INFER_INFERENCE_H
#define CAPTURE_INFER_INFERENCE_H

#include "capture/builder.h"
#include "capture/infer/fill.h"
#include "capture/infer/tuning.h"

/* The best reading of one trace ID. */
struct fit {
    struct reading reading;
    int64_t merit; /* on an excerpt of this size: */
    size_t excerpt_size;
    bool found;        /* it is good enough to be believed */
    bool follows_hint; /* it is that of another source, which reads it without fault */
    bool is_disputed;  /* it is an ITM, but the runner-up has no fault from its sync on */
    /* Another protocol that did nearly as well without code, or CW_PROTOCOL_COUNT. */
    cw_source runner_up;
};

struct layout {
    cw_framing framing;
    bool swapped;
    uint64_t frame_offset;
};

/* How well a layout serves the first stretch of a dump. */
struct survey {
    struct layout layout;
    int64_t merit;
    uint64_t packets, bad_packets;
    bool has_addresses;
    bool is_certain; /* it has a source that other bytes would hardly pass for */
    bool is_vouched; /* it would be a scrap, but the code bears it out */
    bool is_framed;  /* its IDs are too orderly for chance, even if no source can be read */
    cw_source sources[4];
    size_t source_count;
    cw_source runner_up; /* to the first */
};

struct inference {
    cw_capture *capture;
    const cw_buffer *known; /* if not NULL, the dump is this buffer of frames, with its sources */
    struct dump dump;
    struct bench bench;
    struct sample sample;
    struct optional core; /* as the images have it */
    struct space code;    /* the images, before any is placed */

    uint64_t start;   /* about where the zeros or other fill at the start of the dump end */
    struct fill fill; /* that other fill; its end is 0 if there is none */
    bool is_blank;    /* it has nothing else, or is an idle trace port's */
    struct survey survey;
    ARRAY(struct stretch) pieces; /* between the seams that no barrier marks */
    bool has_unwritten;           /* fill was taken off the pieces, so the buffer never filled */
    bool sample_is_whole;
    uint8_t ids[CW_TRACE_ID_COUNT]; /* in the sample, most bytes first */
    size_t id_count;
    struct fit fits[CW_TRACE_ID_COUNT];
};

enum {
    WINDOW_SIZE = 64 << 10,
    WINDOW_ALIGNMENT = 512, /* a DSTREAM block */
};

/* Takes one that is zeroed. False if out of memory. It must not move until it is closed. */
bool inference_open(struct inference *inference, cw_capture *capture);
void inference_close(struct inference *inference);

/* layout.c: sets the survey, and the file's `swapped`. */
void infer_layout(struct inference *inference);

/* Whether a dump that is said to be frames shows a sign of being anything but plain ones. */
bool layout_is_in_doubt(const struct dump *dump);

/* Whether a survey leaves no real doubt. */
bool survey_is_conclusive(const struct survey *survey);

bool survey_is_better(const struct survey *survey, const struct survey *best);

/* seams.c: sets the pieces. False if out of memory. */
bool infer_pieces(struct inference *inference);

/* fit.c: finds a protocol, and the settings that change parsing. `hint` may be NULL. */
struct fit infer_protocol(struct inference *inference, uint8_t id, const struct strand *strand,
                          const cw_source *hint);

/* fit.c: whether a strand, read as ETMv3 or PTM, walks soundly through the images. */
bool code_vouches(struct inference *inference, uint8_t id, const struct strand *strand);

/* fit.c: settles a fit against the whole sample and the bench's code. Returns whether another
 * reading fits as well, and stores it. */
bool infer_settings(struct inference *inference, struct fit *fit, const struct strand *strand,
                    cw_source *rival);

/* fit.c: a protocol's usual description, as the images and the options change it. */
cw_source first_guess(const struct inference *inference, cw_protocol protocol, uint8_t id);

/* fit.c: another source's description under an ID, as the options change it. */
cw_source source_like(const struct inference *inference, const cw_source *model, uint8_t id);

/* placement.c: finds where the given images that can be loaded anywhere were. */
cw_status infer_load_addresses(struct inference *inference);

/* sources.c: samples the pieces, and adds the capture's sources. */
cw_status infer_sources(struct inference *inference);

/* report.c: lists what was inferred as options, with `usual` standing for the sources alike. */
cw_status report_layout(const struct inference *inference);
cw_status report_fill(const struct inference *inference, uint64_t head, uint64_t tail);
cw_status report_sources(cw_capture *capture, const cw_source *usual);
cw_status report_rival(cw_capture *capture, const cw_source *chosen, const cw_source *rival);
cw_status report_setting(cw_capture *capture, const char *option, const char *value);

/* The trace ID of a bare dump, which only --id can give. */
uint8_t bare_id(const struct options *options);

static inline const struct strand *strand_of(const struct inference *inference, uint8_t id)
{
    return &inference->sample.strands[inference->survey.layout.framing == CW_FRAMING_BARE ? 0 : id];
}

#endif
