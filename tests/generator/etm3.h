/* The parts of the ETMv3 encoder that the M profile's builds on. */
#ifndef GENERATOR_ETM3_H
#define GENERATOR_ETM3_H

#include "etm3_ptm.h"

struct etm3 {
    struct source source;
    struct branch_history history;
    unsigned executed; /* E atoms that are not yet in a P-header */
    uint32_t data_address;
    bool data_synchronised;
};

void etm3_put_p_header(struct etm3 *etm, bool then_failed);
void etm3_put_waits(struct etm3 *etm, uint64_t cycles);
void etm3_put_timestamp(struct etm3 *etm, bool whole);

#endif
