/* An edit moves all the code after it, most of which may leave no evidence. So a wrong part is not
 * only the sites that contradict the image: it reaches to the confirmed ones on either side. */
#include "capture/verify/wrong_code.h"

#include "image/module.h"

enum {
    /* What a run of misplaced sites needs, in trace with no bad packet: to be met in several
     * periods, or to be longer than one changed byte makes it. */
    LEAST_PERIODS = 3,
    LEAST_SITES = 8,
    /* A site in wrong code may be confirmed by chance; this many together are not. */
    SOUND_SITES = 3,

    CONFIRMED_WEIGHT = 4,
    FITTING_WEIGHT = 2,
    CONTRARY_WEIGHT = -3,
    SOUND_WEIGHT = 7,
    SHORT_EDIT = 32, /* bytes */
    /* Code that repeats itself, as a series of calls does, can fit after it has moved. */
    SHORTEST_SOUND_PART = 1024,
};

static bool is_confirmed(const struct site *site)
{
    return site->starts_block && site->confirmed > site->visits / 2 &&
           site->own_faults <= site->visits / 8;
}

/* A patch makes walks fail too, but it moves nothing. */
static bool is_misplaced(const struct site *site)
{
    return !site->starts_block && site->arbitrary <= site->visits / 2 &&
           site->faults > site->visits / 2;
}

static int by_code(const void *first, const void *second)
{
    const struct site *a = first, *b = second;
    return COMPARE((uintptr_t)a->code, (uintptr_t)b->code);
}

/* One module's visited sites, in order. */
struct sites {
    const struct site *first, *end;
};

/* The misplaced sites from one up to the next code that is sound. */
struct misplaced_run {
    const struct site *first, *last;
    uint32_t misplaced, confirmed, periods;
};

static struct misplaced_run take_run(const struct site *first, const struct site *end)
{
    struct misplaced_run run = {first, first, .periods = 0};
    uint32_t confirmed = 0, earliest = UINT32_MAX, latest = 0;
    for (const struct site *site = first; site < end && confirmed < SOUND_SITES; site++) {
        confirmed += is_confirmed(site);
        if (!is_misplaced(site))
            continue;
        run.last = site;
        run.misplaced++;
        run.confirmed += confirmed;
        confirmed = 0;
        /* Sites that share no period add theirs up. */
        bool is_apart = site->first_period > latest || site->last_period < earliest;
        run.periods = is_apart ? run.periods + site->periods : MAX(run.periods, site->periods);
        earliest = MIN(earliest, site->first_period);
        latest = MAX(latest, site->last_period);
    }
    return run;
}

static bool condemns(const struct misplaced_run *run, uint32_t bad_packets)
{
    if (run->misplaced < 2 || run->misplaced <= 2 * run->confirmed)
        return false;
    return run->periods >= LEAST_PERIODS + 2 * bad_packets ||
           run->misplaced >= LEAST_SITES * (1 + bad_packets);
}

/* Whether no walk in a module has been borne out, and too many have failed. */
static bool always_fails(struct sites sites, const struct evidence *evidence)
{
    uint64_t visits = 0, faults = 0;
    ptrdiff_t misplaced = 0, failed = 0;
    for (const struct site *site = sites.first; site < sites.end; site++) {
        if (is_confirmed(site))
            return false;
        visits += site->visits;
        faults += site->faults;
        misplaced += is_misplaced(site);
        failed += site->faults > 0;
    }
    /* A short trace has few sites. If it bears out no image at all, they are enough. */
    if (!evidence->confirmations && !evidence->bad_packets && misplaced && failed >= 2 &&
        2 * failed >= sites.end - sites.first)
        return true;
    return faults >= LEAST_PERIODS * (1 + (uint64_t)evidence->bad_packets) &&
           faults * 4 >= visits * 3;
}

/* Roughly log2 of how much likelier a site's record is in the build that ran than in another. */
static int weight(const struct site *site)
{
    if (is_confirmed(site))
        return CONFIRMED_WEIGHT;
    bool is_arbitrary = site->arbitrary > site->visits / 2;
    if (site->own_faults > site->visits / 8 || (!site->starts_block && !is_arbitrary))
        return CONTRARY_WEIGHT;
    return site->starts_block && site->faults <= site->visits / 2 ? FITTING_WEIGHT : 0;
}

/* The sites before a run are sound up to where their weights add up to most. */
static void find_start(struct wrong_part *part, struct sites sites, const struct misplaced_run *run)
{
    const struct site *last = NULL, *supported = NULL, *previous = NULL;
    int sum = 0, best = SOUND_WEIGHT - 1;
    for (const struct site *site = sites.first; site < run->first; site++) {
        if (weight(site) <= 0) {
            sum = MAX(sum + weight(site), 0);
            continue;
        }
        sum += weight(site);
        /* One that merely fits may do so by chance, so it only vouches for the one before. */
        supported = is_confirmed(site) || !previous ? site : previous;
        previous = site;
        if (sum > best) {
            last = supported;
            best = sum = SOUND_WEIGHT;
        }
    }
    if (!last)
        return;
    /* An edit that adds no branch is walked through, and shows only in the site after it. */
    const uint8_t *reached = last->code + last->reach;
    bool may_hold_edit = weight(last + 1) < 0 && last[1].code < reached + SHORT_EDIT;
    part->start = may_hold_edit || last->own_faults ? last->code : MIN(reached, last[1].code);
    part->start_address = last->address + (uint64_t)(part->start - last->code);
}

static void find_end(struct wrong_part *part, struct sites sites, const struct misplaced_run *run)
{
    const struct site *sound = NULL;
    uint32_t confirmed = 0, others = 0;
    for (const struct site *site = run->last + 1; site < sites.end && confirmed < SOUND_SITES;
         site++) {
        others += !is_confirmed(site);
        if (is_confirmed(site) && !confirmed++)
            sound = site;
    }
    if (sound && (confirmed == SOUND_SITES || confirmed > others)) {
        part->end = sound->code;
        part->end_address = sound->address;
    }
}

static bool add_part(struct wrong_code *wrong, struct wrong_part part)
{
    struct wrong_part *last =
        wrong->parts.count ? &wrong->parts.items[wrong->parts.count - 1] : NULL;
    if (!last || last->module != part.module || part.start - last->end > SHORTEST_SOUND_PART)
        return ARRAY_PUSH(wrong->parts, part);
    if (part.end > last->end) {
        last->end = part.end;
        last->end_address = part.end_address;
    }
    return true;
}

static bool judge_module(struct wrong_code *wrong, struct sites sites,
                         const struct evidence *evidence)
{
    const cw_module *module = sites.first->module;
    const struct wrong_part whole = {module, module->bytes, .end = module->bytes + module->size};
    if (always_fails(sites, evidence))
        return add_part(wrong, whole);
    for (const struct site *site = sites.first; site < sites.end; site++) {
        if (!is_misplaced(site))
            continue;
        struct misplaced_run run = take_run(site, sites.end);
        site = run.last;
        if (!condemns(&run, evidence->bad_packets))
            continue;
        struct wrong_part part = whole;
        find_start(&part, sites, &run);
        find_end(&part, sites, &run);
        if (!add_part(wrong, part))
            return false;
    }
    return true;
}

bool wrong_code_judge(struct wrong_code *wrong, const struct evidence *evidence)
{
    ARRAY(struct site) visited = {0};
    bool done = ARRAY_RESERVE(visited, evidence->sites.count);
    for (size_t i = 0; done && i < evidence->sites.count; i++)
        if (evidence->sites.items[i].visits)
            visited.items[visited.count++] = evidence->sites.items[i];
    ARRAY_SORT(visited, by_code);

    wrong->parts.count = 0;
    for (size_t first = 0, end = 0; done && first < visited.count; first = end) {
        while (end < visited.count && visited.items[end].module == visited.items[first].module)
            end++;
        done = judge_module(wrong, (struct sites){visited.items + first, visited.items + end},
                            evidence);
    }
    free(visited.items);
    return done;
}

/* How many parts end at or before a byte. */
static size_t count_before(const struct wrong_code *wrong, const uint8_t *code)
{
    return BISECT(i, 0, wrong->parts.count,
                  (uintptr_t)wrong->parts.items[i].end <= (uintptr_t)code);
}

const struct wrong_part *wrong_code_at(const struct wrong_code *wrong, uint32_t view,
                                       uint64_t address, uint64_t size)
{
    const uint8_t *code;
    size_t available = cw_capture_code(wrong->capture, view, address, &code);
    size_t next = available ? count_before(wrong, code) : wrong->parts.count;
    return next < wrong->parts.count && (uintptr_t)wrong->parts.items[next].start <
                                            (uintptr_t)code + MIN(size, available)
               ? &wrong->parts.items[next]
               : NULL;
}

bool wrong_code_touches(const struct wrong_code *wrong, const cw_event *event)
{
    if (event->type == CW_EVENT_BRANCH_COUNT)
        return wrong_code_at(wrong, event->view, event->branch.from, 1) ||
               wrong_code_at(wrong, event->branch.to_view, event->branch.to, 1);
    return (event->type == CW_EVENT_RANGE || event->type == CW_EVENT_RANGE_COUNT) &&
           wrong_code_at(wrong, event->view, event->range.start,
                         event->range.end - event->range.start);
}

static struct code_provider whole_provider(const void *self)
{
    return capture_code_provider(((const struct wrong_code *)self)->capture);
}

static struct code_view select_code(void *self, const struct code_query *query)
{
    struct code_provider whole = whole_provider(self);
    return whole.select(whole.self, query);
}

static uint64_t tell_time(void *self, uint64_t timestamp)
{
    struct code_provider whole = whole_provider(self);
    return whole.time(whole.self, timestamp);
}

static bool find_code(void *self, const struct code_view *selection, uint64_t address,
                      struct region *region)
{
    const struct wrong_code *wrong = self;
    struct code_provider whole = whole_provider(self);
    if (!whole.find(whole.self, selection, address, region))
        return false;
    const uint8_t *code = region->bytes + (address - region->start);
    uintptr_t start = (uintptr_t)region->bytes, end = start + region->size;
    size_t next = count_before(wrong, code);
    if (next)
        start = MAX(start, (uintptr_t)wrong->parts.items[next - 1].end);
    if (next < wrong->parts.count)
        end = MIN(end, (uintptr_t)wrong->parts.items[next].start);
    uint64_t skipped = start - (uintptr_t)region->bytes;
    *region = (struct region){region->start + skipped, end - start, region->bytes + skipped};
    return (uintptr_t)code < end;
}

struct code_provider wrong_code_provider(struct wrong_code *wrong)
{
    return (struct code_provider){wrong, select_code, find_code, .time = tell_time};
}
