/* The peer of examples/afl.c: the same input and the same map, from one OpenCSD decode tree.
 *
 *     opencsd-afl ELF... < RUNS */
#include <opencsd/c_api/opencsd_c_api.h>

#include "../examples/edge_map.h"
#include "mapped_file.h"

static struct fuzzer fuzzer;
static uint64_t indirect_branch; /* that waits for its target, or 0 */

static void reach(uint64_t address)
{
    if (indirect_branch)
        add_indirect(&fuzzer, indirect_branch, address, 1);
    indirect_branch = 0;
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
                                         const uint8_t id, const ocsd_generic_trace_elem *element)
{
    (void)context, (void)index, (void)id;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
        uint64_t last = element->en_addr - element->last_instr_sz;
        reach(element->st_addr);
        if (element->last_instr_cond)
            add_conditional(&fuzzer, last, element->last_instr_exec, 1);
        if (element->last_i_type == OCSD_INSTR_BR_INDIRECT && element->last_instr_exec)
            indirect_branch = last;
    } else if (element->elem_type != OCSD_GEN_TRC_ELEM_PE_CONTEXT) {
        indirect_branch = 0;
    }
    return OCSD_RESP_CONT;
}

/* The code of these files is as far from their bases as it is from their starts. */
static void place_images(dcd_tree_handle_t tree, const struct image *images)
{
    for (size_t i = 0; i < fuzzer.image_count; i++)
        if (ocsd_dt_add_buffer_mem_acc(tree, fuzzer.bases[i], OCSD_MEM_SPACE_ANY, images[i].bytes,
                                       images[i].size & ~1U))
            errx(1, "cannot add the images");
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > MOST_IMAGES + 1)
        errx(2, "usage: ELF... < RUNS");
    struct image images[MOST_IMAGES] = {0};
    fuzzer.image_count = argc - 1;
    for (int i = 1; i < argc; i++)
        images[i - 1] = map_file(argv[i], 0);

    ocsd_etmv4_cfg source = {.reg_traceidr = 0x10,
                             .reg_idr0 = 0x28000ea1,
                             .reg_idr1 = 0x4100f403,
                             .reg_idr2 = 0x488,
                             .arch_ver = ARCH_V8,
                             .core_prof = profile_CortexA};
    dcd_tree_handle_t tree =
        ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    unsigned char id;
    if (ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER, &source,
                               &id))
        errx(1, "cannot make a decoder");
    ocsd_dt_set_gen_elem_outfn(tree, take_element, NULL);
    while (next_run(&fuzzer)) {
        place_images(tree, images);
        uint32_t used = 0;
        ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, fuzzer.trace_size, fuzzer.trace, &used);
        if (used != fuzzer.trace_size)
            errx(1, "decoding stopped at byte %u", used);
        ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
        ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
        for (size_t i = 0; i < fuzzer.image_count; i++)
            ocsd_dt_remove_mem_acc(tree, fuzzer.bases[i], OCSD_MEM_SPACE_ANY);
        end_run(&fuzzer);
    }
    ocsd_destroy_dcd_tree(tree);
    print_summary(&fuzzer);
    return 0;
}
