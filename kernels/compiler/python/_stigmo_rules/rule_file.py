"""Runs a file of rules as a module, and finds one of them."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from .declaration import declaration_of
from .source import Refusal, suggestion


def load_rule(file: Path, name: str) -> type:
    """`name` is needed only if the file declares several rules. The file can import those beside it."""
    file = file.absolute()
    module_name = "stigmo_rule_file"
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(file)
    sys.path.insert(0, str(file.parent))
    try:
        exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [frame for frame in frames if Path(frame.filename).parent != Path(__file__).parent]
        report = "".join(traceback.format_list(own) + traceback.format_exception_only(error))
        raise Refusal(f"Python cannot run it:\n{report.rstrip()}") from None
    rules = {value.__name__: value for value in vars(module).values() if declaration_of(value)}
    own_rules = [rule for rule in rules.values() if rule.__module__ == module_name] or [*rules.values()]
    if not rules:
        raise Refusal("it has no class with @stigmo.agent or @stigmo.cell_rule")
    if not name and len(own_rules) > 1:
        raise Refusal(f"it declares several rules, so name one, such as {own_rules[0].__name__}")
    if name and name not in rules:
        raise Refusal(f"it has no rule {name}" + (suggestion(name, rules) or f"; it has {', '.join(rules)}"))
    found: type = rules[name] if name else own_rules[0]
    return found
