/* Findings that only a profile can make, since they depend on where the instructions ran. */
#include "analysis/profile.h"

enum {
    LEAST_PERCENT = 5 /* PLTs and start-up code have no symbols in any program */
};

static bool add_finding(cw_profile *profile, const cw_module *module, uint64_t part, uint64_t whole,
                        const char *unit)
{
    const char *message = function_table_text(
        &profile->table, "%.1f%% of the %s ran in code of %s that has no symbols",
        100.0 * (double)part / (double)whole, unit, cw_module_path(module));
    return ARRAY_PUSH(profile->findings,
                      (cw_finding){"no-symbols", message,
                                   "Give a copy that is not stripped, its debug file or a symbol "
                                   "list with --symbols FILE."});
}

cw_status cw_profile_findings_sized(cw_profile *profile, const cw_finding **findings, size_t *count,
                                    size_t finding_size)
{
    cw_status status = profile_check(profile, true);
    if (status)
        return status;
    profile_sum_routines(profile);
    uint64_t instructions = cw_profile_total(profile).instructions;
    uint64_t whole = instructions ?: cw_profile_samples(profile);
    bool done = true;
    profile->findings.count = 0;
    for (size_t i = 0; done && i < profile->table.routines.count; i++) {
        const struct routine *routine = &profile->table.routines.items[i];
        uint64_t part = instructions ? routine->self.instructions : routine->samples;
        if (routine->shown.module && !routine->shown.function && part &&
            100.0 * (double)part >= LEAST_PERCENT * (double)whole)
            done = add_finding(profile, routine->shown.module, part, whole,
                               instructions ? "instructions" : "samples");
    }
    done &= ARRAY_GIVE(profile->findings, finding_size, findings, count);
    return profile_status(profile, done);
}
