/* Compares the paths that one thread took in two runs, as they arrive.
 *
 * A path is the list of places where execution did not go on in sequence. So it is the same
 * wherever interrupts or the protocol have cut the ranges. */
#ifndef ANALYSIS_PATH_COMPARISON_H
#define ANALYSIS_PATH_COMPARISON_H

#include "analysis/table.h"

/* A place is a module's number above the low 48 bits of an address as linked; or one of these. */
#define PLACE_NONE UINT64_MAX       /* before the thread's start, or after its end */
#define PLACE_LOST (UINT64_MAX - 1) /* trace was lost */

enum {
    PLACE_ADDRESS_BITS = 48,
    KEPT_JUMPS = 4096, /* the room that an empty queue may keep, as there can be many threads */
};

struct path_jump {
    uint64_t from; /* after the last instruction in sequence */
    uint64_t to;
};

/* Zeroed, it is ready. */
struct path_comparison {
    ARRAY(struct path_jump) waiting; /* of the run that is ahead, from `first` on */
    size_t first;
    int leader;
    unsigned watched[2]; /* after the difference, how many more jumps of each run may show damage */
    bool is_closed;      /* nothing more is compared */
};

static inline size_t path_lead(const struct path_comparison *path)
{
    return path->waiting.count - path->first;
}

/* False if out of memory. */
static inline bool path_wait(struct path_comparison *path, int run, const struct path_jump *jumps,
                             size_t count)
{
    if (path->first && path->first >= path_lead(path)) {
        path->waiting.count -= path->first;
        memmove(path->waiting.items, path->waiting.items + path->first,
                path->waiting.count * sizeof *jumps);
        path->first = 0;
    }
    if (!ARRAY_RESERVE(path->waiting, path->waiting.count + count))
        return false;
    memcpy(path->waiting.items + path->waiting.count, jumps, count * sizeof *jumps);
    path->waiting.count += count;
    path->leader = run;
    return true;
}

static inline void path_take(struct path_comparison *path, size_t count)
{
    path->first += count;
    if (!path_lead(path) && path->waiting.capacity > KEPT_JUMPS) {
        free(path->waiting.items);
        *path = (struct path_comparison){0};
    }
}

static inline void path_close(struct path_comparison *path)
{
    free(path->waiting.items);
    *path = (struct path_comparison){.is_closed = true};
}

#endif
