def table(*rows: list[str]) -> None:
    """Print them as Markdown. The first is the heading."""
    lines = [f"| {' | '.join(row)} |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n", flush=True)
