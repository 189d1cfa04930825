/* corewalk: what an Arm processor did, from its CoreSight trace.
 *
 *     cw_capture *capture = cw_capture_new();
 *     cw_capture_add_image(capture, "app.elf", CW_NO_ADDRESS);
 *     cw_capture_open(capture, "trace.bin");
 *     cw_decoder_new(capture, NULL, &decoder);
 *     while (cw_decoder_read(decoder, events, 256, &count) == CW_OK && count)
 *         ...
 *
 * The library has no mutable globals, and never prints, exits or reads the environment. */
#ifndef COREWALK_H
#define COREWALK_H

#include <corewalk/activity.h>
#include <corewalk/annotate.h>
#include <corewalk/base.h>
#include <corewalk/calls.h>
#include <corewalk/capture.h>
#include <corewalk/clock.h>
#include <corewalk/code.h>
#include <corewalk/coverage.h>
#include <corewalk/crash.h>
#include <corewalk/decoder.h>
#include <corewalk/diff.h>
#include <corewalk/event.h>
#include <corewalk/export.h>
#include <corewalk/extractor.h>
#include <corewalk/frame.h>
#include <corewalk/latency.h>
#include <corewalk/packet.h>
#include <corewalk/profile.h>
#include <corewalk/running.h>
#include <corewalk/saved_coverage.h>
#include <corewalk/seek.h>
#include <corewalk/selection.h>
#include <corewalk/source.h>
#include <corewalk/steps.h>
#include <corewalk/symbols.h>

#endif
