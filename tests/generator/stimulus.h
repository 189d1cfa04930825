/* The `stimulus` command: made-up software trace, as a snapshot with an STM or an ITM. */
#ifndef GENERATOR_STIMULUS_H
#define GENERATOR_STIMULUS_H

#include "source.h"

/* A write by software to a stimulus port. An ITM has only master 0. */
struct stimulus {
    unsigned master, channel;
    unsigned size; /* in bytes */
    uint64_t value;
    bool ends_message;
};

/* Each encoder's state begins with a `struct source`. */
struct stimulus_protocol {
    const char *name, *device_type, *control_register;
    size_t source_size;
    unsigned masters, channels, max_size;
    void (*write)(struct source *source, const struct stimulus *stimulus);
    void (*finish)(struct source *source); /* may be NULL */
};

extern const struct stimulus_protocol stm_protocol, itm_protocol;

/* A software or hardware packet. `header` lacks the two bits of the size. */
void itm_put_packet(struct source *source, unsigned header, uint64_t value, unsigned size);
void itm_put_timestamp(struct source *source);

void write_stimulus(const struct options *options);

#endif
