"""The Python interface, with a line for each parameter, so that a new keyword changes no line."""

import inspect

import plexa
import plexa.estimators


def call_lines(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    needed = [
        p.name for p in parameters if p.default is p.empty and not p.kind.name.startswith("VAR")
    ]
    yield f"{name}() needs {', '.join(needed) or 'nothing'}"
    for place, p in enumerate(parameters):
        bare = p.replace(annotation=p.empty)
        is_placed = p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        yield f"{name}() takes {bare}" + f" at {place}" * is_placed


def is_ours(kind):
    return kind.__module__.startswith("plexa")


def class_lines(name, kind):
    """What a class inherits from another library is that library's promise."""
    for base in kind.__mro__[1:]:
        if (base.__module__ == "builtins" and base is not object) or base.__name__ in plexa.__all__:
            yield f"{name} is a {base.__name__}"
    if not issubclass(kind, Exception):
        yield from call_lines(name, kind)
    ours = list(filter(is_ours, kind.__mro__))
    members = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
    protocols = {"__len__", "__iter__", "__getitem__", "__enter__", "__call__"}
    for member in members:
        if member.startswith("_") and member not in protocols:
            continue
        if member.startswith("set_") and member.endswith("_request"):  # scikit-learn adds these
            continue
        value = getattr(kind, member, None)
        if inspect.isroutine(value) and callable(value):
            yield from call_lines(f"{name}.{member}", value)
        else:
            yield f"{name}.{member}"


def declared():
    for module in plexa, plexa.estimators:
        for member in module.__all__:
            name, value = f"{module.__name__}.{member}", getattr(module, member)
            yield name
            yield from (class_lines if inspect.isclass(value) else call_lines)(name, value)
    yield from (f"plexa.{name}" for name in plexa.estimators.__all__ if hasattr(plexa, name))
