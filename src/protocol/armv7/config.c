/* ETMCR, ETMIDR and ETMCCER (Arm IHI 0014, 3.5; IHI 0035, 3.16). */
#include "protocol/armv7/config.h"

#include "base/compiler.h"
#include "protocol/armv7/packet.h"

/* The gaps that cycles are not counted through (IHI 0014, 7.3.4; IHI 0035, 4.4). */
enum {
    AFTER_OVERFLOW = 1 << ARMV7_SYNC_OVERFLOW,
    AFTER_DEBUG = 1 << ARMV7_SYNC_DEBUG_EXIT,
};

struct armv7_config armv7_configure(const cw_source *description)
{
    uint32_t control = description->registers[CW_ETMCR];
    uint32_t identity = description->registers[CW_ETMIDR];
    uint32_t extension = description->registers[CW_ETMCCER];
    unsigned minor_version = bits(identity, 7, 4);

    struct armv7_config config = {
        .context_id_size = (uint8_t)((1U << bits(control, 15, 14)) / 2),
        .timestamp_size = bit(extension, 29) ? 64 : 48,
        .cycle_accurate = bit(control, 12),
    };
    if (description->protocol == CW_PROTOCOL_PTM) {
        if (minor_version == 0)
            config.timestamp_size = 48;
        config.gray_timestamps = minor_version == 0 || !bit(extension, 28);
        config.alternative_branches = config.has_alternative_isa = config.has_hyp = true;
        config.return_stack = bit(control, 29);
        config.barriers = bit(extension, 24);
        config.uncounted_reasons = minor_version ? AFTER_OVERFLOW | AFTER_DEBUG : 0;
        return config;
    }
    /* An ETMIDR that was not recorded says nothing of the unit. */
    bool identified = bits(identity, 11, 8) == 2;
    if (minor_version >= 5)
        config.uncounted_reasons = AFTER_OVERFLOW;
    else if (minor_version == 0 && identified)
        config.uncounted_reasons = AFTER_OVERFLOW | AFTER_DEBUG;
    config.splits_thumb32 = identified && !bit(identity, 18) && description->core != CW_CORE_M;
    config.gray_timestamps = bit(extension, 22) && !bit(extension, 28);
    config.alternative_branches = minor_version >= 4 && bit(identity, 20);
    config.has_alternative_isa = minor_version >= 3;
    config.has_hyp = bit(extension, 26);
    config.m_profile = description->core == CW_CORE_M;
    config.data = bits(control, 3, 1) != 0;
    config.data_addresses = bit(control, 3);
    config.data_values = bit(control, 2);
    config.coprocessor_values = bit(control, 1);
    config.data_only = bit(control, 20);
    config.loads_pc_first = bit(identity, 16);
    return config;
}
