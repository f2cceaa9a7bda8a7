from stumper._kinds.modality.audit.accuracy import TITLES
from stumper._kinds.modality.audit.results import AuditReport
from stumper._output.console import out, problems, table


def audited(result: AuditReport) -> None:
    problems(result["problems"])
    for notice in result["notices"]:
        out.print(notice, style="yellow")
    table(
        ["Shown", "Accuracy", "95% interval", "Guessing", "Questions"],
        (
            (
                *(TITLES[shown], f"{row['estimate']:.1%}", f"{row['low']:.1%} to {row['high']:.1%}"),
                *(f"{row['chance']:.1%}", row["questions"]),
            )
            for shown, row in result["accuracy"].items()
        ),
    )
    for sentence in result["conclusions"]:
        out.print(sentence)
    in_the_whole = {shortcut["name"] for shortcut in result["shortcuts"] if not shortcut["column"]}
    for shortcut in result["shortcuts"]:
        if not shortcut["column"] or shortcut["name"] not in in_the_whole:
            out.print(f"Shortcut: {shortcut['detail']}")
    if not result["shortcuts"]:
        out.print("No shortcut was found.")
    out.print(f"Questions that give themselves away: {len(result['giveaways'])}.")
    if used := result["usage"]:
        cost = "" if used["cost"] is None else f" Cost: {used['cost']:.2f}."
        out.print(
            f"Calls: {used['calls']:,}. Tokens: {used['input_tokens'] + used['output_tokens']:,}.{cost}"
        )
    out.print(f"The report is {result['report']}. To check it with people, run:")
    for command in result["commands"]:
        out.print(f"  {command}")
