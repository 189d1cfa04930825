/* After Intel's Hexadecimal Object File Format Specification, revision A, and appendix C of
 * Motorola's M68000 Family Programmer's Reference Manual. */
#include "capture/hex/records.h"

#include <ctype.h>
#include <inttypes.h>

#include "capture/hex/line.h"

enum {
    SHORTEST_RECORD = 10, /* characters */
    LONGEST_RECORD = 260, /* bytes */
    MOST_LINES_BEFORE = 16,
    HEAD_SIZE = 4096,
    MOST_CODE = 256 << 20,
    MOST_EXTENTS = 4096,
};

enum intel_type {
    INTEL_DATA,
    INTEL_END,
    INTEL_SEGMENT_BASE,
    INTEL_SEGMENT_START,
    INTEL_LINEAR_BASE,
    INTEL_LINEAR_START,
};

struct records {
    struct text_reader reader;
    const char *problem; /* with the reader's line, or NULL */
    bool lacks_end;
    uint64_t base, data_records;

    /* The last record. Its size is 0 unless it holds data. */
    uint64_t address;
    const uint8_t *data;
    size_t size;
    uint8_t bytes[LONGEST_RECORD];
};

/* The reader's line without the blanks, byte order mark or DOS end mark around it. */
static const char *trimmed(const struct text_reader *reader, size_t *length)
{
    const char *text = reader->line;
    for (*length = reader->length; *length && !isgraph((unsigned char)*text); --*length)
        text++;
    while (*length && !isgraph((unsigned char)text[*length - 1]))
        --*length;
    return text;
}

static bool is_record(const char *text, size_t length)
{
    size_t digits = 1;
    while (digits < length && isxdigit((unsigned char)text[digits]))
        digits++;
    return digits >= SHORTEST_RECORD && (text[0] == ':' || (text[0] | ' ') == 's');
}

static uint64_t big_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | *bytes++;
    return value;
}

/* The fields are a count, an offset, a type, the data and a checksum. */
static const char *take_intel(struct records *self)
{
    const uint8_t *bytes = self->bytes, *data = bytes + 4;
    enum intel_type type = bytes[3];
    self->lacks_end = type != INTEL_END;
    switch (type) {
    case INTEL_DATA:
        self->address = self->base + big_endian(bytes + 1, 2);
        self->data = data;
        self->size = bytes[0];
        return NULL;
    case INTEL_SEGMENT_BASE:
    case INTEL_LINEAR_BASE:
        self->base = big_endian(data, 2) << (type == INTEL_LINEAR_BASE ? 16 : 4);
        return bytes[0] == 2 ? NULL : "its base address is not two bytes long";
    case INTEL_END:
        self->base = 0; /* another file may have been appended */
        return NULL;
    case INTEL_SEGMENT_START:
    case INTEL_LINEAR_START:
        return NULL;
    }
    return "its type is unknown";
}

/* The fields are a count, an address, the data and a checksum. */
static const char *take_motorola(struct records *self, char type)
{
    size_t count = self->bytes[0];
    if (type >= '1' && type <= '3') {
        size_t address_size = (size_t)(type - '0') + 1;
        if (count <= address_size)
            return "it is too short for its address";
        self->address = big_endian(self->bytes + 1, address_size);
        self->data = self->bytes + 1 + address_size;
        self->size = count - address_size - 1;
        self->data_records++;
    } else if (type == '5' || type == '6') {
        if (big_endian(self->bytes + 1, count - 1) != self->data_records)
            return "it counts another number of records than came before it";
    } else if (type == '0' || (type >= '7' && type <= '9')) {
        self->data_records = 0;
    } else {
        return "its type is unknown";
    }
    return NULL;
}

static const char *take_record(struct records *self, const char *text, size_t length)
{
    if (!is_record(text, length))
        return "it is not a record";
    bool is_intel = text[0] == ':';
    size_t start = is_intel ? 1 : 2, size = 0;
    uint8_t sum = 0;
    for (; start + 1 < length && size < LONGEST_RECORD; start += 2) {
        if (!isxdigit((unsigned char)text[start]) || !isxdigit((unsigned char)text[start + 1]))
            return "it has a character that is not a hex digit";
        self->bytes[size] = (uint8_t)(digit_value(text[start]) << 4 | digit_value(text[start + 1]));
        sum += self->bytes[size++];
    }
    if (start != length || size != self->bytes[0] + (is_intel ? 5U : 1U))
        return "it is not as long as its count says";
    if (sum != (is_intel ? 0 : 0xff))
        return "its checksum is wrong";
    return is_intel ? take_intel(self) : take_motorola(self, text[1]);
}

/* Moves to the next record that holds data. False at the end, or at a problem. */
static bool next_data(struct records *self)
{
    for (self->size = 0; !self->size && !self->problem;) {
        if (!text_next_line(&self->reader)) {
            if (self->lacks_end)
                self->problem = "the file ends with no end record, so it was cut short";
            return false;
        }
        size_t length;
        const char *text = trimmed(&self->reader, &length);
        if (length && !strchr("#;/", *text))
            self->problem = take_record(self, text, length);
    }
    return !self->problem;
}

/* Stores NULL if the text is not records. A title or a prompt may come before the first. */
static cw_status records_open(cw_capture *capture, struct file *text, struct records **records)
{
    struct records *self = calloc(1, sizeof *self);
    *records = NULL;
    if (!self)
        return capture_out_of_memory(capture);
    self->reader.file = text;
    for (size_t i = 0; i < MOST_LINES_BEFORE && text_next_line(&self->reader); i++) {
        size_t length;
        const char *line = trimmed(&self->reader, &length);
        if (is_record(line, length)) {
            self->problem = take_record(self, line, length);
            *records = self;
            return CW_OK;
        }
    }
    cw_status status = capture_check_read(capture, self->reader.status, text->path);
    free(self);
    return status;
}

static bool first_data(struct records *self)
{
    return !self->problem && (self->size || next_data(self));
}

/* Frees the records, and reports what stopped them unless `status` is already an error. */
static cw_status records_close(cw_capture *capture, struct records *self, cw_status status)
{
    const char *path = self->reader.file->path;
    if (status == CW_OK)
        status = capture_check_read(capture, self->reader.status, path);
    if (status == CW_OK && self->problem)
        status = capture_fail(capture, CW_ERROR_FORMAT, "cannot read line %" PRIu64 " of %s: %s",
                              self->reader.number, path, self->problem);
    free(self);
    return status;
}

cw_status records_read_trace(cw_capture *capture, struct file *text, struct file **bytes)
{
    struct records *self;
    cw_status status = records_open(capture, text, &self);
    *bytes = NULL;
    if (!self)
        return status;
    *bytes = file_temporary(text->path);
    status = capture_keep_file(capture, *bytes, "a temporary file");
    uint8_t block[1 << 14];
    size_t held = 0;
    bool more = first_data(self);
    for (uint64_t expected = self->address; status == CW_OK && more;) {
        if (self->address != expected)
            self->problem = "its address does not follow on from the record before, as that of "
                            "trace must; code goes after --image";
        expected += self->size;
        memcpy(block + held, self->data, self->size);
        held += self->size;
        more = next_data(self);
        if (more && held + LONGEST_RECORD <= sizeof block)
            continue;
        if (!file_append(*bytes, block, held))
            status = capture_fail_to_save(capture);
        held = 0;
    }
    return records_close(capture, self, status);
}

struct piece_of_code {
    uint64_t address, line;
    size_t offset, size;
};

struct gathered_code {
    ARRAY(uint8_t) bytes;
    ARRAY(struct piece_of_code) pieces;
};

static bool gather(struct records *self, struct gathered_code *code)
{
    for (bool more = first_data(self); more; more = next_data(self)) {
        struct piece_of_code piece = {self->address, self->reader.number, code->bytes.count, 0};
        struct piece_of_code *last =
            code->pieces.count ? &code->pieces.items[code->pieces.count - 1] : NULL;
        if (((!last || last->address + last->size != self->address) &&
             !ARRAY_PUSH(code->pieces, piece)) ||
            !ARRAY_RESERVE(code->bytes, code->bytes.count + self->size))
            return false;
        memcpy(code->bytes.items + code->bytes.count, self->data, self->size);
        code->bytes.count += self->size;
        code->pieces.items[code->pieces.count - 1].size += self->size;
        if (code->bytes.count > MOST_CODE)
            self->problem = "records may hold at most 256 MB of code";
    }
    return true;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece_of_code *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->line, b->line);
}

/* Records may come in any order. Neighbours become one extent, as an instruction may span two. */
static bool arrange(struct records *self, struct gathered_code *code, cw_module *module)
{
    ARRAY_SORT(code->pieces, compare_pieces);
    uint8_t *bytes = malloc(code->bytes.count);
    module->is_copy = true;
    if (!(module->bytes = module->mapped = bytes))
        return false;
    uint64_t end = 0;
    for (size_t i = 0; i < code->pieces.count && !self->problem; i++) {
        const struct piece_of_code *piece = &code->pieces.items[i];
        const uint8_t *from = code->bytes.items + piece->offset;
        size_t behind = end > piece->address ? end - piece->address : 0;
        size_t overlap = MIN(behind, piece->size), size = piece->size - overlap;
        if (memcmp(bytes + module->size - behind, from, overlap) != 0)
            self->problem = "from here on, two records give different bytes for one address";
        if ((!i || piece->address > end) &&
            !ARRAY_PUSH(module->code, (struct code_extent){piece->address, module->size, 0}))
            return false;
        if (module->code.count > MOST_EXTENTS)
            self->problem = "records may hold at most 4,096 separate stretches of code";
        self->reader.number = piece->line;
        memcpy(bytes + module->size, from + overlap, size);
        module->size += size;
        module->code.items[module->code.count - 1].size += size;
        end = MAX(end, piece->address + piece->size);
    }
    module->link_base = code->pieces.items[0].address;
    return true;
}

static cw_status read_code(cw_capture *capture, struct file *text, cw_module **module)
{
    struct records *self;
    cw_status status = text_from_utf16(capture, &text);
    if (status != CW_OK || (status = records_open(capture, text, &self)) || !self)
        return status;
    struct gathered_code code = {0};
    bool has_memory = gather(self, &code);
    if (has_memory && !self->problem && !code.bytes.count)
        self->problem = "the file ends, and no record held data";
    if (has_memory && !self->problem) {
        *module = modules_add_memory(&capture->image.modules, text->path, NULL, 0);
        has_memory = *module && arrange(self, &code, *module);
    }
    free(code.bytes.items);
    free(code.pieces.items);
    return records_close(capture, self, has_memory ? CW_OK : capture_out_of_memory(capture));
}

cw_status records_read_code(cw_capture *capture, cw_module **module)
{
    if (!is_text((*module)->bytes, MIN((*module)->size, HEAD_SIZE)))
        return CW_OK;
    struct file *text = file_open((*module)->path);
    if (!text)
        return capture_check_read(capture, CW_ERROR_IO, (*module)->path);
    cw_status status = read_code(capture, text, module);
    file_close(text);
    return status;
}
