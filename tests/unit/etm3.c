/* ETMv3 and its data trace, on traces written from Arm IHI 0014. */
#include "base/compiler.h"
#include "support/story.h"
#include "support/testing.h"

enum {
    COPROCESSORS = 1 << 1,
    VALUES = 1 << 2,
    ADDRESSES = 1 << 3,
    DATA = VALUES | ADDRESSES,
    CYCLES = 1 << 12,
    DATA_ONLY = 1 << 20,
    PC_FIRST = 1 << 16,
    ALTERNATIVE_BRANCHES = 1 << 20,
};

static const uint32_t code[] = {
    0xe1a00000, /* 1000 nop */
    0x02800001, /* 1004 addeq r0, r0, #1 */
    0x0afffffc, /* 1008 beq 1000 */
    0xe1a00000, /* 100c nop */
    0xe25ef004, /* 1010 subs pc, lr, #4 */
    0xe7f000f0, /* 1014 udf */
    0xe12fff1e, /* 1018 bx lr */
    0xe1a00000, /* 101c nop */
    0xe890000e, /* 1020 ldm r0, {r1-r3} */
    0xe5901000, /* 1024 ldr r1, [r0] */
    0xe1d010b0, /* 1028 ldrh r1, [r0] */
    0xe1801f92, /* 102c strex r1, r2, [r0] */
    0xe1c020d0, /* 1030 ldrd r2, r3, [r0] */
    0x05c01000, /* 1034 strbeq r1, [r0] */
    0xe1001092, /* 1038 swp r1, r2, [r0] */
    0xee110f10, /* 103c mrc p15, 0, r0, c1, c0, 0 */
    0xe8bd8030, /* 1040 pop {r4, r5, pc} */
    0x2001bf0c, /* 1044 T32: ite eq; 1046 moveq r0, #1 */
    0x68002002, /* 1048 movne r0, #2; 104a ldr r0, [r0] */
    0xbf004770, /* 104c bx lr */
};

#define A_SYNC "00 00 00 00 00 80 "
#define FROM(low) A_SYNC "08 21 " low " 10 00 00 "
#define BEGINS "trace-on; secure; "

static struct setting unit(uint32_t control, uint32_t identity)
{
    return (struct setting){
        {.protocol = CW_PROTOCOL_ETM3,
         .registers = {[CW_ETMCR] = control, [CW_ETMIDR] = 0x410cf250 | identity}},
        .code = code,
        .code_size = sizeof code,
    };
}

static struct setting cortex_m(uint32_t control)
{
    struct setting setting = unit(control, ALTERNATIVE_BRANCHES);
    setting.source.core = CW_CORE_M;
    return setting;
}

TEST(a_range_ends_at_a_waypoint_or_a_failed_condition)
{
    assert_story(unit(0, 0), FROM("00") "84 84 88 8a 86 84 c0",
                 BEGINS "1000..100c; 1000..1008!; 1008..100c; 1000..1008!; 1008..100c; "
                        "image-mismatch 1000");
    assert_story(unit(0, 0), FROM("00") "84 8e 88 0d",
                 BEGINS "1000..1008!; 1008..100c!; 100c..1014; at 1018");
}

TEST(all_but_the_last_branch_packet_are_ignored)
{
    assert_story(unit(0, 0), FROM("08") "84 0d 0f 01 84", BEGINS "1008..100c; 1000..1004");
    assert_story(unit(0, 0), FROM("18") "84 0d 01 84", BEGINS "1018..101c; 1000..1004");
    assert_story(unit(0, 0), FROM("08") "84 0d 07 84",
                 BEGINS "1008..100c; image-mismatch 1000; 100c..1010");
}

TEST(an_it_block_may_be_entered_midway)
{
    assert_story(unit(0, 0), FROM("45") "c4 c0 c0",
                 BEGINS "1044..1048!; 1048..104a!; image-mismatch 104a");
}

TEST(both_encodings_give_one_address)
{
    assert_story(unit(0, 0), FROM("18") "84 81 50", BEGINS "1018..101c; at 5000");
    assert_story(unit(0, ALTERNATIVE_BRANCHES), FROM("18") "84 81 d0 00",
                 BEGINS "1018..101c; at 5000");
}

TEST(an_exception_may_cancel_the_last_instruction)
{
    assert_story(unit(0, 0), FROM("00") "8c 8d 90 80 80 48 1c",
                 BEGINS "1000..100c; IRQ from 1000; at 1018");
    assert_story(unit(0, 0), FROM("00") "8c 8d 90 80 80 48 3c",
                 BEGINS "1000..1008; IRQ from 1008; at 1018");
    /* Whatever lies between. */
    assert_story(unit(0, 0), FROM("00") "c4 42 05 66 " A_SYNC "8d 90 80 80 48 3c",
                 BEGINS "1000..1004; time 5; IRQ from 1004; at 1018");
    assert_story(unit(0, 0), FROM("0c") "88 76 8d 90 80 80 48 3c",
                 BEGINS "100c..1010; IRQ from 1010; at 1018");
    assert_story(unit(0, 0), FROM("0c") "88 76 0d", BEGINS "100c..1014; exception-return; at 1018");
}

TEST(the_deprecated_form_names_exceptions_by_their_vectors)
{
    assert_story(unit(0, 0), FROM("00") "88 89 80 80 80 c0",
                 BEGINS "1000..1004; Data abort from 1004; at 10");
    assert_story(unit(0, 0), FROM("00") "88 8f 80 80 80 a8",
                 BEGINS "1000..1008; FIQ from 1008; at 1c");
}

TEST(an_undefined_instruction_runs_only_into_its_exception)
{
    assert_story(unit(0, 0), FROM("1c") "84 " FROM("14") "84 8d 90 80 80 48 12",
                 BEGINS "101c..1020; " BEGINS
                        "1014..1018; Undefined instruction from 1018; at 1018");
    assert_story(unit(0, 0), FROM("14") "84 84", BEGINS "image-mismatch 1014");
}

TEST(m_profile_exceptions_have_names_and_chain)
{
    assert_story(cortex_m(0), FROM("45") "84 cd 60 1e 84 76 cd 60 10 84 76 cd 60 b4 03 84 76 47",
                 BEGINS
                 "1044..1046; SysTick from 1046; 104c..104e; exception-return; IRQ0 chained; "
                 "104c..104e; exception-return; IRQ42 chained; 104c..104e; "
                 "exception-return; at 1046");
    assert_story(cortex_m(0), FROM("45") "88 cd 60 a6 01",
                 BEGINS "1044..1046; HardFault from 1046; at 104c");
}

TEST(cycles_go_to_the_range_that_spent_them)
{
    assert_story(unit(CYCLES, 0), FROM("00") "a4 90 bc 8a 92 e4 04 81 01",
                 BEGINS "1000..100c; +5; 1000..1008!; +10; 1008..100c; +0; 1000..1008; +2; +129");
    assert_story(unit(CYCLES, 0), A_SYNC "70 00 21 00 10 00 00 84 a0",
                 BEGINS "+?; 1000..1004; +1; +1");
}

TEST(a_periodic_sync_checks_the_walk)
{
    assert_story(unit(0, 0), FROM("00") "84 08 01 04 10 00 00 84 08 01 00 10 00 00 84",
                 BEGINS "1000..1004; secure; 1004..1008; secure; image-mismatch 1008; 1000..1004");
}

TEST(data_belongs_to_its_instruction)
{
    assert_story(unit(DATA, 0),
                 FROM("20") "84 2e 84 a0 80 80 02 78 56 34 12 06 2a 02 84 74 10 84 2a 20 34 12 "
                            "24 7f 84 22 24 50",
                 BEGINS "1020..1024; data by 1020 load 4 @20001004 =12345678; "
                        "data by 1020 load 4 @20001008 =2a; data by 1020 load 4 @2000100c =0; "
                        "1024..1028; 1028..102c; data by 1028 load 2 @20001020 =1234; "
                        "data by 1024 load late 4 @20001010 =7f; 102c..1030; "
                        "data by 102c store failed 4 @20001024 =0");
}

#define AT_100 "80 82 80 80 00 "

TEST(data_may_come_after_later_instructions)
{
    assert_story(unit(DATA, 0), FROM("30") "84 22 " AT_100 "c0 06 01",
                 BEGINS "1030..1034; data by 1030 load 4 @100 =0; 1034..1038!; "
                        "data by 1030 load 4 @104 =1");
    assert_story(unit(DATA, PC_FIRST), FROM("40") "84 22 " AT_100 "01 84 06 04 06 05",
                 BEGINS "1040..1044; data by 1040 load 4 @100 =0; 1000..1004; "
                        "data by 1040 load 4 @f8 =4; data by 1040 load 4 @fc =5");
}

TEST(swaps_and_coprocessors_have_their_own_addresses)
{
    assert_story(unit(DATA | COPROCESSORS, 0), FROM("38") "84 26 80 82 80 80 10 01 06 02 84 06 03",
                 BEGINS "1038..103c; data by 1038 load big-endian 4 @100 =1; "
                        "data by 1038 store big-endian 4 @100 =2; 103c..1040; "
                        "data by 103c load coprocessor 4 =3");
}

TEST(addresses_and_values_may_each_be_absent)
{
    assert_story(unit(VALUES, 0), FROM("24") "84 26 07",
                 BEGINS "1024..1028; data by 1024 load 4 =7");
    assert_story(unit(ADDRESSES, 0), FROM("24") "84 2e " AT_100,
                 BEGINS "1024..1028; data by 1024 load 4 @100");
    assert_story(unit(DATA, 0), FROM("24") "84 26 10 07",
                 BEGINS "1024..1028; data by 1024 load 4 =7");
    assert_story(unit(DATA, 0), FROM("20") "84 22 " AT_100 "6a 62",
                 BEGINS "1020..1024; data by 1020 load 4 @100 =0; data by 1020 load 4 @104; "
                        "data by 1020 suppressed");
    assert_story(unit(0, 0), FROM("24") "84 26 07", BEGINS "1024..1028; bad-packet");
}

TEST(a_tag_holds_two_words_and_may_never_complete)
{
    assert_story(unit(DATA, 0), FROM("30") "84 78 " AT_100 "58 24 09 44 01 44 02",
                 BEGINS
                 "1030..1034; data by 1030 load late 4 @100 =1; data by 1030 load late 4 @104 =2");
    assert_story(unit(DATA, 0), FROM("24") "84 74 " AT_100 "84 74 08",
                 BEGINS "1024..1028; 1028..102c; data by 1024 load late 4 @100; "
                        "data by 1028 load late 2 @108");
}

TEST(a_cancelled_instruction_takes_its_data_with_it)
{
    assert_story(unit(DATA, 0), FROM("24") "84 22 " AT_100 "84 22 08 8d 90 80 80 48 38",
                 BEGINS "1024..1028; data by 1024 load 4 @100 =0; Data abort from 1028; at 1018");
}

TEST(trace_may_begin_during_a_transfer)
{
    assert_story(unit(DATA, 0), A_SYNC "08 a1 20 10 00 00 01 22 " AT_100 "84",
                 BEGINS "1020..1024; data by 1020 load 4 @100 =0; 1000..1004");
}

TEST(stack_frames_belong_to_no_instruction)
{
    assert_story(cortex_m(DATA), FROM("4b") "84 7e 22 " AT_100 "06 01 cd 60 3e 84 76 22 00 4b",
                 BEGINS
                 "data store frame 4 @100 =0; data store frame 4 @104 =1; SysTick from 104a; "
                 "104c..104e; exception-return; data load frame 4 @100 =0; at 104a");
}

TEST(data_needs_no_code)
{
    assert_story(unit(DATA | DATA_ONLY, 0), A_SYNC "08 21 26 " AT_100 "01 06 02 26 40 03",
                 BEGINS "data @100 =1; data @104 =2; data @140 =3");
    assert_story(unit(DATA, 0), FROM("24") "84 22 " AT_100 "08 21 00 20 00 00 84 22 08 84 22 10",
                 BEGINS "1024..1028; data by 1024 load 4 @100 =0; " BEGINS
                        "no-image 2000; data @108 =0; data @110 =0");
}

TEST(nothing_runs_between_a_halt_and_a_sync)
{
    /* The halt's packet says Non-secure, which means nothing. */
#define HALTED FROM("00") "84 81 80 80 80 48 03 "
#define HALTS BEGINS "1000..1004; Debug halt from 1004; "
    assert_story(unit(0, 0), HALTED "08 61 04 10 00 00 84", HALTS BEGINS "1004..1008");
    assert_story(unit(0, 0), HALTED "81 20 84 08 21 04 10 00 00 84 " FROM("0c") "84",
                 HALTS "no-sync; " BEGINS "100c..1010");
    assert_story(unit(0, 0), HALTED "00 12 84", HALTS "no-sync");
}

TEST(which_gaps_are_counted_through_depends_on_the_version)
{
    static const struct {
        unsigned minor;
        const char *after_overflow, *after_debug;
    } versions[] = {
        {0, "overflow; " BEGINS "+?; +7; at 1000", BEGINS "+?; at 1000"},
        {3, "overflow; " BEGINS "+5; +7; at 1000", BEGINS "+5; at 1000"},
        {5, "overflow; " BEGINS "+?; +7; at 1000", BEGINS "+5; at 1000"},
    };
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        struct setting setting = unit(CYCLES, 0);
        setting.source.registers[CW_ETMIDR] = 0x410cf200 | versions[i].minor << 4;
        assert_story(setting, A_SYNC "08 41 00 10 00 00 04 05 04 07", versions[i].after_overflow);
        assert_story(setting, A_SYNC "70 05 61 00 10 00 00", versions[i].after_debug);
    }
}

static struct setting splitting_unit(uint32_t control)
{
    static const uint16_t loop[] = {
        0xbf00,         /* 1000 nop */
        0xf8d0, 0x1000, /* 1002 ldr.w r1, [r0] */
        0xf040, 0x8000, /* 1006 bne.w 100a */
        0xf7ff, 0xfff9, /* 100a bl 1000 */
    };
    struct setting setting = unit(control, 0);
    setting.source.registers[CW_ETMIDR] &= ~(1U << 18);
    setting.code = loop;
    setting.code_size = sizeof loop;
    return setting;
}

TEST(a_32_bit_thumb_instruction_may_have_two_atoms)
{
    assert_story(splitting_unit(0), FROM("01") "d0 8c",
                 BEGINS "1000..100a!; 100a..100e; 1000..1002");
    /* An interrupt between the halves of the load, which goes on at its second half. */
    assert_story(splitting_unit(0), FROM("01") "88 81 a0 80 80 50 1c 05 8c",
                 BEGINS "1000..1002; IRQ from 1002; 1002..100a");
    assert_story(splitting_unit(VALUES), FROM("01") "8c 06 2a 88",
                 BEGINS "1000..1006; data by 1002 load 4 =2a; 1006..100a");
}

TEST(packets_between_the_halves_change_no_instruction)
{
    enum {
        HALFWORDS = 7,
        INSTRUCTIONS = 4,
        LAPS = 30
    };
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t seed = round;
        uint8_t trace[16 + LAPS * HALFWORDS * 8] = {[5] = 0x80, 0x08, 0x21, 0x01, 0x10};
        size_t size = 12;
        for (unsigned at = 0; at < LAPS * HALFWORDS;) {
            unsigned count = 1 + random_below(&seed, MIN(15, LAPS * HALFWORDS - at));
            trace[size++] = (uint8_t)(0x80 | count << 2);
            at += count;
            const uint8_t i_sync[] = {0x08, 0x01, (uint8_t)(at % HALFWORDS * 2 + 1), 0x10, 0, 0};
            unsigned choice = random_below(&seed, 3);
            if (choice == 0) {
                memcpy(trace + size, i_sync, sizeof i_sync);
                size += sizeof i_sync;
            } else if (choice == 1) {
                trace[size++] = 0x0c; /* a trigger */
            }
        }
        struct setting setting = splitting_unit(0);
        setting.mode = round % 2 ? CW_DECODE_COUNTS : CW_DECODE_EVENTS;
        struct outcome outcome = decode_bare(&setting, trace, size);
        assert_int_equal(outcome.totals.instructions, LAPS * INSTRUCTIONS);
        assert_int_equal(outcome.totals.losses[CW_GAP_IMAGE_MISMATCH].gaps, 0);
        free(outcome.events.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_ends_at_a_waypoint_or_a_failed_condition),
        cmocka_unit_test(all_but_the_last_branch_packet_are_ignored),
        cmocka_unit_test(an_it_block_may_be_entered_midway),
        cmocka_unit_test(both_encodings_give_one_address),
        cmocka_unit_test(an_exception_may_cancel_the_last_instruction),
        cmocka_unit_test(the_deprecated_form_names_exceptions_by_their_vectors),
        cmocka_unit_test(an_undefined_instruction_runs_only_into_its_exception),
        cmocka_unit_test(m_profile_exceptions_have_names_and_chain),
        cmocka_unit_test(cycles_go_to_the_range_that_spent_them),
        cmocka_unit_test(a_periodic_sync_checks_the_walk),
        cmocka_unit_test(data_belongs_to_its_instruction),
        cmocka_unit_test(data_may_come_after_later_instructions),
        cmocka_unit_test(swaps_and_coprocessors_have_their_own_addresses),
        cmocka_unit_test(addresses_and_values_may_each_be_absent),
        cmocka_unit_test(a_tag_holds_two_words_and_may_never_complete),
        cmocka_unit_test(a_cancelled_instruction_takes_its_data_with_it),
        cmocka_unit_test(trace_may_begin_during_a_transfer),
        cmocka_unit_test(stack_frames_belong_to_no_instruction),
        cmocka_unit_test(data_needs_no_code),
        cmocka_unit_test(nothing_runs_between_a_halt_and_a_sync),
        cmocka_unit_test(which_gaps_are_counted_through_depends_on_the_version),
        cmocka_unit_test(a_32_bit_thumb_instruction_may_have_two_atoms),
        cmocka_unit_test(packets_between_the_halves_change_no_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
