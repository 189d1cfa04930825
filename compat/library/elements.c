/* Generic elements, to and from OpenCSD's struct. */
#include <stdio.h>

#include "library/library.h"
#include "library/members.h"
#include "library/range_kind.h"

/* clang-format off */
#define COMMON(X) \
    X(isa, isa) X(start, st_addr) X(end, en_addr) X(timestamp, timestamp) X(cycles, cycle_count) \
    X(last_type, last_i_type) X(last_subtype, last_i_subtype) X(last_size, last_instr_sz) \
    X(last_executed, last_instr_exec) X(last_conditional, last_instr_cond) \
    X(has_cycles, has_cc) X(has_timestamp, has_ts) X(frequency_changed, cpu_freq_change) \
    X(has_return_address, excep_ret_addr) X(at_target, excep_ret_addr_br_tgt) \
    X(data_marker, excep_data_marker) \
    X(context.security, context.security_level) X(context.aarch64, context.bits64) \
    X(context.level, context.exception_level) X(context.has_level, context.el_valid) \
    X(context.context_id, context.context_id) X(context.has_context_id, context.ctxt_id_valid) \
    X(context.vmid, context.vmid) X(context.has_vmid, context.vmid_valid)

#define STM(X) \
    X(stm.master, sw_trace_info.swt_master_id) X(stm.channel, sw_trace_info.swt_channel_id) \
    X(stm.has_master, sw_trace_info.swt_id_valid) \
    X(stm.bits, sw_trace_info.swt_payload_pkt_bitsize) \
    X(stm.marked, sw_trace_info.swt_marker_packet) X(stm.has_timestamp, sw_trace_info.swt_has_timestamp) \
    X(stm.master_error, sw_trace_info.swt_master_err) \
    X(stm.global_error, sw_trace_info.swt_global_err) \
    X(stm.trigger, sw_trace_info.swt_trigger_event) X(stm.frequency, sw_trace_info.swt_frequency)

#if HAS_INSTRUMENTATION
#define INSTRUMENTATION(X) \
    X(instrumentation.exception_level, sw_ite.el) X(instrumentation.value, sw_ite.value)
#else
#define INSTRUMENTATION(X)
#endif

#if HAS_ITM
#define ITM(X) \
    X(itm.kind, swt_itm.pkt_type) X(itm.source, swt_itm.payload_src_id) \
    X(itm.size, swt_itm.payload_size) X(itm.value, swt_itm.value) \
    X(itm.overflowed, swt_itm.overflow)
#else
#define ITM(X)
#endif

#define PAYLOAD(X) \
    switch (ours->type) { \
    case GENERIC_EVENT: \
        X(event.kind, trace_event.ev_type) X(event.number, trace_event.ev_number) break; \
    case GENERIC_MARKER: \
        X(marker.kind, sync_marker.type) X(marker.value, sync_marker.value) break; \
    case GENERIC_STM: STM(X) break; \
    case GENERIC_INSTRUMENTATION: INSTRUMENTATION(X) break; \
    case GENERIC_ITM: ITM(X) break; \
    default: X(number, exception_number) \
    }
/* clang-format on */

static bool has_unsync_reason(const struct generic_element *element)
{
    return element->type == GENERIC_NO_SYNC || element->type == GENERIC_END;
}

static void export_element(const struct generic_element *ours, struct api_decoder *decoder)
{
    ocsd_generic_trace_elem *theirs = &decoder->element;
    memset(theirs, 0, sizeof *theirs);
    theirs->elem_type = ours->type;
    COMMON(EXPORT)
    PAYLOAD(EXPORT)
#if HAS_ALL_OF_1_8
    theirs->excep_M_tail_chain = ours->tail_chained;
#endif
    if (ours->type == GENERIC_STM && ours->stm.bits) {
        decoder->payload = ours->stm.value;
        theirs->ptr_extended_data = &decoder->payload;
        theirs->extended_data = theirs->sw_trace_info.swt_payload_num_packets = 1;
    }
    /* Older headers have no reason for a bad image. Counting back from UNSYNC_EOT gives them the
     * one for a bad packet instead. */
    if (has_unsync_reason(ours) && ours->number > UNSYNC_FOR_BAD_PACKET)
        theirs->unsync_eot_info = UNSYNC_EOT - (UNSYNC_AT_END - ours->number);
}

static void import_element(const ocsd_generic_trace_elem *theirs, struct generic_element *ours)
{
    unsigned type = theirs->elem_type;
    *ours = (struct generic_element){
        .type = type < OCSD_GEN_TRC_ELEM_CUSTOM
                    ? type
                    : GENERIC_CUSTOM + (type > OCSD_GEN_TRC_ELEM_CUSTOM),
    };
    COMMON(IMPORT)
    PAYLOAD(IMPORT)
    if (ours->type == GENERIC_STM && theirs->ptr_extended_data)
        ours->stm.value = load(theirs->ptr_extended_data, MIN((ours->stm.bits + 7) / 8, 8));
    if (has_unsync_reason(ours) && theirs->unsync_eot_info == UNSYNC_EOT)
        ours->number = UNSYNC_AT_END;
}

static enum response give_element(void *self, unsigned number, uint8_t id, uint64_t index,
                                  const struct generic_element *element)
{
    const struct tree_handle *handle = self;
    struct api_decoder *decoder = handle->decoders[number];
    /* Older headers have no element type for this. */
    if (element->type >= OCSD_GEN_TRC_ELEM_CUSTOM)
        return RESPONSE_CONTINUE;
    export_element(element, decoder);
    return (enum response)handle->take_element(handle->element_context, index, id,
                                               &decoder->element);
}

/* The members of a range's element that its last instruction decides. The first three lie together
 * in the element, so all four are copied there at once, and the last is then overwritten. */
static struct range_members {
    ocsd_instr_type type;
    ocsd_instr_subtype subtype;
    uint32_t flag_bits;
    ocsd_isa isa;
} range_members[1 << RANGE_KIND_BITS];
_Static_assert(offsetof(ocsd_generic_trace_elem, num_instr_range) -
                       offsetof(ocsd_generic_trace_elem, last_i_type) ==
                   offsetof(struct range_members, isa),
               "the element has them in this order");

__attribute__((constructor)) static void tabulate_range_members(void)
{
    for (unsigned i = 0; i < RANGE_KIND_COUNT; i++) {
        cw_range range = range_of_kind(i);
        struct generic_element ours = {0};
        struct api_decoder decoder;
        const ocsd_generic_trace_elem *theirs = &decoder.element;
        generic_set_range(&ours, &range);
        export_element(&ours, &decoder);
        range_members[range_kind_slot(&range)] = (struct range_members){
            theirs->last_i_type, theirs->last_i_subtype, theirs->flag_bits, theirs->isa};
    }
}

ALWAYS_INLINE void export_range(const cw_range *range, ocsd_generic_trace_elem *element)
{
    const struct range_members *members = &range_members[range_kind_slot(range)];
    char *bytes = (char *)element;
    element->isa = members->isa;
    memcpy(bytes + offsetof(ocsd_generic_trace_elem, st_addr), range, 2 * sizeof range->start);
    memcpy(bytes + offsetof(ocsd_generic_trace_elem, last_i_type), members, sizeof *members);
    element->num_instr_range = range->instructions;
}

/* Nearly all elements go out through this loop. Only the members that change are written. */
static enum response give_ranges(void *self, const cw_event **next)
{
    const struct tree_handle *handle = self;
    const cw_event *event = *next;
    const uint32_t range_heading = event_heading(event);
    ocsd_generic_trace_elem *element = &handle->decoders[event->source]->element;
    ocsd_datapath_resp_t response;
    do {
        element->elem_type = OCSD_GEN_TRC_ELEM_INSTR_RANGE;
        do {
            export_range(&event->range, element);
            response =
                handle->take_element(handle->element_context, event->offset, event->id, element);
            event++;
        } while (LIKELY(response == OCSD_RESP_CONT) &&
                 LIKELY(event_heading(event) == range_heading));

        while (response == OCSD_RESP_CONT && event->type == CW_EVENT_CYCLES &&
               event->source == event[-1].source) {
            element->elem_type = OCSD_GEN_TRC_ELEM_CYCLE_COUNT;
            element->flag_bits = 0;
            element->has_cc = 1;
            element->cycle_count = event->cycles.count;
            response =
                handle->take_element(handle->element_context, event->offset, event->id, element);
            event++;
        }
    } while (response == OCSD_RESP_CONT && event_heading(event) == range_heading);
    *next = event;
    return (enum response)response;
}

static void give_problem(void *self, const struct decode_problem *problem)
{
    char message[4 * LINE_CAPACITY];
    (void)self;
    snprintf(message, sizeof message, "%s\n", problem->message);
    log_error(PROBLEM_SOURCE, problem->warning ? OCSD_ERR_SEV_WARN : OCSD_ERR_SEV_ERROR,
              problem_code(problem->kind), problem->index, problem->id, message);
}

static ocsd_datapath_resp_t refuse_element(const void *context, ocsd_trc_index_t index, uint8_t id,
                                           const ocsd_generic_trace_elem *element)
{
    (void)context, (void)element;
    log_error(PROBLEM_SOURCE, OCSD_ERR_SEV_ERROR, OCSD_ERR_NOT_INIT, index, id,
              "A full decoder needs ocsd_dt_set_gen_elem_outfn or ocsd_dt_set_gen_elem_printer.\n");
    return OCSD_RESP_FATAL_NOT_INIT;
}

struct tree_client library_client(struct tree_handle *handle)
{
    handle->take_element = refuse_element;
    return (struct tree_client){handle, give_element, give_ranges, give_problem};
}

ocsd_err_t ocsd_dt_set_gen_elem_outfn(dcd_tree_handle_t handle, FnTraceElemIn pFn,
                                      const void *p_context)
{
    struct tree_handle *self = handle;
    if (!self)
        return OCSD_ERR_NOT_INIT;
    self->take_element = pFn ? pFn : refuse_element;
    self->element_context = p_context;
    return OCSD_OK;
}

static ocsd_datapath_resp_t print_element(const void *context, ocsd_trc_index_t index, uint8_t id,
                                          const ocsd_generic_trace_elem *element)
{
    char line[LINE_CAPACITY];
    struct generic_element ours;
    import_element(element, &ours);
    *put_element_line(line, index, id, &ours) = '\0';
    log_print(context, line);
    return OCSD_RESP_CONT;
}

ocsd_err_t ocsd_dt_set_gen_elem_printer(dcd_tree_handle_t handle)
{
    return ocsd_dt_set_gen_elem_outfn(handle, print_element, handle);
}

ocsd_err_t ocsd_gen_elem_str(const ocsd_generic_trace_elem *p_pkt, char *buffer, int buffer_size)
{
    char text[LINE_CAPACITY];
    struct generic_element ours;
    if (!p_pkt || buffer_size < 2)
        return OCSD_ERR_INVALID_PARAM_VAL;
    import_element(p_pkt, &ours);
    *put_element(text, &ours) = '\0';
    return give_text(buffer, buffer_size, text);
}

void ocsd_gen_elem_init(ocsd_generic_trace_elem *p_pkt, ocsd_gen_trc_elem_t elem_type)
{
    p_pkt->elem_type = elem_type;
    p_pkt->flag_bits = 0;
    p_pkt->ptr_extended_data = NULL;
}
