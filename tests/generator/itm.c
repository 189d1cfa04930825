/* An Instrumentation Trace Macrocell (DDI 0314H, 12.1), with PC samples from a DWT. */
#include "stimulus.h"

#include <inttypes.h>

enum {
    SYNC_ZEROS = 5,
    MAX_SHORT_TIMESTAMP = 6,
    HEADER_TIMESTAMP = 0xc0,
    HEADER_PC_SAMPLE = 0x17,
    SAMPLE_ODDS = 16, /* one write in so many is followed by a sample */
    CODE_START = 0x08000000,
    CODE_SIZE = 0x4000,
};

void itm_put_packet(struct source *source, unsigned header, uint64_t value, unsigned size)
{
    if (sync_is_due(source))
        source_put_alignment(source, SYNC_ZEROS);
    put_byte(&source->out, header | (size == 4 ? 3 : size));
    put_little_endian(&source->out, value, size);
}

/* A local timestamp gives the cycles since the one before. Packets of one cycle share it. */
void itm_put_timestamp(struct source *source)
{
    if (!source->options->timestamps || source->time == source->counted_time)
        return;

    uint64_t cycles = source_take_cycles(source);

    if (cycles <= MAX_SHORT_TIMESTAMP) {
        put_byte(&source->out, cycles << 4);
    } else {
        put_byte(&source->out, HEADER_TIMESTAMP);
        put_continued(&source->out, cycles);
    }
    source->truth->totals[TOTAL_TIMESTAMPS]++;
}

static void put_sample(struct source *source)
{
    uint32_t address = CODE_START + 2 * random_below(&source->random, CODE_SIZE / 2);

    put_byte(&source->out, HEADER_PC_SAMPLE);
    put_little_endian(&source->out, address, 4);
    source->truth->totals[TOTAL_SAMPLES]++;
    truth_line(source->truth, "sample", "0x%" PRIx32, address);
}

static void write_port(struct source *source, const struct stimulus *stimulus)
{
    itm_put_packet(source, stimulus->channel << 3, stimulus->value, stimulus->size);
    itm_put_timestamp(source);
    if (random_below(&source->random, SAMPLE_ODDS) == 0)
        put_sample(source);
}

const struct stimulus_protocol itm_protocol = {
    "itm",         "ITM",      "ITMTCR", sizeof(struct source), .masters = 1, .channels = 32,
    .max_size = 4, write_port, NULL,
};
