/* The command line. docs/generator.md describes each option. */
#ifndef GENERATOR_OPTIONS_H
#define GENERATOR_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct options {
    const char *output, *protocol, *core, *sysroot, *vary;
    uint64_t sources, seed, aslr, limit, repeat, bytes, sync_period, aux_size, ring;
    uint64_t switch_interval, context_interval, speculation, sample_period, watch;
    bool bare, no_truth, kernel_only, return_stack, timestamps, cycles, cpu_wide;
    bool commits_in_cycles, data, alternative_branches, unflushed, with_itm;
    char **operands;
    unsigned operand_count;
};

/* `argv[0]` is the command's name. Wrong usage ends the program. */
struct options options_parse(int argc, char **argv);

_Noreturn void usage(void);

#endif
