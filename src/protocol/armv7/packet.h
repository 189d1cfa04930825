/* The packets of ETMv3 (Arm IHI 0014, chapter 7) and PTM (IHI 0035, chapter 4). The two protocols
 * have most kinds and fields in common, so one struct serves both. */
#ifndef PROTOCOL_ARMV7_PACKET_H
#define PROTOCOL_ARMV7_PACKET_H

#include <corewalk/base.h>

#define ARMV7_PACKET_KINDS(X)                                               \
    X(ARMV7_BAD_PACKET, "bad-packet")                                       \
    X(ARMV7_A_SYNC, "a-sync")                                               \
    X(ARMV7_I_SYNC, "i-sync")                                               \
    X(ARMV7_ATOM, "atom") /* ETMv3's P-header */                            \
    X(ARMV7_BRANCH_ADDRESS, "branch-address")                               \
    X(ARMV7_CONTEXT_ID, "context-id")                                       \
    X(ARMV7_VMID, "vmid")                                                   \
    X(ARMV7_TIMESTAMP, "timestamp")                                         \
    X(ARMV7_TRIGGER, "trigger")                                             \
    X(ARMV7_EXCEPTION_RETURN, "exception-return")                           \
    X(ARMV7_IGNORE, "ignore")                                               \
    X(ARMV7_WAYPOINT_UPDATE, "waypoint-update") /* PTM only */              \
    X(ARMV7_CYCLE_COUNT, "cycle-count")         /* from here, ETMv3 only */ \
    X(ARMV7_EXCEPTION_ENTRY, "exception-entry")                             \
    X(ARMV7_NORMAL_DATA, "normal-data")                                     \
    X(ARMV7_PLACEHOLDER, "out-of-order-placeholder")                        \
    X(ARMV7_OUT_OF_ORDER_DATA, "out-of-order-data")                         \
    X(ARMV7_VALUE_NOT_TRACED, "value-not-traced")                           \
    X(ARMV7_DATA_SUPPRESSED, "data-suppressed")                             \
    X(ARMV7_STORE_FAILED, "store-failed")
enum armv7_packet_kind {
    ARMV7_PACKET_KINDS(CW_ENUMERATOR)
};

/* An instruction set, numbered by how many low address bits it has no use for. */
enum armv7_alignment {
    ARMV7_JAZELLE,
    ARMV7_THUMB, /* ThumbEE if `alternative_isa` is set */
    ARMV7_ARM,
};

enum armv7_sync_reason {
    ARMV7_SYNC_PERIODIC,
    ARMV7_SYNC_TRACE_ON,
    ARMV7_SYNC_OVERFLOW,
    ARMV7_SYNC_DEBUG_EXIT,
};

/* Where the processor is, and in which state. */
struct armv7_place {
    uint32_t address;
    uint8_t alignment; /* armv7_alignment */
    bool alternative_isa, non_secure, hyp;
};

/* What packets are compressed against. */
struct armv7_history {
    struct armv7_place place; /* of the last branch address or I-sync */
    uint64_t timestamp;       /* as sent, so perhaps Gray-coded */
    uint32_t data_address;
    bool big_endian;
    bool uncounted; /* ETMv3: the cycle count that is due for the last I-sync is unknown */
    bool unused[2];
};

/* Members that a packet's kind has no use for are zero. */
struct armv7_packet {
    uint8_t kind; /* armv7_packet_kind */

    /* ARMV7_BAD_PACKET: what is wrong, and the kind that the header names. That is
     * ARMV7_BAD_PACKET if it is reserved, and a data kind if data trace is off. */
    uint8_t intended_kind;
    const char *fault;

    struct armv7_history history; /* with this packet applied */

    /* I-sync, branch address and waypoint update. A waypoint update leaves the history alone, and
     * an I-sync during a load or store has the current instruction here. */
    struct armv7_place place;
    uint8_t address_bits; /* how many low bits the packet gave; 0 in a data-only I-sync */

    uint8_t sync_reason; /* armv7_sync_reason */
    bool transfer_in_progress;
    struct armv7_place transfer_place; /* of that load or store */

    /* Branch address. `exception` may be 0 even so, when only the state changes. */
    uint8_t exception_bytes;   /* also PTM's waypoint information byte */
    bool deprecated_exception; /* ETMv3: told by the fifth address byte, not by further ones */
    uint8_t deprecated_type;   /* its EEE field, of which `exception` is the translation */
    uint16_t exception;
    bool cancels;
    uint8_t resume;

    uint32_t atoms;      /* oldest in bit 0, 1 for E, under a stop bit */
    uint8_t atom_format; /* the manual's number; 0 for PTM's cycle-accurate atom */

    bool has_cycles;
    bool cycles_unknown; /* the counter overflowed, or did not count through a gap */
    uint32_t cycles;     /* in a P-header, its W atoms */

    bool has_context_id;
    uint32_t context_id;
    uint8_t vmid;

    uint64_t timestamp; /* whole, in natural binary */
    uint8_t timestamp_bits;
    bool frequency_changed;

    bool starts_transfer;      /* the A bit, which is set even if addresses are not traced */
    uint8_t data_address_bits; /* how many low bits of the history's the packet gave */
    bool has_value;
    uint32_t value;
    uint8_t tag;
};

#endif
