/* These loops have no branches and work on bytes, so that the compiler vectorises them. */
#include "protocol/etm4/segments.h"

#include "protocol/etm4/fields.h"

enum {
    BATCH = 1024,
    VECTOR = 64,
};

/* 0xff if the condition holds, and otherwise 0. */
#define MASK(condition) ((uint8_t) - (condition))

ALWAYS_INLINE uint8_t is_header(uint8_t byte, uint8_t first, uint8_t count)
{
    return MASK((uint8_t)(byte - first) < count);
}

/* The index byte of the atom packets that start here. */
ALWAYS_INLINE uint8_t atoms_at(const uint8_t *bytes)
{
    uint8_t all_atoms = 0xff, segment = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < SEGMENT_ATOM_PACKETS; i++) {
        all_atoms &= MASK(bytes[i] >= ETM4_FIRST_ATOM_HEADER);
        segment += all_atoms & (1 << SEGMENT_COUNT_SHIFT | 1);
    }
    return segment;
}

ALWAYS_INLINE uint8_t segment_at(const uint8_t *bytes, const uint8_t *atoms, enum segment_kind kind)
{
    uint8_t header = bytes[0], continues = MASK(bytes[1] >= 0x80);
    uint8_t is_short = is_header(header, ETM4_FIRST_ADDRESS_HEADER + ETM4_SHORT_IS0, 2);
    /* By the size of the first packet. */
    uint8_t one = is_header(header, ETM4_FIRST_ADDRESS_HEADER + ETM4_MATCH_0, 3);
    uint8_t two = is_short & ~continues, three = is_short & continues, four = 0;
    uint8_t five = is_header(header, ETM4_FIRST_ADDRESS_HEADER + ETM4_32_BIT_IS0, 2);
    uint8_t nine = is_header(header, ETM4_FIRST_ADDRESS_HEADER + ETM4_64_BIT_IS0, 2);

    /* Format 1 is left to the parser if its count is unknown or very large. */
    if (kind != SEGMENTS_WITHOUT_CYCLES) {
        uint8_t format_1 = MASK(header == 0x0e), third_ends = MASK(bytes[2] < 0x80);
        one |= is_header(header, 0x10, 16);
        two |= is_header(header, 0x0c, 2);
        if (kind == SEGMENTS_WITH_CYCLES) {
            two |= format_1 & ~continues;
            three |= format_1 & continues & third_ends;
        } else {
            three |= format_1 & ~continues & third_ends;
            four = format_1 & ~continues & ~third_ends & MASK(bytes[3] < 0x80);
        }
    }
    return atoms[0] | (one & (uint8_t)(atoms[1] + 1)) | (two & (uint8_t)(atoms[2] + 2)) |
           (three & (uint8_t)(atoms[3] + 3)) | (four & (uint8_t)(atoms[4] + 4)) |
           (five & (uint8_t)(atoms[5] + 5)) | (nine & (uint8_t)(atoms[9] + 9));
}

/* `size` is a multiple of VECTOR. */
ALWAYS_INLINE void index_batch(const uint8_t *restrict bytes, uint8_t *restrict index, size_t size,
                               enum segment_kind kind)
{
    uint8_t atoms[BATCH + VECTOR];
    for (size_t i = 0; i < size + VECTOR; i++)
        atoms[i] = atoms_at(bytes + i);
    for (size_t i = 0; i < size; i++)
        index[i] = segment_at(bytes + i, atoms + i, kind);
}

ALWAYS_INLINE void index_chunk(struct stream *stream, enum segment_kind kind)
{
    for (size_t at = STREAM_SLACK; at < stream->end; at += BATCH) {
        size_t size = MIN((stream->end - at + VECTOR - 1) / VECTOR * VECTOR, BATCH);
        if (kind == SEGMENTS_WITHOUT_CYCLES)
            index_batch(stream->bytes + at, stream->index + at, size, SEGMENTS_WITHOUT_CYCLES);
        else if (kind == SEGMENTS_WITH_CYCLES)
            index_batch(stream->bytes + at, stream->index + at, size, SEGMENTS_WITH_CYCLES);
        else
            index_batch(stream->bytes + at, stream->index + at, size,
                        SEGMENTS_WITH_COMMITTING_CYCLES);
    }
}

VECTOR_VARIANTS(index_chunk, (struct stream * stream, enum segment_kind kind), (stream, kind))

void etm4_index_segments(struct stream *stream, enum segment_kind kind, enum vector_unit vectors)
{
    index_chunk_for[vectors](stream, kind);
    stream->index_kind = (uint8_t)kind;
}
