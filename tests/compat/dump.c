/* A client that prints every member of every element and packet that has a meaning, so that two
 * libraries can be compared. OpenCSD leaves the others as they were, or never sets them.
 *
 *     opencsd-dump framed|bare TRACE [DECODER=WORD,... | FILE@ADDRESS,OFFSET,SIZE,...]...
 *
 * The words are those of the decoder's configuration struct. Only the first 128 KiB of the trace
 * are read. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <opencsd/c_api/opencsd_c_api.h>

#define SHOW(member) printf(" %s=%llx", #member, (unsigned long long)it->member)
#define SHOW_IF(condition, member) ((condition) ? SHOW(member) : 0)
#define IS(kind) (it->type == (kind))

static void show_context(const ocsd_pe_context *it)
{
    SHOW(security_level), SHOW(bits64), SHOW_IF(it->el_valid, exception_level);
    SHOW_IF(it->ctxt_id_valid, context_id), SHOW_IF(it->vmid_valid, vmid);
}

static void show_software(const ocsd_generic_trace_elem *element)
{
    const ocsd_swt_info_t *it = &element->sw_trace_info;
    unsigned long long value = 0;
    SHOW(swt_flag_bits), SHOW(swt_master_id), SHOW(swt_channel_id);
    if (element->extended_data)
        memcpy(&value, element->ptr_extended_data, (it->swt_payload_pkt_bitsize + 7) / 8);
    printf(" value=%llx", value);
}

static ocsd_datapath_resp_t show_element(const void *context, ocsd_trc_index_t index, uint8_t id,
                                         const ocsd_generic_trace_elem *it)
{
    char text[512];
    (void)context, (void)index;
    ocsd_gen_elem_str(it, text, sizeof text);
    printf("element %x %.*s", id, (int)strcspn(text, "("), text);
    SHOW(elem_type), SHOW(flag_bits), SHOW_IF(it->has_cc, cycle_count);
    SHOW_IF(it->has_ts || it->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP, timestamp);
    switch (it->elem_type) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        SHOW(last_i_type), SHOW(last_i_subtype);
        /* fall through */
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
        SHOW(isa), SHOW(st_addr), SHOW(en_addr), SHOW(num_instr_range);
        break;
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        SHOW(isa), show_context(&it->context);
        break;
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        SHOW(st_addr);
        break;
    case OCSD_GEN_TRC_ELEM_SWTRACE:
        show_software(it);
        break;
    default:
        SHOW(exception_number), SHOW_IF(it->excep_ret_addr, en_addr);
    }
    putchar('\n');
    return OCSD_RESP_CONT;
}

static void show_address(const ocsd_pkt_vaddr *it)
{
    SHOW(val), SHOW(size), SHOW(pkt_bits);
}

/* The three protocols that follow code have these alike. */
#define SHOW_ATOMS_AND_IDS(has_atoms)                                                  \
    (SHOW_IF(has_atoms, atom.num), SHOW_IF((has_atoms) && it->atom.num, atom.En_bits), \
     SHOW(context.updated), SHOW_IF(it->context.updated_c, context.ctxtID),            \
     SHOW_IF(it->context.updated_v, context.VMID))

static void show_etm4(const void *packet)
{
    const ocsd_etmv4_i_pkt *it = packet;
    SHOW(protocol_version), SHOW_ATOMS_AND_IDS(1);
    if (it->context.updated)
        SHOW(context.EL), SHOW(context.SF), SHOW(context.NS), SHOW(context.NSE);
    if (it->type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && it->type < ETM4_PKT_I_ATOM_F6 &&
        !IS(ETE_PKT_I_TS_MARKER))
        show_address(&it->v_addr), SHOW(v_addr_ISA);
    SHOW_IF(IS(ETM4_PKT_I_ADDR_MATCH) || IS(ETE_PKT_I_SRC_ADDR_MATCH), addr_exact_match_idx);
    SHOW_IF(it->pkt_valid.bits.cc_valid, cycle_count);
    SHOW_IF(it->pkt_valid.bits.commit_elem_valid, commit_elements);
    SHOW_IF(it->type >= ETM4_PKT_I_CANCEL_F1 && it->type <= ETM4_PKT_I_CANCEL_F3, cancel_elements);
    SHOW_IF(IS(ETM4_PKT_I_EVENT), event_val);
    if (IS(ETM4_PKT_I_TIMESTAMP))
        SHOW(ts.timestamp), SHOW(ts.bits_changed);
    if (IS(ETM4_PKT_I_EXCEPT))
        SHOW(exception_info.exceptionType), SHOW(exception_info.addr_interp),
            SHOW(exception_info.m_type);
    if (IS(ETM4_PKT_I_Q))
        SHOW(Q_pkt.q_count), SHOW(Q_pkt.q_type), SHOW(Q_pkt.addr_present), SHOW(Q_pkt.addr_match);
    if (IS(ETM4_PKT_I_TRACE_INFO))
        SHOW(trace_info.val), SHOW_IF(it->pkt_valid.bits.cc_thresh_valid, cc_threshold);
}

#define SHOW_ARMV7(has_address, has_atoms, has_timestamp)                              \
    (SHOW_ATOMS_AND_IDS(has_atoms), SHOW(curr_isa), SHOW(prev_isa), SHOW(cycle_count), \
     SHOW(context.curr_NS), SHOW(context.curr_Hyp), SHOW(context.curr_alt_isa),        \
     SHOW_IF(has_timestamp, timestamp), SHOW(ts_update_bits),                          \
     SHOW_IF(it->exception.bits.present, exception.type),                              \
     SHOW_IF(it->exception.bits.present, exception.number), SHOW(addr.valid_bits),     \
     (has_address) ? show_address(&it->addr) : (void)0)

static void show_etm3(const void *packet)
{
    const ocsd_etmv3_pkt *it = packet;
    int sync = IS(ETM3_PKT_I_SYNC) || IS(ETM3_PKT_I_SYNC_CYCLE);
    SHOW_ARMV7(sync || IS(ETM3_PKT_BRANCH_ADDRESS), 1, IS(ETM3_PKT_TIMESTAMP));
    SHOW_IF(sync, isync_info.reason), SHOW(isync_info.has_cycle_count);
    SHOW_IF(IS(ETM3_PKT_P_HDR), p_hdr_fmt),
        SHOW_IF(it->exception.bits.present, exception.bits.cancel);
}

static void show_ptm(const void *packet)
{
    const ocsd_ptm_pkt *it = packet;
    SHOW_ARMV7(IS(PTM_PKT_I_SYNC) || IS(PTM_PKT_BRANCH_ADDRESS) || IS(PTM_PKT_WPOINT_UPDATE),
               IS(PTM_PKT_ATOM), IS(PTM_PKT_TIMESTAMP));
    SHOW_IF(IS(PTM_PKT_I_SYNC), i_sync_reason), SHOW(cc_valid);
}

static void show_stm(const void *packet)
{
    const ocsd_stm_pkt *it = packet;
    SHOW(master), SHOW(channel), SHOW(timestamp), SHOW(pkt_ts_bits), SHOW(pkt_has_ts);
    SHOW(ts_type), SHOW(pkt_has_marker);
    SHOW_IF(IS(STM_PKT_D4) || IS(STM_PKT_D8) || IS(STM_PKT_VERSION), payload.D8);
    SHOW_IF(IS(STM_PKT_D16), payload.D16), SHOW_IF(IS(STM_PKT_D64), payload.D64);
    SHOW_IF(IS(STM_PKT_D32) || IS(STM_PKT_FREQ), payload.D32);
}

static const struct kind {
    const char *name;
    ocsd_trace_protocol_t protocol;
    void (*show)(const void *packet);
} kinds[] = {
    {OCSD_BUILTIN_DCD_ETMV4I, OCSD_PROTOCOL_ETMV4I, show_etm4},
    {OCSD_BUILTIN_DCD_ETE, OCSD_PROTOCOL_ETMV4I, show_etm4},
    {OCSD_BUILTIN_DCD_ETMV3, OCSD_PROTOCOL_ETMV3, show_etm3},
    {OCSD_BUILTIN_DCD_PTM, OCSD_PROTOCOL_PTM, show_ptm},
    {OCSD_BUILTIN_DCD_STM, OCSD_PROTOCOL_STM, show_stm},
    {0},
};

static struct dumped_source {
    const struct kind *kind;
    unsigned char id;
} sources[128];

static void show_packet(const void *context, ocsd_datapath_op_t operation, ocsd_trc_index_t index,
                        const void *packet, uint32_t size, const uint8_t *bytes)
{
    const struct dumped_source *source = context;
    char text[512];
    (void)index;
    if (operation != OCSD_OP_DATA)
        return;
    ocsd_pkt_str(source->kind->protocol, packet, text, sizeof text);
    printf("packet %x %.*s type=%x bytes=", source->id, (int)strcspn(text, " :"), text,
           *(const unsigned *)packet);
    for (uint32_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    source->kind->show(packet);
    putchar('\n');
}

static unsigned long long next_number(char **list)
{
    return *list ? strtoull(strsep(list, ","), NULL, 0) : 0;
}

static void add_decoder(dcd_tree_handle_t tree, struct dumped_source *source, char *words)
{
    const char *name = strsep(&words, "=");
    uint32_t configuration[16];
    for (size_t i = 0; i < 16; i++)
        configuration[i] = next_number(&words);
    for (source->kind = kinds; source->kind->name && strcmp(source->kind->name, name) != 0;)
        source->kind++;
    if (ocsd_dt_create_decoder(tree, name, OCSD_CREATE_FLG_FULL_DECODER, configuration,
                               &source->id))
        errx(1, "cannot make a decoder for %s", name);
    /* Debian's OpenCSD takes no packet callback for ETE. */
    ocsd_dt_attach_packet_callback(tree, source->id, OCSD_C_API_CB_PKT_MON, show_packet, source);
}

static void add_file(dcd_tree_handle_t tree, char *numbers)
{
    const char *path = strsep(&numbers, "@");
    ocsd_file_mem_region_t regions[16];
    int count = 0;
    for (; numbers && count < 16; count++) {
        regions[count].start_address = next_number(&numbers);
        regions[count].file_offset = next_number(&numbers);
        regions[count].region_size = next_number(&numbers);
    }
    ocsd_dt_add_binfile_region_mem_acc(tree, regions, count, OCSD_MEM_SPACE_ANY, path);
}

int main(int count, char **words)
{
    static uint8_t bytes[1024];
    FILE *trace = count > 3 ? fopen(words[2], "rb") : NULL;
    if (!trace)
        errx(2, "usage: framed|bare TRACE [DECODER=WORD,... | FILE@ADDRESS,OFFSET,SIZE,...]...");
    printf("version %s\n", ocsd_get_version_str());
    dcd_tree_handle_t tree = ocsd_create_dcd_tree(
        strcmp(words[1], "bare") ? OCSD_TRC_SRC_FRAME_FORMATTED : OCSD_TRC_SRC_SINGLE,
        OCSD_DFRMTR_FRAME_MEM_ALIGN);
    for (int i = 3, decoders = 0; i < count; i++) {
        if (strchr(words[i], '@'))
            add_file(tree, words[i]);
        else
            add_decoder(tree, &sources[decoders++ % 128], words[i]);
    }
    ocsd_dt_set_gen_elem_outfn(tree, show_element, NULL);

    uint32_t size, used;
    for (uint32_t index = 0; index < 128 * 1024 && (size = fread(bytes, 1, sizeof bytes, trace));
         index += size)
        if (OCSD_DATA_RESP_IS_FATAL(
                ocsd_dt_process_data(tree, OCSD_OP_DATA, index, size, bytes, &used)))
            errx(1, "decoding stopped near byte %u", index);
    ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    ocsd_destroy_dcd_tree(tree);
    return fclose(trace);
}
