"""Reading other tools' logs. What a log does not hold stays unknown."""
