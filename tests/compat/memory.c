/* The stand-in's memory: code that changes, files beside callbacks, and awkward callbacks. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compat/harness.h"
#include "library/opencsd.h"

enum {
    PAGE = 4096,
    WORDS = 3 * PAGE / 4,
    PROCESSES = 40,
};

static struct client client;
static struct trace trace;

/* What the callback serves: one image for each context ID. */
static uint32_t images[PROCESSES][WORDS];
static unsigned lengths[PROCESSES], reads;

static uint32_t serve(const uint32_t *words, uint64_t first, uint64_t end, uint64_t address,
                      uint32_t size, uint8_t *bytes)
{
    reads++;
    if (address < first || address >= end)
        return 0;
    size = MIN(size, end - address);
    memcpy(bytes, (const uint8_t *)words + (address - first), size);
    return size;
}

static uint32_t read_process(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                             uint8_t id, uint32_t size, uint8_t *bytes)
{
    (void)context;
    assert_int_equal(space, OCSD_MEM_SPACE_EL1N);
    assert_int_equal(id, TRACE_ID);
    return serve(images[client.context_id], CODE_ADDRESS, CODE_ADDRESS + sizeof *images, address,
                 size, bytes);
}

static void load_program(unsigned process, unsigned length)
{
    write_loop(images[process], lengths[process] = length);
}

static void start(Fn_MemAccID_CB callback)
{
    client_start(&client, false);
    trace.size = reads = 0;
    trace_sync(&trace);
    if (callback)
        assert_false(ocsd_dt_add_callback_trcid_mem_acc(client.tree, 0, UINT64_MAX,
                                                        OCSD_MEM_SPACE_ANY, callback, NULL));
}

static void expect_instructions(uint64_t count)
{
    assert_int_equal(client_decode(&client, &trace), OCSD_RESP_CONT);
    assert_int_equal(client.instructions, count);
    client_close(&client);
}

static ocsd_datapath_resp_t check_length(struct client *self,
                                         const ocsd_generic_trace_elem *element)
{
    uint64_t *seed = self->data;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
        assert_int_equal(element->num_instr_range, lengths[self->context_id]);
    if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT && seed && !random_below(seed, 4))
        load_program(self->context_id, 1 + random_below(seed, random_below(seed, 20) ? 50 : WORDS));
    return seed && !random_below(seed, 50) ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

TEST(two_processes_have_different_code_at_one_address)
{
    start(read_process);
    client.watch = check_length;
    load_program(1, 3);
    load_program(2, 7);
    for (unsigned turn = 0; turn < 200; turn++)
        trace_run(&trace, CODE_ADDRESS, 1 + turn % 2, 100);
    expect_instructions(100 * 100 * (3 + 7));
    /* One read for each turn, and a few to check each new page. */
    assert_in_range(reads, 200, 250);
}

TEST(code_may_change_at_any_context)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        uint64_t sequence = seed, ranges = 0;
        unsigned processes = seed % 3 ? seed % 3 : PROCESSES;
        start(read_process);
        client.watch = check_length;
        client.data = &sequence;
        for (unsigned process = 0; process < processes; process++)
            load_program(process, 1 + process);
        for (unsigned turn = 0; turn < 100; turn++) {
            unsigned laps = 1 + random_below(&sequence, seed % 2 ? 4 : 150);
            trace_run(&trace, CODE_ADDRESS, random_below(&sequence, processes), laps);
            ranges += laps;
        }
        client_decode(&client, &trace);
        assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], ranges);
        client_close(&client);
    }
}

/* Small loops, scattered over more pages than are worth reading at each context. */
enum {
    LOOP_WORDS = 75, /* so that loops straddle lines and pages */
    LOOPS = 600,
};
static uint32_t large_image[LOOPS * LOOP_WORDS];
static unsigned loop_lengths[LOOPS];
static uint64_t bytes_read, monitored_bytes;

static uint32_t read_large(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                           uint8_t id, uint32_t size, uint8_t *bytes)
{
    (void)context, (void)space, (void)id;
    bytes_read += size;
    return serve(large_image, CODE_ADDRESS, CODE_ADDRESS + sizeof large_image, address, size,
                 bytes);
}

static void load_loop(size_t loop, unsigned length)
{
    memset(large_image + loop * LOOP_WORDS, 0, LOOP_WORDS * sizeof *large_image);
    write_loop(large_image + loop * LOOP_WORDS, loop_lengths[loop] = length);
}

static void start_large(bool framed)
{
    client_start(&client, framed);
    assert_false(ocsd_dt_add_callback_trcid_mem_acc(client.tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
                                                    read_large, NULL));
    for (unsigned loop = 0; loop < LOOPS; loop++)
        load_loop(loop, 1 + loop % LOOP_WORDS);
    trace.size = 0;
    trace_sync(&trace);
}

/* Trace On, and then laps of a loop. The context is given again only if `repeats_context`. */
static void trace_loop(uint64_t loop, unsigned laps, bool repeats_context)
{
    enum {
        TRACE_ON = 0x04,
        LONG_ADDRESS = 0x9d,
        CONTEXT_SIZE = 5,
    };
    trace_add(&trace, &(uint8_t){TRACE_ON}, 1);
    size_t header = trace.size;
    trace_run(&trace, CODE_ADDRESS + loop * LOOP_WORDS * 4, 0, 0);
    if (!repeats_context) {
        trace.bytes[header] = LONG_ADDRESS;
        trace.size -= CONTEXT_SIZE;
    }
    while (laps--)
        trace_add(&trace, &(uint8_t){ATOM_E_PACKET}, 1);
}

static ocsd_datapath_resp_t patch_loops(struct client *self, const ocsd_generic_trace_elem *element)
{
    uint64_t *seed = self->data;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
        assert_int_equal(element->num_instr_range,
                         loop_lengths[(element->st_addr - CODE_ADDRESS) / 4 / LOOP_WORDS]);
    if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT)
        for (unsigned patches = random_below(seed, 30); patches; patches--)
            load_loop(random_below(seed, LOOPS), 1 + random_below(seed, LOOP_WORDS));
    return random_below(seed, 200) ? OCSD_RESP_CONT : OCSD_RESP_WAIT;
}

static void count_packet(const void *context, ocsd_datapath_op_t operation, ocsd_trc_index_t index,
                         const void *packet, uint32_t size, const uint8_t *bytes)
{
    (void)context, (void)operation, (void)index, (void)packet, (void)bytes;
    monitored_bytes += size;
}

TEST(a_large_program_may_be_patched_at_a_repeated_context)
{
    static struct trace framed;
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round, ranges = 0;
        bool is_framed = round % 2, is_monitored = round % 3 == 0;
        start_large(is_framed);
        client.watch = patch_loops;
        client.data = &seed;
        for (unsigned run = 0; run < 1500; run++) {
            unsigned laps = 1 + random_below(&seed, run % 50 ? 8 : 700);
            trace_loop(random_below(&seed, LOOPS), laps, !run || !random_below(&seed, 20));
            ranges += laps;
        }
        framed.size = monitored_bytes = 0;
        trace_frame(&trace, TRACE_ID, &framed);
        if (is_monitored)
            assert_false(ocsd_dt_attach_packet_callback(client.tree, TRACE_ID,
                                                        OCSD_C_API_CB_PKT_MON, count_packet, NULL));
        client_decode(&client, is_framed ? &framed : &trace);
        client_operate(&client, OCSD_OP_EOT);

        /* Trace that was decoded twice is given and counted once. */
        ocsd_decode_stats_t *statistics;
        assert_false(ocsd_dt_get_decode_stats(client.tree, TRACE_ID, &statistics));
        assert_in_range(statistics->channel_total, trace.size, trace.size + 14 * is_framed);
        assert_int_equal(monitored_bytes, is_monitored ? statistics->channel_total : 0);
        assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], ranges);
        assert_string_equal(client.log, "");
        client_close(&client);
    }
}

TEST(a_repeated_context_rereads_only_the_code_that_runs)
{
    start_large(false);
    for (unsigned loop = 0; loop < LOOPS; loop++)
        trace_loop(loop, 1, !loop);
    client_decode(&client, &trace);

    trace.size = bytes_read = 0;
    for (unsigned period = 0; period < 100; period++)
        trace_loop(period, 20, true);
    client_decode(&client, &trace);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], LOOPS + 100 * 20);
    assert_in_range(bytes_read, 100 * 4, 100 * PAGE / 2);
    client_close(&client);
}

TEST(stale_code_is_not_called_a_wrong_image)
{
    const uint32_t conditional_branch = 0x54000000;
    start_large(false);
    for (unsigned loop = 0; loop < LOOPS; loop++)
        trace_loop(loop, 1, !loop);
    client_decode(&client, &trace);

    large_image[0] = conditional_branch;
    trace.size = 0;
    trace_loop(0, 0, true);
    trace_add(&trace, &(uint8_t){ATOM_N_PACKET}, 1);
    client_decode(&client, &trace);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], LOOPS + 1);
    assert_string_equal(client.log, "");
    client_close(&client);
}

static ocsd_datapath_resp_t change_at_each_range(struct client *self,
                                                 const ocsd_generic_trace_elem *element)
{
    (void)self;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
        assert_int_equal(element->num_instr_range, lengths[0]);
        load_program(0, 1 + lengths[0] % 5);
    }
    return OCSD_RESP_CONT;
}

TEST(with_caching_off_code_may_change_after_any_packet)
{
    start(read_process);
    load_program(0, 7);
    trace_run(&trace, CODE_ADDRESS, 0, 10);
    client_decode(&client, &trace);

    load_program(0, 1);
    assert_false(ocsd_dt_set_mem_acc_cacheing(client.tree, 0, 0, 0));
    client.watch = change_at_each_range;
    memset(trace.bytes, ATOM_E_PACKET, trace.size = 10);
    expect_instructions(10 * 7 + 2 * (1 + 2 + 3 + 4 + 5));
}

TEST(a_buffer_or_callback_may_change_at_a_reset)
{
    for (int by_callback = 0; by_callback < 2; by_callback++) {
        start(by_callback ? read_process : NULL);
        client.watch = check_length;
        if (!by_callback)
            ocsd_dt_add_buffer_mem_acc(client.tree, CODE_ADDRESS, OCSD_MEM_SPACE_N,
                                       (uint8_t *)images[0], sizeof images[0]);
        trace_run(&trace, CODE_ADDRESS, 0, 100);
        for (unsigned length = 1; length < 5; length++) {
            load_program(0, length);
            client_decode(&client, &trace);
            client_operate(&client, OCSD_OP_RESET);
        }
        expect_instructions(100 * (1 + 2 + 3 + 4 + 4));
    }
}

static uint32_t read_nothing(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                             uint8_t id, uint32_t size, uint8_t *bytes)
{
    (void)context, (void)space, (void)id;
    return serve(NULL, 0, 0, address, size, bytes);
}

/* The file has a loop of 5 instructions at its start, and one of 9 at offset 64. */
static ocsd_err_t add_file(const ocsd_file_mem_region_t *regions, int count)
{
    char path[] = "/tmp/corewalk-code-XXXXXX";
    uint32_t code[32] = {0};
    write_loop(code, 5);
    write_loop(code + 16, 9);
    int file = mkstemp(path);
    assert_int_equal(write(file, code, sizeof code), sizeof code);
    close(file);
    ocsd_err_t error =
        ocsd_dt_add_binfile_region_mem_acc(client.tree, regions, count, OCSD_MEM_SPACE_ANY, path);
    unlink(path);
    return error;
}

TEST(a_callback_over_all_addresses_does_not_hide_a_file)
{
    const uint64_t inside = CODE_ADDRESS + 0x800;
    for (int has_bytes = 0; has_bytes < 2; has_bytes++) {
        start(NULL);
        load_program(0, 2);
        assert_false(add_file(&(ocsd_file_mem_region_t){.start_address = inside}, 1));
        assert_false(
            ocsd_dt_add_callback_trcid_mem_acc(client.tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
                                               has_bytes ? read_process : read_nothing, NULL));
        trace_run(&trace, CODE_ADDRESS, 0, 10);
        trace_run(&trace, inside, 0, 10);
        expect_instructions(has_bytes * 10 * 2 + 10 * 5);
        assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_ADDR_NACC], !has_bytes);
    }
}

TEST(a_file_has_regions_and_is_removed_whole)
{
    ocsd_file_mem_region_t regions[] = {{0, CODE_ADDRESS, 64}, {64, 2 * CODE_ADDRESS, 0}};
    start(NULL);
    assert_false(add_file(regions, 2));
    assert_int_equal(add_file(regions, 1), OCSD_ERR_MEM_ACC_OVERLAP);
    assert_int_equal(add_file(&(ocsd_file_mem_region_t){4096, 0, 4}, 1),
                     OCSD_ERR_MEM_ACC_RANGE_INVALID);
    assert_int_equal(ocsd_dt_add_binfile_mem_acc(client.tree, 0, OCSD_MEM_SPACE_ANY, "/none/such"),
                     OCSD_ERR_MEM_ACC_FILE_NOT_FOUND);
    trace_run(&trace, CODE_ADDRESS, 0, 1);
    trace_run(&trace, 2 * CODE_ADDRESS, 0, 1);
    client_decode(&client, &trace);
    assert_int_equal(client.instructions, 5 + 9);

    assert_false(ocsd_dt_remove_mem_acc(client.tree, CODE_ADDRESS, OCSD_MEM_SPACE_ANY));
    assert_true(ocsd_dt_remove_mem_acc(client.tree, 2 * CODE_ADDRESS, OCSD_MEM_SPACE_ANY));
    client_add_loop(&client, 3);
    expect_instructions(5 + 9 + 3);
    assert_int_equal(client.last[OCSD_GEN_TRC_ELEM_ADDR_NACC].st_addr, 2 * CODE_ADDRESS);
}

TEST(memory_is_seen_only_from_its_space)
{
    start(NULL);
    load_program(0, 2);
    load_program(1, 6);
    for (int secure = 1; secure >= 0; secure--)
        assert_false(ocsd_dt_add_buffer_mem_acc(client.tree, CODE_ADDRESS,
                                                secure ? OCSD_MEM_SPACE_S : OCSD_MEM_SPACE_N,
                                                (uint8_t *)images[secure], 64));
    trace_run(&trace, CODE_ADDRESS, 0, 1);
    expect_instructions(2);
}

static ocsd_datapath_resp_t supply(struct client *self, const ocsd_generic_trace_elem *element)
{
    if (element->elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC)
        client_add_loop(self, 4);
    return OCSD_RESP_CONT;
}

TEST(memory_may_be_added_when_it_is_reported_missing)
{
    const uint8_t same_address[] = {0x90, ATOM_E_PACKET};
    start(NULL);
    client.watch = supply;
    trace_run(&trace, CODE_ADDRESS, 0, 1);
    trace_add(&trace, same_address, sizeof same_address);
    expect_instructions(4);
}

/* Starts within a page, and gives all of a read or none of it. */
static uint32_t read_strictly(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                              uint8_t id, uint32_t size, uint8_t *bytes)
{
    const uint64_t first = CODE_ADDRESS + 0xf34, end = first + 4 * lengths[0];
    (void)context, (void)space, (void)id;
    return address + size > end ? 0 : serve(images[0], first, end, address, size, bytes);
}

TEST(a_callback_need_not_serve_whole_pages)
{
    for (unsigned length = 1; length < WORDS; length *= 3) {
        start(read_strictly);
        load_program(0, length);
        trace_run(&trace, CODE_ADDRESS + 0xf34, 0, 5);
        expect_instructions(5 * length);
    }
}

/* As perf does: many small mappings, and each read runs on in the file of the one it starts in. */
static uint32_t read_patchwork(const void *context, ocsd_vaddr_t address,
                               ocsd_mem_space_acc_t space, uint8_t id, uint32_t size,
                               uint8_t *bytes)
{
    (void)context, (void)space, (void)id;
    uint64_t piece = (address - CODE_ADDRESS) / 64, first = CODE_ADDRESS + 64 * piece;
    return piece < 8 ? serve(images[piece], first, first + sizeof *images, address, size, bytes)
                     : 0;
}

TEST(mappings_that_share_a_page_are_kept_apart)
{
    start(read_patchwork);
    for (unsigned piece = 0; piece < 8; piece++) {
        load_program(piece, 1 + piece);
        trace_run(&trace, CODE_ADDRESS + 64 * piece, 0, 3);
    }
    expect_instructions(3 * 36);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_processes_have_different_code_at_one_address),
        cmocka_unit_test(code_may_change_at_any_context),
        cmocka_unit_test(a_buffer_or_callback_may_change_at_a_reset),
        cmocka_unit_test(a_callback_over_all_addresses_does_not_hide_a_file),
        cmocka_unit_test(a_file_has_regions_and_is_removed_whole),
        cmocka_unit_test(memory_is_seen_only_from_its_space),
        cmocka_unit_test(memory_may_be_added_when_it_is_reported_missing),
        cmocka_unit_test(a_callback_need_not_serve_whole_pages),
        cmocka_unit_test(mappings_that_share_a_page_are_kept_apart),
        cmocka_unit_test(a_large_program_may_be_patched_at_a_repeated_context),
        cmocka_unit_test(a_repeated_context_rereads_only_the_code_that_runs),
        cmocka_unit_test(stale_code_is_not_called_a_wrong_image),
        cmocka_unit_test(with_caching_off_code_may_change_after_any_packet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
