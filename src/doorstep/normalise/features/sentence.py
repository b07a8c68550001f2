"""What a sentence states of each subject, going by the cue words around the phrase that names it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from doorstep.model.scams import SIGNS
from doorstep.normalise.features.phrases import DATE, Phrase, Phrases

Kind = Literal["fact", "title", "prose"]

_BREAKS = ("comma", "dash", "colon", "but")
_OUTDOORS = ("balcony", "garden", "parking")  # these may be shared, or merely close by
_GROUPS = ("students_only", "seniors_only")
_PASSED = ("filler", "own")
_NEGATIVE = {"no", "denial", "absent", "refused", "excluded"}
_IN_A_LABEL = {*_PASSED, "allowed", "included", "only", "or", "and", "names", "topics", "places"}


class Statement(NamedTuple):
    subject: str
    value: bool | None  # None: the advert leaves it open, as in `part furnished`
    name: str  # the words that named the subject
    text: str
    kind: Kind
    start: int  # of the words that decided, in characters
    end: int
    is_implied: bool  # it counts only where nothing is said outright

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]


class Verdict(NamedTuple):
    value: bool | None
    cue: int  # the phrase that helped to decide
    negation: int | None = None
    is_implied: bool = False


class Sentence:
    """One sentence, cut into phrases, and what it says of each feature.

    `words` are flattened, and `spans` are their places in `text`. `at` is always a phrase's number.
    """

    def __init__(
        self, text: str, words: list[str], spans: list[tuple[int, int]], kind: Kind, phrases: Phrases
    ) -> None:
        self.text, self.words, self.spans, self.kind, self.phrases = text, words, spans, kind, phrases
        self.cut = list(phrases.cut(words))
        self.roles = [phrase.role for phrase in self.cut]
        self.scale = 3 if max(map(len, words)) < 5 and max(words) > "\u0e00" else 1  # a word per character

    def statements(self) -> Iterator[Statement]:
        for at, phrase in enumerate(self.cut):
            if phrase.subject and phrase.role != "none" and (verdict := self._judge(at, phrase)):
                used = [self.cut[n] for n in (at, verdict.cue, verdict.negation) if n is not None]
                start, end = min(one.start for one in used), max(one.end for one in used)
                name = " ".join(self.words[phrase.start : phrase.end])
                span = self.spans[start][0], self.spans[end - 1][1]
                yield Statement(
                    phrase.subject, verdict.value, name, self.text, self.kind, *span, verdict.is_implied
                )

    def _judge(self, at: int, phrase: Phrase) -> Verdict | None:
        if phrase.subject in SIGNS:
            return None if self._is_disowned(at, phrase) else Verdict(True, at)
        if phrase.subject == "available_until":
            return Verdict(True, at) if self._is_before_a_date(phrase) else None
        if phrase.subject == "total_cost" or phrase.role == "unsure":
            return Verdict(None, at)
        if phrase.role == "headline" and self.kind == "prose":
            return None
        if phrase.subject == "wanted" and self.kind == "fact" and phrase.end - phrase.start > 1:
            return None  # `Looking for a flat` on a page is the portal's own prompt
        if phrase.role == "places" and self._is_in_a_name(at):
            return None
        if phrase.subject not in ("wanted", "swap") and any(map(_opens_a_wish, self.cut[:at])):
            return None
        if phrase.subject in _GROUPS and self._is_one_of_several(at):
            return None
        if phrase.role != "denial" and phrase.subject in _OUTDOORS and self._is_elsewhere(at):
            return None
        answer = self._answer(at)
        if answer and not answer.value:
            label = self.roles[at : answer.cue]
            is_negative = self._negation(at) is not None or not _NEGATIVE.isdisjoint(label)
            return None if answer.value is None or is_negative else answer  # `No pets: no` is not yet a yes
        if phrase.role == "denial":
            return Verdict(False, at)
        if phrase.role == "topics":
            return self._topic(at, phrase.subject, answer)
        return self._named(at, phrase.subject)

    def _is_disowned(self, at: int, sign: Phrase) -> bool:
        """Whether a sentence denies a sign of a scam, or warns of it.

        `We never ask you to pay before a viewing`, `Western Union is not accepted`, `beware of ...`.
        """
        if "caution" in self.roles or self._role(self._next(at, -1, ("filler",))) == "near":
            return True
        last = max(place for place, one in enumerate(self.cut) if one.start < sign.end)
        if sign.subject == "no_viewing":  # its own words deny
            return False
        following = self._nearest(last, 1, ("no", "absent", "refused"), 3, (*_BREAKS, "and"))
        if following is not None and (
            self.roles[following] != "no" or self._role(self._next(following, 1, _PASSED)) in ("allowed", "")
        ):
            return True
        for place in range(last, -1, -1):
            role = self.roles[place]
            if role == "no" and not self._is_about_a_feature(place):
                return True
            if place < at and role in (*_BREAKS, "and"):
                is_in_a_list = place > 0 and self.cut[place - 1].subject == sign.subject
                if not is_in_a_list and self.words[self.cut[place].start] != "(":
                    break
        return False

    def _is_about_a_feature(self, negation: int) -> bool:
        denied = self._next(negation, 1, _PASSED)
        return denied < len(self.cut) and self.cut[denied].subject not in ("", *SIGNS)

    def _named(self, at: int, subject: str) -> Verdict | None:
        """The verdict on a feature whose name alone says yes, as `Balcony` does. A cue may deny it."""
        if (cue := self._negation(at)) is not None:
            return Verdict(False, cue)
        following = self._next(at, 1, (*_PASSED, "colon", "dash"))
        if self._role(following) in ("absent", "refused"):
            return Verdict(False, following)
        if self._role(following) == "no":
            denied = self._next(following, 1, _PASSED)
            if self._role(denied) in ("allowed", "included", "yes", "comma", ""):
                return Verdict(False, denied if self._role(denied) not in ("comma", "") else following)
        is_open = self._nearest(at, -1, ("maybe",), 4) is not None or self._nearest(at, 1, ("maybe",), 4)
        # A parking space that can be rented with the home is one that the renter can have.
        return None if is_open and subject != "parking" else Verdict(True, at)

    def _topic(self, at: int, subject: str, yes: Verdict | None) -> Verdict | None:
        """The verdict on a subject whose name alone says nothing, such as `Pets`.

        It takes `allowed`, `no` or the like, or the answer `yes`.
        """
        denying: tuple[str, ...]
        if subject == "bills_included":
            granting, denying = ("included",), ("excluded",)
            if self._role(added := self._next(at, -1, (*_PASSED, "figure"))) == "plus":
                return Verdict(False, added)
        else:
            granting, denying = ("only",) if subject in _GROUPS else ("allowed",), ("refused", "absent")
        cue = self._deciding(at, (*granting, *denying, "maybe"), 2 if subject in _GROUPS else 6)
        if cue is not None and cue > at and not yes and self._is_left_unanswered(at, cue):
            return None
        negation = self._negation(at, in_list=cue is None)
        if cue is None:
            if subject == "bills_included":  # a sum of their own is not part of the rent
                sum_at = self._next(at, 1, ("filler", "colon", "dash"))
                is_priced = self._role(sum_at) == "figure" and self.words[self.cut[sum_at].start].strip("0.,")
                return Verdict(False, sum_at, is_implied=True) if is_priced and negation is None else None
            if negation is not None:
                return Verdict(False, negation)
            return None if subject in _GROUPS else yes
        if negation is None:
            negation = self._negation(cue)
        if negation is None and "no" in self.roles[at:cue]:
            negation = cue
        if negation is not None:
            return None if self.roles[cue] in denying else Verdict(False, cue, min(negation, at))
        return None if self.roles[cue] == "maybe" else Verdict(self.roles[cue] in granting, cue)

    def _is_left_unanswered(self, at: int, cue: int) -> bool:
        """Whether the cue is part of a label (`Pets allowed: ask`) or of a sum (`bills 90 incl. gas`)."""
        is_label = self.kind == "fact" and "colon" not in self.roles[:cue] and "colon" in self.roles[cue:]
        return is_label or (
            self.roles[cue] == "included" and self._role(self._next(at, 1, ("filler", "colon"))) == "figure"
        )

    def _deciding(self, at: int, roles: tuple[str, ...], reach: int) -> int | None:
        """The nearer of the cues on either side. A word in a list shares the list's cue."""
        breaks: tuple[str, ...] = ("comma", "but")
        for _ in range(2):
            found = (self._nearest(at, step, roles, reach, breaks) for step in (1, -1))
            if cues := [cue for cue in found if cue is not None]:
                return min(cues, key=lambda cue: abs(cue - at))
            beside = {self._role(self._next(at, step, ("filler",))) for step in (1, -1)}
            if not beside <= {"comma", "and", "or", "colon", ""}:
                break
            breaks, reach = ("but",), reach * 2
        return None

    def _answer(self, at: int) -> Verdict | None:
        """What follows a label: `Pets allowed: no`, `Lift - yes`, `Parking spaces: 0`."""
        colon = self._nearest(at, 1, ("colon", "dash"), 5 if self.kind == "fact" else 3, ("comma", "but"))
        if colon is not None and self.kind != "fact" and not set(self.roles[at + 1 : colon]) <= _IN_A_LABEL:
            colon = None
        place = at + 1 if colon is None else colon + 1
        role, is_last = self._role(place), self._role(place + 1) in ("", "comma", "dash")
        is_labelled = colon is not None and self.roles[colon] == "colon"
        is_denied = is_labelled and role == "denial" and self.cut[place].subject == self.cut[at].subject
        if (
            role == "yes"
            or (role == "no" and (is_last or is_labelled))
            or (role == "absent" and is_labelled)
            or is_denied
        ):
            return Verdict(role == "yes", place)
        if is_labelled and role == "figure" and is_last:
            figure = self.words[self.cut[place].start]
            return Verdict(figure == "1", place) if figure == "1" or not figure.strip("0.,") else None
        is_blank = self.kind == "fact" and is_labelled and role in ("", "dash")
        return Verdict(None, at) if is_blank or (is_labelled and role == "unknown") else None

    def _negation(self, at: int, *, in_list: bool = False) -> int | None:
        """The `no` that governs a phrase: in `no smokers or pets`, but not in `no fees, garden`."""
        spare = 5 * self.scale if in_list and self._role(at - 1) in ("comma", "and") else 0
        for place in range(at - 1, -1, -1):
            role = self.roles[place]
            if role == "no":
                is_answer = place > 1 and self.roles[place - 1] == "colon" and self.cut[place - 2].subject
                return None if is_answer else place
            if role == "absent" and self._role(self._next(place, -1, _PASSED)) in ("", "comma", "but"):
                return place
            if role == "or" or (role == "and" and place == at - 1 > 0 and self.cut[place - 1].subject):
                spare = 3 * self.scale if role == "or" else max(spare, 1)
            elif spare and (self.cut[place].subject or role in ("word", "comma", "and")):
                spare -= 1
            elif role not in (*_PASSED, "allowed", "included", "only", "maybe"):
                break
        return None

    def _is_elsewhere(self, at: int) -> bool:
        """Whether a feature is not the home's own: `shared garden`, `close to a garden`, `parking nearby`."""
        if self._role(self._next(at, -1, ("filler",))) == "own" or self._role(at + 1) == "own":
            return False
        breaks = (*_BREAKS, "with", "and", "own")
        if self._nearest(at, -1, ("shared",), 2, breaks) is not None:
            return True
        if self._nearest(at, -1, ("near",), 4, (*_BREAKS, "with", "own")) is not None:
            return True
        following = self._next(at, 1, ("filler", "colon", "allowed", "yes"))
        if self._role(following) == "comma" and self.words[self.cut[following].start] == "(":
            following += 1
        return self._role(following) in ("shared", "nearby")

    def _is_one_of_several(self, at: int) -> bool:
        """Whether a group is listed with another, as in `only students or young professionals`."""
        return any(
            self._role(joint := self._next(at, step, ("filler",))) in (("or", "and") if step > 0 else ("or",))
            and self._role(self._next(joint, step, ("filler", "or", "and"))) == "word"
            for step in (1, -1)
        )

    def _is_in_a_name(self, at: int) -> bool:
        """Whether a word is part of a name, such as `Covent Garden` or `Jardim Paulista`.

        It has a capital, and so has an unknown word beside it.
        """

        def is_capitalised(place: int) -> bool:
            start, end = self.spans[self.cut[place].start]
            return self.text[start:end].istitle()

        beside = (self._next(at, -1, ()), self._next(at, 1, ("filler",)))
        return is_capitalised(at) and any(self._role(n) == "word" and is_capitalised(n) for n in beside)

    def _is_before_a_date(self, phrase: Phrase) -> bool:
        for word in self.words[phrase.end : phrase.end + 5]:
            if DATE in self.phrases.keys[word]:
                return True
            if len(word) > 4:
                break
        return False

    def _role(self, at: int) -> str:
        return self.roles[at] if 0 <= at < len(self.roles) else ""

    def _next(self, at: int, step: int, passing: tuple[str, ...]) -> int:
        at += step
        while self._role(at) in passing:
            at += step
        return at

    def _nearest(
        self,
        at: int,
        step: int,
        roles: tuple[str, ...],
        reach: int,
        breaks: tuple[str, ...] = ("comma", "but"),
    ) -> int | None:
        """The nearest phrase on one side with one of the roles, within reach and before any break.

        Fillers are not counted towards the reach.
        """
        reach *= self.scale
        while reach and (role := self._role(at := at + step)):
            if role in roles:
                return at
            if role in breaks:
                break
            reach -= role != "filler"
        return None


def _opens_a_wish(phrase: Phrase) -> bool:
    return phrase.role == "seeking" or (phrase.subject == "wanted" and phrase.role == "names")
