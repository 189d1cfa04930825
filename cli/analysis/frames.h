/* Call stacks and source lines, as crash and diff show them. */
#ifndef CLI_FRAMES_H
#define CLI_FRAMES_H

#include <corewalk/corewalk.h>

#include "listing/source_files.h"

/* "id 16, cpu 0, app 412/415" */
void add_processor(struct text *text, const cw_capture *capture, size_t source, uint32_t view);

/* The members "source", "cpu", "thread", "pid" and "tid", where known. */
void json_processor(struct text *text, const cw_capture *capture, size_t source, uint32_t view);

/* "store_record at main.c:43" */
void add_frame_place(struct output *output, const cw_frame *frame);

/* A line with the frame's number and source text, if that can be read. */
void add_frame_source(struct output *output, struct source_files *files, const cw_frame *frame);

/* A line with the instruction at an address, if there is code there. */
void add_instruction_at(struct output *output, const cw_capture *capture, size_t source,
                        uint32_t view, uint64_t address, cw_isa isa);

/* A line for each frame, and one more if the callers are not known. */
void add_stack(struct output *output, const cw_frame *frames, size_t count, cw_stack_base base);

/* One line for each, with its count and source text. */
void add_history(struct output *output, struct source_files *files, const cw_frame *lines,
                 size_t count);

/* The members of one frame's object, and an array of such objects. */
void json_frame(struct text *text, const cw_frame *frame);
void json_frames(struct text *text, const char *key, const cw_frame *frames, size_t count);

#endif
