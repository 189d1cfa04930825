/* Finds the files that a recording names, on a host that may not be the one that ran them. */
#ifndef CAPTURE_PERF_BINARIES_H
#define CAPTURE_PERF_BINARIES_H

#include "capture/kernel/kaslr.h"
#include "capture/perf/recording.h"

/* Zeroed but for the first two members, it is ready. */
struct binaries {
    cw_capture *capture;
    struct recording *recording;
    ARRAY(cw_module *) found;
    struct map numbers;          /* (path, build ID) to one more than an index in `found` */
    struct map used;             /* the given images that have been matched, or refused */
    const char *kernel_build_id; /* set before any search; empty if the recording has none */
    const char *kcore_unopened;  /* why a kcore that is there could not be used; or NULL */
    unsigned refusals;
};

/* The module for one of the recording's paths: a missing one, which says why, if no file will do.
 * `build_id` may be NULL, for the one that the recording lists. NULL if out of memory. */
cw_module *binaries_find(struct binaries *binaries, const char *path, const char *build_id);

/* The same for a process's mapping, whose offset in that module is stored. */
cw_module *binaries_find_mapped(struct binaries *binaries, const struct change *change,
                                uint64_t *offset);

/* A copy of the running kernel's code: given as an image, in `directory`, which may be NULL, or in
 * perf's cache. The kernel starts at `address`. NULL if there is none. */
cw_module *binaries_find_kcore(struct binaries *binaries, const char *directory, uint64_t address);

/* Notes each given image that nothing matched. */
cw_status binaries_note_unused(const struct binaries *binaries);

void binaries_free(struct binaries *binaries);

#define VDSO_NAME "[vdso]"

#endif
