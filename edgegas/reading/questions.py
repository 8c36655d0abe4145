"""What a person must settle before a table can be read. They are all asked at once."""

from edgegas.errors import EdgegasError, UsageError


class Questions:
    def __init__(self) -> None:
        self._asked: dict[str, tuple[str, str | None]] = {}

    def ask(self, question: str, option: str, likely_answer: str | None) -> None:
        """With no likely answer, no command is suggested."""
        self._asked[option] = (question, likely_answer)

    def __bool__(self) -> bool:
        return bool(self._asked)

    def require_none(self) -> None:
        if self._asked:
            message = ". Also, ".join(question for question, _ in self._asked.values())
            answers = [(option, answer or "") for option, (_, answer) in self._asked.items()]
            words = [word for pair in answers for word in pair]
            kind = UsageError if "--time-unit" in self._asked else EdgegasError
            raise kind(f"{message}.", words if all(words) else ())
