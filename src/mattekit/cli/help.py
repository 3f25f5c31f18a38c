"""Help in groups. typer groups options only through rich, whose import would double the time that help takes."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand


class GroupedHelp(TyperCommand):
    """Lists each option under its `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                otherwise = "Arguments" if parameter.param_type_name == "argument" else "Help"
                panel = getattr(parameter, "rich_help_panel", None)
                groups[panel if isinstance(panel, str) else otherwise].append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)
