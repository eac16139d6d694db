def format_count(number: int, noun: str) -> str:
    """Return "1 paper" or "1,200 papers". The plural of `noun` must end in an added s."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
