/* Code that is not in fixed files: read through a callback, replaced, or moved. */
#ifndef COREWALK_CODE_H
#define COREWALK_CODE_H

#include <corewalk/capture.h>

/* Copies up to `size` bytes of code from an address, and returns how many; 0 if there is none. It
 * must not call the library. */
typedef size_t cw_code_callback(void *self, uint64_t address, void *bytes, size_t size);

/* Before the capture is opened or described: has code that no image holds read through a callback,
 * as from a debugger's target. It is asked for up to 4 KiB at a time, and what it gives is kept.
 * Calls may come from any thread that decodes, but never two at once. */
CW_API cw_status cw_capture_add_callback(cw_capture *capture, cw_code_callback *callback,
                                         void *self);

/* The next two change a described capture, while no other thread is using it. Its decoders use the
 * new code for all trace that they have not yet decoded, which may include the last frame and
 * the last atoms that were fed. In the counting modes code may change only
 * between traces, when the last one's counts have been read; otherwise the next read or feed fails
 * with CW_ERROR_ARGUMENT. */

/* Puts code in place of whatever was at its addresses, as for a JIT or an overlay. The bytes are
 * not copied, and must last until they are replaced in turn. Call it also after writing to bytes
 * that the capture has been given. With NULL for `bytes` it removes the code there, so that a
 * callback is asked again. */
CW_API cw_status cw_capture_replace_code(cw_capture *capture, uint64_t address, const void *bytes,
                                         size_t size);

/* Gives an image another address between traces, as ASLR does. Images are numbered from 0, in the
 * order of cw_capture_add_image and cw_capture_add_memory, and `address` is as for those. A move
 * undoes every replacement.
 *
 * What decoders have learnt of the code stays warm if the image is an AArch64 PIE or shared library
 * among the first 32, and the sources are ETMv4 or ETE that do not speculate. Other code is decoded
 * again as it is met. */
CW_API cw_status cw_capture_move_image(cw_capture *capture, size_t image, uint64_t address);

#endif
