"""Import problem messages that carry a stable code."""

from typing import Self


class CodedMessage(str):
    """A message with a `code`, like Django REST framework's `ErrorDetail`.

    `code` and `value` are stored, and identify a problem across imports, so the text can be
    reworded but they must not change. `value` joins the positional arguments of `template`;
    keyword arguments, such as a limit, only appear in the text.

    Advice that names a command-line option must follow the last semicolon of the text, where
    the admin replaces it by `code`.
    """

    code: str
    value: str

    def __new__(cls, code: str, template: str, *values: object, **context: object) -> Self:
        message = super().__new__(cls, template.format(*values, **context))
        message.code, message.value = code, " | ".join(map(str, values))
        return message

    def __getnewargs__(self) -> tuple[str, str, str]:  # type: ignore[override]
        return self.code, "{}", self[:]  # Unpickling then restores `value` from `__dict__`.

    def __str__(self) -> Self:
        """Keep the code through `str(error)`."""
        return self


def get_code_and_value(message: str) -> tuple[str, str]:
    """A plain `str`, such as a library's error, has the code "other" and itself as its value."""
    if isinstance(message, CodedMessage):
        return message.code, message.value
    return "other", message


def replace_text(message: str, text: str) -> CodedMessage:
    """Return `text` with the code and value of `message`."""
    code, value = get_code_and_value(message)
    return CodedMessage(code, "{text}", value, text=text)
