/* ETMv3 and PTM on seeded programs and traces, sound and damaged: the fast path and the careful
 * walker must give one result. Pieces of a few bytes are too short for segments. */
#include "base/compiler.h"
#include "support/story.h"
#include "support/testing.h"

enum {
    CODE_WORDS = 60,
    TRACE_SIZE = 40000,
    SYNC_PERIOD = 1000,
    SEEDS = 12,
};

enum kind {
    PLAIN,
    BRANCH,
    INDIRECT
};

/* A random program of conditional instructions, and a trace unit that follows it. */
struct machine {
    uint64_t seed;
    bool ptm, timed;
    uint32_t code[CODE_WORDS];
    uint8_t kinds[CODE_WORDS], targets[CODE_WORDS];
    unsigned at, passed; /* `passed` counts ETMv3's E atoms that are not yet in a packet */
    uint64_t instructions;
    size_t size;
    uint8_t trace[TRACE_SIZE + 2 * SYNC_PERIOD];
};

static void write_program(struct machine *machine)
{
    for (unsigned i = 0; i < CODE_WORDS; i++) {
        unsigned draw = random_below(&machine->seed, 8);
        unsigned target = machine->targets[i] = random_below(&machine->seed, CODE_WORDS);
        enum kind kind = draw == 0 || i == CODE_WORDS - 1 ? INDIRECT : draw == 1 ? BRANCH : PLAIN;
        machine->kinds[i] = kind;
        machine->code[i] = kind == PLAIN      ? 0x02800001
                           : kind == INDIRECT ? 0x012fff1e
                                              : 0x0a000000 | bits(target - i - 2, 23, 0);
    }
}

static void put(struct machine *machine, unsigned byte)
{
    machine->trace[machine->size++] = (uint8_t)byte;
}

static void put_p_header(struct machine *machine, bool fails)
{
    if (fails && machine->passed == 1 && random_below(&machine->seed, 2))
        put(machine, 0x86);
    else if (machine->passed || fails)
        put(machine, 0x80 | fails << 6 | machine->passed << 2);
    if (machine->timed && !random_below(&machine->seed, 8))
        put(machine, 0xa4);
    machine->passed = 0;
}

static void put_sync(struct machine *machine)
{
    if (!machine->ptm)
        put_p_header(machine, false);
    for (unsigned i = 0; i < 6; i++)
        put(machine, i < 5 ? 0 : 0x80);
    uint64_t address = CODE_ADDRESS + 4 * machine->at;
    uint64_t fields = machine->ptm ? UINT64_C(1) << 32 | address : address << 8 | 1;
    put(machine, 0x08);
    for (unsigned i = 0; i < 5; i++)
        put(machine, bits(fields, 8 * i + 7, 8 * i));
}

static void put_branch(struct machine *machine)
{
    bool long_form = machine->at % 3 == 0;
    put(machine, long_form << 7 | machine->at << 1 | 1);
    if (long_form)
        put(machine, CODE_ADDRESS >> 8);
    if (machine->ptm && machine->timed)
        put(machine, 0x08);
}

/* Runs to a waypoint. */
static void run_block(struct machine *machine)
{
    for (enum kind kind = PLAIN; kind == PLAIN; machine->instructions++) {
        kind = machine->kinds[machine->at];
        bool fails = machine->at < CODE_WORDS - 1 && !random_below(&machine->seed, 6);
        bool branches = kind != PLAIN && !fails, has_address = branches && kind == INDIRECT;
        machine->at = branches ? machine->targets[machine->at] : machine->at + 1;
        if (!machine->ptm) {
            machine->passed += !fails;
            if (fails || has_address || machine->passed == 7)
                put_p_header(machine, fails);
        } else if (kind != PLAIN && !has_address) {
            put(machine, 0x84 | fails << 1);
        }
        if (has_address) {
            machine->at = (machine->at + random_below(&machine->seed, 2) * 7) % CODE_WORDS;
            put_branch(machine);
        }
    }
}

static struct setting make_trace(struct machine *machine, unsigned seed)
{
    *machine = (struct machine){.seed = seed, .ptm = seed % 3 == 0, .timed = seed % 2};
    write_program(machine);
    while (machine->size < TRACE_SIZE) {
        put_sync(machine);
        for (size_t end = machine->size + SYNC_PERIOD; machine->size < end;)
            run_block(machine);
    }
    put_sync(machine);
    return (struct setting){
        {.protocol = machine->ptm ? CW_PROTOCOL_PTM : CW_PROTOCOL_ETM3,
         .registers = {[CW_ETMCR] = machine->timed << 12, [CW_ETMIDR] = 0x410cf250}},
        .code = machine->code,
        .code_size = sizeof machine->code,
    };
}

/* Changes if any range does, but not with their order. */
static uint64_t digest(const struct outcome *outcome)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < outcome->events.count; i++) {
        const cw_event *event = &outcome->events.items[i];
        uint64_t seed = event->range.start << 32 | event->range.end << 8 | event->range.flags;
        if (event->type == CW_EVENT_RANGE || event->type == CW_EVENT_RANGE_COUNT)
            sum += random_next(&seed) * (event->type == CW_EVENT_RANGE ? 1 : event->count);
    }
    return sum;
}

static void assert_same_events(const struct outcome *a, const struct outcome *b)
{
    assert_int_equal(a->events.count, b->events.count);
    for (size_t i = 0; i < a->events.count; i++) {
        const cw_event *x = &a->events.items[i], *y = &b->events.items[i];
        assert_int_equal(x->type, y->type);
        assert_int_equal(x->offset, y->offset);
        if (x->type == CW_EVENT_RANGE)
            assert_memory_equal(&x->range, &y->range, sizeof x->range);
        else if (x->type == CW_EVENT_CYCLES)
            assert_int_equal(x->cycles.count, y->cycles.count);
    }
}

/* Returns the totals that all ways agree on. */
static cw_totals decode_every_way(struct setting setting, struct machine *machine)
{
    struct outcome whole = decode_bare(&setting, machine->trace, machine->size);
    for (unsigned way = 0; way < 4; way++) {
        setting.mode = way < 2    ? CW_DECODE_EVENTS
                       : way == 2 ? CW_DECODE_COUNTS
                                  : CW_DECODE_COUNTS_AND_BRANCHES;
        setting.piece = way == 0 ? 1 + random_below(&machine->seed, 7) : 0;
        setting.batch = way == 1 ? 1 + random_below(&machine->seed, 80) : 0;
        struct outcome other = decode_bare(&setting, machine->trace, machine->size);
        if (setting.mode == CW_DECODE_EVENTS)
            assert_same_events(&whole, &other);
        assert_int_equal(digest(&other), digest(&whole));
        assert_int_equal(other.totals.packets, whole.totals.packets);
        assert_int_equal(other.totals.instructions, whole.totals.instructions);
        assert_int_equal(other.totals.cycles, whole.totals.cycles);
        for (unsigned reason = 0; reason < CW_GAP_REASON_COUNT; reason++) {
            assert_int_equal(other.totals.losses[reason].gaps, whole.totals.losses[reason].gaps);
            assert_int_equal(other.totals.losses[reason].bytes, whole.totals.losses[reason].bytes);
        }
        free(other.events.items);
    }
    free(whole.events.items);
    return whole.totals;
}

static struct machine machine;

TEST(sound_trace_gives_what_ran)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        cw_totals totals = decode_every_way(make_trace(&machine, seed), &machine);
        assert_int_equal(totals.instructions, machine.instructions);
        for (unsigned reason = 0; reason < CW_GAP_REASON_COUNT; reason++)
            assert_int_equal(totals.losses[reason].gaps, 0);
    }
}

TEST(damage_costs_no_more_than_the_trace_up_to_a_sync)
{
    enum {
        BLOWS = 6
    };
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct setting setting = make_trace(&machine, seed);
        for (unsigned i = 0; i < BLOWS; i++)
            machine.trace[random_below(&machine.seed, TRACE_SIZE)] ^=
                1 + random_below(&machine.seed, 255);
        cw_totals totals = decode_every_way(setting, &machine);
        assert_true(totals.instructions * TRACE_SIZE >=
                    machine.instructions * (TRACE_SIZE - 2 * BLOWS * SYNC_PERIOD));
    }
}

TEST(noise_is_survived_under_any_registers)
{
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        struct setting setting = make_trace(&machine, seed);
        for (unsigned name = CW_ETMCR; name <= CW_ETMCCER; name++)
            setting.source.registers[name] = (uint32_t)random_next(&machine.seed);
        setting.source.core = seed % 5 ? CW_CORE_A : CW_CORE_M;
        for (machine.size = 0; machine.size < TRACE_SIZE / 10;) {
            put_sync(&machine);
            for (unsigned i = 0; i < 30; i++)
                put(&machine, random_below(&machine.seed, 256));
        }
        assert_true(decode_every_way(setting, &machine).syncs > 50);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_trace_gives_what_ran),
        cmocka_unit_test(damage_costs_no_more_than_the_trace_up_to_a_sync),
        cmocka_unit_test(noise_is_survived_under_any_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
