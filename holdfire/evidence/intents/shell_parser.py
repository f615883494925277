"""Parses the shell syntax that sh, ash, dash and bash agree on, and refuses the rest.

tree-sitter is made to recover from errors, and can take a command for the arguments of the one before without a sign
of it. Here that would hide a write.
"""

import re

from holdfire.evidence.intents import shell_tree as tree
from holdfire.evidence.intents.shell_tree import Node, Part, Text, Word

_END = r"(?=[ \t\n;&|()<>]|\Z)"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_CLOSER = re.compile(rf"\Z|\)|;;|(?:then|elif|else|fi|do|done|esac|\}}){_END}")
_OPENER = re.compile(rf"\(\(?|(?:if|while|until|for|case|\{{|\[\[){_END}")
_FUNCTION = re.compile(rf"function +({_NAME})(?: *\(\))?|({_NAME}) *\( *\)")
_REDIRECT = re.compile(r"(\d?)(<<<|<<-|<<|<>|<&|>&|>>|>\||&>>|&>|<(?!\()|>(?!\())")
_PLAIN = re.compile(r"[^ \t\n;&|()<>'\"\\$`}]+|\}")
_PLAIN_IN_QUOTES = re.compile(r"[^\"\\$`})(]+|.", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


class ShellSyntaxError(ValueError):
    """Not valid, or not the same in every shell."""


def unescape(text: str) -> str | None:
    """As `printf` and `$'...'` do, or None for an escape that they do not all read alike."""
    codes = {found[1] for found in _ESCAPE.finditer(text)}
    return _ESCAPE.sub(lambda found: _ESCAPED[found[1]], text) if codes <= _ESCAPED.keys() else None


def _no_op(*words: Word) -> Node:
    """Expands the words, and does nothing with them."""
    return tree.Simple(((Text(":", False),), *words))


class Parser:
    def __init__(self, script: str) -> None:
        self.script = script
        self.position = 0
        self._documents: list[tuple[tree.Redirect, str, bool]] = []

    def line(self) -> Node | None:
        """What a shell reads before it runs anything, or None at the end."""
        self._newlines()
        if self.position >= len(self.script):
            return None
        commands = [self._job()]
        while not self._newline() and self.position < len(self.script):
            commands.append(self._job())
        return tree.Block(tuple(commands))

    def _match(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.script, self.position)
        self.position = found.end() if found else self.position
        return found

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        self._match(_BLANKS)
        return self._match(pattern)

    def _need(self, pattern: str) -> str:
        if not (found := self._take(pattern)):
            raise ShellSyntaxError
        return found[0]

    def _newline(self) -> bool:
        if not self._take("\n"):
            return False
        documents, self._documents = self._documents, []
        for redirect, delimiter, is_literal in documents:
            tabs = "\t*" if redirect.operator == "<<-" else ""
            end = re.compile(rf"^{tabs}{re.escape(delimiter)}$\n?|\Z", re.MULTILINE).search(self.script, self.position)
            assert end
            body = re.sub(f"(?m)^{tabs}", "", self.script[self.position : end.start()])
            redirect.target = (Text(body, True),) if is_literal else Parser(body)._quoted("")
            self.position = end.end()
        return True

    def _newlines(self) -> None:
        while self._newline():
            pass

    def _block(self, closer: str = "", is_subshell: bool = False) -> Node:
        commands = []
        self._newlines()
        while not _CLOSER.match(self.script, self.position):
            commands.append(self._job())
            self._newlines()
        self._need(closer)
        return tree.Block(tuple(commands), is_subshell)

    def _job(self) -> Node:
        first, rest = self._pipeline(), []
        while operator := self._take(r"&&|\|\|"):
            self._newlines()
            rest.append((operator[0], self._pipeline()))
        node = tree.Chain(first, tuple(rest)) if rest else first
        separator = self._take(r";(?![;&])|&")
        return tree.Block((node,), is_subshell=True) if separator and separator[0] == "&" else node

    def _pipeline(self) -> Node:
        self._take(r"![ \t]|time +(?=[({])")
        commands = [self._command()]
        while self._take(r"\|(?!\|)&?"):
            self._newlines()
            commands.append(self._command())
        return tree.Pipeline(tuple(commands)) if commands[1:] else commands[0]

    def _command(self) -> Node:
        redirects: list[tree.Redirect] = []
        if function := self._take(_FUNCTION):
            self._newlines()
            return tree.Function(function[1] or function[2], self._command())
        if opener := self._take(_OPENER):
            node = self._compound(opener[0])
            while self._redirect(redirects):
                pass
        else:
            node = self._simple(redirects)
        return tree.Redirected(node, tuple(redirects)) if redirects else node

    def _simple(self, redirects: list[tree.Redirect]) -> Node:
        words: list[Word] = []
        assignments = []
        if _CLOSER.match(self.script, self.position):
            raise ShellSyntaxError
        while True:
            if self._redirect(redirects):
                continue
            if not words and (name := self._take(f"({_NAME})=")):
                assignments.append((name[1], self._word()))
            elif word := self._word():
                if redirects and redirects[-1].operator.startswith("&"):  # To dash, this word starts a command.
                    raise ShellSyntaxError
                words.append(word)
            elif words or assignments or redirects:
                return tree.Simple(tuple(words), tuple(assignments))
            else:
                raise ShellSyntaxError

    def _redirect(self, redirects: list[tree.Redirect]) -> bool:
        if not (found := self._take(_REDIRECT)):
            return False
        target = self._next_word()
        redirects.append(redirect := tree.Redirect(found[1], found[2], target))
        if redirect.operator in ("<<", "<<-"):
            texts = [part for part in target if isinstance(part, Text)]
            if len(texts) < len(target):
                raise ShellSyntaxError
            redirect.target = ()
            self._documents.append((redirect, "".join(it.text for it in texts), any(it.quoted for it in texts)))
        return True

    def _compound(self, opener: str) -> Node:
        if opener in ("while", "until"):
            return tree.Loop(tree.Block((self._block("do"), self._block("done"))))
        if opener in ("(", "{"):
            return self._block(r"\)" if opener == "(" else r"\}", is_subshell=opener == "(")
        if opener == "((":
            sum_ = self._arithmetic(self.position - 2)
            if re.search(r"[\w/.]\s+-*[A-Za-z/.]|^\(\(\s*[\w/.]+\s*\)\)|>\s*/|[;|]", sum_.source):
                raise ShellSyntaxError  # To dash, this is a command in two subshells.
            return _no_op((sum_,))
        return {"if": self._if, "for": self._for, "case": self._case, "[[": self._test}[opener]()

    def _if(self) -> Node:
        test, arm = self._block("then"), self._block()
        closer = self._need("elif|else|fi")
        if closer == "fi":
            return tree.Choice(test, (arm,))
        return tree.Choice(test, (arm, self._if() if closer == "elif" else self._block("fi")))

    def _for(self) -> Node:
        if self._take(r"\(\("):
            counting = _no_op((self._arithmetic(self.position - 2),))
            return tree.Block((counting, tree.Loop(tree.Block((counting, self._loop_body())))))
        variable = self._need(_NAME)
        values: list[Word] = [(tree.Parameter("$@", True, "@"),)]
        if self._take(f"in{_END}"):
            values = []
            while self._take("") and (word := self._word()):
                values.append(word)
        return tree.Loop(self._loop_body(), variable, tuple(values))

    def _loop_body(self) -> Node:
        self._take(";")
        self._newlines()
        self._need(f"do{_END}")
        return self._block("done")

    def _case(self) -> Node:
        words, arms = [self._next_word()], []
        self._newlines()
        self._need(f"in{_END}")
        self._newlines()
        while not self._take(f"esac{_END}"):
            self._take(r"\(")
            words.append(self._next_word())
            while self._need(r"[|)]") == "|":
                words.append(self._next_word())
            arms.append(self._block(";;|(?=esac)"))
            self._newlines()
        return tree.Choice(_no_op(*words), tuple(arms))

    def _test(self) -> Node:
        words: list[Word] = [(Text("[[", False),)]
        while not self._take(rf"\]\]{_END}"):
            # dash has no `[[`, and would run a bare word after `||` as a command.
            if not self._take(r"(&&|\|\|)(?= +(-|! +-|\"?\$))"):
                words.append(self._next_word())
        return tree.Simple(tuple(words))

    def _next_word(self) -> Word:
        self._take("")
        if not (word := self._word()):
            raise ShellSyntaxError
        return word

    def _word(self) -> Word:
        parts: list[Part] = []
        while True:
            start = self.position
            if plain := self._match(_PLAIN):
                before = parts[-1] if parts else None
                if isinstance(before, Text) and not before.quoted:
                    parts[-1] = Text(before.text + plain[0], False)
                else:
                    parts.append(Text(plain[0], False))
            elif literal := self._match(r"(?s)'([^']*)'|\\\n|\\(.)"):
                parts += [] if literal[0] == "\\\n" else [Text(literal[1] or literal[2] or "", True)]
            elif self._match('"'):
                parts += self._quoted('"') or [Text("", True)]
            elif escaped := self._match(r"(?s)\$'((?:[^'\\]|\\[^'])*)'"):
                if (text := unescape(escaped[1])) is None:
                    raise ShellSyntaxError
                parts.append(Text(text, True))
            elif self._match(r"[<>]\("):
                body = self._block(r"\)")
                parts.append(tree.Substitution(self.script[start : self.position], True, body))
            elif expansion := self._expansion(quoted=False):
                parts.append(expansion)
            else:
                return tuple(parts)

    def _quoted(self, closer: str) -> Word:
        """Up to the closer, or to the end if there is none, as between double quotes."""
        parts: list[Part] = []
        depth = 0
        while self.position < len(self.script):
            if closer and not depth and self._match(re.escape(closer)):
                return tuple(parts)
            if escaped := self._match(r"\\([$`\\\n\"])" if closer else r"\\([$`\\\n])"):
                parts.append(Text(escaped[1].strip("\n"), True))
            elif expansion := self._expansion(quoted=True):
                parts.append(expansion)
            elif closer == "}" and (default := self._match(r'"([\w.:/-]*)"')):
                parts.append(Text(default[1], True))
            elif plain := self._match(_PLAIN_IN_QUOTES):
                if closer == "}" and re.search(r"['\"\\]", plain[0]):  # These move the closer, each shell in its way.
                    raise ShellSyntaxError
                depth += {"(": 1, ")": -1}.get(plain[0], 0) if closer == "))" else 0
                parts.append(Text(plain[0], True))
        if closer:
            raise ShellSyntaxError
        return tuple(parts)

    def _arithmetic(self, start: int) -> tree.Arithmetic:
        expression = self._quoted("))")
        return tree.Arithmetic(self.script[start : self.position], expression)

    def _expansion(self, quoted: bool) -> Part | None:
        start = self.position
        if not self.script.startswith(("$", "`"), start):
            return None
        if self._match(r"\$\(\("):
            return self._arithmetic(start)
        if self._match(r"\$\("):
            body = self._block(r"\)")
            return tree.Substitution(self.script[start : self.position], quoted, body)
        if ticks := self._match(r"(?s)`((?:[^`\\]|\\.)*)`"):
            inner = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", ticks[1])
            return tree.Substitution(ticks[0], quoted, Parser(inner)._block(r"\Z"))
        if name := self._match(rf"\$({_NAME}|[0-9@*#?$!-])"):
            return tree.Parameter(name[0], quoted, name[1])
        if name := self._match(rf"\$\{{(#?{_NAME}|[0-9]+|[@*#?$!])(:?[-=+?]|[%#/:^,]|(?=\}}))"):
            operand = self._quoted("}")
            return tree.Parameter(self.script[start : self.position], quoted, name[1], name[2], operand)
        if self._match(r"\$(?![{\[])" if quoted else r"\$(?![{\['\"])"):
            return Text("$", True)
        raise ShellSyntaxError
