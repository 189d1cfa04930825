/* OpenCSD's generic trace element, free of its headers. The enumerations have the values of
 * version 1.8.0. */
#ifndef TREE_ELEMENT_H
#define TREE_ELEMENT_H

#include <corewalk/event.h>

#define GENERIC_TYPES(X)                          \
    X(GENERIC_UNKNOWN, "UNKNOWN")                 \
    X(GENERIC_NO_SYNC, "NO_SYNC")                 \
    X(GENERIC_TRACE_ON, "TRACE_ON")               \
    X(GENERIC_END, "EO_TRACE")                    \
    X(GENERIC_CONTEXT, "PE_CONTEXT")              \
    X(GENERIC_RANGE, "INSTR_RANGE")               \
    X(GENERIC_NO_PATH, "I_RANGE_NOPATH")          \
    X(GENERIC_NO_ACCESS, "ADDR_NACC")             \
    X(GENERIC_NO_ADDRESS, "ADDR_UNKNOWN")         \
    X(GENERIC_EXCEPTION, "EXCEPTION")             \
    X(GENERIC_EXCEPTION_RETURN, "EXCEPTION_RET")  \
    X(GENERIC_TIMESTAMP, "TIMESTAMP")             \
    X(GENERIC_CYCLE_COUNT, "CYCLE_COUNT")         \
    X(GENERIC_EVENT, "EVENT")                     \
    X(GENERIC_STM, "SWTRACE")                     \
    X(GENERIC_MARKER, "SYNC_MARKER")              \
    X(GENERIC_TRANSACTION, "MEMTRANS")            \
    X(GENERIC_INSTRUMENTATION, "INSTRUMENTATION") \
    X(GENERIC_ITM, "ITMTRACE")                    \
    X(GENERIC_CUSTOM, "CUSTOM")
enum generic_type {
    GENERIC_TYPES(CW_ENUMERATOR) GENERIC_TYPE_COUNT
};

enum generic_isa {
    ISA_A32,
    ISA_T32,
    ISA_A64,
    ISA_THUMB_EE,
    ISA_JAZELLE,
    ISA_CUSTOM,
    ISA_UNKNOWN,
};

enum instruction_type {
    TYPE_OTHER,
    TYPE_BRANCH,
    TYPE_INDIRECT_BRANCH,
    TYPE_ISB,
    TYPE_BARRIER,
    TYPE_WAIT,
    TYPE_TRANSACTION_START,
};

enum instruction_subtype {
    SUBTYPE_NONE,
    SUBTYPE_LINK,
    SUBTYPE_A64_RETURN,
    SUBTYPE_A64_EXCEPTION_RETURN,
    SUBTYPE_IMPLIED_RETURN,
};

/* Why a decoder is out of sync, or has ended. */
enum unsync_reason {
    UNSYNC_FOR_NO_REASON,
    UNSYNC_AT_START,
    UNSYNC_AT_RESET,
    UNSYNC_FOR_OVERFLOW,
    UNSYNC_FOR_DISCARD,
    UNSYNC_FOR_BAD_PACKET,
    UNSYNC_FOR_BAD_IMAGE,
    UNSYNC_AT_END,
};

enum event_kind {
    EVENT_IS_TRIGGER = 1,
    EVENT_IS_NUMBERED,
};

enum itm_kind {
    ITM_IS_STIMULUS,
    ITM_IS_DWT,
    ITM_IS_LOCAL_TIME, /* plus its relation to the packet that it dates, 0 to 3 */
    ITM_IS_GLOBAL_TIME = ITM_IS_LOCAL_TIME + 4,
};

/* The states from which memory can be seen. EL1 stands for EL0 too. */
enum memory_space {
    SPACE_EL1_SECURE = 0x01,
    SPACE_EL1 = 0x02,
    SPACE_EL2 = 0x04,
    SPACE_EL3 = 0x08,
    SPACE_EL2_SECURE = 0x10,
    SPACE_EL1_REALM = 0x20,
    SPACE_EL2_REALM = 0x40,
    SPACE_ROOT = 0x80,
    SPACE_SECURE = SPACE_EL1_SECURE | SPACE_EL2_SECURE | SPACE_EL3,
    SPACE_NON_SECURE = SPACE_EL1 | SPACE_EL2,
    SPACE_REALM = SPACE_EL1_REALM | SPACE_EL2_REALM,
    SPACE_ANY = 0xff,
};

enum {
    LEVEL_UNKNOWN = -1
};

struct generic_context {
    uint32_t context_id, vmid;
    int level;
    uint8_t security; /* cw_security_state */
    bool aarch64, has_context_id, has_vmid, has_level;
};

struct generic_element {
    uint8_t type; /* generic_type */
    uint8_t isa;  /* generic_isa */
    uint8_t last_type, last_subtype, last_size;
    bool last_executed, last_conditional;
    bool has_cycles, has_timestamp, frequency_changed;
    bool has_return_address, at_target, tail_chained, data_marker;
    uint64_t start, end, timestamp;
    uint32_t cycles;
    struct generic_context context;
    union {
        uint32_t number; /* by type: a count, exception, reason, step or memory space */
        struct {
            uint16_t kind, number;
        } event;
        struct {
            uint32_t kind, value;
        } marker;
        cw_instrumentation instrumentation;
        struct {
            uint64_t value;
            uint16_t master, channel;
            uint8_t bits;
            bool has_master, marked, has_timestamp, master_error, global_error, trigger, frequency;
        } stm;
        struct {
            uint32_t value;
            uint8_t kind, source, size;
            bool overflowed;
        } itm;
    };
};

static inline enum generic_isa generic_isa_of(cw_isa isa)
{
    static const uint8_t isas[] = {
        [CW_ISA_A64] = ISA_A64, [CW_ISA_A32] = ISA_A32, [CW_ISA_T32] = ISA_T32};
    return isas[isa];
}

struct instruction_class {
    uint8_t type, subtype;
};

static inline struct instruction_class instruction_class_of(cw_isa isa, cw_waypoint waypoint)
{
    static const struct instruction_class classes[16][2] = {
#define EITHER(type, subtype) {{type, subtype}, {type, subtype}}
        [CW_WAYPOINT_BRANCH] = EITHER(TYPE_BRANCH, SUBTYPE_NONE),
        [CW_WAYPOINT_CALL] = EITHER(TYPE_BRANCH, SUBTYPE_LINK),
        [CW_WAYPOINT_INDIRECT_BRANCH] = EITHER(TYPE_INDIRECT_BRANCH, SUBTYPE_NONE),
        [CW_WAYPOINT_INDIRECT_CALL] = EITHER(TYPE_INDIRECT_BRANCH, SUBTYPE_LINK),
        [CW_WAYPOINT_RETURN] = {{TYPE_INDIRECT_BRANCH, SUBTYPE_A64_RETURN},
                                {TYPE_INDIRECT_BRANCH, SUBTYPE_IMPLIED_RETURN}},
        [CW_WAYPOINT_EXCEPTION_RETURN] = {{TYPE_INDIRECT_BRANCH, SUBTYPE_A64_EXCEPTION_RETURN},
                                          {TYPE_INDIRECT_BRANCH, SUBTYPE_NONE}},
        [CW_WAYPOINT_ISB] = EITHER(TYPE_ISB, SUBTYPE_NONE),
        [CW_WAYPOINT_BARRIER] = EITHER(TYPE_BARRIER, SUBTYPE_NONE),
        [CW_WAYPOINT_WAIT] = EITHER(TYPE_WAIT, SUBTYPE_NONE),
        [CW_WAYPOINT_TRANSACTION_START] = EITHER(TYPE_TRANSACTION_START, SUBTYPE_NONE),
#undef EITHER
    };
    return classes[waypoint][isa != CW_ISA_A64];
}

static inline void generic_set_range(struct generic_element *element, const cw_range *range)
{
    struct instruction_class last = instruction_class_of(range->isa, range->waypoint);
    element->type = GENERIC_RANGE;
    element->isa = generic_isa_of(range->isa);
    element->start = range->start;
    element->end = range->end;
    element->number = range->instructions;
    element->last_type = last.type;
    element->last_subtype = last.subtype;
    element->last_size = range->last_size;
    element->last_executed = range->flags & CW_RANGE_TAKEN;
    element->last_conditional = range->flags & CW_RANGE_CONDITIONAL;
}

struct generic_context generic_context_of(const cw_context *context);

/* The memory that code is fetched from in a context. */
enum memory_space memory_space_of(const struct generic_context *context);

#endif
