/* Unallocated hints, which execute as NOPs. With them the traced system tells the generator where
 * it has got to. */
#ifndef LINUX_MARKERS_H
#define LINUX_MARKERS_H

#define MARKER_RECORD 0xd5032fff /* the plugin is to start recording */
#define MARKER_PERF 0xd5032fdf   /* perf record starts, or stops */

#endif
