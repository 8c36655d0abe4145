"""What a person must settle before a table can be read. They are all asked at once."""

from edgegas.errors import EdgegasError, UsageError


class Questions:
    def __init__(self) -> None:
        self._asked: dict[str, tuple[str, str]] = {}

    def ask(self, question: str, option: str, likely_answer: str) -> None:
        self._asked[option] = (question, likely_answer)

    def __bool__(self) -> bool:
        return bool(self._asked)

    def require_none(self) -> None:
        if self._asked:
            message = ". Also, ".join(question for question, _ in self._asked.values())
            words = [
                word for option, (_, answer) in self._asked.items() for word in (option, answer)
            ]
            kind = UsageError if "--time-unit" in self._asked else EdgegasError
            raise kind(f"{message}.", words)
