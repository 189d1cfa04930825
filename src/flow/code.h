/* How the flow gets at code, without knowing about files or processes. */
#ifndef FLOW_CODE_H
#define FLOW_CODE_H

#include <corewalk/event.h>

/* Code that does not change while the code cache lasts. Regions equal in all three members share
 * their decoded blocks, whichever address space they are found in. */
struct region {
    uint64_t start, size;
    const uint8_t *bytes;
};

/* What a source is running. */
struct code_view {
    uint32_t view;  /* for events */
    uint32_t space; /* below 2^31; views with one space have the same code at every address */
    uint64_t until; /* select again at a timestamp of this or more */
};

/* What the trace has said of it. */
struct code_query {
    const void *buffer; /* as given to pipeline_start */
    uint16_t source;
    const cw_context *context; /* NULL before the first; IDs stay until replaced */
    uint64_t timestamp;        /* the latest, or 0 */
};

struct code_provider {
    void *self;
    /* Called when a source starts, at each context element, and when `until` has passed. */
    struct code_view (*select)(void *self, const struct code_query *query);
    /* The region that holds an address, if any. The answer is remembered for the space. */
    bool (*find)(void *self, const struct code_view *selection, uint64_t address,
                 struct region *region);
    /* What an event is to give for a timestamp. May be NULL, for the timestamp itself. */
    uint64_t (*time)(void *self, uint64_t timestamp);
    bool may_gain_code; /* within a space, so that finding none is not remembered */
};

#endif
