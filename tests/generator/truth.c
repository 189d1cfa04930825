/* Writes the lines of the truth file. */
#include "truth.h"

#include <inttypes.h>
#include <stdarg.h>

void truth_line(struct truth *truth, const char *kind, const char *format, ...)
{
    va_list fields;

    if (truth->totals_only)
        return;
    va_start(fields, format);
    fprintf(truth->file, "%s %u ", kind, truth->key);
    vfprintf(truth->file, format, fields);
    fputc('\n', truth->file);
    va_end(fields);
}

void truth_end_run(struct truth *truth)
{
    if (truth->count == 0)
        return;
    if (!truth->totals_only)
        fprintf(truth->file, "run %u 0x%" PRIx64 " 0x%" PRIx64 " %" PRIu64 "\n", truth->key,
                truth->start, truth->end, truth->count);
    truth->totals[TOTAL_INSTRUCTIONS] += truth->count;
    truth->totals[TOTAL_RUNS]++;
    truth->count = 0;
}

void truth_failed(struct truth *truth, const struct instruction *instruction)
{
    truth->totals[TOTAL_FAILED]++;
    if (!truth->totals_only)
        fprintf(truth->file, "failed %u 0x%" PRIx64 "\n", truth->key, instruction->address);
}

void truth_transfer(struct truth *truth, const struct access *access)
{
    truth->totals[TOTAL_TRANSFERS]++;
    if (!truth->totals_only)
        fprintf(truth->file, "data %u 0x%" PRIx64 " %s 0x%" PRIx64 " 0x%" PRIx32 "\n", truth->key,
                access->instruction->address, access->store ? "store" : "load", access->address,
                (uint32_t)access->value);
}

void truth_images(struct truth *truth, const struct run *run)
{
    for (size_t i = 0; i < run->image_count; i++)
        fprintf(truth->file, "image %u 0x%" PRIx64 " %s\n", truth->key, run->images[i].load_base,
                run->images[i].path);
}

void truth_finish(struct truth *truth)
{
    static const char *const names[TOTAL_COUNT] = {
        "instructions", "runs",      "exceptions", "timestamps", "cycles",
        "failed",       "transfers", "stimuli",    "samples",
    };

    truth_end_run(truth);
    for (enum total total = 0; total < TOTAL_COUNT; total++)
        fprintf(truth->file, "total %u %s %" PRIu64 "\n", truth->key, names[total],
                truth->totals[total]);
}
