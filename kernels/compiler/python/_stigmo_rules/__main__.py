"""How the C++ library translates a rule's file: python FOLDER_OF_THIS_PACKAGE FILE NAME OUTPUT.

OUTPUT gets the fingerprint, the class's name, its place, the header, and the path of each module that FILE
has imported, with NULs between them.
"""

import os
import sys
from pathlib import Path
from typing import NoReturn


def _refuse_other_names(name: str) -> NoReturn:
    raise AttributeError(
        f"a rule's file cannot use stigmo.{name}, only the names for rules; "
        'put the code that runs worlds under `if __name__ == "__main__":`'
    )


def main(file: str, name: str, output: str) -> int:
    # Python has put this folder first, where its modules would hide those of the same names.
    sys.path[0] = str(Path(__file__).parents[1])
    sys.dont_write_bytecode = False  # this copy lies in Stigmo's cache, and loads faster once compiled
    import _stigmo_rules
    from _stigmo_rules.program import translate
    from _stigmo_rules.rule_file import load_rule
    from _stigmo_rules.source import Refusal

    sys.dont_write_bytecode = True  # leaves the user's folder as it is
    stand_in = type(sys)("stigmo")
    vars(stand_in).update({each: getattr(_stigmo_rules, each) for each in _stigmo_rules.__all__})
    vars(stand_in).update(__all__=_stigmo_rules.__all__, __getattr__=_refuse_other_names)
    sys.modules["stigmo"] = stand_in
    own_modules = set(sys.modules)
    try:
        made = translate(load_rule(Path(file), name))
    except Refusal as refusal:
        sys.stdout.flush()
        print(refusal, file=sys.stderr)
        return 2
    parts = [str(made.fingerprint), made.name, made.place, made.text]
    files = [getattr(sys.modules[each], "__file__", None) for each in sys.modules.keys() - own_modules]
    imports = [os.fsencode(each) for each in files if isinstance(each, str)]
    Path(output).write_bytes(b"\0".join([part.encode(errors="replace") for part in parts] + imports))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
