/* An AArch32 instruction that fails its condition is part of a range, but its source line has not
 * run. Every protocol gives the outcome of a branch, and only ETMv3 gives that of the rest. */
#include "analysis/row_counts.h"

#include "flow/code_bytes.h"

/* How the counts of instructions change from this address on. */
struct count_change {
    uint64_t address;
    uint64_t reached, with_outcome, failed;
    uint8_t isa; /* if `reached` rises */
};

struct row_counter {
    const cw_module *module;
    ARRAY(struct count_change) changes;
    size_t next;             /* the first change that is not in `now` */
    struct count_change now; /* the sum of those before it */
    unsigned it_left;        /* instructions of an IT block */
    bool follows_predicated; /* the last instruction was predicated, and is of this line */
};

static bool add_span(struct row_counter *counter, struct count_change start, uint64_t end)
{
    return ARRAY_PUSH(counter->changes, start) &&
           ARRAY_PUSH(
               counter->changes,
               (struct count_change){end, -start.reached, -start.with_outcome, -start.failed, 0});
}

static bool add_range(struct row_counter *counter, const struct counted_range *counted)
{
    const cw_range *range = &counted->range;
    uint64_t count = block_count(counted), last = range->end - range->last_size;
    uint64_t others = waypoint_is_branch(range->waypoint) ? count - counted->with_outcomes : 0;
    return add_span(
               counter,
               (struct count_change){range->start, count, counted->with_outcomes, 0, range->isa},
               range->end) &&
           (range->isa == CW_ISA_A64 ||
            add_span(counter, (struct count_change){last, 0, others, counted->outcomes[0], 0},
                     range->end));
}

/* Brings the counts up to an address, and returns where they next change. */
static uint64_t move_to(struct row_counter *counter, uint64_t address)
{
    for (; counter->next < counter->changes.count; counter->next++) {
        const struct count_change *change = &counter->changes.items[counter->next];
        if (change->address > address)
            return change->address;
        counter->now.reached += change->reached;
        counter->now.with_outcome += change->with_outcome;
        counter->now.failed += change->failed;
        if ((int64_t)change->reached > 0)
            counter->now.isa = change->isa;
    }
    return UINT64_MAX;
}

/* A conditional branch within a function is the test of its line, so the line runs whichever way it
 * goes. That is not so if the branch only ends a run of the line's predicated instructions. */
static bool is_test(const struct row_counter *counter, const struct instruction *instruction,
                    const cw_function *function)
{
    uint64_t target = instruction->target & ~UINT64_C(1);
    return instruction->waypoint == CW_WAYPOINT_BRANCH && !counter->follows_predicated &&
           (!function || (target >= function->start && target < function->end));
}

static void count_instruction(struct row_counter *counter, const struct instruction *instruction,
                              const cw_function *function, struct row_count *row)
{
    const struct count_change *now = &counter->now;
    bool is_predicated =
        (instruction->conditional || counter->it_left) && !is_test(counter, instruction, function);
    /* An IT instruction always runs, and has the line of the first one that it predicates. */
    if (!instruction->it_length) {
        uint64_t passed = now->with_outcome - MIN(now->failed, now->with_outcome);
        row->count = MAX(row->count, is_predicated ? passed : now->reached);
        row->is_unsure |= is_predicated && now->reached > now->with_outcome;
    }
    counter->follows_predicated = is_predicated;
    counter->it_left = instruction->it_length ?: counter->it_left - (counter->it_left > 0);
}

/* Code that never ran is read too, because trace may begin inside an IT block. It is read only up
 * to a branch, after which there may be data. */
static struct row_count count_row(struct row_counter *counter, const cw_line_range *row,
                                  const cw_function *function)
{
    struct row_count sum = {0};
    bool may_be_data = !function;
    for (uint64_t at = row->start; at < row->end;) {
        uint64_t next_change = move_to(counter, at);
        bool ran = counter->now.reached;
        struct code_bytes code = {.isa = ran || may_be_data ? counter->now.isa : function->isa};
        struct instruction instruction = {0};
        if (code.isa != CW_ISA_A64 && (ran || !may_be_data)) {
            code.size = cw_module_code(counter->module, at, &code.bytes);
            instruction = code_classify(code, at, true);
        }
        if (!instruction.size) {
            sum.count = MAX(sum.count, counter->now.reached);
            counter->it_left = 0;
            at = next_change;
            continue;
        }
        count_instruction(counter, &instruction, function, &sum);
        may_be_data = !function || waypoint_is_branch(instruction.waypoint);
        at = MIN(at + instruction.size, ran ? UINT64_MAX : next_change);
    }
    return sum;
}

static int compare_changes(const void *left, const void *right)
{
    const struct count_change *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

struct row_count *count_rows(struct function_table *table, const struct range_counts *ranges,
                             uint32_t module)
{
    struct row_counter counter = {.module = table->modules.items[module].module};
    const cw_line_range *rows;
    size_t row_count = cw_module_line_table(counter.module, &rows);
    bool done = true;
    for (size_t i = 0; done && i < ranges->blocks.count; i++)
        if (ranges->blocks.items[i].module == module)
            done = add_range(&counter, &ranges->blocks.items[i]);
    SORT(counter.changes, compare_changes);
    struct row_count *counts = done ? calloc(row_count + 1, sizeof *counts) : NULL;
    for (size_t i = 0; counts && i < row_count; i++) {
        uint64_t end;
        uint32_t routine = function_table_routine(table, module, rows[i].start, &end);
        bool is_adjacent = i && rows[i - 1].end == rows[i].start;
        counter.it_left = is_adjacent ? counter.it_left : 0;
        counter.follows_predicated &=
            is_adjacent && rows[i - 1].line == rows[i].line && rows[i - 1].file == rows[i].file;
        counts[i] = count_row(&counter, &rows[i], table->routines.items[routine].shown.function);
    }
    free(counter.changes.items);
    return counts;
}
