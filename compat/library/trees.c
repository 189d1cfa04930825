/* The functions that make a tree, give it trace, and end it. */
#include <stdlib.h>

#include "library/library.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours " is " #theirs)
SAME(OPERATION_END, OCSD_OP_EOT);
SAME(OPERATION_RESET, OCSD_OP_RESET);
SAME(RESPONSE_WAIT, OCSD_RESP_WAIT);
SAME(RESPONSE_SYSTEM_ERROR, OCSD_RESP_FATAL_SYS_ERR);
SAME(SEVERITY_INFORMATION, OCSD_ERR_SEV_INFO);
SAME(GENERIC_TRANSACTION, OCSD_GEN_TRC_ELEM_MEMTRANS);
SAME(ISA_UNKNOWN, ocsd_isa_unknown);
SAME(TYPE_TRANSACTION_START, OCSD_INSTR_TSTART);
SAME(SUBTYPE_IMPLIED_RETURN, OCSD_S_INSTR_V7_IMPLIED_RET);
SAME(UNSYNC_FOR_BAD_PACKET, UNSYNC_BAD_PACKET);
SAME(SPACE_SECURE, OCSD_MEM_SPACE_S);
SAME(CW_REALM, ocsd_sec_realm);
SAME(CW_TRACE_ON_DEBUG_EXIT, TRACE_ON_EX_DEBUG);
SAME(CW_TRANSACTION_FAILURE, OCSD_MEM_TRANS_FAIL);
SAME(DECODER_FULL_DECODER, OCSD_CREATE_FLG_FULL_DECODER);
SAME(DECODER_BAD_PACKETS_ARE_FATAL, OCSD_OPFLG_PKTPROC_ERR_BAD_PKTS);
SAME(DECODER_HALT_ON_ERROR, OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS);
SAME(DECODER_SPLIT_SOURCE_ADDRESS, ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS);
SAME(E4_RULED_OUT, ETM4_PKT_I_RESERVED_CFG);
SAME(E3_RESERVED, ETM3_PKT_RESERVED);
SAME(PT_RESERVED, PTM_PKT_RESERVED);
SAME(ST_RESERVED, STM_PKT_RESERVED);
#if HAS_ITM
SAME(IT_RESERVED, ITM_PKT_RESERVED);
#endif
#if HAS_ALL_OF_1_8
SAME(GENERIC_CUSTOM, OCSD_GEN_TRC_ELEM_CUSTOM);
SAME(UNSYNC_AT_END, UNSYNC_EOT);
SAME(ITM_IS_GLOBAL_TIME, TS_GLOBAL);
SAME(SPACE_REALM, OCSD_MEM_SPACE_R);
SAME(DECODER_ASKS_FOR_CHECKS, OCSD_OPFLG_N_UNCOND_DIR_BR_CHK | OCSD_OPFLG_STRICT_N_UNCOND_BR_CHK |
                                  OCSD_OPFLG_CHK_RANGE_CONTINUE |
                                  ETM4_OPFLG_PKTDEC_AA64_OPCODE_CHK);
#endif

uint32_t ocsd_get_version(void)
{
    return OCSD_VER_NUM;
}

const char *ocsd_get_version_str(void)
{
    return OCSD_VER_STRING "-corewalk-" CW_VERSION;
}

dcd_tree_handle_t ocsd_create_dcd_tree(ocsd_dcd_tree_src_t src_type, uint32_t deformatterCfgFlags)
{
    uint32_t flags = deformatterCfgFlags;
    bool framed = src_type == OCSD_TRC_SRC_FRAME_FORMATTED;
    bool has_syncs = flags & (OCSD_DFRMTR_HAS_FSYNCS | OCSD_DFRMTR_HAS_HSYNCS);
    if (framed &&
        (flags & ~OCSD_DFRMTR_VALID_MASK || (has_syncs && flags & OCSD_DFRMTR_FRAME_MEM_ALIGN))) {
        log_error(PROBLEM_SOURCE, OCSD_ERR_SEV_ERROR, OCSD_ERR_INVALID_PARAM_VAL, NO_INDEX, NO_ID,
                  "The deformatter's flags are unknown, or contradict each other.\n");
        return C_API_INVALID_TREE_HANDLE;
    }

    struct tree_handle *handle = calloc(1, sizeof *handle);
    if (!handle)
        return C_API_INVALID_TREE_HANDLE;
    cw_framing framing = !framed     ? CW_FRAMING_BARE
                         : has_syncs ? CW_FRAMING_TPIU
                                     : CW_FRAMING_FRAMES;
    handle->framed = framed;
    handle->tree = tree_new(framing, library_client(handle), memory_provider(&handle->memory));
    handle->memory.tree = handle->tree;
    if (!handle->tree) {
        free(handle);
        return C_API_INVALID_TREE_HANDLE;
    }
    tree_set_checker(handle->tree, memory_checker(&handle->memory));
    return handle;
}

void ocsd_destroy_dcd_tree(dcd_tree_handle_t handle)
{
    struct tree_handle *self = handle;
    if (!self)
        return;
    tree_free(self->tree);
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++) {
        if (self->decoders[number])
            decoder_end(self->decoders[number]);
        free(self->decoders[number]);
    }
    memory_free(&self->memory);
    log_forget(self);
    free(self);
}

ocsd_datapath_resp_t ocsd_dt_process_data(dcd_tree_handle_t handle, ocsd_datapath_op_t op,
                                          ocsd_trc_index_t index, uint32_t dataBlockSize,
                                          const uint8_t *pDataBlock, uint32_t *numBytesProcessed)
{
    struct tree_handle *self = handle;
    if (!self)
        return OCSD_RESP_FATAL_NOT_INIT;
    if (op == OCSD_OP_RESET)
        self->memory.resets++;
    if (op != OCSD_OP_DATA)
        return (ocsd_datapath_resp_t)tree_operate(self->tree, (enum operation)op);
    if (!numBytesProcessed || (dataBlockSize && !pDataBlock))
        return OCSD_RESP_FATAL_INVALID_PARAM;

    size_t used;
    enum response response = tree_data(self->tree, index, pDataBlock, dataBlockSize, &used);
    *numBytesProcessed = (uint32_t)used;
    return (ocsd_datapath_resp_t)response;
}

static void print_frame(void *self, uint64_t index, uint8_t id, const uint8_t *bytes, size_t size)
{
    const struct tree_handle *handle = self;
    char line[LINE_CAPACITY];
    if (handle->raw_frame_flags &
        (id == NO_ID ? OCSD_DFRMTR_PACKED_RAW_OUT : OCSD_DFRMTR_UNPACKED_RAW_OUT)) {
        *put_frame_line(line, index, id, bytes, size) = '\0';
        log_print(handle, line);
    }
}

ocsd_err_t ocsd_dt_set_raw_frame_printer(dcd_tree_handle_t handle, int flags)
{
    struct tree_handle *self = handle;
    if (!self)
        return OCSD_ERR_NOT_INIT;
    if (!self->framed)
        return OCSD_ERR_DCDT_NO_FORMATTER;
    self->raw_frame_flags |= flags;
    tree_set_frame_output(self->tree, (struct frame_output){print_frame, self});
    return OCSD_OK;
}
