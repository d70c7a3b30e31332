"""Every line that a generator can print, in its final form, with the tests that it must pass.

Where a line stands depends only on the branches around it, so it is laid out once for all settings.
"""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pimviz.analysis.generators.conditions import Expression, nodes
from pimviz.analysis.generators.syntax import Condition, Statement, Syntax
from pimviz.analysis.generators.tokens import Source, tokenize

MAX_LINES = 100_000
"""The most lines that a generator's functions may hold."""
MAX_CASES = 1024
"""The most cases in one switch."""

Exit = Expression | bool
"""Whether a statement leaves its switch: always, never, or when an expression holds."""


@dataclass(frozen=True, eq=False)
class Gate:
    """One test on the way to a line, which passes when `expression` holds. `outer` is the test before it."""

    outer: Gate | None
    expression: Expression
    text: str
    line: int


@dataclass(frozen=True)
class Piece:
    """A line of output: its source `line`, its `text`, its innermost `gate`, and the mnemonics that it calls."""

    line: int
    text: str
    gate: Gate | None
    calls: tuple[str, ...] = ()


@dataclass
class Layout:
    pieces: list[Piece] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)
    """An outer gate comes before those inside it."""
    undecided: dict[int, Condition] = field(default_factory=dict)
    asserts: list[tuple[Gate | None, Condition]] = field(default_factory=list)
    """Each with the gate that it stands behind. Those in an undecided branch are left out: they may never be met."""


@dataclass(frozen=True)
class _Place:
    """Text here is printed behind `gate`, moved left by `shift`; what shares the `head` line stands at `margin`."""

    gate: Gate | None = None
    shift: int = 0
    head: int = 0
    margin: str = ""
    in_switch: bool = False


def lay_out(source: Source, syntax: Syntax) -> Layout:
    writer = _Writer(source, syntax)
    for function in syntax.functions:
        writer.as_written(function, _Place())
        writer.flush()
    return writer.layout


def _obstacle(statement: Statement) -> Condition | None:
    """The first condition that keeps an `if` or a `switch` from being resolved."""
    if statement.kind == "if":
        return next((arm.condition for arm in statement.inner if arm.condition and not arm.condition.expression), None)
    assert statement.condition
    body = statement.inner[0]
    labels = [inner.condition for inner in body.inner if inner.kind == "case" and inner.condition]
    if not statement.condition.expression:
        return statement.condition
    if body.kind != "block" or any(_hides_control(inner, False) for inner in body.inner if not _is_label(inner)):
        return replace(statement.condition, reason="a case or a break of it stands where it cannot be resolved")
    for label in labels:
        if not label.expression or any(node.kind == "name" for node in nodes([label.expression])):
            return replace(statement.condition, reason=f"the value of case {label.text} is not known")
    return None


def _is_label(statement: Statement) -> bool:
    return statement.kind in ("case", "default")


def _hides_control(statement: Statement, undecided: bool) -> bool:
    """Whether a statement in a case holds a label, or a break that is printed as written and so needs its switch."""
    if statement.kind in ("plain", "switch"):
        return False
    if _is_label(statement) or (statement.kind == "break" and undecided):
        return True
    undecided = undecided or (statement.kind == "if" and _obstacle(statement) is not None)
    return any(_hides_control(inner, undecided) for inner in statement.inner)


def _either(exits: Sequence[Exit], line: int) -> Exit:
    if any(one is True for one in exits):
        return True
    flat = [
        part for one in exits if isinstance(one, Expression) for part in (one.operands if one.kind == "||" else [one])
    ]
    return Expression("||", *flat, line=line) if flat else False


def _both(first: Expression, second: Exit) -> Exit:
    return Expression("&&", first, second, line=first.line) if isinstance(second, Expression) else second and first


def _not(exit: Exit) -> Exit:
    return Expression("!", exit, line=exit.line) if isinstance(exit, Expression) else not exit


def _truth(exit: Exit, line: int) -> Expression:
    return exit if isinstance(exit, Expression) else Expression("number", line=line, value=exit)


def _negated(condition: Condition) -> str:
    if condition.text.startswith("!") and condition.text[1:].isidentifier():
        return condition.text[1:]
    return f"!{condition.text}" if condition.text.isidentifier() else f"!({condition.text})"


class _Writer:
    def __init__(self, source: Source, syntax: Syntax) -> None:
        self.source, self.calls, self.call_starts = source, syntax.calls, sorted(syntax.calls)
        self.asserts, self.undecided_spans = syntax.asserts, list[range]()
        self.layout = Layout()
        self.blanks: list[int] = []
        self.span: tuple[int, int, _Place] | None = None
        self.work = 0

    def gate(self, outer: Gate | None, expression: Exit, text: str, line: int) -> Gate:
        self.layout.gates.append(Gate(outer, _truth(expression, line), text, line))
        return self.layout.gates[-1]

    # Statements

    def as_written(self, statement: Statement, place: _Place) -> Exit:
        """Keep the statement's own text, and resolve what is in it."""
        inside = place if statement.kind == "block" else replace(place, in_switch=False)
        if not statement.inner:
            self.text(statement.start, statement.end, place)
            return False
        last, body = self.end_of(statement.inner[-1], statement.end), statement.inner[0]
        if statement.kind != "block" and body.kind in ("if", "switch") and not _obstacle(body):
            self.text(statement.start, body.start, place)
            exit = self.in_braces(body, last, inside)
        else:
            exit = self.sequence(statement.inner, statement.start, last, inside)
        self.text(last, statement.end, place)
        return exit

    def in_braces(self, body: Statement, end: int, place: _Place) -> Exit:
        """A branch that is the whole body of a loop may leave no statement, or several, so it is given braces."""
        first, last = self.source.line_at(body.start), self.source.line_at(body.end)
        margin = self.margin(first, place)
        self.flush()
        self.layout.pieces.append(Piece(first, margin + "{", place.gate))
        exit = self.sequence([body], body.start, end, place)
        self.flush()
        self.layout.pieces.append(Piece(last, margin + "}", place.gate))
        return exit

    def sequence(self, statements: Sequence[Statement], start: int, end: int, place: _Place) -> Exit:
        exits: list[Exit] = []
        for statement in statements:
            self.text(start, statement.start, place)
            exit = self.statement(statement, place)
            start = statement.end
            if exit is not False:
                start = self.end_of(statement, end)
                if statement.kind in ("jump", "block"):
                    self.text(statement.end, start, place)
                exits.append(exit)
                line = self.source.line_at(statement.start)
                place = replace(place, gate=self.gate(place.gate, _not(exit), "the case has not ended", line))
        self.text(start, end, place)
        return _either(exits, self.source.line_at(start))

    def end_of(self, statement: Statement, limit: int) -> int:
        """Where a statement ends, with the comment after it."""
        end = self.source.line_end(statement.end)
        return end if end <= limit and not any(tokenize(self.source.text, statement.end, end)) else statement.end

    def statement(self, statement: Statement, place: _Place) -> Exit:
        if statement.kind == "break" and place.in_switch:
            return True
        if statement.kind not in ("if", "switch"):
            return self.as_written(statement, place) or (statement.kind == "jump" and place.in_switch)
        self.flush()
        self.own_blanks(place.gate)
        obstacle = _obstacle(statement)
        if obstacle:
            self.layout.undecided[obstacle.line] = obstacle
        if statement.kind == "if":
            return self.chain(statement, place)
        return self.undecided(statement, place) if obstacle else self.switch(statement, place)

    def undecided(self, statement: Statement, place: _Place) -> Exit:
        self.undecided_spans.append(range(statement.start, statement.end))
        return self.as_written(statement, place)

    def chain(self, chain: Statement, place: _Place) -> Exit:
        margin = self.margin(self.source.line_at(chain.start), place)
        gate, position = place.gate, chain.start
        exits: list[Exit] = []
        earlier: list[Exit] = []
        for arm in chain.inner:
            condition, body, taken = arm.condition, arm.inner[0], gate
            if condition and not condition.expression:
                # Once it is reached, the chain needs all its branches to stay C++.
                self.flush()
                self.blanks.clear()
                self.undecided(chain, replace(place, gate=gate))
                break
            self.text(position, arm.start, replace(place, gate=gate))
            holds: Exit = True
            if condition and condition.expression:
                holds = condition.expression
                taken = self.gate(gate, holds, condition.text, condition.line)
                if arm is not chain.inner[-1]:
                    gate = self.gate(gate, _not(holds), _negated(condition), condition.line)
            if body.kind == "block":
                statements, start, end, position = body.inner, body.start + 1, body.end - 1, body.end
                self.text(arm.body_start, body.start, replace(place, gate=taken))
            else:
                position = self.end_of(body, len(self.source.text))
                statements, start, end = [body], arm.body_start, position
            exit = self.sequence(statements, start, end, self.moved(replace(place, gate=taken), margin, start, end))
            if exit is not False:
                line = self.source.line_at(arm.start)
                exits.append(_both(_truth(_not(_either(earlier, line)), line), _both(_truth(holds, line), exit)))
            earlier.append(holds)
        return _either(exits, self.source.line_at(chain.start))

    def switch(self, switch: Statement, place: _Place) -> Exit:
        subject, body = switch.condition, switch.inner[0]
        assert subject and subject.expression
        margin = self.margin(self.source.line_at(switch.start), place)
        labels = [index for index, inner in enumerate(body.inner) if _is_label(inner)]
        if len(labels) > MAX_CASES:
            raise self.source.error(f"the switch has more cases than the limit of {MAX_CASES:,}", switch.start)
        equals = {
            index: Expression("==", subject.expression, case.expression, line=subject.line)
            for index in labels
            if (case := body.inner[index].condition) and case.expression
        }
        before = range(
            self.source.line_at(body.start), self.source.line_at(body.inner[labels[0]].start) if labels else 0
        )
        self.blanks += [line for line in before if not self.source.lines[line - 1]]
        falls: Exit = False
        values: list[str] = []
        for index, following in zip(labels, [*labels[1:], len(body.inner)], strict=False):
            label, statements = body.inner[index], body.inner[index + 1 : following]
            line = self.source.line_at(label.start)
            matches = equals.get(index) or _not(_either(list(equals.values()), line))
            live = _truth(_either([falls, matches], line), line)
            values.append(label.condition.text if label.condition else "in no case")
            gate = self.gate(place.gate, live, f"{subject.text} is {' or '.join(values)}", line)
            end = body.inner[following].start if following < len(body.inner) else body.end - 1
            exit = self.case(label, statements, end, replace(place, gate=gate, in_switch=True), margin)
            falls = _both(live, _not(exit))
            if exit is True:
                values = []
        return False

    def case(self, label: Statement, statements: list[Statement], end: int, place: _Place, margin: str) -> Exit:
        if not statements or statements[0].kind != "block":
            return self.sequence(statements, label.end, end, self.moved(place, margin, label.end, end))
        braced, *rest = statements
        start, stop = braced.start + 1, braced.end - 1
        exit = self.sequence(braced.inner, start, stop, self.moved(place, margin, start, stop))
        if exit is not False:
            line = self.source.line_at(stop)
            place = replace(place, gate=self.gate(place.gate, _not(exit), "the case has not ended", line))
        after = self.sequence(rest, braced.end, end, self.moved(place, margin, braced.end, end))
        return _either([exit, after], self.source.line_at(stop))

    # Text

    def margin(self, line: int, place: _Place) -> str:
        """The white space in front of what a line prints."""
        return (
            place.margin if line == place.head else self.source.lines[line - 1][place.shift : self.source.indent(line)]
        )

    def moved(self, place: _Place, margin: str, start: int, end: int) -> _Place:
        """The place of a body, whose first line of its own comes to stand at `margin`."""
        head, shift, stood = self.source.line_at(start), place.shift, len(margin) + place.shift
        for line in range(head + 1, self.source.line_at(end) + 1):
            text, indent = self.source.lines[line - 1], self.source.indent(line)
            content = self.source.starts[line - 1] + indent < end and (text.strip() or indent > stood)
            if content and indent >= stood and "LINT" not in text and not text.startswith("#"):
                shift = indent - len(margin)
                break
        return replace(place, shift=shift, head=head, margin=margin)

    def text(self, start: int, end: int, place: _Place) -> None:
        """Print the source between two offsets. Neighbours are joined first, so that a line stays one line."""
        if self.span and self.span[1] == start and self.span[2].gate is place.gate:
            self.span = (self.span[0], end, self.span[2])
        elif start < end:
            self.flush()
            self.span = (start, end, place)

    def flush(self) -> None:
        if not self.span:
            return
        (start, end, place), self.span = self.span, None
        lines = range(self.source.line_at(start), self.source.line_at(end) + 1)
        self.work += len(lines)
        if self.work > 4 * MAX_LINES or len(self.layout.pieces) + len(lines) > MAX_LINES:
            raise self.source.error(f"the generator is longer than the limit of {MAX_LINES:,} lines", start)
        for line in lines:
            whole, first = self.source.lines[line - 1], self.source.starts[line - 1]
            left, right = max(start, first), min(end, first + len(whole))
            if not whole:
                self.blanks.append(line)
            elif "LINT" not in whole and (text := self.printed(line, left, right, place)) is not None:
                self.own_blanks(place.gate)
                starts = self.call_starts[slice(*(bisect.bisect_left(self.call_starts, at) for at in (left, right)))]
                for at in starts:
                    if at in self.asserts and not any(at in span for span in self.undecided_spans):
                        self.layout.asserts.append((place.gate, self.asserts[at]))
                text = text.replace("&&", "and").replace("||", "or")
                self.layout.pieces.append(Piece(line, text, place.gate, tuple(self.calls[at] for at in starts)))

    def printed(self, line: int, left: int, right: int, place: _Place) -> str | None:
        """What is printed for a part of a line. A comment beside a dropped brace goes with it, unless it runs on."""
        whole, part = self.source.lines[line - 1], self.source.text[left:right]
        if len(part) == len(whole):
            return whole[min(place.shift, self.source.indent(line)) :]
        runs_on = part.lstrip().startswith("/*") and "*/" not in part
        if runs_on or any(tokenize(self.source.text, left, right)):
            return self.margin(line, place) + part.strip()
        return None

    def own_blanks(self, gate: Gate | None) -> None:
        """The empty lines since the last printed one belong to what comes now."""
        self.layout.pieces.extend(Piece(line, "", gate) for line in self.blanks)
        self.blanks.clear()
