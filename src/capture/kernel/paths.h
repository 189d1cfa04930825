/* Finds the paths through a kernel's code that fit a sequence of trace. At a site that may have
 * been patched, the search tries both forms. */
#ifndef CAPTURE_KERNEL_PATHS_H
#define CAPTURE_KERNEL_PATHS_H

#include "capture/kernel/sequences.h"
#include "image/image.h"

enum {
    MOST_ASSUMPTIONS = 64
};

enum condition_value {
    IS_FALSE,
    IS_TRUE,
    IS_UNKNOWN,
    IS_CHANGING, /* within the trace */
};

/* An instruction that takes the place of the file's when a condition has a value. */
struct site_form {
    uint32_t condition, word;
    uint32_t earlier; /* one more than the index of a form of the same site that it hides, or 0 */
    bool when, has_callback;
};

struct assumption {
    uint32_t condition;
    bool value;
};

/* Zeroed but for the image, it has no sites. */
struct patched_code {
    const struct image *image;
    ARRAY(struct site_form) forms;
    struct map sites; /* those that affect the flow, to one more than their last form's index */
    ARRAY(uint8_t) values; /* enum condition_value, by condition */
    struct map next_stops; /* an address to that of the next site or waypoint */
    bool failed;           /* for want of memory */
};

struct paths {
    unsigned count; /* that fit */
    bool met_unknown;
    bool may_end_without_return; /* one reaches the end by an ERET, or by no indirect branch */
    /* What all of them assume, of the conditions that are not known. */
    struct assumption common[MOST_ASSUMPTIONS];
    unsigned common_count;
    struct return_addresses returns; /* at the end, if all agree */
};

/* With `doubts_all`, even the conditions that have a value are tried both ways. */
void paths_find(struct patched_code *code, const struct atom_sequence *sequence, bool doubts_all,
                struct paths *paths);

/* Whether two instructions at one address would give the same trace. */
bool has_same_flow(uint32_t first, uint32_t second);

#endif
