"""Testing the grader against known answers, and suites for assertions that cannot fail."""
