/* Makes a branch list from a recording's packets. It walks no code, so it needs no vmlinux. */
#ifndef READER_ATOM_COLLECTOR_H
#define READER_ATOM_COLLECTOR_H

#include <corewalk/selection.h>
#include <corewalk/symbols.h>

#include "capture/branch_list/list.h"

/* Zeroed but for the first two members, it is ready. */
struct atom_collection {
    const cw_capture *capture;
    const cw_selection *selection; /* of threads and CPUs only; or NULL */
    struct branch_list list;
    /* A module whose linked addresses are not known, or NULL for no module, to its atoms. */
    struct map left_out;
};

/* Why a capture's atoms cannot be listed, as a phrase; NULL if they can. */
const char *atoms_obstacle(const cw_capture *capture, const cw_selection *selection);

cw_status atoms_collect(struct atom_collection *collection);

#endif
