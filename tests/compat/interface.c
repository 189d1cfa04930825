/* The stand-in's printers, log and text functions, and how it takes misuse and noise. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compat/harness.h"
#include "library/range_kind.h"

static struct client client;
static struct trace trace, framed;

static void randomise(void *bytes, size_t size, uint64_t *seed)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_next(seed);
}

TEST(the_printers_write_to_the_log)
{
    trace.size = framed.size = 0;
    trace_sync(&trace);
    trace_run(&trace, CODE_ADDRESS, 7, 1);
    trace_frame(&trace, TRACE_ID, &framed);
    client_start(&client, true);
    client_add_loop(&client, 3);
    assert_false(ocsd_dt_set_gen_elem_printer(client.tree));
    assert_false(ocsd_dt_set_pkt_protocol_printer(client.tree, TRACE_ID, 1));
    assert_false(ocsd_dt_set_raw_frame_printer(client.tree, OCSD_DFRMTR_PACKED_RAW_OUT |
                                                                OCSD_DFRMTR_UNPACKED_RAW_OUT));
    client_decode(&client, &framed);
    client_operate(&client, OCSD_OP_EOT);
    ocsd_def_errlog_init(OCSD_ERR_SEV_INFO, 0);
    ocsd_tl_log_mapped_mem_ranges(client.tree);
    client_close(&client);

    const char *const in_order[] = {
        "Frame Data; Index      0;    RAW_PACKED; 21 00 00 ",
        "Frame Data; Index      1;   ID_DATA[0x10]; 00 00 ",
        "Idx:1; ID:10; OCSD_GEN_TRC_ELEM_NO_SYNC( [init-decoder])\n",
        "Frame Data; Index     32; ",
        "Idx:32; ID:10; [0xf7 ];\tI_ATOM_F1 : Atom format 1.; E\n",
        "OCSD_GEN_TRC_ELEM_PE_CONTEXT((ISA=A64) EL0N; 64-bit; CTXTID=0x7; )\n",
        "(exec range=0x400000:[0x40000c] num_i(3) last_sz(4) (ISA=A64) E BR  )\n",
        "OCSD_GEN_TRC_ELEM_EO_TRACE( [end-of-trace])\nID:10\tEND OF TRACE DATA\n",
        "Gen_Info : BuffAcc; Range::0x400000:4000ff; Mem Space::Any\n",
    };
    const char *rest = client.log;
    for (size_t i = 0; i < COUNT_OF(in_order); i++)
        assert_non_null(rest = strstr(rest, in_order[i]));
}

TEST(the_log_goes_to_a_file)
{
    char path[] = "/tmp/corewalk-log-XXXXXX", text[16] = "";
    int file = mkstemp(path);
    ocsd_def_errlog_init(OCSD_ERR_SEV_ERROR, 1);
    assert_false(ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_FILE, path));
    ocsd_def_errlog_msgout("hello\n");
    assert_int_equal(read(file, text, sizeof text - 1), 6);
    assert_string_equal(text, "hello\n");
    close(file);
    unlink(path);
}

TEST(misuse_is_refused)
{
    uint8_t id;
    uint32_t used;
    char text[200];
    assert_null(ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
                                     OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_HAS_FSYNCS));
    assert_int_equal(ocsd_dt_process_data(NULL, OCSD_OP_EOT, 0, 0, NULL, NULL),
                     OCSD_RESP_FATAL_NOT_INIT);
    client_start(&client, false);
    assert_int_equal(ocsd_dt_create_decoder(client.tree, "ETMV9", 0, text, &id),
                     OCSD_ERR_DCDREG_NAME_UNKNOWN);
    assert_int_equal(ocsd_dt_set_raw_frame_printer(client.tree, 0), OCSD_ERR_DCDT_NO_FORMATTER);
    assert_int_equal(ocsd_dt_set_pkt_protocol_printer(client.tree, 0, 0),
                     OCSD_ERR_INVALID_PARAM_TYPE);
    assert_int_equal(ocsd_dt_process_data(client.tree, OCSD_OP_DATA, 0, 1, NULL, &used),
                     OCSD_RESP_FATAL_INVALID_PARAM);
    assert_int_equal(ocsd_dt_process_data(client.tree, OCSD_OP_DATA, 0, 0, NULL, &used),
                     OCSD_RESP_CONT);
    assert_int_equal(ocsd_pkt_str(OCSD_PROTOCOL_UNKNOWN, text, text, sizeof text),
                     OCSD_ERR_NO_PROTOCOL);

    ocsd_dt_set_gen_elem_outfn(client.tree, NULL, NULL);
    assert_int_equal(client_feed(&client, (const uint8_t *)"junk", 4), OCSD_RESP_FATAL_NOT_INIT);
    assert_holds(client.log, "ocsd_dt_set_gen_elem_outfn");
    client_close(&client);

    ocsd_err_str(OCSD_ERR_DCD_INTERFACE_UNUSED, text, sizeof text);
    assert_holds(text, "ERROR:0x002b (OCSD_ERR_DCD_INTERFACE_UNUSED) [");
    assert_int_equal(ocsd_get_version(), OCSD_VER_NUM);
}

static const struct protocol_case {
    const char *name;
    ocsd_trace_protocol_t protocol;
    uint8_t sync[16], sync_size;
} protocols[] = {
    {OCSD_BUILTIN_DCD_ETMV4I, OCSD_PROTOCOL_ETMV4I, {[11] = 0x80, 0x01, 0x00}, 14},
    {OCSD_BUILTIN_DCD_ETE, OCSD_PROTOCOL_ETE, {[11] = 0x80, 0x01, 0x00}, 14},
    {OCSD_BUILTIN_DCD_ETMV3, OCSD_PROTOCOL_ETMV3, {[5] = 0x80, 0x08}, 7},
    {OCSD_BUILTIN_DCD_PTM, OCSD_PROTOCOL_PTM, {[5] = 0x80, 0x08}, 7},
    {OCSD_BUILTIN_DCD_STM, OCSD_PROTOCOL_STM, {[0 ... 9] = 0xff, 0x0f, 0x0f, 0x30}, 13},
#ifdef OCSD_BUILTIN_DCD_ITM
    {OCSD_BUILTIN_DCD_ITM, OCSD_PROTOCOL_ITM, {[5] = 0x80}, 6},
#endif
};

TEST(any_struct_has_a_text_that_fits)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 30000; round++) {
        union {
            ocsd_generic_trace_elem element;
            uint32_t type;
            uint8_t bytes[512];
        } any;
        char text[600];
        int size = round % 10 ? (int)sizeof text : 2 + (int)random_below(&seed, 20);
        randomise(&any, 200, &seed);
        any.type = random_below(&seed, round % 2 ? 30 : 0x410);
        assert_false(
            ocsd_pkt_str(protocols[round / 2 % COUNT_OF(protocols)].protocol, &any, text, size));
        assert_in_range(strlen(text), 1, MIN(size - 1, 400));
        any.element.ptr_extended_data = &seed;
        assert_false(ocsd_gen_elem_str(&any.element, text, size));
        assert_in_range(strlen(text), 1, MIN(size - 1, 400));
    }
}

static size_t packet_count;

/* The struct must hold all that the printer showed of the packet before it was one. */
static ocsd_datapath_resp_t compare_text(const void *context, ocsd_datapath_op_t operation,
                                         ocsd_trc_index_t index, const void *packet)
{
    char text[512];
    (void)index;
    if (operation != OCSD_OP_DATA)
        return OCSD_RESP_CONT;
    assert_false(
        ocsd_pkt_str(((const struct protocol_case *)context)->protocol, packet, text, sizeof text));
    /* Older headers have no room for these. */
    if (OCSD_VER_NUM >= 0x010800 || !strstr(text, "I_ITE"))
        assert_holds(client.log, text);
    client.log[0] = '\0';
    packet_count++;
    return packet_count % 5 ? OCSD_RESP_CONT : OCSD_RESP_WAIT;
}

static uint32_t read_noise(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                           uint32_t size, uint8_t *bytes)
{
    (void)context, (void)space;
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(((address + i) * 0x9e3779b97f4a7c15 >> 29) * 0x2545f491 >> 24);
    return size;
}

static void decode_noise(const struct protocol_case *protocol, bool full, uint64_t seed)
{
    uint32_t registers[16];
    uint8_t id;
    randomise(registers, sizeof registers, &seed);
    registers[3] %= 4; /* how far ETMv4 speculates */
    trace.size = 0;
    while (trace.size < 3000) {
        uint8_t noise[30];
        randomise(noise, sizeof noise, &seed);
        trace_add(&trace, protocol->sync, protocol->sync_size);
        trace_add(&trace, noise, sizeof noise);
    }

    client_open(&client, false);
    assert_false(ocsd_dt_create_decoder(
        client.tree, protocol->name,
        full ? OCSD_CREATE_FLG_FULL_DECODER : OCSD_CREATE_FLG_PACKET_PROC, registers, &id));
    ocsd_dt_add_callback_mem_acc(client.tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_noise, NULL);
    if (!full) {
        ocsd_dt_set_pkt_protocol_printer(client.tree, id, 1);
        ocsd_dt_attach_packet_callback(client.tree, id, OCSD_C_API_CB_PKT_SINK, compare_text,
                                       protocol);
        ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
    }
    assert_false(OCSD_DATA_RESP_IS_FATAL(client_decode(&client, &trace)));
    client_operate(&client, OCSD_OP_EOT);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_EO_TRACE], full);
    client_close(&client);
}

TEST(noise_is_never_fatal_and_packets_survive_their_structs)
{
    for (uint64_t seed = 1; seed < 200; seed++)
        decode_noise(&protocols[seed / 2 % COUNT_OF(protocols)], seed % 2, seed);
    assert_true(packet_count > 10000);
}

TEST(each_kind_of_range_has_a_slot_of_its_own)
{
    bool taken[1 << RANGE_KIND_BITS] = {0};
    for (unsigned i = 0; i < RANGE_KIND_COUNT; i++) {
        cw_range range = range_of_kind(i);
        assert_false(taken[range_kind_slot(&range)]);
        taken[range_kind_slot(&range)] = true;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_printers_write_to_the_log),
        cmocka_unit_test(the_log_goes_to_a_file),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(any_struct_has_a_text_that_fits),
        cmocka_unit_test(noise_is_never_fatal_and_packets_survive_their_structs),
        cmocka_unit_test(each_kind_of_range_has_a_slot_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
