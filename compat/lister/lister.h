/* What the parts of trc_pkt_lister share. */
#ifndef LISTER_LISTER_H
#define LISTER_LISTER_H

#include "capture/capture.h"
#include "lister/output.h"

struct lister;

struct listed_decoder {
    struct lister *lister;
    const cw_source *source; /* NULL if there is no such decoder */
    uint16_t source_index;
    uint8_t number;
    uint32_t view; /* the view that has its core's code in every state */
};

struct lister {
    struct lister_options options;
    cw_capture *capture;
    struct code_provider code;
    const cw_buffer *buffer; /* the buffer that is being listed */
    size_t buffer_index;
    struct decode_tree *tree;
    struct listed_decoder decoders[CW_TRACE_ID_COUNT];
    uint64_t element_counts[GENERIC_TYPE_COUNT];
    bool failed;
    struct lister_output output;
};

/* print.c */

struct tree_client lister_client(struct lister *lister);
struct packet_output lister_packet_output(struct listed_decoder *decoder);
struct frame_output lister_frame_output(struct lister *lister);

/* Prints an error in the listing, and on standard error if the listing is not shown. Sets the exit
 * status to failure, and returns false. */
PRINTF_LIKE(2) bool lister_fail(struct lister *lister, const char *format, ...);

/* summary.c */

void lister_show_snapshot(struct lister *lister);
void lister_show_memory(struct lister *lister);
void lister_show_statistics(struct lister *lister);
void lister_show_element_counts(struct lister *lister);

#endif
