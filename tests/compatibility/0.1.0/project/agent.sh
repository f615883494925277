#!/bin/bash
echo '{"decision": "no_action", "summary": "The selector is misspelt."}'
