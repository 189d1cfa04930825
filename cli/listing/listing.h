/* Turns events into lines.
 *
 * An event's lines depend on that event alone, never on its neighbours. So batches may be cut
 * anywhere and formatted in any order, by threads that each have a listing of their own. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include <corewalk/corewalk.h>

#include "common/output.h"

struct listing_style {
    const _Atomic(cw_time_unit) *unit; /* of the ranges' times, or NULL if they have none */
    bool json;
    bool instructions; /* disassembled, under each range */
    bool source;       /* its lines, under each range */
};

struct listing;

struct listing *listing_new(const cw_capture *capture, const struct output *output,
                            struct listing_style style);
void listing_free(struct listing *listing);

void listing_add_events(struct listing *listing, const cw_event *events, size_t count,
                        struct text *text);

bool listing_has_shown_source(const struct listing *listing);

#endif
