#include "text/errors.h"

#include <inttypes.h>

/* In the order of their codes, from 1. */
#define ERRORS(X)                                                                \
    X(FAIL, "Something failed.")                                                 \
    X(MEM, "Out of memory.")                                                     \
    X(NOT_INIT, "A part that is needed has not been set up.")                    \
    X(INVALID_ID, "The trace ID is wrong.")                                      \
    X(BAD_HANDLE, "The handle is wrong.")                                        \
    X(INVALID_PARAM_VAL, "An argument has a wrong value.")                       \
    X(INVALID_PARAM_TYPE, "An argument has a wrong type.")                       \
    X(FILE_ERROR, "A file cannot be read.")                                      \
    X(NO_PROTOCOL, "There is no such protocol.")                                 \
    X(ATTACH_TOO_MANY, "Something is attached there already.")                   \
    X(ATTACH_INVALID_PARAM, "That cannot be attached.")                          \
    X(ATTACH_COMP_NOT_FOUND, "That is not attached.")                            \
    X(RDR_FILE_NOT_FOUND, "The trace file is missing.")                          \
    X(RDR_INVALID_INIT, "The trace reader was set up wrongly.")                  \
    X(RDR_NO_DECODER, "The trace reader has no decoder.")                        \
    X(DATA_DECODE_FATAL, "Decoding cannot go on.")                               \
    X(DFMTR_NOTCONTTRACE, "The frames do not follow on from the last.")          \
    X(DFMTR_BAD_FHSYNC, "The frames or their syncs are broken.")                 \
    X(BAD_PACKET_SEQ, "A packet is malformed or out of place.")                  \
    X(INVALID_PCKT_HDR, "No packet has this header.")                            \
    X(PKT_INTERP_FAIL, "The packets cannot be interpreted.")                     \
    X(UNSUPPORTED_ISA, "This instruction set is not followed.")                  \
    X(HW_CFG_UNSUPP, "Trace with these settings is not decoded.")                \
    X(UNSUPP_DECODE_PKT, "This trace is not decoded.")                           \
    X(BAD_DECODE_PKT, "The decoder was given a bad packet.")                     \
    X(COMMIT_PKT_OVERRUN, "More is committed than was traced.")                  \
    X(MEM_NACC, "No memory was given for the address.")                          \
    X(RET_STACK_OVERFLOW, "A return has no call.")                               \
    X(DCDT_NO_FORMATTER, "The tree's trace is not in frames.")                   \
    X(MEM_ACC_OVERLAP, "The memory overlaps some that was added before.")        \
    X(MEM_ACC_FILE_NOT_FOUND, "The memory's file cannot be opened.")             \
    X(MEM_ACC_FILE_DIFF_RANGE, "The file is in use at other addresses.")         \
    X(MEM_ACC_RANGE_INVALID, "The memory's addresses make no range.")            \
    X(MEM_ACC_BAD_LEN, "A memory callback gave more bytes than were asked for.") \
    X(TEST_SNAPSHOT_PARSE, "A snapshot's file is malformed.")                    \
    X(TEST_SNAPSHOT_PARSE_INFO, "A remark on a snapshot's file.")                \
    X(TEST_SNAPSHOT_READ, "A snapshot cannot be read.")                          \
    X(TEST_SS_TO_DECODER, "No tree can be made from a snapshot.")                \
    X(DCDREG_NAME_REPEAT, "A decoder has this name already.")                    \
    X(DCDREG_NAME_UNKNOWN, "No decoder has this name.")                          \
    X(DCDREG_TYPE_UNKNOWN, "No decoder has this type.")                          \
    X(DCDREG_TOOMANY, "No more custom decoders can be registered.")              \
    X(DCD_INTERFACE_UNUSED, "The decoder has no use for that.")                  \
    X(INVALID_OPCODE, "The code has an undefined instruction.")                  \
    X(I_RANGE_LIMIT_OVERRUN, "A range is too long.")                             \
    X(BAD_DECODE_IMAGE, "The trace contradicts the code that was given.")

#define CODE(name, meaning) ERROR_##name,
enum {
    ERROR_NONE,
    ERRORS(CODE)
};

unsigned problem_code(enum problem_kind kind)
{
    static const uint8_t codes[] = {
        [PROBLEM_BAD_HEADER] = ERROR_INVALID_PCKT_HDR,
        [PROBLEM_BAD_SEQUENCE] = ERROR_BAD_PACKET_SEQ,
        [PROBLEM_BAD_IMAGE] = ERROR_BAD_DECODE_IMAGE,
        [PROBLEM_UNSUPPORTED] = ERROR_UNSUPP_DECODE_PKT,
        [PROBLEM_FRAMING] = ERROR_DFMTR_BAD_FHSYNC,
        [PROBLEM_ID_ABSENT] = ERROR_INVALID_ID,
        [PROBLEM_NO_SYNC] = ERROR_PKT_INTERP_FAIL,
        [PROBLEM_MEMORY] = ERROR_MEM,
    };
    return codes[kind];
}

char *put_error_heading(char *at, enum severity severity, unsigned code, uint64_t index, uint8_t id)
{
#define EXPLAINED(name, meaning) "(OCSD_ERR_" #name ") [" meaning "]",
    static const char *const codes[] = {"(OCSD_OK) [No error.]", ERRORS(EXPLAINED)};
    static const char *const severities[] = {NULL, "ERROR:", "WARN :", "INFO :"};
    at = put_format(at, "%s0x%04x %s; ", NAME_IN(severities, severity, "NONE "), code,
                    NAME_IN(codes, code, "(unknown)"));
    if (index != NO_INDEX)
        at = put_format(at, "TrcIdx=%" PRIu64 "; ", index);
    return id != NO_ID ? put_format(at, "CS ID=%02x; ", id) : at;
}

char *put_problem_heading(char *at, const struct decode_problem *problem)
{
    return put_error_heading(at, problem->warning ? SEVERITY_WARNING : SEVERITY_ERROR,
                             problem_code(problem->kind), problem->index, problem->id);
}
