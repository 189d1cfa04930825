#include "image/identity.h"

#include <lzma.h>
#include <string.h>

#include "image/module.h"

uint64_t module_identity(const cw_module *module)
{
    const char *name = *module->build_id ? module->build_id : module->bytes ? NULL : module->path;
    if (name)
        return lzma_crc64((const uint8_t *)name, strlen(name), 0);
    uint64_t sum = module->code.count ? 0 : lzma_crc64(module->bytes, module->size, 0);
    for (size_t i = 0; i < module->code.count; i++) {
        const struct code_extent *extent = &module->code.items[i];
        sum = lzma_crc64(module->bytes + extent->offset, extent->size, sum ^ extent->address);
    }
    return sum;
}
