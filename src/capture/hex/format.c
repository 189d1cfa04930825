/* Three passes over the start of the text each settle one thing: the label of the lines of data,
 * the columns that only count, and how the numbers are written. */
#include "capture/hex/format.h"

#include <ctype.h>

enum {
    SAMPLE_SIZE = 1 << 16, /* numbers other than 0 */
    HEADING_LINES = 16,
    MOST_LABELS = 32,
    MOST_INDEX_COLUMNS = 3,
    MOST_LINES_A_ROW = 3,
    LONGEST_ADDRESS_STEP = 1 << 20,
    LONGEST_NUMBER = 66, /* 64 binary digits after 0b */
    LONGEST_WORD = 22,   /* 64 bits in octal */
    NARROWEST_WRAP = 40,
    RARE = 32, /* fewer than one in this many is a slip, or a stray from a comment */
};

static const unsigned address_radixes[] = {16, 10, 8}, address_steps[] = {1, 2, 4, 8, 0};

/* Reads the next line, until the sample is large enough. Zeros say little, so they do not count. */
static bool next_in_sample(struct text_line *line, size_t *seen)
{
    if (*seen >= SAMPLE_SIZE || !line_next(line))
        return false;
    for (size_t i = line->first; i < line->end; i++)
        *seen += token_value(&line->tokens[i], 16) ? 1 + line->tokens[i].length / 32 : 0;
    return true;
}

static void find_label(struct hex_format *format, struct text_line *line)
{
    struct {
        uint32_t label;
        uint64_t digits;
    } votes[MOST_LABELS] = {0};
    for (size_t seen = 0; next_in_sample(line, &seen);) {
        struct csv_column csv;
        if (line->reader.number <= HEADING_LINES && !format->csv.delimiter &&
            line_is_heading(line, &csv))
            format->csv = line->csv = csv;
        if (line->first == line->end)
            continue;
        /* A new label takes the place of the rarest. */
        size_t slot = 0;
        for (size_t i = 1; i < MOST_LABELS && votes[slot].label != line->label; i++)
            if (votes[i].label == line->label || votes[i].digits < votes[slot].digits)
                slot = i;
        if (votes[slot].label != line->label)
            votes[slot].digits = 0;
        votes[slot].label = line->label;
        for (size_t i = line->first; i < line->end; i++)
            votes[slot].digits += line->tokens[i].length;
    }
    size_t best = 0;
    for (size_t i = 0; i < MOST_LABELS; i++)
        best = votes[i].digits > votes[best].digits ? i : best;
    format->label = votes[best].label;
}

/* The first numbers of a line, and its last, in each radix that an address may have. */
struct leading {
    uint64_t values[MOST_INDEX_COLUMNS + 1][COUNT_OF(address_radixes)];
    size_t count;
    size_t wrapped; /* numbers on the lines with no label after it */
};

/* Whether a column has grown by one, or by as many words or bytes as lie between two lines. */
static bool counts_up(const struct leading *from, const struct leading *to, size_t column,
                      size_t numbers)
{
    for (size_t i = 0; i < COUNT_OF(address_radixes); i++) {
        uint64_t step = to->values[column][i] - from->values[column][i];
        /* The data itself may count, as a test pattern does. */
        if (step == to->values[MOST_INDEX_COLUMNS][i] - from->values[MOST_INDEX_COLUMNS][i] &&
            numbers > 1)
            continue;
        for (size_t j = 0; j < COUNT_OF(address_steps); j++)
            if (step == MAX(address_steps[j] * numbers, 1))
                return true;
    }
    return false;
}

/* Whether a number is written in another way than those after it. */
static bool stands_apart(const struct token *token, const struct token *end)
{
    if (token->opens_list)
        return false;
    if (token->has_prefix != token[1].has_prefix)
        return !token_is(token, "0") && !token_is(token + 1, "0");
    bool is_padded = false;
    for (const struct token *other = token; other < end; other++)
        is_padded |= token_is_padded(other);
    return is_padded && token->length != token[1].length;
}

struct column_votes {
    size_t lines, counting, apart, constant;
};

static void vote_on_column(struct column_votes *votes, const struct text_line *line, size_t column,
                           const struct leading recent[MOST_LINES_A_ROW + 1])
{
    const struct token *token = &line->tokens[line->first + column];
    bool is_apart = stands_apart(token, &line->tokens[line->end]);
    if (!votes->lines++) {
        votes->apart += is_apart && token->length > MAX(token[1].length, 3);
        return;
    }
    size_t numbers = 0;
    for (size_t back = 1; back <= MOST_LINES_A_ROW; back++) {
        numbers += recent[back].count + recent[back].wrapped;
        if (recent[back].count > column &&
            counts_up(&recent[back], recent, column, numbers - column - 1)) {
            votes->counting++;
            return;
        }
    }
    votes->apart += is_apart && recent[0].values[column][0] >= recent[1].values[column][0];
    /* The address of a register, beside each word that was read from it. */
    votes->constant += recent[0].count == column + 2 && token->length >= 8 &&
                       recent[0].values[column][0] == recent[1].values[column][0];
}

static void find_index_columns(struct hex_format *format, struct text_line *line)
{
    enum {
        ENOUGH_LINES = 8
    };
    struct column_votes votes[MOST_INDEX_COLUMNS] = {0};
    struct leading recent[MOST_LINES_A_ROW + 1] = {0}; /* this line first */
    size_t lone = 0, changes = 0, first_length = 0;
    for (size_t seen = 0; next_in_sample(line, &seen);) {
        size_t count = line->end - line->first;
        if (line->label != format->label && !line->label)
            recent->wrapped += count;
        if (!count || line->label != format->label || line->reader.is_later_part)
            continue;
        memmove(recent + 1, recent, sizeof recent - sizeof *recent);
        recent->count = count;
        recent->wrapped = 0;
        for (size_t column = 0; column <= MOST_INDEX_COLUMNS; column++) {
            size_t index = column < MOST_INDEX_COLUMNS ? MIN(column, count - 1) : count - 1;
            for (size_t i = 0; i < COUNT_OF(address_radixes); i++)
                recent->values[column][i] =
                    token_value(&line->tokens[line->first + index], address_radixes[i]);
        }
        lone += count == 1;
        first_length = line->tokens[line->first].length;
        changes +=
            recent[0].values[MOST_INDEX_COLUMNS][0] != recent[1].values[MOST_INDEX_COLUMNS][0];
        for (size_t column = 0; column < MIN(count - 1, MOST_INDEX_COLUMNS); column++)
            vote_on_column(&votes[column], line, column, recent);
    }
    /* Lines of one number each have no such column, whatever a note among them looks like. */
    if (lone > 2 + 2 * votes[0].lines)
        return;
    for (; format->index_columns < MOST_INDEX_COLUMNS; format->index_columns++) {
        const struct column_votes *column = &votes[format->index_columns];
        size_t steps = column->lines - (column->lines > 1);
        bool is_long = steps >= ENOUGH_LINES;
        /* Two bytes may be a step apart by chance. */
        size_t counting = is_long || first_length > 3 ? column->counting : 0;
        bool is_index = (steps && 4 * (counting + column->apart) >= 3 * steps) ||
                        (is_long && column->constant == steps && changes > ENOUGH_LINES);
        if (!is_index && (counting < ENOUGH_LINES / 2 || 4 * counting < steps))
            return;
        format->has_wrapped_rows |= !is_index || lone > 1;
    }
}

/* A count with its unit, as in "00000040 words read". */
static bool is_sentence(const struct hex_format *format, const struct text_line *line)
{
    return !format->has_comments && line->end - line->first == 1 && line->end < line->count &&
           isalpha((unsigned char)line->tokens[line->end].text[0]) && !line->address &&
           !line->tokens[line->first].opens_list;
}

bool format_find_row(const struct hex_format *format, const struct text_line *line,
                     struct row_finder *finder, struct text_row *row)
{
    *row = (struct text_row){line->address, &line->tokens[line->first], &line->tokens[line->end],
                             line->reader.is_later_part};
    bool follows_row = finder->follows_row;
    finder->follows_row = false;
    if (row->is_continuation)
        return finder->follows_row = follows_row;
    if (row->first == row->end || is_sentence(format, line))
        return false;
    if (line->label != format->label) {
        /* Only the first line of a list need say what it is. */
        bool is_title = !finder->has_seen_row && !format->label && !format->index_columns &&
                        line->label == line->marked_label && row->end - row->first > 2;
        row->is_continuation = follows_row && !line->label;
        row->address = NULL;
        if (!is_title && !row->is_continuation)
            return false;
    } else if (format->index_columns) {
        const struct token *address = row->first + format->index_columns - 1;
        uint64_t value = address < row->end ? token_value(address, 16) : finder->last_address;
        row->is_continuation = format->has_wrapped_rows && follows_row &&
                               value - finder->last_address - 1 >= LONGEST_ADDRESS_STEP;
        if (!row->is_continuation) {
            if (address >= row->end)
                return false;
            finder->last_address = value;
            row->address = address;
            row->first = address + 1;
        }
    }
    return finder->follows_row = finder->has_seen_row = true;
}

enum {
    BINARY,
    DECIMAL,
    HEX,
    RADIXES
};

static const unsigned radixes[RADIXES] = {2, 10, 16};

struct number_votes {
    uint64_t by_length[LONGEST_NUMBER + 2], padded[LONGEST_NUMBER + 2];
    /* The rest leave out zeros. */
    size_t count, prefixed, by_highest_digit[16];
    size_t by_size[RADIXES][sizeof(uint64_t) + 1];
    unsigned digits_seen;
};

static void vote_on_number(struct number_votes *votes, const struct token *token)
{
    size_t length = MIN(token->length, LONGEST_NUMBER + 1);
    bool has_0b = length % 8 == 2 && length > 2 && !memcmp(token->text, "0b", 2);
    unsigned digits = 0;
    for (size_t i = has_0b ? 2 : 0; i < token->length; i++)
        digits |= 1U << digit_value(token->text[i]);
    votes->padded[length] += token_is_padded(token);
    /* Zeros decide the width only if there is nothing else. */
    votes->by_length[length] += digits == 1 ? 1 : (uint64_t)length << 32;
    if (digits == 1)
        return;
    votes->count++;
    votes->prefixed += token->has_prefix;
    votes->digits_seen |= digits;
    votes->by_highest_digit[31 - __builtin_clz(digits)]++;
    for (size_t i = 0; i < RADIXES; i++)
        votes->by_size[i][token_size(token, radixes[i])]++;
}

/* Whether more than a stray few numbers have a digit of this value or more. */
static bool has_digits_from(const struct number_votes *votes, unsigned digit)
{
    size_t count = 0;
    for (; digit < 16; digit++)
        count += votes->by_highest_digit[digit];
    return count * RARE > votes->count;
}

static bool is_word_width(size_t digits)
{
    return digits == 2 || digits == 4 || digits == 8 || digits == 16;
}

static size_t choose_radix(struct hex_format *format, const struct number_votes *votes,
                           size_t usual)
{
    enum {
        ALL_DECIMAL_DIGITS = 0x3ff
    };
    if (format->has_prefix || has_digits_from(votes, 10) || votes->count < 4)
        return HEX;
    if (!has_digits_from(votes, 2) && usual >= 7 && usual <= LONGEST_NUMBER)
        return BINARY;
    if ((format->width && is_word_width(usual)) || usual > LONGEST_WORD)
        return HEX;
    bool are_bytes = votes->by_size[DECIMAL][1] == votes->count;
    if (!has_digits_from(votes, 8) && (format->width || !are_bytes))
        format->problem = "its numbers seem to be in octal; give the binary file, or use od -t x1";
    else if (usual <= 8 &&
             (format->longest < 3 || (!are_bytes && (~votes->digits_seen & ALL_DECIMAL_DIGITS))))
        format->problem = "its numbers could be decimal or hex; write them in hex, after 0x";
    return DECIMAL;
}

static void choose_numbers(struct hex_format *format, const struct number_votes *votes)
{
    size_t usual = 0;
    for (size_t length = 1; length < COUNT_OF(votes->by_length); length++)
        usual = votes->by_length[length] > votes->by_length[usual] ? length : usual;
    format->has_prefix = 2 * votes->prefixed > votes->count;
    format->width = votes->padded[usual] ? usual : 0;
    size_t radix = choose_radix(format, votes, usual);
    format->radix = radixes[radix];
    if (radix == HEX && (usual > 16 || (format->width && !is_word_width(usual)))) {
        format->width = usual;
        return;
    }
    if (format->width && radix != DECIMAL) {
        format->word_size = radix == HEX ? usual / 2 : MAX(usual / 8, 1);
        return;
    }
    const size_t *sizes = votes->by_size[radix];
    size_t wide = sizes[4] + sizes[8];
    format->word_size = 16 * sizes[8] > votes->count            ? 8
                        : 16 * (sizes[2] + wide) > votes->count ? 4
                                                                : 1;
    format->may_be_half_words = format->word_size == 4 && !wide;
    if (format->address_step > 1 && !format->width) {
        format->word_size = format->address_step;
        format->may_be_half_words = false;
    }
}

struct row_votes {
    size_t lines, rows, numbers, commented, steps;
    size_t by_step[COUNT_OF(address_radixes)][COUNT_OF(address_steps)];
    uint64_t address[COUNT_OF(address_radixes)];
    size_t units; /* since that address */
    size_t digits,
        same_digits; /* of the last row, and how many rows had as many as the one before */
    size_t usual_digits;
};

static void vote_on_address(struct row_votes *votes, const struct token *address)
{
    votes->steps += votes->units != 0;
    for (size_t i = 0; i < COUNT_OF(address_radixes); i++) {
        uint64_t value = token_value(address, address_radixes[i]);
        for (size_t j = 0; votes->units && j < COUNT_OF(address_steps); j++)
            votes->by_step[i][j] +=
                value - votes->address[i] == MAX(address_steps[j] * votes->units, 1);
        votes->address[i] = value;
    }
    votes->units = 0;
}

static void choose_rows(struct hex_format *format, const struct row_votes *votes)
{
    size_t best = 0;
    for (size_t i = 0; i < COUNT_OF(address_radixes); i++) {
        for (size_t j = 0; j < COUNT_OF(address_steps); j++) {
            if (votes->by_step[i][j] > best && 4 * votes->by_step[i][j] >= votes->steps) {
                best = votes->by_step[i][j];
                format->address_radix = address_radixes[i];
                format->address_step = address_steps[j];
            }
        }
    }
    format->has_comments = 2 * votes->commented > votes->rows;
    format->row_numbers = votes->numbers / MAX(votes->rows, 1);
    format->is_table = 4 * votes->rows >= 3 * votes->lines;
    if (votes->rows > 8 && 8 * (votes->same_digits + 4) >= 7 * votes->rows)
        format->row_digits = votes->usual_digits;
}

static void find_numbers(struct hex_format *format, struct text_line *line)
{
    struct number_votes numbers = {0};
    struct row_votes rows = {0};
    struct row_finder finder = {0};
    format->has_comments = true; /* until they have been counted */
    for (size_t seen = 0; next_in_sample(line, &seen); rows.lines++) {
        struct text_row row;
        if (!format_find_row(format, line, &finder, &row))
            continue;
        if (!rows.rows++)
            format->first_line = line->reader.number;
        if (rows.rows <= 2) {
            format->line_tokens = line->count;
            format->first_length = line->tokens->length;
        }
        if (row.address)
            vote_on_address(&rows, row.address);
        rows.commented += line->end < line->count;
        size_t digits = 0;
        for (const struct token *token = row.first; token < row.end; token++) {
            vote_on_number(&numbers, token);
            format->longest = MAX(format->longest, token->length);
            rows.units += token->length > LONGEST_WORD ? token->length / 2 : 1;
            digits += token->length;
            rows.numbers++;
        }
        if (digits == rows.digits) {
            rows.same_digits++;
            rows.usual_digits = digits;
        }
        rows.digits = digits;
    }
    choose_rows(format, &rows);
    choose_numbers(format, &numbers);
    const struct text_reader *reader = &line->reader;
    if (reader->widest >= NARROWEST_WRAP && 8 * reader->widest_count >= reader->lines_ended)
        format->likely_wrap = reader->widest;
}

cw_status format_find(struct hex_format *format, struct file *text, size_t wrap,
                      struct text_line *line)
{
    static void (*const passes[])(struct hex_format *, struct text_line *) = {
        find_label, find_index_columns, find_numbers};
    *format = (struct hex_format){.wrap = wrap};
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        line_rewind(line, text, wrap, format->csv);
        passes[i](format, line);
        if (line->reader.status != CW_OK)
            return line->reader.status;
    }
    return CW_OK;
}
