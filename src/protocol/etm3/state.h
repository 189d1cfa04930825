/* ETMv3's state. It has an atom for every instruction, and an exception may take the last one back,
 * so atoms are gathered into a run that is walked when the next atom or branch confirms it. */
#ifndef PROTOCOL_ETM3_STATE_H
#define PROTOCOL_ETM3_STATE_H

#include "protocol/armv7/armv7.h"

/* An event that waits for the run before it. */
struct held {
    cw_event event;
    uint8_t tag;        /* of out-of-order data, or of its placeholder */
    bool completes;     /* it is the out-of-order data */
    bool falls_with_it; /* a cancelling exception takes it back too */
};

enum {
    HELD_LIMIT = 40,      /* the longest transfer has 32 words */
    IDLE_LIMIT = 1 << 30, /* cycles are reported well before their count could wrap */
    TAGS = 4,             /* of which 0 is not used */
    TAG_WORDS = 2,
};

/* Where data packets belong. It has no padding, so that its bytes can be compared. */
struct data_state {
    cw_data next;          /* the transfer that one would be, but for its value */
    uint8_t transfer;      /* TRANSFER_*, of next's instruction */
    uint8_t words_with_pc; /* if the PC's word comes first */
    bool is_latest;        /* nothing has been traced since next's instruction */
    bool address_known;    /* the history has had a whole data address */
    uint32_t examined;     /* how much of the run has been searched for data instructions */
    uint16_t open_count[TAGS];
    cw_data open[TAGS][TAG_WORDS]; /* transfers whose values are still to come */
};

struct etm3_state {
    struct armv7_state common;
    struct data_state data;
    bool returning; /* M profile: an exception return has come, but not yet its branch */
    /* If a 32-bit Thumb instruction has two atoms: */
    bool half_done;       /* the one at the walker's location has had the first */
    uint32_t second_half; /* the address within the last one that was left half done */
    uint32_t held_count;
    struct held held[HELD_LIMIT];
};

/* flow.c */

void etm3_interpret(struct source *source, const struct armv7_packet *packet);
/* Walks the run up to its last instruction, as far as that fills whole blocks. */
void etm3_walk_confirmed(struct source *source);
/* Walks the whole run, and releases what was held. `ending` is RUN_*. */
void etm3_flush(struct source *source, unsigned ending);
void etm3_hold(struct source *source, const struct held *held);
bool etm3_finish(struct source *source);

/* segments.c */

void etm3_take_segments(struct source *source);

/* halfwords.c */

/* Like walker_run, but `count` and the result are atoms, of which Thumb has one a halfword. */
uint32_t etm3_run_halfwords(struct source *source, uint32_t count, unsigned ending);
/* Takes an address that the trace gives. One that resumes an instruction at its second half is
 * moved back to the instruction's start. */
void etm3_align_place(struct etm3_state *state, struct armv7_place *place);

/* data.c */

/* Searches the first `count` instructions of the run, which lie in one block, for the latest that
 * moves data. */
void etm3_data_examine(struct source *source, uint32_t count);
/* Data packets that follow belong to no known instruction; `flags` are CW_DATA_*. */
void etm3_data_disown(struct data_state *data, unsigned flags);
void etm3_data_interpret(struct source *source, const struct armv7_packet *packet);
void etm3_data_release(struct source *source, const struct held *held);
/* Reports the transfers whose values will not come now. */
void etm3_data_abandon(struct source *source);

#endif
