"""The check on a labelled fact, such as `balcony` or `floor>=2`, as SQL and in memory."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Double, cast, exists, func
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from doorstep.normalise.words import answers_in_any_language
from doorstep.search.filters import Rule
from doorstep.search.outcomes import Candidate, Condition, Outcomes, Query, Verdict, between, between_sql
from doorstep.search.terms import ascii_lower, in_any_case
from doorstep.search.values import NUMERIC_FACTS, WORDED_FACTS, AttributeTest, read_attribute
from doorstep.store.schema.columns import Key

# The databases spell a JSON boolean differently.
_ANSWERS = {"true": "yes", "1": "yes", "yes": "yes", "false": "no", "0": "no", "no": "no"}
_AFTER_A_WORD = ",.!;:"


def attribute_sql(query: Query, _: Rule, text: str) -> Outcomes:
    table, test = query.table, read_attribute(text)
    if test.name in NUMERIC_FACTS:
        return between_sql(cast(table.c[test.name], Double), *_number_range(test))
    whole, first = _spellings(test.values or ("no",))

    def suits(value: ColumnElement[Any]) -> Condition:
        spelt = func.lower(cast(value, Key))
        says = spelt.in_(sorted(whole)) | func.rtrim(_FirstWord(spelt), _AFTER_A_WORD).in_(sorted(first))
        return says if test.values else ~says

    if test.name in WORDED_FACTS:
        return Outcomes(suits(table.c[test.name]), table.c[test.name].is_(None))
    entries = _Entries(query.members.c.attributes).table_valued("key", "value")
    named = func.lower(cast(entries.c.key, Key)).in_(sorted(_labels(test.name)))
    stated = exists().select_from(entries).where(named).correlate_except(entries)
    return Outcomes(query.any_listing(stated.where(suits(entries.c.value))), ~query.any_listing(stated))


def attribute(candidate: Candidate, _: Rule, text: str) -> Verdict:
    test = read_attribute(text)
    if test.name in NUMERIC_FACTS:
        return between(candidate.facts.get(test.name), *_number_range(test))
    if test.name in WORDED_FACTS:
        stated = [value for value in [candidate.facts.get(test.name)] if value is not None]
    else:
        labels = _labels(test.name)
        entries = (entry for listing in candidate.listings for entry in listing["attributes"].items())
        stated = [value for label, value in entries if ascii_lower(label) in labels]
    if not stated:
        return None
    whole, first = _spellings(test.values or ("no",))
    spelt = (ascii_lower(str(value)) for value in stated)
    says = (one in whole or one.partition(" ")[0].rstrip(_AFTER_A_WORD) in first for one in spelt)
    return any(says) if test.values else not all(says)


def _number_range(test: AttributeTest) -> tuple[float | None, float | None]:
    number = float(test.values[0])
    return None if test.operator == "<=" else number, None if test.operator == ">=" else number


def _labels(name: str) -> set[str]:
    return _in_any_case([name, name.replace("_", " "), name.replace(" ", "_")])


@lru_cache(maxsize=1024)
def _spellings(values: tuple[str, ...]) -> tuple[set[str], set[str]]:
    """What a value may be, and what may be its first word: "no" is also "Nein, keine Hunde"."""
    meant = {_ANSWERS[value.lower()] for value in values if value.lower() in _ANSWERS}
    answers = _in_any_case(phrase for meaning in meant for phrase in answers_in_any_language(meaning))
    # A letter or a digit is an answer only by itself.
    return _in_any_case(values) | answers, {one for one in answers if len(one) > 1 or not one.isascii()}


def _in_any_case(texts: Iterable[str]) -> set[str]:
    return set().union(*map(in_any_case, texts))


class _Entries(FunctionElement[Any]):
    """The keys and values of a JSON object, as rows."""

    inherit_cache = True


class _FirstWord(FunctionElement[str]):
    inherit_cache = True


@compiles(_Entries)
def _entries_sql(element: _Entries, compiler: SQLCompiler, **options: Any) -> str:
    name = "json_each" if compiler.dialect.name == "sqlite" else "json_each_text"
    return f"{name}({compiler.process(element.clauses, **options)})"


@compiles(_FirstWord)
def _first_word_sql(element: _FirstWord, compiler: SQLCompiler, **options: Any) -> str:
    text = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"substr({text}, 1, instr({text} || ' ', ' ') - 1)"
    return f"split_part({text}, ' ', 1)"
