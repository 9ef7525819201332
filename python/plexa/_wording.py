"""The library's messages name the command's options. Here they come to name Python's arguments."""

import json
import re

_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_SETTING = r"([a-z][a-z0-9-]*)=([\w+-]+(?:\.\d[\w+-]*)?)"
_WORDS = {
    "model": r"[a-z]+(?:-[a-z]+)?",
    "task": "classification|regression",
    "scaling": "none|standard|range|pooled-range|pooled",
    "activation": "logistic|tanh|relu|identity",
    "date-order": "dmy|mdy|ymd",
    "decimal": r"[.,]",
    "separator": r"[,;]",
}
_RENAMED = {"model": "kind=", "set": "settings=", "labels": "y", "to": "format=", "from": "fit()"}
_READING = ("header", "separator", "encoding", "subpattern", "categorical", "missing", "decimal")
_PART = re.compile(
    r'"[^"]*"'  # the user's own text
    rf"|(?P<settings>--set {_SETTING}(?: --set {_SETTING})*)"
    r"|(?:plexa )?train DATA --target (?P<target>.*?)(?= --)"
    r"|plexa list (?P<table>[a-z]+)"
    r"|(?<![\w/.-])--(?P<option>[a-z]+(?:-[a-z]+)*)"
)


def _literal(word: str) -> object:
    return json.loads(word) if re.fullmatch(f"-?{_NUMBER}", word) else word


def _argument(option: str, rest: str) -> tuple[str, int]:
    """The keyword with any value that `rest` starts with, and the length of that value."""
    name = _RENAMED.get(option, option.replace("-", "_") + "=")
    if option == "header" and (value := re.match(r" (yes|no)\b", rest)):
        return f"header={value[1] == 'yes'}", value.end()
    if option in _WORDS and (value := re.match(f" ({_WORDS[option]})", rest)):
        return f'{name}"{value[1]}"', value.end()
    if name.endswith("=") and (value := re.match(rf" ({_NUMBER}(?:,\d+)*)\b", rest)):
        return name + (f"[{value[1]}]" if "," in value[1] else value[1]), value.end()
    return name, 0


def for_python(message: str) -> str:
    parts, at, names_reading, last_end = [], 0, False, -2
    while found := _PART.search(message, at):
        between, end = message[at : found.start()], found.end()
        if found["settings"]:
            pairs = re.findall(_SETTING, found["settings"])
            new = f"settings={json.dumps({name: _literal(value) for name, value in pairs})}"
        elif found["target"]:
            new = f"plexa.train with target={json.dumps(found['target'], ensure_ascii=False)}"
        elif found["table"]:
            table = {"optimizers": "rules", "functions": "activations"}.get(found["table"])
            new = f'plexa.catalog("{table or found["table"]}")'
        elif found["option"]:
            new, length = _argument(found["option"], message[end:])
            names_reading |= found["option"] in (*_READING, "date-order")
            end += length
        else:
            new = found[0]
        is_option = new != found[0]
        parts += [", " if is_option and between == " " and last_end == at else between, new]
        at, last_end = end, end if is_option else -2
    hint = " (plexa.train and plexa.Data take the options for reading)" if names_reading else ""
    return "".join(parts) + message[at:] + hint
