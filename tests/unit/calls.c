/* Call trees, one way of passing control at a time, and their limits. */
#include <stdlib.h>
#include <string.h>

#include "analysis/profile.h"
#include "support/program.h"
#include "support/testing.h"

static struct program program;

#define RUN(function, first, count, waypoint) \
    program_run(&program, function, first, count, CW_WAYPOINT_##waypoint)
#define ADD(type, ...) program_add(&program, (cw_event){CW_EVENT_##type, __VA_ARGS__})

static void interrupt(const char *name, uint64_t return_address, uint8_t flags)
{
    ADD(EXCEPTION, .exception = {return_address, name, .interrupt = -1, .flags = flags});
}

static void gap(cw_gap_reason reason)
{
    ADD(GAP, .gap = {.reason = reason});
}

static void switch_to(uint32_t context_id)
{
    ADD(CONTEXT, .context = {context_id, .flags = CW_CONTEXT_HAS_CONTEXT_ID});
}

/* Whatever the batch size. It ends the program. */
static void expect(const char *trees)
{
    for (size_t batch = 1; batch < 100; batch *= 3) {
        cw_profile *profile = program_profile(&program, CW_PROFILE_TREES, batch);
        char *found = describe_trees(profile);
        assert_string_equal(found, trees);
        free(found);
        cw_profile_free(profile);
    }
    program_end(&program);
}

/* Begins a program in which main has just made a call. */
static void begin(cw_core_profile core)
{
    program_begin(&program, core);
    RUN(MAIN, 0, 2, CALL);
}

TEST(a_tail_call_lies_beneath_its_maker_and_returns_for_both)
{
    begin(CW_CORE_A);
    RUN(A, 0, 3, BRANCH);
    RUN(B, 0, 4, INDIRECT_BRANCH);
    RUN(C, 0, 5, RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 3x1 (b 4x1 (c 5x1)))");
}

TEST(a_cycle_of_tail_calls_does_not_deepen_the_tree)
{
    begin(CW_CORE_A);
    for (int i = 0; i < 1000; i++) {
        RUN(A, 0, 1, BRANCH);
        RUN(B, 0, 1, BRANCH);
    }
    RUN(B, 4, 1, RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 1000x1000 (b 1001x1000))");
}

TEST(handlers_that_dispatch_to_each_other_stand_side_by_side)
{
    begin(CW_CORE_A);
    RUN(A, 0, 1, INDIRECT_BRANCH);
    RUN(B, 0, 3, INDIRECT_BRANCH);
    RUN(C, 0, 2, INDIRECT_BRANCH);
    RUN(B, 0, 3, RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 1x1 (b 6x2, c 2x1))");
}

/* From the second time on, the range loop does this by itself. */
TEST(a_stub_is_left_in_the_same_way_each_time)
{
    program_begin(&program, CW_CORE_A);
    for (int i = 0; i < 3; i++) {
        RUN(MAIN, 0, 2, CALL);
        RUN(STUB, 0, 4, INDIRECT_BRANCH);
        RUN(C, 0, 1, BRANCH);
        RUN(STUB, 0, 4, INDIRECT_BRANCH); /* a cycle of tail calls */
        RUN(C, 0, 1, RETURN);
        RUN(MAIN, 2, 1, CALL);
        RUN(A, 0, 1, BRANCH);
        RUN(STUB, 0, 4, INDIRECT_BRANCH);
        RUN(C, 0, 5, RETURN);
        RUN(MAIN, 3, 1, BRANCH);
    }
    expect("main 12x1 (a 3x3 (c 15x3, c@plt 12x3), c 6x6 (c@plt 12x3), c@plt 12x3)");
}

TEST(a_stub_stands_beside_its_function)
{
    begin(CW_CORE_A);
    RUN(STUB, 0, 4, INDIRECT_BRANCH);
    RUN(C, 0, 9, RETURN);
    RUN(MAIN, 2, 1, CALL);
    RUN(NAMELESS, 4, 3, INDIRECT_BRANCH);
    RUN(C, 0, 9, RETURN);
    RUN(MAIN, 3, 1, NONE);
    expect("main 4x1 (c 18x2, c@plt 4x1, program@0x1210 3x1)");
}

TEST(a_range_that_falls_into_the_next_function_is_shared_out)
{
    begin(CW_CORE_A);
    RUN(A, 0, 2 * FUNCTION_LENGTH + 3, RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 16x1 (b 16x1 (c 3x1)))");
}

TEST(calling_the_next_instruction_or_not_calling_makes_no_frame)
{
    begin(CW_CORE_A);
    RUN(MAIN, 2, 1, CALL);
    program.events.items[1].range.flags = CW_RANGE_CONDITIONAL;
    RUN(MAIN, 3, 1, NONE);
    expect("main 4x1");
}

TEST(longjmp_goes_to_the_activation_that_called_setjmp)
{
    begin(CW_CORE_A);
    RUN(A, 0, 2, CALL);
    RUN(SETJMP, 0, 1, RETURN);
    RUN(A, 2, 1, CALL);
    RUN(A, 0, 1, BRANCH);
    RUN(A, 8, 1, CALL);
    RUN(LONGJMP, 0, 3, INDIRECT_BRANCH);
    RUN(A, 2, 2, CALL);
    RUN(B, 0, 2, NONE);
    expect("main 2x1 (a 5x1 (a 2x1 (__longjmp 3x1), b 2x1, _setjmp 1x1))");
}

TEST(unwinding_lands_in_the_middle_of_a_caller)
{
    for (int by_return = 0; by_return < 2; by_return++) {
        begin(CW_CORE_A);
        RUN(A, 0, 1, CALL);
        RUN(B, 0, 1, CALL);
        program_run(&program, C, 0, 1,
                    by_return ? CW_WAYPOINT_RETURN : CW_WAYPOINT_INDIRECT_BRANCH);
        RUN(A, 9, 2, RETURN);
        RUN(MAIN, 2, 1, NONE);
        expect("main 3x1 (a 3x1 (b 1x1 (c 1x1)))");
    }
}

TEST(a_start_in_mid_stack_finds_the_callers)
{
    program_begin(&program, CW_CORE_A);
    RUN(B, 5, 1, CALL);
    RUN(C, 0, 2, RETURN);
    RUN(B, 6, 1, RETURN);
    RUN(A, 4, 3, RETURN);
    RUN(MAIN, 7, 1, CALL);
    RUN(A, 0, 1, NONE);
    expect("main 1x0 (a 4x1 (b 2x0 (c 2x1)))");
}

TEST(an_interrupt_lies_beneath_what_it_interrupts)
{
    begin(CW_CORE_A);
    interrupt("IRQ", address_in(A, 0), CW_EXCEPTION_AT_TARGET);
    RUN(HANDLER, 0, 2, CALL);
    RUN(B, 0, 1, RETURN);
    RUN(HANDLER, 2, 1, EXCEPTION_RETURN);
    ADD(EXCEPTION_RETURN, .id = 0);
    RUN(A, 0, 1, RETURN);
    interrupt("FIQ", address_in(MAIN, 2), CW_EXCEPTION_AT_TARGET);
    RUN(HANDLER, 0, 1, EXCEPTION_RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 1x1 ([IRQ] 0x1 (handler 3x1 (b 1x1))), [FIQ] 0x1 (handler 1x1))");
}

TEST(an_untraced_handler_leaves_the_stack_as_it_was)
{
    begin(CW_CORE_A);
    RUN(A, 0, 2, NONE);
    for (unsigned restarted = 0; restarted < 2; restarted++) {
        interrupt("Call", address_in(A, 2), 0);
        ADD(TRACE_ON, .trace_on = CW_TRACE_ON_ENABLED);
        RUN(A, 2 - restarted, 1, NONE);
    }
    RUN(A, 3, 1, RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 5x1 ([Call] 0x2))");
}

TEST(m_profile_handlers_nest_and_chain)
{
    for (int says_return = 0; says_return < 2; says_return++) {
        begin(CW_CORE_M);
        RUN(A, 0, 2, NONE);
        interrupt("SysTick", address_in(A, 2), 0);
        RUN(HANDLER, 0, 2, NONE);
        ADD(EXCEPTION, .exception = {address_in(HANDLER, 2), "IRQ", .interrupt = 7});
        RUN(C, 0, 1, RETURN);
        ADD(EXCEPTION_RETURN, .id = 0);
        RUN(HANDLER, 2, 1, RETURN);
        if (says_return)
            ADD(EXCEPTION_RETURN, .id = 0);
        interrupt("PendSV", 0xfffffffe, says_return ? 0 : CW_EXCEPTION_TAIL_CHAINED);
        RUN(B, 0, 1, RETURN);
        ADD(EXCEPTION_RETURN, .id = 0);
        RUN(A, 2, 1, RETURN);
        RUN(MAIN, 2, 1, NONE);
        expect("main 3x1 (a 3x1 ([SysTick] 0x1 (handler 3x1 ([IRQ 7] 0x1 (c 1x1))), "
               "[PendSV] 0x1 (b 1x1)))");
    }
}

TEST(a_task_switch_puts_no_task_beneath_another)
{
    begin(CW_CORE_M);
    RUN(A, 0, 2, NONE);
    interrupt("PendSV", address_in(A, 2), 0);
    RUN(HANDLER, 0, 2, RETURN);
    ADD(EXCEPTION_RETURN, .id = 0);
    RUN(B, 0, 1, NONE);
    expect("main 2x1 (a 2x1 ([PendSV] 0x1 (handler 2x1))), b 1x1");
}

TEST(code_with_no_image_keeps_the_stack_and_may_call_back)
{
    begin(CW_CORE_A);
    RUN(A, 0, 2, CALL);
    for (int i = 0; i < 3; i++) {
        gap(CW_GAP_NO_IMAGE);
        RUN(B, 0, 1, RETURN);
    }
    gap(CW_GAP_NO_IMAGE);
    RUN(A, 2, 1, RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 3x1 (b 3x3))");
}

TEST(a_loss_claims_no_caller_that_is_not_seen_again)
{
    begin(CW_CORE_A);
    RUN(A, 0, 2, CALL);
    gap(CW_GAP_OVERFLOW);
    RUN(C, 3, 1, RETURN);
    RUN(B, 3, 1, NONE);
    gap(CW_GAP_BAD_PACKET);
    RUN(A, 5, 1, RETURN);
    RUN(MAIN, 2, 1, NONE);
    expect("main 3x1 (a 3x1), b 1x0 (c 1x0)");
}

TEST(contexts_and_sources_have_stacks_of_their_own)
{
    program_begin(&program, CW_CORE_A);
    switch_to(1);
    RUN(MAIN, 0, 5, CALL);
    switch_to(2);
    RUN(B, 0, 3, CALL);
    program.source = 1;
    switch_to(1);
    RUN(HANDLER, 0, 1, NONE);
    program.source = 0;
    switch_to(1);
    RUN(A, 0, 1, NONE);
    switch_to(2);
    RUN(C, 0, 1, NONE);
    expect("main 5x1 (a 1x1) | b 3x1 (c 1x1) | handler 1x1");
}

/* The tree stays within its bounds and loses no instruction. It ends the program. */
static cw_limits_met limits_met(uint64_t instructions)
{
    const uint32_t limit = 100000;
    cw_profile *profile;
    assert_int_equal(cw_profile_new(CW_PROFILE_TREES, &profile), CW_OK);
    profile->tracker.stacks.open.limit = profile->tracker.stacks.kept.limit = limit;
    program_add_to(&program, profile, 512);
    const cw_call_tree *tree;
    size_t count;
    assert_int_equal(cw_profile_trees(profile, &tree, &count), CW_OK);
    assert_in_range(tree->node_count, 1, 2 * limit);
    for (size_t i = 0; i < tree->node_count; i++) {
        assert_in_range(tree->nodes[i].depth, 0, 2 * CW_TREE_DEPTH_LIMIT + 1);
        assert_in_range(tree->nodes[i].self.instructions, 0, instructions);
        instructions -= tree->nodes[i].self.instructions;
    }
    assert_int_equal(instructions, 0);
    cw_limits_met met = cw_profile_limits_met(profile);
    cw_profile_free(profile);
    program_end(&program);
    return met;
}

TEST(recursion_past_the_limits_is_still_counted)
{
    const unsigned depths[] = {CW_TREE_DEPTH_LIMIT, CW_TREE_DEPTH_LIMIT + 1, 2 * CW_STACK_LIMIT};
    for (int i = 0; i < 3; i++) {
        program_begin(&program, CW_CORE_A);
        for (unsigned j = 0; j < 2 * depths[i] - 1; j++)
            program_run(&program, A, j >= depths[i], 1,
                        j + 1 < depths[i] ? CW_WAYPOINT_CALL : CW_WAYPOINT_RETURN);
        cw_limits_met met = limits_met(2 * depths[i] - 1);
        assert_int_equal(met.tree, i > 0);
        assert_int_equal(met.stack, i > 1);
    }
}

static void call_both(enum function function, unsigned depth)
{
    if (depth) {
        program_run(&program, function, 0, 1, CW_WAYPOINT_CALL);
        call_both(A, depth - 1);
        program_run(&program, function, 1, 1, CW_WAYPOINT_CALL);
        call_both(B, depth - 1);
    }
    program_run(&program, function, depth ? 2 : 0, 1, CW_WAYPOINT_RETURN);
}

TEST(too_many_calls_fill_the_tree_and_thin_the_timeline)
{
    program_begin(&program, CW_CORE_A);
    call_both(MAIN, 17);
    cw_profile *profile = program_profile(&program, CW_PROFILE_TIMELINE, 512);
    cw_timeline timeline;
    assert_int_equal(cw_profile_timeline(profile, &timeline), CW_OK);
    assert_int_equal(cw_profile_limits_met(profile).shortest_slice, 2);
    assert_int_equal(timeline.count, (1 << 17) - 1);
    assert_string_equal(timeline.slices[0].name, "main");
    cw_profile_free(profile);
    assert_true(limits_met(program.events.count).tree);
}

TEST(a_thousand_callees_are_each_one_node_across_losses)
{
    program_begin(&program, CW_CORE_A);
    for (unsigned i = 0; i < 3000; i++) {
        RUN(MAIN, 4, 1, CALL);
        RUN(FUNCTION_COUNT, i % 1000, 1, RETURN);
        RUN(MAIN, 5, 1, BRANCH);
        if (i % 700 == 0)
            gap(CW_GAP_OVERFLOW);
    }
    cw_profile *profile = program_profile(&program, CW_PROFILE_TREES, 512);
    const cw_call_tree *tree;
    size_t count;
    assert_int_equal(cw_profile_trees(profile, &tree, &count), CW_OK);
    assert_int_equal(tree->node_count, 1001);
    for (size_t i = 1; i < tree->node_count; i++)
        assert_int_equal(tree->nodes[i].calls, 3);
    cw_profile_free(profile);
    program_end(&program);
}

TEST(the_timeline_interpolates_timestamps_and_skips_idle_time)
{
    begin(CW_CORE_A);
    ADD(TIMESTAMP, .timestamp.value = 1000);
    RUN(A, 0, 2, CALL);
    RUN(B, 0, 2, RETURN);
    ADD(TIMESTAMP, .timestamp.value = 1040);
    ADD(TIMESTAMP, .timestamp.value = 5000);
    RUN(A, 2, 1, NONE);
    ADD(TIMESTAMP, .timestamp.value = 5010);
    cw_profile *profile = program_profile(&program, CW_PROFILE_TIMELINE, 512);
    cw_timeline timeline;
    assert_int_equal(cw_profile_timeline(profile, &timeline), CW_OK);
    const uint64_t times[][2] = {{980, 5010}, {1000, 5010}, {1020, 1040}};
    assert_true(timeline.has_timestamps);
    assert_int_equal(timeline.count, 3);
    for (int i = 0; i < 3; i++) {
        assert_string_equal(timeline.slices[i].name, function_names[i]);
        assert_int_equal(timeline.slices[i].begin, times[i][0]);
        assert_int_equal(timeline.slices[i].end, times[i][1]);
    }
    cw_profile_free(profile);
    program_end(&program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tail_call_lies_beneath_its_maker_and_returns_for_both),
        cmocka_unit_test(a_cycle_of_tail_calls_does_not_deepen_the_tree),
        cmocka_unit_test(handlers_that_dispatch_to_each_other_stand_side_by_side),
        cmocka_unit_test(a_stub_is_left_in_the_same_way_each_time),
        cmocka_unit_test(a_stub_stands_beside_its_function),
        cmocka_unit_test(a_range_that_falls_into_the_next_function_is_shared_out),
        cmocka_unit_test(calling_the_next_instruction_or_not_calling_makes_no_frame),
        cmocka_unit_test(longjmp_goes_to_the_activation_that_called_setjmp),
        cmocka_unit_test(unwinding_lands_in_the_middle_of_a_caller),
        cmocka_unit_test(a_start_in_mid_stack_finds_the_callers),
        cmocka_unit_test(an_interrupt_lies_beneath_what_it_interrupts),
        cmocka_unit_test(an_untraced_handler_leaves_the_stack_as_it_was),
        cmocka_unit_test(m_profile_handlers_nest_and_chain),
        cmocka_unit_test(a_task_switch_puts_no_task_beneath_another),
        cmocka_unit_test(code_with_no_image_keeps_the_stack_and_may_call_back),
        cmocka_unit_test(a_loss_claims_no_caller_that_is_not_seen_again),
        cmocka_unit_test(contexts_and_sources_have_stacks_of_their_own),
        cmocka_unit_test(recursion_past_the_limits_is_still_counted),
        cmocka_unit_test(too_many_calls_fill_the_tree_and_thin_the_timeline),
        cmocka_unit_test(a_thousand_callees_are_each_one_node_across_losses),
        cmocka_unit_test(the_timeline_interpolates_timestamps_and_skips_idle_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
