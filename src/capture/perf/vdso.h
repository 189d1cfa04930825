/* The vDSO is no file: the kernel maps it into each process. */
#ifndef CAPTURE_PERF_VDSO_H
#define CAPTURE_PERF_VDSO_H

#include "image/module.h"

/* A copy of this process's vDSO, if the kernel that is running has the build ID and so is the one
 * that recorded. Otherwise NULL. */
cw_module *vdso_of_kernel(struct modules *modules, const char *build_id);

#endif
