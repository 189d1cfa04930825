#include "capture/hex/line.h"

#include <ctype.h>
#include <stddef.h>
#include <strings.h>

enum {
    SEPARATOR = 1,
    MARK = 2,
    DIGIT = 4,
    LONGEST_SYMBOL = 256,
    MOST_NUMBERS_IN_LABEL = 3, /* as in a date */
    MOST_DIGITS_IN_LABEL = 15,
};

static const uint8_t classes[256] = {
    [0 ... ' '] = SEPARATOR,
    [','] = SEPARATOR,
    [';'] = SEPARATOR,
    ['"'] = SEPARATOR,
    ['\''] = SEPARATOR,
    ['{'] = SEPARATOR,
    ['}'] = SEPARATOR,
    ['('] = SEPARATOR,
    [')'] = SEPARATOR,
    ['['] = SEPARATOR,
    ['<'] = SEPARATOR,
    /* Near data, these are a byte order mark or a no-break space. */
    [0x80 ... 0xff] = SEPARATOR,
    [':'] = MARK,
    ['='] = MARK,
    ['|'] = MARK,
    [']'] = MARK,
    ['>'] = MARK, /* after a prompt, or the number of an RTT terminal */
    ['`'] = MARK, /* after the high half of an address */
    ['0' ... '9'] = DIGIT,
    ['a' ... 'f'] = DIGIT,
    ['A' ... 'F'] = DIGIT,
};

static bool is(char character, unsigned class)
{
    return classes[(uint8_t)character] & class;
}

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

uint64_t token_value(const struct token *token, unsigned radix)
{
    uint64_t value = 0;
    for (size_t i = 0; i < token->length; i++)
        value = value * radix + digit_value(token->text[i]);
    return value;
}

size_t token_size(const struct token *token, unsigned radix)
{
    uint64_t value = token_value(token, radix);
    if (token->is_negative && value)
        value = value > INT64_MAX ? UINT64_MAX : 2 * value - 1;
    return value > UINT32_MAX ? 8 : value > UINT16_MAX ? 4 : value > UINT8_MAX ? 2 : 1;
}

bool token_is(const struct token *token, const char *text)
{
    return token->length == strlen(text) && !strncasecmp(token->text, text, token->length);
}

/* Narrows a token to its digits if it is a number, as 0x1f, 0x1fUL, 1Fh, 1f or -31. */
static void classify(struct token *token)
{
    const char *text = token->text;
    bool has_0x = token->length > 2 && text[0] == '0' && (text[1] | ' ') == 'x';
    size_t start = has_0x ? 2 : text[0] == '-', end = start;
    while (end < token->length && is(text[end], DIGIT))
        end++;
    size_t rest = end;
    while (rest < token->length && is_among(text[rest], has_0x ? "uUlL" : "hH"))
        rest++;
    token->is_number = end > start && rest == token->length;
    if (!token->is_number)
        return;
    token->has_prefix = has_0x || rest > end;
    token->is_negative = start == 1;
    token->text += start;
    token->length = (uint16_t)(end - start);
}

/* In the pattern, x stands for a hex digit. */
static inline bool starts_like(const char *next, const char *end, const char *pattern)
{
    for (; *pattern; next++, pattern++)
        if (next == end || (*pattern == 'x' ? !is(*next, DIGIT) : *next != *pattern))
            return false;
    return true;
}

static const char *skip_blanks(const char *next, const char *end)
{
    while (next < end && isblank((unsigned char)*next))
        next++;
    return next;
}

/* Whether a ] closes a label, as in [12.5] or etb[3], and not a list. */
static bool closes_label(const char *bracket, const char *end)
{
    const char *next = skip_blanks(bracket + 1, end);
    return next < end && !is_among(*next, ",;)}]#\"");
}

/* Moves to the next token, past punctuation, comments and a debugger's <symbol+4>. Sets the mark of
 * the token before, which may be NULL. */
static const char *skip_to_token(const char *next, const char *end, struct token *before,
                                 bool *opens_list)
{
    for (const char *start = next; next < end; next++) {
        if (*next == ' ')
            continue;
        if (is(*next, DIGIT))
            break;
        size_t reach = MIN((size_t)(end - next), LONGEST_SYMBOL);
        const char *close;
        if (starts_like(next, end, "//") || starts_like(next, end, "# "))
            return end;
        if (starts_like(next, end, "/*") && (close = memmem(next + 2, reach - 2, "*/", 2))) {
            next = close + 1;
        } else if (*next == '<' && (close = memmem(next, reach, ">:", 2))) {
            next = close;
            start = close + 1;
        } else if (*next == '[') {
            close = memchr(next, ']', reach);
            *opens_list |= !close || !closes_label(close, end);
        } else if (is(*next, MARK)) {
            /* After a space, | and > only divide columns. */
            bool is_mark =
                *next == ']' ? closes_label(next, end) : next == start || !is_among(*next, "|>`");
            if (before && is_mark && !before->mark)
                before->mark = next == start ? *next : ' ';
        } else if (!is(*next, SEPARATOR) && !starts_like(next, end, "- ")) {
            break;
        }
        *opens_list |= *next == '{';
    }
    return next;
}

/* Where bytes that are joined by : or - end, or NULL if those at `next` are a time or a date. */
static const char *end_of_joined(const struct text_line *line, const char *next, const char *end,
                                 bool line_before_had_some)
{
    if (end - next < 3 || (next[2] != ':' && next[2] != '-') || !starts_like(next, end, "xx"))
        return NULL;
    const char link[] = {next[2], 'x', 'x', 0};
    size_t count = 1;
    for (next += 2; starts_like(next, end, link); next += 3)
        count++;
    next += next < end && *next == link[0];
    if (next < end && !is(*next, SEPARATOR))
        return NULL;
    const struct token *before = line->count ? &line->tokens[line->count - 1] : NULL;
    bool halves_row = count == 2 && link[0] == '-' && before && before->text[2] == ' ' &&
                      before->is_number && before->length == 2 && !before->mark;
    return count > 3 || halves_row || (line_before_had_some && skip_blanks(next, end) == end)
               ? next
               : NULL;
}

static bool is_real_number(const struct token *token)
{
    const char *text = token->text;
    for (size_t i = 0; i < token->length; i++) {
        bool is_exponent =
            i && i + 2 < token->length && (text[i] | ' ') == 'e' && text[i + 1] == '-';
        bool is_point = i && i + 1 < token->length && text[i] == '.' && text[i + 1] != '.';
        if (!isdigit((unsigned char)text[i]) && !is_exponent && !is_point && (i || text[0] != '-'))
            return false;
        i += is_exponent;
    }
    return token->length > 2;
}

/* A time, as 0.25 or 10:11:12,345, is one token. It needs no mark to be a label. */
static const char *take_word(struct token *token, const char *end)
{
    const char *next = token->start;
    bool is_time = false;
    for (;; next++) {
        while (next < end && !is(*next, SEPARATOR | MARK))
            next++;
        if (next == end || *next == ' ' || next == token->start ||
            !(starts_like(next - 1, end, "x:xx:xx") ||
              (is_time && (starts_like(next, end, ":x") || starts_like(next, end, ",xxx ")))))
            break;
        is_time = true;
    }
    token->length = (uint16_t)(next - token->start);
    classify(token);
    if (token->is_number)
        return next;
    token->is_time = is_time || is_real_number(token);
    token->mark = token->is_time ? ' ' : 0;
    return next;
}

static const char *take_repeats(struct token *token, const char *next, const char *end)
{
    static const char before[] = " <repeats ", after[] = " times>";
    if (!starts_like(next, end, before))
        return next;
    struct token count = {.text = next + strlen(before)};
    while (count.text + count.length < end && isdigit((unsigned char)count.text[count.length]))
        count.length++;
    if (!starts_like(count.text + count.length, end, after))
        return next;
    token->repeats = token_value(&count, 10);
    return count.text + count.length + strlen(after);
}

/* GDB ends an array with ...} where it stops printing. */
static const char *end_of_numbers(struct text_line *line, const char *start, const char *end)
{
    const char *last = end;
    while (last > start && isblank((unsigned char)last[-1]))
        last--;
    size_t size = strlen("...}");
    if ((size_t)(last - start) < size || memcmp(last - size, "...}", size) != 0 ||
        !memchr(start, ',', (size_t)(last - start)))
        return end;
    line->omission = "GDB left out the rest of the array; use `set print elements unlimited`";
    return last - size;
}

static void split(struct text_line *line)
{
    const char *next = line->reader.line, *end = next + line->reader.length, *joined_end = next;
    bool had_joined_bytes = line->has_joined_bytes;
    line->has_joined_bytes = false;
    line->omission = NULL;
    end = end_of_numbers(line, next, end);
    for (line->count = 0;; line->count++) {
        struct token *token = &line->tokens[line->count];
        bool opens_list = false;
        const char *start =
            next < joined_end
                ? next
                : skip_to_token(next, end, line->count ? token - 1 : NULL, &opens_list);
        if (start == end)
            return;
        *token =
            (struct token){start, start, .gap = (uint16_t)(start - next), .opens_list = opens_list};
        const char *found =
            start < joined_end ? joined_end : end_of_joined(line, start, end, had_joined_bytes);
        if (found) {
            token->length = 2;
            token->is_number = line->has_joined_bytes = true;
            joined_end = found;
            next = MIN(start + 3, found);
            continue;
        }
        next = take_repeats(token, take_word(token, end), end);
        if (!token->is_number && token_is(token, "repeats"))
            line->omission = "it has a <repeats> that does not follow a single number";
    }
}

/* Whether the token at `index` may be data. A mark that stands apart from a number may belong to a
 * column of text, unless more numbers follow it. */
static bool is_plain_number(const struct text_line *line, size_t index)
{
    const struct token *token = &line->tokens[index];
    return index < line->count && token->is_number &&
           (!token->mark ||
            (token->mark == ' ' && (index + 1 == line->count || !token[1].is_number)));
}

static size_t end_of_run(const struct text_line *line, size_t first)
{
    size_t end = first;
    while (is_plain_number(line, end))
        end++;
    /* The last number may touch the column of text. */
    if (end > first && end < line->count && line->tokens[end].is_number &&
        is_among(line->tokens[end].mark, " |"))
        end++;
    return end;
}

static uint32_t add_to_label(uint32_t label, const struct token *token)
{
    if (token->is_number || token->is_time || isdigit((unsigned char)token->text[0]))
        return label | LABEL_NUMBER;
    uint32_t hash = 1;
    for (size_t i = 0; i < token->length; i++)
        if (isalpha((unsigned char)token->text[i]))
            hash = hash * 31 + (uint8_t)token->text[i];
    return hash << 2;
}

/* Whether a few numbers only lead up to a label, as a date does. */
static bool leads_to_label(const struct text_line *line, size_t first, size_t end)
{
    if (end - first > MOST_NUMBERS_IN_LABEL || end + 1 >= line->count ||
        line->tokens[first].has_prefix || line->tokens[first].opens_list)
        return false;
    const struct token *next = &line->tokens[end];
    bool is_name = next->mark && isalpha((unsigned char)next->text[0]) && end - first == 1;
    return next->gap == 1 && (next->is_time ? next[-1].length <= 4 || end - first == 1
                                            : is_name && is_plain_number(line, end + 1));
}

static size_t count_digits(const struct text_line *line, size_t first, size_t end)
{
    size_t digits = 0;
    while (first < end)
        digits += line->tokens[first++].length;
    return digits;
}

static bool find_run_after_marks(struct text_line *line)
{
    bool may_start = true;
    for (size_t i = 0; i < line->count; i++) {
        const struct token *token = &line->tokens[i];
        if (token->opens_list && is_plain_number(line, i) && (may_start || !line->marked_label)) {
            line->marked_label = LABEL_NONE;
            line->address = NULL;
            may_start = true;
        }
        size_t end = end_of_run(line, i);
        /* Marks after this much data are in a column of text. */
        if (!may_start && count_digits(line, i, end) > MOST_DIGITS_IN_LABEL)
            return false;
        if (may_start)
            line->opening = i;
        if (may_start && end > i && !leads_to_label(line, i, end)) {
            line->first = i;
            line->end = end;
            return true;
        }
        may_start = token->mark;
        if (token->mark) {
            line->marked_label = add_to_label(line->marked_label, token);
            line->address = token->is_number ? token : NULL;
        }
    }
    return false;
}

/* Words with no mark are a label too, if the numbers after them are several or end the line. */
static void find_run_after_words(struct text_line *line)
{
    line->label = add_to_label(line->marked_label, &line->tokens[line->opening]) | LABEL_UNMARKED;
    line->address = NULL;
    for (size_t i = line->opening; i < line->count; i++) {
        size_t end = end_of_run(line, i);
        if (count_digits(line, i, end) > count_digits(line, line->first, line->end) &&
            (end - i > 1 || end == line->count)) {
            line->first = i;
            line->end = end;
        }
        i = MAX(i, end);
    }
    /* A mistyped first number would be one more word. */
    line->label += (uint32_t)(line->first - MIN(line->first, line->opening)) << 16;
}

/* Returns how many fields the line has, and stores where one of them starts and ends. */
static size_t find_field(const struct text_line *line, char delimiter, size_t index,
                         const char *bounds[2])
{
    const char *next = line->reader.line, *end = next + line->reader.length;
    size_t count = 0;
    bounds[0] = next;
    bounds[1] = end;
    for (bool is_quoted = false; next < end; next++) {
        is_quoted ^= *next == '"';
        if (is_quoted || *next != delimiter)
            continue;
        if (count == index)
            bounds[1] = next;
        if (++count == index)
            bounds[0] = next + 1;
    }
    return count + 1;
}

static bool find_run_in_column(struct text_line *line)
{
    const struct csv_column *csv = &line->csv;
    const char *bounds[2];
    if (!csv->delimiter || line->reader.number <= csv->heading_line)
        return false;
    size_t fields = find_field(line, csv->delimiter, csv->index, bounds);
    if (fields <= csv->index)
        return false;
    /* One heading may stand over all the rest of a row. */
    while (csv->index + 1 < csv->count && line->count &&
           line->tokens[line->count - 1].start >= bounds[1])
        line->count--;
    while (line->first < line->count && line->tokens[line->first].start < bounds[0])
        line->first++;
    line->opening = line->first;
    line->end = end_of_run(line, line->first);
    line->label = line->marked_label = LABEL_UNMARKED;
    if (line->first && line->tokens[line->first - 1].is_number)
        line->address = &line->tokens[line->first - 1];
    return true;
}

bool line_is_heading(const struct text_line *line, struct csv_column *csv)
{
    size_t found = 0;
    for (size_t i = 0; i < line->count; i++) {
        const struct token *token = &line->tokens[i];
        if (token->is_number)
            return false;
        if (!token_is(token, "data") && !token_is(token, "value"))
            continue;
        for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
            const char *bounds[2];
            size_t index = 0, count;
            while ((count = find_field(line, *delimiter, index, bounds)) > index + 1 &&
                   bounds[1] < token->start)
                index++;
            bool is_alone = (!i || token[-1].start < bounds[0]) &&
                            (i + 1 == line->count || token[1].start > bounds[1]);
            if (count > 1 && is_alone) {
                *csv = (struct csv_column){*delimiter, index, count, line->reader.number};
                found++;
            }
        }
        if (found > 1)
            return false;
    }
    return found;
}

void line_rewind(struct text_line *line, struct file *file, size_t wrap, struct csv_column csv)
{
    memset(line, 0, offsetof(struct text_line, tokens));
    line->reader.file = file;
    line->reader.wrap = wrap;
    line->csv = csv;
}

bool line_next(struct text_line *line)
{
    do {
        if (!text_next_line(&line->reader))
            return false;
        split(line);
    } while (!line->count && !line->omission);
    line->first = line->end = line->opening = 0;
    line->address = NULL;
    if (line->reader.is_later_part) {
        line->end = end_of_run(line, 0);
        return true;
    }
    line->marked_label = line->label = LABEL_NONE;
    if (!line->count || find_run_in_column(line))
        return true;
    if (find_run_after_marks(line))
        line->label = line->marked_label;
    else
        find_run_after_words(line);
    return true;
}
