/* Packets, to and from OpenCSD's structs. */
#include "library/library.h"
#include "library/members.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are the names of members */
/* clang-format off */
#define TYPES(X) X(type, type) X(intended_type, err_type)

#define ADDRESS(X, our, their) \
    X(our.value, their.val) X(our.wide, their.size) \
    X(our.valid_bits, their.valid_bits) X(our.sent_bits, their.pkt_bits)

#define ATOMS_AND_CONTEXT(X) \
    X(atoms, atom.En_bits) X(atom_count, atom.num) X(cycles, cycle_count) \
    X(context.id, context.ctxtID) X(context.vmid, context.VMID) \
    X(context.updated, context.updated) X(context.id_updated, context.updated_c) \
    X(context.vmid_updated, context.updated_v)

#define ETM4(X) \
    TYPES(X) ATOMS_AND_CONTEXT(X) ADDRESS(X, address, v_addr) X(etm4.is1, v_addr_ISA) \
    X(context.level, context.EL) X(context.aarch64, context.SF) \
    X(context.non_secure, context.NS) X(context.extended_security, context.NSE) \
    X(timestamp, ts.timestamp) X(timestamp_bits, ts.bits_changed) \
    X(etm4.info, trace_info.val) X(etm4.key, p0_key) X(etm4.speculation, curr_spec_depth) \
    X(etm4.threshold, cc_threshold) X(etm4.commit, commit_elements) \
    X(etm4.cancel, cancel_elements) \
    X(exception, exception_info.exceptionType) X(m_profile, exception_info.m_type) \
    X(etm4.exception_address, exception_info.addr_interp) \
    X(etm4.fault_pending, exception_info.m_fault_pending) \
    X(etm4.match, addr_exact_match_idx) X(etm4.marker, dsm_val) X(etm4.events, event_val) \
    X(etm4.condition.key, cond_instr.cond_c_key) X(etm4.condition.count, cond_instr.num_c_elem) \
    X(etm4.condition.has_key, cond_instr.cond_key_set) \
    X(etm4.condition.final, cond_instr.f3_final_elem) \
    X(etm4.condition.increments, cond_instr.f2_cond_incr) \
    RESULT(X, 0) RESULT(X, 1) X(etm4.result.increment, cond_result.f2_key_incr) \
    X(etm4.result.token, cond_result.f2f4_token) X(etm4.result.tokens, cond_result.f3_tokens) \
    X(etm4.q_count, Q_pkt.q_count) X(etm4.q_type, Q_pkt.q_type) \
    X(etm4.q_has_address, Q_pkt.addr_present) X(etm4.q_matches, Q_pkt.addr_match) \
    X(etm4.q_has_count, Q_pkt.count_present) \
    X(etm4.has_context, pkt_valid.bits.context_valid) \
    X(etm4.has_timestamp, pkt_valid.bits.ts_valid) \
    X(etm4.has_speculation, pkt_valid.bits.spec_depth_valid) \
    X(etm4.has_key, pkt_valid.bits.p0_key_valid) \
    X(etm4.has_info, pkt_valid.bits.trace_info_valid) \
    X(etm4.has_threshold, pkt_valid.bits.cc_thresh_valid) \
    X(has_cycles, pkt_valid.bits.cc_valid) X(etm4.has_commit, pkt_valid.bits.commit_elem_valid) \
    X(etm4.bad_header, err_hdr_val) X(etm4.version, protocol_version) \
    INSTRUMENTATION(X) ETM4_OF_1_8(X)

#define RESULT(X, i) \
    X(etm4.result.keys[i], cond_result.cond_r_key_##i) \
    X(etm4.result.values[i], cond_result.res_##i) X(etm4.result.continues[i], cond_result.ci_##i) \
    X(etm4.result.has_key[i], cond_result.key_res_##i##_set)

#if HAS_INSTRUMENTATION
#define INSTRUMENTATION(X) \
    X(etm4.instrumentation_level, ite_pkt.el) X(etm4.instrumentation, ite_pkt.value)
#else
#define INSTRUMENTATION(X)
#endif

#if HAS_ALL_OF_1_8
#define ETM4_OF_1_8(X) \
    X(etm4.first_info, trace_info.bits.initial_t_info) \
    X(etm4.sent_speculation, trace_info.bits.spec_field_present) \
    X(etm4.has_cancel, pkt_valid.bits.cancel_elem_valid)
#else
#define ETM4_OF_1_8(X)
#endif

#define ARMV7(X) \
    TYPES(X) ATOMS_AND_CONTEXT(X) ADDRESS(X, address, addr) \
    X(armv7.isa, curr_isa) X(armv7.previous_isa, prev_isa) \
    X(context.alternative_isa, context.curr_alt_isa) X(context.non_secure, context.curr_NS) \
    X(context.hyp, context.curr_Hyp) X(timestamp, timestamp) X(timestamp_bits, ts_update_bits) \
    X(exception, exception.number) X(armv7.exception_type, exception.type) \
    X(armv7.has_exception, exception.bits.present)

#define PTM(X) ARMV7(X) X(armv7.sync_reason, i_sync_reason) X(has_cycles, cc_valid)

#define ETM3(X) \
    ARMV7(X) X(armv7.atom_format, p_hdr_fmt) \
    X(armv7.sync_reason, isync_info.reason) X(armv7.sync_has_cycles, isync_info.has_cycle_count) \
    X(armv7.transfer_in_progress, isync_info.has_LSipAddress) \
    X(armv7.sync_lacks_address, isync_info.no_address) \
    X(armv7.cancels, exception.bits.cancel) X(m_profile, exception.bits.cm_type) \
    X(armv7.resume, exception.bits.cm_resume) X(armv7.interrupt, exception.bits.cm_irq_n) \
    ADDRESS(X, armv7.data_address, data.addr) X(armv7.has_data_address, data.update_addr) \
    X(armv7.value, data.value) X(armv7.has_value, data.update_dval) X(armv7.tag, data.ooo_tag) \
    X(armv7.big_endian, data.be) X(armv7.has_endianness, data.update_be)

#define STM(X) \
    TYPES(X) X(stm.master, master) X(stm.channel, channel) X(stm.payload, payload.D64) \
    X(timestamp, timestamp) X(timestamp_bits, pkt_ts_bits) X(stm.has_timestamp, pkt_has_ts) \
    X(stm.timestamp_code, ts_type) X(stm.marked, pkt_has_marker)

#define ITM(X) \
    TYPES(X) X(itm.source, src_id) X(itm.value, value) X(itm.size, val_sz) \
    X(itm.high_value, val_ext)

/* Defines export_NAME and import_NAME. */
#define CONVERSIONS(name, type, MEMBERS) \
    static void export_##name(const struct listed_packet *ours, type *theirs) \
    { \
        memset(theirs, 0, sizeof *theirs); \
        MEMBERS(EXPORT) \
    } \
    static void import_##name(const type *theirs, struct listed_packet *ours) \
    { \
        MEMBERS(IMPORT) \
    }

CONVERSIONS(etm4, ocsd_etmv4_i_pkt, ETM4)
CONVERSIONS(etm3, ocsd_etmv3_pkt, ETM3)
CONVERSIONS(ptm, ocsd_ptm_pkt, PTM)
CONVERSIONS(stm, ocsd_stm_pkt, STM)
#if HAS_ITM
CONVERSIONS(itm, ocsd_itm_pkt, ITM)
#endif
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

void packet_export(const struct listed_packet *ours, union opencsd_packet *theirs)
{
    switch (ours->protocol) {
    case CW_PROTOCOL_ETM3:
        export_etm3(ours, &theirs->etm3);
        break;
    case CW_PROTOCOL_PTM:
        export_ptm(ours, &theirs->ptm);
        break;
    case CW_PROTOCOL_STM:
        export_stm(ours, &theirs->stm);
        break;
#if HAS_ITM
    case CW_PROTOCOL_ITM:
        export_itm(ours, &theirs->itm);
        break;
#endif
    default:
        export_etm4(ours, &theirs->etm4);
    }
}

/* False for a protocol that is not built in. */
static bool import(ocsd_trace_protocol_t protocol, const void *theirs, struct listed_packet *ours)
{
    switch (protocol) {
    case OCSD_PROTOCOL_ETMV4I:
    case OCSD_PROTOCOL_ETE:
        ours->protocol = CW_PROTOCOL_ETM4;
        import_etm4(theirs, ours);
        return true;
    case OCSD_PROTOCOL_ETMV3:
        ours->protocol = CW_PROTOCOL_ETM3;
        import_etm3(theirs, ours);
        return true;
    case OCSD_PROTOCOL_PTM:
        ours->protocol = CW_PROTOCOL_PTM;
        import_ptm(theirs, ours);
        return true;
    case OCSD_PROTOCOL_STM:
        ours->protocol = CW_PROTOCOL_STM;
        import_stm(theirs, ours);
        return true;
#if HAS_ITM
    case OCSD_PROTOCOL_ITM:
        ours->protocol = CW_PROTOCOL_ITM;
        import_itm(theirs, ours);
        return true;
#endif
    default:
        return false;
    }
}

ocsd_err_t ocsd_pkt_str(ocsd_trace_protocol_t pkt_protocol, const void *p_pkt, char *buffer,
                        int buffer_size)
{
    char text[LINE_CAPACITY];
    struct listed_packet ours = {0};
    if (!buffer || buffer_size < 2)
        return OCSD_ERR_INVALID_PARAM_VAL;
    buffer[0] = '\0';
    if (!p_pkt)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (!import(pkt_protocol, p_pkt, &ours))
        return ocsd_cust_protocol_to_str(pkt_protocol, p_pkt, buffer, buffer_size);
    *put_packet(text, &ours) = '\0';
    return give_text(buffer, buffer_size, text);
}
