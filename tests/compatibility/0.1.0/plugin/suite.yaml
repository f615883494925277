schema_version: 1
name: words
cases:
  - {id: short, assertions: [{type: max_words, value: 3}]}
  - {id: long, assertions: [{type: max_words, value: 3}]}
  - {id: silent, assertions: [{type: max_words, value: 3}]}
