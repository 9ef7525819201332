#include "script/lexer.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Of two signs that start alike, the longer comes first. */
static const struct spelling {
    const char *text;
    token_kind kind;
} spellings[] = {
    // clang-format off
    {"for", T_FOR}, {"to", T_TO}, {"do", T_DO}, {"endfor", T_ENDFOR}, {"while", T_WHILE},
    {"endwhile", T_ENDWHILE}, {"repeat", T_REPEAT}, {"until", T_UNTIL}, {"if", T_IF},
    {"then", T_THEN}, {"else", T_ELSE}, {"endif", T_ENDIF}, {"break", T_BREAK},
    {"continue", T_CONTINUE}, {"and", T_AND}, {"or", T_OR}, {"not", T_NOT}, {"div", T_DIV},
    {"mod", T_MOD}, {"sqrt", T_SQRT}, {"ln", T_LN}, {"log", T_LOG}, {"TRUE", T_BOOLEAN},
    {"FALSE", T_BOOLEAN},
    {":=", T_ASSIGN}, {"==", T_EQUAL}, {"!=", T_UNEQUAL}, {"<>", T_UNEQUAL}, {"<=", T_AT_MOST},
    {"=<", T_AT_MOST}, {">=", T_AT_LEAST}, {"=>", T_AT_LEAST}, {"&&", T_AND}, {"||", T_OR},
    {"^", T_POWER}, {"**", T_POWER}, {"=", T_ASSIGN}, {"<", T_LESS}, {">", T_GREATER},
    {"!", T_NOT}, {"+", T_PLUS}, {"-", T_MINUS}, {"*", T_TIMES}, {"/", T_DIVIDE}, {"%", T_MOD},
    {"(", T_OPEN}, {")", T_CLOSE}, {",", T_COMMA}, {";", T_SEPARATOR}, {"\n", T_SEPARATOR},
    {0}
    // clang-format on
};

const char *spelling_of(token_kind kind) {
    const struct spelling *s = spellings;
    while (s->text && s->kind != kind) s++;
    return s->text ? s->text : "?";
}

size_t number_length(const char *text, bool *is_integer) {
    size_t whole = strspn(text, DIGITS), length = whole;
    if (text[length] == '.' && isdigit((unsigned char)text[length + 1]))
        length += 1 + strspn(text + length + 1, DIGITS);
    if (length && (text[length] == 'e' || text[length] == 'E')) {
        size_t mark = 1 + (text[length + 1] == '+' || text[length + 1] == '-');
        size_t digits = strspn(text + length + mark, DIGITS);
        if (digits) length += mark + digits;
    }
    *is_integer = length == whole;
    return length;
}

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool read_number(token *t, bool is_integer, problem *p) {
    int shown = t->length < 40 ? (int)t->length : 40;
    char *end;
    t->kind = is_integer ? T_INTEGER : T_REAL;
    t->number = strtod(t->text, &end);
    if (end != t->text + t->length)
        return fail(p, "\"%.*s\" is not a number; write one as 2, 2.0, .5 or 1e-3", shown + 1,
                    t->text);
    if (is_integer ? t->number > INT32_MAX : isinf(t->number))
        return fail(p, "%.*s is too large for %s", shown, t->text,
                    is_integer ? "an integer" : "a real");
    return true;
}

static void read_word(token *t) {
    while (is_name_character(t->text[t->length])) t->length++;
    t->kind = T_NAME;
    t->number = *t->text == 'T';
    for (const struct spelling *s = spellings; s->text; s++)
        if (strlen(s->text) == t->length && memcmp(s->text, t->text, t->length) == 0)
            t->kind = s->kind;
}

static bool read_string(token *t, problem *p) {
    t->kind = T_STRING;
    t->length = 2 + strcspn(t->text + 1, "\"\n");
    return t->text[t->length - 1] == '"' || fail(p, "the string has no closing quote on its line");
}

static bool read_sign(token *t, problem *p) {
    for (const struct spelling *s = spellings; s->text; s++) {
        t->kind = s->kind, t->length = strlen(s->text);
        if (strncmp(s->text, t->text, t->length) == 0) return true;
    }
    unsigned char c = (unsigned char)*t->text;
    if (isgraph(c)) return fail(p, "unexpected character '%c'", c);
    return fail(p, "unexpected byte 0x%02X; outside strings and comments a program is ASCII", c);
}

bool next_token(lexer *in, token *t, problem *p) {
    in->at += strspn(in->at, " \t\r\f");
    if (*in->at == '#') in->at += strcspn(in->at, "\n");
    *t = (token){.kind = T_END, .text = in->at, .line = in->line};
    p->line = in->line;
    if (in->at == in->end) return true;

    bool ok = true, is_integer;
    if ((t->length = number_length(t->text, &is_integer)))
        ok = read_number(t, is_integer, p);
    else if (is_name_character(*t->text))
        read_word(t);
    else
        ok = *t->text == '"' ? read_string(t, p) : read_sign(t, p);
    if (!ok) return false;
    in->at += t->length;
    in->line += *t->text == '\n';
    return true;
}
