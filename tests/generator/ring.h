/* A sink's RAM in circular buffer mode. */
#ifndef GENERATOR_RING_H
#define GENERATOR_RING_H

#include "formatter.h"
#include "options.h"

struct ring {
    uint8_t *memory; /* cleared at the start */
    uint64_t size, written;
};

void ring_create(struct ring *ring, const struct options *options);

/* Stores the whole words of `bytes`, and leaves the rest there. */
void ring_write(struct ring *ring, struct bytes *bytes);

/* Stops capture, writes the RAM out from its base and the write pointer to the truth, and frees. */
void ring_dump(struct ring *ring, const struct options *options, struct formatter *formatter,
               FILE *buffer, FILE *truth);

#endif
