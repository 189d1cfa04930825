/* OpenCSD's packets, free of its headers. As there, a packet keeps what earlier ones set until
 * that is replaced. The types have OpenCSD's values. */
#ifndef TREE_PACKET_H
#define TREE_PACKET_H

#include <corewalk/source.h>

/* Up to 0xff, an ETMv4 type is the lowest header that has it. */
enum etm4_type {
    E4_EXTENSION = 0x00,
    E4_TRACE_INFO = 0x01,
    E4_TIMESTAMP = 0x02,
    E4_EXCEPTION = 0x06,
    E4_INSTRUMENTATION = 0x09,
    E4_CYCLE_COUNT_2 = 0x0c,
    E4_CYCLE_COUNT_3 = 0x10,
    E4_COMMIT = 0x2d,
    E4_CANCEL_1 = 0x2e,
    E4_MISPREDICT = 0x30,
    E4_CANCEL_3 = 0x38,
    E4_CONTEXT = 0x80,
    E4_FIRST_ADDRESS_WITH_CONTEXT = 0x82,
    E4_LAST_ADDRESS_WITH_CONTEXT = 0x86,
    E4_ADDRESS_MATCH = 0x90,
    E4_SHORT_IS0 = 0x95,
    E4_SHORT_IS1 = 0x96,
    E4_FIRST_LONG = 0x9a,
    E4_LAST_LONG = 0x9e,
    E4_Q = 0xa0,
    E4_SOURCE_MATCH = 0xb0,
    E4_SOURCE_SHORT_IS0 = 0xb4,
    E4_SOURCE_SHORT_IS1 = 0xb5,
    E4_FIRST_SOURCE_LONG = 0xb6,
    E4_LAST_SOURCE_LONG = 0xb9,
    E4_ATOM_6 = 0xc0,
    E4_ATOM_5 = 0xd5,
    E4_ATOM_2 = 0xd8,
    E4_ATOM_4 = 0xdc,
    E4_ATOM_1 = 0xf6,
    E4_ATOM_3 = 0xf8,
    E4_ALIGNMENT_SYNC = 0x100,
    E4_DISCARD = 0x103,
    E4_OVERFLOW = 0x105,
    E4_NOT_SYNC = 0x200,
    E4_INCOMPLETE,
    E4_NO_ERROR,
    E4_BAD_SEQUENCE = 0x300,
    E4_BAD_TRACE_MODE,
    E4_RESERVED,
    E4_RULED_OUT,
    E4_PE_RESET = 0x400,
    E4_TRANSACTION_FAILURE,
};

enum etm3_type {
    E3_NO_ERROR,
    E3_NOT_SYNC,
    E3_INCOMPLETE,
    E3_BRANCH_ADDRESS,
    E3_A_SYNC,
    E3_CYCLE_COUNT,
    E3_I_SYNC,
    E3_I_SYNC_WITH_CYCLES,
    E3_TRIGGER,
    E3_P_HEADER,
    E3_STORE_FAILED,
    E3_OUT_OF_ORDER_DATA,
    E3_PLACEHOLDER,
    E3_NORMAL_DATA,
    E3_DATA_SUPPRESSED,
    E3_VALUE_NOT_TRACED,
    E3_IGNORE,
    E3_CONTEXT_ID,
    E3_VMID,
    E3_EXCEPTION_ENTRY,
    E3_EXCEPTION_EXIT,
    E3_TIMESTAMP,
    E3_BAD_SEQUENCE = E3_TIMESTAMP + 2,
    E3_BAD_TRACE_MODE,
    E3_RESERVED,
};

enum ptm_type {
    PT_NOT_SYNC,
    PT_INCOMPLETE,
    PT_NO_ERROR,
    PT_BRANCH_ADDRESS,
    PT_A_SYNC,
    PT_I_SYNC,
    PT_TRIGGER,
    PT_WAYPOINT_UPDATE,
    PT_IGNORE,
    PT_CONTEXT_ID,
    PT_VMID,
    PT_ATOM,
    PT_TIMESTAMP,
    PT_EXCEPTION_RETURN,
    PT_BAD_SEQUENCE = PT_EXCEPTION_RETURN + 3,
    PT_RESERVED,
};

enum stm_type {
    ST_NOT_SYNC,
    ST_INCOMPLETE,
    ST_NO_ERROR,
    ST_ASYNC,
    ST_VERSION,
    ST_FREQUENCY,
    ST_NULL,
    ST_TRIGGER,
    ST_GLOBAL_ERROR,
    ST_MASTER_ERROR,
    ST_M8,
    ST_C8,
    ST_C16,
    ST_FLAG,
    ST_D4,
    ST_D8,
    ST_D16,
    ST_D32,
    ST_D64,
    ST_BAD_SEQUENCE,
    ST_RESERVED,
};

enum itm_type {
    IT_NOT_SYNC,
    IT_INCOMPLETE,
    IT_NO_ERROR,
    IT_SYNC,
    IT_OVERFLOW,
    IT_STIMULUS,
    IT_DWT,
    IT_LOCAL_TIMESTAMP,
    IT_GLOBAL_TIMESTAMP_1,
    IT_GLOBAL_TIMESTAMP_2,
    IT_EXTENSION,
    IT_BAD_SEQUENCE,
    IT_RESERVED,
};

struct listed_address {
    uint64_t value;
    uint8_t valid_bits, sent_bits;
    bool wide; /* 64 bits, not 32 */
};

struct listed_context {
    uint32_t id, vmid;
    uint8_t level;
    bool aarch64, non_secure, extended_security, hyp, alternative_isa;
    bool updated, id_updated, vmid_updated;
};

struct listed_etm4 {
    uint8_t version; /* major and minor, a nibble each */
    uint8_t bad_header, match, marker, events;
    bool is1;
    struct listed_address history[3];

    uint32_t info, key, speculation, threshold;
    bool first_info, sent_speculation;
    bool has_context, has_timestamp, has_info, has_key, has_speculation, has_threshold;

    uint32_t commit, cancel;
    bool has_commit, has_cancel;

    uint8_t exception_address; /* the E field */
    bool fault_pending;

    uint32_t q_count;
    uint8_t q_type;
    bool q_has_address, q_matches, q_has_count;

    uint64_t instrumentation;
    uint8_t instrumentation_level;

    struct {
        uint32_t key;
        uint8_t count;
        bool has_key, final, increments;
    } condition;
    struct {
        uint32_t keys[2];
        uint8_t values[2];
        bool has_key[2], continues[2];
        uint8_t increment, token;
        uint16_t tokens;
    } result;
};

struct listed_armv7 {
    uint8_t isa, previous_isa; /* generic_isa */
    uint8_t atom_format;

    uint8_t sync_reason;
    bool sync_has_cycles, transfer_in_progress, sync_lacks_address;

    uint8_t exception_type, resume;
    uint16_t interrupt;
    bool has_exception, cancels;

    struct listed_address data_address;
    uint32_t value;
    uint8_t tag;
    bool big_endian, has_endianness, has_data_address, has_value;
};

struct listed_stm {
    uint64_t payload;
    uint16_t channel;
    uint8_t master;
    uint8_t timestamp_code; /* 1 for natural binary, 2 for Gray */
    bool marked, has_timestamp;
};

struct listed_itm {
    uint32_t value;
    uint8_t high_value; /* the fifth byte */
    uint8_t source, size;
};

struct listed_packet {
    cw_protocol protocol;
    unsigned type;
    unsigned intended_type; /* of a bad or incomplete packet */

    struct listed_address address;
    struct listed_context context;
    uint64_t timestamp;
    uint32_t atoms, cycles;
    uint16_t exception;
    uint8_t timestamp_bits, atom_count;
    bool has_cycles, m_profile;
    union {
        struct listed_etm4 etm4;
        struct listed_armv7 armv7;
        struct listed_stm stm;
        struct listed_itm itm;
    };
};

struct etm4_type_row {
    uint16_t type;
    uint8_t last_header; /* of those from `type` on that have this type */
    const char *name, *description;
};

/* Never NULL. */
const struct etm4_type_row *etm4_type_row(unsigned type);

/* The type of a packet that is not an atom, or E4_RESERVED. */
enum etm4_type etm4_type_of_header(uint8_t header);

#endif
