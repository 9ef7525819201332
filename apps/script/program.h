/* A batch program as a tree. */
#ifndef SCRIPT_PROGRAM_H
#define SCRIPT_PROGRAM_H

#include "script/lexer.h"
#include "script/value.h"

enum { DEEPEST_NESTING = 200, LONGEST_PROGRAM = 1 << 26 };

/* These are every program's first variables. */
enum { V_SSE, V_MSE, V_SSEPU, V_CYCLES, V_PAT, V_EXIT_CODE, V_SIGNAL, N_SYSTEM_VARIABLES };

typedef enum node_kind {
    N_LITERAL,
    N_VARIABLE,
    N_PREFIX, /* `op` on `first` */
    N_CHAIN,  /* `first`, then each N_LINK in `body`: a long sum is a list, not a deep tree */
    N_LINK,   /* the result so far, `op`, and `first` */
    N_ASSIGN, /* variable := first */
    N_CALL,   /* the arguments are in `body` */
    N_IF,     /* if first then body else second */
    N_WHILE,  /* while first do body */
    N_REPEAT, /* repeat body until first */
    N_FOR,    /* for variable := first to second do body */
    N_BREAK,
    N_CONTINUE
} node_kind;

typedef struct node {
    node_kind kind;
    token_kind op;
    size_t line, variable;
    value literal;
    const struct function *function;
    struct node *first, *second, *body;
    struct node *next;  /* in a list of statements, arguments or links */
    struct node *older; /* every node is in this list, which owns it */
} node;

typedef struct program {
    node *statements, *newest;
    char **names; /* of the variables, by number */
    size_t n_variables;
    size_t shell_line; /* of the first call that runs a shell, or 0 */
} program;

/* text[length] is a zero byte. The program needs free_program even after a failure. */
bool parse_program(program *out, const char *text, size_t length, problem *p);
void free_program(program *code);

#endif
