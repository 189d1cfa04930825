/* An AArch32 instruction that fails its condition is part of a range, but its source line has not
 * run. */
#include "analysis/row_counts.h"

#include "analysis/address_counts.h"
#include "flow/code_bytes.h"

struct row_counter {
    const cw_module *module;
    struct address_counts counts;
    const struct address_count *now;
    unsigned it_left;        /* instructions of an IT block */
    bool follows_predicated; /* the last instruction was predicated, and is of this line */
};

/* Brings the counts up to an address, and returns where they next change. */
static uint64_t move_to(struct row_counter *counter, uint64_t address)
{
    while (counter->now[1].address <= address)
        counter->now++;
    return counter->now[1].address;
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
    const struct address_count *now = counter->now;
    bool is_predicated =
        (instruction->conditional || counter->it_left) && !is_test(counter, instruction, function);
    /* An IT instruction always runs, and has the line of the first one that it predicates. */
    if (!instruction->it_length) {
        row->count = MAX(row->count, is_predicated ? count_passed(now) : now->reached);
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
        bool ran = counter->now->reached;
        struct code_bytes code = {.isa = ran || may_be_data ? counter->now->isa : function->isa};
        struct instruction instruction = {0};
        if (code.isa != CW_ISA_A64 && (ran || !may_be_data)) {
            code.size = cw_module_code(counter->module, at, &code.bytes);
            instruction = code_classify(code, at, true);
        }
        if (!instruction.size) {
            sum.count = MAX(sum.count, counter->now->reached);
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

struct row_count *count_rows(struct function_table *table, const struct range_counts *ranges,
                             uint32_t module)
{
    struct row_counter counter = {.module = table->modules.items[module].module};
    const cw_line_range *rows;
    size_t row_count = cw_module_line_table(counter.module, &rows);
    bool done = address_counts_sum(&counter.counts, ranges, module);
    counter.now = counter.counts.list.items;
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
    free(counter.counts.list.items);
    return counts;
}
