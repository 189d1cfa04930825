/* A path that cannot be followed to its end, as into code that is missing, counts as one that fits.
 * So the true path is always among those found, and what they all assume is true. */
#include "capture/kernel/paths.h"

#include "flow/code_bytes.h"
#include "flow/encoding.h"

enum {
    MOST_STEPS = 16 * SEQUENCE_ATOMS, /* for all paths of a sequence */
    LONGEST_BLOCK = 1 << 16,
};

#define A64_RET_X30 0xd65f03c0
#define A64_ADRP_X30 0x9000001e
#define A64_ADD_TO_X30 0x910003de

struct code_path {
    uint64_t address;
    uint32_t atom;
    bool awaits_target; /* of the indirect branch that it has just taken */
    bool is_return;     /* which was a RET to X30 */
    bool is_exception_return;
    unsigned own_calls; /* how many of the returns were pushed within the sequence */
    struct return_addresses returns;
};

struct path_search {
    struct patched_code *code;
    const struct atom_sequence *sequence;
    struct paths *found;
    struct waypoint_options waypoints;
    bool doubts_all;
    unsigned steps;
    struct assumption assumed[MOST_ASSUMPTIONS];
    unsigned assumed_count;
};

enum path_outcome {
    GOES_ON,
    FITS,
    MAY_FIT,
    FAILS,
};

bool has_same_flow(uint32_t first, uint32_t second)
{
    static const struct waypoint_options most = {.waits = true};
    return first == second || (a64_classify(first, 0, &most).waypoint == CW_WAYPOINT_NONE &&
                               a64_classify(second, 0, &most).waypoint == CW_WAYPOINT_NONE);
}

/* Finds the next site or possible waypoint, and the file's instruction there. False if the code
 * ends first. */
static bool find_stop(struct patched_code *code, uint64_t address, uint64_t *stop, uint32_t *word,
                      uint32_t *form)
{
    uint64_t *known = map_get(&code->next_stops, address, 0);
    code->failed |= !known;
    if (known && !*known) {
        const uint8_t *bytes;
        size_t size = image_code(code->image, 0, address, &bytes), at = 0;
        size = MIN(size, LONGEST_BLOCK);
        for (*known = 1; at + 4 <= size && *known == 1; at += 4) {
            uint32_t here = (uint32_t)load(bytes + at, 4);
            bool is_site = map_find(&code->sites, address + at, 0);
            if (is_site || !has_same_flow(here, 0) || here >> 16 == 0)
                *known = (uint64_t)here << 32 | at << 3 | (is_site ? 6 : 2);
        }
    }
    if (!known || *known == 1)
        return false;
    *stop = address + bits(*known, 31, 3);
    *word = bits(*known, 63, 32);
    *form = bit(*known, 2) ? (uint32_t)*map_find(&code->sites, *stop, 0) : 0;
    return true;
}

static enum condition_value value_of(const struct path_search *search, uint32_t condition)
{
    enum condition_value value = search->code->values.items[condition];
    if (value <= IS_TRUE && !search->doubts_all)
        return value;
    for (unsigned i = 0; i < search->assumed_count; i++)
        if (search->assumed[i].condition == condition)
            return search->assumed[i].value;
    return IS_UNKNOWN;
}

static void keep_common(struct path_search *search, const struct return_addresses *returns)
{
    struct paths *found = search->found;
    if (!found->count++) {
        found->common_count = search->assumed_count;
        memcpy(found->common, search->assumed, search->assumed_count * sizeof *found->common);
        found->returns = *returns;
        return;
    }
    unsigned kept = 0;
    for (unsigned i = 0; i < found->common_count; i++)
        if (value_of(search, found->common[i].condition) == found->common[i].value)
            found->common[kept++] = found->common[i];
    found->common_count = kept;
    if (found->returns.count != returns->count ||
        memcmp(found->returns.addresses, returns->addresses, returns->count * sizeof(uint64_t)) !=
            0)
        found->returns.count = 0;
}

static void push_return(struct code_path *path, uint64_t address)
{
    struct return_addresses *returns = &path->returns;
    if (returns->count == SEQUENCE_RETURNS)
        memmove(returns->addresses, returns->addresses + 1, --returns->count * sizeof(uint64_t));
    returns->addresses[returns->count++] = address;
    path->own_calls = MIN(path->own_calls + 1, returns->count);
}

/* The vectors that harden the kernel against Spectre put an address in X30 with an ADRP and some
 * ADDs, and return to it. This gives that address for the RET before `next`, or else 0. */
static uint64_t constant_return(const struct patched_code *code, uint64_t next)
{
    const uint8_t *bytes;
    uint64_t sum = 0;
    for (uint64_t at = next - 8; image_code(code->image, 0, at, &bytes) >= 4; at -= 4) {
        uint32_t word = (uint32_t)load(bytes, 4);
        if ((word & 0x9f00001f) == A64_ADRP_X30)
            return sum + (at & ~UINT64_C(0xfff)) +
                   (sign_extend(bits(word, 23, 5) << 2 | bits(word, 30, 29), 21) << 12);
        if ((word & 0xffc003ff) != A64_ADD_TO_X30)
            break;
        sum += bits(word, 21, 10);
    }
    return 0;
}

/* Where the atoms run out, or an indirect branch has been taken. */
static enum path_outcome settle_position(const struct path_search *search, struct code_path *path)
{
    const struct atom_sequence *sequence = search->sequence;
    struct return_addresses *returns = &path->returns;
    bool is_last = path->atom == sequence->atom_count;
    if (is_last && sequence->ending == ENDS_UNSEEN)
        return MAY_FIT;
    if (is_last && sequence->ending == ENDS_AT_ADDRESS) {
        uint64_t due = !path->awaits_target                 ? path->address
                       : path->is_return && path->own_calls ? returns->addresses[returns->count - 1]
                                                            : sequence->end;
        return due == sequence->end ? FITS : FAILS;
    }
    if (!path->awaits_target)
        return GOES_ON;
    if (!sequence->has_return_stack)
        return FAILS;
    uint64_t constant = path->is_return ? constant_return(search->code, path->address) : 0;
    uint64_t predicted = returns->count ? returns->addresses[--returns->count] : 0;
    path->address = constant ?: predicted;
    if (!path->address)
        return MAY_FIT;
    path->own_calls -= path->own_calls > 0;
    path->awaits_target = false;
    return GOES_ON;
}

static enum path_outcome execute(const struct path_search *search, struct code_path *path,
                                 uint64_t address, uint32_t word)
{
    const struct atom_sequence *sequence = search->sequence;
    struct instruction instruction = a64_classify(word, address, &search->waypoints);
    path->address = address + 4;
    if (instruction.undefined)
        return word == A64_UNKNOWN_PATCH ? MAY_FIT : FAILS;
    if (instruction.waypoint == CW_WAYPOINT_NONE)
        return GOES_ON;
    if (path->atom == sequence->atom_count)
        return FAILS;
    bool taken = bit(sequence->atoms[path->atom / 64], path->atom % 64);
    bool is_direct = waypoint_is_direct(instruction.waypoint);
    path->atom++;
    if (!taken)
        return instruction.conditional || !waypoint_is_branch(instruction.waypoint) ||
                       (is_direct && instruction.target == path->address)
                   ? GOES_ON
                   : FAILS;
    if (waypoint_is_call(instruction.waypoint))
        push_return(path, path->address);
    if (is_direct)
        path->address = instruction.target;
    path->awaits_target = waypoint_is_indirect(instruction.waypoint);
    path->is_return = word == A64_RET_X30;
    path->is_exception_return = instruction.waypoint == CW_WAYPOINT_EXCEPTION_RETURN;
    return GOES_ON;
}

static void follow(struct path_search *search, struct code_path path);

static void try_both(struct path_search *search, const struct code_path *path, uint32_t condition)
{
    search->found->met_unknown |= search->code->values.items[condition] == IS_UNKNOWN;
    search->assumed[search->assumed_count++] = (struct assumption){condition, false};
    follow(search, *path);
    search->assumed[search->assumed_count - 1].value = true;
    follow(search, *path);
    search->assumed_count--;
}

/* A path that forks counts as failed here, since its two halves have been followed. */
static enum path_outcome step(struct path_search *search, struct code_path *path)
{
    const struct atom_sequence *sequence = search->sequence;
    uint64_t stop;
    uint32_t word, next_form;
    if (++search->steps > MOST_STEPS ||
        !find_stop(search->code, path->address, &stop, &word, &next_form))
        return MAY_FIT;
    if (path->atom == sequence->atom_count && sequence->end - path->address <= stop - path->address)
        return FITS;
    while (next_form) {
        const struct site_form *form = &search->code->forms.items[next_form - 1];
        enum condition_value value = value_of(search, form->condition);
        if (value == IS_UNKNOWN && search->assumed_count == MOST_ASSUMPTIONS)
            return MAY_FIT;
        if (value == IS_UNKNOWN) {
            try_both(search, path, form->condition);
            return FAILS;
        }
        word = value == form->when ? form->word : word;
        next_form = value == form->when ? 0 : form->earlier;
    }
    return execute(search, path, stop, word);
}

static void follow(struct path_search *search, struct code_path path)
{
    enum path_outcome outcome = GOES_ON;
    while (outcome == GOES_ON && (outcome = settle_position(search, &path)) == GOES_ON)
        outcome = step(search, &path);
    if (outcome == MAY_FIT)
        path.returns.count = 0;
    if (outcome == FITS && (!path.awaits_target || path.is_exception_return))
        search->found->may_end_without_return = true;
    if (outcome != FAILS)
        keep_common(search, &path.returns);
}

void paths_find(struct patched_code *code, const struct atom_sequence *sequence, bool doubts_all,
                struct paths *paths)
{
    struct path_search search = {
        code, sequence, paths, {.waits = sequence->waits_are_waypoints}, .doubts_all = doubts_all};
    paths->count = paths->common_count = paths->returns.count = 0;
    paths->met_unknown = paths->may_end_without_return = false;
    follow(&search, (struct code_path){sequence->start, .returns = sequence->returns});
}
