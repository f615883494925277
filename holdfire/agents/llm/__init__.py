"""A small tool-calling loop with a shell. It scores the model that --model names."""
