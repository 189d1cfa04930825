/* The stand-in's data operations: pieces, waits, resets, damage and absent IDs. */
#include "compat/harness.h"

static struct client client;
static struct trace bare, framed;

static void make_trace(uint8_t id, unsigned turns, unsigned laps)
{
    bare.size = framed.size = 0;
    trace_sync(&bare);
    while (turns--)
        trace_run(&bare, CODE_ADDRESS, turns, laps);
    trace_frame(&bare, id, &framed);
}

static void start(bool is_framed)
{
    client_start(&client, is_framed);
    client_add_loop(&client, 3);
}

static ocsd_datapath_resp_t wait_at_times(struct client *self,
                                          const ocsd_generic_trace_elem *element)
{
    (void)element;
    return !random_below(self->data, 7) ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

static uint64_t digest_in_pieces(const struct trace *trace, uint64_t seed)
{
    start(trace == &framed);
    client.watch = seed ? wait_at_times : NULL;
    client.data = &seed;
    for (size_t done = 0, size; done < trace->size; done += size) {
        size = seed ? random_below(&seed, seed % 8 ? 40 : 30000) : trace->size;
        size = MIN(size, trace->size - done);
        assert_int_equal(client_feed(&client, trace->bytes + done, size), OCSD_RESP_CONT);
    }
    client_operate(&client, OCSD_OP_EOT);
    assert_int_equal(client.instructions, 3 * 100 * 300);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_EO_TRACE], 1);
    assert_string_equal(client.log, "");
    client_close(&client);
    client.data = NULL;
    return client.digest;
}

TEST(pieces_of_any_length_and_waits_change_nothing)
{
    make_trace(TRACE_ID, 100, 300);
    for (uint64_t seed = 1; seed < 12; seed++) {
        const struct trace *trace = seed % 2 ? &framed : &bare;
        assert_int_equal(digest_in_pieces(trace, seed), digest_in_pieces(trace, 0));
    }
}

static ocsd_datapath_resp_t always_wait(struct client *self, const ocsd_generic_trace_elem *element)
{
    (void)self, (void)element;
    return OCSD_RESP_WAIT;
}

/* Some of these end in a byte that could start a barrier. */
TEST(a_client_that_never_ends_its_buffer_misses_nothing)
{
    for (unsigned laps = 1; laps < 50; laps++) {
        make_trace(TRACE_ID, 1, laps);
        start(true);
        client.watch = laps % 2 ? always_wait : NULL;
        client_decode(&client, &framed);
        assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], laps);
        client_close(&client);
    }
}

TEST(one_element_comes_for_each_wait_and_a_reset_drops_the_rest)
{
    uint32_t used;
    make_trace(TRACE_ID, 1, 20);
    start(false);
    client.watch = always_wait;
    assert_int_equal(
        ocsd_dt_process_data(client.tree, OCSD_OP_DATA, 0, bare.size, bare.bytes, &used),
        OCSD_RESP_WAIT);
    memset(bare.bytes, 0, used); /* what was taken is the caller's again */
    for (int flushes = 0; flushes < 5; flushes++)
        assert_int_equal(ocsd_dt_process_data(client.tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL),
                         OCSD_RESP_WAIT);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 3);
    client_operate(&client, OCSD_OP_RESET);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 3);

    make_trace(TRACE_ID, 1, 20);
    client_decode(&client, &bare);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 23);
    assert_int_equal(client.last[OCSD_GEN_TRC_ELEM_NO_SYNC].unsync_eot_info, UNSYNC_RESET_DECODER);
    client_close(&client);
}

TEST(a_barrier_is_a_reset)
{
    static const uint32_t barrier[] = {0x7fffffff, 0x7fffffff, 0x7fffffff, 0x7fffffff};
    make_trace(TRACE_ID, 1, 20);
    trace_add(&framed, barrier, sizeof barrier);
    trace_frame(&bare, TRACE_ID, &framed);
    start(true);
    ocsd_dt_set_pkt_protocol_printer(client.tree, TRACE_ID, 1);
    client_decode(&client, &framed);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 40);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_NO_SYNC], 2);
    assert_int_equal(client.last[OCSD_GEN_TRC_ELEM_NO_SYNC].unsync_eot_info, UNSYNC_RESET_DECODER);
    assert_holds(client.log, "ID:10\tRESET operation");
    client_close(&client);
}

TEST(an_absent_id_is_reported_at_the_end_a_reset_or_destruction)
{
    const ocsd_datapath_op_t endings[] = {OCSD_OP_EOT, OCSD_OP_RESET, OCSD_OP_FLUSH};
    make_trace(0x12, 1, 20);
    trace_frame(&bare, 0x2a, &framed);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        start(true);
        client_decode(&client, &framed);
        client_operate(&client, endings[i]);
        assert_int_equal(client.log[0] != '\0', endings[i] != OCSD_OP_FLUSH);
        client_close(&client);
        assert_holds(client.log, "No trace had ID 0x10. The buffer held ID 0x12, 0x2a.\n");
        assert_ptr_equal(strchr(client.log, '\n'), strrchr(client.log, '\n'));
        assert_int_equal(ocsd_get_last_err(NULL, NULL, NULL, 0), OCSD_ERR_INVALID_ID);
    }
}

TEST(a_core_that_did_not_run_is_no_error)
{
    make_trace(TRACE_ID, 1, 20);
    start(true);
    ocsd_def_errlog_init(OCSD_ERR_SEV_INFO, 0);
    client_add_etm4(&client, 0x12, OCSD_CREATE_FLG_FULL_DECODER);
    client_decode(&client, &framed);
    client_close(&client);
    assert_string_equal(client.log, "");
}

TEST(trace_with_no_sync_gets_a_warning)
{
    start(false);
    ocsd_def_errlog_init(OCSD_ERR_SEV_WARN, 0);
    client_feed(&client, (const uint8_t *)"junk", 4);
    client_close(&client);
    assert_holds(client.log, "CS ID=10; This ID's trace has no sync packet");
}

static ocsd_datapath_resp_t decode_with(int flags, uint8_t last_packet)
{
    make_trace(TRACE_ID, 1, 5);
    trace_add(&bare, &last_packet, 1);
    trace_sync(&bare);
    trace_run(&bare, CODE_ADDRESS, 0, 5);
    client_open(&client, false);
    client_add_etm4(&client, TRACE_ID, OCSD_CREATE_FLG_FULL_DECODER | flags);
    client_add_loop(&client, 3);
    ocsd_datapath_resp_t response = client_decode(&client, &bare);
    client_close(&client);
    return response;
}

TEST(the_flags_say_how_bad_a_bad_packet_is)
{
    const uint8_t reserved = 0x87;
    assert_int_equal(decode_with(0, reserved), OCSD_RESP_WARN_CONT);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 10);
    assert_int_equal(client.last[OCSD_GEN_TRC_ELEM_NO_SYNC].unsync_eot_info, UNSYNC_BAD_PACKET);
    assert_holds(client.log, "(OCSD_ERR_INVALID_PCKT_HDR)");
    assert_holds(client.log, "TrcIdx=34; CS ID=10;");
    assert_int_equal(decode_with(OCSD_OPFLG_PKTDEC_ERROR_BAD_PKTS, reserved), OCSD_RESP_ERR_CONT);
    assert_int_equal(decode_with(OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS, reserved),
                     OCSD_RESP_FATAL_INVALID_DATA);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 5);
}

TEST(the_image_is_always_checked)
{
    const int check_direct_branches = 0x400;
    assert_int_equal(decode_with(0, ATOM_N_PACKET), OCSD_RESP_CONT);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 10);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_NO_SYNC], 2);
    assert_holds(client.log, "(OCSD_ERR_BAD_DECODE_IMAGE)");
    assert_int_equal(decode_with(check_direct_branches, ATOM_N_PACKET), OCSD_RESP_ERR_CONT);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 10);

    /* Only a client that asked for a check is halted by one. */
    assert_int_equal(decode_with(OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS, ATOM_N_PACKET), OCSD_RESP_CONT);
    assert_int_equal(
        decode_with(OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS | check_direct_branches, ATOM_N_PACKET),
        OCSD_RESP_FATAL_INVALID_DATA);
}

static size_t log_lines(void)
{
    size_t count = 0;
    for (const char *at = client.log; *at; at++)
        count += *at == '\n';
    return count;
}

TEST(a_wrong_image_does_not_flood_the_log)
{
    for (unsigned places = 1; places <= 64; places *= 4) {
        client_start(&client, false);
        client_add_loop(&client, 1);
        for (unsigned i = 1; i < places; i++)
            write_loop(client.code + i, 1);
        bare.size = 0;
        trace_sync(&bare);
        for (unsigned i = 0; i < 500; i++) {
            trace_run(&bare, CODE_ADDRESS + 4 * (i % places), 0, 1);
            trace_add(&bare, &(uint8_t){ATOM_N_PACKET}, 1);
        }
        client_decode(&client, &bare);
        assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 500);
        assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_NO_SYNC], 1 + 500);
        assert_int_equal(log_lines(), MIN(places, 8 + 1));
        client_close(&client);
    }
}

TEST(an_etm4_unit_that_is_labelled_ete_is_read_as_etm4)
{
    const uint8_t exception_return = 0x07; /* which ETE does not have */
    for (unsigned is_ete = 0; is_ete < 2; is_ete++) {
        ocsd_ete_cfg registers = {
            .reg_idr0 = 0x28000ea1,
            .reg_idr1 = 0x4100fff0,
            .reg_idr2 = 0x488,
            .reg_configr = 0x41,
            .reg_devarch = is_ete ? 0x47705a13 : 0x47724a13,
            .reg_traceidr = TRACE_ID,
            .arch_ver = ARCH_AA64,
            .core_prof = profile_CortexA,
        };
        uint8_t id;
        client_open(&client, false);
        assert_false(ocsd_dt_create_decoder(client.tree, OCSD_BUILTIN_DCD_ETE,
                                            OCSD_CREATE_FLG_FULL_DECODER, &registers, &id));
        client_add_loop(&client, 3);
        make_trace(TRACE_ID, 1, 5);
        trace_add(&bare, &exception_return, 1);
        trace_run(&bare, CODE_ADDRESS, 0, 5);
        client_decode(&client, &bare);
        assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], is_ete ? 5 : 10);
        client_close(&client);
    }
}

static ocsd_datapath_resp_t leave(struct client *self, const ocsd_generic_trace_elem *element)
{
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE && self->instructions == 3 * 7)
        assert_false(ocsd_dt_remove_decoder(self->tree, TRACE_ID));
    return OCSD_RESP_CONT;
}

TEST(a_decoder_may_be_removed_from_its_own_callback_and_made_again)
{
    make_trace(TRACE_ID, 3, 200);
    start(true);
    client.watch = leave;
    assert_int_equal(client_add_etm4(&client, TRACE_ID, OCSD_CREATE_FLG_FULL_DECODER),
                     OCSD_ERR_ATTACH_TOO_MANY);
    client_decode(&client, &framed);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 7);
    assert_false(client_add_etm4(&client, TRACE_ID, OCSD_CREATE_FLG_FULL_DECODER));
    client_decode(&client, &framed);
    assert_int_equal(client.counts[OCSD_GEN_TRC_ELEM_INSTR_RANGE], 7 + 600);
    client_close(&client);
}

TEST(statistics_count_every_byte)
{
    ocsd_decode_stats_t *statistics;
    bare.size = framed.size = 0;
    trace_add(&bare, "junk!", 5);
    trace_sync(&bare);
    trace_add(&bare, "\x87noise too", 9);
    trace_frame(&bare, TRACE_ID, &framed);
    trace_frame(&bare, 0x12, &framed);
    start(true);
    client_decode(&client, &framed);
    assert_false(ocsd_dt_get_decode_stats(client.tree, TRACE_ID, &statistics));
    assert_int_equal(statistics->channel_total, 29);
    assert_int_equal(statistics->channel_unsynced, 5 + 8);
    assert_int_equal(statistics->bad_header_errs, 1);
    assert_int_equal(statistics->demux.valid_id_bytes, 29);
    assert_int_equal(statistics->demux.no_id_bytes, 29);
    assert_int_equal(statistics->demux.frame_bytes, 6);

    assert_false(ocsd_dt_reset_decode_stats(client.tree, TRACE_ID));
    assert_false(ocsd_dt_get_decode_stats(client.tree, TRACE_ID, &statistics));
    assert_int_equal(statistics->channel_total + statistics->demux.frame_bytes, 0);
    client_close(&client);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_any_length_and_waits_change_nothing),
        cmocka_unit_test(a_client_that_never_ends_its_buffer_misses_nothing),
        cmocka_unit_test(one_element_comes_for_each_wait_and_a_reset_drops_the_rest),
        cmocka_unit_test(a_barrier_is_a_reset),
        cmocka_unit_test(an_absent_id_is_reported_at_the_end_a_reset_or_destruction),
        cmocka_unit_test(a_core_that_did_not_run_is_no_error),
        cmocka_unit_test(trace_with_no_sync_gets_a_warning),
        cmocka_unit_test(the_flags_say_how_bad_a_bad_packet_is),
        cmocka_unit_test(the_image_is_always_checked),
        cmocka_unit_test(a_decoder_may_be_removed_from_its_own_callback_and_made_again),
        cmocka_unit_test(statistics_count_every_byte),
        cmocka_unit_test(a_wrong_image_does_not_flood_the_log),
        cmocka_unit_test(an_etm4_unit_that_is_labelled_ete_is_read_as_etm4),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
