/* The flow of ETMv3, the careful way (Arm IHI 0014, 7.3, 7.5 and 7.6). */
#include "protocol/etm3/state.h"

/* Takes the cycles of a range that has just been taken from the run. What is left of the run came
 * from its last P-header. */
static uint32_t take_cycles(struct instruction_run *run)
{
    uint32_t left = run->spread ? run->count : 0;
    uint32_t taken = run->cycles - left;
    run->cycles = left;
    return taken;
}

/* Walks the first `count` instructions of the run. */
static void walk(struct source *source, uint32_t count, unsigned ending)
{
    struct etm3_state *state = source->state;
    struct instruction_run *run = &state->common.run;
    struct emitter *emitter = &source->emitter;
    uint64_t offset = emitter->stamp.offset;
    emitter->stamp.offset = run->offset;
    while (count) {
        if (state->common.config.data)
            etm3_data_examine(source, count);
        uint32_t walked = state->common.config.splits_thumb32
                              ? etm3_run_halfwords(source, count, ending)
                              : walker_run(&source->walker, count, ending);
        if (!walked)
            break;
        count -= walked;
        run->count -= walked;
        state->data.examined -= MIN(state->data.examined, walked);
        if (state->common.config.cycle_accurate)
            walker_cycles(&source->walker, take_cycles(run));
    }
    run->fails &= run->count != 0;
    emitter->stamp.offset = offset;
}

void etm3_walk_confirmed(struct source *source)
{
    const struct etm3_state *state = source->state;
    if (state->common.run.count)
        walk(source, state->common.run.count - 1, RUN_GOES_ON);
}

static void walk_all(struct source *source, unsigned ending)
{
    const struct instruction_run *run = &((const struct armv7_state *)source->state)->run;
    walk(source, run->count, ending | (run->fails ? RUN_FAILS : 0));
}

void etm3_flush(struct source *source, unsigned ending)
{
    struct etm3_state *state = source->state;
    walk_all(source, ending);
    for (uint32_t i = 0; i < state->held_count; i++) {
        if (state->held[i].tag)
            etm3_data_release(source, &state->held[i]);
        else
            armv7_announce(source, &state->held[i].event);
    }
    state->held_count = 0;
}

static void push(struct source *source, const struct held *held)
{
    struct etm3_state *state = source->state;
    bool cancellable = state->common.run.count || state->returning;
    if (state->held_count == HELD_LIMIT || !cancellable)
        etm3_flush(source, RUN_STOPS);
    state->held[state->held_count++] = *held;
    /* Data stays, for a Store failed packet to mark. */
    if (!cancellable && held->event.type != CW_EVENT_DATA)
        etm3_flush(source, RUN_STOPS);
}

static void hold_cycles(struct source *source, cw_cycles cycles)
{
    struct held held = {.event = {.type = CW_EVENT_CYCLES, .offset = source->emitter.stamp.offset}};
    held.event.cycles = cycles;
    push(source, &held);
}

static void hold_idle_cycles(struct source *source)
{
    struct instruction_run *run = &((struct armv7_state *)source->state)->run;
    if (run->idle_cycles)
        hold_cycles(source, (cw_cycles){.count = run->idle_cycles});
    run->idle_cycles = 0;
}

void etm3_hold(struct source *source, const struct held *held)
{
    hold_idle_cycles(source);
    push(source, held);
}

/* Adds instructions of which only the last may fail. Their coming confirms those before. */
static void extend_run(struct source *source, uint32_t count, bool fails, uint32_t cycles,
                       bool spread)
{
    struct etm3_state *state = source->state;
    struct instruction_run *run = &state->common.run;
    bool stops = state->held_count || source->options->opencsd.range_per_instruction;
    etm3_flush(source, stops ? RUN_STOPS : RUN_GOES_ON);
    *run = (struct instruction_run){
        .offset = source->emitter.stamp.offset,
        .count = run->count + count,
        .cycles = run->cycles + run->idle_cycles + cycles,
        .fails = fails,
        .spread = spread,
    };
    state->data.is_latest = state->returning = false;
}

static void take_atoms(struct source *source, const struct armv7_packet *packet)
{
    struct instruction_run *run = &((struct armv7_state *)source->state)->run;
    bool singly = source->options->opencsd.range_per_instruction;
    /* Counting wants only their total. */
    uint32_t cycles = source->emitter.counting ? 0 : packet->cycles;
    source->emitter.totals->cycles += packet->cycles - cycles;
    bool spread = cycles && packet->atom_format == 1;
    for (uint32_t atoms = packet->atoms; atoms > 1;) {
        uint32_t left = 31 - __builtin_clz(atoms);
        uint32_t count = singly ? 1 : MIN(left, (uint32_t)__builtin_ctz(~atoms) + 1);
        uint32_t own_cycles = spread ? count : cycles;
        extend_run(source, count, !bit(atoms, count - 1), own_cycles, spread);
        cycles -= own_cycles;
        atoms >>= count;
    }
    run->idle_cycles += cycles;
    if (singly || run->idle_cycles > IDLE_LIMIT)
        hold_idle_cycles(source);
}

/* 7.6.1. On the M profile, an exception that stops the pop of a return is as good as tail-chained:
 * the handler has finished, which a caller that matches returns to exceptions needs to know. */
static void cancel(struct source *source)
{
    struct etm3_state *state = source->state;
    struct instruction_run *run = &state->common.run;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < state->held_count; i++)
        if (!state->held[i].falls_with_it)
            state->held[kept++] = state->held[i];
    state->held_count = kept;
    if (!run->count)
        return;
    run->count--;
    run->fails = false;
    if (!run->count) {
        run->idle_cycles += run->cycles;
        run->cycles = 0;
    }
    state->data.examined = MIN(state->data.examined, run->count);
}

static void branch(struct source *source, const struct armv7_packet *packet)
{
    struct etm3_state *state = source->state;
    if (packet->cancels)
        cancel(source);
    etm3_flush(source, packet->exception && !packet->cancels ? RUN_EXCEPTS : RUN_STOPS);
    if (packet->exception || source->walker.state.position == POSITION_LOST)
        hold_idle_cycles(source);
    if (packet->cancels)
        etm3_data_disown(&state->data, 0);
    struct armv7_packet aligned = *packet;
    etm3_align_place(state, &aligned.place);
    armv7_branch(source, &aligned, state->returning ? CW_EXCEPTION_TAIL_CHAINED : 0);
    state->returning = false;
}

static void return_from_exception(struct source *source, const cw_event *notice)
{
    struct etm3_state *state = source->state;
    bool m_profile = state->common.config.m_profile;
    if (m_profile) {
        etm3_flush(source, RUN_STOPS);
        etm3_data_disown(&state->data, CW_DATA_STACK_FRAME | CW_DATA_LOAD);
        state->returning = state->data.is_latest = true;
    }
    bool falls = !m_profile || source->options->opencsd.range_per_instruction;
    etm3_hold(source, &(struct held){*notice, .falls_with_it = falls});
}

static void enter_exception(struct source *source)
{
    struct etm3_state *state = source->state;
    etm3_walk_confirmed(source);
    state->data.examined = state->common.run.count;
    etm3_data_disown(&state->data, CW_DATA_STACK_FRAME | CW_DATA_STORE);
}

/* Nothing that came before can be taken back any longer. */
static void end_run(struct source *source)
{
    struct etm3_state *state = source->state;
    state->returning = false;
    hold_idle_cycles(source);
    etm3_flush(source, RUN_STOPS);
}

bool etm3_finish(struct source *source)
{
    struct etm3_state *state = source->state;
    end_run(source);
    etm3_data_abandon(source);
    state->data.address_known = false;
    return true;
}

static void take_cycle_count(struct source *source, const struct armv7_packet *packet)
{
    hold_idle_cycles(source);
    hold_cycles(source, armv7_cycles_of(packet));
}

static void synchronise(struct source *source, const struct armv7_packet *packet)
{
    struct etm3_state *state = source->state;
    end_run(source);
    if (packet->sync_reason >= ARMV7_SYNC_OVERFLOW)
        etm3_data_abandon(source);
    if (packet->sync_reason != ARMV7_SYNC_PERIODIC || !armv7_is_following(source))
        etm3_data_disown(&state->data, 0);
    struct armv7_packet aligned = *packet;
    etm3_align_place(state, &aligned.place);
    armv7_synchronise(source, &aligned);
    if (packet->has_cycles)
        take_cycle_count(source, packet);
    if (!packet->transfer_in_progress)
        return;

    /* 7.10.5: the load or store ran, and others may have run untraced since. */
    bool half_done = state->half_done;
    state->half_done = state->common.config.splits_thumb32; /* one atom finishes it */
    extend_run(source, 1, false, 0, false);
    etm3_flush(source, RUN_STOPS);
    state->half_done = half_done;
    walker_leave(&source->walker);
    armv7_branch(source, &aligned, 0);
}

void etm3_interpret(struct source *source, const struct armv7_packet *packet)
{
    cw_event notice;
    switch (packet->kind) {
    case ARMV7_ATOM:
        take_atoms(source, packet);
        break;
    case ARMV7_BRANCH_ADDRESS:
        branch(source, packet);
        break;
    case ARMV7_I_SYNC:
        synchronise(source, packet);
        break;
    case ARMV7_CYCLE_COUNT:
        take_cycle_count(source, packet);
        break;
    case ARMV7_EXCEPTION_ENTRY:
        enter_exception(source);
        break;
    case ARMV7_BAD_PACKET:
        etm3_finish(source);
        armv7_lose_sync(source, packet->fault);
        break;
    default:
        if (packet->kind >= ARMV7_NORMAL_DATA)
            etm3_data_interpret(source, packet);
        else if (!armv7_notice_of(source, packet, &notice))
            break;
        else if (packet->kind == ARMV7_EXCEPTION_RETURN)
            return_from_exception(source, &notice);
        else
            etm3_hold(source, &(struct held){.event = notice});
    }
}
