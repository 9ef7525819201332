/* What the operators of the batch language do. The result replaces the first operand. */
#ifndef SCRIPT_OPERATORS_H
#define SCRIPT_OPERATORS_H

#include "script/lexer.h"
#include "script/value.h"

bool apply_prefix(token_kind op, value *operand, problem *p);
bool apply_binary(token_kind op, value *left, const value *right, problem *p);

#endif
