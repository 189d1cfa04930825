/* The client library is loaded on first use, since with libcurl it takes longer to start than most
 * traces take to decode. */
#include "image/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION_IN(library, name) ((__typeof__(&(name)))dlsym(library, #name))

char *debuginfod_fetch(const char *build_id, const char **problem)
{
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW | RTLD_NODELETE);
    *problem = DEBUGINFOD_SONAME " is not installed";
    if (!library)
        return NULL;
    char *path = NULL;
    debuginfod_client *client = FUNCTION_IN(library, debuginfod_begin)();
    int result = client ? FUNCTION_IN(library, debuginfod_find_debuginfo)(
                              client, (const unsigned char *)build_id, 0, &path)
                        : -ENOMEM;
    if (client)
        FUNCTION_IN(library, debuginfod_end)(client);
    dlclose(library);
    *problem = result >= 0 || result == -ENOENT ? NULL : strerror(-result);
    if (result < 0)
        return NULL;
    close(result);
    return path;
}
