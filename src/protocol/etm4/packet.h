/* The packets of ETMv4 and ETE, and their parser (DDI 0608, D5). */
#ifndef PROTOCOL_ETM4_PACKET_H
#define PROTOCOL_ETM4_PACKET_H

#include <corewalk/event.h>
#include <corewalk/source.h>

#define ETM4_PACKET_KINDS(X)                                   \
    X(ETM4_BAD, "bad-packet")                                  \
    X(ETM4_ALIGNMENT_SYNC, "alignment-sync")                   \
    X(ETM4_DISCARD, "discard")                                 \
    X(ETM4_OVERFLOW, "overflow")                               \
    X(ETM4_BRANCH_FUTURE_FLUSH, "branch-future-flush")         \
    X(ETM4_RESYNCHRONIZATION, "resynchronization")             \
    X(ETM4_TRACE_INFO, "trace-info")                           \
    X(ETM4_TRACE_ON, "trace-on")                               \
    X(ETM4_TIMESTAMP, "timestamp")                             \
    X(ETM4_TIMESTAMP_MARKER, "timestamp-marker")               \
    X(ETM4_CYCLE_COUNT, "cycle-count")                         \
    X(ETM4_ATOM, "atom")                                       \
    X(ETM4_ADDRESS, "address")                                 \
    X(ETM4_ADDRESS_WITH_CONTEXT, "address-with-context")       \
    X(ETM4_CONTEXT, "context")                                 \
    X(ETM4_SOURCE_ADDRESS, "source-address")                   \
    X(ETM4_Q, "q")                                             \
    X(ETM4_EXCEPTION, "exception")                             \
    X(ETM4_EXCEPTION_RETURN, "exception-return")               \
    X(ETM4_FUNCTION_RETURN, "function-return")                 \
    X(ETM4_PE_RESET, "pe-reset")                               \
    X(ETM4_COMMIT, "commit")                                   \
    X(ETM4_CANCEL, "cancel")                                   \
    X(ETM4_MISPREDICT, "mispredict")                           \
    X(ETM4_TRANSACTION_START, "transaction-start")             \
    X(ETM4_TRANSACTION_COMMIT, "transaction-commit")           \
    X(ETM4_TRANSACTION_FAILURE, "transaction-failure")         \
    X(ETM4_INSTRUMENTATION, "instrumentation")                 \
    X(ETM4_EVENT, "event")                                     \
    X(ETM4_IGNORE, "ignore")                                   \
    X(ETM4_NUMBERED_MARKER, "numbered-data-sync-marker")       \
    X(ETM4_UNNUMBERED_MARKER, "unnumbered-data-sync-marker")   \
    X(ETM4_CONDITIONAL_INSTRUCTION, "conditional-instruction") \
    X(ETM4_CONDITIONAL_RESULT, "conditional-result")           \
    X(ETM4_CONDITIONAL_FLUSH, "conditional-flush")
enum etm4_packet_kind {
    ETM4_PACKET_KINDS(CW_ENUMERATOR)
};

/* Trace Info's sections, and the bits of its INFO section. */
enum {
    ETM4_HAS_INFO = 1,
    ETM4_HAS_KEY = 2,
    ETM4_HAS_SPECULATION = 4,
    ETM4_HAS_THRESHOLD = 8
};
enum {
    ETM4_INFO_CYCLE_COUNTS = 0x01,
    ETM4_INFO_CONDITIONAL = 0x0e,
    ETM4_INFO_LOADS = 0x10,
    ETM4_INFO_STORES = 0x20,
    ETM4_INFO_TRANSACTION = 0x40,
};

enum {
    ETM4_IGNORE_HEADER = 0x70,
    ETM4_SYNC_ZEROS = 11, /* an Alignment Synchronization packet has at least this many */
};

/* Exception types (D5.16). The M profile numbers its own. */
enum {
    ETM4_TYPE_RESET = 0x00,
    ETM4_TYPE_DEBUG_HALT = 0x01,
    ETM4_TYPE_SYSTEM_ERROR = 0x04,
    ETM4_TYPE_TRANSACTION_FAILURE = 0x18,
    ETM4_M_TYPE_RESET = 0x01,
    ETM4_M_TYPE_DEBUG_HALT = 0x18,
};

#define ETM4_BROKEN_SYNC "a broken alignment sync"

/* Members that a kind of packet lacks are zero. */
struct etm4_packet {
    uint8_t kind;   /* etm4_packet_kind */
    uint8_t format; /* where the manual numbers a kind's formats */
    bool has_address, has_context, has_count, has_commit;
    bool mispredict;
    bool needs_next_byte; /* the byte after the packet decided how it was read */
    uint8_t address_bits; /* how many of the low bits were sent; 0 for an exact match */
    uint64_t location;    /* the address, with bit 0 set for IS1 */
    cw_context context;
    uint32_t atoms; /* oldest in bit 0, 1 for E, under a stop bit */
    uint32_t commit, cancel;
    uint32_t count; /* of cycles, or of a Q packet's instructions */
    union {
        const char *fault; /* what is wrong with a bad packet */
        uint8_t number;    /* a marker's; an Event packet's bits */
        struct {
            uint8_t sections;
            uint32_t info, key, speculation, threshold;
        } trace_info;
        struct {
            uint64_t value;
            uint8_t bits; /* how many were sent */
        } timestamp;
        struct {
            uint16_t type;
            bool at_target, fault_pending;
        } exception;
        cw_instrumentation instrumentation;
        struct {
            uint8_t count; /* of keys and results, in Format 1 */
            uint8_t results[2];
            uint16_t field; /* the CI, K, NUM, Z or token bits of the header and payload */
            uint32_t keys[2];
        } conditional;
    };
};

/* No trace unit speculates this far. */
enum {
    ETM4_SPECULATION_LIMIT = 1 << 15
};

/* What the registers say of the trace unit. */
struct etm4_unit {
    uint32_t max_speculation;
    uint8_t context_id_size, vmid_size, cycle_count_bits;
    bool ete, m_profile;
    bool cycle_counts_commit, transactions_are_p0, marks_timestamps;
    bool has_q, has_return_stack, waits_are_p0;
    uint8_t info; /* the ETM4_INFO_* bits that TRCCONFIGR implies */
};

/* What later packets are compressed against. */
struct etm4_history {
    uint64_t locations[3];
    uint64_t timestamp;
    uint32_t cycle_threshold;
    uint32_t info;
};

struct etm4_unit etm4_unit_of(const cw_source *source);

/* By the low six bits of an Atom packet's header. */
extern const uint32_t etm4_atoms[64];

/* Parses the packet at `bytes`, reading at most STREAM_SLACK of them, and returns its size. If
 * the stream has that many, etm4_remember must be called before the next packet is parsed. */
size_t etm4_parse(const struct etm4_unit *unit, const struct etm4_history *history,
                  const uint8_t *bytes, struct etm4_packet *packet);
void etm4_remember(const struct etm4_unit *unit, struct etm4_history *history,
                   const struct etm4_packet *packet);

/* An exception's event, but for its return address. */
cw_exception etm4_exception_of(bool m_profile, const struct etm4_packet *packet);

#endif
