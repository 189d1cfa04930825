/* What the registers of an ETMv3 or PTM trace unit say about its trace. */
#ifndef PROTOCOL_ARMV7_CONFIG_H
#define PROTOCOL_ARMV7_CONFIG_H

#include <corewalk/source.h>

struct armv7_config {
    uint8_t context_id_size; /* in bytes */
    uint8_t timestamp_size;  /* in bits */
    bool gray_timestamps;
    bool cycle_accurate;
    bool alternative_branches; /* a short branch address can have exception bytes */
    bool has_alternative_isa, has_hyp;
    bool m_profile;
    uint8_t uncounted_reasons; /* a bit for each armv7_sync_reason whose cycle count is unknown */

    /* PTM */
    bool return_stack;
    bool barriers; /* DMB and DSB are waypoints */

    /* ETMv3 */
    bool data; /* of any kind: addresses, values or coprocessor registers */
    bool data_addresses, data_values, coprocessor_values, data_only;
    bool loads_pc_first;
    bool splits_thumb32; /* a 32-bit Thumb instruction has an atom for each halfword */
};

struct armv7_config armv7_configure(const cw_source *description);

#endif
