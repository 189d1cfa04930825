/* The registry of custom decoders, and the library functions that they call. */
#include <stdio.h>
#include <stdlib.h>

#include "flow/instruction.h"
#include "library/library.h"

/* The API has one registry for the whole process. */
static struct {
    char *name;
    ocsd_extern_dcd_fact_t factory;
} registered[OCSD_PROTOCOL_END - OCSD_PROTOCOL_CUSTOM_0];
static size_t registered_count;

const ocsd_extern_dcd_fact_t *custom_factory(const char *name)
{
    for (size_t i = 0; i < registered_count; i++)
        if (strcmp(name, registered[i].name) == 0)
            return &registered[i].factory;
    return NULL;
}

ocsd_err_t ocsd_register_custom_decoder(const char *name, ocsd_extern_dcd_fact_t *p_dcd_fact)
{
    if (name && (is_built_in(name) || custom_factory(name)))
        return OCSD_ERR_DCDREG_NAME_REPEAT;
    if (!name || !p_dcd_fact || !p_dcd_fact->createDecoder || !p_dcd_fact->destroyDecoder ||
        !p_dcd_fact->csidFromConfig)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (registered_count == COUNT_OF(registered))
        return OCSD_ERR_DCDREG_TOOMANY;
    if (!(registered[registered_count].name = strdup(name)))
        return OCSD_ERR_MEM;
    p_dcd_fact->protocol_id = OCSD_PROTOCOL_CUSTOM_0 + registered_count;
    registered[registered_count++].factory = *p_dcd_fact;
    return OCSD_OK;
}

ocsd_err_t ocsd_deregister_decoders(void)
{
    while (registered_count)
        free(registered[--registered_count].name);
    return OCSD_OK;
}

ocsd_err_t ocsd_cust_protocol_to_str(ocsd_trace_protocol_t pkt_protocol, const void *trc_pkt,
                                     char *buffer, int buflen)
{
    size_t index = (size_t)pkt_protocol - OCSD_PROTOCOL_CUSTOM_0;
    if (index >= registered_count)
        return OCSD_ERR_NO_PROTOCOL;
    if (!buffer || buflen <= 0)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (registered[index].factory.pktToString)
        registered[index].factory.pktToString(trc_pkt, buffer, buflen);
    else
        snprintf(buffer, buflen, "CUSTOM_PKT[]: print unsupported; protocol(%d).", pkt_protocol);
    return OCSD_OK;
}

static ocsd_datapath_resp_t give_element(const void *context, ocsd_trc_index_t index, uint8_t id,
                                         const ocsd_generic_trace_elem *element)
{
    const struct tree_handle *handle = ((const struct api_decoder *)context)->handle;
    return handle->take_element(handle->element_context, index, id, element);
}

static const char *name_of(const struct api_decoder *decoder)
{
    return decoder->instance.p_decoder_name ? decoder->instance.p_decoder_name : "custom";
}

static void give_error(const void *context, ocsd_err_severity_t severity, ocsd_err_t code,
                       ocsd_trc_index_t index, uint8_t id, const char *message)
{
    log_error(name_of(context), severity, code, index == OCSD_BAD_TRC_INDEX ? NO_INDEX : index, id,
              message ? message : "");
}

static void give_message(const void *context, ocsd_err_severity_t severity, const char *message)
{
    if (message)
        log_message(name_of(context), severity, message);
}

static struct instruction classify(const ocsd_instr_info *info, cw_isa isa)
{
    struct waypoint_options options = {
        .m_profile = info->pe_type.profile == profile_CortexM,
        .barriers = info->dsb_dmb_waypoints,
        .waits = info->wfi_wfe_branch,
    };
    if (isa == CW_ISA_T32)
        return t32_classify(bits(info->opcode, 15, 0), bits(info->opcode, 31, 16), info->instr_addr,
                            &options);
    return (isa == CW_ISA_A64 ? a64_classify : a32_classify)(info->opcode, info->instr_addr,
                                                             &options);
}

static ocsd_err_t decode_instruction(const void *context, ocsd_instr_info *info)
{
    static const cw_isa isas[] = {
        [ISA_A32] = CW_ISA_A32, [ISA_T32] = CW_ISA_T32, [ISA_A64] = CW_ISA_A64};
    (void)context;
    if ((size_t)info->isa >= COUNT_OF(isas))
        return OCSD_ERR_UNSUPPORTED_ISA;
    cw_isa isa = isas[info->isa];
    struct instruction instruction = classify(info, isa);
    struct instruction_class class = instruction_class_of(isa, instruction.waypoint);
    info->type = class.type;
    info->sub_type = class.subtype;
    info->instr_size = instruction.size;
    info->is_link = waypoint_is_call(instruction.waypoint);
    info->is_conditional = instruction.conditional;
    info->next_isa = info->isa;
    if (waypoint_is_direct(instruction.waypoint)) {
        info->branch_addr = instruction.target & ~UINT64_C(1);
        if (isa != CW_ISA_A64)
            info->next_isa = instruction.target & 1 ? ocsd_isa_thumb2 : ocsd_isa_arm;
    }

    unsigned it_left = 0;
#if HAS_ALL_OF_1_8
    it_left = info->track_it_block && isa == CW_ISA_T32 ? info->thumb_it_conditions : 0;
#endif
    info->is_conditional |= it_left > 0;
    info->thumb_it_conditions = it_left ? it_left - 1 : instruction.it_length;
    return OCSD_OK;
}

static ocsd_err_t read_memory(const void *context, ocsd_vaddr_t address, uint8_t id,
                              ocsd_mem_space_acc_t space, uint32_t *size, uint8_t *bytes)
{
    const struct tree_handle *handle = ((const struct api_decoder *)context)->handle;
    *size = memory_read(&handle->memory, (struct read_origin){id, space}, address, *size, bytes);
    return OCSD_OK;
}

static void give_to_monitor(const void *context, ocsd_datapath_op_t operation,
                            ocsd_trc_index_t index, const void *packet, uint32_t size,
                            const uint8_t *bytes)
{
    struct packet_notice notice = {(enum operation)operation, index, NULL, bytes, size};
    packet_callback_run(&((const struct api_decoder *)context)->monitor, &notice, packet);
}

static ocsd_datapath_resp_t give_to_sink(const void *context, ocsd_datapath_op_t operation,
                                         ocsd_trc_index_t index, const void *packet)
{
    struct packet_notice notice = {(enum operation)operation, index, NULL, NULL, 0};
    return packet_callback_run(&((const struct api_decoder *)context)->sink, &notice, packet);
}

static enum response take_bytes(void *self, enum operation operation, uint64_t index,
                                const uint8_t *bytes, uint32_t size, uint32_t *used)
{
    const ocsd_extern_dcd_inst_t *instance = &((struct api_decoder *)self)->instance;
    return (enum response)instance->fn_data_in(
        instance->decoder_handle, (ocsd_datapath_op_t)operation, index, size, bytes, used);
}

ocsd_err_t custom_start(struct api_decoder *decoder, const ocsd_extern_dcd_fact_t *factory,
                        int flags, const void *configuration)
{
    const ocsd_extern_dcd_inst_t *instance = &decoder->instance;
    decoder->factory = *factory;
    decoder->services = (ocsd_extern_dcd_cb_fns){
        .fn_gen_elem_out = give_element,
        .fn_log_error = give_error,
        .fn_log_msg = give_message,
        .fn_arm_instruction_decode = decode_instruction,
        .fn_memory_access = read_memory,
        .fn_packet_mon = give_to_monitor,
        .fn_packet_data_sink = give_to_sink,
        .lib_context = decoder,
    };
    flags |= decoder->handle->framed ? OCSD_CREATE_FLG_INST_ID : 0;
    ocsd_err_t error =
        factory->createDecoder(flags, configuration, &decoder->services, &decoder->instance);
    if (error)
        return error;

    decoder->protocol = factory->protocol_id;
    if (!instance->fn_data_in || !instance->fn_update_pkt_mon || !instance->decoder_handle)
        error = OCSD_ERR_INVALID_PARAM_VAL;
    else
        tree_add_custom_decoder(decoder->handle->tree, decoder->number,
                                (struct byte_output){take_bytes, decoder});
    if (error)
        decoder_end(decoder);
    return error;
}

void custom_update(struct api_decoder *decoder)
{
    decoder->instance.fn_update_pkt_mon(
        decoder->instance.decoder_handle,
        (decoder->monitor.decoder ? OCSD_CUST_DCD_PKT_CB_USE_MON : 0) |
            (decoder->sink.decoder ? OCSD_CUST_DCD_PKT_CB_USE_SINK : 0));
}
