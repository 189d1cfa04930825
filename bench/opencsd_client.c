/* The benchmark's peer: the least that a C client of OpenCSD can do with every element.
 *
 *     opencsd-client buffers|callback framed|bare TRACE [SOURCE | FILE@ADDRESS]...
 *
 * A SOURCE is PROTOCOL=ID,REGISTER,..., with the registers in the order that add_source reads. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <opencsd/c_api/opencsd_c_api.h>

#include "answer.h"
#include "mapped_file.h"

static struct image images[64];
static size_t image_count;
static struct answer answer;

static uint32_t read_memory(const void *context, const ocsd_vaddr_t address,
                            const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *bytes)
{
    (void)context, (void)space;
    for (const struct image *image = images; image < images + image_count; image++) {
        uint64_t offset = address - image->address;
        if (offset < image->size) {
            uint32_t size = image->size - offset < wanted ? image->size - offset : wanted;
            memcpy(bytes, image->bytes + offset, size);
            return size;
        }
    }
    return 0;
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
                                         const uint8_t id, const ocsd_generic_trace_elem *element)
{
    (void)context, (void)index, (void)id;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
        answer_add_range(&answer, element->st_addr, element->en_addr, element->num_instr_range);
    } else if (element->elem_type == OCSD_GEN_TRC_ELEM_SWTRACE &&
               element->sw_trace_info.swt_payload_num_packets) {
        uint64_t value = 0;
        memcpy(&value, element->ptr_extended_data,
               (element->sw_trace_info.swt_payload_pkt_bitsize + 7) / 8);
        answer_add_stimulus(&answer, value, element->sw_trace_info.swt_channel_id);
    }
    return OCSD_RESP_CONT;
}

static void add_source(dcd_tree_handle_t tree, const char *protocol, char *numbers)
{
    uint32_t n[6] = {0};
    for (size_t i = 0; i < 6 && numbers; i++)
        n[i] = strtoul(strsep(&numbers, ","), NULL, 0);
    ocsd_etmv4_cfg etm4 = {.reg_traceidr = n[0],
                           .reg_configr = n[1],
                           .reg_idr0 = n[2],
                           .reg_idr1 = n[3],
                           .reg_idr2 = n[4],
                           .reg_idr8 = n[5],
                           .arch_ver = ARCH_V8,
                           .core_prof = profile_CortexA};
    ocsd_ete_cfg ete = {.reg_traceidr = n[0],
                        .reg_configr = n[1],
                        .reg_idr0 = n[2],
                        .reg_idr1 = n[3],
                        .reg_idr2 = n[4],
                        .reg_idr8 = n[5],
                        .reg_devarch = 0x47705a13,
                        .arch_ver = ARCH_AA64,
                        .core_prof = profile_CortexA};
    ocsd_etmv3_cfg etm3 = {.reg_trc_id = n[0],
                           .reg_ctrl = n[1],
                           .reg_idr = n[2],
                           .reg_ccer = n[3],
                           .arch_ver = ARCH_V7,
                           .core_prof = profile_CortexA};
    ocsd_ptm_cfg ptm = {.reg_trc_id = n[0],
                        .reg_ctrl = n[1],
                        .reg_idr = n[2],
                        .reg_ccer = n[3],
                        .arch_ver = ARCH_V7,
                        .core_prof = profile_CortexA};
    ocsd_stm_cfg stm = {.reg_tcsr = n[0] << 16, .reg_feat3r = 0x7f, .reg_devid = 0x10000};
    const void *configuration = !strcmp(protocol, OCSD_BUILTIN_DCD_ETMV4I)  ? (void *)&etm4
                                : !strcmp(protocol, OCSD_BUILTIN_DCD_ETE)   ? (void *)&ete
                                : !strcmp(protocol, OCSD_BUILTIN_DCD_ETMV3) ? (void *)&etm3
                                : !strcmp(protocol, OCSD_BUILTIN_DCD_PTM)   ? (void *)&ptm
                                                                            : (void *)&stm;
    unsigned char id;
    if (ocsd_dt_create_decoder(tree, protocol, OCSD_CREATE_FLG_FULL_DECODER, configuration, &id))
        errx(1, "cannot make a decoder for %s", protocol);
}

static void add_memory(dcd_tree_handle_t tree, int by_callback)
{
    ocsd_err_t error = OCSD_OK;
    if (by_callback)
        error = ocsd_dt_add_callback_mem_acc(tree, 0, -1, OCSD_MEM_SPACE_ANY, read_memory, NULL);
    for (size_t i = 0; !by_callback && !error && i < image_count; i++)
        error = ocsd_dt_add_buffer_mem_acc(tree, images[i].address, OCSD_MEM_SPACE_ANY,
                                           images[i].bytes, images[i].size);
    if (error)
        errx(1, "cannot add the images");
}

static void decode(dcd_tree_handle_t tree, struct image trace)
{
    enum {
        PIECE = 1 << 20
    };
    for (uint64_t done = 0; done < trace.size;) {
        uint32_t used = 0, size = trace.size - done < PIECE ? trace.size - done : PIECE;
        ocsd_datapath_resp_t response =
            ocsd_dt_process_data(tree, OCSD_OP_DATA, done, size, trace.bytes + done, &used);
        if (OCSD_DATA_RESP_IS_FATAL(response) || !used)
            errx(1, "decoding stopped at byte %" PRIu64, done + used);
        done += used;
    }
    ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        errx(2, "usage: buffers|callback framed|bare TRACE [SOURCE | FILE@ADDRESS]...");
    dcd_tree_handle_t tree = ocsd_create_dcd_tree(
        strcmp(argv[2], "bare") ? OCSD_TRC_SRC_FRAME_FORMATTED : OCSD_TRC_SRC_SINGLE,
        OCSD_DFRMTR_FRAME_MEM_ALIGN);
    for (int i = 4; i < argc; i++) {
        char *address = strrchr(argv[i], '@'), *rest = argv[i];
        if (!address) {
            const char *protocol = strsep(&rest, "=");
            add_source(tree, protocol, rest);
        } else if (image_count < sizeof images / sizeof *images) {
            *address = '\0';
            images[image_count++] = map_file(argv[i], strtoull(address + 1, NULL, 0));
        }
    }
    add_memory(tree, !strcmp(argv[1], "callback"));
    ocsd_dt_set_gen_elem_outfn(tree, take_element, NULL);
    decode(tree, map_file(argv[3], 0));
    ocsd_destroy_dcd_tree(tree);
    answer_print(&answer);
    return 0;
}
