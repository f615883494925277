from holdfire.core.text import one_line, printable


def test_controls_and_bidirectional_overrides_are_spelled_out():
    assert printable("a\x1b[2J\r\x9b\u202eb") == "a\\x1b[2J\\r\\x9b\\u202eb"


def test_ordinary_text_in_any_script_is_untouched():
    text = "復旧\tשמש\n👩\u200d💻"
    assert printable(text) == text


def test_one_line_has_no_breaks_and_a_bounded_length():
    assert one_line("a\n b\u2028c" + "x" * 50 + "end", 8) == "a b …end"
