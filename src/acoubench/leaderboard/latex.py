"""Tables as LaTeX."""

from . import notes
from .cells import format_ranking, to_single_line
from .table import RankingTable

ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "–": "--",
    }
)


def format_latex_ranking(table: RankingTable) -> str:
    """Format the headline columns, with the notes as the caption."""
    cells = format_ranking(table, table.headline, notes.get_flagged_models(table, table.headline))
    caption = [f"{table.title}.", notes.format_conditions(table), notes.format_method(table)]
    caption += notes.list_warnings(table, table.headline) + notes.list_caveats(table.headline)
    return format_latex_table(cells, " ".join(caption), name_column=1)


def format_latex_table(cells: list[list[str]], caption: str, name_column: int = 0) -> str:
    """Align every column to the right, except the column `name_column`."""
    header, *rows = map(_format_row, cells)
    alignment = "".join("l" if index == name_column else "r" for index in range(len(cells[0])))
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_escape_latex(caption)}}}",
        r"\begin{adjustbox}{max width=\textwidth}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _format_row(cells: list[str]) -> str:
    line = " & ".join(map(_escape_latex, cells)) + r" \\"
    # The preceding `\\` would parse a leading [ or * as its argument.
    return "{}" + line if line.lstrip().startswith(("[", "*")) else line


def _escape_latex(text: str) -> str:
    return to_single_line(text).translate(ESCAPES)
