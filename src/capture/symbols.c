/* What symbols.h offers for a capture. */
#include "base/sized.h"
#include "capture/builder.h"

cw_thread cw_capture_thread(const cw_capture *capture, uint32_t view)
{
    return image_view(&capture->image, view).thread;
}

void cw_capture_locate_sized(const cw_capture *capture, uint32_t view, uint64_t address,
                             cw_location *location, size_t location_size)
{
    cw_location own = image_locate(&capture->image, view, address);
    copy_sized(location, location_size, &own, sizeof own);
}

cw_location capture_locate_module(const cw_capture *capture, uint32_t view, uint64_t address)
{
    return image_locate_module(&capture->image, view, address);
}

const cw_finding *cw_capture_debug_finding(const cw_capture *capture, size_t *cursor)
{
    const cw_finding *finding = NULL;
    while (!finding && *cursor < capture->image.modules.list.count) {
        struct module_cache *cache = capture->image.modules.list.items[(*cursor)++]->cache;
        pthread_mutex_lock(&cache->lock);
        finding = cache->complaint ? &cache->finding : NULL;
        pthread_mutex_unlock(&cache->lock);
    }
    return finding;
}
