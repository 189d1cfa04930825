#include "capture/infer/tuning.h"

#include "capture/infer/evidence.h"
#include "capture/infer/speculation.h"

#define ETM4 (1 << CW_PROTOCOL_ETM4)
#define ETE (1 << CW_PROTOCOL_ETE)
#define ETM3 (1 << CW_PROTOCOL_ETM3)
#define PTM (1 << CW_PROTOCOL_PTM)

enum {
    CYCLE_ACCURATE = 1 << 12,       /* in ETMCR */
    ALTERNATIVE_BRANCHES = 1 << 20, /* in ETMIDR */
    RANGES_PER_FAULT = 8,           /* in a walk that bears a reading out */
    MOST_PASSES = 6,
};

/* Bits of a register that are set together. Every combination of them is tried, unless the values
 * that they may have are listed. */
static const struct knob {
    uint8_t protocols, name;
    bool moves_only_the_walk;
    uint32_t mask;
    uint32_t values[3];
} knobs[] = {
    {ETM4 | ETE, CW_TRCIDR2, false, 0x1f << 10, {1 << 10, 4 << 10, 2 << 10}}, /* VMIDSIZE */
    {ETM4 | ETE, CW_TRCIDR0, false, 3 << 15, {3 << 15}},                      /* QSUPP */
    {ETE, CW_TRCIDR0, false, 1 << 30, {0}},                                   /* COMMTRANS */
    {ETM4 | ETE, CW_TRCCONFIGR, true, ETM4_RETURN_STACK, {0}},
    {ETM4 | ETE, CW_TRCIDR2, true, 1U << 31, {0}},         /* WFXMODE */
    {ETM3 | PTM, CW_ETMCR, false, 3 << 14 | 1 << 12, {0}}, /* context ID size; cycle-accurate */
    {ETM3, CW_ETMIDR, false, ALTERNATIVE_BRANCHES, {0}},
    {ETM3 | PTM, CW_ETMCCER, false, 3 << 28, {0}}, /* timestamp size and encoding */
    {ETM3, CW_ETMCR, false, 3 << 2, {0}},          /* data addresses and values */
    {PTM, CW_ETMCR, true, PTM_RETURN_STACK, {0}},
    {PTM, CW_ETMCCER, true, 1 << 24, {0}}, /* DMB and DSB are waypoints */
};

static bool is_open(const struct tuning *tuning, unsigned setting)
{
    return !options_find(tuning->options, tuning->best.source.id, setting).given;
}

static bool has_effort_left(const struct tuning *tuning)
{
    return tuning->bench->effort < tuning->effort_limit;
}

static struct verdict run(struct tuning *tuning, const cw_source *source, struct limit limit)
{
    return trial_run(tuning->bench, source, tuning->excerpt, limit);
}

static void adopt(struct tuning *tuning, const cw_source *source, struct verdict verdict)
{
    tuning->best = (struct reading){*source, verdict};
    tuning->has_moved = true;
    tuning->rival_count = 0;
}

void tuning_start(struct tuning *tuning)
{
    tuning->best.verdict = run(tuning, &tuning->best.source, NO_LIMIT);
    tuning->rival_count = 0;
}

/* Whether the trace is hardly likelier under the best reading than under another. */
static bool is_rival(const struct verdict *best, const struct verdict *other)
{
    return !other->abandoned && other->digest != best->digest &&
           other->cost <= best->cost + BYTE_COST && faults_of(other) <= faults_of(best);
}

/* Among many faults, as with a wrong image, a wrong setting can remove a few by chance. */
static bool is_better(const struct verdict *best, const struct verdict *other)
{
    uint64_t chance = (best->mismatches + best->lost_ways) / 4;
    /* Another result needs more than a slightly lower cost. */
    if (other->digest != best->digest && faults_of(other) >= faults_of(best))
        chance += BYTE_COST;
    return !other->abandoned && other->cost + chance < best->cost;
}

static void add_rival(struct tuning *tuning, const cw_source *source)
{
    if (tuning->rival_count < COUNT_OF(tuning->rivals))
        tuning->rivals[tuning->rival_count++] = *source;
}

static bool is_cycle_accurate(const cw_source *source)
{
    return bit(ETM3 | PTM, source->protocol) && source->registers[CW_ETMCR] & CYCLE_ACCURATE;
}

static bool walks_soundly(const struct verdict *verdict)
{
    return verdict->ranges > RANGES_PER_FAULT * faults_of(verdict);
}

enum choice {
    CHOICE_REJECT,
    CHOICE_RIVAL,
    CHOICE_ADOPT,
};

/* Most bytes are legal in cycle-accurate mode too, where they stand for fewer instructions, and so
 * contradict a wrong image less. That is no reason to believe in cycles. */
static enum choice weigh_cycles(struct tuning *tuning, const cw_source *candidate,
                                const struct verdict *verdict, enum choice by_cost)
{
    const struct reading *best = &tuning->best;
    bool adds = is_cycle_accurate(candidate);
    bool is_tied = by_cost != CHOICE_ADOPT && !verdict->abandoned &&
                   verdict->cost <= best->verdict.cost + BYTE_COST &&
                   faults_of(verdict) <= faults_of(&best->verdict);
    if (adds && verdict->bad_packets >= best->verdict.bad_packets && best->verdict.ranges &&
        !walks_soundly(verdict))
        return CHOICE_REJECT;
    if (candidate->protocol != CW_PROTOCOL_ETM3 || best->source.protocol != CW_PROTOCOL_ETM3 ||
        !(is_tied || (adds && by_cost == CHOICE_ADOPT)))
        return by_cost;

    struct evidence evidence =
        evidence_gather(tuning->bench, adds ? candidate : &best->source, tuning->excerpt);
    if (evidence_denies_cycles(&evidence))
        return adds ? CHOICE_REJECT : CHOICE_ADOPT;
    if (!is_tied)
        return by_cost;
    if (evidence.cycle_counts)
        return adds ? CHOICE_ADOPT : CHOICE_REJECT;
    if (verdict->digest != best->verdict.digest && evidence_suggests_cycles(&evidence))
        return adds ? CHOICE_ADOPT : CHOICE_RIVAL;
    if (!adds)
        return tuning->loyalty ? by_cost : CHOICE_ADOPT;
    return evidence.runs_of_7 && !evidence.runs_of_15 ? CHOICE_RIVAL : by_cost;
}

bool tuning_try(struct tuning *tuning, const cw_source *candidate)
{
    const struct verdict *best = &tuning->best.verdict;
    if (!has_effort_left(tuning))
        return false;
    struct verdict verdict =
        run(tuning, candidate, (struct limit){best->cost + BYTE_COST, UINT64_MAX});
    if (verdict.digest != best->digest && faults_of(&verdict) >= faults_of(best))
        verdict.cost += tuning->loyalty;
    enum choice choice = is_better(best, &verdict)  ? CHOICE_ADOPT
                         : is_rival(best, &verdict) ? CHOICE_RIVAL
                                                    : CHOICE_REJECT;
    if (is_cycle_accurate(candidate) != is_cycle_accurate(&tuning->best.source))
        choice = weigh_cycles(tuning, candidate, &verdict, choice);
    if (choice == CHOICE_ADOPT)
        adopt(tuning, candidate, verdict);
    else if (choice == CHOICE_RIVAL)
        add_rival(tuning, candidate);
    return choice == CHOICE_ADOPT;
}

static bool try_value(struct tuning *tuning, const struct knob *knob, uint32_t value)
{
    cw_source candidate = tuning->best.source;
    uint32_t *contents = &candidate.registers[knob->name];
    if ((*contents & knob->mask) == value)
        return false;
    *contents = (*contents & ~knob->mask) | value;
    return tuning_try(tuning, &candidate);
}

static bool turn(struct tuning *tuning, const struct knob *knob)
{
    if (!bit(knob->protocols, tuning->best.source.protocol) ||
        (knob->moves_only_the_walk && !tuning->bench->code) ||
        !is_open(tuning, SETTING_REGISTER + knob->name))
        return false;
    bool improved = false;
    for (size_t i = 0; i < COUNT_OF(knob->values) && knob->values[i]; i++)
        improved |= try_value(tuning, knob, knob->values[i]);
    for (uint32_t value = 0; !knob->values[0]; value = (value - knob->mask) & knob->mask) {
        improved |= try_value(tuning, knob, value);
        if (value == knob->mask)
            break;
    }
    return improved;
}

static bool core_is_open(const struct tuning *tuning)
{
    return !tuning->core_is_known && is_open(tuning, SETTING_CORE) &&
           bit(ETM4 | ETM3, tuning->best.source.protocol);
}

/* Trace that keeps to Thumb may be from any profile. But the others nearly always enter their
 * handlers in A32, have no ITM, and lack the branches that only an M profile's code has. */
static bool turn_core(struct tuning *tuning)
{
    cw_source candidate = tuning->best.source;
    const struct verdict *best = &tuning->best.verdict;
    bool is_m = candidate.core == CW_CORE_M;
    if (!core_is_open(tuning) ||
        (!is_m && (best->beyond_m || !(best->located || best->mismatches))))
        return false;
    struct evidence evidence = evidence_gather(tuning->bench, &candidate, tuning->excerpt);
    /* Damaged bytes may read as an address in any instruction set. */
    bool is_ruled_out = best->beyond_m || (evidence.has_a32 && !best->bad_packets);
    if (is_m != is_ruled_out)
        return false;
    candidate.core = is_m ? CW_CORE_A : CW_CORE_M;
    struct verdict verdict = run(tuning, &candidate, NO_LIMIT);
    bool is_likely = evidence.has_handler || tuning->has_itm ||
                     (verdict.digest != best->digest && !evidence.has_exception);
    if (!is_m && (!is_likely || is_better(&verdict, best)))
        return tuning_try(tuning, &candidate);
    adopt(tuning, &candidate, verdict);
    return true;
}

static struct speculation find_depth(struct tuning *tuning, cw_source *source, bool is_whole)
{
    bool is_given = !is_open(tuning, SETTING_REGISTER + CW_TRCIDR8);
    struct speculation found = speculation_find(tuning->bench, source, tuning->excerpt,
                                                is_given || tuning->loyalty, is_whole);
    if (is_given)
        found.rival = found.depth;
    else
        source->registers[CW_TRCIDR8] = found.depth;
    return found;
}

bool tuning_turn_speculation(struct tuning *tuning, bool is_whole)
{
    cw_source candidate = tuning->best.source, other = candidate;
    bool commits_are_open = is_open(tuning, SETTING_REGISTER + CW_TRCIDR0);
    if (!bit(ETM4 | ETE, candidate.protocol) ||
        (!commits_are_open && !is_open(tuning, SETTING_REGISTER + CW_TRCIDR8)))
        return false;
    struct speculation found = find_depth(tuning, &candidate, is_whole);
    bool is_tied = false;
    if (commits_are_open && found.has_cycle_counts && (found.faults || found.depth)) {
        other.registers[CW_TRCIDR0] ^= COMMOPT;
        struct speculation second = find_depth(tuning, &other, is_whole);
        is_tied = second.faults == found.faults;
        if (second.faults < found.faults) {
            candidate = other;
            found = second;
        }
    }
    bool has_changed =
        memcmp(candidate.registers, tuning->best.source.registers, sizeof candidate.registers) != 0;
    if (has_changed)
        adopt(tuning, &candidate, run(tuning, &candidate, NO_LIMIT));
    if (is_tied && tuning_try(tuning, &other))
        return true;
    candidate.registers[CW_TRCIDR8] = found.rival;
    /* With no code, no instructions are at stake; and a Cortex-M holds back one element. */
    if (is_whole && found.rival != found.depth && tuning->bench->code &&
        !(candidate.core == CW_CORE_M && found.depth == 1))
        add_rival(tuning, &candidate);
    return has_changed;
}

/* The settings of ETMv3 and PTM hide each other's faults, so that no one change may help. */
static bool turn_together(struct tuning *tuning)
{
    static const struct knob with_return_stack = {
        PTM, CW_ETMCR, true, PTM_RETURN_STACK | 3 << 14 | 1 << 12, {0}};
    static const struct knob control = {ETM3, CW_ETMCR, false, 3 << 14 | 1 << 12 | 3 << 2, {0}};
    const struct verdict *best = &tuning->best.verdict;
    bool walks_badly = best->ranges < best->packets / 16 ||
                       faults_of(best) > MIN(best->packets / 32, best->ranges / 8);
    if (walks_badly && turn(tuning, &with_return_stack))
        return true;
    if (tuning->best.source.protocol != CW_PROTOCOL_ETM3 || !best->bad_packets ||
        merit_of(best, tuning->excerpt) > (int64_t)best->cost)
        return false;
    if (turn(tuning, &control))
        return true;
    if (!is_open(tuning, SETTING_REGISTER + CW_ETMIDR))
        return false;
    tuning->best.source.registers[CW_ETMIDR] ^= ALTERNATIVE_BRANCHES;
    bool improved = turn(tuning, &control);
    tuning->best.source.registers[CW_ETMIDR] ^= improved ? 0 : ALTERNATIVE_BRANCHES;
    return improved;
}

/* Data-only trace has no walk to contradict it, so it must read without a fault. */
static void try_data_only(struct tuning *tuning)
{
    static const struct knob data_only = {
        ETM3, CW_ETMCR, false, 1 << 20 | 3 << 2, {1 << 20 | 4, 1 << 20 | 8, 1 << 20 | 12}};
    struct tuning other = *tuning;
    if (turn(&other, &data_only) && !other.best.verdict.bad_packets)
        *tuning = other;
}

void tuning_settle_core(struct tuning *tuning)
{
    cw_source *source = &tuning->best.source;
    if (core_is_open(tuning) && source->core == CW_CORE_A && !tuning->best.verdict.has_a64)
        source->core = CW_CORE_UNKNOWN;
}

void tuning_climb(struct tuning *tuning)
{
    bool improved = true;
    for (int pass = 0; improved && pass < MOST_PASSES; pass++) {
        tuning->rival_count = 0;
        improved = false;
        const struct verdict *best = &tuning->best.verdict;
        if (best->bad_packets || (!pass && best->cycle_counts))
            improved = tuning_turn_speculation(tuning, false) && pass;
        for (size_t i = 0; i < COUNT_OF(knobs); i++)
            improved |= turn(tuning, &knobs[i]);
        improved |= turn_core(tuning);
        improved = improved || turn_together(tuning);
    }
    if (tuning->best.verdict.bad_packets)
        try_data_only(tuning);
}
