/* Finds the segments in a chunk, many bytes at a time. Where packets start is not known without
 * parsing, so this works out the segment that would start at every byte. A parser then needs one
 * load to step over each.
 *
 * A protocol supplies two functions on bytes. They must have no branches, so that the compiler
 * vectorises the loops here. */
#ifndef PROTOCOL_SEGMENT_INDEX_H
#define PROTOCOL_SEGMENT_INDEX_H

#include "base/stream.h"

/* 0xff if the condition holds, and otherwise 0. */
#define BYTE_MASK(condition) ((uint8_t) - (condition))

/* A packet that may end a segment. Both members are 0 for any other. */
struct segment_ending {
    uint8_t size;
    uint8_t end; /* as struct segment has it */
};

typedef struct segment_ending ending_reader(const uint8_t *bytes, unsigned kind);
/* A BYTE_MASK of whether a byte is an atom packet. */
typedef uint8_t atom_test(uint8_t header, unsigned kind);

/* Fills the stream's `shapes` and `ends`. `kind` is the protocol's own, and is not 0. A segment has
 * at most `most` atom packets: longer ones take fewer look-ups, but repeat less often. */
ALWAYS_INLINE void index_segments(struct stream *stream, unsigned kind, unsigned most,
                                  atom_test *is_atom, ending_reader *read_ending)
{
    enum {
        PART = 1024,
        VECTOR = 64,
    };
    for (size_t at = STREAM_SLACK; at < stream->end; at += PART) {
        size_t count = MIN((stream->end - at + VECTOR - 1) / VECTOR * VECTOR, PART);
        const uint8_t *restrict bytes = stream->bytes + at;
        uint8_t *restrict shapes = stream->shapes + at, *restrict ends = stream->ends + at;
        uint8_t sizes[PART + VECTOR];
        for (size_t i = 0; i < count + VECTOR; i++) {
            struct segment_ending ending = read_ending(bytes + i, kind);
            sizes[i] = ending.size;
            ends[i] = ending.end;
        }
        for (size_t i = 0; i < count; i++) {
            uint8_t all_atoms = 0xff, shape = sizes[i];
#pragma GCC unroll 8
            for (size_t atom = 0; atom < most; atom++) {
                all_atoms &= is_atom(bytes[i + atom], kind);
                shape += all_atoms & (uint8_t)(sizes[i + atom + 1] + segment_shape(1, 1));
            }
            shapes[i] = shape;
        }
    }
    stream->index_kind = (uint8_t)kind;
}

/* Starts the segment at an index of the stream, and moves that and `packets` past it. Returns the
 * packet that it ends with, if it has one. */
ALWAYS_INLINE const uint8_t *read_segment(const struct stream *stream, size_t *at, size_t *packets,
                                          struct segment *restrict segment)
{
    size_t shape = stream->shapes[*at], count = shape >> SHAPE_ATOMS_SHIFT, last = *at + count;
    uint8_t end = stream->ends[last];
    segment->atoms = replace_low_bits(0, load(stream->bytes + *at, 8), 8 * count);
    segment->index = (uint16_t)*at;
    segment->packets = (uint16_t)*packets;
    segment->shape = (uint8_t)shape;
    segment->end = end;
    *packets += count + (end != SEGMENT_GOES_ON);
    *at += shape & SHAPE_SIZE;
    return stream->bytes + last;
}

#endif
