/* Common packets, parsed ahead for the fast path. Nearly all instruction trace is a series of
 * *segments*: a few atom packets, and then perhaps an address or a cycle count. */
#ifndef BASE_SEGMENT_H
#define BASE_SEGMENT_H

#include <stdint.h>

enum {
    SEGMENT_GOES_ON,
    SEGMENT_CYCLES,
    SEGMENT_ADDRESS, /* so is any greater value, which a parser may use for the address's form */
};

/* A *shape* has a segment's size in bytes, and above that how many of them are atom packets. */
enum {
    SHAPE_SIZE = 0x1f,
    SHAPE_ATOMS_SHIFT = 5,
};

static inline uint8_t segment_shape(unsigned size, unsigned atoms_size)
{
    return (uint8_t)(atoms_size << SHAPE_ATOMS_SHIFT | size);
}

struct segment {
    uint64_t atoms;   /* its atom packets, a byte each from the lowest; 0 if it has none */
    uint64_t value;   /* the location or the count that it ends with */
    uint16_t index;   /* of its first byte in the stream */
    uint16_t packets; /* how many the batch has before it */
    uint8_t shape, end;
};

static inline unsigned segment_size(const struct segment *segment)
{
    return segment->shape & SHAPE_SIZE;
}

static inline unsigned segment_atoms_size(const struct segment *segment)
{
    return segment->shape >> SHAPE_ATOMS_SHIFT;
}

enum {
    SEGMENT_BATCH = 256
};

/* The segment at `count` has only an index and packets, which say where the batch ends. */
struct segment_batch {
    uint32_t next, count;
    struct segment segments[SEGMENT_BATCH + 2];
};

#endif
