/* Keeps the code cache warm when ASLR moves an image. The walker knows such an image by a *home*
 * address that never changes. Addresses from the trace are taken there, and those in events are
 * brought back. Homes lie where no AArch64 code can: their top bits are neither zeros nor ones. */
#ifndef BASE_RELOCATION_H
#define BASE_RELOCATION_H

#include <corewalk/event.h>

enum {
    RELOCATION_LIMIT = 32, /* images */
    HOME_BITS = 40,
    FIRST_HOME = 0xa5a500,
};

/* Zeroed, it changes no address. */
struct relocation {
    size_t count;
    struct relocated_image {
        uint64_t start, size; /* of its code, in this trace; no size if it has no home */
        uint64_t to_home;     /* what to add */
    } images[RELOCATION_LIMIT];
};

/* It is in the middle of its span, so that a branch which leaves the image can be brought back. */
static inline uint64_t home_of(size_t image)
{
    return (uint64_t)(FIRST_HOME + image) << HOME_BITS | UINT64_C(1) << (HOME_BITS - 1);
}

/* For an address that is in no home, this is RELOCATION_LIMIT or more. */
static inline uint64_t image_at_home(uint64_t address)
{
    return (address >> HOME_BITS) - FIRST_HOME;
}

static inline uint64_t home_address(const struct relocation *relocation, uint64_t address)
{
    uint64_t home = address;
    for (size_t i = 0; i < relocation->count; i++) {
        const struct relocated_image *image = &relocation->images[i];
        home += image->to_home & -(uint64_t)(address - image->start < image->size);
    }
    return home;
}

static inline uint64_t real_address(const struct relocation *relocation, uint64_t address)
{
    uint64_t image = image_at_home(address);
    return image < relocation->count ? address - relocation->images[image].to_home : address;
}

void relocation_restore_events(const struct relocation *relocation, cw_event *events, size_t count);

#endif
