/* Converts the rows that fit the format. Anything else that could be data raises a doubt, so that
 * no byte is lost or gained in silence. */
#include "capture/hex/hex.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    LONGEST_REPEATED_ROW = 256,
    MOST_REPEATED_BYTES = 64 << 20,
};

static const char misfit[] = "a word in it is not written like the rest";
static const char stray[] = "it resembles the data, but is not laid out like it";
static const char uncounted[] = "it stands for repeated rows, and no address says how many";

struct conversion {
    const struct hex_format *format;
    struct hex *hex;
    struct row_finder finder;
    bool failed;
    uint64_t size, repeated, rows, notes_with_numbers;

    /* A doubt that counts only if more data follows. */
    uint64_t pending_line, pending_at;
    const char *pending;

    uint64_t address, address_at; /* the last address, and the size when it was given */
    bool has_address;
    bool repeats; /* od's * stands for rows like the last, up to the next address */

    size_t row_size, row_digits;
    uint64_t row_line, row_text; /* the latter is its text_sum */
    uint8_t row[LONGEST_REPEATED_ROW];

    size_t held;
    uint8_t output[1 << 16];
    struct text_line line;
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

static void doubt_if_data_follows(struct conversion *self, const char *why)
{
    if (!self->pending) {
        self->pending_line = self->line.reader.number;
        self->pending_at = self->size;
        self->pending = why;
    }
}

static void confirm_doubt(struct conversion *self)
{
    if (self->pending && !self->hex->doubt) {
        self->hex->doubtful_line = self->pending_line;
        self->hex->doubt = self->pending;
    }
    struct file *bytes = self->hex->bytes;
    size_t count = bytes->holes.count;
    if (self->pending && count < MOST_HOLES &&
        (!count || bytes->holes.items[count - 1] < self->pending_at))
        self->failed |= !ARRAY_PUSH(bytes->holes, self->pending_at);
    self->pending = NULL;
}

static void doubt(struct conversion *self, const char *why)
{
    doubt_if_data_follows(self, why);
    confirm_doubt(self);
}

/* A column of text shows the letters and digits among a row's bytes, in some order, and tools
 * differ on the rest. So it is known by a sum over those. */
static uint64_t text_weight(uint8_t character)
{
    bool counts = (unsigned)(character - '0') < 10 || (unsigned)((character | ' ') - 'a') < 26;
    return counts ? UINT64_C(1) << 32 | character : 0;
}

static uint64_t text_sum(const char *next, const char *end)
{
    uint64_t sum = 0;
    while (next < end)
        sum += text_weight((uint8_t)*next++);
    return sum;
}

static void put_in_row(struct conversion *self, uint8_t byte)
{
    self->row[self->row_size++ % sizeof self->row] = byte;
    self->row_text += text_weight(byte);
    put(self, byte);
}

static void put_token(struct conversion *self, const struct token *token, size_t size)
{
    const struct hex_format *format = self->format;
    if (!format->word_size) {
        for (const char *digit = token->text; size--; digit += 2)
            put_in_row(self, (uint8_t)(digit_value(digit[0]) << 4 | digit_value(digit[1])));
        return;
    }
    uint64_t value = token_value(token, format->radix);
    value = token->is_negative ? -value : value;
    /* A short last group is in order, unless it is aligned to the right as by xxd -e. */
    bool as_written = size < format->word_size ? token->gap <= 1 : format->as_written;
    for (size_t i = 0; i < size; i++)
        put_in_row(self, (uint8_t)(value >> 8 * (as_written ? size - 1 - i : i)));
}

static void put_copies(struct conversion *self, const struct token *token, size_t size)
{
    put_token(self, token, size);
    if (!token->repeats)
        return;
    if (token->repeats > (MOST_REPEATED_BYTES - self->repeated) / size) {
        doubt(self, "a word in it repeats too often");
        return;
    }
    self->repeated += token->repeats * size;
    for (uint64_t i = 1; i < token->repeats; i++)
        put_token(self, token, size);
}

static bool has_digits_of(const struct token *token, unsigned radix)
{
    /* Binary digits may follow 0b. */
    for (size_t i = radix == 2 && token->length % 8 == 2 && token->length > 2 ? 2 : 0;
         radix < 16 && i < token->length; i++)
        if (digit_value(token->text[i]) >= radix)
            return false;
    return true;
}

/* How many bytes a token is worth, or 0 if it is not written as the data is. */
static size_t size_of(const struct hex_format *format, const struct token *token)
{
    if (!token->is_number || (token->is_negative && format->radix != 10) ||
        !has_digits_of(token, format->radix))
        return 0;
    if (!format->word_size)
        return token->length % 2 ? 0 : token->length / 2;
    bool has_width = token->length == format->width;
    /* The # flag of printf puts no 0x before a zero. */
    if (format->has_prefix && !token->has_prefix)
        return !token_value(token, 16) && token->length == (format->width ? format->width + 2 : 1)
                   ? format->word_size
                   : 0;
    if (token->has_prefix && format->radix != 16)
        return 0;
    if (has_width && format->radix != 10)
        return format->word_size;
    size_t most_digits = format->radix == 2 ? 64 : format->radix == 10 ? 20 : 16;
    return (has_width || !format->width) && token->length <= most_digits &&
                   token_size(token, format->radix) <= format->word_size
               ? format->word_size
               : 0;
}

/* Whether a token that is not data is more likely a slip than a word. */
static bool resembles_data(const struct hex_format *format, const struct token *token)
{
    if (token->is_number)
        return true;
    size_t digits = 0, decimal = 0;
    for (size_t i = 0; i < token->length; i++) {
        digits += isxdigit((unsigned char)token->text[i]) != 0;
        decimal += isdigit((unsigned char)token->text[i]) != 0;
    }
    if (token->length > 2)
        return 2 * digits >= token->length &&
               (decimal || (token->length > 4 && digits + 1 >= token->length));
    return digits && format->width <= 2;
}

/* How many numbers among some tokens are written as the data is. Short ones count only side by
 * side, since any sentence may have some. */
static size_t count_data(const struct hex_format *format, const struct token *first,
                         const struct token *end)
{
    size_t count = 0, most = 0;
    for (const struct token *token = first; token < end; token++) {
        if (!token->mark && size_of(format, token) && (format->word_size || token->length > 16))
            count++;
        else if (format->width < 8)
            count = 0;
        most = MAX(most, count);
    }
    return most;
}

/* How many bytes the rows between two addresses hold; 0 if the addresses only number the rows. */
static uint64_t distance(const struct hex_format *format, uint64_t from, uint64_t to)
{
    if (format->address_step == 1 && format->word_size)
        return (to - from) * format->word_size;
    return format->address_step ? to - from : 0;
}

/* Checks an address against the bytes so far, and fills in the rows that a * stood for. */
static void follow_address(struct conversion *self, const struct token *token, bool has_data)
{
    const struct hex_format *format = self->format;
    uint64_t address = token_value(token, format->address_radix ? format->address_radix : 16);
    uint64_t expected =
        format->address_radix ? distance(format, self->address, address) : address - self->address;
    uint64_t missing = expected - (self->size - self->address_at);
    if (self->repeats && self->row_size && self->row_size <= sizeof self->row &&
        missing <= MOST_REPEATED_BYTES - self->repeated) {
        self->repeated += missing;
        for (uint64_t i = 0; i < missing; i++)
            put(self, self->row[i % self->row_size]);
    } else if (!has_data && -missing < MIN(format->word_size, self->held)) {
        /* od fills out its last word with zeros, and then gives the true length. */
        self->held += missing;
        self->size += missing;
    } else if (self->repeats || (self->has_address && format->address_radix &&
                                 (format->address_step ? missing : address - self->address - 1))) {
        doubt(self, "its address does not follow on from the line before");
    }
    self->address = address;
    self->address_at = self->size;
    self->has_address = true;
    self->repeats = false;
}

/* The offsets that some tools write above the columns. */
static bool is_ruler(const struct text_line *line)
{
    const struct token *first = &line->tokens[line->first];
    size_t count = line->end - line->first;
    for (size_t i = 0; count > 3 && i < count; i++)
        if (token_value(first + i, 16) != i * token_value(first + 1, 16) ||
            !token_value(first + 1, 16))
            return false;
    return count > 3;
}

/* Looks for data in a line that is taken for a prompt or a note. */
static void check_note(struct conversion *self)
{
    const struct hex_format *format = self->format;
    const struct text_line *line = &self->line;
    const struct token *opening = &line->tokens[line->opening], *end = line->tokens + line->count;
    bool has_addresses = format->label || format->index_columns;
    if (line->count == 1 && token_is(line->tokens, "*")) {
        self->repeats = has_addresses;
        if (!has_addresses && self->size)
            doubt(self, uncounted);
        return;
    }
    size_t count = count_data(format, line->tokens, end), several = format->word_size < 4 ? 3 : 2;
    bool opens_like_data =
        opening < end && line->marked_label == format->label && resembles_data(format, opening);
    bool goes_on_in_words = opening + 1 < end && !resembles_data(format, opening + 1);
    bool has_no_words = line->label <= (LABEL_NUMBER | LABEL_UNMARKED) && !goes_on_in_words;
    bool is_shaped_like_row =
        line->count == format->line_tokens && line->count > 1 &&
        line->tokens->length == format->first_length &&
        (end[-1].is_number ? size_of(format, end - 1) : resembles_data(format, end - 1));
    if (count > several || (opens_like_data && (!goes_on_in_words || line->address)) ||
        (count && has_no_words) || is_shaped_like_row) {
        doubt(self, stray);
    } else if (self->size && !format->address_radix) {
        /* Amid the data, less is enough. */
        self->notes_with_numbers += count != 0;
        if (count == several || opens_like_data || line->label == format->label ||
            (line->count == 1 && token_is(line->tokens, "...")) ||
            (count && format->word_size >= 4 && !line->marked_label) ||
            (count && self->notes_with_numbers > 2 + self->rows / 4))
            doubt_if_data_follows(self, stray);
    }
}

/* Whether a token is the short group with which xxd may end. */
static bool is_last_group(const struct hex_format *format, const struct token *token)
{
    return format->radix == 16 && format->has_comments && format->label && !token->has_prefix &&
           token->is_number && token->length < format->width && token->length % 2 == 0;
}

static void start_row(struct conversion *self)
{
    const struct hex_format *format = self->format;
    if (format->row_digits && format->width && !format->address_radix && self->row_digits &&
        self->row_digits != format->row_digits && !self->pending) {
        self->pending = "it is not as long as the rows around it";
        self->pending_line = self->row_line;
        self->pending_at = self->size - self->row_size;
    }
    self->row_size = self->row_digits = self->row_text = 0;
    self->row_line = self->line.reader.number;
    self->rows++;
}

static void convert_row(struct conversion *self, const struct text_row *row)
{
    const struct hex_format *format = self->format;
    const struct text_line *line = &self->line;
    const struct token *token = row->first, *end = line->tokens + line->count;
    const char *line_end = line->reader.line + line->reader.length;
    uint64_t rest = format->has_comments && token < end ? text_sum(token->start, line_end) : 0;
    for (; token < end; token++) {
        if (format->has_comments && rest == self->row_text)
            return;
        size_t size = token < row->end ? size_of(format, token) : 0;
        bool is_short = !size && token < row->end && is_last_group(format, token);
        if (!size && !is_short)
            break;
        confirm_doubt(self);
        put_copies(self, token, is_short ? token->length / 2 : size);
        self->row_digits += token->length;
        if (is_short)
            doubt_if_data_follows(self, misfit);
        if (format->has_comments)
            rest -= text_sum(token->start, token + 1 < end ? token[1].start : line_end);
    }
    if (token == end)
        return;
    /* A full row may have any comment, but for one that looks like more of the row. */
    bool is_full =
        format->has_comments && format->row_digits && self->row_digits == format->row_digits;
    size_t count = count_data(format, token, end);
    if (count > 1 || token == row->first || (!is_full && (count || resembles_data(format, token))))
        doubt(self, misfit);
}

static void convert_line(struct conversion *self)
{
    const struct hex_format *format = self->format;
    const struct text_line *line = &self->line;
    struct text_row row;
    if ((format->label || format->index_columns) && !line->address && is_ruler(line) &&
        (!self->size || format->address_radix) && !line->reader.is_later_part &&
        (line->label != format->label || format->index_columns) && !self->finder.follows_row)
        return;
    if (format_find_row(format, line, &self->finder, &row)) {
        if (row.address)
            follow_address(self, row.address, row.first < row.end);
        if (!row.is_continuation && row.first < row.end)
            start_row(self);
        if (line->label != LABEL_UNMARKED &&
            count_data(format, line->tokens, line->tokens + line->first) > 3)
            doubt(self, stray);
        convert_row(self, &row);
    } else {
        /* A row may be short where a dump ends and another follows. */
        self->row_digits = 0;
        check_note(self);
    }
    if (line->reader.is_cut || line->reader.is_later_part)
        self->row_digits = 0;
    if (line->omission)
        doubt(self, line->omission);
}

static cw_status convert(cw_capture *capture, struct file *text, struct hex *hex,
                         struct conversion *self)
{
    *hex = (struct hex){hex->format, .bytes = file_temporary(text->path)};
    cw_status status = capture_keep_file(capture, hex->bytes, "a temporary file");
    if (status != CW_OK)
        return status;
    self->format = &hex->format;
    self->hex = hex;
    line_rewind(&self->line, text, hex->format.wrap, hex->format.csv);
    while (!self->failed && line_next(&self->line))
        convert_line(self);
    if (self->repeats) {
        self->line.reader.number = self->row_line + 1;
        doubt(self, uncounted);
    }
    flush(self);
    return self->failed ? capture_fail_to_save(capture)
                        : capture_check_read(capture, self->line.reader.status, text->path);
}

cw_status hex_convert(cw_capture *capture, struct file *text, struct hex *hex)
{
    struct conversion *conversion = calloc(1, sizeof *conversion);
    cw_status status =
        conversion ? convert(capture, text, hex, conversion) : capture_out_of_memory(capture);
    free(conversion);
    return status;
}

static cw_status read_wrapped_at(cw_capture *capture, struct file *text, size_t wrap,
                                 struct hex *hex)
{
    *hex = (struct hex){0};
    struct text_line *line = malloc(sizeof *line);
    if (!line)
        return capture_out_of_memory(capture);
    cw_status status =
        capture_check_read(capture, format_find(&hex->format, text, wrap, line), text->path);
    free(line);
    return status || hex->format.problem ? status : hex_convert(capture, text, hex);
}

/* Joining lines that were never wrapped runs numbers together, or turns them into labels. */
static bool is_better_joined(const struct hex *apart, const struct hex *joined)
{
    const struct hex_format *format = &apart->format;
    if (!joined->bytes || joined->doubt ||
        (format->word_size && joined->format.longest > format->longest))
        return false;
    /* The halves of a number were read as two. */
    uint64_t size = apart->bytes ? apart->bytes->size : 0;
    return joined->bytes->size >= (format->row_numbers >= 4 ? size - size / 3 : size);
}

cw_status hex_read(cw_capture *capture, struct file *text, struct hex *hex)
{
    cw_status status = read_wrapped_at(capture, text, 0, hex);
    const struct hex_format *format = &hex->format;
    /* A mail client may have wrapped the lines within words. Where numbers have no fixed width,
     * nothing but the lines' lengths shows it. */
    if (status == CW_OK && format->likely_wrap && (hex->doubt || !format->width)) {
        struct hex joined;
        status = read_wrapped_at(capture, text, format->likely_wrap, &joined);
        if (status == CW_OK && is_better_joined(hex, &joined))
            *hex = joined;
    }
    if (status != CW_OK || !format->problem)
        return status;
    return capture_fail(capture, CW_ERROR_FORMAT, "%s is text, but from line %" PRIu64 " on %s",
                        text->path, format->first_line, format->problem);
}
