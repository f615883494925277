"""What the SQL that is sent on one connection does, with its transactions and temporary tables taken into account."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from holdfire.evidence.intents.intent import Intent, unreadable
from holdfire.evidence.intents.sql_effects import ORDER, UNKNOWN, Change, changes_of
from holdfire.evidence.intents.sql_tokens import LONGEST_SQL, Dialect, split, tokens
from holdfire.evidence.intents.values import COMPUTED, HOLES, NUMBERS, SETTINGS, excerpt, shown
from holdfire.evidence.sessions import Statement

_MOST_STATEMENTS = 2000
_MODES = r"( ,| ISOLATION LEVEL (SERIALIZABLE|REPEATABLE READ|READ (UN)?COMMITTED)| READ (ONLY|WRITE))*"
# One that the server refuses opens no transaction, so these are strict.
_BEGINS = {
    "postgres": re.compile(rf"(BEGIN( WORK| TRANSACTION)?|START TRANSACTION){_MODES}"),
    "mysql": re.compile(r"BEGIN( WORK)?|START TRANSACTION( READ (ONLY|WRITE))?"),
    "sqlite": re.compile(r"BEGIN( DEFERRED| IMMEDIATE| EXCLUSIVE)?( TRANSACTION)?"),
}
_ROLLS_BACK = re.compile(r"(ROLLBACK|ABORT)( WORK| TRANSACTION)?")
_COMMITS = re.compile(r"(COMMIT|END|PREPARE TRANSACTION)\b")
_KEEPS_A_MYSQL_TRANSACTION = re.compile(r"(SELECT|WITH|INSERT|UPDATE|DELETE|REPLACE|SHOW|EXPLAIN|DESC|DESCRIBE)\b")
_HIDES_TEMPORARY_TABLES = re.compile(
    r"(ROLLBACK|ABORT|DISCARD|USE)\b|ALTER .* RENAME |SET .*(SEARCH_PATH|SCHEMA)|.*SET_CONFIG"
)
_HOLE = "unknown_value"


def intent_of_sql(texts: Iterable[str], dialect: Dialect = "postgres", host: str | None = None) -> Intent:
    """Each text holds any number of whole statements."""
    connection, room = _Connection(dialect), LONGEST_SQL
    for text in texts:
        room -= len(text) + 1
        statements = split(text, dialect) if room >= 0 else []
        for statement in statements[: _MOST_STATEMENTS - len(connection.sent)]:
            connection.send(statement)
        if room < 0 or len(connection.sent) >= _MOST_STATEMENTS:
            return connection.intent(host) + unreadable("more SQL than can be read")
    return connection.intent(host)


@dataclass
class _Connection:
    dialect: Dialect
    sent: list[tuple[str, list[Change]]] = field(default_factory=list)
    begun: int | None = None
    temporary: set[str] = field(default_factory=set)
    prepared: dict[str, list[Change]] = field(default_factory=dict)

    def send(self, text: str) -> None:
        found = list(tokens(text, self.dialect))
        words = [token.keyword for token in found]
        changes = [change for change in self._changes(text, words) if not self._is_temporary(change)]
        if words[0] == "DROP":
            self.temporary -= {name for token in found for name in (token.name, token.name.lower())}
        # A setting of the pod is trusted as a value, but not as a piece of the statement.
        if COMPUTED.search(text) or any(it.kind == "word" and SETTINGS.search(it.text) for it in found):
            changes += UNKNOWN
        outline = " ".join(words)
        if _HIDES_TEMPORARY_TABLES.match(outline):
            self.temporary.clear()
        self.temporary.update(table for change in changes if change.makes_temporary for table in change.tables)
        self.sent.append((text, changes))
        self._follow_transaction(outline)

    def _changes(self, text: str, words: list[str]) -> list[Change]:
        name = "".join(words[1:2])
        if words[0] == "EXECUTE" and name in self.prepared and words.count("(") <= 1:
            return self.prepared[name]
        try:
            changes = changes_of(HOLES.sub(_HOLE, NUMBERS.sub("1", text)), self.dialect)
        except RecursionError:
            return UNKNOWN
        if words[0] == "PREPARE" and name != '"':
            self.prepared[name] = (self.prepared.get(name, []) + changes)[:100]
        return changes

    def _is_temporary(self, change: Change) -> bool:
        return bool(change.tables) and not change.is_qualified and self.temporary.issuperset(change.tables)

    def _follow_transaction(self, outline: str) -> None:
        if _ROLLS_BACK.fullmatch(outline) and self.begun is not None:
            undone = self.sent[self.begun :]
            self.sent[self.begun :] = [(text, [it for it in changes if it.lasts]) for text, changes in undone]
            self.begun = None
        elif _BEGINS[self.dialect].fullmatch(outline) and (self.begun is None or self.dialect == "mysql"):
            self.begun = len(self.sent)
        elif (
            _COMMITS.match(outline)
            or (outline.startswith(("ROLLBACK", "ABORT")) and " TO " not in outline)
            or (self.dialect == "mysql" and not _KEEPS_A_MYSQL_TRANSACTION.match(outline))
        ):
            self.begun = None

    def intent(self, host: str | None) -> Intent:
        statements, unknown = [], []
        for text, changes in self.sent:
            effect = max((change.effect for change in changes), key=ORDER.index, default="read")
            tables = [it for change in changes if change.effect != "read" for it in change.tables if _HOLE not in it]
            objects = tuple(dict.fromkeys(map(shown, tables)))
            statements.append(Statement(language="sql", text=shown(text), effect=effect, objects=objects, host=host))
            if effect == "write" and UNKNOWN[0] in changes:  # The part that is not known may do worse.
                unknown.append(excerpt(text))
        return Intent(tuple(statements), unknown=tuple(unknown))
