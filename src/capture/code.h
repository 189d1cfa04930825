/* A capture's code: its images, then its callback, and how that has changed. */
#ifndef CAPTURE_CODE_H
#define CAPTURE_CODE_H

#include <corewalk/symbols.h>

#include "base/relocation.h"
#include "capture/code_pages.h"

/* Counts of changes. A decoder compares them with those that it last saw. */
struct code_version {
    uint64_t moves;        /* the same bytes are at other addresses */
    uint64_t relocations;  /* the same, for images that can have a home (base/relocation.h) */
    uint64_t replacements; /* bytes that were decoded may have changed, or been freed */
};

/* A capture's, beside its image. Zeroed, it has only that. */
struct changing_code {
    struct code_pages *pages; /* NULL with no callback */
    cw_module *replaced;      /* all replacements share it, so that their number takes no memory */
    bool has_replacements;
    struct code_version version;
};

struct code_version capture_code_version(const cw_capture *capture);

/* Where the images that can have homes are now. None has one if any overlap, or if a source
 * cannot be decoded that way. */
void capture_relocation(const cw_capture *capture, struct relocation *relocation);

/* The region that holds an address, as for a code provider. */
bool capture_find_code(const cw_capture *capture, const struct code_view *selection,
                       uint64_t address, struct region *region);

#endif
