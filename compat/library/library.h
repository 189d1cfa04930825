/* What the parts of the library share. */
#ifndef LIBRARY_LIBRARY_H
#define LIBRARY_LIBRARY_H

#include "library/memory.h"
#include "text/errors.h"

/* A packet sink or monitor: the client's function, or else the library's printer. */
struct packet_callback {
    struct api_decoder *decoder; /* NULL until it is attached */
    FnDefPktDataIn sink;
    FnDefPktDataMon monitor;
    const void *context;
    uint8_t printed_id;
};

struct api_decoder {
    /* The last element. A range keeps its context. */
    ocsd_generic_trace_elem element;
    uint64_t payload; /* of an STM element */

    struct tree_handle *handle;
    ocsd_trace_protocol_t protocol;
    unsigned number;
    bool full;
    struct packet_callback sink, monitor;
    ocsd_decode_stats_t statistics;

    /* Custom decoders only. */
    ocsd_extern_dcd_fact_t factory;
    ocsd_extern_dcd_inst_t instance;
    ocsd_extern_dcd_cb_fns services;
};

struct print_callback {
    FnDefLoggerPrintStrCB print;
    const void *context;
};

/* What a dcd_tree_handle_t points to. */
struct tree_handle {
    struct decode_tree *tree;
    FnTraceElemIn take_element;
    const void *element_context;
    bool framed;
    int raw_frame_flags;
    struct print_callback print_callback; /* the last that was set through this tree */
    struct tree_memory memory;
    /* By decoder. They last as long as the tree; one that is not in use has no protocol. */
    struct api_decoder *decoders[CW_TRACE_ID_COUNT];
};

/* decoders.c */

/* The decoder for a trace ID, or NULL. */
struct api_decoder *decoder_of(const struct tree_handle *handle, uint8_t id);

/* Ends a decoder, and marks it as not in use. */
void decoder_end(struct api_decoder *decoder);

bool is_built_in(const char *decoder_name);

/* custom.c */

/* NULL if none is registered under the name. */
const ocsd_extern_dcd_fact_t *custom_factory(const char *name);
ocsd_err_t custom_start(struct api_decoder *decoder, const ocsd_extern_dcd_fact_t *factory,
                        int flags, const void *configuration);

/* Tells a custom decoder which packet callbacks it has. */
void custom_update(struct api_decoder *decoder);

/* elements.c */

struct tree_client library_client(struct tree_handle *handle);

/* callbacks.c */

/* Gives a callback a packet, which is OpenCSD's struct or a custom decoder's. */
ocsd_datapath_resp_t packet_callback_run(const struct packet_callback *callback,
                                         const struct packet_notice *notice, const void *packet);

/* packets.c */

union opencsd_packet {
    ocsd_etmv4_i_pkt etm4;
    ocsd_etmv3_pkt etm3;
    ocsd_ptm_pkt ptm;
    ocsd_stm_pkt stm;
#if HAS_ITM
    ocsd_itm_pkt itm;
#endif
};

void packet_export(const struct listed_packet *ours, union opencsd_packet *theirs);

/* log.c */

/* Text for wherever the client has sent the log. A tree's printers keep to its own print callback,
 * if it has one: perf makes a tree for each CPU, and silences them one at a time. `handle` may be
 * NULL. */
void log_print(const struct tree_handle *handle, const char *text);

/* A line that the verbosity may hold back. `source` says who is speaking. */
void log_message(const char *source, ocsd_err_severity_t severity, const char *message);

/* The same, and it becomes the last error. */
void log_error(const char *source, ocsd_err_severity_t severity, unsigned code, uint64_t index,
               uint8_t id, const char *message);

/* Stops using the print callback that was set through a tree. */
void log_forget(const struct tree_handle *handle);

/* Copies as much of a text as fits. */
ocsd_err_t give_text(char *buffer, int size, const char *text);

#endif
