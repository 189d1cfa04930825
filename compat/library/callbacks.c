/* Packet sinks and monitors, the client's or the library's printers. */
#include "library/library.h"

static void print(const struct packet_callback *callback, const struct packet_notice *notice,
                  const void *packet)
{
    char line[2 * LINE_CAPACITY], *at;
    if (notice->packet || notice->operation != OPERATION_DATA) {
        at = put_packet_line(line, callback->printed_id, notice);
    } else {
        at = put_packet_prefix(line, callback->printed_id, notice);
        ocsd_pkt_str(callback->decoder->protocol, packet, at, LINE_CAPACITY);
        at = put_text(strchr(at, '\0'), "\n");
    }
    *at = '\0';
    log_print(callback->decoder->handle, line);
}

ocsd_datapath_resp_t packet_callback_run(const struct packet_callback *callback,
                                         const struct packet_notice *notice, const void *packet)
{
    ocsd_datapath_op_t operation = (ocsd_datapath_op_t)notice->operation;
    if (callback->sink)
        return callback->sink(callback->context, operation, notice->index, packet);
    if (callback->monitor)
        callback->monitor(callback->context, operation, notice->index, packet, notice->size,
                          notice->bytes);
    else if (callback->decoder)
        print(callback, notice, packet);
    return OCSD_RESP_CONT;
}

static enum response take_packet(void *self, const struct packet_notice *notice)
{
    const struct packet_callback *callback = self;
    union opencsd_packet packet;
    bool exported = notice->packet && (callback->sink || callback->monitor);
    if (exported)
        packet_export(notice->packet, &packet);
    return (enum response)packet_callback_run(callback, notice, exported ? &packet : NULL);
}

static ocsd_err_t attach(struct api_decoder *decoder, bool monitor, struct packet_callback callback)
{
    struct packet_callback *place = monitor ? &decoder->monitor : &decoder->sink;
    bool custom = OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol);
    /* A full decoder consumes its own packets, so it can have only a monitor. */
    if (!monitor && decoder->full && !custom)
        return OCSD_ERR_INVALID_PARAM_TYPE;
    *place = callback;
    place->decoder = decoder;

    struct packet_output output = {take_packet, place};
    if (custom)
        custom_update(decoder);
    else if (monitor)
        tree_set_monitor(decoder->handle->tree, decoder->number, output);
    else
        tree_set_sink(decoder->handle->tree, decoder->number, output);
    return OCSD_OK;
}

ocsd_err_t ocsd_dt_attach_packet_callback(dcd_tree_handle_t handle, unsigned char CSID,
                                          ocsd_c_api_cb_types callback_type,
                                          void *p_fn_callback_data, const void *p_context)
{
    struct api_decoder *decoder = decoder_of(handle, CSID);
    bool monitor = callback_type == OCSD_C_API_CB_PKT_MON;
    if (!decoder)
        return OCSD_ERR_INVALID_ID;
    if (!p_fn_callback_data || (!monitor && callback_type != OCSD_C_API_CB_PKT_SINK))
        return OCSD_ERR_INVALID_PARAM_VAL;
    return attach(decoder, monitor,
                  (struct packet_callback){
                      .sink = monitor ? NULL : (FnDefPktDataIn)p_fn_callback_data,
                      .monitor = monitor ? (FnDefPktDataMon)p_fn_callback_data : NULL,
                      .context = p_context,
                  });
}

ocsd_err_t ocsd_dt_set_pkt_protocol_printer(dcd_tree_handle_t handle, uint8_t cs_id, int monitor)
{
    struct api_decoder *decoder = decoder_of(handle, cs_id);
    if (!decoder)
        return handle ? OCSD_ERR_INVALID_PARAM_VAL : OCSD_ERR_NOT_INIT;
    return attach(decoder, monitor, (struct packet_callback){.printed_id = cs_id});
}
