/* Saved coverage must be refused, or add up to itself and be shown in every way. */
#include <corewalk/corewalk.h>

#include "fuzz/targets.h"

static cw_status discard(void *self, const void *bytes, size_t size)
{
    (void)self;
    (void)bytes;
    (void)size;
    return CW_OK;
}

static void annotate_modules(cw_profile *profile)
{
    cw_annotator *annotator;
    const cw_module_count *modules;
    size_t count;
    REQUIRE(cw_annotator_new(profile, &annotator) == CW_OK);
    REQUIRE(cw_profile_modules(profile, &modules, &count) == CW_OK);
    for (size_t i = 0; i < count; i++) {
        const cw_function *functions;
        size_t function_count = cw_module_functions(modules[i].module, &functions);
        for (size_t j = 0; j <= function_count; j++) {
            cw_annotation found;
            REQUIRE(cw_annotate(annotator, modules[i].module,
                                j < function_count ? &functions[j] : NULL, &found) == CW_OK);
            REQUIRE(found.executed.all == found.count);
            REQUIRE(found.jumps.covered + found.jumps.unknown <= found.jumps.all);
        }
    }
    cw_annotator_free(annotator);
}

void fuzz_coverage(struct bytes input)
{
    fuzz_autofdo(input); /* which merges it, and leaves it in the file "profile" */
    cw_capture *capture = cw_capture_new();
    cw_exporter *exporter = cw_exporter_new(discard, NULL);
    cw_profile *profile;
    REQUIRE(capture && exporter && cw_profile_new(CW_PROFILE_BRANCHES, &profile) == CW_OK);
    cw_status status = cw_exporter_load_coverage(exporter, "profile", capture, profile);
    REQUIRE(status == CW_OK || status == CW_ERROR_FORMAT);
    if (status == CW_OK) {
        annotate_modules(profile);
        REQUIRE(cw_export_profile(exporter, profile, CW_EXPORT_LCOV) != CW_ERROR_MEMORY);
        REQUIRE(cw_export_coverage(exporter, profile) != CW_ERROR_MEMORY);
    }
    cw_profile_free(profile);
    cw_exporter_free(exporter);
    cw_capture_free(capture);
}
