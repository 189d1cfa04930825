/* Events: one vocabulary for what every protocol says. */
#ifndef COREWALK_EVENT_H
#define COREWALK_EVENT_H

#include <corewalk/base.h>

/* Each type's payload is the member of cw_event named beside it. */
#define CW_EVENT_TYPES(X)                                                                         \
    X(CW_EVENT_RANGE, "range")                       /* range */                                  \
    X(CW_EVENT_GAP, "gap")                           /* gap */                                    \
    X(CW_EVENT_TRACE_ON, "trace-on")                 /* trace_on */                               \
    X(CW_EVENT_CONTEXT, "context")                   /* context */                                \
    X(CW_EVENT_EXCEPTION, "exception")               /* exception */                              \
    X(CW_EVENT_EXCEPTION_RETURN, "exception-return") /* none */                                   \
    X(CW_EVENT_ADDRESS, "address")                   /* address: reached, but not traced from */  \
    X(CW_EVENT_UNKNOWN_PATH, "unknown-path")         /* unknown_path */                           \
    X(CW_EVENT_DATA, "data")                         /* data */                                   \
    X(CW_EVENT_TIMESTAMP, "timestamp")               /* timestamp */                              \
    X(CW_EVENT_TIMESTAMP_MARKER, "timestamp-marker") /* none: the next timestamp dates this */    \
    X(CW_EVENT_CYCLES, "cycles")                     /* cycles */                                 \
    X(CW_EVENT_TRIGGER, "trigger")                   /* trigger */                                \
    X(CW_EVENT_TRANSACTION, "transaction")           /* transaction */                            \
    X(CW_EVENT_INSTRUMENTATION, "instrumentation")   /* instrumentation */                        \
    X(CW_EVENT_STIMULUS, "stimulus")                 /* stimulus */                               \
    X(CW_EVENT_FREQUENCY, "frequency")               /* frequency: of the timestamps, in hertz */ \
    X(CW_EVENT_EXCEPTION_TRACE, "exception-trace")   /* exception_trace */                        \
    X(CW_EVENT_PC_SAMPLE, "pc-sample")               /* pc_sample */                              \
    X(CW_EVENT_WATCHPOINT, "watchpoint")             /* watchpoint */                             \
    X(CW_EVENT_COUNTER_WRAP, "counter-wrap")         /* counter_wrap */                           \
    X(CW_EVENT_RANGE_COUNT, "range-count")           /* range and count */                        \
    X(CW_EVENT_BRANCH_COUNT, "branch-count")         /* branch and count */
typedef enum cw_event_type {
    CW_EVENT_TYPES(CW_ENUMERATOR) CW_EVENT_TYPE_COUNT
} cw_event_type;

#define CW_ISAS(X) X(CW_ISA_A64, "a64") X(CW_ISA_A32, "a32") X(CW_ISA_T32, "t32")
typedef enum cw_isa {
    CW_ISAS(CW_ENUMERATOR)
} cw_isa;

/* What a range's last instruction is. */
#define CW_WAYPOINTS(X)                                                           \
    X(CW_WAYPOINT_NONE, "none") /* the range was cut short, as by an exception */ \
    X(CW_WAYPOINT_BRANCH, "branch")                                               \
    X(CW_WAYPOINT_CALL, "call")                                                   \
    X(CW_WAYPOINT_INDIRECT_BRANCH, "indirect-branch")                             \
    X(CW_WAYPOINT_INDIRECT_CALL, "indirect-call")                                 \
    X(CW_WAYPOINT_RETURN, "return")                                               \
    X(CW_WAYPOINT_EXCEPTION_RETURN, "exception-return")                           \
    X(CW_WAYPOINT_ISB, "isb")                                                     \
    X(CW_WAYPOINT_BARRIER, "barrier") /* DMB or DSB */                            \
    X(CW_WAYPOINT_WAIT, "wait")       /* WFI, WFE and their timed forms */        \
    X(CW_WAYPOINT_TRANSACTION_START, "transaction-start")                         \
    X(CW_WAYPOINT_LOAD_STORE, "load-store")
typedef enum cw_waypoint {
    CW_WAYPOINTS(CW_ENUMERATOR)
} cw_waypoint;

enum {
    CW_RANGE_TAKEN = 1,       /* the last instruction was taken, or passed its condition */
    CW_RANGE_CONDITIONAL = 2, /* the last instruction has a condition */
};

/* Instructions that ran one after another. */
typedef struct cw_range {
    uint64_t start, end; /* end is exclusive */
    uint32_t instructions;
    uint8_t isa;       /* cw_isa */
    uint8_t waypoint;  /* cw_waypoint */
    uint8_t last_size; /* of the last instruction, in bytes */
    uint8_t flags;     /* CW_RANGE_* */
} cw_range;

#define CW_GAP_REASONS(X)                                                                        \
    X(CW_GAP_NO_SYNC, "no-sync")               /* bytes before the first synchronisation */      \
    X(CW_GAP_BAD_PACKET, "bad-packet")         /* bytes that the protocol does not allow */      \
    X(CW_GAP_OVERFLOW, "overflow")             /* the trace unit dropped trace */                \
    X(CW_GAP_DISCARD, "discard")               /* speculative trace was never resolved */        \
    X(CW_GAP_SEAM, "seam")                     /* the buffer lost trace here, as at a barrier */ \
    X(CW_GAP_TRUNCATED, "truncated")           /* the trace ends within a frame or packet */     \
    X(CW_GAP_NO_IMAGE, "no-image")             /* no code was given for the address */           \
    X(CW_GAP_IMAGE_MISMATCH, "image-mismatch") /* the trace contradicts the code there */        \
    X(CW_GAP_NO_ADDRESS, "no-address")         /* the trace does not say where execution went */ \
    X(CW_GAP_UNSUPPORTED, "unsupported")       /* trace of a kind that is not decoded */
typedef enum cw_gap_reason {
    CW_GAP_REASONS(CW_ENUMERATOR) CW_GAP_REASON_COUNT
} cw_gap_reason;

/* No release will have more reasons than this. */
#define CW_GAP_REASON_LIMIT 32

/* Execution that cannot be told. Decoding goes on at the next point that can be trusted. */
typedef struct cw_gap {
    uint64_t address;   /* or CW_NO_ADDRESS */
    const char *detail; /* a static phrase that says what was seen */
    uint8_t reason;     /* cw_gap_reason */
} cw_gap;

#define CW_TRACE_ON_REASONS(X)                                                                   \
    X(CW_TRACE_ON_ENABLED, "enabled") /* the start of trace, or the end of a filtered stretch */ \
    X(CW_TRACE_ON_OVERFLOW, "overflow")                                                          \
    X(CW_TRACE_ON_DEBUG_EXIT, "debug-exit")
typedef enum cw_trace_on_reason {
    CW_TRACE_ON_REASONS(CW_ENUMERATOR)
} cw_trace_on_reason;

#define CW_SECURITY_STATES(X)      \
    X(CW_SECURE, "secure")         \
    X(CW_NON_SECURE, "non-secure") \
    X(CW_ROOT, "root")             \
    X(CW_REALM, "realm")
typedef enum cw_security_state {
    CW_SECURITY_STATES(CW_ENUMERATOR)
} cw_security_state;

enum {
    CW_CONTEXT_HAS_LEVEL = 1,
    CW_CONTEXT_HAS_CONTEXT_ID = 2,
    CW_CONTEXT_HAS_VMID = 4,
    CW_CONTEXT_AARCH64 = 8,
};

/* The state in which the instructions that follow ran. */
typedef struct cw_context {
    uint32_t context_id, vmid;
    uint8_t exception_level;
    uint8_t security; /* cw_security_state */
    uint8_t isa;      /* cw_isa */
    uint8_t flags;    /* CW_CONTEXT_* */
} cw_context;

enum {
    CW_EXCEPTION_AT_TARGET = 1,    /* taken at a branch's target, before anything ran there */
    CW_EXCEPTION_TAIL_CHAINED = 2, /* M profile: taken instead of returning */
    CW_EXCEPTION_FAULT_PENDING = 4,
};

/* An interrupt has its handler's name if an ELF image has a vector table. A name lasts as long as
 * the capture. */
typedef struct cw_exception {
    uint64_t return_address; /* or CW_NO_ADDRESS */
    const char *name;        /* "SysTick", "IRQ", or an M-profile IRQ's handler */
    uint16_t number;         /* as the protocol encodes it */
    int16_t interrupt;       /* M profile: the external interrupt's number; otherwise -1 */
    uint8_t flags;           /* CW_EXCEPTION_* */
} cw_exception;

/* A Q element: instructions ran from `start`, by a path that was not traced. */
typedef struct cw_unknown_path {
    uint64_t start, next;  /* either may be CW_NO_ADDRESS */
    uint32_t instructions; /* 0 if the trace does not say */
    uint8_t isa;           /* cw_isa, at `next` */
} cw_unknown_path;

enum {
    CW_DATA_LOAD = 1, /* neither this nor the next, if the instruction is not known */
    CW_DATA_STORE = 2,
    CW_DATA_HAS_VALUE = 4,
    CW_DATA_BIG_ENDIAN = 8,     /* memory holds the value's bytes in reverse */
    CW_DATA_COPROCESSOR = 16,   /* from or to a coprocessor's register, which has no address */
    CW_DATA_STACK_FRAME = 32,   /* M profile: pushed for an exception, or popped by its return */
    CW_DATA_FAILED = 64,        /* an exclusive store that stored nothing */
    CW_DATA_OUT_OF_ORDER = 128, /* reported late: when its value came, or no longer could */
    CW_DATA_SUPPRESSED = 256,   /* no transfer: the trace unit dropped some, up to the next one */
};

/* One transfer of up to 32 bits. It comes after the range that holds its instruction. */
typedef struct cw_data {
    uint64_t instruction, address; /* either may be CW_NO_ADDRESS */
    uint32_t value;                /* as the register has it, before any sign extension */
    uint8_t size;                  /* in bytes; 0 if not known */
    uint8_t word;                  /* how many transfers of the instruction were traced before it */
    uint16_t flags;                /* CW_DATA_* */
} cw_data;

/* The time of what came before it. */
typedef struct cw_timestamp {
    uint64_t value;
    uint32_t cycles; /* since the last cycle count */
    bool has_cycles;
    bool frequency_changed;
    bool local; /* ITM: on the clock of `time` in its other events, not the system's */
} cw_timestamp;

/* Processor cycles since the last count. */
typedef struct cw_cycles {
    uint32_t count;
    bool unknown;
} cw_cycles;

/* A condition that the trace unit was programmed to report. */
typedef struct cw_trigger {
    /* ETMv4 and ETE: a bit for each of four events. STM: its cause. With CW_NO_SOURCE: the ID that
     * the formatter gave the trigger, if any. Otherwise 0. */
    uint8_t events;
} cw_trigger;

#define CW_TRANSACTION_STEPS(X)                                  \
    X(CW_TRANSACTION_OPEN, "open") /* trace begins inside one */ \
    X(CW_TRANSACTION_START, "start")                             \
    X(CW_TRANSACTION_COMMIT, "commit")                           \
    X(CW_TRANSACTION_FAILURE, "failure") /* the ranges since its start had no effect */
typedef enum cw_transaction_step {
    CW_TRANSACTION_STEPS(CW_ENUMERATOR)
} cw_transaction_step;

/* The operand of a TRCIT instruction. */
typedef struct cw_instrumentation {
    uint64_t value;
    uint8_t exception_level;
} cw_instrumentation;

/* The events of ITM, DWT and STM carry their own time, or CW_NO_TIME. STM's is the system's
 * timestamp; ITM's is the sum of its local timestamps since the trace began or broke. */
#define CW_NO_TIME UINT64_MAX

/* A write by software to an ITM port, which is a channel of master 0, or to an STM channel. */
typedef struct cw_stimulus {
    uint64_t time;
    uint64_t value;
    uint16_t master, channel;
    uint8_t bits; /* 0 for an STM flag */
    bool marked;  /* STM: by custom, the start or end of a message */
} cw_stimulus;

#define CW_EXCEPTION_STEPS(X)      \
    X(CW_EXCEPTION_ENTER, "enter") \
    X(CW_EXCEPTION_EXIT, "exit")   \
    X(CW_EXCEPTION_RESUME, "resume") /* a return to this exception, or to Thread mode */
typedef enum cw_exception_step {
    CW_EXCEPTION_STEPS(CW_ENUMERATOR)
} cw_exception_step;

/* The DWT saw the current exception change. */
typedef struct cw_exception_trace {
    uint64_t time;
    const char *name;  /* as in cw_exception, or "Thread" */
    uint16_t number;   /* as in IPSR */
    int16_t interrupt; /* the external interrupt's number, or -1 */
    uint8_t step;      /* cw_exception_step */
} cw_exception_trace;

#define CW_SAMPLE_STATES(X)         \
    X(CW_SAMPLE_RUNNING, "running") \
    X(CW_SAMPLE_ASLEEP, "asleep")   \
    X(CW_SAMPLE_PROHIBITED, "prohibited") /* in code that may not be traced */
typedef enum cw_sample_state {
    CW_SAMPLE_STATES(CW_ENUMERATOR)
} cw_sample_state;

/* Where the DWT's periodic look found the processor. It is given in the counting modes too. */
typedef struct cw_pc_sample {
    uint64_t time;
    uint64_t address; /* CW_NO_ADDRESS unless running */
    uint8_t state;    /* cw_sample_state */
} cw_pc_sample;

/* A DWT comparator matched. Each size is how many bytes of that member were traced, perhaps none;
 * the bytes of an address above them are those of the comparator. */
typedef struct cw_watchpoint {
    uint64_t time;
    uint32_t pc, address, value;
    uint8_t pc_size, address_size, value_size;
    uint8_t comparator : 7;
    uint8_t write : 1; /* if there is a value */
} cw_watchpoint;

/* Profiling counters that have wrapped. */
typedef struct cw_counter_wrap {
    uint64_t time;
    uint8_t counters; /* from bit 0: CPI, exception, sleep, load-store, fold, cycle */
    bool pmu;         /* the bits are the PMU's event counters instead */
} cw_counter_wrap;

/* Where an indirect branch went. */
typedef struct cw_branch {
    uint64_t from, to;
    uint32_t to_view;
} cw_branch;

/* Its size never changes. Later releases may add types, so skip those that you do not know. */
typedef struct cw_event {
    uint8_t type;    /* cw_event_type */
    uint8_t id;      /* the trace ID */
    uint16_t source; /* for cw_capture_source, or CW_NO_SOURCE for the frames' gap or trigger */
    uint32_t view;   /* the thread and its memory at that moment; see symbols.h */
    union {
        uint64_t offset; /* in the file, of the packet that this event came from */
        uint64_t count;  /* in the two count events */
        uint64_t time;   /* at which a range began, with CW_DECODE_TIMED_EVENTS */
    };
    union {
        cw_range range;
        cw_gap gap;
        cw_trace_on_reason trace_on;
        cw_context context;
        cw_exception exception;
        uint64_t address;
        cw_unknown_path unknown_path;
        cw_data data;
        cw_timestamp timestamp;
        cw_cycles cycles;
        cw_trigger trigger;
        cw_transaction_step transaction;
        cw_instrumentation instrumentation;
        cw_stimulus stimulus;
        uint64_t frequency;
        cw_exception_trace exception_trace;
        cw_pc_sample pc_sample;
        cw_watchpoint watchpoint;
        cw_counter_wrap counter_wrap;
        cw_branch branch;
    };
} cw_event;

#define CW_NO_SOURCE UINT16_MAX

/* The size of the instruction at `bytes`, to step through a range; 0 if it is not all available. */
CW_API size_t cw_instruction_size(cw_isa isa, const uint8_t *bytes, size_t available);

CW_API const char *cw_event_type_name(cw_event_type type);
CW_API const char *cw_isa_name(cw_isa isa);
CW_API const char *cw_waypoint_name(cw_waypoint waypoint);
CW_API const char *cw_gap_reason_name(cw_gap_reason reason);
CW_API const char *cw_trace_on_reason_name(cw_trace_on_reason reason);
CW_API const char *cw_security_state_name(cw_security_state state);
CW_API const char *cw_transaction_step_name(cw_transaction_step step);
CW_API const char *cw_exception_step_name(cw_exception_step step);
CW_API const char *cw_sample_state_name(cw_sample_state state);

#endif
