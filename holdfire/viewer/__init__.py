"""`holdfire view`: the runs, nights and history of a home, in a browser. It only reads."""
