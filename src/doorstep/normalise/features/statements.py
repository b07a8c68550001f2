"""What a text states. Most of its sentences have no telling word, and are not parsed."""

from functools import lru_cache
from itertools import accumulate, compress

from doorstep.normalise.features.phrases import DATE, WORD, Phrases
from doorstep.normalise.features.sentence import Kind, Sentence, Statement
from doorstep.normalise.terms import flatten

_LONGEST_SENTENCE = 60  # words on each side of the one that tells
_STOPS = frozenset(".!?;\n|•。।؟")


@lru_cache(maxsize=1024)  # titles and facts repeat, and a page's listing is finished twice
def statements(text: str, kind: Kind, phrases: Phrases) -> tuple[Statement, ...]:
    parts = WORD.split(flatten(text))
    words = parts[1::2]
    telling = list(compress(range(len(words)), map(phrases.is_telling.__getitem__, words)))
    if not telling:
        return ()
    ends = list(accumulate(map(len, parts)))
    found: list[Statement] = []
    done = 0
    for at in telling:
        if at >= done:
            places, done = _sentence(words, at, done, phrases)
            if done < len(words) and words[done] in "?؟" and not words[done - 1][0].isdigit():
                continue  # a question states nothing, but after a figure the mark is a garbled €
            if phrases.may_be_in(said := [words[place] for place in places]):
                spans = [(ends[2 * place], ends[2 * place + 1]) for place in places]
                found += Sentence(text, said, spans, kind, phrases).statements()
    return tuple(found)


def _sentence(words: list[str], at: int, least: int, phrases: Phrases) -> tuple[list[int], int]:
    """The places of the words in the sentence around one, and where the next sentence starts."""

    def is_stop(place: int) -> bool:
        if words[place] == "\n" and words[place - 1] == ":":  # a value on the line below its label
            return False
        if words[place - 1].isdigit() and DATE in phrases.keys[words[min(place + 1, len(words) - 1)]]:
            return words[place] != "."  # `30. Juni`
        return words[place] != "." or words[place - 1] not in phrases.abbreviations

    start, stop, most = at, at + 1, min(len(words), at + _LONGEST_SENTENCE)
    least = max(least, at - _LONGEST_SENTENCE)
    while start > least and not (words[start - 1] in _STOPS and is_stop(start - 1)):
        start -= 1
    while stop < most and not (words[stop] in _STOPS and is_stop(stop)):
        stop += 1
    return [place for place in range(start, stop) if words[place] not in _STOPS], stop
