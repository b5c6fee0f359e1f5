# No plugin: the runs are carried out by the command itself, and share their features.
{}
