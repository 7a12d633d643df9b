"""The commands of `jumpseat`, as the program itself knows them."""

import typer

from jumpseat.cli import app


def flags_by_command(group=None, prefix=""):
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= flags_by_command(command, f"{name} ")
        else:
            found[prefix + name] = {
                flag for option in command.params for flag in option.opts if flag[0] == "-"
            }
    return found
