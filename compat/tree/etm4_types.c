/* OpenCSD's types of ETMv4 and ETE packet: their headers, and their words in a listing. */
#include "base/compiler.h"
#include "tree/packet.h"

#define ONE(header, name, description)         \
    {                                          \
        header, header, "I_" name, description \
    }
#define SPAN(first, last, name, description) \
    {                                        \
        first, last, "I_" name, description  \
    }
#define NO_HEADER(type, name, description) \
    {                                      \
        type, 0, "I_" name, description    \
    }

/* The commonest come first. */
static const struct etm4_type_row rows[] = {
    NO_HEADER(E4_ATOM_1, "ATOM_F1", "Atom format 1."),
    NO_HEADER(E4_ATOM_2, "ATOM_F2", "Atom format 2."),
    NO_HEADER(E4_ATOM_3, "ATOM_F3", "Atom format 3."),
    NO_HEADER(E4_ATOM_4, "ATOM_F4", "Atom format 4."),
    NO_HEADER(E4_ATOM_5, "ATOM_F5", "Atom format 5."),
    NO_HEADER(E4_ATOM_6, "ATOM_F6", "Atom format 6."),
    SPAN(0x90, 0x92, "ADDR_MATCH", "Exact Address Match."),
    ONE(0x95, "ADDR_S_IS0", "Address, Short, IS0."),
    ONE(0x96, "ADDR_S_IS1", "Address, Short, IS1."),
    ONE(0x9a, "ADDR_L_32IS0", "Address, Long, 32 bit, IS0."),
    ONE(0x9b, "ADDR_L_32IS1", "Address, Long, 32 bit, IS1."),
    ONE(0x9d, "ADDR_L_64IS0", "Address, Long, 64 bit, IS0."),
    ONE(0x9e, "ADDR_L_64IS1", "Address, Long, 64 bit, IS1."),
    ONE(0x00, "EXTENSION", "Extension packet header."),
    ONE(0x01, "TRACE_INFO", "Trace Info."),
    SPAN(0x02, 0x03, "TIMESTAMP", "Timestamp."),
    ONE(0x04, "TRACE_ON", "Trace On."),
    ONE(0x05, "FUNC_RET", "V8M - function return."),
    ONE(0x06, "EXCEPT", "Exception."),
    ONE(0x07, "EXCEPT_RTN", "Exception Return."),
    ONE(0x09, "ITE", "Instrumentation"),
    ONE(0x0a, "TRANS_ST", "Transaction Start."),
    ONE(0x0b, "TRANS_COMMIT", "Transaction Commit."),
    SPAN(0x0c, 0x0d, "CCNT_F2", "Cycle Count format 2."),
    SPAN(0x0e, 0x0f, "CCNT_F1", "Cycle Count format 1."),
    SPAN(0x10, 0x1f, "CCNT_F3", "Cycle Count format 3."),
    SPAN(0x20, 0x27, "NUM_DS_MKR", "Data Synchronisation Marker - Numbered."),
    SPAN(0x28, 0x2c, "UNNUM_DS_MKR", "Data Synchronisation Marker - Unnumbered."),
    ONE(0x2d, "COMMIT", "Commit"),
    ONE(0x2e, "CANCEL_F1", "Cancel Format 1."),
    ONE(0x2f, "CANCEL_F1_MISPRED", "Cancel Format 1 + Mispredict."),
    SPAN(0x30, 0x33, "MISPREDICT", "Mispredict."),
    SPAN(0x34, 0x37, "CANCEL_F2", "Cancel Format 2."),
    SPAN(0x38, 0x3f, "CANCEL_F3", "Cancel Format 3."),
    SPAN(0x40, 0x42, "COND_I_F2", "Conditional Instruction, format 2."),
    ONE(0x43, "COND_FLUSH", "Conditional Flush."),
    SPAN(0x44, 0x46, "COND_RES_F4", "Conditional Result, format 4."),
    SPAN(0x48, 0x4e, "COND_RES_F2", "Conditional Result, format 2."),
    SPAN(0x50, 0x5f, "COND_RES_F3", "Conditional Result, format 3."),
    ONE(0x6c, "COND_I_F1", "Conditional Instruction, format 1."),
    ONE(0x6d, "COND_I_F3", "Conditional Instruction, format 3."),
    SPAN(0x68, 0x6f, "COND_RES_F1", "Conditional Result, format 1."), /* except the two above */
    ONE(0x70, "IGNORE", "Ignore."),
    SPAN(0x71, 0x7f, "EVENT", "Trace Event."),
    SPAN(0x80, 0x81, "CTXT", "Context Packet."),
    ONE(0x82, "ADDR_CTXT_L_32IS0", "Address & Context, Long, 32 bit, IS0."),
    ONE(0x83, "ADDR_CTXT_L_32IS1", "Address & Context, Long, 32 bit, IS1."),
    ONE(0x85, "ADDR_CTXT_L_64IS0", "Address & Context, Long, 64 bit, IS0."),
    ONE(0x86, "ADDR_CTXT_L_64IS1", "Address & Context, Long, 64 bit, IS1."),
    ONE(0x88, "TS_MARKER", "Timestamp Marker"),
    SPAN(0xa0, 0xaf, "Q", "Q Packet."),
    SPAN(0xb0, 0xb2, "SRC_ADDR_MATCH", "Exact Source Address Match."),
    ONE(0xb4, "SRC_ADDR_S_IS0", "Source Address, Short, IS0."),
    ONE(0xb5, "SRC_ADDR_S_IS1", "Source Address, Short, IS1."),
    ONE(0xb6, "SCR_ADDR_L_32IS0", "Source Address, Long, 32 bit, IS0."), /* as OpenCSD spells it */
    ONE(0xb7, "SRC_ADDR_L_32IS1", "Source Address, Long, 32 bit, IS1."),
    ONE(0xb8, "SRC_ADDR_L_64IS0", "Source Address, Long, 64 bit, IS0."),
    ONE(0xb9, "SRC_ADDR_L_64IS1", "Source Address, Long, 64 bit, IS1."),
    NO_HEADER(E4_ALIGNMENT_SYNC, "ASYNC", "Alignment Synchronisation."),
    NO_HEADER(E4_DISCARD, "DISCARD", "Discard."),
    NO_HEADER(E4_OVERFLOW, "OVERFLOW", "Overflow."),
    NO_HEADER(E4_PE_RESET, "PE_RESET", "PE Reset."),
    NO_HEADER(E4_TRANSACTION_FAILURE, "TRANS_FAIL", "Transaction Fail."),
    NO_HEADER(E4_NOT_SYNC, "NOT_SYNC", "I Stream not synchronised"),
    NO_HEADER(E4_INCOMPLETE, "INCOMPLETE_EOT", "Incomplete packet at end of trace."),
    NO_HEADER(E4_NO_ERROR, "NO_ERR_TYPE", "No Error Type."),
    NO_HEADER(E4_BAD_SEQUENCE, "BAD_SEQUENCE", "Invalid Sequence in packet."),
    NO_HEADER(E4_BAD_TRACE_MODE, "BAD_TRACEMODE", "Invalid Packet for trace mode."),
    NO_HEADER(E4_RESERVED, "RESERVED", "Reserved Packet Header"),
    NO_HEADER(E4_RULED_OUT, "RESERVED_CFG", "Reserved header for current configuration."),
};

const struct etm4_type_row *etm4_type_row(unsigned type)
{
    static const struct etm4_type_row unknown = NO_HEADER(0, "UNKNOWN", "Unknown Packet Header");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].type == type)
            return &rows[i];
    return &unknown;
}

enum etm4_type etm4_type_of_header(uint8_t header)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].type <= header && header <= rows[i].last_header)
            return rows[i].type;
    return E4_RESERVED;
}
