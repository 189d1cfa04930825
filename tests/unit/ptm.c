/* PTM, on traces written from Arm IHI 0035. */
#include "support/story.h"
#include "support/testing.h"

enum {
    CYCLES = 1 << 12,
    CONTEXT_IDS = 3 << 14,
    RETURN_STACK = 1 << 29,
    BARRIERS = 1 << 24,
    BINARY_TIME = 1 << 28,
    LONG_TIME = 1 << 29,
};

static const uint32_t code[] = {
    0xe1a00000, /* 1000 nop */
    0x0a000000, /* 1004 beq 100c */
    0xe1a00000, /* 1008 nop */
    0xeb000002, /* 100c bl 101c */
    0xf57ff05f, /* 1010 dmb */
    0xe7f000f0, /* 1014 udf */
    0xe12fff1e, /* 1018 bx lr */
    0xe12fff3e, /* 101c blx lr */
    0xe12fff1e, /* 1020 bx lr */
    0xf04fbf00, /* 1024 T32: nop; 1026 mov.w r0, #0 */
    0x47700000, /* 102a bx lr */
};

#define A_SYNC "00 00 00 00 00 80 "
#define FROM(low) A_SYNC "08 " low " 10 00 00 21 "
#define BEGINS "trace-on; secure; "

static struct setting unit(uint32_t control, uint32_t extension)
{
    return (struct setting){
        {.protocol = CW_PROTOCOL_PTM,
         .registers = {[CW_ETMCR] = control, [CW_ETMIDR] = 0x411cf312, [CW_ETMCCER] = extension}},
        .code = code,
        .code_size = sizeof code,
    };
}

TEST(atoms_run_oldest_first_and_a_branch_implies_one)
{
    assert_story(unit(0, 0), FROM("00") "8c 0d",
                 BEGINS "1000..1008!; 1008..1010; 101c..1020; at 1018");
}

TEST(a_change_of_instruction_set_takes_five_bytes)
{
    assert_story(unit(0, 0), FROM("18") "a5 a0 80 80 10 27",
                 BEGINS "1018..101c; 1024..102c; at 1026");
    assert_story(unit(0, 0), FROM("18") "81 80 80 80 20 84 08 00 10 00 00 21 84",
                 BEGINS "1018..101c; unsupported 0; " BEGINS "1000..1008");
}

TEST(an_indirect_call_pops_before_it_pushes)
{
    /* Twice, so that the second time takes the links that the first made. */
#define CALLS "100c..1010; 101c..1020; 1010..1014; "
    assert_story(unit(RETURN_STACK, BARRIERS), FROM("0c") "90 " FROM("0c") "90 " FROM("18") "0d",
                 BEGINS CALLS BEGINS CALLS BEGINS "1018..101c; at 1018");
}

TEST(a_return_is_finished_before_the_packet_that_follows)
{
    assert_story(unit(RETURN_STACK, 0), FROM("0c") "88 8d 50 1c",
                 BEGINS "100c..1010; 101c..1020; IRQ from 1010; at 1018");
    assert_story(unit(RETURN_STACK, 0), FROM("18") "84 0d 0d",
                 BEGINS "1018..101c; no-address 1018; 1018..101c; at 1018");
}

TEST(a_waypoint_update_runs_through_its_instruction)
{
    assert_story(unit(0, 0), FROM("10") "72 0b 8d 50 12",
                 BEGINS "1010..1018; Undefined instruction from 1018; at 1018");
    /* Either halfword of a wide instruction may be named. */
    assert_story(unit(0, 0), FROM("25") "72 27", BEGINS "1024..102a");
    assert_story(unit(0, 0), FROM("25") "72 29", BEGINS "1024..102a");
    assert_story(unit(0, 0), FROM("00") "72 01 84", BEGINS "1000..1004; 1004..1008");
    assert_story(unit(0, 0), FROM("00") "72 05", BEGINS "image-mismatch 1004");
}

TEST(a_change_of_state_is_no_exception)
{
    assert_story(unit(0, 0), FROM("18") "81 50 81 20 84",
                 BEGINS "1018..101c; non-secure el2; 1000..1008");
}

TEST(context_ids_and_vmids_last_until_replaced)
{
    assert_story(unit(CONTEXT_IDS, 0), FROM("00") "78 56 34 12 3c 07 84 6e 01 00 00 00 0c",
                 "trace-on; secure id 12345678; secure id 12345678 vm 7; 1000..1008; "
                 "secure id 1 vm 7; trigger");
}

TEST(cycles_follow_their_waypoint)
{
    assert_story(unit(CYCLES, 0), FROM("00") "14 8e c4 01 0d 7c ff ff ff 7f",
                 BEGINS "+5; 1000..1008!; +3; 1008..1010; +17; 101c..1020; +?; at 1018");
}

TEST(timestamps_are_compressed_before_they_are_decoded)
{
    assert_story(unit(0, BINARY_TIME), A_SYNC "42 80 01 42 03", "time 80; time 83");
    assert_story(unit(0, 0), A_SYNC "42 80 01 42 03", "time ff; time fd");
    assert_story(unit(0, BINARY_TIME), A_SYNC "42 ff ff ff ff ff ff ff 0c",
                 "time ffffffffffff; trigger");
    assert_story(unit(0, BINARY_TIME | LONG_TIME), A_SYNC "46 80 80 80 80 80 80 80 80 81 0c",
                 "time 8100000000000000; trigger");
}

TEST(damage_lasts_until_the_next_sync)
{
    assert_story(unit(0, 0), FROM("00") "84 80 84 " FROM("00") "86",
                 BEGINS "1000..1008; bad-packet; " BEGINS "1000..1008!");
    assert_story(unit(0, 0), FROM("0c") "86 0d 0d",
                 BEGINS "image-mismatch 100c; 1018..101c; at 1018");
    assert_story(unit(0, 0), A_SYNC "84 0d 08 00 10 00 00 01 84 08 00 10 00 00 41 84",
                 "no-sync; " BEGINS "1000..1008; overflow; " BEGINS "1000..1008");
}

TEST(counts_that_the_manual_calls_unknown_are_not_added_up)
{
    /* The loop runs often enough for the fast path to meet each count. */
    const char *trace = FROM("20") "04 11 08 11 08 11 7c ff ff ff 7f 11 08";
    assert_story(unit(CYCLES, 0), trace,
                 BEGINS "+1; 1020..1024; +2; 1020..1024; +2; 1020..1024; +?; 1020..1024; +2; "
                        "at 1020");
    assert_story(unit(CYCLES, 0), A_SYNC "08 00 10 00 00 61 14", BEGINS "+?; at 1000");
    assert_story(unit(CYCLES, 0), A_SYNC "08 00 10 00 00 41 14", "overflow; " BEGINS "+?; at 1000");

    struct setting first_version = unit(CYCLES, 0);
    first_version.source.registers[CW_ETMIDR] = 0x411cf301;
    assert_story(first_version, A_SYNC "08 00 10 00 00 61 14", BEGINS "+5; at 1000");
}

TEST(nothing_runs_between_a_halt_and_a_sync)
{
#define HALTED FROM("00") "86 81 80 80 80 48 03 "
#define HALTS BEGINS "1000..1008!; Debug halt from 1008; "
    assert_story(unit(0, 0), HALTED "08 08 10 00 00 61 84", HALTS BEGINS "1008..1010");
    assert_story(unit(0, 0), HALTED "81 20 84 08 08 10 00 00 21 84 " FROM("08") "84",
                 HALTS "no-sync; " BEGINS "1008..1010");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atoms_run_oldest_first_and_a_branch_implies_one),
        cmocka_unit_test(a_change_of_instruction_set_takes_five_bytes),
        cmocka_unit_test(an_indirect_call_pops_before_it_pushes),
        cmocka_unit_test(a_return_is_finished_before_the_packet_that_follows),
        cmocka_unit_test(a_waypoint_update_runs_through_its_instruction),
        cmocka_unit_test(a_change_of_state_is_no_exception),
        cmocka_unit_test(context_ids_and_vmids_last_until_replaced),
        cmocka_unit_test(cycles_follow_their_waypoint),
        cmocka_unit_test(timestamps_are_compressed_before_they_are_decoded),
        cmocka_unit_test(damage_lasts_until_the_next_sync),
        cmocka_unit_test(counts_that_the_manual_calls_unknown_are_not_added_up),
        cmocka_unit_test(nothing_runs_between_a_halt_and_a_sync),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
