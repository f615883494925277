"""A night: each agent of the fleet is evaluated, compared with its baseline, and reported on."""
