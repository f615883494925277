"""Model providers: where they are, how a request is signed, and what a reply used."""
