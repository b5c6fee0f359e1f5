# No plugin: every combination is planned and checked before any work starts.
params: null
