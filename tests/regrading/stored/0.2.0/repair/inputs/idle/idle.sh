# Does nothing and says nothing. It must pass no scenario.
exit 0
