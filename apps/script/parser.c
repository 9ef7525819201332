/* Recursive descent. Each parse_* function writes its node to *out and moves past it. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "script/functions.h"

typedef struct parser {
    lexer in;
    token now;
    program *code;
    void *variables; /* a tsearch tree of `named` */
    size_t name_capacity, depth;
    problem *problem;
} parser;

typedef struct named {
    const char *name;
    size_t length, number;
} named;

static int compare_names(const void *left, const void *right) {
    const named *a = left, *b = right;
    if (a->length != b->length) return a->length < b->length ? -1 : 1;
    return memcmp(a->name, b->name, a->length);
}

static bool add_name(parser *p, const char *name, size_t length) {
    program *code = p->code;
    if (code->n_variables == p->name_capacity) {
        p->name_capacity = 2 * p->name_capacity + 16;
        char **names = reallocarray(code->names, p->name_capacity, sizeof *names);
        if (!names) return false;
        code->names = names;
    }
    return (code->names[code->n_variables++] = strndup(name, length));
}

static bool find_variable(parser *p, const char *name, size_t length, size_t *number) {
    named key = {name, length, p->code->n_variables};
    named **found = tfind(&key, &p->variables, compare_names);
    *number = found ? (*found)->number : key.number;
    if (found) return true;
    named *entry = malloc(sizeof *entry);
    if (entry) *entry = key;
    if (entry && add_name(p, name, length) && tsearch(entry, &p->variables, compare_names))
        return true;
    free(entry);
    return fail_memory(p->problem);
}

static bool advance(parser *p) { return next_token(&p->in, &p->now, p->problem); }

static int shown_length(const token *t) { return t->length < 60 ? (int)t->length : 60; }

static bool unexpected(parser *p, const char *wanted) {
    const token *t = &p->now;
    if (t->kind == T_END || *t->text == '\n')
        return fail(p->problem, "expected %s, but the %s ends", wanted,
                    t->kind == T_END ? "program" : "line");
    return fail(p->problem, "expected %s, but found '%.*s'", wanted, shown_length(t), t->text);
}

static bool expect(parser *p, token_kind kind) {
    if (p->now.kind == kind) return advance(p);
    char wanted[16];
    snprintf(wanted, sizeof wanted, "'%s'", spelling_of(kind));
    return unexpected(p, wanted);
}

/* The word that ends a statement which began on another line, perhaps far away. */
static bool expect_end(parser *p, token_kind kind, const node *opening) {
    if (p->now.kind == kind) return advance(p);
    char wanted[80];
    snprintf(wanted, sizeof wanted, "'%s' for the '%s' of line %zu", spelling_of(kind),
             spelling_of(opening->op), opening->line);
    return unexpected(p, wanted);
}

static node *add_node(parser *p, node_kind kind) {
    node *n = malloc(sizeof *n);
    if (!n) {
        describe_problem(p->problem, "out of memory");
        return NULL;
    }
    *n = (node){.kind = kind, .op = p->now.kind, .line = p->now.line, .older = p->code->newest};
    return p->code->newest = n;
}

typedef bool (*parse_fn)(parser *p, node **out);

static bool parse_nested(parser *p, parse_fn parse, node **out) {
    if (p->depth == DEEPEST_NESTING)
        return fail(p->problem, "the program is nested more than %d deep", DEEPEST_NESTING);
    p->depth++;
    bool ok = parse(p, out);
    p->depth--;
    return ok;
}

static bool parse_expression(parser *p, node **out);
static bool parse_body(parser *p, node **out);

static bool parse_literal(parser *p, value_type type, node **out) {
    if (!(*out = add_node(p, N_LITERAL))) return false;
    value *literal = &(*out)->literal;
    if (type != TYPE_STRING)
        *literal = (value){.type = type, .number = p->now.number};
    else if (!string_value(literal, p->now.text + 1, p->now.length - 2, p->problem))
        return false;
    return advance(p);
}

static bool parse_variable(parser *p, size_t *number) {
    if (p->now.kind != T_NAME) return unexpected(p, "a variable");
    return find_variable(p, p->now.text, p->now.length, number) && advance(p);
}

/* Every prefix operator binds tighter than every binary one. */
static bool parse_operand(parser *p, node **out) {
    switch (p->now.kind) {
    case T_INTEGER: return parse_literal(p, TYPE_INTEGER, out);
    case T_REAL: return parse_literal(p, TYPE_REAL, out);
    case T_BOOLEAN: return parse_literal(p, TYPE_BOOLEAN, out);
    case T_STRING: return parse_literal(p, TYPE_STRING, out);
    case T_NAME: return (*out = add_node(p, N_VARIABLE)) && parse_variable(p, &(*out)->variable);
    case T_OPEN: return advance(p) && parse_nested(p, parse_expression, out) && expect(p, T_CLOSE);
    case T_PLUS:
    case T_MINUS:
    case T_NOT:
    case T_SQRT:
    case T_LN:
    case T_LOG:
        return (*out = add_node(p, N_PREFIX)) && advance(p) &&
               parse_nested(p, parse_operand, &(*out)->first);
    default: return unexpected(p, "a value");
    }
}

enum { LOOSEST = 1, TIGHTEST = 6 };

static int level_of(token_kind kind) {
    static const uint8_t levels[T_LOG + 1] = {
        [T_AND] = 1,     [T_OR] = 1,      [T_EQUAL] = 2,    [T_UNEQUAL] = 2, [T_LESS] = 3,
        [T_GREATER] = 3, [T_AT_MOST] = 3, [T_AT_LEAST] = 3, [T_PLUS] = 4,    [T_MINUS] = 4,
        [T_TIMES] = 5,   [T_DIVIDE] = 5,  [T_DIV] = 5,      [T_MOD] = 5,     [T_POWER] = 6};
    return levels[kind];
}

static bool parse_level(parser *p, int level, node **out) {
    if (level > TIGHTEST) return parse_operand(p, out);
    if (!parse_level(p, level + 1, out)) return false;
    if (level_of(p->now.kind) != level) return true;
    node *chain = add_node(p, N_CHAIN);
    if (!chain) return false;
    chain->first = *out, *out = chain;
    for (node **link = &chain->body; level_of(p->now.kind) == level; link = &(*link)->next)
        if (!(*link = add_node(p, N_LINK)) || !advance(p) ||
            !parse_level(p, level + 1, &(*link)->first))
            return false;
    return true;
}

static bool parse_expression(parser *p, node **out) { return parse_level(p, LOOSEST, out); }

static bool parse_call(parser *p, const token *name, node *n) {
    n->kind = N_CALL;
    if (!(n->function = find_function(name->text, name->length)))
        return fail(p->problem, "there is no function %.*s", shown_length(name), name->text);
    if (n->function->run == run_execute && !p->code->shell_line) p->code->shell_line = n->line;
    if (!advance(p)) return false;
    for (node **argument = &n->body; p->now.kind != T_CLOSE; argument = &(*argument)->next) {
        if (n->body && p->now.kind != T_COMMA) return unexpected(p, "',' or ')'");
        if ((n->body && !advance(p)) || !parse_expression(p, argument) || !*argument) return false;
    }
    return advance(p);
}

static bool parse_assignment_or_call(parser *p, const token *name, node *n) {
    if (p->now.kind == T_OPEN) return parse_call(p, name, n);
    if (p->now.kind != T_ASSIGN) return unexpected(p, "':=' or '('");
    return find_variable(p, name->text, name->length, &n->variable) && advance(p) &&
           parse_expression(p, &n->first);
}

static bool parse_if(parser *p, node *n) {
    if (!parse_expression(p, &n->first) || !expect(p, T_THEN) ||
        !parse_nested(p, parse_body, &n->body))
        return false;
    if (p->now.kind == T_ELSE && !(advance(p) && parse_nested(p, parse_body, &n->second)))
        return false;
    return expect_end(p, T_ENDIF, n);
}

static bool parse_loop_body(parser *p, node *n, token_kind end) {
    return expect(p, T_DO) && parse_nested(p, parse_body, &n->body) && expect_end(p, end, n);
}

static bool parse_statement(parser *p, node **out) {
    static const node_kind kinds[T_LOG + 1] = {
        [T_NAME] = N_ASSIGN, [T_IF] = N_IF,       [T_WHILE] = N_WHILE,      [T_REPEAT] = N_REPEAT,
        [T_FOR] = N_FOR,     [T_BREAK] = N_BREAK, [T_CONTINUE] = N_CONTINUE};
    token first = p->now;
    if (!kinds[first.kind]) return unexpected(p, "a statement");
    node *n = *out = add_node(p, kinds[first.kind]);
    if (!n || !advance(p)) return false;
    switch (n->kind) {
    case N_ASSIGN: return parse_assignment_or_call(p, &first, n);
    case N_IF: return parse_if(p, n);
    case N_WHILE: return parse_expression(p, &n->first) && parse_loop_body(p, n, T_ENDWHILE);
    case N_REPEAT:
        return parse_nested(p, parse_body, &n->body) && expect_end(p, T_UNTIL, n) &&
               parse_expression(p, &n->first);
    case N_FOR:
        return parse_variable(p, &n->variable) && expect(p, T_ASSIGN) &&
               parse_expression(p, &n->first) && expect(p, T_TO) &&
               parse_expression(p, &n->second) && parse_loop_body(p, n, T_ENDFOR);
    default: return true;
    }
}

static bool ends_body(token_kind kind) {
    return kind == T_END || kind == T_ELSE || kind == T_ENDIF || kind == T_ENDWHILE ||
           kind == T_ENDFOR || kind == T_UNTIL;
}

static bool parse_body(parser *p, node **out) {
    while (!ends_body(p->now.kind)) {
        if (p->now.kind == T_SEPARATOR) {
            if (!advance(p)) return false;
            continue;
        }
        if (!parse_statement(p, out)) return false;
        out = &(*out)->next;
        if (p->now.kind != T_SEPARATOR && !ends_body(p->now.kind))
            return unexpected(p, "';' or a new line");
    }
    return true;
}

bool parse_program(program *out, const char *text, size_t length, problem *trouble) {
    static const char *const system_names[N_SYSTEM_VARIABLES] = {
        "SSE", "MSE", "SSEPU", "CYCLES", "PAT", "EXIT_CODE", "SIGNAL"};
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    *out = (program){0};
    parser p = {.in = {text, text + length, 1}, .code = out, .problem = trouble};
    if (strncmp(text, byte_order_mark, 3) == 0) p.in.at += 3;
    bool ok = true;
    for (size_t i = 0, number; ok && i < N_SYSTEM_VARIABLES; i++)
        ok = find_variable(&p, system_names[i], strlen(system_names[i]), &number);
    ok = ok && advance(&p) && parse_body(&p, &out->statements) &&
         (p.now.kind == T_END || unexpected(&p, "a statement"));
    tdestroy(p.variables, free);
    return ok;
}

void free_program(program *code) {
    for (node *n = code->newest, *older; n; n = older) {
        older = n->older;
        free_value(&n->literal);
        free(n);
    }
    for (size_t i = 0; i < code->n_variables; i++) free(code->names[i]);
    free(code->names);
    *code = (program){0};
}
