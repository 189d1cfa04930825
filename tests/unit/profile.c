/* Properties of profiles, on seeded random runs. */
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "support/program.h"
#include "support/testing.h"

enum {
    SEEDS = 40
};

static struct program program;
static uint64_t seed;

/* What a run must give, kept by brute force from its true stack. */
static struct model {
    cw_profile_row rows[FUNCTION_COUNT];
    unsigned active[FUNCTION_COUNT];
} model;

static void step(enum function function, unsigned first, unsigned count, cw_waypoint waypoint)
{
    uint32_t cycles = random_below(&seed, 5);
    program_run(&program, function, first, count, waypoint);
    if (cycles)
        program_add(&program, (cw_event){CW_EVENT_CYCLES, .cycles.count = cycles});
    model.rows[function].self.instructions += count;
    model.rows[function].self.cycles += cycles;
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        model.rows[i].total.instructions += model.active[i] ? count : 0;
        model.rows[i].total.cycles += model.active[i] ? cycles : 0;
    }
}

/* Runs a function to its return. If `unseen`, trace begins that many calls further in. */
static void simulate(enum function function, unsigned depth, unsigned unseen)
{
    model.active[function]++;
    unsigned at = 0;
    if (unseen) {
        at = 1;
        if (unseen > 1)
            simulate(A + random_below(&seed, 3), depth + 1, unseen - 1);
    } else {
        model.rows[function].calls++;
    }
    for (; at < 12 && depth < 7 && random_below(&seed, 4); at += 3) {
        step(function, at, 1, CW_WAYPOINT_BRANCH);
        step(function, at + 1, 2, CW_WAYPOINT_CALL);
        simulate(A + random_below(&seed, 3), depth + 1, 0);
    }
    step(function, at, 1, CW_WAYPOINT_RETURN);
    model.active[function]--;
}

static const cw_profile_row *find_row(const cw_profile_row *rows, size_t count, int function)
{
    static const cw_profile_row none;
    for (size_t i = 0; i < count; i++)
        if (strcmp(rows[i].routine.name, function_names[function]) == 0)
            return &rows[i];
    return &none;
}

static void expect_model(cw_profile *profile, bool by_line, bool with_calls)
{
    const cw_profile_row *rows;
    size_t count;
    assert_int_equal((by_line ? cw_profile_lines : cw_profile_functions)(profile, &rows, &count),
                     CW_OK);
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        const cw_profile_row *row = find_row(rows, count, i);
        assert_memory_equal(&row->self, &model.rows[i].self, sizeof(cw_cost));
        assert_memory_equal(&row->total, &model.rows[i].total, sizeof(cw_cost));
        if (with_calls)
            assert_int_equal(row->calls, model.rows[i].calls);
    }
}

/* With no line table a function is one line, whose total must be the function's. */
TEST(totals_count_recursion_once_wherever_trace_begins)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        seed = round;
        model = (struct model){0};
        program_begin(&program, CW_CORE_A);
        for (program.source = 0; program.source < 2; program.source++)
            simulate(MAIN, 0, round % 5);
        for (cw_profile_detail detail = CW_PROFILE_TOTALS; detail <= CW_PROFILE_TIMELINE;
             detail++) {
            cw_profile *profile = program_profile(&program, detail, 1 + random_below(&seed, 50));
            expect_model(profile, false, true);
            if (detail == CW_PROFILE_LINE_TOTALS)
                expect_model(profile, true, false);
            cw_profile_free(profile);
        }
        program_end(&program);
    }
}

static void add_count(unsigned first, unsigned length, uint64_t count)
{
    program_add(&program,
                (cw_event){CW_EVENT_RANGE_COUNT, .count = count,
                           .range = {address_in(MAIN, first), address_in(MAIN, first + length),
                                     length, CW_ISA_A64, CW_WAYPOINT_RETURN, 4, CW_RANGE_TAKEN}});
}

TEST(counts_add_up_however_they_are_split_and_ordered)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        seed = round;
        model = (struct model){0};
        program_begin(&program, CW_CORE_A);
        for (int i = 0; i < 50; i++) {
            unsigned length = 1 + random_below(&seed, 40);
            unsigned first = random_below(&seed, FUNCTION_COUNT * FUNCTION_LENGTH - length + 1);
            uint64_t count = random_next(&seed) >> 24, part = random_next(&seed) % (count + 1);
            add_count(first, length, part);
            add_count(first, length, count - part);
            for (unsigned at = first; at < first + length; at++) {
                cw_profile_row *row = &model.rows[at / FUNCTION_LENGTH];
                row->self.instructions += count;
                row->calls += at % FUNCTION_LENGTH || at / FUNCTION_LENGTH == NAMELESS ? 0 : count;
            }
        }
        for (size_t i = 1; i < program.events.count; i++) {
            cw_event *other = &program.events.items[random_below(&seed, i + 1)], held = *other;
            *other = program.events.items[i];
            program.events.items[i] = held;
        }
        cw_profile *profile = program_profile(&program, CW_PROFILE_FLAT, 7);
        expect_model(profile, false, true);
        expect_model(profile, true, false);
        cw_profile_free(profile);
        program_end(&program);
    }
}

/* Events in no sensible order, as damaged trace gives. Returns their instructions. */
static uint64_t add_nonsense(void)
{
    const unsigned places = (FUNCTION_COUNT + 1) * FUNCTION_LENGTH;
    uint64_t instructions = 0;
    for (int i = 0; i < 2000; i++) {
        unsigned place = random_below(&seed, places / 4) * 4, length = 1 + random_below(&seed, 8);
        cw_event others[] = {
            {CW_EVENT_GAP, .gap.reason = random_below(&seed, CW_GAP_REASON_COUNT)},
            {CW_EVENT_TRACE_ON, .trace_on = random_below(&seed, 3)},
            {CW_EVENT_CONTEXT,
             .context = {random_below(&seed, 3), .flags = CW_CONTEXT_HAS_CONTEXT_ID}},
            {CW_EVENT_EXCEPTION,
             .exception = {length > 1 ? address_in(MAIN, place) : CW_NO_ADDRESS, "IRQ",
                           .interrupt = -1, .flags = random_below(&seed, 4)}},
            {CW_EVENT_EXCEPTION_RETURN, .id = 0},
            {CW_EVENT_CYCLES, .cycles.count = length},
            {CW_EVENT_TIMESTAMP, .timestamp.value = random_next(&seed) >> random_below(&seed, 64)},
        };
        uint32_t choice = random_below(&seed, 4 * COUNT_OF(others));
        program.source = random_below(&seed, 8) ? program.source : !program.source;
        if (choice < COUNT_OF(others)) {
            program_add(&program, others[choice]);
        } else {
            program_run(&program, MAIN, place, length, random_below(&seed, CW_WAYPOINT_BARRIER));
            instructions += length;
        }
    }
    return instructions;
}

static void expect_sound_rows(const cw_profile_row *rows, size_t count, cw_cost all)
{
    cw_cost sum = {0};
    for (const cw_profile_row *row = rows; row < rows + count; row++) {
        assert_in_range(row->total.instructions, row->self.instructions, all.instructions);
        assert_in_range(row->total.cycles, row->self.cycles, all.cycles);
        sum.instructions += row->self.instructions;
        sum.cycles += row->self.cycles;
    }
    assert_memory_equal(&sum, &all, sizeof sum);
}

static void expect_nested(cw_profile *profile)
{
    cw_timeline timeline;
    assert_int_equal(cw_profile_timeline(profile, &timeline), CW_OK);
    uint64_t ends[4096];
    size_t depth = 0;
    for (const cw_slice *slice = timeline.slices; slice < timeline.slices + timeline.count;
         slice++) {
        assert_true(slice->begin <= slice->end);
        if (depth && slice[-1].thread != slice->thread)
            depth = 0;
        while (depth && ends[depth - 1] <= slice->begin)
            depth--;
        assert_true(!depth || slice->end <= ends[depth - 1]);
        ends[depth++] = slice->end;
    }
}

static uint64_t lane_sum(const cw_lane *lane)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < lane->count; i++)
        sum += lane->instructions[i];
    return sum;
}

TEST(any_events_keep_every_instruction_whatever_the_batch)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        seed = round;
        program_begin(&program, round % 2 ? CW_CORE_A : CW_CORE_M);
        uint64_t instructions = add_nonsense();
        cw_profile *profiles[] = {
            program_profile(&program, CW_PROFILE_ACTIVITY, 1),
            program_profile(&program, CW_PROFILE_ACTIVITY, 500),
            program_profile(&program, CW_PROFILE_LINE_TOTALS, 13),
            program_profile(&program, CW_PROFILE_TIMELINE, 13),
        };
        char *one = describe_trees(profiles[0]), *other = describe_trees(profiles[1]);
        assert_string_equal(one, other);
        free(one);
        free(other);
        const cw_lane *lane = cw_profile_lane(profiles[0], 0);
        assert_memory_equal(lane->instructions, cw_profile_lane(profiles[1], 0)->instructions,
                            sizeof lane->instructions);
        assert_int_equal(lane_sum(lane) + lane_sum(cw_profile_lane(profiles[0], 1)), instructions);
        expect_nested(profiles[3]);
        for (size_t i = 0; i < COUNT_OF(profiles); i++) {
            const cw_profile_row *rows;
            size_t count;
            assert_int_equal(cw_profile_total(profiles[i]).instructions, instructions);
            assert_int_equal(
                (i == 2 ? cw_profile_lines : cw_profile_functions)(profiles[i], &rows, &count),
                CW_OK);
            expect_sound_rows(rows, count, cw_profile_total(profiles[i]));
            cw_profile_free(profiles[i]);
        }
        program_end(&program);
    }
}

static void expect_nested_steps(cw_profile *profile)
{
    const cw_call_step *steps;
    size_t count;
    uint32_t depths[16] = {0};
    assert_int_equal(cw_profile_read_steps(profile, &steps, &count), CW_OK);
    for (const cw_call_step *step = steps; step < steps + count; step++) {
        assert_true(step->thread < COUNT_OF(depths) && step->begin <= step->end);
        if (step->kind == CW_STEP_ENTER)
            assert_int_equal(step->depth, depths[step->thread]++);
        else if (step->kind == CW_STEP_LEAVE)
            assert_int_equal(step->depth, --depths[step->thread]);
        assert_true(step->off_cpu + step->interrupts <= step->end - step->begin);
    }
    assert_memory_equal(depths, (uint32_t[16]){0}, sizeof depths);
}

TEST(running_totals_only_grow_and_end_as_the_profile_does)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        seed = round;
        program_begin(&program, round % 2 ? CW_CORE_A : CW_CORE_M);
        add_nonsense();
        cw_profile *profile;
        assert_int_equal(cw_profile_new(CW_PROFILE_TOTALS, &profile), CW_OK);
        assert_int_equal(cw_profile_measure_latency(profile, NULL, 2), CW_OK);
        assert_int_equal(cw_profile_keep_steps(profile), CW_OK);
        uint64_t ran = 0, before[64] = {0};
        const cw_running_total *totals;
        size_t count;
        for (size_t i = 0; i < program.events.count; i++) {
            const cw_event *event = &program.events.items[i];
            ran += event->type == CW_EVENT_RANGE ? event->range.instructions : 0;
            assert_int_equal(cw_profile_add(profile, program.capture, event, 1), CW_OK);
            if (i % 37 && i + 1 < program.events.count)
                continue;
            assert_int_equal(cw_profile_running_totals(profile, &totals, &count), CW_OK);
            uint64_t sum = 0;
            for (size_t j = 0; j < count; j++) {
                assert_true(j < COUNT_OF(before) && totals[j].instructions >= before[j]);
                sum += before[j] = totals[j].instructions;
            }
            assert_int_equal(sum, ran);
        }
        const cw_profile_row *rows;
        assert_int_equal(cw_profile_end_capture(profile, &(bool){0}), CW_OK);
        assert_int_equal(cw_profile_functions(profile, &rows, &count), CW_OK);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(rows[i].self.instructions, before[rows[i].routine.number]);
        expect_nested_steps(profile);
        cw_profile_free(profile);
        program_end(&program);
    }
}

TEST(results_that_a_profile_cannot_give_are_refused)
{
    program_begin(&program, CW_CORE_A);
    program_run(&program, MAIN, 0, 1, CW_WAYPOINT_NONE);
    cw_profile *profile = program_profile(&program, CW_PROFILE_TOTALS, 1);
    const cw_profile_row *rows;
    const cw_covered_file *files;
    cw_timeline timeline;
    size_t count;
    assert_int_equal(cw_profile_lines(profile, &rows, &count), CW_ERROR_ARGUMENT);
    assert_int_equal(cw_profile_coverage(profile, NULL, &files, &count), CW_ERROR_ARGUMENT);
    assert_int_equal(cw_profile_timeline(profile, &timeline), CW_ERROR_ARGUMENT);

    /* Nor is there any result while a capture is open. */
    assert_int_equal(cw_profile_add(profile, program.capture, program.events.items, 1), CW_OK);
    assert_int_equal(cw_profile_functions(profile, &rows, &count), CW_ERROR_ARGUMENT);
    bool needs_capture;
    assert_int_equal(cw_profile_end_capture(profile, &needs_capture), CW_OK);
    assert_int_equal(cw_profile_functions(profile, &rows, &count), CW_OK);
    assert_int_equal(rows[0].calls, 2);
    cw_profile_free(profile);
    program_end(&program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_count_recursion_once_wherever_trace_begins),
        cmocka_unit_test(counts_add_up_however_they_are_split_and_ordered),
        cmocka_unit_test(any_events_keep_every_instruction_whatever_the_batch),
        cmocka_unit_test(running_totals_only_grow_and_end_as_the_profile_does),
        cmocka_unit_test(results_that_a_profile_cannot_give_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
