#include "ring.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_SIZE = 4,
    FRAME_SIZE = 16,
};

void ring_create(struct ring *ring, const struct options *options)
{
    if (options->ring % FRAME_SIZE)
        errx(2, "a ring holds whole frames of %d bytes", FRAME_SIZE);
    *ring = (struct ring){allocate(options->ring, 1), options->ring, 0};
}

void ring_write(struct ring *ring, struct bytes *bytes)
{
    size_t whole = bytes->size - bytes->size % WORD_SIZE;

    for (size_t i = 0; i < whole; i++)
        ring->memory[ring->written++ % ring->size] = bytes->data[i];
    bytes->size -= whole;
    if (bytes->size)
        memmove(bytes->data, bytes->data + whole, bytes->size);
}

/* What an ETB adds when its formatter is bypassed (DDI 0314H, 9.6.3). */
static void put_stop_sequence(struct bytes *bytes)
{
    unsigned words = bytes->size % WORD_SIZE ? 1 : 3;

    put_byte(bytes, 1);
    while (bytes->size % WORD_SIZE)
        put_byte(bytes, 0);
    while (words--)
        put_little_endian(bytes, 0, WORD_SIZE);
}

void ring_dump(struct ring *ring, const struct options *options, struct formatter *formatter,
               FILE *buffer, FILE *truth)
{
    if (!options->unflushed && formatter->bare)
        put_stop_sequence(&formatter->out);
    else if (!options->unflushed)
        formatter_flush(formatter);
    ring_write(ring, &formatter->out);
    fwrite(ring->memory, 1, ring->size, buffer);
    fprintf(truth, "ring 0 0x%" PRIx64 " %" PRIu64 "\n", ring->written % ring->size,
            ring->written / ring->size);
    free(ring->memory);
}
