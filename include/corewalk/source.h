/* Trace sources: the units that make trace, and how their bytes are packed in a buffer. */
#ifndef COREWALK_SOURCE_H
#define COREWALK_SOURCE_H

#include <corewalk/base.h>

#define CW_PROTOCOLS(X)         \
    X(CW_PROTOCOL_ETM4, "etm4") \
    X(CW_PROTOCOL_ETE, "ete")   \
    X(CW_PROTOCOL_ETM3, "etm3") \
    X(CW_PROTOCOL_PTM, "ptm")   \
    X(CW_PROTOCOL_STM, "stm")   \
    X(CW_PROTOCOL_ITM, "itm")   \
    X(CW_PROTOCOL_MTB, "mtb")
typedef enum cw_protocol {
    CW_PROTOCOLS(CW_ENUMERATOR) CW_PROTOCOL_COUNT
} cw_protocol;

#define CW_FRAMINGS(X)                                                                             \
    X(CW_FRAMING_FRAMES, "frames")       /* 16-byte formatter frames, as in an ETB, ETF or ETR */  \
    X(CW_FRAMING_BARE, "bare")           /* one source's bytes, as from TRBE */                    \
    X(CW_FRAMING_TPIU, "tpiu")           /* frames among full and half syncs, from a trace port */ \
    X(CW_FRAMING_DSTREAM, "dstream")     /* a trace port's bytes in a DSTREAM probe's blocks */    \
    X(CW_FRAMING_TPIU_BITS, "tpiu-bits") /* a trace port's bits, not aligned to bytes */           \
    X(CW_FRAMING_TPIU_NIBBLES, "tpiu-nibbles") /* the same, each byte's high nibble first */       \
    X(CW_FRAMING_ORBFLOW, "orbflow")           /* Orbuculum's packets */
typedef enum cw_framing {
    CW_FRAMINGS(CW_ENUMERATOR) CW_FRAMING_COUNT
} cw_framing;

#define CW_CORE_PROFILES(X)  \
    X(CW_CORE_A, "Cortex-A") \
    X(CW_CORE_R, "Cortex-R") \
    X(CW_CORE_M, "Cortex-M") \
    X(CW_CORE_UNKNOWN, "unknown") /* read as A and R are */
typedef enum cw_core_profile {
    CW_CORE_PROFILES(CW_ENUMERATOR)
} cw_core_profile;

/* The registers that change how trace is read. */
#define CW_REGISTERS(X)            \
    X(CW_TRCCONFIGR, "TRCCONFIGR") \
    X(CW_TRCIDR0, "TRCIDR0")       \
    X(CW_TRCIDR1, "TRCIDR1")       \
    X(CW_TRCIDR2, "TRCIDR2")       \
    X(CW_TRCIDR8, "TRCIDR8")       \
    X(CW_TRCDEVARCH, "TRCDEVARCH") \
    X(CW_ETMCR, "ETMCR")           \
    X(CW_ETMIDR, "ETMIDR")         \
    X(CW_ETMCCER, "ETMCCER")       \
    X(CW_STMTCSR, "STMTCSR")       \
    X(CW_ITMTCR, "ITMTCR")
typedef enum cw_register {
    CW_REGISTERS(CW_ENUMERATOR) CW_REGISTER_COUNT
} cw_register;

/* No release will have more registers than this. */
#define CW_REGISTER_LIMIT 32

#define CW_TRACE_ID_COUNT 128

typedef struct cw_source {
    const char *name; /* may be NULL */
    int cpu;          /* -1 if not known */
    uint8_t id;       /* the CoreSight trace ID */
    cw_protocol protocol;
    cw_core_profile core;
    uint32_t registers[CW_REGISTER_LIMIT]; /* indexed by cw_register */
} cw_source;

CW_API const char *cw_protocol_name(cw_protocol protocol);
CW_API const char *cw_framing_name(cw_framing framing);
CW_API const char *cw_core_profile_name(cw_core_profile core);
CW_API const char *cw_register_name(cw_register name);

#endif
