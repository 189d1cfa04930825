/* --vary: draws among the encodings that the manuals allow for one execution. */
#ifndef GENERATOR_VARIATION_H
#define GENERATOR_VARIATION_H

#include "support.h"

#include <stdbool.h>

/* docs/generator.md describes each. */
enum variation_kind {
    VARY_FORMATS,
    VARY_PADDING,
    VARY_ORDER,
    VARY_BROADCAST,
    VARY_TARGETS,
    VARY_MISPREDICTS,
    VARY_SOURCE_ADDRESSES,
    VARY_Q,
    VARY_KIND_COUNT,
};

struct variation {
    unsigned kinds;  /* a bit for each */
    uint64_t random; /* apart from the machine's, so that no draw changes timing or switches */
};

/* `list` is names that commas separate, "all", "none" or NULL. A wrong name ends the program. */
struct variation variation_create(const char *list, uint64_t seed);

static inline bool may_vary(const struct variation *variation, enum variation_kind kind)
{
    return variation->kinds >> kind & 1;
}

/* True once in `odds` times, if this kind is varied. */
static inline bool varies(struct variation *variation, enum variation_kind kind, unsigned odds)
{
    return may_vary(variation, kind) && random_below(&variation->random, odds) == 0;
}

/* A number below `limit`, or 0 if this kind is not varied. */
static inline unsigned varied_below(struct variation *variation, enum variation_kind kind,
                                    unsigned limit)
{
    return may_vary(variation, kind) ? random_below(&variation->random, limit) : 0;
}

#endif
