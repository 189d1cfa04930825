/* Parses --vary. */
#include "variation.h"

#include <err.h>
#include <string.h>

static unsigned kinds_named(const char *name, size_t length)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } table[] = {
        {"none", 0},
        {"all", (1 << VARY_KIND_COUNT) - 1},
        {"formats", 1 << VARY_FORMATS},
        {"padding", 1 << VARY_PADDING},
        {"order", 1 << VARY_ORDER},
        {"broadcast", 1 << VARY_BROADCAST},
        {"targets", 1 << VARY_TARGETS},
        {"mispredicts", 1 << VARY_MISPREDICTS},
        {"source-addresses", 1 << VARY_SOURCE_ADDRESSES},
        {"q", 1 << VARY_Q},
    };

    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strlen(table[i].name) == length && strncmp(table[i].name, name, length) == 0)
            return table[i].kinds;
    errx(2, "--vary has no kind \"%.*s\": see docs/generator.md", (int)length, name);
}

struct variation variation_create(const char *list, uint64_t seed)
{
    struct variation variation = {.random = ~seed};

    while (list) {
        size_t length = strcspn(list, ",");

        variation.kinds |= kinds_named(list, length);
        list = list[length] ? list + length + 1 : NULL;
    }
    return variation;
}
