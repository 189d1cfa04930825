/* Counts the uncommitted P0 elements under every maximum depth at once (DDI 0608, D6.11).
 *
 * Past its maximum a unit commits without saying so. Too small a maximum leaves commits and cancels
 * with nothing to act on. Too large a one leaves elements that are never committed, which the next
 * Trace Info packet shows, since it gives the true count. */
#include "capture/infer/speculation.h"

#include "protocol/etm4/packet.h"

enum {
    DEPTHS = DEEPEST_SPECULATION + 1,
    /* A maximum is ruled out if this many more commits leave nothing pending under another. */
    DECISIVE_COMMITS = 6,
    /* Damaged bytes read as a few commits and cancels before they make a bad packet. */
    SIGNS_PER_BAD_PACKET = 8,
    LONGEST_BACKLOG = 64, /* elements that a real unit may leave pending, beyond the least */
    USUAL_DEEP_SPECULATION = 32,
    RELATIVE_COMMIT_HEADER = 0x0d,
    RELATIVE_COMMIT_BIAS = 15,
};

/* The arrays are indexed by the maximum depth. 16-bit elements let the loops vectorise. */
struct depth_model {
    struct etm4_unit unit;
    const struct id_stream *id_stream;
    size_t next_break;
    bool has_info, has_discarded, has_cycle_counts;
    uint64_t signs;  /* packets that only a speculating unit sends */
    uint64_t faults; /* under every depth */
    uint32_t added;  /* P0 elements that are not yet in `pending` */
    int16_t pending[DEPTHS];
    int16_t emptied[DEPTHS];    /* commits that left nothing pending, since the last Trace Info */
    int16_t underflows[DEPTHS]; /* commits and cancels of more than was pending, since then */
    uint32_t contradictions[DEPTHS];
    uint32_t unresolved[DEPTHS]; /* elements still pending wherever the trace breaks off */
};

/* Commits or cancels `count` elements, plus the maximum depth if `is_relative`. */
static void resolve(struct depth_model *model, int32_t count, bool is_relative, bool is_commit)
{
    int16_t added = (int16_t)MIN(model->added, DEPTHS), taken = (int16_t)MIN(count, DEPTHS);
    for (int16_t most = 0; most < (int16_t)DEPTHS; most++) {
        int16_t counted = (int16_t)(model->pending[most] + added);
        int16_t left = (int16_t)(MIN(counted, most) - taken - (is_relative ? most : 0));
        model->underflows[most] = (int16_t)(model->underflows[most] + (left < 0));
        model->emptied[most] = (int16_t)(model->emptied[most] + (is_commit & (left == 0)));
        model->pending[most] = MAX(left, (int16_t)0);
    }
    model->added = 0;
}

static void break_off(struct depth_model *model)
{
    resolve(model, 0, false, false);
    for (size_t most = 0; most < DEPTHS; most++) {
        model->unresolved[most] += (uint16_t)model->pending[most];
        model->contradictions[most] += (uint16_t)model->underflows[most];
        model->pending[most] = model->underflows[most] = 0;
    }
}

static void take_trace_info(struct depth_model *model, uint32_t pending)
{
    resolve(model, 0, false, false);
    for (uint32_t most = 0; most < DEPTHS; most++) {
        bool agrees = model->has_info ? (uint32_t)model->pending[most] == pending : pending <= most;
        model->contradictions[most] += (uint16_t)model->underflows[most] + !agrees;
        model->pending[most] = (int16_t)MIN(pending, most);
        model->underflows[most] = model->emptied[most] = 0;
    }
    model->signs += pending > 0;
    model->has_info = true;
}

static void take_commit(struct depth_model *model, int32_t count, bool is_relative)
{
    /* A Cortex-M7 commits after a Discard. */
    if ((!count && !is_relative) || model->has_discarded)
        return;
    model->signs++;
    resolve(model, count, is_relative, true);
}

static void take_cycle_count(struct depth_model *model, const struct etm4_packet *packet,
                             const uint8_t *bytes)
{
    bool is_relative = bytes[0] == RELATIVE_COMMIT_HEADER;
    model->has_cycle_counts = true;
    if (model->unit.cycle_counts_commit)
        take_commit(model,
                    is_relative ? (bytes[1] >> 4) - RELATIVE_COMMIT_BIAS
                                : (int32_t)MIN(packet->commit, DEPTHS),
                    is_relative);
    else if (packet->format == 2) /* The commit fields then have fixed values (D5.32, D5.34). */
        model->faults += !is_relative || bytes[1] >> 4 != RELATIVE_COMMIT_BIAS;
    else if (packet->format == 3)
        model->faults += bits(bytes[0], 3, 2) != 0;
}

static uint32_t p0_elements(const struct etm4_unit *unit, const struct etm4_packet *packet)
{
    switch (packet->kind) {
    case ETM4_EXCEPTION:
    case ETM4_PE_RESET:
    case ETM4_Q:
    case ETM4_SOURCE_ADDRESS:
    case ETM4_FUNCTION_RETURN:
        return 1;
    case ETM4_EXCEPTION_RETURN:
        return unit->m_profile;
    case ETM4_TRANSACTION_START:
        return unit->transactions_are_p0;
    default:
        return packet->atoms ? atom_count(packet->atoms) : 0;
    }
}

static bool passes_break(struct depth_model *model, uint64_t offset)
{
    size_t before = model->next_break;
    while (model->next_break < model->id_stream->breaks.count &&
           model->id_stream->breaks.items[model->next_break] <= offset)
        model->next_break++;
    return model->next_break > before;
}

static void watch(void *self, const struct parsed_packet *parsed)
{
    struct depth_model *model = self;
    const struct etm4_packet *packet = parsed->fields;
    bool is_lost = !packet || packet->kind == ETM4_BAD || packet->kind == ETM4_OVERFLOW;
    if ((passes_break(model, parsed->offset) || is_lost) && model->has_info) {
        break_off(model);
        model->has_info = false;
    }
    if (!is_lost && packet->kind == ETM4_TRACE_INFO)
        take_trace_info(model, packet->trace_info.speculation);
    if (is_lost || !model->has_info)
        return;

    uint32_t elements = p0_elements(&model->unit, packet);
    model->added += elements;
    model->has_discarded &= !elements;
    if (packet->kind == ETM4_COMMIT) {
        take_commit(model, (int32_t)MIN(packet->commit, DEPTHS), false);
    } else if (packet->kind == ETM4_CYCLE_COUNT) {
        take_cycle_count(model, packet, parsed->bytes);
    } else if (packet->kind == ETM4_DISCARD) {
        break_off(model);
        model->has_discarded = true;
    } else if (packet->cancel) {
        model->signs++;
        resolve(model, (int32_t)MIN(packet->cancel, DEPTHS), false, false);
    }
}

/* The least of the depths that fit best. */
static uint32_t best_fit(const struct depth_model *model)
{
    uint32_t best = 1;
    for (uint32_t most = 2; most < DEPTHS; most++)
        if (model->contradictions[most] < model->contradictions[best] ||
            (model->contradictions[most] == model->contradictions[best] &&
             model->emptied[most] > model->emptied[best]))
            best = most;
    return best;
}

static bool fits(const struct depth_model *model, uint32_t most, uint32_t best)
{
    return most && most < DEPTHS && model->contradictions[most] == model->contradictions[best] &&
           model->emptied[most] + DECISIVE_COMMITS > model->emptied[best];
}

/* Where several depths fit, a greater one only holds back more at the end, so it invents
 * nothing. */
static uint32_t choose(const struct depth_model *model, uint32_t best, bool is_whole)
{
    const uint32_t *unresolved = model->unresolved;
    /* A unit with a depth of 1, as in a Cortex-M7, sends hardly any commits. */
    if (best == 1 || !fits(model, DEEPEST_SPECULATION, best) ||
        unresolved[DEEPEST_SPECULATION] > unresolved[best] + LONGEST_BACKLOG)
        return best;
    /* A cycle count may commit relative to the maximum, which then has to be exact. Beyond the
     * sample, a power of two is the best guess. */
    uint32_t depth = is_whole                          ? best
                     : model->unit.cycle_counts_commit ? USUAL_DEEP_SPECULATION
                                                       : DEEPEST_SPECULATION;
    while (!fits(model, depth, best) || unresolved[depth] != unresolved[DEEPEST_SPECULATION])
        depth = is_whole ? depth + 1 : MIN(2 * depth, DEEPEST_SPECULATION);
    return depth;
}

struct speculation speculation_find(struct trial_decoder *decoder, const cw_source *source,
                                    struct excerpt excerpt, bool keep, bool is_whole)
{
    struct depth_model model = {.unit = etm4_unit_of(source), .id_stream = excerpt.id_stream};
    uint64_t bad_packets = trial_parse(decoder, source, excerpt, watch, &model).bad_packets;
    break_off(&model);

    uint32_t own = source->registers[CW_TRCIDR8], best = best_fit(&model);
    struct speculation found = {.has_cycle_counts = model.has_cycle_counts};
    if (keep && fits(&model, own, best))
        found.depth = own;
    else if (model.signs > SIGNS_PER_BAD_PACKET * bad_packets &&
             model.contradictions[best] <= model.contradictions[0])
        found.depth = choose(&model, best, is_whole);
    found.alternative = found.depth;
    for (uint32_t most = DEEPEST_SPECULATION; found.depth && most; most--)
        if (fits(&model, most, best) && model.unresolved[most] != model.unresolved[found.depth])
            found.alternative = most;
    found.faults = bad_packets + model.faults + model.contradictions[found.depth];
    return found;
}
