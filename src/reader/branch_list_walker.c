#include "reader/branch_list_walker.h"

#include "capture/branch_list/open.h"
#include "flow/code_bytes.h"
#include "image/elf_file.h"

/* Code up to a waypoint. Arrays of two are for the atoms N and E. */
struct listed_block {
    cw_range range; /* with no instructions if the walk cannot go on here */
    uint32_t view;
    bool lacks_code;
    uint32_t next[2];    /* one more than an index, once that block has been needed */
    uint64_t targets[2]; /* with bit 0 set for T32 */
    uint64_t counts[2];
};

struct list_walker {
    struct stage stage;
    const cw_capture *capture;
    const struct branch_list *list;
    ARRAY(struct listed_block) blocks;
    struct map numbers; /* (view, address) to one more than an index */
    struct statistics statistics;
    size_t runs_walked, counts_given;
    bool is_stopped;
};

static struct listed_block scan(const cw_capture *capture, uint32_t view, uint64_t address)
{
    struct listed_block block = {.view = view};
    cw_range *range = &block.range;
    range->start = range->end = address & ~UINT64_C(1);
    struct code_bytes code;
    code.size = cw_capture_code(capture, view, range->start, &code.bytes);
    block.lacks_code = !code.size;
    if (block.lacks_code)
        return block;
    const cw_module *module = capture->image.spaces.items[view].mappings.items->module;
    code.isa = gelf_getclass(module->elf) == ELFCLASS64 ? CW_ISA_A64
               : address & 1                            ? CW_ISA_T32
                                                        : CW_ISA_A32;
    struct instruction last = {0};
    for (unsigned it_left = 0; last.waypoint == CW_WAYPOINT_NONE; range->instructions++) {
        last = code_classify(code, range->end, false);
        if (!last.size || last.undefined)
            return (struct listed_block){.view = view, .range.start = range->start};
        last.conditional |= it_left > 0;
        it_left = last.it_length ?: it_left - (it_left > 0);
        code.bytes += last.size;
        code.size -= last.size;
        range->end += last.size;
    }
    range->isa = code.isa;
    range->waypoint = last.waypoint;
    range->last_size = last.size;
    range->flags = last.conditional ? CW_RANGE_CONDITIONAL : 0;
    block.targets[0] = range->end | (code.isa == CW_ISA_T32);
    block.targets[1] = waypoint_is_direct(last.waypoint) ? last.target : block.targets[0];
    return block;
}

/* One more than the block's index; 0 if out of memory. */
static uint32_t block_at(struct list_walker *walker, uint32_t view, uint64_t address)
{
    uint64_t *number = map_get(&walker->numbers, view, address);
    if (number && !*number && ARRAY_PUSH(walker->blocks, scan(walker->capture, view, address)))
        *number = walker->blocks.count;
    return number ? *number : 0;
}

/* An indirect branch that is taken ends a run, since the trace then gives an address. A T32 run
 * may begin within an IT block, so its first branch may have a condition that does not show. */
static bool fits(const cw_range *range, bool is_taken, uint32_t index, uint32_t length)
{
    if (!range->instructions)
        return false;
    if (is_taken)
        return !waypoint_is_indirect(range->waypoint) || index + 1 == length;
    return !waypoint_is_branch(range->waypoint) || range->flags & CW_RANGE_CONDITIONAL ||
           (range->isa == CW_ISA_T32 && !index);
}

static void add_loss(struct list_walker *walker, cw_gap gap, uint32_t view, uint64_t bytes)
{
    cw_loss *loss = &walker->statistics.sources.items[0]->losses[gap.reason];
    if (!loss->gaps++)
        loss->first = gap;
    loss->bytes += bytes;
    if (gap.reason == CW_GAP_NO_IMAGE)
        statistics_add_missing(&walker->statistics, view, gap.address, bytes);
}

/* Adds `count` to each block on the way, and stores the block at which a run stopped short. False
 * if out of memory. */
static bool walk(struct list_walker *walker, const struct atom_run *run, uint64_t count,
                 const struct listed_block **stop)
{
    const uint8_t *atoms = walker->list->bytes.items + run->atoms;
    uint32_t number = block_at(walker, run->binary, run->address);
    for (uint32_t i = 0; number; i++) {
        struct listed_block *block = &walker->blocks.items[number - 1];
        bool is_taken = bit(atoms[i / 8], i % 8);
        *stop = fits(&block->range, is_taken, i, run->length) ? NULL : block;
        if (*stop)
            return true;
        block->counts[is_taken] += count;
        if (i + 1 == run->length)
            return true;
        uint32_t next =
            block->next[is_taken] ?: block_at(walker, run->binary, block->targets[is_taken]);
        number = walker->blocks.items[number - 1].next[is_taken] = next;
    }
    return false;
}

/* A run that the code contradicts may have gone astray anywhere, so none of it counts. */
static bool add_run(struct list_walker *walker, const struct atom_run *run)
{
    cw_totals *totals = walker->statistics.sources.items[0];
    uint64_t bytes = atom_bytes(run->length);
    totals->packets++;
    totals->bytes += bytes;
    const struct listed_block *stop;
    if (!walk(walker, run, run->count, &stop))
        return false;
    if (stop && stop->lacks_code) {
        add_loss(walker, (cw_gap){stop->range.start, "no image has this address", CW_GAP_NO_IMAGE},
                 run->binary, bytes);
    } else if (stop) {
        add_loss(walker,
                 (cw_gap){run->address & ~UINT64_C(1),
                          "the branches listed from here do not fit the code",
                          CW_GAP_IMAGE_MISMATCH},
                 run->binary, bytes);
        return walk(walker, run, -run->count, &stop);
    }
    return true;
}

static cw_status read_counts(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    struct list_walker *walker = (struct list_walker *)stage;
    const struct branch_list *list = walker->list;
    *count = 0;
    for (; !walker->is_stopped && walker->runs_walked < list->runs.count; walker->runs_walked++)
        if (!add_run(walker, &list->runs.items[walker->runs_walked]))
            return CW_ERROR_MEMORY;
    for (; *count < capacity && walker->counts_given < 2 * walker->blocks.count;
         walker->counts_given++) {
        const struct listed_block *block = &walker->blocks.items[walker->counts_given / 2];
        bool is_taken = walker->counts_given % 2;
        events[*count] = (cw_event){.type = CW_EVENT_RANGE_COUNT,
                                    .view = block->view,
                                    .count = block->counts[is_taken],
                                    .range = block->range};
        events[*count].range.flags |= is_taken ? CW_RANGE_TAKEN : 0;
        *count += block->counts[is_taken] != 0;
        walker->statistics.sources.items[0]->instructions +=
            block->counts[is_taken] * block->range.instructions;
    }
    return CW_OK;
}

static void stop(struct stage *stage)
{
    ((struct list_walker *)stage)->is_stopped = true;
}

static struct statistics *statistics_of(struct stage *stage)
{
    return &((struct list_walker *)stage)->statistics;
}

static uint64_t progress_of(const struct stage *stage)
{
    return ((const struct list_walker *)stage)->statistics.sources.items[0]->bytes;
}

static void free_walker(struct stage *stage)
{
    struct list_walker *walker = (struct list_walker *)stage;
    free(walker->blocks.items);
    map_free(&walker->numbers);
    statistics_free(&walker->statistics);
    free(walker);
}

struct stage *branch_list_walker_new(const cw_capture *capture)
{
    static const struct stage_kind kind = {.read = read_counts,
                                           .stop = stop,
                                           .statistics = statistics_of,
                                           .progress = progress_of,
                                           .free = free_walker};
    struct list_walker *walker = malloc(sizeof *walker);
    if (!walker)
        return NULL;
    *walker = (struct list_walker){
        .stage = {&kind}, .capture = capture, .list = capture_branch_list(capture)};
    if (statistics_source(&walker->statistics, 0))
        return &walker->stage;
    free_walker(&walker->stage);
    return NULL;
}
