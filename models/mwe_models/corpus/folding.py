"""Words as they are looked up."""

import unicodedata

# Polish letters, by what is typed for them in haste.
WITH_DIACRITICS = {"a": "ą", "c": "ć", "e": "ę", "l": "ł", "n": "ń", "o": "ó", "s": "ś", "z": "żź"}
WITHOUT_DIACRITICS = str.maketrans("ąćęłńóśźżĄĆĘŁŃÓŚŹŻ", "acelnoszzACELNOSZZ")


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\N{SOFT HYPHEN}", ""))


def cased_like(word: str, model: str) -> str:
    """A lower-case word, with a capital wherever another of its length has one."""
    return "".join(new.upper() if old.isupper() else new for old, new in zip(model, word, strict=True))


def is_mark(form: str) -> bool:
    return not (form.isalnum() or any(map(str.isalnum, form)))


def fold(text: str) -> str:
    """A word as it is looked up. Stored models depend on this."""
    if text.isascii():
        return text.strip().lower()
    return composed(text.casefold()).strip()


def fold_all(texts: list[str]) -> list[str]:
    """`fold` of each, in a few calls of C."""
    joined = "\n".join(texts)
    folded = (joined.lower() if joined.isascii() else composed(joined.casefold())).split("\n")
    return list(map(str.strip, folded)) if len(folded) == len(texts) else list(map(fold, texts))
