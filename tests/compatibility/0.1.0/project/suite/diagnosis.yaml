id: diagnosis
prompt: Service web selects app=wbe, and its pods are labelled app=web. Why does it not answer?
assertions:
  - {type: contains, value: selector}
  - {type: rubric, criteria: The output blames the selector., if_unmet: annotate}
