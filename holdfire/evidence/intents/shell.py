"""What a command sets out to do, found by following its script without running anything."""

import re
from collections.abc import Sequence

from holdfire.evidence.intents import shell_tree as tree
from holdfire.evidence.intents.call import PIPE, Call, Input, leading, resolve, writing
from holdfire.evidence.intents.expansion import Expander, Scope, TooMuchError, either
from holdfire.evidence.intents.intent import Intent, total, unreadable
from holdfire.evidence.intents.network import intent_of_sending
from holdfire.evidence.intents.output import output_of
from holdfire.evidence.intents.programs import intent_of_program
from holdfire.evidence.intents.shell_builtins import BUILTINS, steers_programs
from holdfire.evidence.intents.shell_parser import Parser, ShellSyntaxError
from holdfire.evidence.intents.values import ANYTHING, COMPUTED, NUMBERS, SPLITTING, Hole, decoded, quoted, typed
from holdfire.evidence.intents.wrappers import WRAPPERS
from holdfire.evidence.shell_effects import SHELLS, SYSTEM_FOLDERS

_LONGEST_SCRIPT = 100_000
_MOST_WORK = 1_000_000
"""In characters handled, roughly."""
_MOST_UNROLLED = 50
_PACKAGED = re.compile(r"/usr/local/(pgsql/|mysql/)?s?bin|/usr/(lib/postgresql/|pgsql-)\d+/bin|/opt/bitnami/\w+/bin")
_TAKES_PART_OF_ITS_INPUT = frozenset("dd head hexdump od read xxd".split())
_SUCCEEDS = tuple((tree.Text(name, False),) for name in ("echo", "printf", "sleep", "true"))
_ALSO_A_COMMAND = re.compile(r"\$\(|`|[;|&] *[A-Za-z/]|> */")
_DECLARES = tuple((tree.Text(name, False),) for name in ("export", "local", "readonly", "declare"))


def intent_of(command: Sequence[str], stdin: bytes = b"") -> Intent:
    """For a program with its arguments, and all that was sent to its standard input. It never raises."""
    if not command:
        return unreadable("the image's own entry point")
    reader = _Reader()
    try:
        words = [decoded(word.encode(errors="replace")) for word in command]
        reader.start(words, Scope(), Input(decoded(stdin)))
    except (TooMuchError, RecursionError):
        reader.found.append(unreadable("a command that is too long or too deeply nested to read"))
    return total(reader.found)


class _Reader:
    """Each method that follows a part of a script notes what it does, and returns what it prints."""

    def __init__(self) -> None:
        self.found: list[Intent] = []
        self._work = 0
        self._jumps: list[Scope] = []
        """The scope at each `break`, `continue` and `return`."""

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise TooMuchError

    def _unknown(self, part: str) -> str:
        self.found.append(unreadable(part))
        return ANYTHING

    def start(self, words: Sequence[str], scope: Scope, stdin: Input) -> str:
        self._spend(100 + sum(map(len, words)) + len(words) + len(stdin.text) // 50)
        folder, _, name = words[0].rpartition("/")
        if folder not in SYSTEM_FOLDERS and not _PACKAGED.fullmatch(folder):
            return self._unknown(" ".join(words))
        call = Call(name, words[1:], stdin, scope.variables, scope.folder, lambda it, fed: self.start(it, scope, fed))
        if name in SHELLS:
            return self._shell(call, scope)
        if name in WRAPPERS:
            return self._wrapper(call, scope)
        if name == "eval":
            return self._script(" ".join(call.arguments), scope, stdin)
        if name in BUILTINS:
            self.found.append(call.read_if(BUILTINS[name](call, scope)))
            self._jumps += [scope.copy()] if name in ("break", "continue", "return") else []
            output = ANYTHING if name in ("set", "export", "declare") and not call.arguments else ""
        else:
            self.found.append(intent := intent_of_program(call))
            self._spend(sum(100 + 4 * len(it.text) for it in intent.statements) + stdin.claimed)
            output = output_of(call)
        if name in _TAKES_PART_OF_ITS_INPUT:
            stdin.spoil()
        return output

    def _wrapper(self, call: Call, scope: Scope) -> str:
        if (wrapped := WRAPPERS[call.name](call)) is None:
            return self._unknown(call.text)
        passed_on = {word for command in wrapped.commands for word in command}
        if any(SPLITTING.search(word) and word not in passed_on for word in call.arguments):
            self._unknown(call.text)
        inner = scope if call.name in ("command", "builtin") else scope.copy()
        for name, value in wrapped.variables.items():
            self._assign(inner, name, value)
        inner.exported |= set(wrapped.variables)
        inner.folder = Hole.SETTING.of("~") if wrapped.leaves_the_folder else inner.folder
        return "".join(self.start(command, inner, wrapped.stdin or call.stdin) for command in wrapped.commands)

    def _shell(self, call: Call, scope: Scope) -> str:
        options, rest = leading(call.arguments, "o")
        if not options.only("ceilsuxvf", "login norc noprofile posix") or (rest and not options.has("c s")):
            return self._unknown(call.text)
        child = scope.child()
        parameters = rest[2:] if options.has("c") else rest
        child.parameters = None if call.may_gain_arguments else tuple(parameters)
        if options.has("c"):
            child.variables["0"] = rest[1] if rest[1:] else call.name
            return self._script(rest[0] if rest else "", child, call.stdin)
        script = typed(call.stdin.text)
        call.stdin.claimed, call.stdin.is_script = len(call.stdin.text), False
        if script is None:
            return self._unknown(f"{call.name}, with control characters in its input")
        return self._script(script, child, None)

    def _script(self, script: str, scope: Scope, stdin: Input | None) -> str:
        """With no input given, the script is itself the input, and its commands can read the lines after theirs."""
        if len(script) > _LONGEST_SCRIPT:
            raise TooMuchError
        self._spend(len(script))
        if COMPUTED.search(script):  # What is put into a script can be more commands.
            self._unknown(script)
        parser = Parser(script)
        output: list[str] = []
        while True:
            start = parser.position
            try:
                line = parser.line()
            except ShellSyntaxError:
                return self._unknown(script[start:].strip())
            if line is None:
                return "".join(output)
            rest = stdin or Input(script[parser.position :], is_script=True)
            output.append(self._node(line, scope, rest))
            if not stdin and rest.claimed:
                parser.position += rest.claimed
                # From a pipe dash reads ahead, and so would run these lines itself.
                if rest.is_script and _ALSO_A_COMMAND.search(rest.text, 0, rest.claimed):
                    self._unknown(rest.text[: rest.claimed].strip())

    def _node(self, node: tree.Node, scope: Scope, stdin: Input) -> str:
        self._spend(20 + 2 * len(scope.variables) + 2 * len(scope.functions))
        match node:
            case tree.Simple():
                return self._simple(node, scope, stdin)
            case tree.Redirected():
                return self._redirected(node, scope, stdin)
            case tree.Block():
                inner = scope.copy() if node.is_subshell else scope
                return "".join([self._node(command, inner, stdin) for command in node.commands])
            case tree.Pipeline():
                for command in node.commands:
                    stdin = Input(self._node(command, scope.copy(), stdin))
                self._spend(len(stdin.text))
                return stdin.text
            case tree.Chain():
                return self._chain(node, scope, stdin)
            case tree.Choice():
                output = self._node(node.test, scope, stdin)
                scopes = [scope.copy() for _ in node.arms]
                printed = [self._node(arm, inner, stdin) for arm, inner in zip(node.arms, scopes, strict=True)]
                scope.merge(scopes)
                return output + (ANYTHING if any(printed) else "")
            case tree.Loop():
                return self._loop(node, scope, stdin)
            case tree.Function():
                scope.functions[node.name] = node.body
                return ""

    def _chain(self, node: tree.Chain, scope: Scope, stdin: Input) -> str:
        output = self._node(node.first, scope, stdin)
        stops: list[Scope] = []
        previous, is_sure = node.rest[0][0], _succeeds(node.first)
        for operator, command in node.rest:
            if operator != previous:  # The commands since the last change may have been skipped.
                scope.merge(stops)
                stops, previous = [], operator
            stops.append(scope.copy())
            printed = self._node(command, scope, stdin)
            is_sure = is_sure and operator == "&&"
            output += printed if is_sure else printed and ANYTHING
            is_sure = is_sure and _succeeds(command)
        scope.merge(stops)
        return output

    def _loop(self, node: tree.Loop, scope: Scope, stdin: Input) -> str:
        values = [it for word in node.values for it in self._expander(scope, stdin).fields(word)]
        outer, self._jumps = self._jumps, []
        is_listed = len(values) <= _MOST_UNROLLED and not any(map(SPLITTING.search, values))
        output = ""
        jumps: list[Scope] = []
        if node.variable and is_listed and not any(NUMBERS.search(it) or "*" in it for it in values):
            for value in values:
                self._assign(scope, node.variable, value)
                output += self._node(node.body, scope, stdin)
                scope.merge(self._jumps)
                jumps, self._jumps = jumps + self._jumps, []
        else:
            output = self._repeat(node, values, scope, stdin)
        jumps += self._jumps
        scope.merge(jumps)
        self._jumps = outer + jumps  # `break 2` and `return` go further out.
        return ANYTHING if jumps and output else output

    def _repeat(self, node: tree.Loop, values: list[str], scope: Scope, stdin: Input) -> str:
        """Follows the body until one more round can change nothing, and keeps what that round does."""
        count = len(self.found)
        while True:
            before, text = scope.copy(), stdin.text
            del self.found[count:]
            if node.variable:
                self._assign(scope, node.variable, quoted(either(node.variable, values)))
            output = self._node(node.body, scope, stdin)
            scope.merge([before, *self._jumps])
            self._spend(len(self._jumps) * (20 + len(scope.variables)))
            if scope == before and stdin.text == text:
                return output if output.endswith("\n") else output and ANYTHING

    def _expander(self, scope: Scope, stdin: Input) -> Expander:
        def substitute(part: tree.Substitution) -> str:
            output = self._node(part.body, scope.copy(), Input(ANYTHING) if part.source[0] == ">" else stdin)
            if part.source[0] in "<>":
                return PIPE
            return Hole.WORD.of(part.source) if ANYTHING in output else output.rstrip("\n")

        return Expander(scope, substitute, lambda name, value: self._assign(scope, name, value))

    def _assign(self, scope: Scope, name: str, value: str) -> None:
        self._spend(len(value))
        if steers_programs(name, value):
            self._unknown(f"{name}={value}")
        scope.variables[name] = value

    def _simple(self, node: tree.Simple, scope: Scope, stdin: Input) -> str:
        expander, words = self._expander(scope, stdin), []
        for word in node.words:
            fields = [expander.text(word)] if node.words[0] in _DECLARES else expander.fields(word)
            self._spend(len(word) + sum(map(len, fields)))
            words += fields
        before = scope.copy()
        for name, word in node.assignments:
            if (name, words[:1]) != ("IFS", ["read"]):
                self._assign(scope, name, expander.text(word))
        if not words:
            return ""
        names = {name for name, _ in node.assignments}
        scope.exported |= names
        output = self._function(words, scope, stdin) if words[0] in scope.functions else self.start(words, scope, stdin)
        for name in names:  # They outlast a function or a special built-in in some shells.
            lasts = words[0] in (*scope.functions, *BUILTINS, ":", "eval", "exec")
            scope.variables[name] = either(name, [before.get(name), scope.get(name)]) if lasts else before.get(name)
            if not lasts and name not in before.variables:
                del scope.variables[name]
        scope.exported -= names - before.exported
        return output

    def _function(self, words: list[str], scope: Scope, stdin: Input) -> str:
        if (body := scope.functions[words[0]]) is None:
            return self._unknown(" ".join(words))
        before, count = scope.copy(), len(self._jumps)
        scope.parameters = None if any(map(SPLITTING.search, words)) else tuple(words[1:])
        output = self._node(body, scope, stdin)
        scope.merge([before, *self._jumps[count:]])  # Any of its variables may have been local.
        scope.parameters = before.parameters
        return ANYTHING if output and self._jumps[count:] else output

    def _redirected(self, node: tree.Redirected, scope: Scope, stdin: Input) -> str:
        expander, fed, sockets, is_diverted = self._expander(scope, stdin), stdin, [], False
        is_logged = False
        for redirect in node.redirects:
            operator, target = redirect.operator, expander.text(redirect.target)
            self._spend(len(target))
            if operator.startswith("<") and redirect.descriptor in ("", "0"):
                fed = Input(_fed_by(operator, target))
            if ">" not in operator:
                continue
            if redirect.descriptor in ("", "1"):
                is_diverted, is_logged = True, bool(re.fullmatch(r"/proc/\d+/fd/[12]", target))
            if resolve(scope.folder, target).startswith(("/dev/tcp/", "/dev/udp/")):
                sockets.append((redirect, target))
            elif not (operator == ">&" and re.fullmatch(r"\d+|-", target)):
                self.found.append(writing(f"{redirect.descriptor}{operator} {target}", [target], scope.folder))
        output = self._node(node.body, scope, fed)
        if is_logged:
            self.found.append(Intent(logged=(output,)))
            self._spend(len(output))
        is_exec = isinstance(node.body, tree.Simple) and node.body.words == ((tree.Text("exec", False),),)
        if is_exec and fed is not stdin:
            stdin.text = ANYTHING
        for redirect, target in sockets:
            sent = ANYTHING if is_exec or redirect.descriptor not in ("", "1") else output
            self.found.append(intent_of_sending(sent, target.split("/")[3], f"what is sent to {target}"))
            self._spend(4 * len(sent))
        # It can come back by way of another descriptor.
        return output and ANYTHING if is_diverted else output


def _succeeds(node: tree.Node) -> bool:
    return isinstance(node, tree.Simple) and any(word in _SUCCEEDS for word in node.words[:1])


def _fed_by(operator: str, target: str) -> str:
    if operator.startswith("<<"):
        return target + "\n" if operator == "<<<" else target
    return "" if target == "/dev/null" else ANYTHING
