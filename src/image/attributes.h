/* What an ELF file says of the core it was built for (Addenda to the Arm ABI, "Build attributes").
 */
#ifndef IMAGE_ATTRIBUTES_H
#define IMAGE_ATTRIBUTES_H

#include "image/module.h"

/* False if it does not say. Hold the module's lock once other threads may use it. */
bool module_core_profile(const cw_module *module, cw_core_profile *profile);

#endif
