/* OpenCSD's decode tree, on a pipeline: bytes are pushed in, packets and generic elements come out
 * through callbacks, and a callback may have the tree wait. The library and the lister are both
 * made of this, and it needs none of OpenCSD's headers. */
#ifndef TREE_TREE_H
#define TREE_TREE_H

#include "flow/code.h"
#include "tree/element.h"
#include "tree/packet.h"

/* The enumerations here have OpenCSD's values. */

enum operation {
    OPERATION_DATA,
    OPERATION_END,
    OPERATION_FLUSH,
    OPERATION_RESET,
};

/* In order of precedence. */
enum response {
    RESPONSE_CONTINUE,
    RESPONSE_WARNING,
    RESPONSE_ERROR,
    RESPONSE_WAIT,
    RESPONSE_NOT_READY = RESPONSE_WAIT + 3, /* fatal, from here on */
    RESPONSE_BAD_OPERATION,
    RESPONSE_BAD_PARAMETER,
    RESPONSE_BAD_DATA,
    RESPONSE_SYSTEM_ERROR,
};

enum decoder_flag {
    DECODER_FULL_DECODER = 0x2,
    DECODER_NO_BAD_PACKETS_TO_SINK = 0x10,
    DECODER_NO_BAD_PACKETS_TO_MONITOR = 0x20,
    DECODER_BAD_PACKETS_ARE_FATAL = 0x40,
    DECODER_BAD_PACKETS_ARE_ERRORS = 0x100,
    DECODER_HALT_ON_ERROR = 0x200,
    DECODER_SPLIT_SOURCE_ADDRESS = 0x10000,
    /* Any of OpenCSD's four checks of the image. They are always made, but a client that has not
     * asked for one does not expect an error response, or to be halted. */
    DECODER_ASKS_FOR_CHECKS = 0x400 | 0x800 | 0x1000 | 0x20000,
    DECODER_NEEDS_NO_SYNC = 0x40000000, /* ITM; not one of OpenCSD's */
};

enum problem_kind {
    PROBLEM_BAD_HEADER,
    PROBLEM_BAD_SEQUENCE,
    PROBLEM_BAD_IMAGE,
    PROBLEM_UNSUPPORTED,
    PROBLEM_FRAMING,
    PROBLEM_ID_ABSENT,
    PROBLEM_NO_SYNC,
    PROBLEM_MEMORY,
};

#define NO_INDEX UINT64_MAX
enum {
    NO_ID = 0xff
};

struct decode_problem {
    enum problem_kind kind;
    bool warning;
    uint64_t index; /* or NO_INDEX */
    uint8_t id;     /* or NO_ID */
    const char *message;
};

/* A decoder is one trace ID's decoder. Its number is that ID, or 0 in a bare tree. */
struct tree_client {
    void *self;
    enum response (*element)(void *self, unsigned number, uint8_t id, uint64_t index,
                             const struct generic_element *element);
    /* The fast path for ETMv4 and ETE ranges, which have the context of the decoder's last element.
     * Takes the range at `*next`, and may take the same source's ranges and cycle counts that
     * follow it. It stops at any response but RESPONSE_CONTINUE. */
    enum response (*ranges)(void *self, const cw_event **next);
    void (*problem)(void *self, const struct decode_problem *problem);
};

/* An event's type, ID and source, as one word. */
static inline uint32_t event_heading(const cw_event *event)
{
    uint32_t heading;
    _Static_assert(offsetof(cw_event, view) == sizeof heading, "those three come first");
    __builtin_memcpy(&heading, event, sizeof heading);
    return heading;
}

/* What a packet sink or monitor is told. Only OPERATION_DATA has a packet, and only a monitor
 * gets its bytes. */
struct packet_notice {
    enum operation operation;
    uint64_t index;
    const struct listed_packet *packet;
    const uint8_t *bytes;
    size_t size;
};

struct packet_output {
    enum response (*take)(void *self, const struct packet_notice *notice);
    void *self;
};

/* Takes one ID's bytes, instead of a decoder, and says how many it used. */
struct byte_output {
    enum response (*take)(void *self, enum operation operation, uint64_t index,
                          const uint8_t *bytes, uint32_t size, uint32_t *used);
    void *self;
};

/* Sees frames as they came, with NO_ID, and the bytes of each ID in them. */
struct frame_output {
    void (*take)(void *self, uint64_t index, uint8_t id, const uint8_t *bytes, size_t size);
    void *self;
};

struct decoder_statistics {
    uint64_t bytes, unsynchronised;
    uint32_t bad_headers, bad_sequences;
};

struct frame_statistics {
    uint64_t decoded, undecoded, reserved, framing;
};

struct code_cache;
struct decode_tree;

/* For a provider whose code may change. */
struct code_checker {
    void *self;
    /* Called before each read of the pipeline, when all earlier events have gone out. It may have
     * the code cache forget code. True if the read is to be checked. */
    bool (*prepare)(void *self, struct code_cache *cache);
    /* False if the events came of stale code, and are to be decoded again. */
    bool (*check)(void *self, const cw_event *events, size_t count);
};

/* The provider's sources are decoder numbers. NULL if out of memory. */
struct decode_tree *tree_new(cw_framing framing, struct tree_client client,
                             struct code_provider provider);
void tree_free(struct decode_tree *tree);

/* The number of the decoder that has, or would have, a trace ID. */
unsigned tree_decoder_number(const struct decode_tree *tree, uint8_t id);

/* The number must be free. False if out of memory. */
bool tree_add_decoder(struct decode_tree *tree, const cw_source *source, unsigned flags);
void tree_add_custom_decoder(struct decode_tree *tree, unsigned number, struct byte_output output);
void tree_remove_decoder(struct decode_tree *tree, unsigned number);

/* A monitor sees the packets of any decoder; a sink, only of one that is not a full decoder. */
void tree_set_monitor(struct decode_tree *tree, unsigned number, struct packet_output output);
void tree_set_sink(struct decode_tree *tree, unsigned number, struct packet_output output);

void tree_set_frame_output(struct decode_tree *tree, struct frame_output output);

/* After a wait, the bytes past `*used` must be given again. There are always some if anything is
 * still to come, so that a caller who stops at the end of its buffer misses nothing. */
enum response tree_data(struct decode_tree *tree, uint64_t index, const uint8_t *bytes, size_t size,
                        size_t *used);

/* Any operation but OPERATION_DATA. */
enum response tree_operate(struct decode_tree *tree, enum operation operation);

/* For the code provider: pauses decoding until the client has all the elements so far. */
void tree_pause(struct decode_tree *tree);

void tree_set_checker(struct decode_tree *tree, struct code_checker checker);

/* While on, each packet's elements go out before the next packet is decoded. */
void tree_set_single_step(struct decode_tree *tree, bool on);

/* How many events have been decoded so far. */
uint64_t tree_event_count(const struct decode_tree *tree);

struct decoder_statistics tree_decoder_statistics(struct decode_tree *tree, unsigned number);
struct frame_statistics tree_frame_statistics(struct decode_tree *tree);

/* Zeroes a decoder's statistics, and those of the frames. */
void tree_clear_statistics(struct decode_tree *tree, unsigned number);

#endif
