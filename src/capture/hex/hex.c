/* A first pass finds the shape that most of the data has; the second converts the lines of that
 * shape, and takes the rest for prompts and notes. */
#include "capture/hex/hex.h"

#include <ctype.h>

#include <sys/mman.h>

#include "capture/hex/line.h"

enum {
    WIDTH_CLASSES = 5, /* of 2, 4, 8 and 16 digits, and longer strings */
    STRING = WIDTH_CLASSES - 1,
    LONGEST_REPEATED_LINE = 256,
    MOST_REPEATED_BYTES = 64 << 20,
};

struct shape {
    unsigned width_class;
    enum label_kind label_kind;
    bool has_address_column; /* one that no mark follows */
    bool has_comments;
    bool is_ragged; /* leading zeros are left out */
    bool is_octal;
    unsigned radix; /* in which the lines' addresses run on; 0 if they do not */
    size_t longest; /* line, in tokens */
};

static bool is_utf16(const uint8_t *bytes, size_t size)
{
    uint64_t start = size >= sizeof start ? load(bytes, sizeof start) : 0;
    return ((uint16_t)start == 0xfeff && !(start & 0xff00ff00ff000000)) ||
           ((uint16_t)start == 0xfffe && !(start & 0x00ff00ff00ff0000));
}

bool is_text(const uint8_t *bytes, size_t size)
{
    size_t ascii = 0, header = 0;
    if (is_utf16(bytes, size))
        return true;
    /* Characters written to an ITM port each follow its header, which for port 1 is a tab. */
    while (header < size && bytes[header] == bytes[0] && bytes[0] % 8 == 1)
        header += 2;
    if (header >= size)
        return false;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] < ' ' && !isspace(bytes[i]) && bytes[i] != '\b' && bytes[i] != '\x1a' &&
            bytes[i] != '\x1b')
            return false;
        ascii += bytes[i] < 0x7f;
    }
    return ascii > size / 2;
}

cw_status hex_refuse_records(cw_capture *capture, const char *path, const uint8_t *bytes,
                             size_t size)
{
    enum {
        SHORTEST_RECORD = 10
    };
    if (is_utf16(bytes, size))
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "%s is UTF-16 text; save it as ASCII or UTF-8", path);
    size_t length = 1;
    while (length < MIN(size, SHORTEST_RECORD) && isxdigit(bytes[length]))
        length++;
    if (length < SHORTEST_RECORD || (bytes[0] != ':' && bytes[0] != 'S'))
        return CW_OK;
    bool is_intel = bytes[0] == ':';
    return capture_fail(capture, CW_ERROR_FORMAT,
                        "%s holds %s; convert it with objcopy -I %s -O binary", path,
                        is_intel ? "Intel HEX records" : "S-records", is_intel ? "ihex" : "srec");
}

static unsigned width_class_of(size_t digits)
{
    unsigned width_class = 0;
    while (width_class < STRING && digits > 2U << width_class)
        width_class++;
    return width_class;
}

/* Whether a line starts with an address that follows on from the last line's. */
static bool runs_on(const struct line *last, const struct line *line)
{
    uint64_t step = token_value(&line->first, 16) - token_value(&last->first, 16);
    size_t words = last->count - 1;
    if (line->first.length < 3 || (int64_t)step <= 0)
        return false;
    return step == words || step == words * last->second.length / 2 ||
           (line->first.length == last->first.length && line->first.length != line->second.length);
}

static bool find_address_column(struct cursor text)
{
    size_t lines = 0, votes = 0;
    for (struct line line, last = {0}; line_next(&text, &line);) {
        if (line.count < 2)
            continue;
        votes += lines++ ? runs_on(&last, &line)
                         : line.first.length > 3 && line.first.length != line.second.length;
        last = line;
    }
    /* Lines of one number each have no such column, whatever a note among them looks like. */
    return votes && 4 * votes >= 3 * (lines - (lines > 1));
}

/* A line's data, and the address that it gives, which has no length if there is none. */
static struct cursor data_of(const struct line *line, const struct shape *shape,
                             struct token *address)
{
    struct cursor data = line->run;
    *address = line->label.is_hex ? line->label : (struct token){0};
    if (shape->has_address_column && line->count)
        token_next(&data, address);
    return data;
}

struct votes {
    size_t digits[LABEL_KINDS][WIDTH_CLASSES];
    size_t by_length[(2 << (STRING - 1)) + 1], tokens; /* of the lines with no comment */
    size_t lines, commented, lone, steps[2];
    size_t octal, not_octal; /* tokens */
};

/* As od writes 1, 2, 4 or 8 bytes. No hex word has such a width. */
static bool is_octal(const struct token *token)
{
    size_t length = 0;
    while (length < token->length && token->text[length] <= '7')
        length++;
    return length == token->length && (length == 3 || length == 6 || length == 11 || length == 22);
}

static void count_line(struct votes *votes, struct shape *shape, const struct line *line,
                       size_t *size)
{
    struct token token;
    struct cursor data = data_of(line, shape, &token);
    size_t count = 0, width = 0;
    for (*size = 0; token_next(&data, &token) && token.is_hex; count++) {
        votes->digits[line->label_kind][width_class_of(token.length)] += token.length;
        ++*(is_octal(&token) ? &votes->octal : &votes->not_octal);
        width = count ? width : token.length;
        *size += token.length == width ? width / 2 : 0;
        if (!line->after.length) {
            votes->by_length[MIN(token.length, COUNT_OF(votes->by_length) - 1)]++;
            votes->tokens++;
        }
    }
    votes->lines++;
    votes->lone += line->count == 1;
    votes->commented += line->after.length != 0;
    shape->longest = MAX(shape->longest, width ? 2 * *size / width : 0);
}

static struct votes hold_vote(struct cursor text, struct shape *shape)
{
    struct votes votes = {0};
    struct token address, last = {0};
    size_t size = 0;
    for (struct line line; line_next(&text, &line);) {
        if (!line.count)
            continue;
        data_of(&line, shape, &address);
        for (unsigned octal = 0; octal <= 1 && size && address.length; octal++)
            votes.steps[octal] +=
                token_value(&address, 16 >> octal) - token_value(&last, 16 >> octal) == size;
        last = address;
        count_line(&votes, shape, &line, &size);
    }
    return votes;
}

static struct shape find_shape(struct cursor text)
{
    struct shape shape = {.has_address_column = find_address_column(text)};
    struct votes votes = hold_vote(text, &shape);
    if (shape.has_address_column && votes.lone > 1 + votes.lines / 2) {
        shape = (struct shape){0};
        votes = hold_vote(text, &shape);
    }
    for (unsigned kind = 0; kind < LABEL_KINDS; kind++) {
        for (unsigned width = 0; width < WIDTH_CLASSES; width++) {
            if (votes.digits[kind][width] > votes.digits[shape.label_kind][shape.width_class]) {
                shape.label_kind = kind;
                shape.width_class = width;
            }
        }
    }
    size_t shorter = 0;
    for (size_t length = 1; shape.width_class < STRING && length < 2U << shape.width_class;
         length++)
        shorter += votes.by_length[length];
    shape.is_ragged = shorter > 2 && shorter >= votes.tokens / 16;
    shape.is_octal = votes.octal > 4 * (1 + votes.not_octal);
    shape.has_comments = 2 * votes.commented > votes.lines;
    if (4 * MAX(votes.steps[0], votes.steps[1]) >= votes.lines)
        shape.radix = votes.steps[1] > votes.steps[0] ? 8 : 16;
    return shape;
}

struct conversion {
    struct shape shape;
    struct hex *hex;
    bool as_written, failed;
    unsigned line_number;
    /* A doubt counts only if data comes after it, and some came before. */
    unsigned doubtful_line;
    const char *doubt;
    uint64_t size, next_address, repeated;
    size_t line_size, held;
    bool repeats;
    uint8_t line[LONGEST_REPEATED_LINE];
    uint8_t output[1 << 14];
};

static void flush(struct conversion *self)
{
    self->failed |= !file_append(self->hex->bytes, self->output, self->held);
    self->held = 0;
}

static void put(struct conversion *self, uint8_t byte)
{
    if (self->held == sizeof self->output)
        flush(self);
    self->output[self->held++] = byte;
    self->size++;
}

static void doubt(struct conversion *self, const char *why)
{
    if (!self->doubtful_line) {
        self->doubtful_line = self->line_number;
        self->doubt = why;
    }
}

static void confirm_doubt(struct conversion *self)
{
    if (self->doubtful_line && !self->hex->doubtful_line) {
        self->hex->doubtful_line = self->doubtful_line;
        self->hex->doubt = self->doubt;
    }
}

static void put_token(struct conversion *self, const struct token *token, size_t size)
{
    bool reversed = self->hex->word_size > 1 && !self->as_written;
    for (size_t i = 0; i < size; i++) {
        size_t after = 2 * (reversed ? i : size - 1 - i); /* how many digits follow this byte's */
        unsigned byte = 0;
        for (size_t digit = after; digit < MIN(after + 2, token->length); digit++)
            byte |= digit_value(token->text[token->length - 1 - digit]) << 4 * (digit - after);
        self->line[self->line_size++ % sizeof self->line] = (uint8_t)byte;
        put(self, (uint8_t)byte);
    }
}

static void put_copies(struct conversion *self, const struct token *token, size_t size)
{
    put_token(self, token, size);
    if (token->repeats > (MOST_REPEATED_BYTES - self->repeated) / size) {
        doubt(self, "a word in it repeats too often");
        confirm_doubt(self);
        return;
    }
    self->repeated += token->repeats * size;
    for (uint64_t i = 1; i < token->repeats; i++)
        put_token(self, token, size);
}

/* How many bytes a token is worth, or 0 if it is not data. */
static size_t size_of(const struct conversion *self, const struct token *token,
                      bool follows_closely)
{
    const struct shape *shape = &self->shape;
    size_t width = 2U << shape->width_class;
    if (!token->is_hex)
        return 0;
    if (shape->width_class == STRING)
        return token->length % 2 ? 0 : token->length / 2;
    if (token->length == width || (token->length < width && shape->is_ragged))
        return width / 2;
    /* xxd's last group may be short. */
    return shape->width_class == 1 && token->length == 2 && follows_closely ? 1 : 0;
}

/* Whether a token that is not data is more likely a slip than a comment. */
static bool resembles_data(const struct conversion *self, const struct token *token)
{
    size_t width = 2U << self->shape.width_class, digits = 0;
    for (size_t i = 0; i < token->length; i++)
        digits += isxdigit((unsigned char)token->text[i]) != 0;
    return token->length + 1 >= width && 2 * digits >= MAX(token->length, 2) &&
           (token->length <= width + 2 || token->is_hex);
}

/* Fills in the lines that a * stood for. */
static void follow_address(struct conversion *self, const struct token *address, bool has_data)
{
    uint64_t value = token_value(address, self->shape.radix ? self->shape.radix : 16);
    uint64_t missing = value - self->next_address;
    if (self->repeats && self->line_size && self->line_size <= sizeof self->line &&
        missing <= MOST_REPEATED_BYTES - self->repeated) {
        self->repeated += missing;
        for (uint64_t i = 0; i < missing; i++)
            put(self, self->line[i % self->line_size]);
    } else if (self->repeats || (has_data && self->size && self->shape.radix && missing)) {
        doubt(self, "its address does not follow on from the line before");
    }
    self->next_address = value;
    self->repeats = false;
}

static bool ends_in_words(const struct line *line)
{
    return line->after.length && isalpha((unsigned char)line->after.text[0]);
}

static bool is_data(const struct conversion *self, const struct line *line)
{
    const struct shape *shape = &self->shape;
    bool is_sentence =
        ends_in_words(line) && !shape->has_comments && line->label_kind == LABEL_NONE;
    return line->count > 1 ||
           (line->count && line->label_kind == shape->label_kind && !is_sentence);
}

static void convert_line(struct conversion *self, const struct line *line)
{
    static const char misfit[] = "a word in it is not hex of the same width as the rest";
    struct token address, token = {0};
    struct cursor data = data_of(line, &self->shape, &address), peek = data;
    bool has_data = token_next(&peek, &token) && is_data(self, line) &&
                    size_of(self, &token, line->label.is_hex);
    if (address.length && (has_data || self->repeats))
        follow_address(self, &address, has_data);
    self->repeats |= line->repeats && (self->shape.has_address_column || self->shape.label_kind);
    if (!has_data) {
        if (self->size && line->label_kind == self->shape.label_kind &&
            (resembles_data(self, line->count ? &token : &line->opening) ||
             (token.is_hex && !ends_in_words(line))))
            doubt(self, "it resembles the data around it, but is not hex of the same width");
        return;
    }
    /* A stray point or mark in the first word makes a label of it. */
    if (self->size && !self->shape.label_kind && line->label_kind == LABEL_NUMBER &&
        resembles_data(self, &line->label))
        doubt(self, misfit);
    self->line_size = 0;
    size_t count = 0, size;
    for (const char *end = data.next;
         token_next(&data, &token) && (size = size_of(self, &token, token.text - end <= 1));
         end = data.next, count++) {
        confirm_doubt(self);
        put_copies(self, &token, size);
        /* Only the last word of all may be short. */
        if (size < self->hex->word_size)
            doubt(self, misfit);
    }
    self->next_address += self->line_size;
    struct token next;
    bool data_follows = !self->shape.has_address_column && !address.length &&
                        token_next(&data, &next) && size_of(self, &next, false);
    if ((data_follows || count < self->shape.longest) &&
        (token.is_hex || resembles_data(self, &token))) {
        doubt(self, misfit);
        if (data_follows)
            confirm_doubt(self);
    }
}

cw_status hex_convert(cw_capture *capture, const struct file *text, bool as_written,
                      struct hex *hex)
{
    *hex = (struct hex){.bytes = file_temporary(text->path)};
    cw_status status = capture_keep_file(capture, hex->bytes, "a temporary file");
    if (status != CW_OK)
        return status;
    char *mapped = mmap(NULL, text->size, PROT_READ, MAP_PRIVATE, text->descriptor, 0);
    if (mapped == MAP_FAILED)
        return capture_check_read(capture, CW_ERROR_IO, text->path);
    struct cursor cursor = {mapped, mapped + text->size, false};
    struct conversion conversion = {find_shape(cursor), hex, as_written, .failed = false};
    if (conversion.shape.is_octal) {
        munmap(mapped, text->size);
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "%s is a dump in octal, not hex; give the binary file, or use od -t x1",
                            text->path);
    }
    hex->word_size =
        conversion.shape.width_class == STRING ? 1 : 1U << conversion.shape.width_class;
    for (struct line line; line_next(&cursor, &line);) {
        conversion.line_number++;
        convert_line(&conversion, &line);
    }
    flush(&conversion);
    status = conversion.failed ? capture_fail_to_save(capture) : CW_OK;
    munmap(mapped, text->size);
    return status;
}
