/* The functions that make and remove a tree's decoders, and give their statistics. */
#include <stdlib.h>

#include "library/library.h"
#include "protocol/architecture.h"

static cw_core_profile core_of(ocsd_core_profile_t profile)
{
    return profile == profile_CortexM   ? CW_CORE_M
           : profile == profile_CortexR ? CW_CORE_R
                                        : CW_CORE_A;
}

/* Two pairs of configurations have the same members under different types. */

#define ETM4_SOURCE(name, configuration)                                     \
    (cw_source)                                                              \
    {                                                                        \
        .protocol = (name), .id = bits((configuration)->reg_traceidr, 6, 0), \
        .core = core_of((configuration)->core_prof), .registers = {          \
            [CW_TRCCONFIGR] = (configuration)->reg_configr,                  \
            [CW_TRCIDR0] = (configuration)->reg_idr0,                        \
            [CW_TRCIDR1] = (configuration)->reg_idr1,                        \
            [CW_TRCIDR2] = (configuration)->reg_idr2,                        \
            [CW_TRCIDR8] = (configuration)->reg_idr8                         \
        }                                                                    \
    }

#define ARMV7_SOURCE(name, configuration)                                  \
    (cw_source)                                                            \
    {                                                                      \
        .protocol = (name), .id = bits((configuration)->reg_trc_id, 6, 0), \
        .core = core_of((configuration)->core_prof), .registers = {        \
            [CW_ETMCR] = (configuration)->reg_ctrl,                        \
            [CW_ETMIDR] = (configuration)->reg_idr,                        \
            [CW_ETMCCER] = (configuration)->reg_ccer                       \
        }                                                                  \
    }

static cw_source describe_etm4(const void *configuration)
{
    const ocsd_etmv4_cfg *etm4 = configuration;
    return ETM4_SOURCE(CW_PROTOCOL_ETM4, etm4);
}

static cw_source describe_ete(const void *configuration)
{
    const ocsd_ete_cfg *ete = configuration;
    cw_source source = ETM4_SOURCE(CW_PROTOCOL_ETE, ete);
    source.registers[CW_TRCDEVARCH] = ete->reg_devarch;
    source.protocol = source_true_protocol(&source);
    return source;
}

/* perf gives neither ETMIDR nor ETMCCER. 64-bit timestamps are assumed then, because their parser
 * also reads the 48-bit ones (IHI 0014, 7.7.4). */
static cw_source complete_armv7(cw_source source)
{
    enum {
        LONG_BINARY_TIMESTAMPS = 1 << 22 | 3 << 28,
        PTM_1_1 = 1 << 4,
    };
    if (!source.registers[CW_ETMIDR] && !source.registers[CW_ETMCCER]) {
        source.registers[CW_ETMCCER] = LONG_BINARY_TIMESTAMPS;
        source.registers[CW_ETMIDR] = source.protocol == CW_PROTOCOL_PTM ? PTM_1_1 : 0;
    }
    return source;
}

static cw_source describe_etm3(const void *configuration)
{
    const ocsd_etmv3_cfg *etm3 = configuration;
    return complete_armv7(ARMV7_SOURCE(CW_PROTOCOL_ETM3, etm3));
}

static cw_source describe_ptm(const void *configuration)
{
    const ocsd_ptm_cfg *ptm = configuration;
    return complete_armv7(ARMV7_SOURCE(CW_PROTOCOL_PTM, ptm));
}

static cw_source describe_stm(const void *configuration)
{
    uint32_t control = ((const ocsd_stm_cfg *)configuration)->reg_tcsr;
    return (cw_source){
        .protocol = CW_PROTOCOL_STM, .id = bits(control, 22, 16), .registers[CW_STMTCSR] = control};
}

#if HAS_ITM
static cw_source describe_itm(const void *configuration)
{
    uint32_t control = ((const ocsd_itm_cfg *)configuration)->reg_tcr;
    return (cw_source){
        .protocol = CW_PROTOCOL_ITM, .id = bits(control, 22, 16), .registers[CW_ITMTCR] = control};
}
#endif

static const struct built_in_protocol {
    const char *name;
    ocsd_trace_protocol_t protocol;
    cw_source (*describe)(const void *configuration);
} built_ins[] = {
    {OCSD_BUILTIN_DCD_ETMV4I, OCSD_PROTOCOL_ETMV4I, describe_etm4},
    {OCSD_BUILTIN_DCD_ETE, OCSD_PROTOCOL_ETE, describe_ete},
    {OCSD_BUILTIN_DCD_ETMV3, OCSD_PROTOCOL_ETMV3, describe_etm3},
    {OCSD_BUILTIN_DCD_PTM, OCSD_PROTOCOL_PTM, describe_ptm},
    {OCSD_BUILTIN_DCD_STM, OCSD_PROTOCOL_STM, describe_stm},
#if HAS_ITM
    {OCSD_BUILTIN_DCD_ITM, OCSD_PROTOCOL_ITM, describe_itm},
#endif
};

static const struct built_in_protocol *built_in_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (strcmp(name, built_ins[i].name) == 0)
            return &built_ins[i];
    return NULL;
}

bool is_built_in(const char *name)
{
    return built_in_named(name);
}

struct api_decoder *decoder_of(const struct tree_handle *handle, uint8_t id)
{
    unsigned number = handle ? tree_decoder_number(handle->tree, id) : CW_TRACE_ID_COUNT;
    struct api_decoder *decoder = number < CW_TRACE_ID_COUNT ? handle->decoders[number] : NULL;
    return decoder && decoder->protocol != OCSD_PROTOCOL_UNKNOWN ? decoder : NULL;
}

/* Allocates the decoder for a trace ID. The caller sets its protocol. */
static ocsd_err_t allocate_decoder(struct tree_handle *handle, uint8_t id, int flags,
                                   struct api_decoder **decoder)
{
    unsigned number = tree_decoder_number(handle->tree, id);
    if (number >= CW_TRACE_ID_COUNT)
        return OCSD_ERR_INVALID_ID;
    if (decoder_of(handle, id))
        return OCSD_ERR_ATTACH_TOO_MANY;
    *decoder = handle->decoders[number];
    if (!*decoder && !(*decoder = handle->decoders[number] = malloc(sizeof **decoder)))
        return OCSD_ERR_MEM;
    **decoder = (struct api_decoder){
        .handle = handle, .number = number, .full = flags & OCSD_CREATE_FLG_FULL_DECODER};
    return memory_add_decoder(&handle->memory, number, id) ? OCSD_OK : OCSD_ERR_MEM;
}

static ocsd_err_t start_built_in(struct tree_handle *handle,
                                 const struct built_in_protocol *built_in, int flags,
                                 const void *configuration, unsigned char *id)
{
    struct api_decoder *decoder;
    cw_source source = built_in->describe(configuration);
    ocsd_err_t error = allocate_decoder(handle, source.id, flags, &decoder);
    if (error)
        return error;
    if (!tree_add_decoder(handle->tree, &source, flags))
        return OCSD_ERR_MEM;
    decoder->protocol = built_in->protocol;
    *id = source.id;
    return OCSD_OK;
}

ocsd_err_t ocsd_dt_create_decoder(dcd_tree_handle_t handle, const char *decoder_name,
                                  int create_flags, const void *decoder_cfg, unsigned char *pCSID)
{
    if (!handle || !decoder_name || !pCSID)
        return OCSD_ERR_INVALID_PARAM_VAL;
    const struct built_in_protocol *built_in = built_in_named(decoder_name);
    if (built_in)
        return decoder_cfg ? start_built_in(handle, built_in, create_flags, decoder_cfg, pCSID)
                           : OCSD_ERR_INVALID_PARAM_VAL;

    struct api_decoder *decoder;
    const ocsd_extern_dcd_fact_t *factory = custom_factory(decoder_name);
    if (!factory)
        return OCSD_ERR_DCDREG_NAME_UNKNOWN;
    ocsd_err_t error = factory->csidFromConfig(decoder_cfg, pCSID);
    if (!error)
        error = allocate_decoder(handle, *pCSID, create_flags, &decoder);
    return error ? error : custom_start(decoder, factory, create_flags, decoder_cfg);
}

void decoder_end(struct api_decoder *decoder)
{
    if (OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol))
        decoder->factory.destroyDecoder(decoder->instance.decoder_handle);
    decoder->protocol = OCSD_PROTOCOL_UNKNOWN;
}

ocsd_err_t ocsd_dt_remove_decoder(dcd_tree_handle_t handle, unsigned char CSID)
{
    const struct tree_handle *self = handle;
    if (!self || (self->framed && !OCSD_IS_VALID_CS_SRC_ID(CSID)))
        return OCSD_ERR_INVALID_ID;
    struct api_decoder *decoder = decoder_of(self, CSID);
    if (decoder) {
        tree_remove_decoder(self->tree, decoder->number);
        decoder_end(decoder);
    }
    return OCSD_OK;
}

ocsd_err_t ocsd_dt_get_decode_stats(dcd_tree_handle_t handle, unsigned char CSID,
                                    ocsd_decode_stats_t **p_stats_block)
{
    struct api_decoder *decoder = decoder_of(handle, CSID);
    if (!decoder || OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol) || !p_stats_block)
        return OCSD_ERR_INVALID_PARAM_VAL;
    struct decoder_statistics own = tree_decoder_statistics(decoder->handle->tree, decoder->number);
    struct frame_statistics frames = tree_frame_statistics(decoder->handle->tree);
    decoder->statistics = (ocsd_decode_stats_t){
        .version = OCSD_VER_NUM,
        .revision = OCSD_STATS_REVISION,
        .channel_total = own.bytes,
        .channel_unsynced = own.unsynchronised,
        .bad_header_errs = own.bad_headers,
        .bad_sequence_errs = own.bad_sequences,
        .demux = {.valid_id_bytes = frames.decoded,
                  .no_id_bytes = frames.undecoded,
                  .reserved_id_bytes = frames.reserved,
                  .frame_bytes = frames.framing},
    };
    *p_stats_block = &decoder->statistics;
    return OCSD_OK;
}

ocsd_err_t ocsd_dt_reset_decode_stats(dcd_tree_handle_t handle, unsigned char CSID)
{
    const struct api_decoder *decoder = decoder_of(handle, CSID);
    if (!decoder || OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol))
        return OCSD_ERR_INVALID_PARAM_VAL;
    tree_clear_statistics(decoder->handle->tree, decoder->number);
    return OCSD_OK;
}
