"""One attempt at a trial: provision, inject, run the agent, score, stamp."""
