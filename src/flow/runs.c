/* Instructions that the trace counts, as ETMv3 does, or names the last of, as PTM's waypoint update
 * does. Either may end within a block. */
#include "flow/walk.h"

static struct scan scan_run(struct walker *walker, uint32_t count, bool pass_undefined)
{
    struct scanner scanner = walk_scanner(walker);
    scanner.pass_undefined = pass_undefined;
    uint64_t location = walker->state.location;
    return scan_code(&scanner, location_address(location), location_isa(location, false),
                     UINT64_MAX, count);
}

static void report_and_pass(struct walker *walker, const cw_range *range, bool passed,
                            enum position position)
{
    walk_report(walker, *range, passed);
    walker->state.position = position;
    walker->state.location = range_end_location(range);
}

/* A run that ends before its block does. Without a block, the position is only presumed, which
 * keeps the next step from searching the same code for a waypoint again. */
static void run_within(struct walker *walker, uint32_t block, const struct scan *scan,
                       unsigned ending)
{
    bool fails = ending & RUN_FAILS;
    /* An undefined instruction may be traced as failing (IHI 0014, 7.3.2). */
    if (fails && !(ending & RUN_EXCEPTS) && !walk_may_skip(walker, scan)) {
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, range_last_address(&scan->range),
                  "an unconditional instruction is traced as failing its condition");
        return;
    }
    report_and_pass(walker, &scan->range, !fails, block ? POSITION_REACHED : POSITION_PRESUMED);
}

uint32_t walker_run(struct walker *walker, uint32_t count, unsigned ending)
{
    if (!walk_prepare(walker))
        return count;
    uint32_t block = walker->state.position != POSITION_PRESUMED ? walk_find_block(walker) : 0;
    struct scan scan = {.end = SCAN_WAYPOINT};
    if (block)
        scan.range = walker->caches->blocks.blocks[block].range;
    if (block && count < scan.range.instructions && ending == RUN_GOES_ON)
        return 0;
    if (!block || count < scan.range.instructions)
        scan = scan_run(walker, count, ending & RUN_EXCEPTS);

    if (scan.end == SCAN_WAYPOINT) {
        bool taken = !(ending & RUN_FAILS) || scan.range.instructions < count;
        walker_atom(walker, taken, taken);
        return scan.range.instructions;
    }
    if (scan.end == SCAN_STOPPED)
        run_within(walker, block, &scan, ending);
    else
        walk_fail(walker, &scan);
    return count;
}

void walker_run_through(struct walker *walker, uint64_t address)
{
    if (!walk_prepare(walker))
        return;
    uint64_t start = location_address(walker->state.location);
    if (start > address) {
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, start,
                  "the walk came here, past the last instruction that ran");
        return;
    }
    struct scan scan = walk_scan(walker, address, UINT32_MAX);
    if (scan.end == SCAN_STOPPED)
        scan = scan_run(walker, scan.range.instructions + 1, true);

    if (scan.end == SCAN_MISSING || scan.end == SCAN_DATA)
        walk_fail(walker, &scan);
    else if (scan.range.end <= address)
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, range_last_address(&scan.range),
                  "a branch before a waypoint update is not traced");
    else
        report_and_pass(walker, &scan.range, true, POSITION_PRESUMED);
}
