#include "capture/infer/register_search.h"

#include "capture/defaults.h"
#include "capture/infer/packet_evidence.h"
#include "capture/infer/speculation.h"

#define ETM4 (1 << CW_PROTOCOL_ETM4)
#define ETE (1 << CW_PROTOCOL_ETE)
#define ETM3 (1 << CW_PROTOCOL_ETM3)
#define PTM (1 << CW_PROTOCOL_PTM)

enum {
    CYCLE_ACCURATE = 1 << 12,       /* in ETMCR */
    ALTERNATIVE_BRANCHES = 1 << 20, /* in ETMIDR */
    RANGES_PER_FAULT = 8,           /* the fewest in a walk that supports a reading */
    MOST_PASSES = 6,
};

/* Bits of a register that are set together. Every combination of them is tried, unless the values
 * that they may have are listed. */
static const struct register_field {
    uint8_t protocols, name;
    bool moves_only_the_walk;
    uint32_t mask;
    uint32_t values[3];
} fields[] = {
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

static bool is_open(const struct register_search *search, unsigned setting)
{
    return !options_find(search->options, search->best.source.id, setting).given;
}

static bool has_effort_left(const struct register_search *search)
{
    return search->decoder->effort < search->effort_limit;
}

static struct trial_result run(struct register_search *search, const cw_source *source,
                               struct trial_limit limit)
{
    return trial_decode(search->decoder, source, search->excerpt, limit);
}

static void adopt(struct register_search *search, const cw_source *source,
                  struct trial_result result)
{
    search->best = (struct register_reading){*source, result};
    search->has_moved = true;
    search->alternative_count = 0;
}

void register_search_start(struct register_search *search)
{
    search->best.result = run(search, &search->best.source, NO_LIMIT);
    search->alternative_count = 0;
}

/* Whether the trace is hardly likelier under the best reading than under another. */
static bool is_alternative(const struct trial_result *best, const struct trial_result *other)
{
    return !other->abandoned && other->digest != best->digest &&
           other->cost <= best->cost + BYTE_COST && faults_of(other) <= faults_of(best);
}

/* Among many faults, as with a wrong image, a wrong setting can remove a few by chance. */
static bool is_better(const struct trial_result *best, const struct trial_result *other)
{
    uint64_t chance = (best->mismatches + best->no_address_gaps) / 4;
    /* A reading that changes the events must do more than lower the cost slightly. */
    if (other->digest != best->digest && faults_of(other) >= faults_of(best))
        chance += BYTE_COST;
    return !other->abandoned && other->cost + chance < best->cost;
}

static void add_alternative(struct register_search *search, const cw_source *source)
{
    if (search->alternative_count < COUNT_OF(search->alternatives))
        search->alternatives[search->alternative_count++] = *source;
}

bool is_cycle_accurate(const cw_source *source)
{
    return bit(ETM3 | PTM, source->protocol) && source->registers[CW_ETMCR] & CYCLE_ACCURATE;
}

static bool walks_soundly(const struct trial_result *result)
{
    return result->ranges > RANGES_PER_FAULT * faults_of(result);
}

enum choice {
    CHOICE_REJECT,
    CHOICE_ALTERNATIVE,
    CHOICE_ADOPT,
};

/* Most bytes are legal in cycle-accurate mode too, where they stand for fewer instructions, and so
 * contradict a wrong image less. That is no reason to believe in cycles. */
static enum choice weigh_cycles(struct register_search *search, const cw_source *candidate,
                                const struct trial_result *result, enum choice by_cost)
{
    const struct register_reading *best = &search->best;
    bool adds = is_cycle_accurate(candidate);
    bool is_tied = by_cost != CHOICE_ADOPT && !result->abandoned &&
                   result->cost <= best->result.cost + BYTE_COST &&
                   faults_of(result) <= faults_of(&best->result);
    if (adds && result->bad_packets >= best->result.bad_packets && best->result.ranges &&
        !walks_soundly(result))
        return CHOICE_REJECT;
    if (candidate->protocol != CW_PROTOCOL_ETM3 || best->source.protocol != CW_PROTOCOL_ETM3 ||
        !(is_tied || (adds && by_cost == CHOICE_ADOPT)))
        return by_cost;

    struct packet_evidence evidence =
        packet_evidence_gather(search->decoder, adds ? candidate : &best->source, search->excerpt);
    if (packet_evidence_denies_cycles(&evidence))
        return adds ? CHOICE_REJECT : CHOICE_ADOPT;
    if (!is_tied)
        return by_cost;
    if (evidence.cycle_counts)
        return adds ? CHOICE_ADOPT : CHOICE_REJECT;
    if (result->digest != best->result.digest && packet_evidence_suggests_cycles(&evidence))
        return adds ? CHOICE_ADOPT : CHOICE_ALTERNATIVE;
    if (!adds)
        return search->change_penalty ? by_cost : CHOICE_ADOPT;
    return evidence.runs_of_7 && !evidence.runs_of_15 ? CHOICE_ALTERNATIVE : by_cost;
}

bool register_search_try(struct register_search *search, const cw_source *candidate)
{
    const struct trial_result *best = &search->best.result;
    if (!has_effort_left(search))
        return false;
    struct trial_result result =
        run(search, candidate, (struct trial_limit){best->cost + BYTE_COST, UINT64_MAX});
    if (result.digest != best->digest && faults_of(&result) >= faults_of(best))
        result.cost += search->change_penalty;
    enum choice choice = is_better(best, &result)        ? CHOICE_ADOPT
                         : is_alternative(best, &result) ? CHOICE_ALTERNATIVE
                                                         : CHOICE_REJECT;
    if (is_cycle_accurate(candidate) != is_cycle_accurate(&search->best.source))
        choice = weigh_cycles(search, candidate, &result, choice);
    if (choice == CHOICE_ADOPT)
        adopt(search, candidate, result);
    else if (choice == CHOICE_ALTERNATIVE)
        add_alternative(search, candidate);
    return choice == CHOICE_ADOPT;
}

static bool try_value(struct register_search *search, const struct register_field *field,
                      uint32_t value)
{
    cw_source candidate = search->best.source;
    uint32_t *contents = &candidate.registers[field->name];
    if ((*contents & field->mask) == value)
        return false;
    *contents = (*contents & ~field->mask) | value;
    return register_search_try(search, &candidate);
}

static bool try_field(struct register_search *search, const struct register_field *field)
{
    if (!bit(field->protocols, search->best.source.protocol) ||
        (field->moves_only_the_walk && !search->decoder->code) ||
        !is_open(search, SETTING_REGISTER + field->name))
        return false;
    bool improved = false;
    for (size_t i = 0; i < COUNT_OF(field->values) && field->values[i]; i++)
        improved |= try_value(search, field, field->values[i]);
    for (uint32_t value = 0; !field->values[0]; value = (value - field->mask) & field->mask) {
        improved |= try_value(search, field, value);
        if (value == field->mask)
            break;
    }
    return improved;
}

static bool core_is_open(const struct register_search *search)
{
    return !search->core_is_known && is_open(search, SETTING_CORE) &&
           bit(ETM4 | ETM3, search->best.source.protocol);
}

/* Trace that keeps to Thumb may be from any profile. But the others nearly always enter their
 * handlers in A32, have no ITM, and lack the branches that only an M profile's code has. */
static bool try_core(struct register_search *search)
{
    cw_source candidate = search->best.source;
    const struct trial_result *best = &search->best.result;
    bool is_m = candidate.core == CW_CORE_M;
    if (!core_is_open(search) ||
        (!is_m && (best->rules_out_m || !(best->located || best->mismatches))))
        return false;
    struct packet_evidence evidence =
        packet_evidence_gather(search->decoder, &candidate, search->excerpt);
    /* Damaged bytes may read as an address in any instruction set. */
    bool is_ruled_out = best->rules_out_m || (evidence.has_a32 && !best->bad_packets);
    if (is_m != is_ruled_out)
        return false;
    candidate.core = is_m ? CW_CORE_A : CW_CORE_M;
    struct trial_result result = run(search, &candidate, NO_LIMIT);
    bool is_likely = evidence.has_handler || search->has_itm ||
                     (result.digest != best->digest && !evidence.has_exception);
    if (!is_m && (!is_likely || is_better(&result, best)))
        return register_search_try(search, &candidate);
    adopt(search, &candidate, result);
    return true;
}

static struct speculation find_depth(struct register_search *search, cw_source *source,
                                     bool is_whole)
{
    bool is_given = !is_open(search, SETTING_REGISTER + CW_TRCIDR8);
    struct speculation found = speculation_find(search->decoder, source, search->excerpt,
                                                is_given || search->change_penalty, is_whole);
    if (is_given)
        found.alternative = found.depth;
    else
        source->registers[CW_TRCIDR8] = found.depth;
    return found;
}

bool register_search_speculation(struct register_search *search, bool is_whole)
{
    cw_source candidate = search->best.source, other = candidate;
    bool commits_are_open = is_open(search, SETTING_REGISTER + CW_TRCIDR0);
    if (!bit(ETM4 | ETE, candidate.protocol) ||
        (!commits_are_open && !is_open(search, SETTING_REGISTER + CW_TRCIDR8)))
        return false;
    struct speculation found = find_depth(search, &candidate, is_whole);
    bool is_tied = false;
    if (commits_are_open && found.has_cycle_counts && (found.faults || found.depth)) {
        other.registers[CW_TRCIDR0] ^= COMMOPT;
        struct speculation second = find_depth(search, &other, is_whole);
        is_tied = second.faults == found.faults;
        if (second.faults < found.faults) {
            candidate = other;
            found = second;
        }
    }
    bool has_changed =
        memcmp(candidate.registers, search->best.source.registers, sizeof candidate.registers) != 0;
    if (has_changed)
        adopt(search, &candidate, run(search, &candidate, NO_LIMIT));
    if (is_tied && register_search_try(search, &other))
        return true;
    candidate.registers[CW_TRCIDR8] = found.alternative;
    /* With no code, no instructions are at stake; and a Cortex-M holds back one element. */
    if (is_whole && found.alternative != found.depth && search->decoder->code &&
        !(candidate.core == CW_CORE_M && found.depth == 1))
        add_alternative(search, &candidate);
    return has_changed;
}

/* In ETMv3 and PTM one wrong setting hides the faults of another, so some must be changed
 * together. */
static bool try_combinations(struct register_search *search)
{
    static const struct register_field with_return_stack = {
        PTM, CW_ETMCR, true, PTM_RETURN_STACK | 3 << 14 | 1 << 12, {0}};
    static const struct register_field control = {
        ETM3, CW_ETMCR, false, 3 << 14 | 1 << 12 | 3 << 2, {0}};
    const struct trial_result *best = &search->best.result;
    bool walks_badly = best->ranges < best->packets / 16 ||
                       faults_of(best) > MIN(best->packets / 32, best->ranges / 8);
    if (walks_badly && try_field(search, &with_return_stack))
        return true;
    /* Misread bytes may pass for a Debug halt, which hides the bad packets after it. */
    if (search->best.source.protocol != CW_PROTOCOL_ETM3 ||
        !(best->bad_packets || best->has_lost_sync) ||
        score_of(best, search->excerpt) > (int64_t)best->cost)
        return false;
    if (try_field(search, &control))
        return true;
    if (!is_open(search, SETTING_REGISTER + CW_ETMIDR))
        return false;
    search->best.source.registers[CW_ETMIDR] ^= ALTERNATIVE_BRANCHES;
    bool improved = try_field(search, &control);
    search->best.source.registers[CW_ETMIDR] ^= improved ? 0 : ALTERNATIVE_BRANCHES;
    return improved;
}

/* Data-only trace has no walk to contradict it, so it must read without a fault. */
static void try_data_only(struct register_search *search)
{
    static const struct register_field data_only = {
        ETM3, CW_ETMCR, false, 1 << 20 | 3 << 2, {1 << 20 | 4, 1 << 20 | 8, 1 << 20 | 12}};
    struct register_search other = *search;
    if (try_field(&other, &data_only) && !other.best.result.bad_packets)
        *search = other;
}

void register_search_finish_core(struct register_search *search)
{
    cw_source *source = &search->best.source;
    if (core_is_open(search) && source->core == CW_CORE_A && !search->best.result.has_a64)
        source->core = CW_CORE_UNKNOWN;
}

void register_search_improve(struct register_search *search)
{
    bool improved = true;
    for (int pass = 0; improved && pass < MOST_PASSES; pass++) {
        search->alternative_count = 0;
        improved = false;
        const struct trial_result *best = &search->best.result;
        if (best->bad_packets || (!pass && best->cycle_counts))
            improved = register_search_speculation(search, false) && pass;
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            improved |= try_field(search, &fields[i]);
        improved |= try_core(search);
        improved = improved || try_combinations(search);
    }
    if (search->best.result.bad_packets)
        try_data_only(search);
}
