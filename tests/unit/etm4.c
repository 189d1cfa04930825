/* ETMv4 and ETE, one rule at a time. The code is at 0x1000. */
#include "base/compiler.h"
#include "support/decoding.h"
#include "support/transcript.h"

/* A64 */
#define NOP "d503201f "
#define RET "d65f03c0 "
#define ERET "d69f03e0 "
#define BR "d61f0000 "
#define WFI "d503207f "
#define B_SELF "14000000 "
#define B_NEXT "14000001 "
#define B_8 "14000002 "
#define BEQ_8 "54000040 "
#define BL_8 "94000002 "
#define BL_16 "94000004 "
#define UDF "00000000 "
/* T32 */
#define T_NOP "bf00 "
#define T_B_SELF "e7fe "
#define T_BX_LR "4770 "

/* Packets */
#define ALIGN "00 00 00 00 00 00 00 00 00 00 00 80 "
#define SYNC ALIGN "01 00 "
#define ON "04 "
#define EL1 "81 31 "
#define AARCH32 "81 00 "
#define AT(word) "9a " #word " 08 00 00 " /* 0x1000 + 4 * word */
#define AT_T32(halfword) "9b " #halfword " 10 00 00 "
#define E "f7 "
#define N "f6 "
#define IRQ "06 1d "
#define COMMIT(count) "2d " #count " "
#define START SYNC ON EL1 AT(00)
#define STARTED "trace-on; context el1 non-secure; "
#define START_T32 SYNC ON AARCH32 AT_T32(00)
#define STARTED_32 "trace-on; context el0 secure; "

enum {
    RETURN_STACK = 1 << 12
};

static cw_source etm4(uint32_t configuration, uint32_t speculation)
{
    return (cw_source){.protocol = CW_PROTOCOL_ETM4,
                       .registers = {[CW_TRCCONFIGR] = configuration,
                                     [CW_TRCIDR0] = 0x28018ea1,
                                     [CW_TRCIDR2] = 0x488,
                                     [CW_TRCIDR8] = speculation}};
}

static cw_source ete(uint32_t configuration)
{
    cw_source source = etm4(configuration, 0);
    source.protocol = CW_PROTOCOL_ETE;
    return source;
}

static cw_source cortex_m(uint32_t configuration, uint32_t speculation)
{
    cw_source source = etm4(configuration, speculation);
    source.core = CW_CORE_M;
    return source;
}

TEST(a_return_is_resolved_by_whatever_p0_element_comes_next)
{
    const char *code = BL_16 NOP BEQ_8 B_SELF RET;
#define RETURNED STARTED "1000-1004; 1010-1014; "
    cw_source unit = ete(RETURN_STACK);
    assert_transcript(unit, code, START E E N, RETURNED "1004-100c N");
    assert_transcript(unit, code, START E E IRQ AT(02), RETURNED "1004-1008; exception IRQ 1008");
    assert_transcript(unit, code, START E E "b4 03", RETURNED "1004-100c N; 100c-1010");
    assert_transcript(unit, code, START E E "a5 02 01 " N, RETURNED "1004-1008; 1008-100c N");
    assert_transcript(unit, code, START E E SYNC N EL1 AT(03) E,
                      RETURNED "1004-100c N; context el1 non-secure; 100c-1010");
    /* An address says that the trace unit's stack did not match, and kept its entry. */
    assert_transcript(unit, code, START E E AT(04) E N, RETURNED "1010-1014; 1004-100c N");
    assert_transcript(unit, code, START E E "06 5c " AT(03), RETURNED "exception IRQ 100c");
}

TEST(a_return_with_no_call_to_match_is_a_gap)
{
    assert_transcript(etm4(RETURN_STACK, 0), RET B_SELF, START E E AT(01) E,
                      STARTED "1000-1004; no-address 1000; 1004-1008");
    assert_transcript(etm4(0, 0), BL_8 B_SELF RET, START E E IRQ AT(02),
                      STARTED "1000-1004; 1008-100c; no-address 1008; exception IRQ 1008");
    /* Calls in code that is missing were not seen. */
    assert_transcript(etm4(RETURN_STACK, 0), BL_8 B_SELF BR RET, START E E AT(40) E AT(03) E E,
                      STARTED "1000-1004; 1008-100c; no-image 1100; 100c-1010; no-address 100c");
}

TEST(a_source_address_does_all_that_an_atom_does)
{
    assert_transcript(ete(RETURN_STACK), BL_8 B_SELF RET, START "b4 00 b4 02 " E,
                      STARTED "1000-1004; 1008-100c; 1004-1008");
    assert_transcript(ete(0), ERET, START "b4 00", STARTED "1000-1004; exception-return");
    assert_transcript(ete(0), B_8 NOP B_SELF, START "b4 02 " E,
                      STARTED "image-mismatch 1000; 1008-100c; 1008-100c");
}

TEST(a_context_keeps_the_instruction_set_that_a_branch_selected)
{
    const char *blx_to_t32 = "fa000000 e1a00000 " T_NOP T_B_SELF;
    assert_transcript(etm4(0, 0), blx_to_t32, SYNC ON AARCH32 AT(00) E AARCH32 E,
                      STARTED_32 "1000-1004 a32; context el0 secure; 1008-100c t32");
    const char *blx_to_a32 = "f000 e800 eafffffe";
    assert_transcript(etm4(0, 0), blx_to_a32, START_T32 E AARCH32 E,
                      STARTED_32 "1000-1004 t32; context el0 secure; 1004-1008 a32");
    assert_transcript(etm4(0, 0), T_BX_LR T_B_SELF, START_T32 E AT_T32(01) AARCH32 E,
                      STARTED_32 "1000-1002 t32; context el0 secure; 1002-1004 t32");
}

TEST(contexts_keep_the_ids_that_they_leave_out)
{
    assert_transcript(ete(0), B_SELF, SYNC "81 b8 0000beef 81 1b " AT(00) E,
                      "context el0 realm beef; context el3 root beef; 1000-1004");
}

TEST(speculation_is_resolved_before_anything_is_reported)
{
    const char *code = BEQ_8 B_SELF BEQ_8 B_SELF B_SELF;
    cw_source unit = etm4(0, 4);
    assert_transcript(unit, code, START E N E COMMIT(01), STARTED "1000-1004");
    assert_transcript(unit, code, START E N "2e 02 " N COMMIT(01), STARTED "1000-1004 N");
    assert_transcript(unit, code, START E "30 " E COMMIT(02), STARTED "1000-1004 N; 1004-1008");
    assert_transcript(unit, code, START E "30 30 " COMMIT(01), STARTED "1000-1004");
    assert_transcript(unit, code, START N E E "38 " E COMMIT(02), STARTED "1000-1004; 1008-100c");
    assert_transcript(unit, code, START "c1", STARTED "1000-1004");
    /* What tells of time outlives the atoms around it; a context does not. */
    assert_transcript(unit, code, START N E "02 05 81 32 71 2e 01 " E COMMIT(02),
                      STARTED "1000-1004 N; timestamp 5; trigger 1; 1004-1008");
    assert_transcript(unit, code, START N E COMMIT(01) "00 03 " COMMIT(01),
                      STARTED "1000-1004 N; discard");
    /* The first two commits are of elements from before the sync. */
    assert_transcript(unit, code, ALIGN "01 04 02 " EL1 AT(00) N E COMMIT(03),
                      "context el1 non-secure; 1000-1004 N");
}

TEST(a_mispredict_turns_an_atom_that_was_already_committed)
{
    assert_transcript(etm4(0, 1), BEQ_8 B_SELF B_SELF, START E "35 " E COMMIT(01),
                      STARTED "1000-1004 N; 1004-1008");
}

/* A byte at a time, corrections take the careful way; all at once, most take the tight loop. */
TEST(random_speculation_resolves_alike_however_it_is_fed)
{
    /* B.EQ to itself, BL to the RET, B to the start, RET. The address 0x1010 has no code. */
    static const uint32_t code[] = {0x54000000, 0x94000002, 0x17fffffe, 0xd65f03c0};
    static const char start[] = "\0\0\0\0\0\0\0\0\0\0\0\x80\x01\0\x04\x81\x31\x9a\0\x08\0\0";
    static const char *const packets[] = {
        "\xf7",     "\xf6",     "\xff",     "\xfb",     "\xc1",     "\xdb",
        "\xf5",     "\xf7",     "\xff",     "\x95\x01", "\x95\x04", "\x91",
        "\x2d\x01", "\x2e\x01", "\x2f\x02", "\x30",     "\x31",     "\x33",
        "\x34",     "\x36",     "\x38",     "\x3b",     "\x02\x05", "\x06\x1d\x95\x02"};
    uint64_t seed = 0;
    for (int round = 0; round < 2000; round++) {
        char trace[256];
        char *end = mempcpy(trace, start, sizeof start - 1);
        for (int i = 0; i < 40; i++)
            end = stpcpy(end, packets[random_below(&seed, COUNT_OF(packets))]);
        struct specimen specimen = {
            .framing = CW_FRAMING_BARE,
            .sources = {etm4(round % 2 * RETURN_STACK, random_below(&seed, 20))},
            .source_count = 1,
            .code_address = TRANSCRIPT_CODE_ADDRESS,
            .code = {(const uint8_t *)code, sizeof code},
            .trace = {(const uint8_t *)trace, end - trace},
        };
        struct decoding whole = decode_specimen(&specimen, (struct manner){0});
        struct decoding cut = decode_specimen(&specimen, (struct manner){.piece = 1});
        assert_true(decodings_equal(&whole, &cut));
        decoding_free(&whole);
        decoding_free(&cut);
    }
}

TEST(the_return_stack_takes_calls_as_they_were_first_traced)
{
    const char *bleq_then_return = "0b000001 e12fff1e eafffffe eafffffe";
    assert_transcript(etm4(RETURN_STACK, 4), bleq_then_return,
                      SYNC ON AARCH32 AT(00) E "30 " E E COMMIT(03),
                      STARTED_32 "1000-1004 a32 N; 1004-1008 a32; 1004-1008 a32");
}

TEST(impossible_speculation_is_a_bad_packet)
{
    cw_source unit = etm4(0, 4);
    assert_transcript(unit, B_SELF, START E "2e 02", STARTED "address 1000; bad-packet");
    assert_transcript(unit, B_SELF, START E COMMIT(02) E, STARTED "1000-1004; bad-packet");
}

TEST(m_profile_returns_are_p0_elements)
{
    const char *code = T_NOP T_BX_LR T_NOP T_B_SELF;
    assert_transcript(cortex_m(0, 4), code, START_T32 E "07 " COMMIT(02) AT_T32(02) E COMMIT(01),
                      STARTED_32 "1000-1004 t32; exception-return; 1004-1008 t32");
    assert_transcript(cortex_m(0, 4), code, START_T32 E "05 " AT_T32(02) E COMMIT(02),
                      STARTED_32 "1000-1004 t32; address 1004");
    assert_transcript(cortex_m(0, 0), code, START_T32 E "07 06 91 10 9b 7f ff ff ff " AT_T32(02) E,
                      STARTED_32 "1000-1004 t32; exception-return; exception IRQ8 tail-chained; "
                                 "1004-1008 t32");
}

TEST(an_exception_ends_the_walk_wherever_it_returns_to)
{
    const char *code = T_NOP "e8bd 00f0 " T_NOP T_B_SELF;
    assert_transcript(cortex_m(0, 0), code, START_T32 "06 1f " AT_T32(02),
                      STARTED_32 "1000-1002 t32; exception SysTick 1004");
    assert_transcript(etm4(0, 0), NOP UDF, START "06 07 " AT(01),
                      STARTED "1000-1004; exception Trap 1004");
    assert_transcript(etm4(0, 0), NOP, START IRQ AT(04),
                      STARTED "1000-1004; no-image 1004; exception IRQ 1010");
    assert_transcript(ete(0), B_SELF, START E "06 01 70 " AT(00) E,
                      STARTED "1000-1004; exception Reset; 1000-1004");
}

TEST(an_address_that_nothing_follows_is_reported)
{
    assert_transcript(etm4(0, 0), NOP NOP, START IRQ AT(01) AT(40) ON,
                      STARTED "1000-1004; exception IRQ 1004; address 1100; trace-on");
    assert_transcript(etm4(0, 0), BR, START E AT(40), STARTED "1000-1004; address 1100");
}

TEST(trace_that_contradicts_the_image_is_a_gap)
{
    cw_source unit = etm4(0, 0);
    assert_transcript(unit, NOP B_8 B_SELF, START N E AT(02) E,
                      STARTED "image-mismatch 1004; 1008-100c");
    assert_transcript(unit, RET, START N, STARTED "image-mismatch 1000");
    assert_transcript(unit, NOP UDF B_SELF, START E, STARTED "image-mismatch 1004");
    assert_transcript(unit, NOP BEQ_8 NOP, START IRQ AT(03),
                      STARTED "image-mismatch 1004; exception IRQ 100c");
    assert_transcript(unit, B_8 B_SELF B_SELF, START E SYNC AT(01) E,
                      STARTED "1000-1004; image-mismatch 1008; 1004-1008");
    assert_transcript(unit, B_8 NOP B_SELF, START E IRQ AT(01),
                      STARTED "1000-1004; image-mismatch 1008; exception IRQ 1004");
}

TEST(sound_trace_is_no_mismatch)
{
    assert_transcript(etm4(0, 0), B_NEXT B_SELF, START N E, STARTED "1000-1004 N; 1004-1008");
    assert_transcript(etm4(8, 0), B_8 NOP B_SELF, START E AT(02) E AT(02) E,
                      STARTED "1000-1004; 1008-100c; 1008-100c");
    const char *itt_eq = "bf04 " T_NOP T_BX_LR T_B_SELF;
    assert_transcript(cortex_m(0, 0), itt_eq, START_T32 N E,
                      STARTED_32 "1000-1006 t32 N; 1006-1008 t32");
    assert_transcript(cortex_m(0, 0), itt_eq, SYNC ON AARCH32 AT_T32(02) N E,
                      STARTED_32 "1004-1006 t32 N; 1006-1008 t32");
    assert_transcript(cortex_m(0, 0), "bf08 " T_NOP T_BX_LR, SYNC ON AARCH32 AT_T32(02) N,
                      STARTED_32 "image-mismatch 1004");
}

TEST(missing_code_keeps_each_address)
{
    assert_transcript(etm4(0, 0), NOP, START E E AT(40) E N AT(50) E,
                      STARTED "1000-1004; no-image 1004; no-image 1100; no-image 1140");
}

TEST(waits_are_waypoints_where_the_unit_says)
{
    cw_source unit = etm4(0, 0);
    assert_transcript(unit, WFI B_SELF, START E, STARTED "1000-1008");
    unit.registers[CW_TRCIDR2] |= 1U << 31;
    assert_transcript(unit, WFI B_SELF, START E, STARTED "1000-1004");
}

TEST(q_elements_give_a_range_only_where_the_path_is_certain)
{
    const char *code = NOP BEQ_8 NOP B_SELF;
    assert_transcript(ete(0), code, START "a5 03 02 " E, STARTED "1000-1008; 100c-1010");
    assert_transcript(ete(0), code, START "ac 02 " AT(02) E, STARTED "1000-1008 N; 1008-1010");
    assert_transcript(ete(0), code, START "a5 03 03 " E, STARTED "unknown-path 1000 x3; 100c-1010");
    assert_transcript(ete(0), code, START "af " AT(03) E,
                      STARTED "unknown-path 1000 x0; 100c-1010");
}

TEST(time_is_decompressed)
{
    assert_transcript(etm4(0, 0), B_SELF,
                      ALIGN "01 09 01 10 02 81 82 83 84 85 86 87 88 f9 02 7f 13 0d f5 0e 80 01 0f",
                      "timestamp f9101c305080c101; timestamp f9101c305080c17f; cycles 19; "
                      "cycles 21; cycles 144; cycles 0");
    cw_source marking = ete(0);
    marking.registers[CW_TRCIDR0] |= 1 << 23;
    assert_transcript(marking, B_SELF, SYNC "02 01 88 02 02", "timestamp-marker; timestamp 2");
}

TEST(transactions_and_instrumentation_are_events)
{
    assert_transcript(ete(0), B_SELF, ALIGN "01 01 40 0b 0a 06 31 70 09 01 0123456789abcdef",
                      "transaction open; transaction commit; transaction start; "
                      "transaction failure; instrumentation 123456789abcdef");
}

TEST(decoding_goes_on_after_damage)
{
    cw_source unit = etm4(0, 0);
    assert_transcript(unit, B_SELF, "f7 00 00 80 00 " START E, "no-sync; " STARTED "1000-1004");
    assert_transcript(unit, B_SELF, START E "08 " E E START E,
                      STARTED "1000-1004; bad-packet; " STARTED "1000-1004");
    assert_transcript(unit, B_SELF, START E "00 00 00 80 " START E,
                      STARTED "1000-1004; bad-packet; " STARTED "1000-1004");
    assert_transcript(unit, B_SELF, START E "00 05 " E START E,
                      STARTED "1000-1004; overflow; " STARTED "1000-1004");
    assert_transcript(unit, B_SELF, START E IRQ E, STARTED "1000-1004; bad-packet");
    assert_transcript(unit, B_SELF, START E "9a 00", STARTED "1000-1004; truncated");
    assert_transcript(unit, B_SELF, ALIGN E "01 00 " E EL1 AT(00) E,
                      "no-address; context el1 non-secure; 1000-1004");
}

TEST(loads_and_stores_are_waypoints_where_trace_info_says)
{
    const char *code = T_NOP "6800 6000 " T_B_SELF; /* LDR, STR */
    assert_transcript(cortex_m(0, 0), code,
                      ALIGN "01 01 3e " ON AARCH32 AT_T32(00) "20 2a 6d 07 45 43 6f 21 " E,
                      STARTED_32 "1000-1004 t32; 1004-1006 t32; 1006-1008 t32");
    assert_transcript(cortex_m(0, 0), code, ALIGN "01 01 20 " ON AARCH32 AT_T32(00) E,
                      STARTED_32 "1000-1006 t32");
    assert_transcript(cortex_m(0, 0), code, START_T32 E "2a",
                      STARTED_32 "1000-1008 t32; bad-packet");
}

TEST(an_ete_exception_covers_branches_that_have_no_atom)
{
    const char *code = NOP BEQ_8 BEQ_8 NOP B_8 NOP B_SELF;
#define SKIPPED STARTED "1000-1008 N; 1008-100c N; "
    assert_transcript(ete(0), code, START IRQ AT(04) AT(06) E,
                      SKIPPED "100c-1010; exception IRQ 1010; 1018-101c");
    assert_transcript(ete(0), code, START N IRQ AT(03), SKIPPED "exception IRQ 100c");
    assert_transcript(ete(0), code, START IRQ AT(05),
                      STARTED "image-mismatch 1004; exception IRQ 1014");
    assert_transcript(ete(RETURN_STACK), BL_16 BEQ_8 NOP NOP RET, START E E IRQ AT(03),
                      STARTED "1000-1004; 1010-1014; 1004-1008 N; 1008-100c; exception IRQ 100c");
}

TEST(a_later_address_replaces_an_earlier_one)
{
    assert_transcript(ete(0), BR B_SELF B_SELF, START E AT(01) AT(40) AT(02) E,
                      STARTED "1000-1004; 1008-100c");
    assert_transcript(ete(8), B_8 B_SELF B_SELF, START E AT(01) "02 05 " AT(02) E,
                      STARTED "1000-1004; timestamp 5; 1008-100c");
    assert_transcript(ete(8), B_8 B_SELF B_SELF, START E AT(03) AT(01) E,
                      STARTED "1000-1004; image-mismatch 1008; 1004-1008");
}

TEST(only_the_corrected_target_is_counted)
{
    enum {
        ROUNDS = 200
    };
    static const uint32_t code[] = {0xd61f0000, 0x17ffffff, 0x17fffffe}; /* BR, then two B to it */
    static const char start[] = "\0\0\0\0\0\0\0\0\0\0\0\x80\x01\0\x04\x81\x31\x9a\0\x08\0\0";
    /* The first really goes to 0x1004, so that the fast loops know that edge. */
    static const char *const rounds[] = {"\xf7\x95\x01\xf7", "\xf7\x95\x01\x95\x02\xf7",
                                         "\xf7\x95\x01\x71\x95\x02\xf7", "\xf7\x95\x02\xf7"};
    for (uint32_t run = 0; run < 4; run++) {
        uint32_t speculation = run / 2 * 8;
        char trace[ROUNDS * 16];
        char *end = mempcpy(trace, start, sizeof start - 1);
        for (size_t i = 0; i < ROUNDS; i++)
            end = stpcpy(stpcpy(end, rounds[i % COUNT_OF(rounds)]), speculation ? "\x2d\x02" : "");
        struct specimen specimen = {CW_FRAMING_BARE,
                                    {etm4(0, speculation)},
                                    1,
                                    TRANSCRIPT_CODE_ADDRESS,
                                    {(const uint8_t *)code, sizeof code},
                                    {(const uint8_t *)trace, end - trace}};
        struct decoding counted = decode_specimen(
            &specimen, (struct manner){CW_DECODE_COUNTS_AND_BRANCHES, .piece = run % 2 * 7UL});
        uint64_t counts[2] = {0};
        for (size_t i = 0; i < counted.events.count; i++) {
            const cw_event *event = &counted.events.items[i];
            if (event->type == CW_EVENT_BRANCH_COUNT)
                counts[event->branch.to == 0x1008] += event->count;
        }
        assert_int_equal(counts[0], ROUNDS / 4);
        assert_int_equal(counts[1], ROUNDS / 4 * 3);
        decoding_free(&counted);
    }
}

TEST(a_reset_implies_no_instructions)
{
    const char *code = B_NEXT NOP NOP B_SELF;
#define RESET STARTED "1000-1004; exception Reset; 100c-1010"
    assert_transcript(etm4(0, 0), code, START E "06 01 9a 00000000 " AT(03) E, RESET);
    assert_transcript(etm4(0, 0), code, START E "06 01 " AT(03) AT(03) E, RESET);
    assert_transcript(ete(0), code, START E "06 01 " AT(03) AT(03) E, RESET);
    assert_transcript(ete(0), code, START E "06 40 82 00000000 00 " AT(03) E, RESET);
    assert_transcript(cortex_m(0, 0), T_NOP T_B_SELF, START_T32 "06 03 " AT_T32(01) AT_T32(01) E,
                      STARTED_32 "address 1000; exception Reset; 1002-1004 t32");
    assert_transcript(ete(0), code, START E "06 31 " AT(02) AT(03) E,
                      STARTED "1000-1004; transaction failure; 100c-1010");
}

TEST(a_q_element_has_its_address_by_the_next_p0_element)
{
    const char *code = NOP BEQ_8 NOP B_SELF;
    assert_transcript(etm4(0, 8), code, START "ac 02 " COMMIT(01) AT(03) E COMMIT(01),
                      STARTED "1000-1008; 100c-1010");
    assert_transcript(ete(0), code, START "ac 02 06 5c " AT(02) AT(03) E,
                      STARTED "1000-1008 N; exception IRQ 1008; 100c-1010");
    assert_transcript(ete(0), code, START "a5 03 02 71 " AT(02) E,
                      STARTED "1000-1008 N; trigger 1; 1008-1010");
    assert_transcript(ete(0), code, START "ac 02 " SYNC EL1 AT(03) E,
                      STARTED "1000-1008; context el1 non-secure; 100c-1010");
    assert_transcript(etm4(0, 8), code, START "ac 09 2e 01 " N COMMIT(01), STARTED "1000-1008 N");
    assert_transcript(ete(0), code, START "ac 02 " E, STARTED "unknown-path 1000 x2; no-address");
}

TEST(context_same_repeats_the_last_context_packet)
{
    assert_transcript(cortex_m(0, 0), T_B_SELF, SYNC ON "80 " AT_T32(00) E "80 " E,
                      STARTED_32 "1000-1002 t32; 1000-1002 t32");
    assert_transcript(etm4(0, 4), B_SELF, START E "81 b0 00000007 2e 01 80 " E COMMIT(01),
                      STARTED "context el0 non-secure 7; 1000-1004");
    assert_transcript(etm4(0, 4), B_SELF, START E "81 b0 00000007 2e 01 " EL1 E COMMIT(01),
                      STARTED "context el1 non-secure 7; 1000-1004");
    assert_transcript(ete(0), B_SELF, SYNC "81 b1 00000007 " SYNC EL1,
                      "context el1 non-secure 7; context el1 non-secure 0");
}

TEST(a_discard_loses_only_what_was_speculative)
{
    const char *code = B_SELF B_SELF;
    assert_transcript(ete(0), code, START E "00 03 " ON AT(01) E,
                      STARTED "1000-1004; trace-on; 1004-1008");
    assert_transcript(etm4(0, 4), code, START E COMMIT(01) "00 03", STARTED "1000-1004");
    assert_transcript(etm4(0, 4), code, START E E COMMIT(01) "00 03 " ON AT(01) E COMMIT(01),
                      STARTED "1000-1004; discard; trace-on; 1004-1008");
    assert_transcript(etm4(0, 4), code, START E E COMMIT(01) "81 30 00 03 " ON AT(01) E COMMIT(01),
                      STARTED "1000-1004; discard; trace-on; context el0 non-secure; 1004-1008");
}

TEST(the_packets_of_armv8_1_m_keep_sync)
{
    cw_source unit = cortex_m(0, 0);
    assert_transcript(unit, T_B_SELF, START_T32 E "00 07 " E,
                      STARTED_32 "1000-1002 t32; 1000-1002 t32");
    assert_transcript(unit, T_B_SELF T_B_SELF, START_T32 E "08 " AT_T32(01) E,
                      STARTED_32 "1000-1002 t32; 1002-1004 t32");
}

TEST(a_mispredict_needs_no_speculation)
{
    const char *code = BEQ_8 B_SELF B_SELF;
    assert_transcript(ete(0), code, START N "30 " E, STARTED "1000-1004; 1008-100c");
    assert_transcript(ete(8), code, START E AT(02) "02 05 30 " E,
                      STARTED "1000-1004 N; timestamp 5; 1004-1008");
    assert_transcript(ete(0), code, START "31 " E, STARTED "1000-1004 N; 1004-1008");
}

TEST(a_cancel_removes_the_mispredicts_that_it_passes)
{
    assert_transcript(etm4(0, 8), BEQ_8 B_SELF B_SELF, START N IRQ AT(01) "30 2e 01 " E COMMIT(02),
                      STARTED "1000-1004 N; 1004-1008");
    assert_transcript(etm4(0, 8), BR B_SELF B_SELF,
                      START E AT(02) IRQ AT(02) "30 30 30 2e 01 " E COMMIT(02),
                      STARTED "1000-1004; 1008-100c");
}

TEST(trace_info_resolves_what_it_does_not_count_as_speculative)
{
    assert_transcript(etm4(0, 8), B_SELF, START E E ALIGN "01 04 01", STARTED "1000-1004");
}

TEST(padding_is_no_loss)
{
#define ZEROS "0000000000000000 0000000000000000 0000000000000000 0000000000000000 "
    assert_transcript(ete(0), B_SELF, START E "00 " SYNC E ZEROS ZEROS ZEROS SYNC E,
                      STARTED "1000-1004; 1000-1004; 1000-1004");
    assert_transcript(ete(0), B_SELF, "70 70 70 " START E, STARTED "1000-1004");
    assert_transcript(ete(0), B_SELF, ZEROS START E, STARTED "1000-1004");
    assert_transcript(ete(0), B_SELF, "70 f7 70 " START E, "no-sync; " STARTED "1000-1004");
    assert_transcript(ete(0), B_SELF, START E ZEROS E, STARTED "1000-1004; bad-packet");
    assert_transcript(ete(0), B_SELF, START E ZEROS, STARTED "1000-1004; bad-packet");
}

TEST(a_timestamp_of_zero_is_no_time)
{
    assert_transcript(ete(0), B_SELF, SYNC "02 64 02 00 02 65", "timestamp 64; timestamp 65");
}

TEST(a_system_error_may_be_imprecise)
{
    const char *code = NOP B_8 NOP NOP B_SELF B_SELF;
#define SERROR "06 09 "
    assert_transcript(ete(0), code, START E SERROR AT(01) AT(05) E,
                      STARTED "1000-1008; exception System error 1004; 1014-1018");
    assert_transcript(etm4(0, 0), code, START E SERROR AT(05) AT(05) E,
                      STARTED "1000-1008; exception System error 1014; 1014-1018");
    assert_transcript(ete(0), code, START E SERROR AT(04),
                      STARTED "1000-1008; 100c-1010; exception System error 1010");
}

TEST(nothing_is_walked_from_a_debug_halt_until_trace_comes_on)
{
    assert_transcript(etm4(0, 0), NOP B_SELF, START "06 03 " AT(01) AT(01) E ON AT(01) E,
                      STARTED "1000-1004; exception Debug halt 1004; no-sync; trace-on; 1004-1008");
    assert_transcript(cortex_m(0, 0), T_NOP T_B_SELF, START_T32 "06 31 " AT_T32(01) E,
                      STARTED_32 "1000-1002 t32; exception Debug halt 1002; no-sync");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_return_is_resolved_by_whatever_p0_element_comes_next),
        cmocka_unit_test(a_return_with_no_call_to_match_is_a_gap),
        cmocka_unit_test(a_source_address_does_all_that_an_atom_does),
        cmocka_unit_test(a_context_keeps_the_instruction_set_that_a_branch_selected),
        cmocka_unit_test(contexts_keep_the_ids_that_they_leave_out),
        cmocka_unit_test(speculation_is_resolved_before_anything_is_reported),
        cmocka_unit_test(a_mispredict_turns_an_atom_that_was_already_committed),
        cmocka_unit_test(random_speculation_resolves_alike_however_it_is_fed),
        cmocka_unit_test(the_return_stack_takes_calls_as_they_were_first_traced),
        cmocka_unit_test(impossible_speculation_is_a_bad_packet),
        cmocka_unit_test(m_profile_returns_are_p0_elements),
        cmocka_unit_test(an_exception_ends_the_walk_wherever_it_returns_to),
        cmocka_unit_test(an_address_that_nothing_follows_is_reported),
        cmocka_unit_test(trace_that_contradicts_the_image_is_a_gap),
        cmocka_unit_test(sound_trace_is_no_mismatch),
        cmocka_unit_test(missing_code_keeps_each_address),
        cmocka_unit_test(waits_are_waypoints_where_the_unit_says),
        cmocka_unit_test(q_elements_give_a_range_only_where_the_path_is_certain),
        cmocka_unit_test(time_is_decompressed),
        cmocka_unit_test(transactions_and_instrumentation_are_events),
        cmocka_unit_test(decoding_goes_on_after_damage),
        cmocka_unit_test(loads_and_stores_are_waypoints_where_trace_info_says),
        cmocka_unit_test(an_ete_exception_covers_branches_that_have_no_atom),
        cmocka_unit_test(a_later_address_replaces_an_earlier_one),
        cmocka_unit_test(only_the_corrected_target_is_counted),
        cmocka_unit_test(a_reset_implies_no_instructions),
        cmocka_unit_test(a_q_element_has_its_address_by_the_next_p0_element),
        cmocka_unit_test(context_same_repeats_the_last_context_packet),
        cmocka_unit_test(a_discard_loses_only_what_was_speculative),
        cmocka_unit_test(the_packets_of_armv8_1_m_keep_sync),
        cmocka_unit_test(a_mispredict_needs_no_speculation),
        cmocka_unit_test(a_cancel_removes_the_mispredicts_that_it_passes),
        cmocka_unit_test(trace_info_resolves_what_it_does_not_count_as_speculative),
        cmocka_unit_test(padding_is_no_loss),
        cmocka_unit_test(a_timestamp_of_zero_is_no_time),
        cmocka_unit_test(a_system_error_may_be_imprecise),
        cmocka_unit_test(nothing_is_walked_from_a_debug_halt_until_trace_comes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
