#include "script/operators.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool apply_prefix(token_kind op, value *v, problem *p) {
    double x = v->number;
    if (op == T_NOT ? v->type != TYPE_BOOLEAN : !is_number(v))
        return fail(p, "'%s' cannot take %s", spelling_of(op), type_name(v->type));
    if ((op == T_SQRT && x < 0) || ((op == T_LN || op == T_LOG) && x <= 0))
        return fail(p, "'%s' cannot take %g", spelling_of(op), x);
    switch (op) {
    case T_NOT: *v = boolean_value(!x); break;
    case T_MINUS: *v = v->type == TYPE_INTEGER ? integer_value(-(int64_t)x) : real_value(-x); break;
    case T_SQRT: *v = real_value(sqrt(x)); break;
    case T_LN: *v = real_value(log(x)); break;
    case T_LOG: *v = real_value(log10(x)); break;
    default: break;
    }
    return true;
}

static bool is_joinable(const value *v) { return v->type == TYPE_STRING || is_number(v); }

static bool takes(token_kind op, const value *a, const value *b) {
    bool are_numbers = is_number(a) && is_number(b);
    bool are_booleans = a->type == TYPE_BOOLEAN && b->type == TYPE_BOOLEAN;
    switch (op) {
    case T_AND:
    case T_OR: return are_booleans;
    case T_EQUAL:
    case T_UNEQUAL:
        return are_numbers || are_booleans || (a->type == TYPE_STRING && b->type == TYPE_STRING);
    case T_LESS:
    case T_GREATER:
    case T_AT_MOST:
    case T_AT_LEAST: return are_numbers || are_booleans;
    case T_DIV:
    case T_MOD: return a->type == TYPE_INTEGER && b->type == TYPE_INTEGER;
    case T_PLUS: return is_joinable(a) && is_joinable(b);
    default: return are_numbers;
    }
}

enum { NUMBER_ROOM = DBL_MAX_10_EXP + 16 };

static const char *text_of(const value *v, char room[NUMBER_ROOM]) {
    if (v->type == TYPE_STRING) return v->text;
    snprintf(room, NUMBER_ROOM, "%.*f", v->type == TYPE_INTEGER ? 0 : 6, v->number);
    return room;
}

static bool join(value *left, const value *right, problem *p) {
    char rooms[2][NUMBER_ROOM], *joined;
    const char *a = text_of(left, rooms[0]), *b = text_of(right, rooms[1]);
    if (strlen(a) + strlen(b) > LONGEST_STRING)
        return fail(p, "a string holds at most %d bytes", LONGEST_STRING);
    if (asprintf(&joined, "%s%s", a, b) < 0) return fail_memory(p);
    free_value(left);
    *left = (value){.type = TYPE_STRING, .text = joined};
    return true;
}

/* Integers wrap around at 32 bits. */
static value compute(token_kind op, const value *a, const value *b) {
    double x = a->number, y = b->number;
    bool are_integers = a->type == TYPE_INTEGER && b->type == TYPE_INTEGER;
    int64_t m = are_integers ? (int64_t)x : 0, n = are_integers ? (int64_t)y : 1;
    bool are_equal = a->type == TYPE_STRING ? strcmp(a->text, b->text) == 0 : x == y;
    switch (op) {
    case T_AND: return boolean_value(x && y);
    case T_OR: return boolean_value(x || y);
    case T_EQUAL: return boolean_value(are_equal);
    case T_UNEQUAL: return boolean_value(!are_equal);
    case T_LESS: return boolean_value(x < y);
    case T_GREATER: return boolean_value(x > y);
    case T_AT_MOST: return boolean_value(x <= y);
    case T_AT_LEAST: return boolean_value(x >= y);
    case T_PLUS: return are_integers ? integer_value(m + n) : real_value(x + y);
    case T_MINUS: return are_integers ? integer_value(m - n) : real_value(x - y);
    case T_TIMES: return are_integers ? integer_value(m * n) : real_value(x * y);
    case T_DIVIDE: return real_value(x / y);
    case T_DIV: return integer_value(m / n);
    case T_MOD: return integer_value(m % n);
    default: return real_value(pow(x, y));
    }
}

bool apply_binary(token_kind op, value *left, const value *right, problem *p) {
    if (!takes(op, left, right))
        return fail(p, "'%s' cannot take %s and %s", spelling_of(op), type_name(left->type),
                    type_name(right->type));
    if (op == T_PLUS && (left->type == TYPE_STRING || right->type == TYPE_STRING))
        return join(left, right, p);
    if ((op == T_DIVIDE || op == T_DIV || op == T_MOD) && right->number == 0)
        return fail(p, "division by zero");
    if (op == T_POWER && left->number < 0 && right->type == TYPE_REAL)
        return fail(p, "a negative base needs an integer as its exponent");
    value result = compute(op, left, right);
    free_value(left);
    *left = result;
    return true;
}
