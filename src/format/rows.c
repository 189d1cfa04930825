/* CSV is quoted as RFC 4180 says, and its lines end in a line feed. */
#include "format/rows.h"

struct rows rows_json(struct text *text, const char *key)
{
    json_array(text, key);
    return (struct rows){.text = text};
}

struct rows rows_csv(struct text *text, const char *columns)
{
    text_add(text, columns);
    text_char(text, '\n');
    return (struct rows){text, columns, columns};
}

void rows_end(struct rows *rows)
{
    if (!rows->columns)
        json_end_array(rows->text);
}

void row_begin(struct rows *rows)
{
    rows->column = rows->columns;
    if (!rows->columns)
        json_object(rows->text, NULL);
}

static void advance_to(struct rows *rows, const char *column)
{
    for (; rows->column < column; rows->column++)
        if (*rows->column == ',')
            text_char(rows->text, ',');
}

void row_end(struct rows *rows)
{
    if (rows->columns) {
        advance_to(rows, strchr(rows->column, 0));
        text_char(rows->text, '\n');
    } else {
        json_end_object(rows->text);
    }
}

/* Moves on to a column of the CSV. False if none is left with that name. */
static bool find_column(struct rows *rows, const char *key)
{
    size_t length = strlen(key);
    for (const char *column = rows->column;;) {
        const char *end = strchrnul(column, ',');
        if ((size_t)(end - column) == length && memcmp(column, key, length) == 0) {
            advance_to(rows, end);
            return true;
        }
        if (!*end)
            return false;
        column = end + 1;
    }
}

void cell_number(struct rows *rows, const char *key, uint64_t value)
{
    if (!rows->columns)
        json_number(rows->text, key, value);
    else if (find_column(rows, key))
        text_decimal(rows->text, value);
}

void cell_hex(struct rows *rows, const char *key, uint64_t value)
{
    if (!rows->columns)
        json_hex(rows->text, key, value);
    else if (find_column(rows, key))
        text_hex(rows->text, value);
}

void cell_fraction(struct rows *rows, const char *key, double value)
{
    if (!rows->columns)
        json_key(rows->text, key);
    else if (!find_column(rows, key))
        return;
    uint64_t millionths = (uint64_t)(value * 1e6 + 0.5);
    text_printf(rows->text, "%u.%06u", (unsigned)(millionths / 1000000),
                (unsigned)(millionths % 1000000));
}

void cell_bool(struct rows *rows, const char *key, bool value)
{
    if (!rows->columns)
        json_bool(rows->text, key, value);
    else if (find_column(rows, key))
        text_add(rows->text, value ? "true" : "false");
}

/* Spreadsheets may trim the spaces in front. */
static bool starts_formula(const char *string)
{
    char first = string[strspn(string, " ")];
    return first && strchr("=+-@", first);
}

/* Where the decimal mark is a comma, a spreadsheet splits lines at semicolons and ignores quotes
 * that do not follow one. So what follows a semicolon is guarded as the start of a cell is. */
static void add_csv_string(struct text *text, const char *string)
{
    const char *quote = strpbrk(string, "\",;") ? "\"" : "";
    text_add(text, quote);
    for (const char *part = string; *part;) {
        if ((part == string || part[-1] == ';' || part[-1] == '"') && starts_formula(part))
            text_char(text, '\'');
        size_t size = strcspn(part, "\";");
        size += part[size] != 0;
        text_escaped_bytes(text, part, size);
        part += size;
        if (part[-1] == '"')
            text_char(text, '"');
    }
    text_add(text, quote);
}

void cell_string(struct rows *rows, const char *key, const char *string)
{
    if (string && !rows->columns)
        json_string(rows->text, key, string);
    else if (string && find_column(rows, key))
        add_csv_string(rows->text, string);
}
