"""Finding the program in a crontab's command line, to name a task after it. A wrong guess changes only the name."""

import re

_LONGEST_COMMAND = 2000
_LONGEST_NAME = 60

_REDIRECTION = re.compile(r"[\d&]?>>?&? ?[^\s;&|]+|< ?[^\s;&|]+")
_INLINE_CODE = re.compile(r"""(?:(?<=perl -e)|(?<=python -c)|(?<=python3 -c)) +(?:'[^']*'|"[^"]*")""")
_SEPARATOR = re.compile(r"&&|\|\||[;|(){}]")
_PREPARES = re.compile(
    r"cd|test|\[\[?|\.|source|export|set|sleep|umask|ulimit|command|which|if|fi|else|true|echo|date|mkdir"
)
_WRAPS = re.compile(
    r"then|exec|env|sudo|nice|ionice|nohup|time|timeout|chronic|cronic|flock|lockf|setlock|run-one|run-with-lockfile"
    r"|run-parts|bundle|(?:ba|da|k|z)?sh|(?:python|php|perl|ruby|node|java)[\d.]*|Rscript"
)
_NO_PROGRAM = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?|.*\.(?:lock|lck|pid)|.*/lock/.*")
_SCRIPT_SUFFIX = re.compile(r"\.(?:sh|bash|py|pl|php|rb|js|jar|R)$")
_PLAIN_WORD = re.compile(r"[a-z_][a-z0-9_:-]{1,30}")
_TAKES_A_PATH = re.compile(r"find|rm|cp|mv|cat|touch|rsync|curl|wget|tar|gzip|chmod|chown|logrotate|make|git|docker")


def has_user_column(commands: list[str]) -> bool:
    """Whether these are a system crontab's lines, which name a user before each command."""
    starts = [command.split(maxsplit=2)[:2] for command in commands]
    if not all(len(words) == 2 and _could_be_user(words[0]) and not words[1].startswith("-") for words in starts):
        return False
    return any(user == "root" or "/" in word or _is_known(word) for user, word in starts)


def _could_be_user(word: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_{$%][\w.{}%$-]*", word)) and not (_is_known(word) or _SCRIPT_SUFFIX.search(word))


def _is_known(word: str) -> bool:
    return any(pattern.fullmatch(word) for pattern in (_PREPARES, _WRAPS, _TAKES_A_PATH))


def program_of(command: str, *, with_user: bool) -> tuple[str, str]:
    """The program that does the work, and its first argument if that is a plain word such as a subcommand."""
    command = command.split(maxsplit=1)[1] if with_user else command
    command = _INLINE_CODE.sub(" ", command[:_LONGEST_COMMAND])
    command = re.sub(r"""["'`]| #.*""", " ", _REDIRECTION.sub(" ", command))
    fallback = ""
    for part in _SEPARATOR.split(command):
        words = [word for word in part.split() if not _NO_PROGRAM.fullmatch(word)]
        for index, word in enumerate(words):
            program = word.rstrip("/").rpartition("/")[2]
            name = re.sub(r"[^\w.-]+", "_", _SCRIPT_SUFFIX.sub("", program)).strip("_.-")[:_LONGEST_NAME]
            fallback = fallback or name
            if _PREPARES.fullmatch(program):
                break
            if name and not _WRAPS.fullmatch(program):
                following = part.partition(word)[2].split()[:1] if index + 1 < len(words) else []
                return name, "".join(each for each in following if _PLAIN_WORD.fullmatch(each))
    return fallback or "job", ""
