/* The inside of a tree. */
#ifndef TREE_INTERNAL_H
#define TREE_INTERNAL_H

#include "pipeline/pipeline.h"
#include "protocol/armv7/packet.h"
#include "protocol/etm4/packet.h"
#include "protocol/itm/packet.h"
#include "protocol/stm/packet.h"
#include "tree/tree.h"

enum {
    EVENT_BATCH = 512,
    LOGGED_MISMATCHES = 8, /* for each decoder */
    TREE_FRAME_SIZE = 16,
    FIRST_RESERVED_ID = 0x70,
};

struct id_decoder;

/* A packet, or a run of raw bytes, that is held until the events before it have gone out. */
struct queued_packet {
    struct id_decoder *decoder;
    const cw_event *before;
    uint64_t index;
    const uint8_t *bytes;
    size_t size;
    bool parsed; /* false for bytes skipped out of sync */
    bool is_raw;
    union {
        struct {
            uint8_t id;
            bool printed;
        } raw;
        struct etm4_packet etm4;
        struct armv7_packet armv7;
        struct stm_packet stm;
        struct itm_packet itm;
    };
};

/* How one protocol's packets and events become OpenCSD's. */
struct protocol_adapter {
    size_t packet_size;
    unsigned not_sync_type, incomplete_type;
    /* Prepares the decoder's zeroed listed packet; may be NULL. */
    void (*start)(struct id_decoder *decoder);
    /* Updates the decoder's listed packet, even for skipped bytes. True if the packet is bad. */
    bool (*list)(struct id_decoder *decoder, const struct queued_packet *queued);
    /* Edits a copy of a packet's bytes into those that OpenCSD shows, and returns how many they
     * are; may be NULL. */
    size_t (*reshape)(const struct id_decoder *decoder, const struct queued_packet *queued,
                      uint8_t bytes[CW_PACKET_MAX_BYTES]);
    /* Adds the elements that come from a packet itself; NULL if events say it all. */
    void (*follow)(struct id_decoder *decoder, const struct queued_packet *queued);
    /* Adds the elements for an event that is not a gap; NULL if packets say it all. */
    void (*translate)(struct id_decoder *decoder, const cw_event *event);
};

extern const struct protocol_adapter etm4_adapter, etm3_adapter, ptm_adapter, stm_adapter,
    itm_adapter;

/* What a decoder has learnt since its last reset. */
struct decoder_state {
    struct listed_packet packet;
    struct generic_context context;
    uint8_t isa;            /* generic_isa */
    bool started;           /* the element that says "not in sync yet" has gone out */
    bool not_sync_reported; /* the sink has had the one packet that says so */
    bool overflowed;        /* there was an overflow, and no Trace On since */
    bool truncated;         /* the bytes skipped next are an incomplete packet */
    bool has_i_sync;        /* ETMv3 and PTM: an I-sync has come */
    bool starting;          /* PTM: the last packet was an I-sync that turned tracing on */
    bool cycles_reported;   /* PTM: an element has carried the last packet's cycles */
    bool has_master;        /* STM: a packet has given the master */
    bool found_sync;        /* STM: the last packet was the first in sync */
    struct itm_progress {
        uint64_t local_time;
        struct itm_global_time global;
        uint8_t page;
        bool overflowed;
    } itm;
};

struct id_decoder {
    struct decode_tree *tree;
    const struct protocol_adapter *adapter;
    unsigned number, flags;
    cw_source source;
    struct source_options options;
    struct packet_output sink, monitor;
    struct decoder_statistics statistics;
    uint64_t index;              /* of the current packet or event */
    uint64_t last_index;         /* of the last element */
    uint8_t start_reason;        /* unsync_reason */
    bool had_bytes, had_packets; /* since the last statistics_report */
    bool removed;
    unsigned mismatch_count; /* how many have been logged, with the notice that ends them */
    uint64_t mismatches[LOGGED_MISMATCHES]; /* their addresses */
    struct decoder_state state;
};

struct queued_element {
    struct id_decoder *decoder;
    uint64_t index;
    struct generic_element element;
};

struct decode_tree {
    /* What has been read from the pipeline but not given out. */
    const cw_event *next, *end;
    ARRAY(struct queued_packet) packets;
    ARRAY(struct queued_element) elements;
    size_t packets_taken, elements_taken;

    struct tree_client client;
    struct code_cache *cache;
    struct pipeline *pipeline;
    struct code_checker checker;
    struct frame_output frame_output;
    struct byte_output custom_decoders[CW_TRACE_ID_COUNT];
    cw_framing framing;

    enum response response; /* the worst, in the call in progress */
    size_t ahead;           /* bytes taken but not yet reported as used */
    uint64_t seam_index;    /* of the last seam */
    unsigned ending;        /* steps left in ending the decoders */
    bool has_seam, has_sinks, has_raw_output, single_step;

    bool had_bytes;                          /* since the last statistics_report */
    uint64_t bytes_by_id[CW_TRACE_ID_COUNT]; /* likewise */
    uint64_t bytes_in, events_read;
    struct frame_statistics frames;

    /* A removed decoder stays allocated, since its own callback may have removed it. */
    struct id_decoder *decoders[CW_TRACE_ID_COUNT];
    struct generic_element scratch; /* used if the queue cannot grow */
    cw_event events[EVENT_BATCH + 1];
    uint8_t piece[STREAM_CHUNK];
};

static inline struct id_decoder *tree_decoder(const struct decode_tree *tree, unsigned number)
{
    struct id_decoder *decoder = number < CW_TRACE_ID_COUNT ? tree->decoders[number] : NULL;
    return decoder && !decoder->removed ? decoder : NULL;
}

static inline void tree_respond(struct decode_tree *tree, enum response response)
{
    tree->response = MAX(tree->response, response);
}

/* `atoms` has a stop bit. */
static inline void list_atoms(struct listed_packet *listed, uint32_t atoms)
{
    listed->atom_count = 31 - __builtin_clz(atoms);
    listed->atoms = atoms ^ 1U << listed->atom_count;
}

/* tree.c */

void tree_out_of_memory(struct decode_tree *tree);

/* Queues bytes behind the events decoded so far, and pauses the pipeline so that they stay in
 * place. NULL if out of memory. */
struct queued_packet *tree_queue_packet(struct decode_tree *tree, uint64_t index,
                                        const uint8_t *bytes, size_t size);

/* decoder.c */

/* Routes a trace ID's bytes in the pipeline to its decoder. */
void decoder_route(struct id_decoder *decoder);
void decoder_reset(struct id_decoder *decoder);

/* Passes an operation to a decoder's sink and monitor. */
void decoder_notify(struct id_decoder *decoder, enum operation operation, uint64_t index);

void decoder_take_packet(const struct queued_packet *queued);

/* Queues an element, in the decoder's context, for the caller to fill. */
struct generic_element *decoder_add_element(struct id_decoder *decoder, enum generic_type type);

/* Says, once after each reset, that the decoder is not in sync yet. */
void decoder_report_initial_state(struct id_decoder *decoder);

/* events.c */

void tree_take_event(struct decode_tree *tree, const cw_event *event);

/* The translation that needs nothing but the event. NULL if it makes no element. */
struct generic_element *element_for_event(struct id_decoder *decoder, const cw_event *event);

/* armv7.c */

void armv7_start_listing(struct id_decoder *decoder);
bool armv7_list(struct id_decoder *decoder, const struct queued_packet *queued);

/* statistics.c */

/* Moves the pipeline's sums into the tree's statistics. */
void statistics_collect(struct decode_tree *tree);

/* Reports the decoders that have had no trace, or no sync, since the last report. */
void statistics_report(struct decode_tree *tree);

/* raw_bytes.c */

/* False if a custom decoder has asked to wait, and left some of the bytes. */
bool tree_give_raw_bytes(struct decode_tree *tree, struct queued_packet *run);

/* Passes an operation to the custom decoder with this number, if there is one. */
void custom_decoder_notify(struct decode_tree *tree, unsigned number, enum operation operation,
                           uint64_t index);

#endif
