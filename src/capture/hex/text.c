#include "capture/hex/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    ESCAPE = 0x1b,
    END_OF_FILE_MARK = 0x1a, /* of DOS */
    TEXT_PER_STRAY = 64,
};

static bool is_utf16(const uint8_t *bytes, size_t size)
{
    /* Trace may start with the same two bytes, so the next characters must be Latin too. */
    uint64_t start = size >= sizeof start ? load(bytes, sizeof start) : 0;
    return ((uint16_t)start == 0xfeff && !(start & 0xff00ff00ff000000) && bytes[2] && bytes[4]) ||
           ((uint16_t)start == 0xfffe && !(start & 0x00ff00ff00ff0000) && bytes[3] && bytes[5]);
}

bool is_text(const uint8_t *bytes, size_t size)
{
    if (is_utf16(bytes, size))
        return true;
    size_t ascii = 0, header = 0;
    /* Characters written to an ITM port each follow its header, which for port 1 is a tab. */
    while (header < size && bytes[header] == bytes[0] && bytes[0] % 8 == 1)
        header += 2;
    if (header >= size)
        return false;
    size_t controls = 0;
    for (size_t i = 0; i < size; i++) {
        controls += bytes[i] < ' ' && !isspace(bytes[i]) && bytes[i] != '\b' &&
                    bytes[i] != END_OF_FILE_MARK && bytes[i] != ESCAPE;
        ascii += bytes[i] < 0x7f;
    }
    /* A serial log gains a few stray bytes whenever the board is reset. */
    return controls ? controls + (size - ascii) <= size / TEXT_PER_STRAY : ascii > size / 2;
}

static cw_status transcode(cw_capture *capture, iconv_t converter, struct file *from,
                           struct file *to)
{
    char input[1 << 13], output[2 * sizeof input];
    for (uint64_t offset = 0; offset < from->size;) {
        size_t size, room = sizeof output;
        cw_status status = file_read(from, offset, (uint8_t *)input, sizeof input, &size);
        if (status != CW_OK)
            return capture_check_read(capture, status, from->path);
        char *next = input, *end = output;
        iconv(converter, &next, &size, &end, &room);
        if (next == input)
            return capture_fail(capture, CW_ERROR_FORMAT,
                                "%s starts as UTF-16, but is not at byte %" PRIu64
                                "; save it as UTF-8",
                                from->path, offset);
        if (!file_append(to, output, sizeof output - room))
            return capture_fail_to_save(capture);
        offset += (size_t)(next - input);
    }
    return CW_OK;
}

cw_status text_from_utf16(cw_capture *capture, struct file **file)
{
    struct file *from = *file;
    uint8_t head[sizeof(uint64_t)];
    size_t size;
    cw_status status = file_read(from, 0, head, sizeof head, &size);
    if (status != CW_OK || !is_utf16(head, size))
        return capture_check_read(capture, status, from->path);
    *file = file_temporary(from->path);
    if ((status = capture_keep_file(capture, *file, "a temporary file")))
        return status;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return capture_fail(capture, CW_ERROR_IO, "cannot convert %s from UTF-16: %s", from->path,
                            strerror(errno));
    status = transcode(capture, converter, from, *file);
    iconv_close(converter);
    return status;
}

static int next_character(struct text_reader *reader)
{
    if (reader->next == reader->end) {
        reader->next = reader->end = 0;
        if (reader->status == CW_OK)
            reader->status = file_read(reader->file, reader->offset, reader->block,
                                       sizeof reader->block, &reader->end);
        reader->offset += reader->end;
        if (!reader->end)
            return EOF;
    }
    return reader->block[reader->next++];
}

/* Returns false if the line goes on, because a mail client wrapped it here. */
static bool end_line(struct text_reader *reader)
{
    size_t width = reader->column;
    if (width > reader->widest) {
        reader->widest = width;
        reader->widest_count = 0;
    }
    reader->widest_count += width == reader->widest;
    reader->lines_ended++;
    reader->column = 0;
    reader->in_escape = false;
    return !width || width != reader->wrap;
}

/* Cuts a full line between two numbers. Commas come first, as GDB's <repeats N times> has spaces.
 * A string of digits is cut at an even length. */
static void cut_line(struct text_reader *reader)
{
    for (const char *separator = ", \t;:-"; *separator && !reader->held; separator++) {
        const char *last = memrchr(reader->line, *separator, LONGEST_LINE - 1);
        reader->held = last ? (size_t)(reader->line + LONGEST_LINE - last) - 1 : 0;
    }
    reader->length = LONGEST_LINE - reader->held;
    reader->is_cut = true;
}

bool text_next_line(struct text_reader *reader)
{
    size_t length = reader->held;
    memmove(reader->line, reader->line + reader->length, length);
    reader->is_later_part = reader->is_cut;
    reader->is_cut = false;
    reader->held = 0;
    reader->number = reader->lines_ended + 1;
    int character;
    while ((character = next_character(reader)) != EOF) {
        bool follows_return = reader->previous == '\r';
        reader->previous = (uint8_t)character;
        if (character == '\r' || character == '\n') {
            if (!(character == '\n' && follows_return) && end_line(reader))
                break;
        } else if (character == ESCAPE || reader->in_escape) {
            reader->in_escape = !isalpha(character);
        } else {
            reader->column++;
            reader->line[length++] = (char)character;
            if (length == LONGEST_LINE) {
                cut_line(reader);
                return true;
            }
        }
    }
    reader->length = length;
    return reader->status == CW_OK && (length || character != EOF);
}
