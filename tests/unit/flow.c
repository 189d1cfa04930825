/* Random programs, run by a toy processor that traces itself, at a length that brings every quick
 * path into play: each must give back exactly what ran. */
#include <stdlib.h>

#include "base/compiler.h"
#include "support/decoding.h"
#include "support/testing.h"

enum {
    BASE = 0x1000,
    SMALL = 600,
    LARGE = 30000, /* more blocks than a small trace cache holds */
    TRACE_SIZE = 330 << 10,
};

#define NOP 0xd503201fU
#define RET 0xd65f03c0U
#define BLR 0xd63f0000U
#define B 0x14000000U
#define BL 0x94000000U
#define CBZ 0x34000000U

struct machine {
    uint64_t seed;
    uint32_t words, code[LARGE], targets[LARGE];
    bool has_return_stack, speculates;
    uint32_t links[8], link_count; /* the trace unit's return stack */
    uint32_t atoms, atom_count, uncommitted;
    ARRAY(uint8_t) trace;
    ARRAY(cw_range) ran;
};

static void write_program(struct machine *machine)
{
    for (uint32_t i = 0; i < machine->words; i++) {
        uint32_t target = machine->targets[i] = random_below(&machine->seed, machine->words);
        uint32_t kind = i + 1 == machine->words ? 0 : random_below(&machine->seed, 20);
        machine->code[i] = kind < 2    ? RET
                           : kind < 3  ? BLR
                           : kind < 5  ? BL | ((target - i) & 0x3ffffff)
                           : kind < 6  ? B | ((target - i) & 0x3ffffff)
                           : kind < 12 ? CBZ | ((target - i) & 0x7ffff) << 5
                                       : NOP;
    }
}

static void put(struct machine *machine, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        assert_true(ARRAY_PUSH(machine->trace, (uint8_t)(value >> 8 * i)));
}

static void put_atoms(struct machine *machine)
{
    static const uint8_t formats[] = {0, 0xf6, 0xd8, 0xf8};
    uint32_t count = machine->atom_count;
    if (!count)
        return;
    put(machine, count > 3 ? 0xc0 + count - 4 : formats[count] + machine->atoms, 1);
    machine->atoms = machine->atom_count = 0;
    machine->uncommitted += count;
    if (machine->speculates && !random_below(&machine->seed, 8))
        put(machine, 0x022e00 | (0xd8 + random_below(&machine->seed, 4)), 3); /* a wrong path */
    if (machine->speculates && (machine->uncommitted > 30 || random_below(&machine->seed, 2))) {
        put(machine, 0x2d | machine->uncommitted << 8, 2);
        machine->uncommitted = 0;
    }
}

static void add_atom(struct machine *machine, bool taken)
{
    bool all_taken = taken && machine->atoms == (1U << machine->atom_count) - 1;
    if (machine->atom_count >= (all_taken ? 24 : 3))
        put_atoms(machine);
    machine->atoms |= (uint32_t)taken << machine->atom_count++;
}

static void put_address(struct machine *machine, uint32_t word)
{
    put_atoms(machine);
    word += BASE / 4;
    put(machine, 0x95 | (0x80 | (word & 0x7f)) << 8 | word >> 7 << 16, 3);
}

static void put_sync(struct machine *machine, uint32_t word)
{
    put_atoms(machine);
    put(machine, 0, 8);
    put(machine, 0x040180000000, 6);
    put(machine, 0x318100 | (machine->speculates ? machine->uncommitted : 0), 3);
    put_address(machine, word);
    machine->link_count = 0;
}

/* Runs the waypoint at `word`, and returns where execution goes. */
static uint32_t branch(struct machine *machine, uint32_t word, bool taken)
{
    uint32_t opcode = machine->code[word], target = machine->targets[word];
    add_atom(machine, taken);
    if (opcode == BLR || (opcode & 0xfc000000) == BL) {
        memmove(machine->links + 1, machine->links, sizeof machine->links - sizeof *machine->links);
        machine->links[0] = word + 1;
        machine->link_count = MIN(machine->link_count + 1, COUNT_OF(machine->links));
    }
    if (opcode != RET && opcode != BLR)
        return taken ? target : word + 1;

    bool returns = opcode == RET && machine->link_count && random_below(&machine->seed, 8);
    target = returns ? machine->links[0] : random_below(&machine->seed, machine->words);
    if (returns) {
        memmove(machine->links, machine->links + 1, sizeof machine->links - sizeof *machine->links);
        machine->link_count--;
    }
    if (!returns || !machine->has_return_stack)
        put_address(machine, target);
    return target;
}

static void run(struct machine *machine)
{
    uint32_t word = 0;
    for (size_t next_sync = 0; machine->trace.count < TRACE_SIZE;) {
        if (machine->trace.count >= next_sync) {
            /* Trace On is what lets a sync go elsewhere, out of any endless loop. */
            put_atoms(machine);
            put(machine, 0x04, next_sync ? 1 : 0);
            put_sync(machine, word = random_below(&machine->seed, machine->words));
            next_sync = machine->trace.count + 2000;
        }
        uint32_t last = word;
        while (machine->code[last] == NOP)
            last++;
        bool taken = (machine->code[last] & 0xff000000) != CBZ || random_below(&machine->seed, 3);
        assert_true(ARRAY_PUSH(machine->ran, (cw_range){BASE + 4 * word, BASE + 4 * last + 4,
                                                        last - word + 1, .flags = taken}));
        word = branch(machine, last, taken);
    }
    put_atoms(machine);
    if (machine->speculates)
        put(machine, 0x2d | machine->uncommitted << 8, 2);
}

static void assert_ran(const struct machine *machine, const struct decoding *decoding)
{
    size_t next = 0;
    for (size_t i = 0; i < decoding->events.count; i++) {
        const cw_event *event = &decoding->events.items[i];
        assert_int_not_equal(event->type, CW_EVENT_GAP);
        if (event->type != CW_EVENT_RANGE)
            continue;
        assert_true(next < machine->ran.count);
        const cw_range *ran = &machine->ran.items[next++], *range = &event->range;
        assert_true(range->start == ran->start && range->end == ran->end &&
                    range->instructions == ran->instructions &&
                    (range->flags & CW_RANGE_TAKEN) == ran->flags);
    }
    assert_int_equal(next, machine->ran.count);
}

static uint64_t count_of(const struct decoding *decoding, cw_event_type type)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < decoding->events.count; i++)
        sum += decoding->events.items[i].type == type ? decoding->events.items[i].count : 0;
    return sum;
}

/* Those whose targets were traced, or taken from the return stack. */
static uint64_t indirect_branches(const struct decoding *decoding)
{
    uint64_t count = 0;
    for (size_t i = 0; i + 1 < decoding->events.count; i++) {
        const cw_event *event = &decoding->events.items[i];
        count += event->type == CW_EVENT_RANGE &&
                 event->range.waypoint >= CW_WAYPOINT_INDIRECT_BRANCH &&
                 (event[1].type == CW_EVENT_RANGE || event[1].type == CW_EVENT_ADDRESS);
    }
    return count;
}

static void check(uint64_t seed, uint32_t words, bool has_return_stack, bool speculates)
{
    struct machine machine = {seed, words, .has_return_stack = has_return_stack,
                              .speculates = speculates};
    write_program(&machine);
    run(&machine);
    struct specimen specimen = {
        .framing = CW_FRAMING_BARE,
        .sources =
            {{.registers =
                  {[CW_TRCCONFIGR] = has_return_stack << 12, [CW_TRCIDR8] = speculates ? 64 : 0}}},
        .source_count = 1,
        .code_address = BASE,
        .code = {(const uint8_t *)machine.code, words * sizeof *machine.code},
        .trace = {machine.trace.items, machine.trace.count},
    };

    struct decoding whole = decode_specimen(&specimen, (struct manner){0});
    assert_ran(&machine, &whole);
    struct manner odd = {.batch = 1 + random_below(&seed, 200),
                         .piece = 1 + random_below(&seed, 99)};
    struct decoding cut = decode_specimen(&specimen, odd);
    assert_true(decodings_equal(&whole, &cut));
    struct decoding counted =
        decode_specimen(&specimen, (struct manner){.mode = CW_DECODE_COUNTS_AND_BRANCHES});
    assert_true(decodings_count_alike(&whole, &counted));
    assert_int_equal(count_of(&counted, CW_EVENT_BRANCH_COUNT), indirect_branches(&whole));

    decoding_free(&whole);
    decoding_free(&cut);
    decoding_free(&counted);
    free(machine.trace.items);
    free(machine.ran.items);
}

TEST(plain_trace_gives_what_ran)
{
    check(1, SMALL, false, false);
}

TEST(trace_with_a_return_stack_gives_what_ran)
{
    check(2, SMALL, true, false);
}

TEST(speculative_trace_gives_what_ran)
{
    check(3, SMALL, false, true);
    check(4, SMALL, true, true);
}

TEST(a_large_program_gives_what_ran)
{
    check(5, LARGE, true, false);
}

/* One trace cache entry is used far more than 65,535 times. */
TEST(a_tight_loop_is_counted_exactly)
{
    enum {
        PACKETS = 700000,
        START = 21
    };
    static const uint32_t loop[] = {NOP, B | 0x3ffffff};
    uint8_t *trace = malloc(START + PACKETS);
    assert_non_null(trace);
    memcpy(trace, (uint8_t[START]){[11] = 0x80, 0x01, 0x00, 0x81, 0x31, 0x9a, 0, BASE >> 9}, START);
    memset(trace + START, 0xd4, PACKETS); /* 24 E atoms */
    struct specimen specimen = {CW_FRAMING_BARE, .source_count = 1, .code_address = BASE,
                                .code = {(const uint8_t *)loop, sizeof loop},
                                .trace = {trace, START + PACKETS}};
    struct decoding counted = decode_specimen(&specimen, (struct manner){.mode = CW_DECODE_COUNTS});
    assert_int_equal(count_of(&counted, CW_EVENT_RANGE_COUNT), 24 * PACKETS);
    assert_int_equal(counted.totals.items[0].instructions, 48 * PACKETS);
    decoding_free(&counted);
    free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_trace_gives_what_ran),
        cmocka_unit_test(trace_with_a_return_stack_gives_what_ran),
        cmocka_unit_test(speculative_trace_gives_what_ran),
        cmocka_unit_test(a_large_program_gives_what_ran),
        cmocka_unit_test(a_tight_loop_is_counted_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
