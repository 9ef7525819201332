/* Cuts a batch program into words. */
#ifndef SCRIPT_LEXER_H
#define SCRIPT_LEXER_H

#include "script/problem.h"

// clang-format off
typedef enum token_kind {
    T_END, T_SEPARATOR, T_NAME, T_INTEGER, T_REAL, T_BOOLEAN, T_STRING,
    T_OPEN, T_CLOSE, T_COMMA, T_ASSIGN,
    T_FOR, T_TO, T_DO, T_ENDFOR, T_WHILE, T_ENDWHILE, T_REPEAT, T_UNTIL,
    T_IF, T_THEN, T_ELSE, T_ENDIF, T_BREAK, T_CONTINUE,
    T_AND, T_OR, T_EQUAL, T_UNEQUAL, T_LESS, T_GREATER, T_AT_MOST, T_AT_LEAST,
    T_PLUS, T_MINUS, T_TIMES, T_DIVIDE, T_DIV, T_MOD, T_POWER, T_NOT, T_SQRT, T_LN, T_LOG
} token_kind;
// clang-format on

typedef struct token {
    token_kind kind;
    const char *text; /* within the program; a string's has its quotes */
    size_t length, line;
    double number;
} token;

/* The text has a zero byte at `end`. */
typedef struct lexer {
    const char *at, *end;
    size_t line;
} lexer;

bool next_token(lexer *in, token *out, problem *p);

/* The usual spelling of a reserved word or an operator. */
const char *spelling_of(token_kind kind);

/* The length of the unsigned number that `text` starts with, or 0. */
size_t number_length(const char *text, bool *is_integer);

#endif
